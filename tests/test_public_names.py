"""What the manual of a release shows. A name leaves this list only with a step in the changelog."""

import importlib
import inspect
import pkgutil
from functools import reduce
from pathlib import Path

import pytest

import tafa

ARGUMENTS = (
    "method * lam budget max_cost prices panels predictor random_state verbose n_jobs error_costs "
    "scoring max_rounds effort informative_blanks"
)
ESTIMATOR = {
    "fit": "X y sample_weight groups",
    "predict": "X known",
    "score": "X y",
    "acquire": "X known probabilities",
    "start": "known",
    "predict_on_demand": "measure known",
    "resume": "text",
    "at": "* budget lam prices panels",
    "protocol": "",
    "plot_curve": "measure ax",
    "plot_protocol": "",
    "save": "path",
}
CASE = {
    "next_feature": "",
    "next_round": "",
    "has": "name",
    "price": "name",
    "observe": "name value",
    "correct": "name value",
    "to_json": "",
    "finish": "measure",
    "interval": "coverage",
}
# By module: each name, with its parameters in their order. Those after a * are given by name.
RELEASED = {
    "tafa": {
        "AcquisitionClassifier": ARGUMENTS,
        "AcquisitionRegressor": ARGUMENTS,
        "TafaError": "",
        "load": "path",
        "reward_scorer": "lam",
        **{f"AcquisitionClassifier.{name}": each for name, each in ESTIMATOR.items()},
        **{f"AcquisitionRegressor.{name}": each for name, each in ESTIMATOR.items()},
        "AcquisitionClassifier.predict_proba": "X known",
        "AcquisitionRegressor.predict_interval": "X coverage known",
    },
    "tafa.core": {
        "STOP": "",
        "Agent": "policy predictor companions",
        "Array": "",
        "Bill": "offers allowance paid order",
        "Dataset": "problem test test_index",
        "Features": "names starts offset scale has_blanks knots levels",
        "Method": "",
        "Policy": "",
        "Predictor": "",
        "Prices": "price panel fee cap",
        "Problem": "features task prices train valid first_feature max_rounds",
        "Rows": "x y",
        "Setup": "problem predictor seed device checkpoints tables",
        "State": "features values bought present",
        "TafaError": "",
        "Task": "n_classes",
        "setting": "default",
        "storable": "kind",
        "Method.prepare": "setup",
        "Method.fit": "setup shared lam",
        "Method.under_cap": "setup shared",
        "Method.shared_settings": "",
        "Method.taught_by": "",
        "Policy.choose": "state bill",
        "Policy.whole_order": "state bill",
        "Policy.decide": "row",
        "Predictor.predict": "state",
        "Predictor.losses": "rows bought",
        "Predictor.subset_losses": "rows subsets",
        "Setup.rng": "",
        "Setup.record": "table",
        "Prices.of": "price panels cap",
        "Prices.unit": "n_features",
        "Prices.cost": "sets",
        "Features.of": "names widths has_blanks",
        "State.reveal": "features x bought",
        "Task.loss": "predictions y",
        "Task.uncertainty": "predictions",
        "Task.divergence": "after before",
        "State.with_blanks": "",
        "Method.save_shared": "shared path",
        "Method.load_shared": "path",
        "Method.for_table": "table",
        "Method.variants": "config",
        "Look": "colour marker place",
        "Variant": "name lams settings",
        "TableFacts": "problem rows is_linear budget",
        "PredictorFitter.fit": "problem rng device",
        "PredictorFitter.for_table": "table",
        "PredictorFitter.suits": "problem",
        "Predictor.tuned": "train held_out steps rng device thorough",
    },
    "tafa.runtime": {"load": "path"},
    "tafa.core.storage": {
        "load": "path",
        "save": "value path compress",
    },
    "tafa.data.datasets": {
        "DataSettings": "source split split_by_group rows reverse_keyed first_feature "
        "prices panels max_cost path target drop task read module options",
        "load_dataset": "settings folder seed",
        "Source.table": "folder rng",
        "Source.load": "settings folder seed",
        "Source.check": "settings",
        "Source.local_files": "settings",
        "Source.mean_price": "settings",
        "Table": "names x y n_classes standardise groups official_test widths relevant",
        "RemoteFile": "path urls members sha256 lines copies installed",
    },
    "tafa.data.user": {
        "ReadOptions": "sep decimal encoding sheet header skip_rows skip_bad_rows "
        "date_order categories numbers dates missing",
        "read_table": "path options * names",
        "read_prices": "path options",
    },
    "tafa.evaluation.rollout": {
        "rollout": "agent problem rows known fused",
        "Rollout.reward": "lam",
    },
    "tafa.methods.planner": {
        "Planner": "width second_width horizon steps batch rate weight_decay tries "
        "deep_tries stray trace imitation look_ahead tuning_steps "
        "joint_steps rounds check_rows focus overrun knots openings fall_back",
    },
    "tafa.methods.registry": {
        "create": "name module",
        "fit": "method setup lam",
        "builtin_names": "",
        "method_class": "name module",
    },
    "tafa.predictors.cube": {
        "CubeBayes": "features task",
    },
    "tafa.predictors.fitting": {
        "PredictorSettings": "width steps batch rate weight_decay typical_size",
        "fit_mlp": "problem settings rng device",
    },
    "tafa.study.publish": {
        "add": "run folder",
        "draw": "folder",
    },
    "tafa.templates.fixed": {
        "FixedSet": "order",
    },
    "tafa.trainers.dagger": {
        "distil": "setup teacher lam classifier",
    },
    "tafa.trees.drawing": {
        "draw_tree": "policy stage title",
    },
    "tafa.trees.policy": {
        "TreePolicy": "features prices first trees staged",
    },
    "tafa.trees.rules": {
        "rules": "policy",
        "trace": "policy row",
    },
    "tafa.testing": {"Contract": "", "Contract.fit": "setup lam"},
}
# By class, the declarations, fields and properties that are not among its arguments.
MEMBERS = {
    "tafa.core:Method": "supports assumes_log_loss quick_settings look fit_only_settings "
    "is_slow_per_lam buys_fixed_set is_yardstick price_scaled",
    "tafa.core:PredictorFitter": "is_linear",
    "tafa.core:TableFacts": "is_small budget_binds",
    "tafa.core:State": "rounds_left",
    "tafa.core:Policy": "leaves",
    "tafa.core:Predictor": "features task is_tunable",
    "tafa.data.datasets:Source": "files real_prices real_panels is_regression",
    "tafa.evaluation.rollout:Rollout": "purchases bought cost predictions loss rounds",
}


def assert_takes(function, released):
    if released:
        in_order, _, by_name = (part.split() for part in released.partition("*"))
        parameters = inspect.signature(function).parameters
        positional = [x for x, p in parameters.items() if x != "self" and p.kind != p.KEYWORD_ONLY]
        assert positional[: len(in_order)] == in_order
        assert set(by_name) <= set(parameters)


@pytest.mark.parametrize(
    ("module", "name"), [(module, name) for module in RELEASED for name in RELEASED[module]]
)
def test_a_released_name_is_still_there_and_takes_the_same_arguments(module, name):
    found = reduce(getattr, name.split("."), importlib.import_module(module))
    assert_takes(found, RELEASED[module][name])


@pytest.mark.parametrize("name", MEMBERS)
def test_a_released_class_keeps_its_members(name):
    kind = pkgutil.resolve_name(name)
    assert set(MEMBERS[name].split()) <= {*dir(kind), *kind.__annotations__}


def test_a_fitted_model_and_its_live_case_keep_their_members():
    model = tafa.load(Path(__file__).with_name("format1") / "default-small.tafa")
    chosen = "method", "predictor", "lam", "summary", "curve"
    for name in (*chosen, "classes", "n_features_in", "feature_names_in"):
        assert hasattr(model, f"{name}_"), name
    case = model.start()
    for name in ("prediction", "probabilities", "reason", "cost", "features", "rounds"):
        assert hasattr(case, name), name
    for name, released in CASE.items():
        assert_takes(getattr(case, name), released)
