export PATH := $(PATH):$(CURDIR)/.tools/bin
BIN := .venv/bin

.PHONY: run test lint docs screenshots bench soak

run:
	@scripts/setup run
	@scripts/run

test:
	@scripts/setup test
	$(BIN)/pytest -n 2 $(ARGS)

lint:
	@scripts/setup lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

screenshots:
	@scripts/setup test
	$(BIN)/python -m tests.screenshots $(ARGS)

docs:
	@scripts/setup lint
	$(BIN)/python -m tests.test_docs

bench:
	@scripts/setup test
	$(BIN)/python -m benchmarks.daemon
	$(BIN)/python -m benchmarks.app

soak:
	@scripts/setup test
	$(BIN)/python -m tests.soak $(or $(KILLS),200)
