"""Puts the same requests to Python, to an exported module and to a server, and compares them."""

import json
import re
import subprocess
import sys
from contextlib import contextmanager
from http.client import HTTPConnection
from pathlib import Path

import numpy as np
import pandas as pd

from tafa.core import TafaError
from tafa.serve.requests import answer_to, as_problem

TOLERANCE = 1e-5  # of a probability, or of a prediction in units of the target's spread
MARKUP = "</script><!--<b>&amp;"


def table(rows=240, seed=0):
    """Return a column of each kind that can be read, a label, and the number behind it."""
    rng = np.random.default_rng(seed)
    weight, share, dose, day, hour, stay = rng.normal(size=(6, rows))
    grade, sign, flag = (rng.integers(count, size=rows) for count in (3, 3, 2))
    towns = [f"town {n % 14}" if n % 5 else f"farm {n}" for n in range(rows)]
    x = pd.DataFrame(
        {
            "weight": [f"{70 + 10 * each:.1f} kg" for each in weight],
            "share": [f"{50 + 10 * each:.0f}%" for each in share],
            "dose": np.where(rng.random(rows) < 0.15, np.nan, np.exp(dose).round(2)),
            "day": pd.Timestamp("2024-06-01") + pd.to_timedelta((40 * day).round(), "D"),
            "hour": [f"{12 + 2 * each:.0f}:30" for each in hour],
            "stay": pd.to_timedelta((50 + 9 * stay).round(), "h"),
            "grade": pd.Categorical.from_codes(grade, ["low", "mid", "high"], ordered=True),
            MARKUP: np.array(["<i>no</i>", "yes", 'Größe "x"'])[sign],
            "__proto__": flag == 1,
            "town": towns,
            "code": rng.choice([1, 2, 5], rows),
        }
    )
    risk = 1.5 * weight + np.where(sign == 1, 2 * share, day) + 0.7 * dose + grade - 1 + flag
    return x, np.array(["well", "ill", MARKUP])[np.digitize(risk, [0, 2])], 100 + 20 * risk


def as_json(frame):
    """Return each row as a client would send it."""
    spans = {name: frame[name].astype(str) for name in frame.select_dtypes("timedelta")}
    return json.loads(
        frame.assign(**spans).to_json(orient="records", date_format="iso", double_precision=15)
    )


def in_python(model, request):
    try:
        return answer_to(model, json.dumps(request).encode())
    except TafaError as error:
        return as_problem(error)


def interview(model, row, **start):
    """Return each request of a case that gives what is ordered, with Python's answer to it."""
    steps, results = [], {}
    while not steps or not steps[-1][1]["done"]:
        request = {"results": results, **start}
        steps.append((request, answer := answer_to(model, json.dumps(request).encode())))
        results = results | {name: row[name] for name in answer["order"]}
    return steps


def in_node(*jobs):
    """Each job is a module's path and some requests. Return its answers, and their seconds."""
    command = "node", Path(__file__).with_name("steps.mjs")
    return json.loads(
        subprocess.check_output(command, input=json.dumps(jobs, default=str).encode())
    )


@contextmanager
def server(path, *flags, log=None):
    """Run `tafa serve` on a free port of the loopback, and yield that port."""
    command = Path(sys.executable).with_name("tafa"), "serve", path, "--port", "0", *flags
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=log, text=True) as process:
        try:
            yield int(re.search(r"http://127\.0\.0\.1:(\d+)/", process.stdout.readline())[1])
        finally:
            process.terminate()
            if log:
                log.write(process.stdout.read())


def over_http(port, path, request=None):
    """Return the status and the JSON of the answer. With a request it is a POST."""
    connection = HTTPConnection("127.0.0.1", port, timeout=60)
    body = request if isinstance(request, bytes | None) else json.dumps(request)
    connection.request("GET" if request is None else "POST", path, body)
    with connection.getresponse() as response:
        return response.status, json.load(response)


def gap(ours, theirs, scale=1.0):
    """Return the largest difference of two answers' numbers, or infinity if anything else differs.

    A figure in a reason may be rounded the other way, so the reasons are left to the caller.
    """
    numbers, rests = [], []
    for answer in (ours, theirs):
        rest, own = answer | {"reason": None}, []
        if answer.get("probabilities"):
            rest["probabilities"] = labels = sorted(answer["probabilities"])
            own = [answer["probabilities"][label] for label in labels]
        elif "prediction" in answer:
            own = np.divide([rest.pop("prediction"), *(rest.pop("interval") or ())], scale)
        numbers.append(own)
        rests.append(rest)
    if rests[0] != rests[1] or len(numbers[0]) != len(numbers[1]):
        return np.inf
    return float(np.abs(np.subtract(*numbers)).max(initial=0))
