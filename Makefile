# Each target does its own set-up, in ./.venv, with PyPI's MPICH.

PYTHON ?= python3
BIN := .venv/bin
# For pytest, or JupyterLab:  make test ARGS="-k ring",  make lab ARGS=--no-browser
ARGS ?=

.PHONY: lab test lint clean

lab: .venv/.lab
	$(BIN)/mpikit lab -- $(ARGS)

test: .venv/.test
	@# Every new rank imports the package, which is slow where Python may write no bytecode.
	@$(BIN)/python -m compileall -q mpikit
	CHROMIUM="$$($(BIN)/python tests/provide_chromium.py)" $(BIN)/python -m pytest $(ARGS)

lint: .venv/.test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

clean:
	rm -rf .venv .env-mpich .env-openmpi .mypy_cache .pytest_cache .ruff_cache .hypothesis

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("mpikit needs Python 3.11 or later. Name one:  make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv

.venv/.lab: pyproject.toml | $(BIN)/pip
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable ".[mpich]"
	@touch $@

.venv/.test: pyproject.toml | $(BIN)/pip
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable ".[mpich,test]"
	@touch $@ .venv/.lab
