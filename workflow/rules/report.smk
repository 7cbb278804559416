# From the policies' results to the summary and the figures.


rule summary:
    """One row a policy, and one row a job."""
    input:
        wiring.inputs(outputs.summary),
    output:
        ROOT / "summary.parquet",
        ROOT / "jobs.parquet",
        receipt=ROOT / "logs/summary.json",
    log:
        ROOT / "logs/summary.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=1000,
    params:
        call=wiring.call(outputs.summary),
    message:
        "summary"
    shell:
        JOB


rule differences:
    """Each method against tafa, with paired intervals."""
    input:
        wiring.inputs(outputs.differences),
    output:
        ROOT / "differences.parquet",
        receipt=ROOT / "logs/differences.json",
    log:
        ROOT / "logs/differences.log",
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=1000,
    params:
        call=wiring.call(outputs.differences),
    message:
        "differences"
    shell:
        JOB


rule figure:
    """Draw one figure."""
    input:
        wiring.inputs(outputs.figure),
    output:
        ROOT / "figures/{figure}.png",
        ROOT / "figures/{figure}.pdf",
        receipt=ROOT / "logs/{figure}.json",
    log:
        ROOT / "logs/{figure}.log",
    wildcard_constraints:
        figure=one_of(outputs.figures),
    conda:
        ENVIRONMENT
    threads: 1
    resources:
        mem_mb=1000,
    params:
        call=wiring.call(outputs.figure),
    message:
        "draw {wildcards.figure}"
    shell:
        JOB
