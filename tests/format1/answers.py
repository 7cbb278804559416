"""What a saved model answers through the public API, as plain values that JSON can hold.

`answers/NAME.json` has the `questions` for the model `NAME.tafa`, and under the name of each
function here what the release that wrote format 1 answered. They are never recorded again.
"""

import pandas as pd


def acquire(model, questions):
    return [_table(model, questions, known) for known in ((), questions["known"])]


def summary(model, questions):
    return {
        "summary": model.summary_,
        "chosen": [model.method_, model.predictor_, model.lam_],
        "classes": model.classes_.tolist() if _is_classifier(model) else None,
    }


def curve(model, questions):
    return model.curve_.to_dict("list")


def moved(model, questions):
    return [_table(model.at(**goal), questions) for goal in questions["goals"]]


def protocol(model, questions):
    return _table(model.protocol(), questions)


def resumed(model, questions):
    """Each saved case as it stands, and once it has been given the rest of its row."""
    found = {}
    for name, (row, text) in questions["cases"].items():
        case = model.resume(text)
        found[name] = [_case(case, questions), _case(case.finish(_row(questions, row)), questions)]
    return found


def _is_classifier(model):
    return hasattr(model, "predict_proba")


def _row(questions, number):
    return lambda name: questions["rows"][name][number]


def _table(model, questions, known=()):
    rows = pd.DataFrame(questions["rows"])
    found = model.acquire(rows, known).to_dict("list")
    found["features"] = [list(each) for each in found["features"]]
    if _is_classifier(model):
        found["probabilities"] = model.predict_proba(rows, known).tolist()
    for coverage in questions["coverages"]:
        found[f"interval {coverage}"] = model.predict_interval(rows, coverage, known).tolist()
    return found


def _case(case, questions):
    return {
        "next_round": case.next_round(),
        "features": list(case.features),
        "cost": case.cost,
        "rounds": case.rounds,
        "prediction": case.prediction,
        "probabilities": None if case.probabilities is None else list(case.probabilities),
        "intervals": [list(case.interval(coverage)) for coverage in questions["coverages"]],
    }
