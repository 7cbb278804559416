"""The downloaders, against a server on localhost that has the publishers' archive layouts."""

import gzip
import hashlib
import io
import shutil
import threading
import time
import zipfile
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import urlparse

import numpy as np
import pytest

from tafa.core import TafaError
from tafa.data.datasets import SOURCES, big5
from tafa.data.download import fetch

FILES = {file.path: file for name in SOURCES.builtin for file in SOURCES.find(name).files}


def zipped(members):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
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
GRID = "grid/Data_for_UCI_named.csv"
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
        if fault == "busy" or self.path not in PAGES:
            return self.send_error(503 if fault else 404)
        page = PAGES[self.path]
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
        server.faults, server.requests = [], 0
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def local(path, server):
    """The real entry, with the test server's address and the checks of the small content."""
    file, content = FILES[path], CONTENT[path]
    plain = content if path.endswith(".gz") else content.replace(b"\r\n", b"\n")
    return replace(
        file,
        urls=tuple(f"http://127.0.0.1:{server.server_port}{urlparse(u).path}" for u in file.urls),
        sha256=file.sha256 and hashlib.sha256(plain).hexdigest(),
        lines=file.lines and 3,
    )


@pytest.mark.parametrize(
    ("source", "labels", "first_row"),
    [
        ("big5", [0, 1, 3], [2] * 50),
        ("gas", [1, 2], [*range(1, 9), 26.1, 59.2]),
        ("grid", [1, 0], [1, 2, 3, 4, 6, 7, 8, 9, 10, 11, 12]),
        ("mnist", [7, 1, 4], [1] * 256),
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


def test_a_tar_archive_is_unpacked(server, tmp_path, monkeypatch):
    path, content = "regression/housing.csv", b"rooms,median_house_value\n3,1000\n"
    (tmp_path / "housing").mkdir()
    (tmp_path / "housing/housing.csv").write_bytes(content)
    archive = Path(shutil.make_archive(tmp_path / "packed", "gztar", tmp_path, "housing"))
    monkeypatch.setitem(CONTENT, path, content)
    monkeypatch.setitem(PAGES, urlparse(FILES[path].urls[0]).path, archive.read_bytes())
    assert fetch(local(path, server), tmp_path / "raw").read_bytes() == content


def test_a_part_of_the_gas_file_does_not_pass_for_it(server, tmp_path):
    path = "gas/HT_Sensor_dataset.dat"
    with pytest.raises(TafaError, match="3 lines instead of 928,992"):
        fetch(replace(local(path, server), lines=FILES[path].lines), tmp_path, attempts=1)


def test_the_real_files_match_their_checksums(mirror, tmp_path):
    for file in FILES.values():
        if file.sha256 and not file.installed:
            copy = fetch(replace(file, urls=()), tmp_path, mirror)
            assert copy.read_bytes() == (mirror / file.path).read_bytes()
