# From the publishers' files to a split and its common predictor.


rule fetch:
    """Get one file from the mirror, or else from its publisher."""
    output:
        plan.layout.raw / "{file}",
        receipt=ROOT / "logs/fetch/{file}.json",
    log:
        ROOT / "logs/fetch/{file}.log",
    wildcard_constraints:
        file=one_of(FILES),
    localrule: True  # compute nodes often have no way out
    conda:
        ENVIRONMENT
    resources:
        **needs("fetch"),
    params:
        call=wiring.call(wiring.fetch),
    message:
        "fetch {wildcards.file}"
    shell:
        JOB


rule prepare:
    """Split and standardise a dataset."""
    input:
        wiring.inputs(wiring.prepare),
    output:
        DATA / "problem.npz",
        DATA / "test.npz",
        receipt=DATA / "prepare.json",
    log:
        DATA / "prepare.log",
    conda:
        ENVIRONMENT
    resources:
        **needs("prepare"),
    params:
        call=wiring.call(wiring.prepare),
    message:
        "prepare {wildcards.dataset}, seed {wildcards.seed}"
    shell:
        JOB


rule predictor:
    """Fit the predictor that all methods are given."""
    input:
        wiring.inputs(wiring.predictor),
    output:
        DATA / "predictor.npz",
        receipt=DATA / "predictor.json",
    log:
        DATA / "predictor.log",
    priority: 2
    conda:
        ENVIRONMENT
    resources:
        **needs("predictor", trains=True),
    params:
        call=wiring.call(wiring.predictor),
    message:
        "predictor for {wildcards.dataset}, seed {wildcards.seed}"
    shell:
        JOB
