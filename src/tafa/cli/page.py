"""The one-page HTML report of a fit. It needs no script and no other file."""

from collections.abc import Iterable, Iterator
from html import escape
from importlib.resources import files
from string import Template

import numpy as np

from tafa.cli.output import money
from tafa.core import Array
from tafa.estimator.appraisal import Appraisal, Point

WIDTH, HEIGHT, LEFT, BOTTOM, MARGIN = 560, 320, 58, 46, 14


def report(appraisal: Appraisal, table: str, target: str) -> str:
    model, usage = appraisal.model, appraisal.model.usage
    names = [escape(name) for name in model.features.names]
    alone = model.prices.alone
    comparison = [(p.name, f"{p.quality:.3f}", money(p.cost)) for p in appraisal.comparison]
    bought = [
        (names[j], money(alone[j]), f"{usage.shares[j]:.0%}", _bar(usage.shares[j]))
        for j in usage.by_share
    ]
    paths = [
        (" → ".join(names[j] for j in path) or "nothing", f"{share:.1%}")
        for path, share in usage.paths
    ]
    return Template(files("tafa.cli").joinpath("page.html").read_text("utf-8")).substitute(
        title=escape(f"Predicting {target} from {table}"),
        choice=escape(model.describe()),
        caption=appraisal.caption,
        measure=appraisal.measure,
        method=escape(model.method),
        comparison=_rows(comparison),
        chart="\n".join(_chart(appraisal)),
        bought=_rows(bought),
        paths=_rows(paths),
    )


def _rows(rows: Iterable[tuple[str, ...]]) -> str:
    return "\n".join(f"<tr><td>{'</td><td>'.join(row)}</td></tr>" for row in rows)


def _bar(share: float) -> str:
    return f'<div class="bar" style="width: {share:.1%}"></div>'


def _chart(appraisal: Appraisal) -> Iterator[str]:
    curves = {"fixed": appraisal.curve("static"), "policy": appraisal.curve(appraisal.model.method)}
    points = [*appraisal.comparison, *curves["fixed"], *curves["policy"]]
    costs, qualities = _ticks([0, *(p.cost for p in points)]), _ticks([p.quality for p in points])

    def x(cost: float) -> float:
        return round(float(np.interp(cost, costs[[0, -1]], [LEFT, WIDTH - MARGIN])), 1)

    def y(quality: float) -> float:
        return round(float(np.interp(quality, qualities[[0, -1]], [HEIGHT - BOTTOM, MARGIN])), 1)

    def dot(point: Point, look: str, radius: float) -> str:
        label = f"<title>{escape(point.name)}: {point.quality:.3f} for {money(point.cost)}</title>"
        place = f'cx="{x(point.cost)}" cy="{y(point.quality)}" r="{radius}"'
        return f'<circle class="{look}" {place}>{label}</circle>'

    yield f'<svg viewBox="0 0 {WIDTH} {HEIGHT}" role="img" aria-label="quality against cost">'
    for tick in qualities:
        yield f'<path class="grid" d="M{LEFT} {y(tick)}H{WIDTH - MARGIN}"/>'
        yield f'<text x="{LEFT - 8}" y="{y(tick) + 4}" text-anchor="end">{tick:g}</text>'
    for tick in costs:
        yield f'<text x="{x(tick)}" y="{HEIGHT - BOTTOM + 20}">{tick:g}</text>'
    yield f'<text x="{(LEFT + WIDTH) / 2}" y="{HEIGHT - 4}">mean cost per case</text>'
    yield f'<text transform="translate(12 {(HEIGHT - BOTTOM) / 2}) rotate(-90)">'
    yield f"{appraisal.measure}</text>"
    for look, curve in curves.items():
        corners = " ".join(f"{x(p.cost)},{y(p.quality)}" for p in curve)
        yield f'<polyline class="{look}" points="{corners}"/>'
        yield from (dot(point, look, 2.5) for point in curve)
    looks = zip(appraisal.comparison, ["policy", "fixed", "everything"], strict=True)
    yield from (dot(point, look, 6.5) for point, look in reversed(list(looks)))
    yield "</svg>"


def _ticks(values: list[float]) -> Array:
    """About five round numbers that span the values."""
    low, high = min(values), max(values)
    rough = (high - low or 0.1) / 5
    steps = 10 ** np.floor(np.log10(rough)) * np.array([1, 2, 5, 10])
    step = steps[steps >= rough][0]
    first = np.floor(low / step)
    return np.arange(first, max(np.ceil(high / step), first + 1) + 1) * step
