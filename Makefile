PYTHON ?= python3
BIN := .venv/bin
# uv installs in seconds; the lock file pins what it installs.
INSTALL := $(BIN)/uv pip install --quiet --python $(BIN)/python --compile-bytecode --constraint requirements.lock

.PHONY: run test test-all bench lint lock

run: .venv/has-core
	$(BIN)/paraboost run

test: lint
	$(BIN)/pytest --numprocesses 2 -m "not slow"

test-all: lint
	$(BIN)/pytest

lint: .venv/has-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/snakefmt --check Snakefile workflow

bench: .venv/has-bench
	$(BIN)/python benchmarks/all.py

lock: $(BIN)/uv
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate \
		--extra bench --extra dev --extra praat --extra slurm pyproject.toml --output-file requirements.lock

$(BIN)/uv:
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet uv

.venv/has-core: pyproject.toml requirements.lock | $(BIN)/uv
	$(INSTALL) --editable .
	$(BIN)/python -m compileall -q src
	touch $@

.venv/has-%: pyproject.toml requirements.lock | $(BIN)/uv
	$(INSTALL) --editable '.[$*]'
	$(BIN)/python -m compileall -q src
	touch $@
