"""The reader's notes and advice. Each has a code and fields, and words for a file or a frame."""

from typing import Any

from tafa.core import TafaError
from tafa.core.text import quoted, some

IT, DROP = "column '{column}' ", "; if it is, drop it with --drop"
# Advice follows the first semicolon. {--} starts a flag that a price file has under its own name.
FOR_FILES = {
    "bounds": IT + "has values such as {text}, read as their bound",
    "times": IT + "holds times, read as hours",
    "dates": IT + "holds dates, read as days since 1970-01-01",
    "unit": IT + "is read as numbers in '{unit}'",
    "percent": IT + "holds percentages, read as fractions: 50% is 0.5",
    "spellings": IT + "has {text} and {other}, kept as different values",
    "na": IT + "has 'NA', kept as a value; if it means empty, pass --missing NA",
    "codes": IT + "has codes such as {text}, read as categories; see --numbers",
    "mixed": IT + "mixes {kind}s with text such as {text} and is read as categories; see "
    "--numbers and --missing",
    "lists": IT + "has lists of options such as {text}, read as categories; see --numbers",
    "list": IT + "has {text}, which is a number or a list of options; pass --decimal , for a "
    "number, or else name it in --categories",
    "comma": IT + "has {text}, read as a number; if it lists options, name it in --categories",
    "point": IT + "has {text}, read with a decimal point; if wrong, pass {--}decimal ,",
    "decimal": IT + "has {text}, which is {point:g} with {--}decimal . or {comma:g} with "
    "{--}decimal ,",
    "date_order": IT + "has {text}, whose day and month are unclear; pass --date-order dmy or mdy",
    "unfit": IT + "has {text} among its {kind}s; correct it, name it in --missing",
    "stray": IT + "has {text} among its {kind}s; correct it, name it in --missing, read the "
    "column as text with --categories",
    "empty_code": "if {number:.12g} means empty in {columns}, pass --missing={number:.12g}",
    "struck": "--missing also emptied {number:.12g} in {columns}, where it could be a real value; "
    "to empty it in one column only, pass --missing COLUMN={number:.12g}",
    "tiny_zero": "{number:.1e} in {columns} is read as 0, which is what it stands for in SAS",
    "all_empty": "nothing can be learnt from {columns}: empty in every row that has a target",
    "wild_target": "the target has {number:g}, far from its other values; check that it is real",
    "copy": IT + "looks like a copy of the target" + DROP,
    "one_class": IT + "is filled only for {text}, so it looks like a copy of the target" + DROP,
    "row_id": IT + "looks like a row id" + DROP,
    "no_target": "left out {count:,} of {rows:,} rows, which have no {column}",
    "classes": "the {count} values of '{column}' are taken as classes; if they are not, pass "
    "--task regression",
    "skipped": "skipped {place} {lines} ({reason})",
    "twice": "skipped column {number}, a copy of '{column}'",
    "renamed": "column {number} {reason}, and is read as '{column}'",
    "row_names": "skipped the first cell of each row, taken for a row name as R writes it",
    "ignored": "ignored the price file's column {columns}",
    "unsplit": "was saved by a spreadsheet that did not split its rows; that is undone",
    "not_utf8": "not UTF-8, so read as {encoding}; if letters look wrong, pass {--}encoding",
    "encoding": "cannot be read with {--}encoding '{encoding}'; try utf-8 or cp1252",
    "binary": "is not CSV, TSV, Parquet, xlsx or ARFF; if it is text, pass {--}encoding, such as "
    "utf-16-le",
    "no_rows": "has no rows of data; if its only row is data, pass {--}header no",
    "all_skipped": "has nothing below {--}skip-rows",
    "numbered": "took {place} {line} as names; if not, pass {--}header no",
    "header": "could be names or data; pass {--}header yes or {--}header no",
    "no_header": "found no header and took the columns as {columns}; if there is one, pass "
    "{--}header yes",
    "unnamed": "has no header, and its rows do not fit the columns {columns}; add a header, or "
    "pass {--}header yes if it has one",
    "width": "has {found} where the table has {width}; correct it, check {--}sep and {--}skip-rows",
    "no_sheet": "has no sheet {text}; {--}sheet takes {sheets}",
    "sheets": "has several tables; pass {--}sheet with one of {sheets}",
    "first_sheet": "read the first of the sheets {sheets}; {--}sheet picks another",
    "amount": "the {column} {text} is not a number, or differs from the rest in its currency or "
    "{--}decimal mark",
    "option": "{--}{flag} must be {allowed}, not {value!r}",
}
FOR_FILES["no_class"] = FOR_FILES["no_target"] + "; if 'NA' is a class, pass --categories {column}"
FRAME_ADVICE = {
    ("bounds", "times", "spellings", "tiny_zero", "all_empty", "wild_target"): "",
    ("codes", "mixed", "lists", "comma", "point"): "; convert the column if that is wrong",
    ("copy", "one_class", "row_id"): "; if it is, drop it",
    ("date_order",): "; convert the column with pandas.to_datetime",
    ("stray", "list"): "; give the column the dtype category if it is not a number, or else "
    "correct the value",
}
FOR_FRAMES = {x: FOR_FILES[x].split("; ")[0] + say for xs, say in FRAME_ADVICE.items() for x in xs}
FOR_FRAMES["empty_code"] = "if {number:.12g} means empty in {columns}, replace it with NaN"
FOR_FRAMES["decimal"] = IT + "has {text}, whose mark could be a decimal one or part thousands; "
FOR_FRAMES["decimal"] += "convert the column to numbers"


class Remark(str):
    """A note in words. Like a `TafaError`, it also has a `code` and `fields`."""

    code: str
    fields: dict[str, Any]


def remark(code: str, words: Any = FOR_FILES, prefix: str = "--", /, **fields: Any) -> Remark:
    shown = fields | {"--": prefix, "lines": some(fields.get("lines", ()))}
    shown |= {key: quoted(fields[key]) for key in fields.keys() & {"text", "other"}}
    shown |= {x: some([*map(quoted, fields[x])], 10) for x in fields.keys() & {"columns", "sheets"}}
    said = Remark(words[code].format_map(shown))
    said.code, said.fields = code, fields
    return said


def fault(code: str, /, **fields: Any) -> TafaError:
    return TafaError(str(remark(code, **fields)), code, **fields)


def reworded(said: Any, words: dict[str, str] = FOR_FILES, prefix: str = "--") -> Any:
    """Put a remark or an error in other words. `prefix` starts the name of each flag."""
    text = remark(said.code, words, prefix, **said.fields) if said.code in words else said
    if text is said or isinstance(said, Remark):
        return text
    return TafaError(": ".join([*said.places, text]), said.code, **said.fields)
