# Needs only Python 3.11+ and make. Everything is installed under .venv.

PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --constraint constraints.txt
PARALLEL := --numprocesses auto --maxprocesses 4 --dist worksteal
MEASURE := COVERAGE_FILE=$(CURDIR)/.cache/coverage/data $(BIN)/coverage

.PHONY: run test soak versions demo bench lint format proto

run: .venv/installed
	@HYPNOD_WELCOME=$(BIN)/hypnoctl $(BIN)/hypnod

# With COVERAGE=1 it fails if the tests reach under 90% of the lines, counted in every process.
test: .venv/installed-dev
	@$(BIN)/python -m compileall -q client daemon  # Each of hundreds of daemons would otherwise.
ifdef COVERAGE
	@rm -rf .cache/coverage && mkdir -p .cache/coverage
	$(MEASURE) run -m pytest $(PARALLEL)
	@$(MEASURE) combine --quiet
	$(MEASURE) report
else
	$(BIN)/pytest $(PARALLEL)
endif

# The tests of the three promises, at full length: about 45 minutes.
soak: .venv/installed-dev
	SOAK=1 $(BIN)/pytest --numprocesses 3 --dist worksteal -raP tests/robustness

versions: .venv/installed-dev
	scripts/versions.sh

demo: .venv/installed
	@$(BIN)/python examples/demo.py
	@echo
	@$(BIN)/python examples/chat_to_profile.py

# PARTS picks some of them. LOCOMO is a file, and LIVES, BEAM and MEMORA are folders, of chats.
bench: .venv/installed-dev
	$(BIN)/python -m tests.benchmarks $(PARTS) $(if $(LOCOMO),--locomo "$(LOCOMO)") \
		$(if $(LIVES),--lives "$(LIVES)") $(if $(BEAM),--beam "$(BEAM)") \
		$(if $(MEMORA),--memora "$(MEMORA)")

lint: .venv/installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

format: .venv/installed-dev
	$(BIN)/ruff check --fix --exit-zero --quiet
	$(BIN)/ruff format

proto:
	PYTHON=$(PYTHON) scripts/generate.sh

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("hypnod needs Python 3.11+. Try: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/python
	$(PIP) --editable .
	@touch $@

.venv/installed-dev: .venv/installed
	$(PIP) --editable '.[dev]'
	@touch $@
