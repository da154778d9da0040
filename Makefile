PYTHON ?= python3
EXTRAS ?= dev
# Tests of a live site mostly wait, so this is more than two cores would ask for.
TEST_PROCESSES ?= 4
BIN := .venv/bin
PIP ?= $(BIN)/pip

.PHONY: demo test lint

demo: .venv/installed-base
	$(BIN)/crosscam demo

test: .venv/installed-$(EXTRAS)
	$(BIN)/pytest --numprocesses $(TEST_PROCESSES) --dist loadgroup

lint: .venv/installed-dev,train
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	$(BIN)/mypy

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/installed-%: pyproject.toml | $(BIN)/pip
	$(PIP) install --quiet --editable '.$(if $(filter base,$*),,[$*])'
	touch '$@'
