PYTHON ?= python3
BIN := .venv/bin
WORKERS ?= --numprocesses 2 --dist loadfile

.PHONY: install demo test test-slow lint

install: .venv/.installed

.venv/.installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable ".[dev]"
	touch $@

demo: install
	$(BIN)/hf-dynpl demo

test: install
	$(BIN)/python -m pytest -m "not slow" $(WORKERS)

test-slow: install
	$(BIN)/python -m pytest $(WORKERS)

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
