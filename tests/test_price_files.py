import io

import pandas as pd
import pytest

from tafa.core import TafaError
from tafa.data.user import PriceList, ReadOptions, read_prices

CLEAN = """\
feature,price,panel,panel_fee
age,0,,
chol,5.17,blood,2.10
Na,3.10,blood,2.10
01,1250.50,,
"""
EXPECTED = PriceList(
    {"age": 0, "chol": 5.17, "Na": 3.1, "01": 1250.5}, {"blood": (["chol", "Na"], 2.1)}
)
FRAME = pd.read_csv(io.StringIO(CLEAN), dtype={"feature": str})


@pytest.fixture
def read(tmp_path):
    def read(text, **options):
        (tmp_path / "prices.csv").write_text(text, encoding="utf-8")
        return read_prices(tmp_path / "prices.csv", ReadOptions(**options))

    return read


SAVED_AS = {
    "clean": CLEAN,
    "dollars": CLEAN.replace("5.17", "$5.17").replace("1250.50", '"$1,250.50"'),
    "euros": CLEAN.replace(",", ";").replace(".", ",").replace("1250,50", "1.250,50 €"),
    "names as words": CLEAN.replace(
        "feature,price,panel,panel_fee", "Test,Cost ($),PANEL,Panel fee"
    ),
    "other order": FRAME.iloc[:, ::-1].assign(remark="checked").to_csv(index=False),
    "fee given once": CLEAN.replace("3.10,blood,2.10", "3.10,Blood,"),
    "no last commas": CLEAN.replace(",,", ""),
    "title and total": f"Fees 2024\n\n{CLEAN}Total,1258.77,,\n",
    "no header": CLEAN.partition("\n")[2],
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_every_form_reads_as_the_clean_file(read, form):
    assert read(SAVED_AS[form]) == EXPECTED


@pytest.mark.parametrize(("name", "write"), [("p.xlsx", "to_excel"), ("p.parquet", "to_parquet")])
def test_other_formats(tmp_path, name, write):
    getattr(FRAME, write)(tmp_path / name, index=False)
    assert read_prices(tmp_path / name) == EXPECTED


def test_two_columns_are_enough(read):
    expected = PriceList({"NA": 1, "2": 2.5, "total": 9}, {})
    assert read("feature,price\nNA,1\n2,2.5\ntotal,9\n") == expected
    assert read("NA:\t\t1.00\n2:\t2.50\ntotal:9\n") == expected


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("Na,", "age,", "line 4: 'age' already has a price, on line 2"),
        ("5.17", "-5.17", "line 3: the price '-5.17' is negative"),
        ("5.17", "", "line 3: 'chol' has no price"),
        ("5.17", "ask", "line 3: the price 'ask' is not a number"),
        ("5.17", "5,17", "line 3: has 5 cells where the table has 4"),
        ("5.17,blood,2.10", "$5.17,blood,3", "line 4: panel 'blood' has two fees, 3 and 2.1"),
        ("2.10", "", "line 3: panel 'blood' has no panel_fee"),
        ("age,0,,", "age,0,,4", "line 2: 'age' has a panel_fee but no panel"),
        ("age", "", "line 2: the feature has no name"),
        ("panel_fee", "shared", "needs one column named 'panel_fee'"),
        ("price", "amount", "needs one column named 'price'; it has 'feature', 'amount'"),
    ],
)
def test_mistakes_are_named_with_their_line(read, old, new, message):
    with pytest.raises(TafaError, match=f"prices.csv: {message}"):
        read(CLEAN.replace(old, new), skip_bad_rows=True)


def test_currencies_are_not_mixed(read):
    with pytest.raises(TafaError, match="line 4: the price '€3'"):
        read("feature,price\na,$1\nb,$2\nc,€3\n")


def test_a_doubtful_mark_needs_the_flag(read):
    text = "feature;price\necg;15\nscan;1.250\n"
    with pytest.raises(TafaError, match=r"line 3.*--decimal"):
        read(text)
    assert read(text, decimal=",").prices == {"ecg": 15, "scan": 1250}


def test_real_price_files(mirror):
    heart = read_prices(mirror / "heart/heart-disease.cost").prices
    thyroid = read_prices(mirror / "thyroid/ann-thyroid.cost").prices
    assert (len(heart), heart["thal"], len(thyroid), thyroid["TSH"]) == (13, 102.9, 20, 22.78)
