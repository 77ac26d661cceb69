PYTHON ?= python3
VENV ?= .venv
DRILL := .tools/drill
BIN := $(VENV)/bin
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check

.PHONY: demo test test-quick test-lab test-drill test-all test-frr10 test-netbox lint programs
.PHONY: test-long golden reference benchmark benchmark-drill benchmark-netgraph benchmark-htsim
.PHONY: benchmark-models benchmark-hosts benchmark-checkpoints
.NOTPARALLEL:

demo: $(VENV)/.product
	$(BIN)/superspine plan examples/prometheus.yaml --out plan

test: lint programs
	$(BIN)/pytest -n auto --dist worksteal -m "not lab and not drill and not netbox"

test-all: test test-lab test-drill

test-long:
	LONG=1 $(MAKE) test-all

test-lab: $(VENV)/.dev programs
	$(BIN)/pytest -n 2 --dist worksteal -m "lab and not alone"
	$(BIN)/pytest -m alone

# PyTorch gets an environment of its own: torchft and pyavd need different versions of protobuf.
test-drill: $(DRILL)/.installed programs
	$(DRILL)/bin/pytest tests/lab/test_drill.py tests/lab/test_checkpoints.py -m drill

$(DRILL)/.installed: pyproject.toml constraints-drill.txt
	$(PYTHON) -m venv $(DRILL)
	$(DRILL)/bin/pip install --quiet --disable-pip-version-check -c constraints-drill.txt -e '.[drill]' \
		pytest pytest-rerunfailures psutil hypothesis
	touch $@

test-frr10: $(VENV)/.dev programs .tools/frr10/bgpd
	SUPERSPINE_FRR=$(CURDIR)/.tools/frr10 $(BIN)/pytest -m lab

test-netbox: $(VENV)/.dev
	sh scripts/install-programs.sh postgresql redis-server libpq-dev gcc
	sh scripts/with-netbox.sh $(BIN)/pytest -m netbox

.tools/frr10/bgpd:
	sh scripts/unpack-frr10.sh .tools/frr10

test-quick: lint
	$(BIN)/pytest -n auto --dist worksteal -m "not slow and not lab and not drill and not netbox"

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

golden: $(VENV)/.dev
	$(BIN)/python scripts/golden.py

reference: $(VENV)/.dev
	$(BIN)/python scripts/reference.py

programs:
	sh scripts/install-programs.sh

benchmark: $(VENV)/.dev programs
	$(BIN)/python benchmarks/planning.py
	$(BIN)/python benchmarks/lopsided.py
	$(BIN)/python benchmarks/availability.py
	$(BIN)/python benchmarks/search.py
	$(BIN)/python benchmarks/configs.py
	$(BIN)/python benchmarks/training.py
	$(BIN)/python benchmarks/across_sites.py
	$(BIN)/python benchmarks/explorer.py
	$(BIN)/python benchmarks/monitor.py

benchmark-hosts: $(VENV)/.dev
	$(BIN)/python benchmarks/hosts.py $(DUMPS)

benchmark-drill: $(DRILL)/.installed programs
	$(DRILL)/bin/python benchmarks/drill.py

# NetGraph gets an environment of its own, as it is no dependency of Superspine.
benchmark-netgraph: $(VENV)/.dev
	$(PYTHON) -m venv .tools/netgraph
	.tools/netgraph/bin/pip install --quiet 'ngraph==0.24.*'
	$(BIN)/python benchmarks/netgraph.py .tools/netgraph/bin/python

# So does transformers, which builds each model to count its parameters.
benchmark-models: .tools/models/.installed
	HF_HUB_OFFLINE=1 .tools/models/bin/python benchmarks/models.py $(CONFIGS)

benchmark-checkpoints: .tools/models/.installed
	.tools/models/bin/python benchmarks/checkpoints.py

.tools/models/.installed: pyproject.toml
	$(PYTHON) -m venv .tools/models
	.tools/models/bin/pip install --quiet -e . psutil 'torch==2.13.0' 'transformers==5.27.*' \
		'zstandard==0.26.*'
	touch $@

benchmark-htsim: $(VENV)/.dev
	$(BIN)/python benchmarks/packets.py $(HTSIM) $(SCENARIO)

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.product: pyproject.toml constraints.txt | $(BIN)/python
	$(PIP) -c constraints.txt -e .
	touch $@

$(VENV)/.dev: pyproject.toml constraints.txt | $(BIN)/python
	$(PIP) -c constraints.txt -e '.[dev]'
# The tests start hundreds of processes, which would each compile the source if none may cache it.
	$(BIN)/python -m compileall -q src
	touch $@
