#!/usr/bin/env bash
# Installs the last commit into the given empty environment, twice, and uses it from elsewhere.
# It has no extras, so the default must do without torch.
set -euo pipefail
root=$(git rev-parse --show-toplevel)
bin=$(cd "$1/bin" && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
export NUMBA_CACHE_DIR="$work/kernels"
unset PYTHONPATH

use() {
    "$bin/python" - <<'END'
import sys
from importlib import metadata, util

import numpy as np
import pandas as pd

import tafa

assert tafa.__file__.startswith(sys.prefix), tafa.__file__
assert metadata.version("tafa") == tafa.__version__
assert util.find_spec("torch") is None
x = pd.DataFrame(np.random.default_rng(0).normal(size=(300, 3)), columns=["a", "b", "c"])
y = np.where(x["a"] > 0, "high", "low")
model = tafa.AcquisitionClassifier(lam=0.05, random_state=0).fit(x, y)
model.save("model.tafa")
assert (tafa.load("model.tafa").predict(x) == y).mean() > 0.9
x.assign(y=y).to_csv("cases.csv", index=False)
END
    "$bin/tafa" predict model.tafa cases.csv --drop y -o answers.csv
    test "$(wc -l <answers.csv)" -eq 301
}

# The module, the form's script and the server must all give the model's answer.
use_the_three_doors() {
    "$bin/tafa" export model.tafa -o model.mjs
    "$bin/tafa" export model.tafa -o form.html
    if "$bin/tafa" serve model.tafa 2>error.txt; then
        exit 1
    fi
    grep -F 'pip install fastapi uvicorn' error.txt
    "$bin/pip" install --quiet "$(echo tafa-*.whl)[serve]"
    "$bin/python" - <<'END'
import json
import re
import subprocess
import sys
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

request, fetch = '{"results": {"a": 2}}', build_opener(ProxyHandler({})).open
script = re.search(r'<script type="module">(.*)new Form', Path("form.html").read_text("utf-8"), re.S)
answers = []
for start in ('import { step } from "./model.mjs";', script[1]):
    code = f"{start} console.log(JSON.stringify(step({request})));"
    answers.append(subprocess.check_output(["node", "--input-type=module"], input=code.encode()))
command = Path(sys.executable).with_name("tafa"), "serve", "model.tafa", "--port", "0"
with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
    try:
        address = re.search(r"http://\S+", server.stdout.readline())[0]
        assert b"new Form(" in fetch(address).read()
        answers.append(fetch(f"{address}step", request.encode()).read())
    finally:
        server.terminate()
assert [json.loads(answer)["prediction"] for answer in answers] == ["high"] * 3, answers
END
}

"$bin/pip" wheel --quiet --no-deps "git+file://$root"
"$bin/pip" install --quiet tafa-*.whl
use
use_the_three_doors
"$bin/tafa" fit cases.csv --target y --method static --predictor gaussian --report report.html -o model.tafa
grep -q '<svg' report.html
if "$bin/tafa" fit cases.csv --target y --method dime --predictor gaussian -o dime.tafa 2>error.txt; then
    exit 1
fi
grep -F 'pip install torch' error.txt
"$bin/python" -c 'from tafa.study.planning.identities import as_stored; as_stored("", "")'
"$bin/pip" install --quiet pytest
"$bin/python" -c 'from tafa.testing import Contract'

"$bin/pip" uninstall --quiet --yes tafa
"$bin/pip" install --quiet "git+file://$root"
use
