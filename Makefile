PYTHON ?= python3
BIN := .venv/bin
SETUP := .venv/.installed
DEV_SETUP := .venv/.installed-dev
JOBS ?= 2

.PHONY: run test test-harnesses lint bench stress screenshots

# Opens the demo, or with DIR=path a project of your own.
run: $(SETUP)
	@if [ -n "$$DIR" ]; then $(BIN)/wipdeck open -- "$$DIR"; else $(BIN)/wipdeck demo; fi

test: $(DEV_SETUP)
	$(BIN)/pytest -q -n $(JOBS)

# Linux only: the real harnesses run in a network namespace that has nothing but loopback.
# Their interfaces lose input on a busy machine, so a test that fails runs once more, alone.
test-harnesses: $(DEV_SETUP)
	scripts/install-harnesses
	scripts/install-trackers
	scripts/isolated $(BIN)/pytest -q -n $(JOBS) -m real \
		|| scripts/isolated $(BIN)/pytest -q -m real --last-failed

lint: $(DEV_SETUP)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(DEV_SETUP)
	scripts/install-peers
	scripts/isolated $(BIN)/python -m benchmarks $(AREAS)

# Linux only, and about an hour long. RUNS=kills picks one.
stress: $(DEV_SETUP)
	for run in $(or $(RUNS),limits hardships kills soak); do \
		scripts/isolated $(BIN)/python -m stress $$run || exit; \
	done

screenshots: $(DEV_SETUP)
	scripts/isolated $(BIN)/python -m screenshots.draw

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "wipdeck needs Python 3.11 or later; try: make PYTHON=python3.13")'
	$(PYTHON) -m venv .venv

$(SETUP): pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -q --disable-pip-version-check -e .
	@touch $@

$(DEV_SETUP): pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -q --disable-pip-version-check -e '.[dev]'
	@touch $@ $(SETUP)
