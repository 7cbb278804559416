import io
import re
import zipfile
from datetime import date

import numpy as np
import openpyxl
import pandas as pd
import pytest

from tafa.core import TafaError
from tafa.data.user import ReadOptions, limits, read_table

CLEAN = """\
visit,age,weight,city,outcome
2024-01-15,63,71.5,Zürich,sick
2024-02-03,41,,São Paulo,well
2024-03-28,57,1080.25,,well
2023-11-02,35,-65.1,Zürich,sick
"""
HEADER, *BODY = CLEAN.splitlines(keepends=True)
EXPECTED = pd.DataFrame(
    {
        "visit": [19737.0, 19756.0, 19810.0, 19663.0],
        "age": [63.0, 41.0, 57.0, 35.0],
        "weight": [71.5, np.nan, 1080.25, -65.1],
        "city": pd.Series(["Zürich", "São Paulo", None, "Zürich"], dtype=object),
        "outcome": pd.Series(["sick", "well", "well", "sick"], dtype=object),
    }
)
NAMES = list(EXPECTED)
FITTED = {"numbers": ("age", "weight"), "dates": ("visit",), "categories": ("city",)}
GERMAN = CLEAN.replace(",", ";").replace(".", ",")
ARFF = """\
% cases
@RELATION cases
@attribute visit date "yyyy-MM-dd"
@attribute 'age' integer
@attribute weight real
@attribute city string
@attribute outcome {sick, well}
@data
2024-01-15,63,71.5,Zürich,sick
2024-02-03, 41, ?, 'São Paulo', well % seen twice
2024-03-28,57,1080.25,?,well
2023-11-02,35,-65.1,"Zürich",sick
"""


def dated(form):
    return re.sub(r"\d{4}-\d\d-\d\d", lambda day: date.fromisoformat(day[0]).strftime(form), CLEAN)


def workbook(**sheets):
    book, file = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(file)
    return file.getvalue()


def typed():
    return pd.read_csv(io.StringIO(CLEAN), parse_dates=["visit"])


SHEET = [NAMES, *typed().astype(object).where(typed().notna(), None).to_numpy().tolist()]


@pytest.fixture
def read(tmp_path):
    def read(content, names=None, **options):
        path = tmp_path / "cases.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(path, ReadOptions(**options), names=names)

    return read


SAVED_AS = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", " | "),
    "decimal commas": GERMAN,
    "thousands points": GERMAN.replace("1080", "1.080"),
    "thousands commas": CLEAN.replace("1080.25", '"1,080.25"'),
    "sep line": "sep=;\n" + GERMAN,
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.replace("\n", "\r\n").encode("utf-16"),
    "windows": CLEAN.encode("cp1252"),
    "old mac": CLEAN.replace("\n", "\r"),
    "split accents": CLEAN.replace("ü", "u\u0308", 1),
    "titles": "Clinic report,,,,\nExported,2024-05-01\n\n" + CLEAN,
    "group names": "When,,Body,,\n" + CLEAN,
    "units": HEADER + ",years,kg,,\n" + "".join(BODY),
    "totals": CLEAN + "Total,196,,,\n",
    "empty rows and columns": CLEAN.replace("\n", ",,\n \n,,,,,,\n"),
    "markers": CLEAN.replace("41,,", "41,?,").replace("25,,", "25,NA,"),
    "spaces by quotes": CLEAN.replace("Zürich,", ' "Zürich" ,'),
    "joined files": "".join([HEADER, *BODY[:2], "Second ward\n", HEADER, *BODY[2:]]),
    "column twice": re.sub(r"(,\w+)\n", r"\1\1\n", CLEAN),
    "code fence": f"```csv\n{CLEAN}```\n",
    "accountant's minus": CLEAN.replace("-65.1", "(65.1)"),
    "unit in cells": re.sub(r"(\.\d+)", r"\1 kg", CLEAN),
    "day first": dated("%d/%m/%Y"),
    "month first": dated("%m/%d/%y"),
    "month names": dated("%d %b %Y"),
    "arff": ARFF,
    "parquet": typed().set_axis([7, 3, 9, 1]).to_parquet(),
    "xlsx": workbook(cases=SHEET),
    "xlsx after notes": workbook(notes=[["Read me"]], cases=[[], *([None, *r] for r in SHEET)]),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_every_form_reads_as_the_clean_file(read, form):
    pd.testing.assert_frame_equal(read(SAVED_AS[form]).frame, EXPECTED)


def test_lines_and_notes_tell_what_was_left_out(read):
    table = read("Report\n" + SAVED_AS["joined files"].replace("São Paulo", '"São\nPaulo"'))
    assert table.lines == [3, 4, 8, 9]
    assert table.spellings["visit"].kind == "date"
    assert table.notes == [
        "skipped line 1 (above the table)",
        "skipped lines 6, 7 (the header again)",
        "column 'visit' holds dates, read as days since 1970-01-01",
    ]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("1,2\n3,4\n", {"column1": [1, 3], "column2": [2, 4]}),
        ("0,1,2\n5,3,1\n", {"0": [5], "1": [3], "2": [1]}),
        ("0.5  1 \n0.25 2 \n", {"column1": [0.5, 0.25], "column2": [1, 2]}),
        ("1,5 2,5\n3,5 4,5\n", {"column1": [1.5, 3.5], "column2": [2.5, 4.5]}),
        ("a,x\nb,y\na,x\nb,x\na,y\n", {"column1": [*"ababa"], "column2": [*"xyxxy"]}),
        ("colour,size\nred,big\n", {"colour": ["red"], "size": ["big"]}),
        ("weight\n71,5\n80\n", {"weight": [71.5, 80]}),
        ("id,2023,2024\n7,1.5,2.5\n", {"id": [7], "2023": [1.5], "2024": [2.5]}),
        (",a,a\n0,5,6\n", {"column1": [0], "a": [5], "a_2": [6]}),
        ("a;b\n1,250;0,5\n", {"a": [1.25], "b": [0.5]}),
        ("at,share\n6:30 pm,50%\n09.15.00,5%\n", {"at": [18.5, 9.25], "share": [0.5, 0.05]}),
        ("Visit date,n\n45306,45306\n", {"Visit date": [19737], "n": [45306]}),
        ("t,n\n1970-01-02T14:00:00+02:00,1\n", {"t": [1.5], "n": [1]}),
        (
            "class,sign\n1st,+\n3rd,-\n3rd,None\n",
            {"class": ["1st", "3rd", "3rd"], "sign": ["+", "-", "None"]},
        ),
        ('size,n\n5" disk,1\nTotal,7\n', {"size": ['5" disk', "Total"], "n": [1, 7]}),
    ],
)
def test_small_tables(read, content, expected):
    assert read(content).frame.to_dict("list") == expected


@pytest.mark.parametrize(
    ("content", "message", "options", "expected"),
    [
        ("a,b\n01/02/1970,1\n", "line 2.*--date-order", {"date_order": "dmy"}, [31]),
        ("a,b\n01/02/1970,1\n", "line 2.*--date-order", {"date_order": "mdy"}, [1]),
        ('a,b\n"1,250",1\n', "line 2.*--decimal", {"decimal": "."}, [1250]),
        ("a;b\n950;1\n1.250;2\n", "line 3.*--decimal", {"decimal": ","}, [950, 1250]),
        (
            "a,b\n1,1\nlow,2\n3,3\n",
            "line 3.*--categories",
            {"categories": ("A",)},
            ["1", "low", "3"],
        ),
        ("a,b\n1,1\n10k,2\n3,3\n", "line 3.*--skip-bad-rows", {"skip_bad_rows": True}, [1, 3]),
        ("a,b\n1,1\n2\n3,3\n", "line 3: has 1 cell.*--skip-bad", {"skip_bad_rows": True}, [1, 3]),
        ("a,b\n1,1\n2,5,2\n3,3\n", "line 3: has 3 cells", {"skip_bad_rows": True}, [1, 3]),
        ('a,b\n1,x\n2,"y\n3,z\n', "line 3: has a quote", {"skip_bad_rows": True}, [1, 3]),
        ("a,7,3\n1,2,3\n4,5,6\n", "line 1.*--header", {"header": "yes"}, [1, 4]),
        ("a,b\n1,2\n".encode("utf-16-le"), "--encoding", {"encoding": "utf-16-le"}, [1]),
        pytest.param(
            workbook(small=[["a", "b"], [1.25, 2]], large=SHEET),
            "--sheet with one of 'small', 'large'",
            {"sheet": "Small", "decimal": ","},
            [1.25],
            id="sheets",
        ),
    ],
)
def test_a_doubt_names_the_flag_that_settles_it(read, content, message, options, expected):
    with pytest.raises(TafaError, match=f"cases.csv: .*{message}"):
        read(content)
    assert read(content, **options).frame["a"].tolist() == expected


def test_a_code_for_empty_is_pointed_out_and_can_be_declared(read):
    content = "a,b\n1,x\n-999.0,refused\n3,y\n"
    assert read(content).notes == ["if -999 means empty in 'a', pass --missing=-999"]
    frame = read(content, missing=("-999", "refused")).frame
    np.testing.assert_array_equal(frame["a"], [1, np.nan, 3])
    assert frame["b"].tolist() == ["x", None, "y"]


def test_doubtful_categories_are_noted(read):
    table = read("children,sex\n" + "0,m\n1,f\n2,F\n3+,m\n" * 5)
    assert table.frame["children"].tolist()[:4] == ["0", "1", "2", "3+"]
    assert "mixes numbers with text such as '3+'" in table.notes[0]
    assert "'f' and 'F'" in table.notes[1]


def test_levels_survive_being_saved_by_a_spreadsheet(read):
    frame = read("a,b\n3.0,TRUE\n3,True\n007,false\n", categories=("a",)).frame
    assert frame.to_dict("list") == {"a": ["3", "3", "007"], "b": ["True", "True", "False"]}


@pytest.mark.parametrize(
    "content",
    [
        "2024-03-28,57,1080.25,,well",
        "2024-03-28,57,1080.25,",
        "CITY,Weight,age,visit\n,1080.25,57,45379",
        "visit,age,weight,city\n20240328,57,1080.25,?",
    ],
)
def test_one_new_case_is_read_as_the_training_file_was(read, content):
    frame = read(content, names=NAMES, **FITTED).frame
    pd.testing.assert_frame_equal(frame[NAMES[:4]], EXPECTED.iloc[[2], :4].reset_index(drop=True))


def test_options_may_name_an_absent_column_only_for_new_cases(read):
    assert list(read("age,weight\n1,2\n", names=NAMES, **FITTED).frame) == ["age", "weight"]
    with pytest.raises(
        TafaError, match="--numbers: unknown column 'wieght'; did you mean 'weight'"
    ):
        read(CLEAN, numbers=("wieght",))
    with pytest.raises(TafaError, match="no header, and its rows do not fit"):
        read("1,2\n", names=NAMES, **FITTED)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (" \n\n", "is empty"),
        (HEADER, "has no rows"),
        (bytes(range(256)), "is not CSV"),
        (b"\x1f\x8b\x08", "is compressed"),
        (SAVED_AS["xlsx"][:900], "is damaged"),
        (SAVED_AS["parquet"][:900], "cannot be read as Parquet"),
        (ARFF + "1,2\n", "line 13: has 2 values for 5 attributes.*--skip-bad-rows"),
    ],
    ids=range(7),
)
def test_unreadable_files(read, content, message):
    with pytest.raises(TafaError, match=f"cases.csv: {message}"):
        read(content)


def test_wrong_paths_and_options(tmp_path):
    with pytest.raises(TafaError, match="no such file"):
        read_table(tmp_path / "absent.csv")
    with pytest.raises(TafaError, match="is a folder"):
        read_table(tmp_path)
    with pytest.raises(TafaError, match="--date-order must be 'dmy' or 'mdy'"):
        ReadOptions(date_order="uk")


@pytest.mark.parametrize("form", ["clean", "arff", "parquet", "xlsx"])
@pytest.mark.parametrize("limit", ["MAX_FILE_BYTES", "MAX_ROWS", "MAX_COLUMNS", "MAX_CELLS"])
def test_limits(read, monkeypatch, form, limit):
    monkeypatch.setattr(limits, limit, 3)
    with pytest.raises(TafaError, match="past the limit of 3"):
        read(SAVED_AS[form])


def test_small_files_that_expand_hugely_are_refused(read, monkeypatch):
    constant = pd.DataFrame({"a": np.zeros(limits.MAX_ROWS + 1, bool)})
    with pytest.raises(TafaError, match="limit of 2,000,000 rows"):
        read(constant.to_parquet())
    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", 100_000)
    file = io.BytesIO(SAVED_AS["xlsx"])
    with zipfile.ZipFile(file, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/padding.xml", " " * 100_000)
    with pytest.raises(TafaError, match="once unpacked"):
        read(file.getvalue())


@pytest.mark.parametrize(
    ("file", "shape", "empty", "column", "first", "categories"),
    [
        ("heart/processed.cleveland.data", (303, 14), 6, "column10", 2.3, 0),
        ("thyroid/ann-train.data", (3772, 22), 0, "column22", 3, 0),
        ("physionet/physionet.csv", (12000, 42), 129088, "Age", 54, 0),
        ("regression/housing.csv", (20640, 10), 207, "ocean_proximity", "NEAR BAY", 1),
        ("regression/winequality-red.csv", (1599, 12), 0, "fixed acidity", 7.4, 0),
        ("messy/AirQualityUCI.csv", (9357, 15), 0, "Date", 12487, 0),
        ("messy/Algerian_forest_fires_dataset_UPDATE.csv", (243, 14), 0, "Classes", "not fire", 1),
        ("messy/Daily_Demand_Forecasting_Orders.csv", (60, 13), 0, "Urgent order", 223.27, 0),
        ("messy/diagnosis.data", (120, 8), 0, "column1", 35.5, 0),
        ("messy/ENB2012_data.xlsx", (768, 10), 0, "Y1", 15.55, 0),
        ("messy/Fish.csv", (159, 7), 0, "Species", "Bream", 1),
        ("messy/autompg.arff", (398, 8), 6, "cylinders", "8", 3),
    ],
)
def test_real_tables(mirror, file, shape, empty, column, first, categories):
    frame = read_table(mirror / file, ReadOptions(skip_bad_rows="Algerian" in file)).frame
    assert (frame.shape, frame.isna().sum().sum(), frame[column][0]) == (shape, empty, first)
    assert (frame.dtypes == "object").sum() == categories


@pytest.mark.parametrize(
    ("content", "encoding"),
    [
        (b"\xfe\xff" + "a,b\ncafé,1\ntea,2\n".encode("utf-16-be"), "utf-16"),
        (b"a,b\ncaf\xe9,1\ntea\x81,2\n", None),  # Windows-1252 has no 0x81
    ],
)
def test_accents_survive_an_odd_encoding(tmp_path, content, encoding):
    (tmp_path / "table.csv").write_bytes(content)
    assert (
        read_table(tmp_path / "table.csv", ReadOptions(encoding=encoding)).frame["a"][0] == "café"
    )
