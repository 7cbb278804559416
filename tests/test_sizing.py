"""The rule by which a benchmark's dataset gets its sizes, its λ and its caps."""

import numpy as np
import pandas as pd
import pytest

from tafa.core import TafaError
from tafa.study.planning.sizing import size_of
from tests.checkout import ROOT, plan_of

PRESET = ROOT / "workflow/presets/benchmark.yaml"


def entry_of(**entry):
    return plan_of(PRESET, datasets=["mine"], dataset_settings={"mine": entry}).dataset("mine")


def own_table(folder, rows, features, price=1):
    x = pd.DataFrame(np.random.default_rng(0).normal(size=(rows, features))).add_prefix("x")
    x.assign(y=x["x0"] > 0).to_csv(path := folder / "mine.csv", index=False)
    return {"source": "table", "path": str(path), "target": "y", "prices": dict.fromkeys(x, price)}


@pytest.mark.parametrize(
    ("rows", "features", "size"),
    [(1999, 900, "small"), (2000, 200, "medium"), (10_000, 200, "large"), (2000, 201, "wide")],
)
def test_the_size_follows_from_the_training_rows_and_the_features(rows, features, size):
    assert size_of(rows, features) == size


@pytest.mark.parametrize(("rows", "twin"), [(300, "dermatology"), (4000, "satimage")])
def test_an_own_table_gets_the_protocol_of_a_published_one_of_its_size(tmp_path, rows, twin):
    own = entry_of(data=own_table(tmp_path, rows, 12))
    published = plan_of(PRESET).dataset(twin)
    own["methods"] = {name: settings for name, settings in own["methods"].items() if settings}
    assert all(own[key] == published[key] for key in published.keys() - {"data"})


def test_lams_and_caps_are_in_the_tables_own_unit_and_no_cap_pays_for_everything(tmp_path):
    own = entry_of(data=own_table(tmp_path, 4000, 8, price=25))
    assert (own["lams"], own["caps"]) == ([0.00012, 0.0004, 0.0012, 0.0032], [75, 125])
    assert own["methods"]["jafa"]["anchor_lam"] == 0.0008
    assert own["methods"]["tafa"]["pooled_lams"] == [0.0002, 0.0008, 0.0024]


def test_an_entry_wins_over_its_size_and_another_predictor_inherits_nothing():
    own = entry_of(data={"source": "ckd"}, lams=[0.5], predictor={"kind": "boosted"})
    assert (own["lams"], own["caps"], own["predictor"]) == ([0.5], [3, 5, 10], {"kind": "boosted"})


def test_prices_of_an_unknown_mean_need_lams_of_their_own():
    with pytest.raises(TafaError, match="'lams' is required"):
        entry_of(data={"source": "ckd", "prices": {"age": 100}})


def test_a_bad_size_is_refused():
    with pytest.raises(TafaError, match=r"size_settings.*smal.*small"):
        plan_of(PRESET, size_settings={"smal": {}})
    with pytest.raises(TafaError, match=r"size_settings\.small\.methods\.gdfs"):
        plan_of(PRESET, size_settings={"small": {"methods": {"gdfs": {"step": 1}}}})
