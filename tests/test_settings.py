from collections.abc import Sequence
from dataclasses import astuple, dataclass, replace
from pathlib import Path
from typing import Protocol

import numpy as np
import pytest
from sklearn.base import clone

from tafa import AcquisitionClassifier, AcquisitionRegressor, TafaError
from tafa.core import setting
from tafa.data.datasets import DataSettings
from tafa.methods import registry
from tafa.methods.static import Static
from tafa.methods.tafa import Tafa
from tafa.methods.tafa_interp import TafaInterp
from tafa.methods.tafa_plus import TafaPlus
from tafa.predictors.fitting import PredictorSettings
from tafa.predictors.gaussian import GaussianFitter
from tests import clinic

X, Y, RISK = clinic.table(150)
GIVEN = {"prices": clinic.PRICES, "random_state": 0, "predictor": "gaussian"}


@pytest.mark.parametrize(
    ("kind", "settings", "message"),
    [
        (Tafa, {"k": 0}, r"Tafa\.k is 0; it should be greater than or equal to 1"),
        (Tafa, {"mutation": "hlaf"}, "unknown value 'hlaf'; did you mean 'half'"),
        (Tafa, {"pooled_lams": [0.1, -1]}, r"pooled_lams\.1 is -1"),
        (TafaPlus, {"ks": ()}, r"ks is \(\); it should have at least 1 item"),
        (PredictorSettings, {"rate": float("nan")}, "rate is nan"),
        (DataSettings, {"source": "cube", "split": (1, 1)}, "at least 3 items"),
    ],
)
def test_a_bad_setting_is_refused_when_it_is_constructed(kind, settings, message):
    with pytest.raises(TafaError, match=message):
        kind(**settings)


def test_numpys_numbers_and_arrays_are_settings_like_any_other():
    method = Tafa(k=np.int64(3), pooled_lams=np.array([0.5, 1]), tune_every_round=np.False_)
    assert method == Tafa(k=3, pooled_lams=(0.5, 1.0), tune_every_round=False)
    assert astuple(replace(method)) == astuple(method)


def test_a_setting_that_was_given_is_kept_even_if_it_equals_the_default():
    method = clone(AcquisitionClassifier(Static(None, tuning_steps=3000))).method
    defaults = {"max_size": 1, "search_rows": 2, "tuning_steps": 3}
    assert astuple(method.with_defaults(defaults)) == astuple(Static(None, 2, 3000))


def test_settings_that_may_fit_differently_are_not_equal_and_do_not_look_alike():
    free, fixed = Static(), Static(tuning_steps=Static().tuning_steps)
    assert free != fixed and len({free, fixed, Static()}) == 2
    assert (repr(free), repr(fixed)) == ("Static()", f"Static(tuning_steps={free.tuning_steps})")
    assert Static(2) == Static(max_size=2) != Narrow(max_size=2)


@pytest.mark.parametrize("name", ["static", "tafa", "tafa-plus"])
@pytest.mark.parametrize("goal", [{"budget": 12}, {"lam": 0.003}])
def test_a_name_and_an_instance_with_default_settings_behave_alike(name, goal):
    by_name = AcquisitionClassifier(name, **GIVEN, **goal).fit(X, Y)
    instances = {"method": registry.create(name), "predictor": GaussianFitter()}
    by_instance = clone(by_name).set_params(**instances).fit(X, Y)
    assert by_name.summary_ == by_instance.summary_
    assert by_name.acquire(X).equals(by_instance.acquire(X))


def test_a_student_gets_the_variant_of_its_teacher_that_it_names(monkeypatch):
    seen, fit = [], Tafa.fit
    monkeypatch.setattr(Tafa, "fit", lambda self, *given: seen.append(self) or fit(self, *given))
    AcquisitionClassifier(TafaInterp(teacher="unpooled"), lam=0.003, **GIVEN).fit(X, Y)
    assert {teacher.pooled_lams for teacher in seen} == {()}
    with pytest.raises(TafaError, match="unknown variant 'frozn'; did you mean 'frozen'"):
        AcquisitionClassifier(TafaInterp(teacher="frozn"), lam=0.003, **GIVEN).fit(X, Y)


@dataclass(frozen=True)
class Narrow(Static):
    supports = frozenset({"prices"})


def test_what_a_method_does_not_support_is_refused():
    with pytest.raises(TafaError, match="cannot fit Narrow: it does not support a numeric target"):
        AcquisitionRegressor(Narrow(), **GIVEN).fit(X, RISK)
    with pytest.raises(TafaError, match="does not support a cap"):
        AcquisitionClassifier(Narrow(), max_cost=9, **GIVEN).fit(X, Y)
    model = AcquisitionClassifier(Narrow(), lam=0.003, **GIVEN).fit(X, Y)
    with pytest.raises(TafaError, match="does not support values that are known"):
        model.start({"age": 50})


class Scorer(Protocol):
    def score(self): ...


@dataclass(frozen=True)
class Unusual(Static):
    scorer: Scorer = None
    weights: Sequence[float] = ()
    folder: str = ""
    mode: str | None = setting(None, enum=["none", "all"])


@dataclass(frozen=True)
class Unresolved(Static):
    model: "ImportedForTypeCheckers" = None  # noqa: F821


def test_an_outside_method_may_have_settings_of_any_type():
    given = {"scorer": print, "weights": np.ones(2), "folder": Path(), "mode": "none"}
    method = Unusual(max_size=2, **given)
    assert all(getattr(method, name) == value for name, value in given.items() if name != "weights")
    assert method.weights is given["weights"]
    assert Unresolved(max_size=2, model=print).max_size == 2
    with pytest.raises(TafaError, match="max_size is 0"):
        Unresolved(max_size=0)
