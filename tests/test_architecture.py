import ast
import subprocess
import sys
from pathlib import Path

import tafa
from tafa.methods import registry

# As docs/architecture.md draws them: a part may import only from the lines below its own.
LAYERS = [
    ["cli"],
    ["estimator", "study"],
    ["methods"],
    ["trainers"],
    ["planning", "templates", "trees"],
    ["evaluation"],
    ["predictors"],
    ["data", "learning"],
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


def test_no_step_or_method_loads_a_heavy_library_by_being_imported():
    steps = [f"tafa.study.steps.{step}" for step in ("share", "fit", "rollout", "timing")]
    modules = ", ".join([*steps, *map(registry.module_name, registry.builtin_names())])
    code = f"import sys, {modules}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"torch", "sklearn", "matplotlib", "pandas"} & set(loaded)
