"""Every figure: what draws it, what it needs, and its caption. In the order of the report."""

import re
from collections.abc import Callable
from typing import Any, NamedTuple

from tafa.study.results.layout import Cell, Point

BANDS = "Bands are 95% intervals over the test cases."
DISTANT = "A dotted line joins two distant points, and nothing between them was measured."
SUMMARY, DIFFERENCES, EXAMPLES = "summary.parquet", "differences.parquet", "examples.npz"
STANDINGS = "standings.parquet"


class Entry(NamedTuple):
    function: str  # under `tafa.study.figures`
    needs: str  # a pattern that some policy's variant, or the name of an example, must match
    title: str
    caption: str
    reads: tuple[str, ...] = (SUMMARY,)

    @property
    def module(self) -> str:
        return f"{__package__}.{self.function.partition('.')[0]}"


FIGURES = {
    "fig2": Entry(
        "comparison.accuracy_and_time",
        "main",
        "Fig. 2",
        "The paper's methods: test accuracy and time per case against the features bought, along "
        "each method's λ, and any caps that fill a gap. static-anova is the paper's static "
        "baseline. Times are for one case at a time on one thread, with the prediction. "
        f"{DISTANT} {BANDS}",
    ),
    "ours": Entry(
        "comparison.additions",
        "main",
        "This project's methods",
        f"As Fig. 2, for the methods that the paper's figure lacks, beside tafa. {DISTANT} {BANDS}",
    ),
    "fig2_shared": Entry(
        "comparison.shared_accuracy",
        "main",
        "Fig. 2 with one predictor",
        "The same purchases, all scored by the dataset's common predictor. This separates a "
        f"better policy from a better classifier. {BANDS}",
    ),
    "reward": Entry(
        "comparison.reward",
        "main",
        "Reward against λ",
        f"Test reward, −(loss + λ × cost), and below it the gap to the best method. {BANDS}",
    ),
    "caps": Entry(
        "comparison.capped_accuracy",
        "caps",
        "Accuracy under a cap",
        f"Test accuracy when no case may cost more than the cap, and λ is 0. {BANDS}",
    ),
    "training_time": Entry(
        "comparison.training_time",
        "main",
        "Training time",
        "Processor time to fit one policy and all of a method's, without the common predictor.",
    ),
    "fig1": Entry(
        "mutation.mutation_round",
        "mutation",
        "Fig. 1",
        "One real round of mutation: parents, and their children that made the final library.",
        (EXAMPLES,),
    ),
    "fig3": Entry(
        "search.budget",
        "budget-.*",
        "Fig. 3",
        f"Plain search and mutation, given the same number of distinct candidates. {BANDS}",
    ),
    "fig4": Entry(
        "search.plain_and_mutation",
        "search-.*",
        "Fig. 4",
        f"Both searches on one budget a dataset, at a few λ, with the predictor frozen. {BANDS}",
    ),
    "fig5": Entry(
        "leaves.rivals",
        r"(leaves|main)-\d+",
        "Fig. 5",
        "Reward of the readable policies at equal leaves, under the common predictor: the highest "
        "line wins. tafa-interp stands at its leaves in all trees, and each rival at the leaves "
        f"that it is allowed, of which pruning leaves far fewer. {BANDS}",
    ),
    "fig6": Entry(
        "leaves.ablations",
        "global-.*",
        "Fig. 6",
        "tafa-interp against one tree for all stages (global), and against leaves that name a "
        "feature in place of a template (feature-act). Bars are 95% intervals over the cases.",
    ),
    "fig7": Entry(
        "stages.first_stage",
        "tree",
        "Fig. 7",
        "The tree that decides after the first purchase, at the first seed.",
        (EXAMPLES,),
    ),
    "fig8": Entry(
        "stages.second_stage",
        "tree",
        "Fig. 8",
        "The same policy's tree after two purchases.",
        (EXAMPLES,),
    ),
    "repairs": Entry(
        "repairs.worth",
        "bare",
        "The ablation of tafa-plus",
        "The reward lost when one repair alone is switched off, with a paired 95% interval. "
        "A repair that the validation rows declined shows as 0.",
        (SUMMARY, DIFFERENCES),
    ),
}

CURVES = (
    "Each column picks out a few methods, and shows the others in grey. Tables with two classes "
    "are shown by AUROC. Each method answers with its own predictor. The weakest and the dearest "
    "points can lie outside a panel."
)
# Each needs a protocol, in place of a variant.
BENCHMARK_FIGURES = {
    "savings": Entry(
        "savings.over_fixed_sets",
        "soft",
        "When adapting pays",
        "The share of the best fixed set's cost that a method saves at the same test loss, with a "
        "95% interval. The planner starts from the same predictor as the fixed sets, whereas auto "
        "brings its own. Stopping early is what the cascade saves, and choosing differently is "
        "what the planner adds to that. Both are left out where the saving is all noise.",
        (STANDINGS,),
    ),
    "ranks": Entry(
        "ranks.mean_ranks",
        "soft|hard",
        "Mean ranks",
        "Methods are ranked by test reward, and 1 is the best. Each real dataset has a vote, and "
        "so has each family of generated ones. A black bar joins methods that Wilcoxon's test, "
        "with Holm's correction for all pairs, does not tell apart at the 5% level.",
        (STANDINGS,),
    ),
    "speed": Entry(
        "ranks.rank_and_time",
        "soft|hard",
        "Quality against decision time",
        "The time is that of all purchases and the prediction for each case of a batch, on one "
        "thread. It is a geometric mean over the datasets that all methods ran on together.",
        (STANDINGS,),
    ),
    "soft": Entry("multiples.soft", "soft", "Under a soft budget", CURVES, (STANDINGS,)),
    "hard": Entry("multiples.hard", "hard", "Under a hard cap", CURVES, (STANDINGS,)),
}
ENTRIES = FIGURES | BENCHMARK_FIGURES


def drawable(names: set[str], entries: dict[str, Entry] = FIGURES) -> list[str]:
    """The figures that these variant folders and examples can fill."""
    return [
        figure
        for figure, entry in entries.items()
        if any(re.fullmatch(entry.needs, name) for name in names)
    ]


def fills(cell: Cell) -> str:
    """The name that `drawable` knows a policy by."""
    return cell.variant if Point.parse(cell.point).cap is None else "caps"


def examples(cells: list[Cell], entry_of: Callable[[str], dict[str, Any]]) -> dict[str, Cell]:
    """The policies that Figs. 1, 7 and 8 show: cube's, as in the paper, if it is there."""
    found: dict[str, Cell] = {}
    for cell in sorted(cells, key=lambda cell: cell.dataset != "cube"):
        at_tree_lam = cell.point in (
            str(Point(x)) for x in entry_of(cell.dataset).get("tree_lams", [])
        )
        if cell.variant == "search-mutation":
            found.setdefault("mutation", cell)
        elif at_tree_lam and cell == Cell("cube", cell.seed, "tafa-interp", "main", cell.point):
            found.setdefault("tree", cell)
    return found
