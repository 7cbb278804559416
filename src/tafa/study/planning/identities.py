"""What stands for a plug-in or a publisher's file in a job's fingerprint.

`unchanged.json` lists the edits that changed no result. `make unchanged` writes it, after it has
checked them against the golden record.
"""

import json
from dataclasses import fields
from functools import cache
from pathlib import Path

from tafa.core.plugins import Catalogue
from tafa.data.source import RemoteFile
from tafa.study.planning.fingerprints import digest, own_code

UNCHANGED = Path(__file__).with_name("unchanged.json")


@cache
def of_plugin(plugins: Catalogue, module: str) -> str:
    """Digest a plug-in's own code and its defaults, some of which it may inherit."""
    kind = plugins.find(module, module)
    defaults = [f.default for f in fields(kind) if isinstance(f.default, int | float | str)]
    return digest(own_code(module, plugins.package), defaults)


def of_file(file: RemoteFile) -> str:
    return digest(file.sha256 or file.lines or [file.urls, file.members])


def as_stored(name: str, identity: str) -> str:
    """Return the identity under which the results of this module or file are stored."""
    return _declared().get(name, {}).get(identity, identity)


@cache
def _declared() -> dict[str, dict[str, str]]:
    return json.loads(UNCHANGED.read_text("utf-8"))
