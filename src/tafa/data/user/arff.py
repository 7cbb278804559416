"""Weka's ARFF files. SciPy's reader takes no text attributes and names no lines."""

import re

from tafa.core import TafaError
from tafa.data.user.cells import Cells, Row, tidy
from tafa.data.user.limits import check_size

QUOTED = r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*\""""
ATTRIBUTE = re.compile(rf"@attribute\s+({QUOTED}|[^\s{{]+)\s*(\S.*)", re.IGNORECASE)
VALUE = re.compile(rf"(?:^|[,\t])\s*({QUOTED}|[^,\t%]*) *(?:%.*)?")


def is_arff(lines: list[str]) -> bool:
    first = next((line for line in map(str.strip, lines) if line and line[0] != "%"), "")
    return first.lower().startswith(("@relation", "@attribute"))


def read_columns(lines: list[str], cells: Cells) -> None:
    stripped = enumerate(map(str.strip, lines), 1)
    content = ((line, text) for line, text in stripped if text and text[0] != "%")
    for _, text in content:
        if text.lower().startswith("@data"):
            break
        if attribute := ATTRIBUTE.fullmatch(text):
            cells.names.append(unquote(attribute[1]))
            if attribute[2].lower().startswith(("{", "string")):
                cells.declared_categories.add(cells.names[-1])
    else:
        raise TafaError("is an ARFF file without an @data line")
    check_size(rows=len(lines) - len(cells.names), columns=len(cells.names))
    rows = []
    for line, text in content:
        if text.startswith("{"):
            raise cells.error(line, "sparse ARFF is not read; save it with every value written")
        values = [unquote(value) for value in VALUE.findall(text)]
        if len(values) == len(cells.names):
            rows.append(Row(line, values))
        else:
            cause = f"has {len(values)} values for {len(cells.names)} attributes"
            cells.malformed[line] = f"{cause}; correct it"
    cells.fill(rows)


def unquote(text: str) -> str:
    return tidy(re.sub(r"\\(.)", r"\1", text[1:-1]) if re.fullmatch(QUOTED, text) else text)
