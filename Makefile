PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test test-pretrained lint benchmark

demo: .venv/.installed
	$(BIN)/structlearn demo

test: .venv/.installed-test
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile

test-pretrained: .venv/.installed-test-pretrained
	$(BIN)/pytest tests/pretrained

lint: .venv/.installed-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

benchmark: .venv/.installed-benchmark
	$(BIN)/python -m benchmarks $(CASES)

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	@touch $@

.venv/.installed-%: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable ".[$*]"
	@touch $@ .venv/.installed
