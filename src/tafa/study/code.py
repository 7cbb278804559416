"""The source that a job runs. Its digest is a param, so an edit reruns just what it affects."""

import ast
import hashlib
import importlib.util
import subprocess
from contextlib import suppress
from functools import cache
from pathlib import Path


@cache
def code_digest(*modules: str) -> str:
    return hashlib.sha256(b"".join(map(Path.read_bytes, source_files(*modules)))).hexdigest()[:12]


def commit_of(folder: Path) -> str:
    """With `-dirty` after uncommitted edits, and empty outside a git checkout."""
    command = ["git", "-C", str(folder), "describe", "--always", "--dirty", "--exclude=*"]
    try:
        return subprocess.run(command, capture_output=True, text=True, check=False).stdout.strip()
    except FileNotFoundError:
        return ""


def drop_stale_kernels() -> None:
    """Numba's cache misses an edit to a kernel that another file's kernel has compiled in."""
    package = Path(__file__).parents[1]
    for index in package.rglob("*.nbi"):
        folder = index.parents[1].relative_to(package.parent)
        sources = source_files(".".join([*folder.parts, index.name.partition(".")[0]]))
        with suppress(FileNotFoundError):  # another run may be starting too
            if any(source.stat().st_mtime > index.stat().st_mtime for source in sources):
                index.unlink()


def source_files(*modules: str) -> list[Path]:
    """The modules' files and all that they import from their own packages, however indirectly."""
    packages = {module.partition(".")[0] for module in modules}
    files: dict[str, Path | None] = {}
    waiting = list(modules)
    while waiting:
        module = waiting.pop()
        if module not in files and module.partition(".")[0] in packages:
            files[module] = file = _file(module)
            waiting += _imports(module, file) if file else []
    return [file for _, file in sorted(files.items()) if file]


@cache
def _file(module: str) -> Path | None:
    """Finds a module without importing it. None if the name is not a module's."""
    package, *parts = module.split(".")
    spec = importlib.util.find_spec(package)
    if spec is None:
        return None
    options = [Path(spec.origin)] if spec.origin and not parts else []
    for folder in spec.submodule_search_locations or [] if parts else []:
        stem = Path(folder, *parts)
        options += [stem / "__init__.py", stem.with_suffix(".py")]
    return next((option for option in options if option.suffix == ".py" and option.is_file()), None)


@cache
def _imports(module: str, file: Path) -> list[str]:
    package = module if file.name == "__init__.py" else module.rpartition(".")[0]
    names = []
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            base = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
            names += [base, *(f"{base}.{alias.name}" for alias in node.names)]
    return names
