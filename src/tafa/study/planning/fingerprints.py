"""Digests of source code that follow its syntax tree, so that comments and layout do not count."""

import ast
import hashlib
import importlib.util
import json
import re
import sys
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

# Part of every result's fingerprint. Raise it when a change to shared code moves any result, which
# the golden test will tell you. Every stored result then counts as stale.
REVISION = 1

# Members of a plug-in's class that reach a fingerprint in other ways, or change no result.
DECLARATIONS = {
    "look",
    "files",
    "variants",
    "for_table",
    "held_to",
    "is_slow_per_lam",
    "quick_settings",
    "assumes_log_loss",
    "suits",
}


def digest(*parts: Any) -> str:
    text = json.dumps(parts, sort_keys=True, default=str)
    return hashlib.sha256(text.encode()).hexdigest()[:12]


@cache
def own_code(module: str, package: str) -> str:
    """Digest a plug-in's module, and what it imports from the built-in `package`.

    A guest also answers for its own package, and for all that it imports from a working folder.
    """

    def is_own(other: str) -> bool:
        if "tafa" in (_top(other), _top(module)):
            return other.startswith(f"{package}.")
        return _top(other) == _top(module) or not _is_library(other)

    return digest(*source_files((module,), is_own).values())


@cache
def all_code(*modules: str) -> str:
    """These modules of tafa, all of tafa that they import, and the pages that they fill."""
    files = source_files(modules)
    pages = [file.with_suffix(".html") for file in files if file.with_suffix(".html").exists()]
    texts = [
        re.sub(r"(?s)\s*(\{#.*?#\}|<!--.*?-->|/\*.*?\*/)", "", p.read_text("utf-8")).split()
        for p in pages
    ]
    return digest(*files.values(), texts)


def source_files(
    modules: tuple[str, ...], follows: Callable[[str], bool] = lambda name: name.startswith("tafa.")
) -> dict[Path, str]:
    """The files of the modules and of those that they import, however indirectly, with digests."""
    found: dict[str, Parsed | None] = {}
    waiting = list(modules)
    while waiting:
        if (module := waiting.pop()) not in found:
            found[module] = parsed = _parse(module)
            waiting += filter(follows, parsed.imports) if parsed else []
    return {parsed.file: parsed.digest for _, parsed in sorted(found.items()) if parsed}


class Parsed(NamedTuple):
    file: Path
    digest: str
    imports: list[str]  # of modules, and of names that may be modules


@cache
def _parse(module: str) -> Parsed | None:
    """Finds a module without importing it. None if the name is not a module's."""
    stem = Path(_root(_top(module)) or "", *module.split("."))
    file = next(filter(Path.is_file, [stem / "__init__.py", stem.with_suffix(".py")]), None)
    if file is None:
        return None
    package = module if file.name == "__init__.py" else module.rpartition(".")[0]
    tree, words, imports = ast.parse(file.read_bytes()), list[str](), list[str]()
    _drop_declarations(tree)
    # Unlike `ast.dump`, this leaves out docstrings and gives the same in every version of Python.
    waiting: list[Any] = [tree]
    while waiting:
        node = waiting.pop()
        if type(node) is list:
            items = [item for item in node if not _is_docstring(item)]
            words.append(str(len(items)))
            waiting += items
        elif isinstance(node, ast.AST):
            parts = {k: v for k in node._fields if not _is_empty(v := getattr(node, k))}
            words += type(node).__name__, *parts
            waiting += parts.values()
            if isinstance(node, ast.Import | ast.ImportFrom):
                imports += _imported(node, package)
        else:
            words.append(repr(node))
    return Parsed(file, digest(words), imports)


def _drop_declarations(tree: ast.Module) -> None:
    exported = {
        ast.unparse(node.value): _name(node)
        for node in tree.body
        if isinstance(node, ast.Assign) and _name(node) in ("METHOD", "DATASET", "PREDICTOR")
    }
    for node in tree.body:
        if not isinstance(node, ast.ClassDef):
            continue
        dropped = set(DECLARATIONS if node.name in exported else ())
        if exported.get(node.name) == "DATASET" or "Source" in map(ast.unparse, node.bases):
            dropped.add("shape")  # It only chooses settings, and those are in the fingerprint.
        node.body = [member for member in node.body if _name(member) not in dropped]


def _name(node: ast.AST) -> str | None:
    """What a statement defines. A dataclass's field counts as nothing, since it is a setting."""
    match node:
        case ast.Assign(targets=[ast.Name(id=name)]) | ast.FunctionDef(name=name):
            return name
        case ast.AnnAssign(target=ast.Name(id=name)) if "ClassVar" in ast.unparse(node.annotation):
            return name
    return None


def _is_empty(part: Any) -> bool:
    return part is None or (type(part) is list and all(map(_is_docstring, part)))


def _is_docstring(node: Any) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def _top(module: str) -> str:
    return module.partition(".")[0]


def _is_library(module: str) -> bool:
    """An editable installation is none, since its files stay in their author's folder."""
    if _top(module) in sys.stdlib_module_names or (root := _root(_top(module))) is None:
        return True
    return root.name in ("site-packages", "dist-packages")


@cache
def _root(module: str) -> Path | None:
    """The folder on Python's path that holds the module."""
    spec = importlib.util.find_spec(_top(module))
    place = spec and next(iter(spec.submodule_search_locations or []), spec.origin)
    return Path(place).parent if place else None


def _imported(node: ast.Import | ast.ImportFrom, package: str) -> list[str]:
    if isinstance(node, ast.Import):
        return [alias.name for alias in node.names]
    base = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
    return [base, *(f"{base}.{alias.name}" for alias in node.names)]
