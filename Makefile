PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check

.PHONY: demo test test-quick lint programs benchmark benchmark-netgraph

demo: $(VENV)/.product
	$(BIN)/superspine plan examples/prometheus.yaml --out plan

test: lint programs
	$(BIN)/pytest -n auto

test-quick: lint
	$(BIN)/pytest -n auto -m "not slow"

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

programs:
	sh scripts/install-programs.sh

benchmark: $(VENV)/.dev
	$(BIN)/python benchmarks/planning.py

# NetGraph gets an environment of its own, as it is no dependency of Superspine.
benchmark-netgraph: $(VENV)/.dev
	$(PYTHON) -m venv .tools/netgraph
	.tools/netgraph/bin/pip install --quiet 'ngraph==0.24.*'
	$(BIN)/python benchmarks/netgraph.py .tools/netgraph/bin/python

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.product: pyproject.toml constraints.txt | $(BIN)/python
	$(PIP) -c constraints.txt -e .
	touch $@

$(VENV)/.dev: pyproject.toml constraints.txt | $(BIN)/python
	$(PIP) -c constraints.txt -e '.[dev]'
	touch $@
