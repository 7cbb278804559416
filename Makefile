PYTHON ?= python3
CORES ?= all
TORCH_VERSION ?= 2.13.0
TORCH_CPU_INDEX ?= https://download.pytorch.org/whl/cpu
BIN := .venv/bin
INSTALLED := .venv/installed
JS_TOOLS := node_modules/.package-lock.json

.PHONY: install demo test test-quick test-install test-cluster test-conda lint docs golden unchanged bench publish publish-benchmark figures

# Makes an empty environment in the folder $(1).
define environment
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "tafa needs Python 3.11 or later: make PYTHON=...")'
	$(PYTHON) -m venv $(1)
endef

install: $(INSTALLED)

# On Linux, plain `torch` brings several GB of CUDA libraries, so only a GPU machine gets it.
$(INSTALLED): pyproject.toml
	$(call environment,.venv)
	@if [ "$$(uname)" = Linux ] && ! nvidia-smi >/dev/null 2>&1; then \
		torch="$(BIN)/pip install --no-deps torch==$(TORCH_VERSION)+cpu"; \
		$$torch 2>/dev/null || $$torch --index-url "$(TORCH_CPU_INDEX)"; \
	fi
	$(BIN)/pip install -e ".[test]"
	touch $@

demo: $(INSTALLED)
	$(BIN)/python -m tools.demo_form results/demo
	$(BIN)/snakemake --cores $(CORES) --configfile workflow/presets/demo.yaml

test: $(INSTALLED)
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadscope --no-loadscope-reorder

# A cross-section that compiles few kernels and starts no study. ONLY=tests/test_cli.py picks others.
ONLY ?= $(patsubst %,tests/test_%.py,architecture core auto blanks evaluate measures runtime \
	public_names user_tables price_files values encoding records)
test-quick: $(INSTALLED)
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadscope $(ONLY)

# The last commit, installed from a wheel and from git into an environment without torch.
test-install:
	rm -rf build/install
	$(call environment,build/install)
	tests/installed.sh build/install

# Needs root on Debian or Ubuntu.
test-cluster: $(INSTALLED)
	tests/cluster/with-slurm.sh build/slurm $(BIN)/pytest tests/cluster/test_profiles.py

test-conda: $(INSTALLED)
	$(BIN)/pytest tests/cluster/test_conda.py

# The linter and the type checker of the JavaScript. They need Node.js.
$(JS_TOOLS): package-lock.json
	npm ci --no-audit --no-fund

lint: $(INSTALLED) $(JS_TOOLS)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	npm run --silent lint

# The manual as a site. A broken link is an error.
docs: $(INSTALLED)
	$(BIN)/sphinx-build --quiet --fail-on-warning --fresh-env docs build/site
	@echo Open build/site/index.html

# Records the golden results anew. It refuses those that moved while their fingerprint did not.
golden: $(INSTALLED)
	OMP_NUM_THREADS=1 $(BIN)/python -m tests.golden.record

# Declares that the edits of plug-ins changed no result, so that stored results stay current. It
# refuses if a golden result has moved. CHANGED lists any modules that were changed on purpose.
unchanged: $(INSTALLED)
	OMP_NUM_THREADS=1 $(BIN)/python -m tests.golden.unchanged $(CHANGED)

bench: $(INSTALLED)
	$(BIN)/python -m benchmarks

# Adds the last run's datasets and seeds to results/published/.
publish: $(INSTALLED)
	$(BIN)/python -m tafa.study.publish add results results/published
	for name in benchmarks default clinic; do \
		[ ! -f results/$$name.json ] || cp results/$$name.json results/published/; \
	done
	$(MAKE) figures
	$(BIN)/python -m tools.published

publish-benchmark: $(INSTALLED)
	$(BIN)/python -m tafa.study.publish add results/benchmark results/published/benchmark
	$(MAKE) figures

# Every figure, the report and the manual's tables, from results/published/ alone.
figures: $(INSTALLED)
	$(BIN)/python -m tafa.study.publish draw results/published
	$(BIN)/python -m tafa.study.publish draw results/published/benchmark
	$(BIN)/python -m tools.doc_tables
