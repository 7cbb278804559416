"""The downloaders, against a server on localhost that has the publishers' archive layouts."""

import gzip
import hashlib
import io
import re
import tarfile
import threading
import time
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlparse

import numpy as np
import pytest

from tafa.core import TafaError
from tafa.data.datasets import SOURCES, RemoteFile, big5
from tafa.data.download import fetch
from tests.archives import zipped

FILES = {file.path: file for name in SOURCES.builtin for file in SOURCES.find(name).files}


def tarred(members):
    with tarfile.open(fileobj=(buffer := io.BytesIO()), mode="w:gz", compresslevel=1) as archive:
        for name, content in members.items():
            (member := tarfile.TarInfo(name)).size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return buffer.getvalue()


def idx(header, values):
    return gzip.compress(np.array(header, ">i4").tobytes() + bytes(values), mtime=0)


def big5_row(answer):
    return "\t".join(["3", "53", "1", "1", "1", "1", "NA", *[str(answer)] * 50])


BIG5_HEADER = "\t".join(["race\tage\tengnat\tgender\thand\tsource\tcountry", *big5.ITEMS])
CONTENT = {
    "big5/data.csv": "\r\n".join([BIG5_HEADER, *map(big5_row, [2, 0, 3, 4]), ""]).encode(),
    "gas/HT_Sensor_dataset.dat": (
        b"id time      R1 R2 R3 R4 R5 R6 R7 R8 Temp. Humidity\n"
        b"0  -0.5  1  2  3  4  5  6  7  8  26.1  59.2  \n"
        b"1  0.25  8  7  6  5  4  3  2  1  25.0  50.0  \n"
    ),
    "gas/HT_Sensor_metadata.dat": (
        b"id\tdate\t\tclass\tt0\tdt\n0\t01-02-15\tbanana\t1.5\t1.0 \n1\t01-03-15\twine\t2.5\t0.5 \n"
    ),
    "grid/Data_for_UCI_named.csv": (
        b"tau1,tau2,tau3,tau4,p1,p2,p3,p4,g1,g2,g3,g4,stab,stabf\r\n"
        b"1,2,3,4,5,6,7,8,9,10,11,12,0.5,unstable\r\n1,2,3,4,5,6,7,8,9,10,11,12,-0.5,stable\r\n"
    ),
    "mnist/train-images-idx3-ubyte.gz": idx([2051, 2, 28, 28], [255] * 784 + [0] * 784),
    "mnist/train-labels-idx1-ubyte.gz": idx([2049, 2], [7, 1]),
    "mnist/t10k-images-idx3-ubyte.gz": idx([2051, 1, 28, 28], [51] * 784),
    "mnist/t10k-labels-idx1-ubyte.gz": idx([2049, 1], [4]),
}
CONTENT |= {f"fashion-{path}": content for path, content in CONTENT.items() if "mnist" in path}
GRID, SPAM, BANK = "grid/Data_for_UCI_named.csv", "spam/spambase.data", "bank/bank-full.csv"
GAS_INNER = {
    "__MACOSX/._HT_Sensor_dataset.dat": b"junk",
    "HT_Sensor_dataset.dat": CONTENT["gas/HT_Sensor_dataset.dat"],
}
PAGES = {
    "/_rawdata/BIG5.zip": zipped(
        {"BIG5/codebook.txt": "", "BIG5/data.csv": CONTENT["big5/data.csv"]}
    ),
    "/static/public/362/gas+sensors+for+home+activity+monitoring.zip": zipped(
        {
            "HT_Sensor_metadata.dat": CONTENT["gas/HT_Sensor_metadata.dat"],
            "HT_Sensor_dataset.zip": zipped(GAS_INNER),
        }
    ),
    "/static/public/471/electrical+grid+stability+simulated+data.zip": zipped(
        {"Data_for_UCI_named.csv": CONTENT[GRID]}
    ),
    # Only the second of mnist's hosts answers.
    **{f"/cvdf-datasets/{path}": content for path, content in CONTENT.items() if "mnist" in path},
    **{
        f"/zalandoresearch/fashion-mnist/raw/master/data/{path.replace('-mnist', '')}": content
        for path, content in CONTENT.items()
        if "fashion" in path
    },
}
FAULTS = {
    "cut": "IncompleteRead",
    "corrupt": "decompressing|CRC",
    "html": "not a zip file",
    "other file": "checksum is wrong",
    "no member": "holds no Data_for_UCI_named.csv",
    "busy": "503",
    "stalled": "timed out",
}


class Publisher(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests += 1
        fault = self.server.faults.pop(0) if self.server.faults else None
        if fault == "stalled":
            return time.sleep(1.5)
        if fault == "busy" or self.path not in self.server.pages:
            return self.send_error(503 if fault else 404)
        page = self.server.pages[self.path]
        body = {
            "corrupt": page[:60] + bytes(8) + page[68:],
            "html": b"<html>Down for maintenance</html>",
            "other file": zipped({"Data_for_UCI_named.csv": "a,b\n"}),
            "no member": zipped({"readme.txt": ""}),
        }.get(fault, page)
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        return self.wfile.write(body[:50] if fault == "cut" else body)


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), Publisher) as server:
        server.pages, server.faults, server.requests = PAGES, [], 0
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def served(path, server):
    """The real entry, with the test server in the place of each host."""
    pages = (urlparse(url).path for url in FILES[path].urls)
    urls = tuple(f"http://127.0.0.1:{server.server_port}{page}" for page in pages)
    return replace(FILES[path], urls=urls, installed=None)


def local(path, server):
    """The same, with the checks of the small content."""
    file, checksum = served(path, server), hashlib.sha256(CONTENT[path]).hexdigest()
    return replace(file, sha256=file.sha256 and checksum, lines=file.lines and 3)


def fetched(content, folder, file):
    """What `fetch` makes of this content in a mirror."""
    (folder / file.path).parent.mkdir(exist_ok=True)
    (folder / file.path).write_bytes(content)
    return fetch(replace(file, urls=(), installed=None), folder / "raw", folder).read_bytes()


@pytest.mark.parametrize(
    ("source", "labels", "first_row"),
    [
        ("big5", [0, 1, 3], [2] * 50),
        ("gas", [1, 2], [*range(1, 9), 26.1, 59.2]),
        ("grid", [1, 0], [1, 2, 3, 4, 6, 7, 8, 9, 10, 11, 12]),
        ("mnist", [7, 1, 4], [1] * 256),
        ("fashion-mnist", [7, 1, 4], [1] * 784),
    ],
)
def test_each_archive_is_fetched_and_read(server, tmp_path, source, labels, first_row):
    for file in SOURCES.find(source).files:
        assert fetch(local(file.path, server), tmp_path).read_bytes() == CONTENT[file.path]
    table = SOURCES.find(source)().table(tmp_path, None)
    assert table.y.tolist() == labels
    np.testing.assert_allclose(table.x[0], first_row, rtol=1e-6)


@pytest.mark.parametrize("fault", FAULTS)
def test_a_bad_reply_is_retried(server, tmp_path, fault):
    server.faults = [fault]
    assert fetch(local(GRID, server), tmp_path, timeout=1, pause=0).read_bytes() == CONTENT[GRID]
    assert server.requests == 2


@pytest.mark.parametrize("fault", FAULTS)
def test_giving_up_leaves_no_file_and_says_what_to_do(server, tmp_path, fault):
    server.faults, file = [fault], local(GRID, server)
    with pytest.raises(TafaError, match=FAULTS[fault]) as caught:
        fetch(file, tmp_path / "raw", tmp_path / "mirror", attempts=1, timeout=1)
    assert f"Download {file.urls[0]}" in str(caught.value)
    assert f"save it as {tmp_path / 'mirror' / GRID}" in str(caught.value)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("mirrored", "requests"),
    [(CONTENT[GRID], 0), (CONTENT[GRID].replace(b"\r", b""), 0), (CONTENT[GRID][:-9], 1)],
)
def test_the_mirror_comes_first_unless_its_copy_is_wrong(server, tmp_path, mirrored, requests):
    (tmp_path / "mirror/grid").mkdir(parents=True)
    (tmp_path / "mirror" / GRID).write_bytes(mirrored)
    fetch(local(GRID, server), tmp_path / "raw", tmp_path / "mirror")
    assert server.requests == requests
    assert len(SOURCES.find("grid")().table(tmp_path / "raw", None).y) == 2


def test_an_installed_copy_comes_before_a_download(server, tmp_path):
    (installed := tmp_path / "installed.csv").write_bytes(CONTENT[GRID])
    file = replace(local(GRID, server), installed=str(installed))
    assert (fetch(file, tmp_path / "raw").read_bytes(), server.requests) == (CONTENT[GRID], 0)


TEXTS = b"a,b\n1,2\n", b"a,b\n1,2", b"a,b\r\n1,2\r\n", b"a,b\r\n1,2"


@pytest.mark.parametrize("published", TEXTS)
@pytest.mark.parametrize("path", ["table.csv", "table.csv.gz"])
def test_a_copy_with_other_line_ends_or_packing_is_the_same_file(tmp_path, path, published):
    file = RemoteFile(path, (), sha256=hashlib.sha256(published).hexdigest())
    unpack = gzip.decompress if path.endswith(".gz") else bytes
    for text in (*TEXTS, b"a,b\r\n1,2\n"):
        for copy in (text, gzip.compress(text)):
            assert unpack(fetched(copy, tmp_path, file)) == text
    for other in (b"a,b\n1,3\n", b"a,b\n1,", b"a,b1,2\n", b"a,b\n\n1,2\n"):
        with pytest.raises(TafaError, match="checksum is wrong"):
            fetched(other, tmp_path, file)


def test_a_binary_file_has_no_line_ends(tmp_path):
    file = RemoteFile("labels", (), sha256=hashlib.sha256(b"\0\n\n").hexdigest())
    with pytest.raises(TafaError, match="checksum is wrong"):
        fetched(b"\0\r\n\r\n", tmp_path, file)


def test_a_part_of_the_gas_file_does_not_pass_for_it(server, tmp_path):
    path = "gas/HT_Sensor_dataset.dat"
    with pytest.raises(TafaError, match="3 lines instead of 928,992"):
        fetch(replace(local(path, server), lines=FILES[path].lines), tmp_path, attempts=1)


def test_the_real_files_match_their_checksums(mirror, tmp_path):
    for file in FILES.values():
        if file.sha256 and not file.installed:
            copy = fetch(replace(file, urls=()), tmp_path, mirror)
            assert copy.read_bytes() == (mirror / file.path).read_bytes()


def test_mnist_passes_when_it_is_packed_anew(mirror, tmp_path):
    for path in (path for path in FILES if path.startswith("mnist/")):
        copy = gzip.compress(gzip.decompress((mirror / path).read_bytes()), 0)
        assert fetched(copy, tmp_path, FILES[path]) == copy


def as_published(mirror):
    """The mirror's files, with the known differences from the publishers' undone."""
    files = {path: (mirror / path).read_bytes() for path in FILES if (mirror / path).exists()}
    files[SPAM] = files[SPAM].rstrip() + b"\r\n"
    if b";" not in files[BANK]:
        lines = files[BANK].lower().replace(b"\r", b"").replace(b",", b";")
        files[BANK] = re.sub(rb"[a-z][a-z.-]*", rb'"\g<0>"', lines)
    return files


def publishers_pages(files):
    def beside(folder, inside=""):
        paths = (path for path in files if path.startswith(f"{folder}/"))
        return {inside + path.partition("/")[2]: files[path] for path in paths}

    archives = {
        "45/heart+disease": beside("heart") | {"costs/heart-disease.cost": ""},
        "59/letter+recognition": beside("letter"),
        "94/spambase": beside("spam") | {"spambase.names": ""},
        "102/thyroid+disease": beside("thyroid") | {"costs/ann-thyroid.cost": ""},
        "146/statlog+landsat+satellite": beside("satimage"),
        "222/bank+marketing": {
            "bank-additional.zip": zipped({"bank-additional/bank-additional-full.csv": ""}),
            "bank.zip": zipped(beside("bank") | {"bank.csv": ""}),
        },
        "362/gas+sensors+for+home+activity+monitoring": {
            "HT_Sensor_metadata.dat": files["gas/HT_Sensor_metadata.dat"],
            "HT_Sensor_dataset.zip": zipped(GAS_INNER),
        },
        "471/electrical+grid+stability+simulated+data": beside("grid"),
    }
    unpacked = "ckd covertype dermatology mnist pendigits physionet soybean splice"
    plain = (path for folder in unpacked.split() for path in beside(folder, f"{folder}/"))
    return {
        **{f"/static/public/{name}.zip": zipped(members) for name, members in archives.items()},
        "/static/public/890/data.csv": files["actg/AIDS_Classification.csv"],
        "/_rawdata/BIG5.zip": zipped(beside("big5", "BIG5/")),
        "/ageron/data/raw/main/housing.tgz": tarred(beside("regression", "housing/")),
        **{urlparse(FILES[path].urls[0]).path: files[path] for path in plain},
    }


def test_each_real_file_is_downloaded_from_its_archive(server, mirror, tmp_path):
    """The full gas table and fashion-mnist are too large, so their small stand-ins must do."""
    files = as_published(mirror)
    server.pages = publishers_pages(files)
    for path, file in FILES.items():
        if file.urls and file.sha256 and not file.installed:
            assert fetch(served(path, server), tmp_path, attempts=1).read_bytes() == files[path]
    for name, path in {"spam": SPAM, "bank": BANK}.items():
        assert hashlib.sha256(files[path]).hexdigest() == FILES[path].sha256
        tables = (SOURCES.find(name)().cases(folder) for folder in (tmp_path, mirror))
        assert all(ours.equals(mirrored) for ours, mirrored in zip(*tables, strict=True))
