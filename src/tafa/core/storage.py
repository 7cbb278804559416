"""Objects as plain arrays plus JSON, in one `.npz` file.

A file names kinds, never code: only dataclasses that are already registered with `storable` can
come out of it, and nothing is unpickled.
"""

import json
import math
import os
import zlib
from collections import ChainMap
from collections.abc import Callable
from dataclasses import dataclass, field, fields
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from tafa.core.errors import TafaError
from tafa.core.files import atomic

FORMAT_VERSION = 2
LARGE = 10_000_000  # bytes. A smaller array is copied, so that most files stand alone.

T = TypeVar("T", bound=type)
_CLASSES: dict[str, type] = {}
_KINDS: dict[type, str] = {}
# By format and kind, a function that makes today's object from the fields that were stored then.
MIGRATIONS: dict[tuple[int, str], Callable[..., Any]] = {}


def storable(kind: str) -> Callable[[T], T]:
    """Register a dataclass for storage. `kind` and the field names are part of the file format.

    If it has a `for_storage` method, the copy which that returns is stored.
    """

    def register(cls: T) -> T:
        # A notebook may run the same definition again.
        if repr(other := _CLASSES.get(kind, cls)) != repr(cls):
            raise TafaError(f"the kind '{kind}' is taken by {other.__module__}.{other.__name__}")
        _CLASSES[kind], _KINDS[cls] = cls, kind
        return cls

    return register


def save(value: Any, path: Path, compress: bool = False, shared: Path | None = None) -> None:
    """A very large array that the file `shared` holds too is not copied, but read from there."""
    encoder = _Encoder()
    content = encoder.encode(value)
    manifest = {"format_version": FORMAT_VERSION, "value": content, "checksum": _checksum(content)}
    arrays = dict(encoder.arrays.values())
    if shared and (borrowed := _found_in(shared, arrays)):
        place = Path(os.path.relpath(shared, path.parent)).as_posix()
        manifest |= {"shared": place, "borrowed": borrowed}
        arrays = {name: array for name, array in arrays.items() if name not in borrowed}
    arrays["manifest"] = np.frombuffer(json.dumps(manifest).encode(), np.uint8)
    with atomic(path) as scratch, scratch.open("wb") as file:
        (np.savez_compressed if compress else np.savez)(file, **arrays)


def load(path: Path, find_kinds: Callable[[], object] = lambda: None) -> Any:
    """`find_kinds` is called to import more modules, if the file has a kind that is not known."""
    try:
        with path.open("rb") as file, np.load(file, allow_pickle=False) as arrays:
            manifest = json.loads(arrays["manifest"].tobytes())
            check_version(manifest["format_version"], FORMAT_VERSION, path)
            array_named = cache(ChainMap(_borrowed(path, manifest), arrays).__getitem__)
            decoder = _Decoder(path, manifest["format_version"], array_named, find_kinds)
            value = decoder.decode(manifest["value"])
            if manifest.get("checksum") not in (None, _checksum(manifest["value"])):
                raise ValueError("the manifest has changed")
            return value
    except TafaError:
        raise
    except (FileNotFoundError, IsADirectoryError, PermissionError):
        raise
    except Exception as error:  # zip, zlib, NumPy and JSON each fail in several ways
        raise TafaError(f"{path} is damaged or is not a tafa file") from error


def _found_in(shared: Path, arrays: dict[str, Any]) -> dict[str, str]:
    """Return the digests, by name, of the very large arrays that the file holds too."""
    large = {name: _digest(array) for name, array in arrays.items() if array.nbytes >= LARGE}
    known = _large_arrays(shared) if large else {}
    return {name: digest for name, digest in large.items() if digest in known}


def _borrowed(path: Path, manifest: dict[str, Any]) -> dict[str, Any]:
    if "shared" not in manifest:
        return {}
    shared = path.parent / manifest["shared"]
    known = _large_arrays(shared) if shared.is_file() else {}
    if not known.keys() >= set(manifest["borrowed"].values()):
        raise TafaError(f"{path} needs {shared}, which is missing or has changed")
    return {name: known[digest] for name, digest in manifest["borrowed"].items()}


def _large_arrays(path: Path) -> dict[str, Any]:
    with np.load(path, allow_pickle=False) as arrays:
        return {_digest(array): array for array in arrays.values() if array.nbytes >= LARGE}


def _digest(array: Any) -> str:
    return f"{array.dtype} {array.shape} {zlib.crc32(np.ascontiguousarray(array).data)}"


def _checksum(content: Any) -> int:
    return zlib.crc32(json.dumps(content).encode())


def check_version(found: int, known: int, path: Path) -> None:
    if found > known:
        raise TafaError(f"{path} has format {found}, and this tafa reads up to {known}: upgrade")


def check(value: Any) -> None:
    """Raise the error that `save` would, if the value cannot be stored."""
    _Encoder().encode(value)


class _Encoder:
    """An array or an object that occurs twice is stored once. Both are kept, so no id is reused."""

    def __init__(self) -> None:
        self.arrays: dict[int, tuple[str, Any]] = {}
        self.objects: dict[int, tuple[int, Any]] = {}

    def encode(self, value: Any) -> Any:
        if isinstance(value, np.generic):
            value = value.item()
        if isinstance(value, float) and not math.isfinite(value):
            return {"float": str(value)}
        if value is None or isinstance(value, bool | int | float | str):
            return value
        if isinstance(value, np.ndarray) and not value.dtype.hasobject:
            name = f"array{len(self.arrays)}"
            return {"array": self.arrays.setdefault(id(value), (name, value))[0]}
        if isinstance(value, list | tuple):
            return list(map(self.encode, value))
        if isinstance(value, dict):
            return {"dict": {key: self.encode(item) for key, item in value.items()}}
        if type(value) not in _KINDS:
            name = type(value).__name__
            raise TafaError(f"cannot store a {name}: it is not a @storable dataclass")
        if id(value) in self.objects:
            return {"same": self.objects[id(value)][0]}
        stored = value.for_storage() if hasattr(value, "for_storage") else value
        content = {each.name: self.encode(getattr(stored, each.name)) for each in fields(stored)}
        self.objects[id(value)] = len(self.objects), (value, stored)
        return {"kind": _KINDS[type(value)], "fields": content}


@dataclass
class _Decoder:
    path: Path
    version: int
    array_named: Callable[[str], Any]
    find_kinds: Callable[[], object]
    objects: list[Any] = field(default_factory=list)  # in the order in which they are completed

    def decode(self, node: Any) -> Any:
        match node:
            case list():
                return list(map(self.decode, node))
            case {"float": text}:
                return float(text)
            case {"array": name}:
                return self.array_named(name)
            case {"dict": dict(items)}:
                return {key: self.decode(item) for key, item in items.items()}
            case {"same": number}:
                return self.objects[number]
            case {"kind": kind, "fields": content}:
                built = self._builder(kind)(**self.decode({"dict": content}))
                self.objects.append(built)
                return built
        return node

    def _builder(self, kind: str) -> Callable[..., Any]:
        if (self.version, kind) in MIGRATIONS:
            return MIGRATIONS[self.version, kind]
        if kind not in _CLASSES:
            self.find_kinds()
        if kind not in _CLASSES:
            raise TafaError(f"{self.path} holds a '{kind}', which no imported module defines")
        return _CLASSES[kind]
