"""The variants of a method: its main line on the λ grid, and those of each sweep."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from tafa.core import TafaError

# Figs. 3b and 4 compare the searches alone: per λ, against the frozen common predictor.
BARE_SEARCH = {"pooled_lams": [], "tuning_steps": 0, "tune_every_round": False}
BUDGET_ROUNDS = 3
FROZEN_TEACHER = {"teacher_method": "tafa", "teacher": "frozen"}
# The last tuning and the fall-back would hide what a repair of tafa-plus is worth.
BARE_PLUS = {"tuning_steps": 0, "fall_back": False}
WITHOUT_REPAIR: dict[str, dict[str, Any]] = {
    **{name: {name: False} for name in ("seeded", "choose_first", "ties")},
    "ks": {"ks": [10]},
    **{name: {name: False} for name in ("vote", "own_stop", "class_mix")},
}


@dataclass(frozen=True)
class Variant:
    name: str  # the summary's `variant`
    lams: list[float]
    settings: dict[str, Any] = field(default_factory=dict)  # those that differ from the main line

    @property
    def folder(self) -> str:
        return join_folder(self.name, self.settings.get("max_leaves"))


def join_folder(name: str, size: int | None) -> str:
    """In a sweep of `max_leaves`, each size has a folder of its own."""
    return name if size is None else f"{name}-{size}"


def split_folder(folder: str, max_leaves: int | None) -> tuple[str, int | None]:
    """Undoes `join_folder`, for a policy that was fitted with `max_leaves`."""
    name = folder.removesuffix(f"-{max_leaves}")
    return name, None if name == folder else max_leaves


def variants(
    method: str, entry: dict[str, Any], dataset: dict[str, Any]
) -> dict[str, list[Variant]]:
    """The variants by the sweep that they belong to. `entry` is the method's merged settings."""
    lams, tree_lams = entry.get("lams", dataset["lams"]), dataset.get("tree_lams", [])
    sizes = entry.get("leaf_sweep", [])
    found = {"main": [Variant("main", lams)]}

    def by_size(name: str, **settings: Any) -> list[Variant]:
        return [Variant(name, tree_lams, {"max_leaves": size, **settings}) for size in sizes]

    if method == "tafa":
        found["budget"] = list(_budget_sweep(dataset.get("budget_sweep", {})))
        found["search"] = list(_search_sweep(dataset.get("search_sweep", {})))
        found["pooling"] = [
            Variant("unpooled", dataset.get("unpooled_lams", []), {"pooled_lams": []})
        ]
        found["leaves"] = [
            Variant("frozen", tree_lams, {"tuning_steps": 0, "tune_every_round": False})
        ]
    elif method == "tafa-interp":
        found["leaves"] = by_size("leaves", **FROZEN_TEACHER)
        found["ablation"] = [
            variant
            for design in ("global", "feature-act")
            for variant in by_size(design, design=design, **FROZEN_TEACHER)
        ]
    elif method == "tafa-plus":
        repair_lams = dataset.get("repair_lams", [])
        found["repairs"] = [Variant("bare", repair_lams, BARE_PLUS)] + [
            Variant(f"without-{name}", repair_lams, BARE_PLUS | settings)
            for name, settings in WITHOUT_REPAIR.items()
        ]
    elif lams:
        found["leaves"] = by_size("leaves")
    else:
        found["main"] += by_size("main")
    return found


def _equal_budgets(budget: int, rounds: int, **settings: Any) -> dict[str, dict[str, Any]]:
    if budget < rounds:
        raise TafaError(f"search_sweep: a budget of {budget} cannot fill {rounds} rounds")
    return {
        "plain": {**BARE_SEARCH, **settings, "candidates": budget, "rounds": 1},
        "mutation": {**BARE_SEARCH, **settings, "candidates": budget // rounds, "rounds": rounds},
    }


def _budget_sweep(sweep: dict[str, Any]) -> Iterator[Variant]:
    for budget in sweep.get("budgets", []):
        for search, settings in _equal_budgets(budget, BUDGET_ROUNDS).items():
            yield Variant(f"budget-{search}-{budget}", sweep["lams"], settings)


def _search_sweep(sweep: dict[str, Any]) -> Iterator[Variant]:
    if sweep:
        sizes = {key: value for key, value in sweep.items() if key != "lams"}
        for search, settings in _equal_budgets(**sizes).items():
            yield Variant(f"search-{search}", sweep["lams"], settings)
