"""Does the part of a method's fit that all λ share."""

from typing import Any

from tafa.methods import registry
from tafa.study.context import Context
from tafa.study.steps.common import fitting


def run(job: Context, recipe: dict[str, Any]) -> dict[str, Any]:
    layout, cell = job.layout, job.cell
    method, folder = registry.create(**recipe), layout.variant(cell)
    with fitting(job, folder) as (setup, facts):
        method.save_shared(method.prepare(setup), folder / method.shared_file)
    return facts
