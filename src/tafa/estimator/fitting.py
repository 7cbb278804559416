"""From a data frame, a target and prices to a model."""

import warnings
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from joblib import cpu_count
from threadpoolctl import threadpool_limits

from tafa.core import Features, Method, PredictorFitter, Prices, Problem, Rows, TafaError, storage
from tafa.core.errors import unknown
from tafa.core.plugins import Catalogue
from tafa.core.text import aligned
from tafa.data.user import encoding
from tafa.data.user.error_costs import cost_matrix
from tafa.data.user.names import price_parameters
from tafa.data.user.options import DEFAULTS, ReadOptions
from tafa.estimator.cross_validation import Choice, CrossValidator
from tafa.estimator.curve.tracing import point_of, traced
from tafa.estimator.figures import table_of
from tafa.estimator.fold import Terms
from tafa.estimator.goal import Goal, checked
from tafa.estimator.measures import Measures
from tafa.estimator.model import Model, identity_of
from tafa.estimator.outcome import Outcome
from tafa.estimator.population import Population
from tafa.estimator.protocols import measured_protocol
from tafa.estimator.recipes import recipe_of
from tafa.estimator.selection import auto_predictors, choose_among, choose_automatically
from tafa.estimator.workers import Workers
from tafa.methods import registry
from tafa.predictors import PREDICTORS
from tafa.predictors.scikit import ScikitFitter
from tafa.runtime.target import Target
from tafa.runtime.values import Spelling


class Request(NamedTuple):
    """What a user asks of a fit."""

    prices: Prices
    lam: Any = None
    budget: Any = None
    error_costs: Any = None
    scoring: Any = None
    max_rounds: Any = None
    method: Any = "auto"
    predictor: Any = "auto"
    seed: int = 0
    verbose: bool = False
    jobs: int | None = None
    hints: ReadOptions = DEFAULTS  # for a file of costs of errors

    def parameters(self, names: list[str], target: Target) -> dict[str, Any]:
        """The estimator's arguments that would repeat it, as plain values."""
        chosen = {"method": self.method, "predictor": self.predictor, "scoring": self.scoring}
        lam, budget = checked(self.lam, self.budget)
        return {
            **{key: recipe_of(value) for key, value in chosen.items()},
            **price_parameters(names, self.prices),
            "lam": lam,
            "budget": budget,
            "error_costs": None if target.error_costs is None else target.error_costs.tolist(),
            "max_rounds": self.max_rounds,
            "random_state": self.seed,
        }


class Fit(NamedTuple):
    """A model, with what a report needs to reuse the work behind it."""

    model: Model
    validator: CrossValidator
    choice: Choice
    goal: Goal
    measures: Measures


def fit_model(population: Population, request: Request) -> Fit:
    population, copies = population.copied()
    features, measures = encoding.describe(population.frame), _measures(population, request)
    target, rows = measures.target, encoded(population, features, measures.target)
    rounds = _rounds(request.max_rounds, len(features))
    cases = Problem(features, target.task, request.prices, rows, rows, max_rounds=rounds)
    goal = Goal.of(request.lam, request.budget, target)
    method, terms = _method_and_terms(request, cases, goal)
    workers = Workers(_threads(request.jobs), request.verbose)
    # Several threads in one matrix product would change its rounding, and gain little.
    with threadpool_limits(1):
        validator = CrossValidator(cases, terms._replace(copies=copies), workers, measures.scorer)
        is_savable = _is_savable(validator.final.guide)  # said before the long part
        choice = (
            choose_among(validator, [method], goal)
            if method
            else choose_automatically(validator, goal)
        )
        outcome, standard = validator.answered(*choice).outcome, validator.standard
        point = point_of(validator, measures, choice, outcome, validator.final_blend(choice))
        if is_savable:
            _is_savable(point.agent)
        point = replace(point, protocol=measured_protocol(validator, measures, choice))
        curve = traced(validator, measures, choice, point)
    table = aligned(table_of({"this policy": point.figures, **curve.baselines}))
    remarks = goal.remarks(outcome, standard, point.usage.mean_cost)
    predictor = getattr(validator.predictor, "estimator", validator.predictor)
    parameters = request.parameters(features.names, target)
    model = Model(
        features,
        target,
        request.prices,
        point.agent,
        point.method,
        PREDICTORS.name_of(predictor),
        point.lam,
        goal.purpose(point.lam, outcome, standard),
        point.usage,
        parameters=parameters,
        refuses_known=choice.method.refusal(["known"]),
        findings="\n".join([f"{validator.caption}:", table, *remarks]),
        max_rounds=rounds,
        curve=curve,
        spellings=[(population.spellings or {}).get(x, Spelling()) for x in features.names],
        identity=identity_of(parameters, target.classes, outcome.predictions, outcome.cost),
    )
    return Fit(model.taking(point), validator, choice, goal, measures)


def encoded(population: Population, features: Features, target: Target) -> Rows:
    """In an order of their own, so that the same rows give the same model however they came."""
    x, y = encoding.encode(features, population.frame), target.encode(population.y)
    hashes = pd.util.hash_pandas_object(pd.DataFrame(x).assign(y=y), index=False)
    order = np.argsort(hashes.to_numpy(), kind="stable")
    groups = None if population.groups is None else pd.factorize(population.groups[order])[0]
    return Rows(x[order], y[order], groups)


def _measures(population: Population, request: Request) -> Measures:
    target = Target.of(population.y, population.is_regression)
    if request.error_costs is not None:
        target = target.costed(
            cost_matrix(request.error_costs, target.classes, request.hints), population.y
        )
    if request.scoring is None:
        return Measures(target)
    from tafa.estimator.scoring import Scorer  # scikit-learn is slow to import

    scorer, y, task = Scorer(request.scoring, target), target.encode(population.y), target.task
    # A scorer that does not suit the target should fail now, and not after the fit.
    scorer(Outcome(task, y, task.from_raw(np.zeros((len(y), task.n_outputs))), np.zeros(len(y))))
    return Measures(target, scorer)


def _rounds(given: Any, features: int) -> int | None:
    """A round for each feature is no limit."""
    if given is not None and not (isinstance(given, int | np.integer) and given >= 1):
        raise TafaError(f"max_rounds is {given!r}; it must be a whole number, 1 or more")
    return None if given is None or given >= features else int(given)


def _is_savable(part: Any) -> bool:
    """It warns if not."""
    try:
        storage.check(part)
    except TafaError as error:
        warnings.warn(f"this model will work, but `save` will fail: {error}", stacklevel=4)
        return False
    return True


def _method_and_terms(request: Request, cases: Problem, goal: Goal) -> tuple[Method | None, Terms]:
    method = _plugin(request.method, registry.METHODS)
    if not isinstance(method, Method | None):
        raise TafaError(unknown("method", method, ("auto", *registry.builtin_names())))
    if method:
        registry.check_support(method, cases)
    kind = _plugin(request.predictor, PREDICTORS)
    if not isinstance(kind, PredictorFitter | None):
        kind = ScikitFitter(kind)
    kinds, is_auto = auto_predictors() if kind is None else [kind], method is None
    return method, Terms(kinds, request.seed, goal.budget, is_auto, is_auto and not kind)


def _threads(jobs: Any) -> int:
    if jobs is None:
        return 1
    if not isinstance(jobs, int | np.integer) or not jobs:
        raise TafaError(f"n_jobs is {jobs!r}; it must be a number of cores, or -1 for all of them")
    return int(jobs) if jobs > 0 else max(1, cpu_count() + 1 + int(jobs))


def _plugin(wanted: Any, catalogue: Catalogue) -> Any:
    """A name becomes an instance with default settings, and "auto" becomes None."""
    if not isinstance(wanted, str):
        return wanted
    if wanted not in (names := ("auto", *catalogue.builtin)):
        raise TafaError(unknown(catalogue.kind, wanted, names))
    return None if wanted == "auto" else catalogue.find(wanted)()
