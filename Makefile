PYTHON ?= python3
BIN := .venv/bin
C_SOURCES := $(wildcard zappy/programs/game_clock/library/*.[ch])

.PHONY: demo run test lint clean

demo: .venv/.runtime
	$(BIN)/zappy demo $(ARGS)

run: .venv/.runtime
	$(BIN)/zappy serve $(ARGS)

# The tests start Python hundreds of times. Under PYTHONDONTWRITEBYTECODE each would compile anew.
test: .venv/.dev
	$(BIN)/python -m compileall -q zappy tests
	$(BIN)/python -m twisted.trial -j2 tests

lint: .venv/.dev node_modules
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(CC) -std=gnu11 -O2 -Wall -Wextra -Werror -shared -fPIC -o /dev/null $(filter %.c,$(C_SOURCES))
	$(BIN)/lint-imports
	node_modules/.bin/tsc --checkJs -p tsconfig.json

clean:
	rm -rf .venv node_modules build dist *.egg-info _trial_temp* zappy/programs/game_clock/library/*.so

node_modules: package.json
	npm install --silent --no-package-lock --no-audit --no-fund
	touch $@

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' || \
		{ echo 'Zappy needs Python 3.11 or newer. Name one: make PYTHON=python3.13' >&2; exit 1; }
	$(PYTHON) -m venv .venv

.venv/.runtime: pyproject.toml setup.py $(C_SOURCES) | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/.dev: pyproject.toml setup.py $(C_SOURCES) | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	$(BIN)/python -m pip install --quiet --no-deps --ignore-requires-python 'pettingzoo>=1.25'
	touch $@ .venv/.runtime
