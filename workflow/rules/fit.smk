# Fitting: once for all λ, then once for each. TAFA's two steps have names of their own.


rule share:
    """Do the part of a fit that no λ changes."""
    input:
        inputs_of("share"),
    output:
        VARIANT / "shared.npz",
    log:
        VARIANT / "share.log",
    priority: priority_of("share")
    wildcard_constraints:
        method=one_of(plan.classes.keys() - graph.cache_users),
    conda:
        ENVIRONMENT
    resources:
        **needs("share", trains=True),
    params:
        call=call_of("share"),
    message:
        "{wildcards.method} ({wildcards.variant}) on {wildcards.dataset}, seed {wildcards.seed}: all λ"
    shell:
        JOB


rule fit:
    """Fit one policy."""
    input:
        inputs_of("fit"),
    output:
        POLICY / "agent.npz",
    log:
        POLICY / "fit.log",
    wildcard_constraints:
        method=one_of(plan.classes.keys() - graph.cache_users),
    conda:
        ENVIRONMENT
    resources:
        **needs("fit", trains=True),
    params:
        call=call_of("fit"),
    message:
        "{wildcards.method} ({wildcards.variant}) on {wildcards.dataset}, seed {wildcards.seed}: {wildcards.point}"
    shell:
        JOB


use rule share as loss_cache with:
    output:
        VARIANT / "loss_cache.parquet",
        VARIANT / "candidates.parquet",
    wildcard_constraints:
        method=one_of(graph.cache_users),
    resources:
        **needs("loss_cache"),
    message:
        "loss cache for {wildcards.dataset}, seed {wildcards.seed}"


use rule fit as templates with:
    output:
        POLICY / "agent.npz",
        POLICY / "templates.parquet",
    wildcard_constraints:
        method=one_of(graph.cache_users),
    resources:
        **needs("templates", trains=True),
    message:
        "templates ({wildcards.variant}) for {wildcards.dataset}, seed {wildcards.seed}: {wildcards.point}"
