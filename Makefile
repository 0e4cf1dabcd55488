PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test lint clean

run: .venv/.runtime
	$(BIN)/zappy serve $(ARGS)

test: .venv/.dev
	$(BIN)/python -m twisted.trial -j2 tests

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

clean:
	rm -rf .venv build dist *.egg-info _trial_temp*

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.runtime: pyproject.toml setup.py | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/.dev: pyproject.toml setup.py | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	touch $@ .venv/.runtime
