"""The form, the module and the server: that they agree with Python, and what they take.

`python -m benchmarks.serving [TABLE ...]` runs this part alone. It needs Node.js.
"""

import asyncio
import json
import re
import sys
import time
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.default import scoring
from benchmarks.default.tables import TABLES
from benchmarks.measure import Ratio
from tafa import runtime
from tafa.serve import bundles
from tests.interviews import TOLERANCE, as_json, gap, in_node, interview, server

# Agreement does not depend on how good a model is, so these fits are short.
TRAIN_ROWS, EFFORT, LAM = 1000, 0.3, 0.01
CASES, CLIENTS, REPEATS = 60, 50, 3


def measures(tables=TABLES):
    return [soybean, partial(agreement, tables)]


def agreement(tables):
    title = f"{len(tables)} tables: largest gap of module, server and Python / 1e-5"
    yield Ratio(title, max(map(largest_gap, tables)), TOLERANCE, at_most=1, unit="")


def largest_gap(name):
    """Each step of some test rows, and the end of each against the estimator's own batch."""
    train, test = next(TABLES[name]().splits())
    shuffled = np.random.default_rng(0).permutation
    train = train.rows(shuffled(len(train.y))[:TRAIN_ROWS])
    x = test.x.iloc[shuffled(len(test.y))[:CASES]]
    estimator, _ = scoring.fitted(train, LAM, effort=EFFORT)
    with TemporaryDirectory() as folder:
        model, path, module = _saved(estimator, folder)
        cases = [interview(model, row) for row in as_json(x)]
        requests, answers = zip(*(step for case in cases for step in case), strict=True)
        (node,) = in_node((module, requests))
        with server(path) as port:
            served, _ = _load(port, "/step", requests, 1)
    batch = estimator.acquire(x, probabilities=not test.is_regression).to_dict("records")
    ends = [case[-1][1] for case in cases]
    ours = [*answers, *answers, *ends]
    theirs = [*node["answers"], *served, *map(_as_in_batch, ends, batch)]
    worst = max(map(partial(gap, scale=model.target.scale), ours, theirs))
    print(f"{name}: the largest gap in {len(requests)} steps is {worst:.1e}", flush=True)
    return worst


def soybean():
    """The default on the whole table, and every step of some of its rows."""
    table = TABLES["soybean"]()
    estimator, _ = scoring.fitted(table, None, informative_blanks=False)
    rows = as_json(table.x.sample(CASES, random_state=0))
    with TemporaryDirectory() as folder:
        model, path, module = _saved(estimator, folder)
        size = len(bundles.offline_form(model, "Soybean diseases").encode())
        yield Ratio("soybean: the form / 1 MB", size, 1e6, at_most=1, unit="bytes")

        requests = [request for row in rows for request, _ in interview(model, row)]
        seconds = min(run["seconds"] for run in in_node(*[(module, requests)] * REPEATS))
        yield Ratio("soybean: a step in Node / 2 ms", seconds / len(requests), 2e-3, at_most=1)

        with server(path) as port:
            alone, _ = _load(port, "/step", requests, 1)
            checks = [None] * len(requests)
            turns = [
                (_load(port, "/step", requests, CLIENTS), _load(port, "/health", checks, CLIENTS))
                for _ in range(REPEATS)
            ]
    same = min(sum(map(dict.__eq__, alone, answers)) for (answers, _), _ in turns)
    title = f"soybean: answers to {CLIENTS} clients that are as to one / all"
    yield Ratio(title, same, len(requests), at_least=1, unit="answers")
    rates = (max(rate for _, rate in runs) for runs in zip(*turns, strict=True))
    yield Ratio("soybean: POST /step / GET /health", *rates, at_least=0.5, unit="requests/s")


def _saved(estimator, folder):
    estimator.save(path := Path(folder, "model.tafa"))
    model, module = runtime.load(path), Path(folder, "model.mjs")
    module.write_text(bundles.module(model), "utf-8")
    return model, path, module


def _as_in_batch(answer, row):
    """Return the answer with all that a row of `acquire` also says put in its place."""
    chances = {key[2:]: chance for key, chance in row.items() if key.startswith("p_")}
    own = {key: row[key] for key in ("prediction", "features")}
    return answer | own | {"probabilities": chances or None, "cost": round(row["cost"], 10)}


def _load(port, path, requests, clients):
    """Return the answers, and the requests a second. A request of None is a GET.

    The clients are bare sockets that stay open. A slower client would flatter the ratio.
    """
    waiting, bodies = iter(enumerate(requests)), [b""] * len(requests)

    async def client():
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        for place, request in waiting:
            verb, body = ("GET", "") if request is None else ("POST", json.dumps(request))
            headers = f"Host: localhost\r\nContent-Length: {len(body)}\r\n"
            writer.write(f"{verb} {path} HTTP/1.1\r\n{headers}\r\n{body}".encode())
            length = re.search(rb"content-length: (\d+)", await reader.readuntil(b"\r\n\r\n"))
            bodies[place] = await reader.readexactly(int(length[1]))
        writer.close()

    async def all_at_once():
        await asyncio.gather(*(client() for _ in range(clients)))

    start = time.perf_counter()
    asyncio.run(all_at_once())
    rate = len(requests) / (time.perf_counter() - start)
    return list(map(json.loads, bodies)), rate


if __name__ == "__main__":
    is_good = True
    for measure in measures(sys.argv[1:] or TABLES):
        for ratio in measure():
            print(ratio, flush=True)
            is_good &= ratio.met
    sys.exit(not is_good)
