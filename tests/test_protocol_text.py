"""A protocol says what it does, and its drawing holds all that it says."""

import re
import warnings

import numpy as np
import pandas as pd
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg

from tafa import AcquisitionClassifier, TafaError
from tafa.cli.charts import save_chart
from tafa.data.user import encoding
from tafa.protocol import lettering
from tafa.protocol.drawing import draw
from tafa.protocol.questions import _round_bounds
from tafa.protocol.wording import Box

Z = np.random.default_rng(5).normal(size=400)
MINUTES = pd.to_timedelta(np.round(Z * 90), "min")
MOMENTS = pd.Timestamp("2024-03-01 12:00") + MINUTES
JAPANESE = "空腹時血糖値、朝食前の静脈血を酵素法により測定したもの"


@pytest.mark.parametrize(
    "column",
    [MOMENTS, MOMENTS.time, MINUTES + pd.Timedelta("1D"), 1709294400000 + np.round(Z * 90)],
    ids=["date", "time", "duration", "long number"],
)
def test_a_value_at_a_printed_bound_goes_the_way_of_those_below_it(column):
    model = AcquisitionClassifier("cascade", predictor="gaussian", random_state=0)
    noise = np.random.default_rng(0).normal(0, 0.3, len(Z))
    protocol = model.fit(pd.DataFrame({"v": column}), Z + noise > 0.37).protocol()
    bounds = re.findall(r"≤ (.*)\?", protocol.summary_)
    assert len(bounds) > 2
    for text in bounds:
        at = protocol._model.columns.readings[0].value(text, {})
        near = pd.DataFrame({"v": at + np.array([-1, 0, 1]) * (0.1 if at > 1e9 else 1e-5)})
        below, same, above = protocol.predict_proba(near)[:, 1]
        assert below == same != above


def test_the_bounds_of_a_moment_are_whole_minutes_once_its_unit_is_known():
    frame = pd.DataFrame({"v": (MOMENTS - pd.Timestamp(0)).total_seconds() / 86400})
    features = encoding.describe(frame)
    minutes = 1440 * _round_bounds(features, 0, encoding.encode(features, frame)[:, 0], 86400)
    assert len(minutes) > 10 and (np.diff(minutes) > 0).all()
    np.testing.assert_allclose(minutes, minutes.round(), rtol=0, atol=1e-6)


def chart(name):
    end = Box("", [f"Decide {name}"], {})
    return draw(Box(name, [f"Is {name} ≤ 126?"], {"yes": end, "no": end}), "")


@pytest.mark.parametrize(
    "name", ["How long did you wait? " * 12, "MAXIMUM_WEEKLY_" * 4, "W" * 70], ids=len
)
def test_a_long_name_is_drawn_whole_and_within_its_box(name):
    figure = chart(name)
    (axes,), renderer = figure.axes, FigureCanvasAgg(figure).get_renderer()
    boxes = [axes.transData.transform(x.get_paths()[0].vertices) for x in axes.collections]
    lines = [text for text in axes.texts if text.get_text() not in ("", "yes", "no")]
    assert f"Is{name}≤126?".replace(" ", "") in "".join(x.get_text() for x in lines).replace(
        " ", ""
    )
    for corners in (line.get_window_extent(renderer).get_points() for line in lines):
        assert any(((x.min(0) <= corners) & (corners <= x.max(0))).all() for x in boxes)


def test_japanese_letters_are_taken_to_be_square():
    lines = lettering.wrapped(JAPANESE, 6.2 * lettering.FONT_SIZE / 72)
    assert "".join(lines) == JAPANESE and max(map(len, lines)) == 6
    assert not any(line.startswith("、") for line in lines)


def test_another_font_supplies_a_letter_and_a_picture_with_holes_is_refused(tmp_path):
    with warnings.catch_warnings(action="error"):
        save_chart(chart("\N{SCRIPT SMALL G}"), tmp_path / "found.png")  # Matplotlib's STIX has it
    assert len(lettering.families("\N{SCRIPT SMALL G}")) == 3
    unassigned = chart("a\U0003fffd")
    with pytest.raises(TafaError, match=r"no installed font has the letter .* save it as SVG"):
        save_chart(unassigned, tmp_path / "holes.png")
    save_chart(chart(JAPANESE), tmp_path / "text.svg")
    assert JAPANESE[:4] in (tmp_path / "text.svg").read_text("utf-8")
    assert sorted(each.name for each in tmp_path.iterdir()) == ["found.png", "text.svg"]
