PYTHON ?= $(or $(shell command -v python$$(cat .python-version)),python3)
DATA ?= ../shared/data
BIN := .venv/$(if $(filter Windows_NT,$(OS)),Scripts,bin)

.PHONY: demo test lint wheels benchmark

demo: .venv/base
	$(BIN)/lipread demo

# The tests start the command hundreds of times, and where Python may not write bytecode it would compile it each time.
# Each worker has one core, and more threads would only spin.
# The camera's tests play video in real time, so they get the machine to themselves.
test: .venv/dev
	$(BIN)/python -m compileall -q src
	OMP_NUM_THREADS=1 $(BIN)/python -m pytest --ignore tests/app/test_talking.py --numprocesses 2 --dist loadfile
	$(BIN)/python -m pytest tests/app/test_talking.py

lint: .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	npx --yes @biomejs/biome@2.6.13 ci --error-on-warnings

wheels: .venv/dev
	$(BIN)/python scripts/check_wheels.py

benchmark: .venv/dev
	$(BIN)/python -m pip install --quiet -r benchmarks/requirements.txt
	$(BIN)/python benchmarks/speed.py $(DATA)

.venv/base: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet -e .
	touch $@

.venv/dev: .venv/base
	$(BIN)/python -m pip install --quiet -e ".[papers,transcribe,talk,dev]"
	touch $@
