"""The TAFA study. config.yaml says what runs, and docs/running.md how to run it."""

from snakemake.utils import min_version

min_version("9.19")


configfile: "config.yaml"


include: "workflow/rules/common.smk"
include: "workflow/rules/data.smk"
include: "workflow/rules/fit.smk"
include: "workflow/rules/evaluate.smk"
include: "workflow/rules/report.smk"


rule all:
    default_target: True
    input:
        rules.report.output,


# One stage of one dataset, as in `snakemake templates_grid`.
for stage, dataset in product(RULES, plan.defined):

    rule:
        name:
            f"{stage}_{dataset}"
        input:
            lambda _, stage=stage, dataset=dataset: graph.stage(stage, dataset),


onstart:
    gc.freeze()
    gc.enable()
    try:
        this_run.start()
    except TafaError as error:
        raise WorkflowError(str(error)) from None
    drop_local_rate_limit(workflow)
    cluster.keep_status_command_working(workflow.executor_settings)


onsuccess:
    print(this_run.closing_words())


onerror:
    print(this_run.salvage(), file=sys.stderr)
