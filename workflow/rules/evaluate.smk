# The only rules that see test rows.


rule rollout:
    """Run one policy on the test rows."""
    input:
        wiring.inputs(wiring.rollout),
    output:
        POLICY / "rollouts.parquet",
        receipt=POLICY / "rollout.json",
    log:
        POLICY / "rollout.log",
    conda:
        ENVIRONMENT
    resources:
        **needs("rollout"),
    params:
        call=wiring.call(wiring.rollout),
    message:
        "test {wildcards.method} ({wildcards.variant}) on {wildcards.dataset}, seed {wildcards.seed}: λ = {wildcards.lam}"
    shell:
        JOB


rule timing:
    """Time a method's policies, one case at a time."""
    input:
        wiring.inputs(wiring.timing),
    output:
        METHOD / "timings.parquet",
        receipt=METHOD / "timing.json",
    log:
        METHOD / "timing.log",
    conda:
        ENVIRONMENT
    # In a local run it reserves every core, so that no other job can distort the times.
    threads: lambda wildcards: workflow.cores if workflow.local_exec else 1
    resources:
        **needs("timing"),
    params:
        call=wiring.call(wiring.timing),
    message:
        "time {wildcards.method} on {wildcards.dataset}, seed {wildcards.seed}"
    shell:
        JOB
