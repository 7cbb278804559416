# Fitting: once for all λ, then once for each. TAFA's two steps have names of their own.


rule share:
    """Do the part of a fit that no λ changes."""
    input:
        wiring.inputs(wiring.share),
    output:
        VARIANT / "shared.npz",
        receipt=VARIANT / "share.json",
    log:
        VARIANT / "share.log",
    priority: 1  # many jobs wait for each of these
    wildcard_constraints:
        method=r"(?!tafa/)[^/]+",
    conda:
        ENVIRONMENT
    resources:
        **needs("share", trains=True),
    params:
        call=wiring.call(wiring.share),
    message:
        "{wildcards.method} ({wildcards.variant}) on {wildcards.dataset}, seed {wildcards.seed}: all λ"
    shell:
        JOB


rule fit:
    """Fit one policy."""
    input:
        wiring.inputs(wiring.fit),
    output:
        POLICY / "agent.npz",
        receipt=POLICY / "fit.json",
    log:
        POLICY / "fit.log",
    wildcard_constraints:
        method=r"(?!tafa/)[^/]+",
    conda:
        ENVIRONMENT
    resources:
        **needs("fit", trains=True),
    params:
        call=wiring.call(wiring.fit),
    message:
        "{wildcards.method} ({wildcards.variant}) on {wildcards.dataset}, seed {wildcards.seed}: λ = {wildcards.lam}"
    shell:
        JOB


use rule share as loss_cache with:
    output:
        VARIANT / "loss_cache.parquet",
        VARIANT / "candidates.parquet",
        receipt=VARIANT / "share.json",
    wildcard_constraints:
        method="tafa",
    resources:
        **needs("loss_cache"),
    message:
        "loss cache for {wildcards.dataset}, seed {wildcards.seed}"


use rule fit as templates with:
    output:
        POLICY / "agent.npz",
        POLICY / "templates.parquet",
        receipt=POLICY / "fit.json",
    wildcard_constraints:
        method="tafa",
    resources:
        **needs("templates", trains=True),
    message:
        "templates ({wildcards.variant}) for {wildcards.dataset}, seed {wildcards.seed}: λ = {wildcards.lam}"
