"""The tables of docs/clinical.md, from results/published/clinic.json."""

import json

import numpy as np

from benchmarks.clinic.measures import COVERAGES, total
from benchmarks.default.targets import mean_of
from tafa.study.report.tables import Table, fixed
from tools.published import PUBLISHED

LIMITS = "One round", "Two rounds", "Any number"


def _results():
    return json.loads((PUBLISHED / "clinic.json").read_text("utf-8"))


def _by_name(part, head, text):
    return Table(head, [[name, *map(text, each)] for name, each in _results()[part].items()])


def clinic_exact():
    return _by_name("exact", ["Problem", *LIMITS], lambda excess: f"{fixed(100 * excess, 1)}%")


def clinic_rules():
    head = ["Problem", "Referral", "A prerequisite", "A test unavailable"]
    return _by_name("rules", head, lambda excess: f"{fixed(100 * excess, 1)}%")


def clinic_recall():
    wanted, real = np.transpose(_results()["recall"])
    return (
        f"Of {len(real)} fits, {(real < wanted).sum()} had a lower recall on fresh cases than "
        "they guaranteed.\n"
        f"On average the recall was {100 * (real - wanted).mean():.1f} points above the guarantee."
    )


def clinic_alarms():
    splits, keys = list(_results()["alarms"].values()), ("recall", "flagged", "at_exact_recall")
    rows = []
    for name in splits[0]:
        own = [each[name] for each in splits]
        rows.append(
            [name, fixed(mean_of(own, "cost"), 1), *(f"{mean_of(own, x):.1%}" for x in keys)]
        )
    return Table(
        ["", "Tests", "Deaths found", "Patients flagged", "Flagged at a recall of just 90%"], rows
    )


def clinic_nightly():
    found = _results()["nightly"]
    return (
        f"A million cases of 12 features took {found['seconds']:.0f} s in `next_round` for their "
        f"{found['rounds']} rounds, where one `acquire` takes {found['acquire_seconds']:.0f} s.\n"
        f"The whole job needed {found['megabytes'] / 1000:.1f} GB."
    )


def clinic_rounds():
    return _by_name("rounds", ["Table", *LIMITS], lambda reward: fixed(reward, 3))


def clinic_coverage():
    head = ["Table", *(f"{each:.0%} interval" for each in COVERAGES)]
    return _by_name("coverage", head, "{:.1%}".format)


def clinic_icu():
    splits, rows = list(_results()["icu"].values()), []
    for name in splits[0]:
        own = [each[name] for each in splits]
        excess = [total(each[name]) - total(each["the default"]) for each in splits]
        error = np.std(excess, ddof=1) / np.sqrt(len(excess))
        means = [mean_of(own, "tests"), np.mean([*map(total, own)]), mean_of(own, "rounds")]
        gap = f"{fixed(np.mean(excess), 1)} ± {error:.1f}" if error else ""
        rows.append([name, *(fixed(x, 1) for x in means), f"{mean_of(own, 'found'):.0%}", gap])
    return Table(["Policy", "Tests", "Tests + errors", "Rounds", "Deaths found", "Excess"], rows)


def clinic_moves():
    rows = [
        [
            name,
            *(
                fixed(x[key], digits)
                for x in each.values()
                for key, digits in [("lead", 3), ("seconds", 2)]
            ),
        ]
        for name, each in _results()["moves"].items()
    ]
    return Table(["Table", "`at(lam=…)`", "Seconds", "`at(prices=…)`", "Seconds"], rows)
