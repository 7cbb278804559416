"""What counts as a change to a plug-in. test_workflow.py checks what Snakemake makes of it."""

import pytest

from tafa.study.planning import fingerprints, identities

PLUGIN = """
from helper import SIZE

class Mine:
    look = "red"
    count: int = 3

    def fit(self):
        return SIZE + 1

METHOD = Mine
"""


@pytest.fixture
def digest(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)

    def of(plugin=PLUGIN, helper="SIZE = 2"):
        (tmp_path / "plugin.py").write_text(plugin)
        (tmp_path / "helper.py").write_text(helper)
        for cached in (fingerprints.own_code, fingerprints._parse, fingerprints._root):
            cached.cache_clear()
        return fingerprints.own_code("plugin", "tafa.methods")

    return of


@pytest.mark.parametrize(
    ("old", "new", "counts"),
    [
        ("SIZE + 1", "(SIZE +\n 1)  # why", False),
        ("class Mine:", 'class Mine:\n    """What it is."""', False),
        ("from helper", '"""A module."""\nfrom helper', False),
        ('"red"', '"blue"', False),
        ("SIZE + 1", "SIZE + 1.0", True),
        ("SIZE + 1", "SIZE - 1", True),
        ("SIZE + 1", "1 + SIZE", True),
        ("= 3", "= 4", True),
        ("count: int", "look: int", True),
    ],
)
def test_only_an_edit_that_can_change_a_result_counts(digest, old, new, counts):
    assert (digest() != digest(PLUGIN.replace(old, new))) == counts


def test_a_helper_beside_the_plugin_is_part_of_it(digest):
    assert digest() == digest(helper="SIZE = 2  # two") != digest(helper="SIZE = 3")


@pytest.mark.parametrize(("folder", "counts"), [("project", True), ("site-packages", False)])
def test_a_package_elsewhere_is_part_of_it_unless_it_is_installed(
    digest, tmp_path, monkeypatch, folder, counts
):
    (package := tmp_path / folder / "lab").mkdir(parents=True)
    monkeypatch.syspath_prepend(package.parent)
    (package / "__init__.py").write_text("from .sizes import SIZE")
    found = set()
    for size in (2, 3):
        (package / "sizes.py").write_text(f"SIZE = {size}")
        found.add(digest(helper="import json\nimport numpy\nfrom lab import SIZE"))
    assert len(found) == 1 + counts


def test_the_digest_is_the_same_in_every_version_of_python(digest):
    assert digest() == "e0f026327a15"


def test_the_reader_of_users_files_is_no_part_of_a_dataset(monkeypatch):
    hashed = []
    monkeypatch.setattr(fingerprints, "digest", lambda *parts: hashed.append(parts) or "")
    monkeypatch.setattr(fingerprints, "_parse", fingerprints._parse.__wrapped__)
    fingerprints.own_code.__wrapped__("tafa.data.datasets.ckd", "tafa.data.datasets")
    assert len(hashed[-1]) == len(["ckd.py", "tabular.py"])


def test_a_declaration_covers_one_edit_of_one_plugin(monkeypatch):
    monkeypatch.setattr(identities, "_declared", lambda: {"plugin": {"edited": "first"}})
    assert identities.as_stored("plugin", "edited") == "first"
    assert identities.as_stored("plugin", "edited again") == "edited again"
    assert identities.as_stored("other", "edited") == "edited"
