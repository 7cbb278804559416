# From the publishers' files to a split and its common predictor.


rule fetch:
    """Get one file from the mirror, or else from its publisher."""
    output:
        plan.layout.raw / "{file}",
    log:
        ROOT / "logs/fetch/{file}.log",
    wildcard_constraints:
        file=one_of(graph.remote_files),
    localrule: True  # compute nodes often have no way out
    conda:
        ENVIRONMENT
    resources:
        **needs("fetch"),
    params:
        call=call_of("fetch"),
    message:
        "fetch {wildcards.file}"
    shell:
        JOB


rule prepare:
    """Split and standardise a dataset."""
    input:
        inputs_of("prepare"),
    output:
        DATA / "problem.npz",
        DATA / "test.npz",
    log:
        DATA / "prepare.log",
    priority: priority_of("prepare")
    conda:
        ENVIRONMENT
    resources:
        **needs("prepare"),
    params:
        call=call_of("prepare"),
    message:
        "prepare {wildcards.dataset}, seed {wildcards.seed}"
    shell:
        JOB


rule predictor:
    """Fit the predictor that all methods are given."""
    input:
        inputs_of("predictor"),
    output:
        DATA / "predictor.npz",
    log:
        DATA / "predictor.log",
    priority: priority_of("predictor")
    conda:
        ENVIRONMENT
    resources:
        **needs("predictor", trains=True),
    params:
        call=call_of("predictor"),
    message:
        "predictor for {wildcards.dataset}, seed {wildcards.seed}"
    shell:
        JOB
