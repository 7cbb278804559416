"""The scikit-learn estimators."""

import sys
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, is_regressor
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from tafa.core import Array, Rows, TafaError
from tafa.core.errors import naming
from tafa.data.cases import inputs
from tafa.data.cases.population import Population, as_groups, as_weights
from tafa.data.cases.reader import NewCases
from tafa.data.user.frames import read_frame
from tafa.data.user.names import Panels, match_prices, questions_of
from tafa.data.user.suspects import suspects
from tafa.estimator import audit, curve, wording
from tafa.estimator.fitting import fit_model
from tafa.estimator.moving import moved, protocol_of
from tafa.estimator.recipes import from_recipe
from tafa.estimator.request import Request
from tafa.runtime import batches
from tafa.runtime.case import Case
from tafa.runtime.loading import load_model
from tafa.runtime.model import Model

PARAMETERS = """

    Parameters
    ----------
    method : str or Method, default="auto"
        A method's name, or an instance. Settings that it was not given follow from the table's
        size. "auto" is a network that looks ahead, with a blend of predictors for the answers.
    lam : float, optional
        The loss that one unit of cost is worth: nats, or a share of the target's variance.
    budget : float, optional
        The mean cost of a case to stay within, which cannot be given with `lam`. With neither, it
        takes the cheapest policy that is about as good as buying everything.
    max_cost : float, optional
        A cap that no case exceeds.
    prices : mapping, sequence or path, optional
        A price for every column: by name, in column order, or in a price file. 1 each by default.
    panels : mapping, optional
        `{"blood": (["chol", "fbs"], 2.1)}`: a fee that the first member bought pays.
    predictor : str, PredictorFitter or scikit-learn estimator, default="auto"
        What predicts from the features bought: "gaussian", "binned", "mlp", "boosted" or your own.
        With a named method, "auto" picks one on held-out rows. A named predictor makes the method
        "auto" the cascade.
    random_state : int, RandomState or None, default=None
        As in scikit-learn.
    verbose : bool, default=False
        Show progress, and say what was chosen.
    n_jobs : int, optional
        The cores to fit on: one by default, and all with -1. The model is the same for any number.
    error_costs : mapping, table or path, optional
        What it costs to miss each true class, or a true × predicted table, in the money of the
        prices. The model then minimises the mean of tests plus errors. A column of the
        table that is no class, such as "refer", is a further answer. For classes only.
    scoring : str or callable, optional
        A scikit-learn scorer, by which "about as good as buying everything" is judged.
    max_rounds : int, optional
        Tests are ordered together, in at most this many rounds.
    effort : float, default=1.0
        It multiplies the steps of training, but for those that you gave a named method.
    informative_blanks : bool or list of str, default=False
        The columns in which a blank is a real result that will recur, or True for all of them. In
        any other column with a price, a blank is taken for a test that nobody ordered.
    requires : mapping, optional
        `{"biopsy": ["scan"]}`: a test is bought only after those, or in the same round.
    min_recall : mapping, optional
        `{"died": 0.95}`: the share of a class to find, at 95% confidence. For classes only.

    Attributes
    ----------
    method_, predictor_, lam_
        The names of the method and the predictor, "auto" and "blend" for the default, and the λ.
    summary_
        What was chosen, in words, with its figures on the held-out rows.
    curve_
        The cost and quality of other policies from the same fit, which `at` moves to.
    classes_, n_features_in_, feature_names_in_
        As in scikit-learn. Columns without names are called x0, x1 and so on.
    """


class _Acquisition(BaseEstimator):
    def __init__(
        self,
        method: Any = "auto",
        *,
        lam: float | None = None,
        budget: float | None = None,
        max_cost: float | None = None,
        prices: Any = None,
        panels: Panels | None = None,
        predictor: Any = "auto",
        random_state: Any = None,
        verbose: bool = False,
        n_jobs: int | None = None,
        error_costs: Any = None,
        scoring: Any = None,
        max_rounds: int | None = None,
        effort: float = 1.0,
        informative_blanks: bool | Sequence[str] = False,
        requires: Mapping[str, Sequence[str]] | None = None,
        min_recall: Mapping[Any, float] | None = None,
    ) -> None:
        self.method = method
        self.lam = lam
        self.budget = budget
        self.max_cost = max_cost
        self.prices = prices
        self.panels = panels
        self.predictor = predictor
        self.random_state = random_state
        self.verbose = verbose
        self.n_jobs = n_jobs
        self.error_costs = error_costs
        self.scoring = scoring
        self.max_rounds = max_rounds
        self.effort = effort
        self.informative_blanks = informative_blanks
        self.requires = requires
        self.min_recall = min_recall

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Learn from past cases, for which all features were measured or left blank.

        Rows with the same value in `groups`, such as one patient's, are never split apart.
        """
        (given, is_named), is_regression = inputs.as_frame(X), is_regressor(self)
        frame, spellings, notes = read_frame(given)
        y = inputs.as_target(y, len(frame), is_regression, type(self).__name__)
        weights, groups = as_weights(sample_weight, len(y)), as_groups(groups, len(y))
        if not isinstance(seed := self.random_state, int | np.integer):
            seed = check_random_state(seed).randint(2**31)
        prices = match_prices(
            list(frame.columns), self.prices, self.panels, self.max_cost, (), self.requires
        )
        for warning in (*notes, *suspects(frame, y, is_regression)):
            warnings.warn(warning, stacklevel=2)
        asked = {name: getattr(self, name) for name in Request._fields if hasattr(self, name)}
        request = Request(**asked)._replace(prices=prices, seed=int(seed), jobs=self.n_jobs)
        if self.verbose:
            request = request._replace(tell=lambda stage: print(f"tafa: {stage}", file=sys.stderr))
        own = given if hasattr(X, "columns") else given.to_numpy()
        cases = Population(frame, y, is_regression, spellings, weights, groups, own)
        model = fit_model(cases, request).model
        questions = questions_of(model.features.names, self.prices)
        columns = replace(model.columns, are_named=is_named, questions=questions)
        self._adopt(replace(model, columns=columns))
        if self.verbose:
            print(self.summary_)
        return self

    def predict(self, X: Any, known: Sequence[str] = (), unavailable: Any = ()) -> Array:
        """Return each row's answer, from only the features that the policy buys for it."""
        return self._table(X, known, unavailable)["prediction"]

    def acquire(
        self, X: Any, known: Sequence[str] = (), probabilities: bool = False, unavailable: Any = ()
    ) -> pd.DataFrame:
        """Return each row's `prediction`, `cost`, `features` in the order bought, and `rounds`.

        The columns in `known` are given from the start, for free. With `probabilities`, each class
        gets a column `p_<class>`. `unavailable` names the tests that no row can have, or is a frame
        of booleans that says so for each row.
        """
        table, classes = self._table(X, known, unavailable), self._model.target.classes
        if probabilities and not classes:
            raise TafaError("a regression has no probabilities; predict_interval gives its range")
        table["features"] = batches.named(self._model, table["purchases"])
        columns = {key: table[key] for key in ("prediction", "cost", "features", "rounds")}
        for label, chances in zip(
            classes if probabilities else (), table["outputs"].T, strict=False
        ):
            columns[f"p_{label}"] = chances
        return pd.DataFrame(columns, X.index if isinstance(X, pd.DataFrame) else None)

    def next_round(self, X: Any, known: Sequence[str] = (), unavailable: Any = ()) -> pd.Series:
        """Return the names of the tests to order now for each row. A blank is not measured yet.

        Fill in the results and ask again, until every list is empty. A test that came back empty
        gets a marker such as "?" in place of its blank.
        """
        if not len(X):
            return pd.Series([], getattr(X, "index", None), object, "order")
        cases, given, lacked = self._cases(X, known, unavailable, may_lack_all=True)
        for slip in cases.slips(np.ones(len(given), bool)):
            warnings.warn(f"X: {slip}", stacklevel=2)
        with naming("X"):
            orders, paid = batches.next_orders(
                self._model, cases.x, given, lacked, cases.unmeasured
            )
            cases.check(paid | given)
        index = X.index if isinstance(X, pd.DataFrame) else None
        return pd.Series(batches.named(self._model, orders), index, object, "order")

    def evaluate(
        self,
        X: Any,
        y: Any,
        by: Any = None,
        *,
        sample_weight: Any = None,
        groups: Any = None,
        known: Sequence[str] = (),
        unavailable: Any = (),
    ) -> pd.DataFrame:
        """Score the model on new rows: all of them, and those with each value of `by`.

        `by` is a column, or the name of one in X. A feature that has drifted gets a warning, and
        `attrs["summary"]` of the result says it all in words.
        """
        cases, given, lacked = self._cases(X, known, unavailable)
        count, name = len(cases.rows), type(self).__name__
        y = inputs.as_target(y, count, is_regressor(self), name)
        about = as_groups(groups, count), as_weights(sample_weight, count)
        model, strata = self._model, inputs.as_strata(by, X, count)
        rows = Rows(cases.x, model.target.encode(y), *about)
        found = audit.of_rows(model, rows, given, lacked, strata, cases.is_given)
        used = np.zeros((count, len(given)), bool)
        used[rows.counts > 0] = found.bought
        with naming("X"):
            cases.check(used)
        for finding in found.drift:
            warnings.warn(wording.sentence(finding), stacklevel=2)
        table = found.frame()
        table.attrs["summary"] = found.summary()
        return table

    @property
    def curve_(self) -> pd.DataFrame:
        """Held-out cost and quality with their intervals, in a row for each point."""
        check_is_fitted(self)
        try:
            return curve.frame(self._model)
        except TafaError as error:
            raise _Lacking(error) from None

    def plot_curve(self, measure: str | None = None, ax: Any = None) -> Any:
        """Draw a column of `curve_` against the cost, and return Matplotlib's axes."""
        from tafa.estimator.plot import plot_curve

        check_is_fitted(self)
        return plot_curve(self._model, measure, ax)

    def at(
        self,
        *,
        budget: float | None = None,
        lam: float | None = None,
        prices: Any = None,
        panels: Panels | None = None,
    ) -> Self:
        """Return a fitted estimator for another goal or other prices. This one is left as it is.

        Prices and panels that are not named stay as they were.
        """
        check_is_fitted(self)
        model = moved(self._model, lam, budget, prices, panels)
        changed = ("lam", "budget") + ("prices", "panels") * (
            model.prices is not self._model.prices
        )
        return self._sibling(model, **{key: model.report.parameters[key] for key in changed})

    def protocol(self) -> Self:
        """Return a fitted estimator that is one flowchart, which its `summary_` shows."""
        check_is_fitted(self)
        return self._sibling(protocol_of(self._model))

    def plot_protocol(self) -> Any:
        """Draw the flowchart of `protocol`, and return Matplotlib's figure."""
        from tafa.estimator.plot import plot_protocol

        check_is_fitted(self)
        return plot_protocol(self._model)

    def resume(self, text: str) -> Case:
        """Go on with a case that this model started, from its `to_json`."""
        check_is_fitted(self)
        return self._model.resume(text)

    def start(
        self, known: Mapping[str, Any] | None = None, unavailable: Sequence[str] = ()
    ) -> Case:
        """Begin a live case. What is `known` is free, and what is `unavailable` cannot be had."""
        check_is_fitted(self)
        return self._model.start(known, unavailable)

    def predict_on_demand(
        self,
        measure: Callable[[str], Any],
        known: Mapping[str, Any] | None = None,
        unavailable: Sequence[str] = (),
    ) -> Case:
        """Start a case, call `measure(name)` for each value that it wants, and return it."""
        return self.start(known, unavailable).finish(measure)

    def save(self, path: str | Path) -> None:
        """Write one file, which `tafa.load` and the command line read."""
        check_is_fitted(self)
        self._model.save(Path(path))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    def _adopt(self, model: Model) -> Self:
        self._model, self.summary_ = model, wording.summary(model)
        point = model.report.point
        self.method_, self.predictor_, self.lam_ = point.method, model.report.predictor, point.lam
        self.n_features_in_ = len(model.features)
        self.__dict__.pop("feature_names_in_", None)
        if model.columns.are_named:
            self.feature_names_in_ = np.array(model.features.names, object)
        if model.target.classes:
            self.classes_ = np.array(model.target.classes)
        return self

    def _sibling(self, model: Model, **changes: Any) -> Self:
        return type(self)(**self.get_params(deep=False) | changes)._adopt(model)

    def _cases(
        self, X: Any, known: Sequence[str], unavailable: Any, may_lack_all: bool = False
    ) -> tuple[NewCases, Array, Array]:
        """Read new cases, with the masks of what is known and of what each cannot have."""
        check_is_fitted(self)
        model, columns = self._model, self._model.columns
        frame = inputs.as_new_cases(X, model.features.names, columns.are_named, type(self).__name__)
        model.check_known(known)
        masks = model.mask(known), inputs.as_unavailable(unavailable, X, model, len(frame))
        model.check_guarantee(bool(masks[1].any()))
        with naming("X"):
            return NewCases.of(model.features, columns.readings, frame, may_lack_all), *masks

    def _table(self, X: Any, known: Sequence[str] = (), unavailable: Any = ()) -> dict[str, Any]:
        cases, given, lacked = self._cases(X, known, unavailable)
        with naming("X"):
            table = batches.results(self._model, cases.x, given, lacked)
            cases.check(table["bought"])
        return table


class _Lacking(TafaError, AttributeError):
    """So that `hasattr` works."""


class AcquisitionClassifier(ClassifierMixin, _Acquisition):
    __doc__ = "Predicts a class, and buys for each case only the features that pay." + PARAMETERS

    def predict_proba(self, X: Any, known: Sequence[str] = (), unavailable: Any = ()) -> Array:
        """Return the probabilities in the order of `classes_`, from only the features bought."""
        return self._table(X, known, unavailable)["outputs"]

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Return the accuracy, which ignores the cost. A further answer is not a right one."""
        check_is_fitted(self)
        if not self._model.target.further:
            return float(super().score(X, y, sample_weight))
        return float(np.average(self.predict(X) == np.ravel(y), weights=sample_weight))


class AcquisitionRegressor(RegressorMixin, _Acquisition):
    __doc__ = "Predicts a number, and buys for each case only the features that pay." + PARAMETERS

    def predict_interval(
        self, X: Any, coverage: float = 0.9, known: Sequence[str] = (), unavailable: Any = ()
    ) -> Array:
        """Return the ends of each row's range, which should hold the truth for that share."""
        predictions = self._table(X, known, unavailable)["outputs"]
        return self._model.intervals(predictions, coverage)


def load(path: str | Path) -> AcquisitionClassifier | AcquisitionRegressor:
    """Read a model that `save` or `tafa fit` wrote. Nothing in the file is run as code."""
    model = load_model(Path(path))
    kind = AcquisitionClassifier if model.target.classes else AcquisitionRegressor
    given = model.report.parameters
    try:
        estimator = kind(
            **given | {key: from_recipe(given[key]) for key in ("method", "predictor")}
        )
    except TypeError as error:
        raise TafaError(f"{path} is damaged: {error}") from error
    return estimator._adopt(model)
