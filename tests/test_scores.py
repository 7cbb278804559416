import numpy as np
import pytest
from sklearn.metrics import f1_score, roc_auc_score

from tafa.evaluation.scores import auroc, macro_f1, purchases_needed


@pytest.mark.parametrize("classes", [2, 3, 8])
@pytest.mark.parametrize("seed", range(3))
def test_the_scores_are_scikit_learns(seed, classes):
    rng = np.random.default_rng(seed)
    y, weights = rng.integers(classes, size=200), rng.integers(1, 4, size=(200, classes))
    chances = weights / weights.sum(axis=1, keepdims=True)  # with many ties
    expected = roc_auc_score(y, chances[:, 1] if classes == 2 else chances, multi_class="ovr")
    assert auroc(chances, y) == pytest.approx(expected)
    answers = chances.argmax(axis=1)
    assert macro_f1(answers, y) == pytest.approx(f1_score(y, answers, average="macro"))


def test_one_class_has_no_auroc():
    assert auroc(np.full((3, 2), 0.5), np.zeros(3, int)) is None


def test_a_case_that_stops_too_soon_counts_as_needing_every_feature():
    relevant = np.tile([True, False, True, False, False], (3, 1))
    purchases = [np.array(each) for each in ([2, 0, 1], [1, 0, 2], [0])]
    assert purchases_needed(purchases, relevant) == pytest.approx(
        {"purchases_needed": (2 + 3 + 5) / 3, "complete_share": 2 / 3}
    )
