"""One case at a time: tafa against its reference, rivals and student, and our own two methods."""

from functools import partial
from itertools import product

import numpy as np

from benchmarks.measure import NOISE, Ratio, seconds
from tafa.evaluation.timing import answer_one
from tests import reference

REFERENCE_TARGETS = {"cube": 20, "grid": 20, "mnist": 10}
RIVALS = [(dataset, rival) for dataset in ("cube", "grid") for rival in ("aaco", "dime", "jafa")]
OWN = ("cube", "grid", "big5", "mnist")
CASES = 300
LOW_LAM = 0.02  # at which dime buys on every dataset


def needs(study):
    agents = [
        *((dataset, "tafa") for dataset in REFERENCE_TARGETS),
        *RIVALS,
        ("cube", "tafa-interp"),
        *product(OWN, ("tafa", "tafa-plus", "planner", "dime")),
        *product(OWN, ("planner", "dime"), [LOW_LAM]),
    ]
    return [
        study.layout.folder(study.cell(*agent)) / "agent.npz" for agent in dict.fromkeys(agents)
    ]


def measures(study):
    return [
        *(partial(against_reference, study, dataset) for dataset in REFERENCE_TARGETS),
        *(partial(against_rival, study, *rival) for rival in RIVALS),
        partial(student_against_teacher, study),
        *(partial(plus_against_tafa, study, dataset) for dataset in OWN),
        *(partial(planner_against_dime, study, dataset) for dataset in OWN),
    ]


def against_reference(study, dataset):
    policy, rows = study.agent(dataset, "tafa").policy, _cases(study, dataset)
    if any(policy.decide(row).tolist() != reference.purchases(policy, row) for row in rows):
        raise AssertionError(f"on {dataset}, tafa and its reference bought different features")
    times = _per_case(rows, partial(reference.purchases, policy), policy.decide, repeats=3)
    yield Ratio(f"{dataset}: NumPy reference / tafa", *times, at_least=REFERENCE_TARGETS[dataset])


def against_rival(study, dataset, rival):
    problem = study.setup(dataset).problem
    answers = [partial(answer_one, study.agent(dataset, name), problem) for name in (rival, "tafa")]
    times = _per_case(_cases(study, dataset), *answers, repeats=3)
    yield Ratio(f"{dataset}: {rival} / tafa, with the prediction", *times)


def student_against_teacher(study):
    policies = [study.agent("cube", method).policy.decide for method in ("tafa", "tafa-interp")]
    yield Ratio(
        "cube: tafa / tafa-interp", *_per_case(_cases(study, "cube"), *policies), at_least=5
    )


def plus_against_tafa(study, dataset):
    policies = [study.agent(dataset, method).policy.decide for method in ("tafa-plus", "tafa")]
    times = _per_case(_cases(study, dataset), *policies)
    yield Ratio(f"{dataset}: tafa-plus / tafa", *times, at_most=5 * NOISE)


def planner_against_dime(study, dataset):
    """Per purchase. A policy that buys nothing has no such time, so that λ is passed over."""
    rows = _cases(study, dataset)
    for lam in study.plan.dataset(dataset)["tree_lams"][0], LOW_LAM:
        policies = [study.agent(dataset, name, lam).policy.decide for name in ("dime", "planner")]
        purchases = [np.mean([len(decide(row)) for row in rows]) for decide in policies]
        if lam == LOW_LAM or min(purchases) >= 1:
            times = np.divide(_per_case(rows, *policies), purchases).tolist()
            name = f"{dataset}: dime / planner, per purchase at λ = {lam}"
            yield Ratio(name, *times, at_least=round(1 / NOISE, 2))


def _cases(study, dataset):
    return list(study.setup(dataset).problem.valid.x[:CASES])


def _per_case(rows, *deciders, repeats=25):
    """A pass over the rows is over in milliseconds, so it takes many to find a quiet one."""
    for decide in deciders:
        decide(rows[0])
    times = seconds(
        *(lambda decide=decide: list(map(decide, rows)) for decide in deciders), repeats=repeats
    )
    return [total / len(rows) for total in times]
