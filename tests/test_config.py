from pathlib import Path

import pytest
import yaml
from snakemake.utils import update_config

from tafa.core import TafaError
from tafa.methods import registry
from tafa.study.code import source_files
from tafa.study.config import validate
from tafa.study.plan import Plan
from tests.contract import Contract

ROOT = Path(__file__).parents[1]


@pytest.fixture(autouse=True)
def no_mirror(monkeypatch):
    monkeypatch.delenv("TAFA_DATA_MIRROR", raising=False)


def plan(overrides="{}"):
    config = {}
    for text in (ROOT / "config.yaml").read_text(encoding="utf-8"), overrides:
        update_config(config, yaml.safe_load(text))
    return Plan(validate(config, ROOT / "workflow/schemas/config.schema.yaml"))


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ("datsets: [grid]", "unknown key 'datsets'; did you mean 'datasets'"),
        ("datasets: [gird]", "unknown dataset 'gird'; did you mean 'grid'"),
        ("methods: [taffa]", "unknown method 'taffa'; did you mean 'tafa'"),
        ("sweeps: [leafs]", "unknown value 'leafs'; did you mean 'leaves'"),
        ("method_settings: {statik: {}}", "unknown method 'statik'; did you mean 'static'"),
        ("method_settings: {tafa: {round: 2}}", "method_settings.tafa: .* did you mean 'rounds'"),
        ("method_settings: {tafa: {k: 0}}", "method_settings.tafa.k: 0 is less than"),
        ("method_settings: {tafa: {k: 2.5}}", "tafa.k: 2.5 is not of type 'integer'"),
        ("method_settings: {tafa: {tune_every_round: true}}", "set pooled_lams to"),
        ("method_settings: {mine: {module: no.such}}", "cannot import no.such"),
        ("dataset_settings: {grid: {predictor: {widht: 2}}}", "grid.predictor: .* 'width'"),
        ("dataset_settings: {grid: {lams: [-1]}}", "grid.lams.0: -1.0 is less than"),
        ("dataset_settings: {grid: {lams: [.nan]}}", "grid.lams.0: 'nan' is not of type"),
        ("dataset_settings: {gird: {lams: [1]}}", "unknown dataset 'gird'; did you mean 'grid'"),
        ("dataset_settings: {grid: {data: {rows: 99}}}", "'rows' applies only to the source cube"),
        ("dataset_settings: {grid: {search_sweep: {budget: 2}}}", "cannot fill 3 rounds"),
        ("method_settings: {dime: {leaf_sweep: [4]}}", "dime: unknown key 'leaf_sweep'"),
        ("method_settings: {tafa-interp: {teacher: frozn}}", "did you mean 'frozen'"),
        ("dataset_settings: {my: {data: {source: table, path: a}}}", "a table needs 'target'"),
        ("dataset_settings: {my: {data: {source: cube}}}", "my: 'lams' is a required"),
        (
            "{datasets: [my], dataset_settings: {my: {data: {source: table, path: a, target: y}}}}",
            "dataset_settings.my.data: a is not a file",
        ),
        ("seeds: 3", "seeds: 3 is not of type 'array'"),
        ("data_mirror: /no/such/folder", "is not a folder"),
    ],
)
def test_a_mistake_is_named_with_the_nearest_valid_name(overrides, message):
    with pytest.raises(TafaError, match=message):
        plan(overrides)


def test_spellings_of_one_lam_are_one_cell():
    found = plan("""
        {datasets: [grid], methods: [static], seeds: ['0', 0],
         dataset_settings: {grid: {lams: [1e-3, 0.001, '0.0010', 0, -0.0, 1e-5, 2]}}}""")
    assert [cell.lam for cell in found.cells] == ["0.001", "0", "0.00001", "2"]


def test_a_dataset_may_take_only_the_first_seeds():
    found = plan("{seeds: [4, 1], datasets: [grid, mnist], methods: [static]}")
    assert {(c.dataset, c.seed) for c in found.cells} == {
        ("grid", "4"),
        ("grid", "1"),
        ("mnist", "4"),
    }


def test_the_test_rows_may_depend_on_lam():
    found = plan("""
        method_settings:
          static: {lams: [0, 0.01, 0.05, 0.1], test_rows: {0.1: null, 1e-2: '7'}}""")
    cells = found.cells_of("grid", ["static"])[:4]
    assert list(map(found.test_rows, cells)) == [None, 7, 7, None]


def test_values_from_the_command_line_are_cast():
    found = plan("method_settings: {tafa: {k: '7', max_size: 'null', tune_every_round: 'False'}}")
    method = found.method(found.cells_of("grid", ["tafa"])[0])
    assert (method.k, method.max_size, method.tune_every_round) == (7, None, False)


def test_the_gas_extract_stands_in_under_its_own_name_only_without_the_full_file(tmp_path):
    overrides = f"{{datasets: [gas], data_mirror: '{tmp_path}', results_dir: '{tmp_path}/out'}}"
    assert plan(overrides).datasets == ["gas"]
    (tmp_path / "gas").mkdir()
    (tmp_path / "gas/HT_Sensor_per_minute_derived.csv").touch()
    assert plan(overrides).datasets == ["gas-extract"]
    assert "gas-extract runs in place of gas" in plan(overrides).notices[0]
    (tmp_path / "gas/HT_Sensor_dataset.dat").touch()
    assert (plan(overrides).datasets, plan(overrides).notices) == (["gas"], [])


@pytest.mark.parametrize("preset", ["smoke", "demo", "paper"])
def test_each_preset_is_valid_and_runs_every_method(preset):
    found = plan((ROOT / f"workflow/presets/{preset}.yaml").read_text(encoding="utf-8"))
    assert {cell.method for cell in found.cells} == set(registry.builtin_names())


def test_the_two_searches_of_a_sweep_get_the_same_budget():
    found = plan()
    budgets = {}
    for cell in found.cells:
        if cell.variant.startswith("search-"):
            method = found.method(cell)
            assert (method.pooled_lams, method.tuning_steps) == ([], 0)
            budgets.setdefault(cell.dataset, set()).add(method.candidates * method.rounds)
    assert all(len(totals) == 1 for totals in budgets.values())
    assert max(budgets["gas"]) <= 2**9 / 4
    assert max(budgets["grid"]) <= 2**10 / 4


@pytest.mark.parametrize("name", registry.builtin_names())
def test_a_method_depends_on_no_other_and_no_predictor_on_any(name):
    module = registry.module_name(name)
    methods = {file.stem for file in source_files(module) if file.parent.name == "methods"}
    assert methods - {"__init__", "registry"} == {module.split(".")[-1]}
    assert "methods" not in {f.parent.name for f in source_files("tafa.study.steps.predictor")}


def test_every_method_has_a_contract_suite():
    for file in Path(__file__).parent.glob("test_*.py"):
        __import__(f"tests.{file.stem}")

    def suites(base):
        return [base, *(suite for child in base.__subclasses__() for suite in suites(child))]

    tested = {type(suite.method) for suite in suites(Contract)}
    # The suite's problems are not cube, which is all that exact-greedy knows.
    names = set(registry.builtin_names()) - {"exact-greedy"}
    assert set(map(registry.method_class, names)) <= tested
