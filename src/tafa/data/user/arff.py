"""Weka's ARFF files. SciPy's reader takes no text attributes and names no lines."""

import re
from datetime import datetime

from tafa.core import TafaError
from tafa.core.text import quoted
from tafa.data.user.cells import Cells, Row
from tafa.data.user.limits import check_size
from tafa.runtime.values.text import tidy

QUOTED = r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*\""""
ATTRIBUTE = re.compile(rf"@attribute\s+({QUOTED}|[^\s{{]+)\s*(\S.*)", re.IGNORECASE)
VALUE = re.compile(rf"(?:^|[,\t])\s*({QUOTED}|[^,\t%]*) *(?:%.*)?")
DATE = re.compile(rf"date\s+({QUOTED}|[^\s%]+)", re.IGNORECASE)
DIRECTIVES = {"yy": "%y", "MMM": "%b", "MMMM": "%B", "EEEE": "%A"} | dict(
    zip("yMdDEHhmsSaZXz", ("%" + code for code in "YmdjaHIMSfpzzZ"), strict=True)
)


def is_arff(lines: list[str]) -> bool:
    first = next((line for line in map(str.strip, lines) if line and line[0] != "%"), "")
    return first.lower().startswith(("@relation", "@attribute"))


def read_columns(lines: list[str], cells: Cells) -> None:
    stripped = enumerate(map(str.strip, lines), 1)
    content = ((line, text) for line, text in stripped if text and text[0] != "%")
    formats: dict[int, str] = {}  # of the dates, by column
    for _, text in content:
        if text.lower().startswith("@data"):
            break
        if attribute := ATTRIBUTE.fullmatch(text):
            cells.names.append(unquote(attribute[1]))
            if attribute[2].lower().startswith(("{", "string")):
                named = VALUE.findall(attribute[2].partition("{")[2].rpartition("}")[0])
                cells.declared_categories[cells.names[-1]] = set(map(unquote, named)) - {"", "?"}
            elif declared := DATE.match(attribute[2]):
                formats[len(cells.names) - 1] = unquote(declared[1])
            elif attribute[2].lower().startswith(("numeric", "real", "integer")):
                cells.declared_units[cells.names[-1]] = ""
    else:
        raise TafaError("is an ARFF file without an @data line")
    check_size(rows=len(lines) - len(cells.names), columns=len(cells.names))
    rows = []
    for line, text in content:
        if text.startswith("{"):
            raise cells.error(line, "sparse ARFF is not read; save it with every value written")
        values = [unquote(value) for value in VALUE.findall(text)]
        if len(values) == len(cells.names):
            for column, pattern in formats.items():
                try:
                    values[column] = as_iso(values[column], pattern)
                except (ValueError, re.error):
                    name, text = cells.names[column], quoted(values[column])
                    cause = f"column '{name}' has {text}, which is not a date like {pattern}"
                    cells.malformed[line] = TafaError(f"{cause}; correct it")
            rows.append(Row(line, values))
        else:
            cause = f"has {len(values)} values for {len(cells.names)} attributes"
            cells.malformed[line] = TafaError(f"{cause}; correct it")
    cells.fill(rows)


def as_iso(text: str, pattern: str) -> str:
    """From a date in the pattern of Java's SimpleDateFormat."""
    if text in ("", "?"):
        return text

    def directive(part: re.Match[str]) -> str:
        if part[0].startswith("'"):
            return part[0].strip("'")
        if not (found := DIRECTIVES.get(part[0]) or DIRECTIVES.get(part[0][0])):
            raise ValueError(part[0])
        return found

    moment = datetime.strptime(text, re.sub(r"'[^']*'|([A-Za-z])\1*", directive, pattern))
    has_day = re.search("[yMd]", re.sub("'[^']*'", "", pattern))
    return moment.isoformat() if has_day else moment.time().isoformat()


def unquote(text: str) -> str:
    return tidy(re.sub(r"\\(.)", r"\1", text[1:-1]) if re.fullmatch(QUOTED, text) else text)
