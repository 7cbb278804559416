"""`make unchanged`: declares that the edits of plug-ins since the golden record changed no result.

Its arguments are the modules of the plug-ins that were changed on purpose, which it leaves out.
"""

import json
import sys

from tafa.core import TafaError
from tafa.core.errors import unknown
from tafa.core.files import write_text
from tafa.study.planning.identities import UNCHANGED
from tests.golden import plugins, record


def declarations(old, new, changed=()):
    """Map each edited plug-in's present identity to the one that its results are stored under."""
    before, now = (each["plugins"].set_index("name") for each in (old, new))
    for name in set(changed) - set(before.index):
        raise TafaError(unknown("module", name, list(before.index)))
    uses = old["fingerprints"].set_index("result")["plugins"]
    witnesses = uses[uses.map(set(changed).isdisjoint)]
    if moved := {x: how for x, how in record.moved(old, new).items() if x in witnesses}:
        raise TafaError(record.describe(moved))
    checked = set().union(*witnesses[witnesses.index.isin(new["fingerprints"]["result"])])
    for name in sorted(set(plugins.edited(old["plugins"], new["plugins"])) - set(changed)):
        if name not in checked:
            raise TafaError(
                f"{name} was edited, but no golden result that ran can vouch for it. "
                "If it is a dataset or a file, set TAFA_DATA_MIRROR to a folder with its files."
            )
        # The golden study is tiny, so it overrides most defaults and cannot see one change.
        was, has = (json.loads(each["defaults"][name]) for each in (before, now))
        for key in sorted(key for key in was.keys() & has.keys() if was[key] != has[key]):
            raise TafaError(f"{name}: the default of {key} went from {was[key]} to {has[key]}")
    return {
        name: {present: before["stored"][name]}
        for name, present in now["present"].sort_index().items()
        if name in before.index and name not in changed and present != before["stored"][name]
    }


def main(changed):
    old, new = record.recorded(), record.run_all()
    try:
        found = declarations(old, new, changed)
    except TafaError as error:
        sys.exit(f"Nothing was declared. {error}")
    write_text(UNCHANGED, json.dumps(found, indent=1) + "\n")
    names = [name for name in plugins.edited(old["plugins"], new["plugins"]) if name in found]
    print(f"Newly declared unchanged: {', '.join(names) or 'nothing'}")


if __name__ == "__main__":
    main(sys.argv[1:])
