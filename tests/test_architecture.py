import ast
import re
import subprocess
import sys
from pathlib import Path

import tafa
from tafa.methods import registry

# As docs/architecture.md draws them: a part may import only from the lines below its own.
LAYERS = [
    ["cli"],
    ["estimator", "serve", "study", "testing"],
    ["methods"],
    ["trainers"],
    ["protocol", "templates", "trees"],
    ["predictors"],
    ["data"],
    ["runtime"],
    ["evaluation", "networks"],
    ["core"],
]
DEPTH = {part: depth for depth, parts in enumerate(LAYERS) for part in parts}


def imports(file):
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.ImportFrom):
            yield node.module
        elif isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)


def test_imports_point_one_way_and_never_at_snakemake():
    package = Path(tafa.__file__).parent
    for file in package.glob("*/**/*.py"):
        own = file.relative_to(package).parts[0]
        for module in imports(file):
            top, part, *_ = f"{module}.{own}".split(".")
            assert top != "snakemake", file
            if top == "tafa" and part != own:
                assert DEPTH[part] > DEPTH[own], f"{file} imports {module}"


def test_serving_rests_on_the_runtime_alone():
    files = (Path(tafa.__file__).parent / "serve").glob("*.py")
    modules = [x.split(".") for file in files for x in imports(file) if x.startswith("tafa.")]
    assert {module[1] for module in modules} == {"serve", "runtime", "networks", "core"}


def test_no_step_or_method_loads_a_heavy_library_by_being_imported():
    steps = [f"tafa.study.steps.{step}" for step in ("fitting", "evaluation")]
    modules = ", ".join([*steps, *registry.METHODS.builtin.values()])
    code = f"import sys, {modules}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"torch", "sklearn", "matplotlib", "pandas"} & set(loaded)


def test_only_the_learners_and_the_papers_figures_name_a_method():
    package, names = Path(tafa.__file__).parent, set(registry.builtin_names())
    naming = {
        file.relative_to(package).as_posix()
        for part in ("estimator", "study", "trainers")
        for file in (package / part).rglob("*.py")
        for node in ast.walk(ast.parse(file.read_bytes()))
        if isinstance(node, ast.Constant) and node.value in names
    }
    others = {name for name in naming if not name.startswith(("study/figures", "study/report"))}
    # dagger.py has the default teacher, and the others mean a device or the package.
    allowed = (
        "trainers/dagger.py",
        "study/job.py",
        "study/cluster.py",
        "study/planning/fingerprints.py",
    )
    assert others - set(allowed) == {
        f"estimator/{x}.py" for x in ("estimators", "learners", "named", "repricing", "request")
    }


def test_no_test_module_imports_another():
    imports_one = re.compile(r"^from tests(\.test_| import .*\btest_)", re.M)
    for file in Path(__file__).parent.rglob("*.py"):
        assert not imports_one.search(file.read_text("utf-8")), file
