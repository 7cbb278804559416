"""What a fit says if a library cannot be imported. installed.sh tries a real installation."""

import subprocess
import sys

import pytest

from tafa.core import TafaError
from tafa.methods import registry
from tests import problems

WITHOUT_TORCH = """
import sys

sys.modules["torch"] = None

import numpy as np

from tafa.core import Setup, TafaError
from tafa.data.datasets import DataSettings, load_dataset
from tafa.methods import registry
from tafa.predictors import PREDICTORS

assert registry.builtin_names() and PREDICTORS.builtin  # which imports them all
problem = load_dataset(DataSettings("cube", rows=200), None, 0).problem
rng = np.random.default_rng(0)
setup = Setup(problem, PREDICTORS.find("cube-bayes")().fit(problem, rng))
for name in sys.argv[1:]:
    try:
        if name in PREDICTORS.builtin:
            PREDICTORS.find(name)().fit(problem, rng)
        else:
            registry.fit(registry.create(name), setup, 0.1)
    except TafaError as error:
        print(error)
"""


def test_without_torch_every_plugin_imports_and_those_that_need_it_say_so():
    names = "mlp", "cae", "ddt", "dime", "eddi", "gdfs", "jafa", "ol", "planner", "sefa", "sympol"
    said = subprocess.check_output([sys.executable, "-c", WITHOUT_TORCH, *names], text=True)
    assert said.count("pip install torch") == len(names), said


def test_lightgbm_without_openmp_says_what_to_install(tmp_path, monkeypatch):
    setup = problems.switch()
    (tmp_path / "lightgbm.py").write_text("raise OSError('Library not loaded: libomp.dylib')")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "lightgbm", raising=False)
    with pytest.raises(TafaError, match=r"libomp\.dylib.*brew install libomp"):
        registry.fit(registry.create("static-boosted"), setup, 0.1)
