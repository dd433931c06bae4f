PYTHON ?= python3
VENV ?= .venv
BIN := $(if $(filter Windows_NT,$(OS)),Scripts,bin)
PY := $(VENV)/$(BIN)/python
COREML := .venv-coreml
TOSA := .venv-tosa
TORCH := torch==2.13.0

.PHONY: lab test lint corpus peers wheel-check networks reference benchmarks tutorials screenshots

lab: $(VENV)/.installed  ## Open JupyterLab on a copy of the tutorials
	mkdir -p build && cd build && "$(abspath $(PY))" -m graphviz_tools lab $(ARGS)

test: $(VENV)/.installed
	$(PY) -m pytest -q $(ARGS)

lint: $(VENV)/.installed node_modules/.package-lock.json
	$(PY) -m ruff check .
	$(PY) -m ruff format --check .
	npx eslint .
	$(PY) -m mypy
	npx tsc

corpus: $(VENV)/.installed  ## Real programs and outside oracles, from ../shared/corpus or $GRAPHVIZ_TOOLS_CORPUS
	$(PY) -m pytest -q -o python_files='corpus_*.py' tests/corpus $(ARGS)

peers: $(VENV)/.torch  ## Ops and gt.compare against torch
	$(PY) -m pytest -q -o python_files='peer_*.py' tests/peers $(ARGS)

wheel-check: $(VENV)/.installed  ## Build the wheel and use it from a clean environment
	$(PY) tools/check_install.py $(ARGS)

networks: $(COREML)/.installed  ## Real networks converted with coremltools, against torch; needs espeak-ng
	$(COREML)/$(BIN)/python -m pytest -q -o python_files='network_*.py' tests/networks $(ARGS)

reference: $(VENV)/.installed $(TOSA)/.installed  ## Generated TOSA graphs against Arm's reference model
	$(PY) -m pytest -q -o python_files='reference_*.py' tests/reference $(ARGS)

benchmarks: $(VENV)/.torch $(COREML)/.installed $(TOSA)/.installed
	$(PY) -m pip install --quiet -e ".[benchmarks]"
	$(PY) -m benchmarks $(ARGS)

tutorials: $(VENV)/.installed  ## Run the tutorials and save their outputs
	$(PY) -m tools.save_tutorials

screenshots: $(VENV)/.installed
	$(PY) -m tools.screenshots

$(VENV)/.installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(PY) -m pip install --quiet -e ".[test,lint]"
	touch $@

$(VENV)/.torch: $(VENV)/.installed
	$(PY) -m pip install --quiet $(TORCH)
	touch $@

$(COREML)/.installed: pyproject.toml tests/networks/requirements.txt
	$(PYTHON) -m venv $(COREML)
	$(COREML)/$(BIN)/python -m pip install --quiet $(TORCH) -r tests/networks/requirements.txt -e .
	$(COREML)/$(BIN)/python -m pip install --quiet --no-deps silero-vad==6.0.0
	touch $@

$(TOSA)/.installed: tests/reference/requirements.txt
	$(PYTHON) -m venv $(TOSA)
	$(TOSA)/$(BIN)/python -m pip install --quiet -r $<
	touch $@

node_modules/.package-lock.json: package-lock.json
	npm ci --no-audit --no-fund
