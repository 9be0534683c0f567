# Every target sets up what it needs, given only Python 3.11 or later and make. `make` lists them.

PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin
INSTALLED := $(VENV)/.installed
# Passed on to the command, as in: make run ARGS="--port 9000", or make test ARGS="-k erase".
ARGS ?=

PIP := $(BIN)/python -m pip --disable-pip-version-check
PINNED := --quiet --constraint constraints.txt
PROJECT := $(PINNED) --editable '.[dev]'

.DEFAULT_GOAL := help
.PHONY: help install demo run test test-long test-llm test-valkey test-redis lint format bench heads chaos chaos-replicated constraints clean

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / {printf "  make %-17s %s\n", $$1, $$2}' $(MAKEFILE_LIST)

install: $(INSTALLED) ## Install Stillroom and its development tools in .venv

# uv takes a fraction of pip's time, but reads none of pip's settings. So pip does the work where it has been given an
# index of its own, and wherever uv fails.
$(INSTALLED): pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit("Stillroom needs Python 3.11 or later: make PYTHON=python3.12" if sys.version_info < (3, 11) else 0)'
	test -x $(BIN)/pip || $(PYTHON) -m venv $(VENV)
	@echo "Installing Stillroom and its dependencies in $(VENV)..."
	@{ ! $(PIP) config list | grep -Eq '\.(index-url|no-index)=' && $(PIP) install $(PINNED) uv && \
		$(BIN)/uv pip install --python $(BIN)/python $(PROJECT); } || $(PIP) install $(PROJECT)
ifdef PYTHONDONTWRITEBYTECODE
	@# Python may not keep what it compiles, so every process would compile its imports again.
	@$(BIN)/python -m compileall -qq -j0 -x '/tests?/' $(VENV)/lib shared services || true
endif
	@touch $@

demo: install ## Watch an assistant remember, on a temporary stack
	$(BIN)/stillroom demo $(ARGS)

run: install ## Run the whole stack at http://127.0.0.1:8420
	exec $(BIN)/stillroom up $(ARGS)

test: install ## Run the tests, on real stores (about six minutes)
	$(BIN)/python -m pytest --numprocesses 2 --dist loadfile $(ARGS)

test-long: install ## Run the tests that are too slow for `make test`
	$(BIN)/python -m pytest --numprocesses 2 --dist loadfile -m '(slow or long) and not llm' $(ARGS)

test-llm: install ## Run the tests that need a real Ollama
	$(BIN)/python -m pytest -m llm $(ARGS)

test-valkey: install ## Run the tests on Valkey, which it downloads
	server=$$($(BIN)/python -c 'from stillroom import assets; print(assets.conda_program("valkey-server", "valkey-server"))') && \
	STILLROOM_REDIS_SERVER="$$server" $(BIN)/python -m pytest -m 'not long and not llm' $(ARGS)

REDIS_SERVER ?= redis-server
test-redis: install ## Run the tests on the redis-server on PATH (7.0 on Debian 12), or on REDIS_SERVER=PATH
	"$(REDIS_SERVER)" --version
	STILLROOM_REDIS_SERVER="$(REDIS_SERVER)" $(BIN)/python -m pytest -m 'not long and not llm' $(ARGS)

lint: install ## Check style, types and the layering of imports
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

format: install ## Format the code and fix what ruff can
	$(BIN)/ruff check --fix .
	$(BIN)/ruff format .

bench: install ## Measure latency, throughput and memory
	$(BIN)/python -m tests.bench $(ARGS)

heads: install ## Fit the heads to the training sentences again, and score them
	$(BIN)/stillroom heads --out shared/stillroom/heads/weights.npz $(ARGS)

chaos: install ## Kill every part at random under load, and check that nothing is lost
	$(BIN)/python -m tests.chaos $(ARGS)

chaos-replicated: install ## The same with failovers and partitions, on replicated stores (Linux, with iproute2)
	$(BIN)/python -m tests.chaos.replicated $(ARGS)

constraints: install ## Pin the dependencies in constraints.txt again; ARGS=--upgrade takes the newest
	$(BIN)/uv pip compile pyproject.toml --extra dev --universal --python-version 3.11 --no-header --no-annotate \
		--quiet --output-file constraints.txt $(ARGS)

clean: ## Remove .venv and the tools' caches; data and downloads stay
	rm -rf $(VENV) .mypy_cache .ruff_cache .pytest_cache .hypothesis .import_linter_cache .schemathesis build dist
