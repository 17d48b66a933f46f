PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
READY := $(VENV)/.installed
RSCRIPT ?= Rscript
PEERS ?= .venv-peers

.PHONY: install demo test lint check-installs bench calibration accuracy
.DELETE_ON_ERROR:

install: $(READY)

$(READY): pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --editable ".[dev]"
	$(BIN)/python -m compileall -q relspace_cli
	touch $@

demo: $(READY)
	$(BIN)/relspace run configs/demo-cohort.yaml
	$(BIN)/relspace run configs/demo-panel.yaml

test: $(READY)
	$(BIN)/python -m pytest --numprocesses 2

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

check-installs:
	.ci/check-installs $(or $(PYTHONS),$(PYTHON))

include configs/paper/paper.mk

# The peers get an environment of their own. SubDisc and VIKAMINE also need a Java runtime.
$(PEERS)/.installed: benchmarks/peers/requirements.txt
	@java -version 2>/dev/null || { echo "The peers need Java, such as default-jre-headless."; exit 2; }
	$(PYTHON) -m venv $(PEERS)
	$(PEERS)/bin/python -m pip install --quiet --requirement $<
	touch $@

bench: $(READY) $(PEERS)/.installed
	@test -d "$(DATA)" || { echo "Run make bench DATA=FOLDER; see docs/speed.md."; exit 2; }
	$(BIN)/python -m benchmarks.default_runs $(DATA) $(if $(EARLIER),--earlier $(EARLIER))
	$(BIN)/python -m benchmarks.rules_peers $(DATA) --peers $(PEERS)/bin/python
	$(BIN)/python -m benchmarks.rules_speed $(DATA) --peers $(PEERS)/bin/python
	$(BIN)/python -m benchmarks.rules_exact $(DATA) --peers $(PEERS)/bin/python
	$(BIN)/python -m benchmarks.panel_speed $(DATA) $(if $(EARLIER),--earlier $(EARLIER))
	$(BIN)/python -m benchmarks.every_command --peers $(PEERS)/bin/python
	$(BIN)/python -m benchmarks.every_outcome
	$(BIN)/python -m benchmarks.input_speed
	$(BIN)/python -m benchmarks.more_cores

calibration: $(READY)
	@$(RSCRIPT) -e 'library(partykit); library(coin)' 2>/dev/null || { echo "ctree needs R with partykit and coin."; exit 2; }
	$(BIN)/python -m benchmarks.calibration --r $(RSCRIPT)
	$(BIN)/python -m benchmarks.verdict_calibration
	$(BIN)/python -m benchmarks.screening_calibration
	$(BIN)/python -m benchmarks.panel_calibration

accuracy: $(READY)
	@test -d "$(DATA)" || { echo "Run make accuracy DATA=FOLDER; see docs/accuracy.md."; exit 2; }
	$(BIN)/python -m benchmarks.rules_prediction $(DATA)
	$(BIN)/python -m benchmarks.panel_accuracy $(DATA) --seeds 2
	$(BIN)/python -m benchmarks.effects_agreement
