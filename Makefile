PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin

.PHONY: demo test test-slow test-oldest test-newest lint notebooks bench models clean

demo: $(VENV)/extra-all,agents
	@$(BIN)/ctxwin demo

test: $(VENV)/extra-dev
	@$(BIN)/python -m pytest -q -n auto -m "not slow"

test-slow: $(VENV)/extra-dev
	@$(BIN)/python -m pytest -q -n auto -m slow

test-oldest: $(VENV)/created
	@PATH="$$PATH:$(abspath $(BIN))" .ci/versions 3.10 -e . -r .ci/oldest.txt

test-newest: $(VENV)/created
	@PATH="$$PATH:$(abspath $(BIN))" .ci/versions 3.13 -e ".[dev]"

lint: $(VENV)/extra-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

notebooks: $(VENV)/extra-dev
	$(BIN)/python notebooks/execute.py

bench: $(VENV)/extra-bench
	@$(BIN)/python -m benchmarks $(if $(DATA),--data "$(DATA)" --write)

models: $(VENV)/created
	@$(BIN)/python scripts/model_windows.py

clean:
	rm -rf $(VENV) dist .hypothesis .import_linter_cache .mypy_cache .pytest_cache .ruff_cache

# uv is here only for speed. It ignores pip's configuration, so pip takes over wherever uv fails.
$(VENV)/created:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 10) and "ctxwin needs Python 3.10 or later: run make PYTHON=/path/to/python")'
	@$(PYTHON) -m venv $(VENV)
	@$(BIN)/python -m pip install -q --disable-pip-version-check uv || true
	@touch $@

$(VENV)/extra-%: pyproject.toml $(VENV)/created
	@echo "Installing ctxwin[$*] into $(VENV) ..."
	@$(BIN)/uv pip install -q --python $(BIN)/python -e ".[$*]" 2>/dev/null \
		|| $(BIN)/python -m pip install -q --disable-pip-version-check -e ".[$*]"
	@touch $@
