"""Fits one method at one λ."""

from typing import Any

from tafa.core import storage
from tafa.methods import registry
from tafa.study.context import Context
from tafa.study.layout import Cell
from tafa.study.receipts import read_receipt
from tafa.study.steps.common import fitting, load_agent


def run(
    job: Context,
    recipe: dict[str, Any],
    shared_variant: str | None = None,
    teacher: dict[str, str] | None = None,
) -> dict[str, Any]:
    layout, cell = job.layout, job.cell
    method, shared = registry.create(**recipe), None
    inherited_seconds = prepare_seconds = 0.0
    if teacher:
        module = teacher.pop("module")
        shared = load_agent(layout, Cell(**teacher), module)
        taught = read_receipt(layout.policy(Cell(**teacher)) / "fit.json")["facts"]
        inherited_seconds, prepare_seconds = taught["fit_seconds"], taught["prepare_seconds"]
    elif shared_variant:
        folder = layout.method(cell) / shared_variant
        shared = method.load_shared(folder / method.shared_file)
        inherited_seconds = read_receipt(folder / "share.json")["facts"]["own_seconds"]
        prepare_seconds = inherited_seconds
    with fitting(job, layout.policy(cell)) as (setup, facts):
        agent = method.fit(setup, shared, float(cell.lam))
        storage.save(agent, layout.policy(cell) / "agent.npz")
    facts |= {
        "fit_seconds": facts.pop("own_seconds") + inherited_seconds,
        "prepare_seconds": prepare_seconds,
        "max_leaves": getattr(method, "max_leaves", None),
        "leaves": agent.policy.leaves,
    }
    if "templates" in setup.tables:
        facts["objective"] = setup.tables["templates"][-1]["objective"]
    return facts
