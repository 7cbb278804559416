"""Builds the study's models that the benchmarks need, measures, prints and saves the ratios."""

import json
import os
import platform
import sys
from dataclasses import asdict

for variable in ("OMP", "OPENBLAS", "MKL", "NUMBA"):
    os.environ[f"{variable}_NUM_THREADS"] = "1"

from benchmarks import deciding, scaling, searching, serving  # noqa: E402
from benchmarks.clinic.run import SUITE as CLINIC  # noqa: E402
from benchmarks.default.run import SUITE as DEFAULT  # noqa: E402
from benchmarks.study import Study  # noqa: E402
from tafa.core.files import write_text  # noqa: E402
from tafa.study.workarounds import drop_stale_kernels  # noqa: E402


def main():
    drop_stale_kernels()
    study = Study()
    if "--no-build" not in sys.argv:
        study.build([*deciding.needs(study), *searching.needs(study)])
    ratios, skipped = [], []
    of_study = *deciding.measures(study), *searching.measures(study)
    for measure in (*of_study, *scaling.measures(), *serving.measures()):
        try:
            for ratio in measure():
                print(ratio, flush=True)
                ratios.append(asdict(ratio) | {"ratio": ratio.value, "met": ratio.met})
        except FileNotFoundError as error:
            print(f"not measured, for lack of {error.filename}")
            skipped.append(error.filename)
    path = study.layout.root / "benchmarks.json"
    content = {"format_version": 1, "machine": platform.machine(), "ratios": ratios}
    write_text(path, json.dumps(content | {"missing": skipped}, indent=2) + "\n")
    print(f"Written to {path}")
    is_good = DEFAULT.run(study.layout.root) & CLINIC.run(study.layout.root)
    return int(not is_good or bool(skipped) or any(ratio["met"] is False for ratio in ratios))


if __name__ == "__main__":
    sys.exit(main())
