from pathlib import Path

import pytest
import yaml
from snakemake.utils import update_config

from tafa.core import TafaError
from tafa.methods import registry
from tafa.predictors import PREDICTORS
from tafa.study.planning.fingerprints import source_files
from tafa.study.planning.graph import JobGraph
from tafa.study.planning.plan import Plan
from tafa.testing import Contract

ROOT = Path(__file__).parents[1]


@pytest.fixture(autouse=True)
def no_mirror(monkeypatch):
    monkeypatch.delenv("TAFA_DATA_MIRROR", raising=False)


def plan(overrides="{}"):
    config = {}
    for text in (ROOT / "config.yaml").read_text(encoding="utf-8"), overrides:
        update_config(config, yaml.safe_load(text))
    return Plan(config)


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ("datsets: [grid]", "unknown key 'datsets'; did you mean 'datasets'"),
        ("datasets: [gird]", "unknown dataset 'gird'; did you mean 'grid'"),
        ("methods: [taffa]", "unknown method 'taffa'; did you mean 'tafa'"),
        ("sweeps: [leafs]", "unknown sweep 'leafs'; did you mean 'leaves'"),
        ("method_settings: {statik: {}}", "unknown method 'statik'; did you mean 'static'"),
        ("method_settings: {tafa: {round: 2}}", "method_settings.tafa: .* did you mean 'rounds'"),
        (
            "method_settings: {tafa: {k: 0}}",
            "method_settings.tafa.k is 0; it should be greater than or equal to 1",
        ),
        ("method_settings: {tafa: {k: 2.5}}", "tafa.k is 2.5; it should be a valid integer"),
        ("method_settings: {tafa: {tune_every_round: true}}", "set pooled_lams to"),
        ("method_settings: {mine: {module: no.such}}", "cannot import no.such"),
        ("dataset_settings: {grid: {predictor: {widht: 2}}}", "grid.predictor: .* 'width'"),
        ("dataset_settings: {grid: {lams: [-1]}}", "grid.lams.0 is -1; it should be greater"),
        ("dataset_settings: {grid: {lams: [.nan]}}", "grid.lams.0 is nan; it should be a finite"),
        ("dataset_settings: {gird: {lams: [1]}}", "unknown dataset 'gird'; did you mean 'grid'"),
        ("dataset_settings: {grid: {data: {rows: 99}}}", "grid.data: unknown key 'rows'"),
        ("dataset_settings: {grid: {search_sweep: {budget: 2}}}", "cannot fill 3 rounds"),
        ("method_settings: {dime: {leaf_sweep: [4]}}", "dime: unknown key 'leaf_sweep'"),
        ("method_settings: {tafa-interp: {teacher: frozn}}", "did you mean 'frozen'"),
        ("dataset_settings: {my: {data: {source: table, path: a}}}", "a table needs 'target'"),
        ("{datasets: [my], dataset_settings: {my: {data: {source: cube}}}}", "my: 'lams' is req"),
        ("method_settings: {dime: {datasets: [gird]}}", "dime.datasets.0: .* did you mean 'grid'"),
        ("method_settings: {tafa: {k: true}}", "tafa.k is 'True'; it should be a valid integer"),
        ("method_settings: {aaco: {test_rows: {0.1: 0}}}", "aaco.test_rows.0.1 is 0; it should"),
        ("method_settings: {tafa-student: {teacher_method: tfa}}", "teacher 'tfa'; .* 'tafa'"),
        ("dataset_settings: {grid: {data: {source: gird}}}", "grid.data: unknown dataset 'gird'"),
        ("dataset_settings: {grid: {data: {prices: {p2: -1}}}}", "data.prices.p2 is -1; it should"),
        ("dataset_settings: {grid: {data: {prices: a.csv}}}", "only to the source table"),
        ("dataset_settings: {grid: {predictor: {kind: mpl}}}", "predictor 'mpl'; .* 'mlp'"),
        ("dataset_settings: {cube: {budget_sweep: {lam: 1}}}", "budget_sweep: .* mean 'lams'"),
        ("dataset_settings: {raw: {data: {source: cube}}}", "'raw' is the name of another folder"),
        ("resources: {fitt: {mem_mb: 1}}", "unknown rule 'fitt'; did you mean 'fit'"),
        (
            "{datasets: [my], dataset_settings: {my: {data: {source: table, path: a, target: y}}}}",
            "dataset_settings.my.data: a is not a file",
        ),
        ("seeds: 3", "seeds is 3; it should be a valid list"),
        ("data_mirror: /no/such/folder", "is not a folder"),
    ],
)
def test_a_mistake_is_named_with_the_nearest_valid_name(overrides, message):
    with pytest.raises(TafaError, match=message):
        plan(overrides)


def test_spellings_of_one_lam_are_one_cell():
    found = plan("""
        {datasets: [cube], methods: [static], seeds: ['0', 0],
         dataset_settings: {cube: {lams: [1e-3, 0.001, '0.0010', 0, -0.0, 1e-5, 2]}}}""")
    assert [cell.point for cell in found.cells] == ["lam=0.001", "lam=0", "lam=0.00001", "lam=2"]


def test_a_cap_is_one_more_point_of_the_main_line():
    found = plan("""
        {datasets: [cube], methods: [static, tafa-interp], seeds: [0], sweeps: [leaves],
         dataset_settings: {cube: {lams: [0.1], caps: [3, 5.0]}}}""")
    main = [cell for cell in found.cells if cell.variant == "main"]
    assert [cell.point for cell in main] == ["lam=0.1", "cap=3", "cap=5"] * 2
    assert not [cell for cell in set(found.cells) - set(main) if "cap" in cell.point]
    assert len({found.shared_by(cell) for cell in main[:3]} - {None}) == 1
    assert all(map(found.shared_by, main[:3]))
    assert not found.shared_by(found.teacher(main[-1]))  # tafa searches anew under a cap
    assert found.teacher(main[-1]) == ("cube", "0", "tafa", "main", "cap=5")


def test_what_a_method_cannot_do_is_skipped_with_the_reason(monkeypatch):
    monkeypatch.setattr(registry.method_class("static"), "supports", {"regression"})
    found = plan("""
        {datasets: [grid, cube], methods: [static, dime],
         dataset_settings: {grid: {data: {prices: {p2: 3}}}, cube: {caps: [4]}}}""")
    assert {(c.dataset, c.point[:3]) for c in found.cells if c.method == "static"} == {
        ("cube", "lam")
    }
    assert list(found.notices) == [
        "Skipped static on grid: it does not support unequal prices.",
        "Skipped static at the caps of cube: it does not support a cap on each case's cost.",
    ]


def test_a_methods_extra_caps_are_added_to_the_datasets():
    found = plan("""
        {datasets: [cube], methods: [static, dime], seeds: [0], dataset_settings:
         {cube: {lams: [], caps: [3], methods: {dime: {extra_caps: [2, 3]}}}}}
    """)
    points = [(cell.method, cell.point) for cell in found.cells]
    assert points == [("static", "cap=3"), ("dime", "cap=3"), ("dime", "cap=2")]


def test_a_dataset_may_take_only_the_first_seeds():
    found = plan("{seeds: [4, 1, 7], datasets: [grid, mnist], methods: [static]}")
    seeds = [{c.seed for c in found.cells if c.dataset == name} for name in found.datasets]
    assert seeds == [{"4", "1", "7"}, {"4", "1"}]


def test_the_test_rows_may_depend_on_lam():
    found = plan("""
        method_settings:
          static: {lams: [0, 0.01, 0.05, 0.1], test_rows: {0.1: null, 1e-2: '7'}}""")
    cells = found.cells_of("grid", ["static"])[:4]
    assert list(map(found.test_rows, cells)) == [None, 7, 7, None]


def test_values_from_the_command_line_are_cast():
    found = plan("method_settings: {tafa: {k: 7e0, max_size: 'null', tune_every_round: 'False'}}")
    method = found.method(found.cells_of("grid", ["tafa"])[0])
    assert (method.k, method.max_size, method.tune_every_round) == (7, None, False)


def test_the_gas_extract_stands_in_under_its_own_name_only_without_the_full_file(tmp_path):
    overrides = f"{{datasets: [gas], data_mirror: '{tmp_path}', results_dir: '{tmp_path}/out'}}"
    assert plan(overrides).datasets == ["gas"]
    (tmp_path / "gas").mkdir()
    (tmp_path / "gas/HT_Sensor_per_minute_derived.csv").touch()
    assert plan(overrides).datasets == ["gas-extract"]
    assert "gas-extract runs in place of gas" in next(iter(plan(overrides).notices))
    (tmp_path / "gas/HT_Sensor_dataset.dat").touch()
    assert (plan(overrides).datasets, plan(overrides).notices) == (["gas"], {})


@pytest.mark.parametrize("preset", ["smoke", "demo", "paper"])
def test_each_preset_is_valid_and_runs_every_method_of_the_study(preset):
    found = plan((ROOT / f"workflow/presets/{preset}.yaml").read_text(encoding="utf-8"))
    assert {cell.method for cell in found.cells} == set(plan().config["methods"])


def test_the_two_searches_of_a_sweep_get_the_same_budget():
    found = plan()
    budgets = {}
    for cell in found.cells:
        if cell.variant.startswith("search-"):
            method = found.method(cell)
            assert (method.pooled_lams, method.tuning_steps) == ((), 0)
            budgets.setdefault(cell.dataset, set()).add(method.candidates * method.rounds)
    assert all(len(totals) == 1 for totals in budgets.values())
    assert max(budgets["gas"]) <= 2**9 / 4
    assert max(budgets["grid"]) <= 2**10 / 4


@pytest.mark.parametrize("name", registry.builtin_names())
def test_a_method_depends_on_no_other_and_no_predictor_on_any(name):
    module = registry.METHODS.module(name)
    files = source_files((module,))
    methods = {
        file.parts[file.parts.index("methods") + 1] for file in files if "methods" in file.parts
    }
    assert {each.removesuffix(".py") for each in methods} == {module.split(".")[-1]}
    for predictor in PREDICTORS.builtin.values():
        assert not [file for file in source_files((predictor,)) if "methods" in file.parts]


def test_every_method_has_a_contract_suite():
    for file in Path(__file__).parent.glob("test_*.py"):
        __import__(f"tests.{file.stem}")

    def suites(base):
        return [base, *(suite for child in base.__subclasses__() for suite in suites(child))]

    tested = {type(suite.method) for suite in suites(Contract)}
    # The suite's problems are not the generated datasets, which are all that a yardstick knows.
    names = set(registry.builtin_names()) - {"exact-greedy", "true-model"}
    assert set(map(registry.method_class, names)) <= tested


def test_a_student_is_skipped_where_its_teacher_cannot_run(monkeypatch):
    monkeypatch.setattr(registry.method_class("tafa"), "supports", set())
    found = plan(
        "{datasets: [cube], methods: [tafa-student], dataset_settings: {cube: {caps: [4]}}}"
    )
    assert not [cell for cell in found.cells if "cap" in cell.point]
    assert "its teacher is tafa, and it does not support a cap" in next(iter(found.notices))


def test_a_dataset_may_name_another_module_for_a_method():
    found = plan("""
        {datasets: [cube, grid], methods: [mine], seeds: [0],
         method_settings: {mine: {module: tafa.methods.static, lams: [0.1]}},
         dataset_settings: {grid: {methods: {mine: {module: tafa.methods.dime}}}}}""")
    assert [type(found.method(cell)).__name__ for cell in found.cells] == ["Static", "Dime"]


def test_stating_a_default_changes_no_fingerprint():
    def fingerprints(settings):
        found = plan(
            f"{{datasets: [cube], methods: [dime], method_settings: {{dime: {settings}}}}}"
        )
        return [job.fingerprint for job in JobGraph(found).experiments()]

    assert fingerprints("{}") == fingerprints("{dropout: 0}") != fingerprints("{dropout: 0.1}")
