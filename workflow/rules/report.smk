# From the policies' results to the summary, the figures and the report.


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
    resources:
        **needs("summary"),
    params:
        call=wiring.call(outputs.summary),
    message:
        "summary"
    shell:
        JOB


rule differences:
    """Paired differences in reward, between methods and within sweeps."""
    input:
        wiring.inputs(outputs.differences),
    output:
        ROOT / "differences.parquet",
        receipt=ROOT / "logs/differences.json",
    log:
        ROOT / "logs/differences.log",
    conda:
        ENVIRONMENT
    resources:
        **needs("differences"),
    params:
        call=wiring.call(outputs.differences),
    message:
        "differences"
    shell:
        JOB


rule examples:
    """The single policies that figures show."""
    input:
        wiring.inputs(outputs.examples),
    output:
        ROOT / "examples.npz",
        receipt=ROOT / "logs/examples.json",
    log:
        ROOT / "logs/examples.log",
    conda:
        ENVIRONMENT
    resources:
        **needs("examples"),
    params:
        call=wiring.call(outputs.examples),
    message:
        "examples"
    shell:
        JOB


rule provenance:
    """The commits, config, packages, hardware and core-hours."""
    input:
        wiring.inputs(outputs.provenance),
    output:
        ROOT / "provenance.json",
        receipt=ROOT / "logs/provenance.json",
    log:
        ROOT / "logs/provenance.log",
    conda:
        ENVIRONMENT
    resources:
        **needs("provenance"),
    params:
        call=wiring.call(outputs.provenance),
    message:
        "provenance"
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
        figure=one_of(FIGURES),
    conda:
        ENVIRONMENT
    resources:
        **needs("figure"),
    params:
        call=wiring.call(outputs.figure),
    message:
        "draw {wildcards.figure}"
    shell:
        JOB


rule report:
    """The verdicts on the paper's claims, and the page."""
    input:
        wiring.inputs(outputs.report),
    output:
        ROOT / "claims.parquet",
        ROOT / "report.html",
        receipt=ROOT / "logs/report.json",
    log:
        ROOT / "logs/report.log",
    conda:
        ENVIRONMENT
    resources:
        **needs("report"),
    params:
        call=wiring.call(outputs.report),
    message:
        "report"
    shell:
        JOB
