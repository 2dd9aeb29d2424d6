PYTHON ?= python3
BIN := .venv/bin
# Python compiles what it imports, which is a fifth of what pip would.
INSTALL := $(BIN)/pip install --quiet --no-compile --constraint requirements.lock

.PHONY: install demo test check triton lock

install: .venv/serving

# The demo keeps its store inside the clone, apart from real data, and downloads no OCR model.
demo: .venv/serving
	RUMORWATCH_HOME="$${RUMORWATCH_HOME:-.demo}" RUMORWATCH_OCR="$${RUMORWATCH_OCR:-msrd}" \
		exec $(BIN)/rumorwatch up --demo

# NVIDIA builds Triton for Linux alone. Elsewhere its tests are skipped.
test: .venv/testing $(if $(filter Linux,$(shell uname -s)),.venv-triton/installed)
	command -v chromium > /dev/null || $(BIN)/playwright install chromium
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadfile

check: .venv/testing
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-cache
	$(BIN)/mypy
	for model in model_repository/*/1/model.py; do $(BIN)/mypy $$model || exit 1; done

triton: .venv-triton/installed
	$(BIN)/python -m ops.local_triton serve

lock: | $(BIN)/pip
	$(BIN)/pip install --quiet uv
	$(BIN)/uv pip compile pyproject.toml --all-extras --universal --python-version 3.11 \
		--no-header --no-annotate --quiet --output-file requirements.lock

$(BIN)/pip:
	$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or newer is needed")'
	$(PYTHON) -m venv .venv

.venv/serving: pyproject.toml requirements.lock | $(BIN)/pip
	$(INSTALL) --editable .
	touch $@

.venv/testing: .venv/serving
	$(INSTALL) --editable '.[train,test]'
	touch $@

.venv-triton/installed: ops/docker/triton/requirements.txt | .venv/serving
	$(BIN)/python -m ops.local_triton install
	touch $@
