"""Runs the examples of the README and the docs, each page's in turn in an empty folder."""

import os
import re
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.manual import PAGES, ROOT, blocks
from tests.warm_start import CLIENT

BIN = Path(sys.executable).parent
# Commands that run the study, the tests or an install are only planned.
DRY = {r"^make ": f"make -n -C '{ROOT}' ", r"^pip ": "echo "}
# test_joining.py runs torch.md, from a wheel.
WITH_EXAMPLES = [x for x in PAGES if blocks(x, "(?:sh|python)") and x.name != "torch.md"]


@pytest.mark.parametrize("page", WITH_EXAMPLES, ids=lambda page: page.name)
def test_the_commands_and_then_the_python_examples_run(page, tmp_path, request, monkeypatch):
    if blocks(page, "sh"):
        run_commands(page, tmp_path, request)
    (tmp_path / "example.py").write_text("\n".join(blocks(page, "python")), encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    runpy.run_path("example.py", run_name="__main__")


def run_commands(page, tmp_path, request):
    warm_start = request.getfixturevalue("warm_start")
    script = "\n".join(blocks(page, "sh"))
    tables = "heart/processed.cleveland.data", "physionet/physionet.csv", "soybean/soybean.arff"
    for data in map(Path, tables):
        if data.name in script:
            shutil.copy(request.getfixturevalue("mirror") / data, tmp_path)
    if (prices := page.with_suffix("") / "prices.csv").exists():
        shutil.copy(prices, tmp_path)
    for name in ("Snakefile", "config.yaml", "workflow", "profiles", "envs"):
        (tmp_path / name).symlink_to(ROOT / name)
    # The README's command plans the whole study, and the others a small one.
    size = "" if page.name == "README.md" else "--configfile workflow/presets/smoke.yaml"
    dry_run = f"snakemake --quiet rules progress {size} --dry-run"
    script = script.replace(" --dry-run", "").replace(".venv/bin/snakemake", dry_run)
    for pattern, planned in DRY.items():
        script = re.sub(pattern, planned, script, flags=re.M)
    (tmp_path / "sitecustomize.py").write_text(CLIENT)
    environment = {"PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}", "PYTHONPATH": str(tmp_path)}
    environment["WARM_START"] = "" if page.name == "README.md" else warm_start
    subprocess.run(["bash", "-ec", script], cwd=tmp_path, env=os.environ | environment, check=True)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
