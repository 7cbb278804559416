"""The margin within which a policy counts as about as good as buying everything."""

from dataclasses import dataclass
from functools import cached_property

from tafa.core import Array
from tafa.estimator.measures import Scoring, jackknife
from tafa.estimator.outcome import Outcome
from tafa.evaluation.validation import is_ahead
from tafa.runtime.report import Estimate, Finding

# The loss may exceed that with all features by TOLERANCE of that loss or, if it is smaller, of what
# all features gain over none. NEGLIGIBLE of that gain is always allowed.
TOLERANCE, NEGLIGIBLE = 0.15, 0.04
AUROC_TOLERANCE = 0.02
SCORE_TOLERANCE = 0.05  # for a user's scorer, of what all features gain over none
FEW_ROWS = 30  # On fewer, not even an interval can be trusted.
HARMLESS, ROUNDING = 0.01, 1e-9  # in loss


@dataclass(frozen=True, eq=False)
class Margin:
    """Both outcomes are on the cases on which policies are judged."""

    everything: Outcome  # of the best model that we have for all features
    nothing: Outcome  # of a model that has only the free ones
    scoring: Scoring | None = None  # It takes the place of our own measures.

    @cached_property
    def features_help(self) -> bool:
        return is_ahead(-self.everything.loss, -self.nothing.loss, 1, self.nothing.rows.weights)

    @cached_property
    def tolerance(self) -> float:
        least, most = (each.rows.mean(each.loss) for each in (self.everything, self.nothing))
        gain = max(most - least, 0)
        return float(max(TOLERANCE * min(least, gain), NEGLIGIBLE * gain))

    @cached_property
    def _scores(self) -> list[Array]:
        return [self.scoring.scores(x) for x in (self.everything, self.nothing) if self.scoring]

    def gaps(self, outcome: Outcome) -> dict[str, tuple[Estimate, float]]:
        """Return how far the outcome is behind in each measure, and how far it may be."""
        if self.scoring:
            full, blind = self._scores
            gap = jackknife(outcome, full - self.scoring.scores(outcome))
            return {self.scoring.name: (gap, SCORE_TOLERANCE * max(full[0] - blind[0], 0))}
        loss = outcome.mean_of(outcome.loss - self.everything.loss), self.tolerance
        if outcome.task.is_regression:
            return {"R²": loss}  # The target is standardised, so the two are on one scale.
        (best, best_influence), (area, influence) = self.everything.auroc(), outcome.auroc()
        margin = outcome.mean_of(best_influence - influence).margin
        return {"log loss": loss, "AUROC": (Estimate(best - area, margin), AUROC_TOLERANCE)}

    def is_met(self, outcome: Outcome) -> bool:
        return not any(gap.value > most + ROUNDING for gap, most in self.gaps(outcome).values())

    def is_safely_met(self, outcome: Outcome) -> bool:
        """Leave some room, since the first policy that passes a search has often had luck.

        The room is half of what each gap would be if the predictions from all features were the
        truth. That has far less noise than the measured gap, so it must be within the margin too.
        """
        truth, task, mean = self.everything.predictions, outcome.task, outcome.rows.mean
        if not self.features_help:
            return bool(mean(outcome.loss - self.nothing.loss) <= HARMLESS)
        if self.scoring:  # No such gap is known for it, so the room is half a standard error.
            ((gap, allowed),) = self.gaps(outcome).values()
            return gap.value + gap.margin / 4 <= allowed + ROUNDING
        expected = [mean(task.divergence(truth, outcome.predictions))]
        if not task.is_regression:
            expected.append(self.everything.auroc(truth)[0] - outcome.auroc(truth)[0])
        pairs = zip(self.gaps(outcome).values(), expected, strict=True)
        return not any(max(gap.value + max(x, 0) / 2, x) > allowed for (gap, allowed), x in pairs)

    def aim(self, outcome: Outcome) -> Finding:
        """Say what a search for the cheapest such policy has come to."""
        if not self.features_help:
            return Finding("no_gain")
        return Finding("as_good" if self.is_met(outcome) else "nearest")

    def findings(self, outcome: Outcome) -> list[Finding]:
        """Say so if the outcome falls short, or if the cases are too few to tell."""
        behind, in_doubt = [], []
        for name, (gap, allowed) in self.gaps(outcome).items():
            if gap.value > allowed + ROUNDING:
                behind.append([gap, name, allowed])
            elif gap.value + gap.margin > allowed + ROUNDING:
                in_doubt.append([gap.value + gap.margin, name, allowed])
        if behind or in_doubt:
            return [Finding("behind" if behind else "in_doubt", {"gaps": behind or in_doubt})]
        return [Finding("few_rows")] if outcome.rows.evidence < FEW_ROWS else []
