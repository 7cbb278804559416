"""Puts a model's report into words."""

from collections.abc import Mapping

from tafa.core.text import aligned, money, quoted, some
from tafa.protocol.wording import Box, boxes, outline
from tafa.runtime.flowchart import Flowchart
from tafa.runtime.model import Model
from tafa.runtime.report import Finding, Scores

LABELS = {
    "log_loss": "log loss",
    "auroc": "AUROC",
    "rmse": "error (RMS)",
    "r2": "R²",
    "calibration_error": "calibration error",
    "coverage_90": "in its 90% interval",
    "total": "tests + errors",
}
_FLATTERED = "which also made the choice and so flatter it"
_ESTIMATES = "are only estimates, from the curve and from made-up rows that resemble the table"
SENTENCES = {
    "written": "{text}",  # Format 1 stored its sentences.
    # What a policy was chosen for.
    "best_reward": "the best reward found at that λ",
    "least_total": "the least cost of tests plus errors found",
    "least_total_within": (
        "the least cost of tests plus errors found at a mean cost of at most {budget:g}"
    ),
    "least_loss_within": "the least loss found at a mean cost of at most {budget:g}",
    "as_good": (
        "the cheapest policy found that was about as good as buying everything on validation rows"
    ),
    "nearest": (
        "the policy that came nearest to buying everything on validation rows, though it falls "
        "short there"
    ),
    "no_gain": "a low cost, since all the features with a price were not clearly better than none",
    "as_before": "the cheapest policy found that should be as good as before the prices changed",
    # Which rows its scores are from.
    "validation_rows": f"On {{count:,}} validation rows, {_FLATTERED}",
    "cross_validated": f"On {{count:,}} cross-validated rows, {_FLATTERED}",
    "training_rows": "On the training rows themselves, since none could be held out",
    "test_rows": "On {count:,} held-out rows",
    "first_fold": "On cross-validated rows, of which the protocol is measured on one fold",
    "repriced": f"With the new prices, these figures {_ESTIMATES}",
    "estimated_protocol": f"The protocol's figures {_ESTIMATES}",
    # What else a user should know.
    "behind": "On these rows it is not about as good as buying everything: it is behind by {gaps}.",
    "in_doubt": (
        "These rows are too few to be sure: it could be behind buying everything by {gaps}."
    ),
    "few_rows": "These rows are too few to be sure of that.",
    "buys_nothing": "It buys nothing that has a price.",
    "unspent": "Most of the budget is unspent: the mean cost is {cost} of {budget:g}.",
    "fixed_set": "It is a fixed set: it bought the same features for every case.",
    "coverage": "Its 90% intervals hold the truth for {share:.0%} of these rows.",
    "blanks_drawn": (
        "A blank in {columns} was taken for a test that nobody ordered, and the figures are for "
        "cases in which an ordered test returns."
    ),
    "blanks_ignored": (
        "The blanks in {columns} predict the target, and the model does not use that. If such a "
        "blank is a real result that is there before the target is known, and will recur, "
        "name the column among the informative blanks."
    ),
    "blanks_used": (
        "The blanks in {columns} predict the target, and were taken for real results that will "
        "recur."
    ),
    "many_drawn": (
        "In your table {share:.0%} of its purchases are blank. The line 'with your blanks' is for "
        "cases in which those tests come back empty."
    ),
    "guarantee": (
        "It finds at least {recall:.1%} of the cases of '{label}', at 95% confidence, if every "
        "test can be ordered. That was certified on {count:,} of them, which took no other part in "
        "the fit."
    ),
    "void": "The guaranteed recall is void, since this protocol was not certified on real rows.",
    "adapting_wins": "Adapting beat the best fixed set on these rows, by {gain} in {unit}.",
    "fixed_set_wins": "The best fixed set beat this policy on these rows, by {gain} in {unit}.",
    "level": "Adapting and the best fixed set are level on these rows: it gains {gain} in {unit}.",
    "more_blank": (
        "'{feature}' was blank in {now:.0%} of the cases that used it, and in {then:.0%} of the "
        "rows of the fit."
    ),
    "below_guarantee": "On these rows the recall of '{label}' is {found}, below its guarantee.",
    "more_bought": "'{feature}' was bought for {now:.0%} of the cases; at the fit, {then:.0%}.",
    "levels_merged": "The rare levels of {columns} were merged into one.",
}


def sentence(finding: Finding) -> str:
    fields = dict(finding.fields)
    if "cost" in fields:
        fields["cost"] = money(fields["cost"])
    if "columns" in fields:
        fields["columns"] = some(list(map(quoted, fields["columns"])), 8)
    if "gaps" in fields:
        style, joint = ("", " and ") if finding.code == "behind" else (".3f", " or ")
        parts = (
            f"{x:{style}} in {name} ({most:.3f} is allowed)" for x, name, most in fields["gaps"]
        )
        fields["gaps"] = joint.join(parts)
    return SENTENCES[finding.code].format(**fields)


def heading(model: Model) -> str:
    report, point = model.report, model.report.point
    if model.is_protocol:
        return "A protocol that can be followed by hand:"
    chosen = f"{point.method} with the {report.predictor} predictor at λ = {point.lam:g}"
    return f"Chose {chosen}, for {sentence(report.aim)}."


def remarks(model: Model, findings: list[Finding]) -> list[str]:
    return [*map(sentence, findings), *model.target.error_costs_in_words()]


def summary(model: Model) -> str:
    report = model.report
    if report.findings and report.findings[0].code == "summary":  # Format 1 stored the whole text.
        return "\n\n".join(filter(None, [heading(model), report.findings[0].fields["text"]]))
    figures = [f"{sentence(report.rows)}:", aligned(own_table(model))]
    if model.is_protocol:
        figures += map(sentence, report.findings)
        return "\n\n".join([heading(model), outline(flowchart(model)), "\n".join(figures)])
    return "\n".join([heading(model), "", *figures, *remarks(model, report.findings)])


def flowchart(protocol: Model) -> Box:
    chart = protocol.agent.policy
    assert isinstance(chart, Flowchart)
    return boxes(chart, protocol.target, protocol.columns.readings)


def caption(protocol: Model) -> str:
    """Return the figures that stand under the drawing of a protocol."""
    if not protocol.report.others:
        return sentence(protocol.report.aim)  # Format 1 stored the caption here.
    (_, *headings), *lines = own_table(protocol)
    sentences = (
        f"{name.capitalize()}: {', '.join(map(' '.join, zip(headings, cells, strict=True)))}."
        for name, *cells in lines
    )
    return "\n".join([f"{sentence(protocol.report.rows)}.", *sentences])


def own_table(model: Model) -> list[list[str]]:
    name = "this protocol" if model.is_protocol else "this policy"
    return table_of({name: model.report.point.scores, **model.report.others})


def table_of(lines: Mapping[str, Scores], corner: str = "") -> list[list[str]]:
    """Return a row of headings, and a row of cells for each line."""
    cells = {name: _cells(scores) for name, scores in lines.items()}
    headings = list(next(iter(cells.values())))
    rows = ([name, *(row.get(x, "") for x in headings)] for name, row in cells.items())
    return [[corner, *headings], *rows]


def main_measure(scores: Scores) -> str:
    """Return the name of the score to plot."""
    return next(key for key in ("total", "log_loss", "r2") if key in scores)


def label_of(key: str, scores: Scores) -> str:
    return "errors" if key == "loss" and "total" in scores else _label(key)


def _label(key: str) -> str:
    kind, _, name = key.partition("_")
    is_scorer = name in ("", "macro", "micro", "weighted")
    is_named = kind in ("recall", "precision", "share") and not is_scorer
    return f"{kind} of '{name}'" if is_named else LABELS.get(key, key)


def path_of(model: Model, path: list[list[int]]) -> str:
    names = model.features.names
    return " → ".join(" + ".join(names[j] for j in order) for order in path) or "nothing"


def _cells(scores: Scores) -> dict[str, str]:
    apart = "loss", "cost", "total"
    cells = {_label(key): str(each) for key, each in scores.items() if key not in apart}
    if "total" not in scores:
        return cells | {"mean cost": money(scores["cost"].value)}
    errors, cost, total = (scores[key] for key in apart)
    in_all = f"{money(total.value)} ± {money(total.margin)}"
    return cells | {
        "errors": money(errors.value),
        "tests": money(cost.value),
        LABELS["total"]: in_all,
    }
