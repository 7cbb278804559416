# From the policies' results to the summary, the figures and the report.


rule summary:
    """One row for each policy, and one for each job."""
    input:
        inputs_of("summary"),
    output:
        ROOT / "summary.parquet",
        ROOT / "jobs.parquet",
    log:
        ROOT / "logs/summary.log",
    conda:
        ENVIRONMENT
    resources:
        **needs("summary"),
    params:
        call=call_of("summary"),
    message:
        "summary"
    shell:
        JOB + " {input:q}"


rule differences:
    """Paired differences in reward, between methods and within sweeps."""
    input:
        inputs_of("differences"),
    output:
        ROOT / "differences.parquet",
    log:
        ROOT / "logs/differences.log",
    conda:
        ENVIRONMENT
    resources:
        **needs("differences"),
    params:
        call=call_of("differences"),
    message:
        "differences"
    shell:
        JOB


rule standings:
    """The benchmark's policies, with the published ones that this run leaves out."""
    input:
        inputs_of("standings"),
    output:
        ROOT / "standings.parquet",
    log:
        ROOT / "logs/standings.log",
    conda:
        ENVIRONMENT
    resources:
        **needs("standings"),
    params:
        call=call_of("standings"),
    message:
        "standings"
    shell:
        JOB


rule examples:
    """The single policies that figures show."""
    input:
        inputs_of("examples"),
    output:
        ROOT / "examples.npz",
    log:
        ROOT / "logs/examples.log",
    conda:
        ENVIRONMENT
    resources:
        **needs("examples"),
    params:
        call=call_of("examples"),
    message:
        "examples"
    shell:
        JOB


rule provenance:
    """The commits, config, packages, hardware and core-hours."""
    input:
        inputs_of("provenance"),
    output:
        ROOT / "provenance.json",
    log:
        ROOT / "logs/provenance.log",
    conda:
        ENVIRONMENT
    resources:
        **needs("provenance"),
    params:
        call=call_of("provenance"),
    message:
        "provenance"
    shell:
        JOB


rule figure:
    """Draw one figure."""
    input:
        inputs_of("figure"),
    output:
        ROOT / "figures/{figure}.png",
        ROOT / "figures/{figure}.pdf",
    log:
        ROOT / "logs/{figure}.log",
    wildcard_constraints:
        figure=one_of(ENTRIES),
    conda:
        ENVIRONMENT
    resources:
        **needs("figure"),
    params:
        call=call_of("figure"),
    message:
        "draw {wildcards.figure}"
    shell:
        JOB


rule report:
    """The page, with the verdicts on the paper's claims or with the benchmark's tables."""
    input:
        inputs_of("report"),
    output:
        directory(ROOT / "tables") if plan.is_benchmark else ROOT / "claims.parquet",
        ROOT / "report.html",
    log:
        ROOT / "logs/report.log",
    conda:
        ENVIRONMENT
    resources:
        **needs("report"),
    params:
        call=call_of("report"),
    message:
        "report"
    shell:
        JOB
