# Each target first builds .venv, if it is missing or out of date.
PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready
LOCALE := fairplay/web/console/locale
INSTALL := $(BIN)/pip install
# tests/scheduling.py decides which tests share a worker, and which start first.
GROUPED := --dist loadgroup --no-loadscope-reorder

# The tests start hundreds of processes. Spare each compiling the source and starting idle threads.
unexport PYTHONDONTWRITEBYTECODE
check test coverage: export OPENBLAS_NUM_THREADS := 1

.PHONY: demo docs check test coverage lint translations benchmark lowest

demo: $(READY)
	$(BIN)/fairplay demo --serve

check: lint
	$(BIN)/pytest --numprocesses logical --maxprocesses 4 $(GROUPED) -m "not slow"

test: $(READY)
	$(BIN)/pytest --numprocesses 3 $(GROUPED) $(COVERAGE) $(ARGS)

coverage: COVERAGE := --cov --cov-report=term-missing:skip-covered
coverage: test

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Build the manual into site/. A broken link or anchor fails the build.
docs: $(READY)
	NO_MKDOCS_2_WARNING=1 $(BIN)/mkdocs build --strict

# Add the console's new English text to the Korean catalog, and remove what is no longer used.
translations: $(READY)
	$(BIN)/pybabel -q extract -F $(LOCALE)/babel.toml --no-location --no-wrap --omit-header -o .venv/console.pot fairplay/web
	$(BIN)/pybabel -q update -l ko -N --no-wrap --ignore-obsolete --ignore-pot-creation-date -i .venv/console.pot -o $(LOCALE)/ko.po

# Install the lowest versions that pyproject.toml allows, in a throwaway venv, and try them.
LOWEST_TESTS := $(addprefix tests/,core rating releases records/test_workbooks.py cli/test_app.py \
	pipeline/test_alerts.py pipeline/test_health.py \
	store/test_future_tables.py analysis/test_opening.py)
lowest:
	set -e; venv=$$(mktemp -d); trap 'rm -rf "$$venv"' EXIT; \
	$(PYTHON) -m venv "$$venv"; \
	"$$venv/bin/pip" install --quiet uv pytest hypothesis playwright pytest-xdist; \
	"$$venv/bin/uv" pip install --quiet --python "$$venv" --resolution lowest-direct \
		--editable '.[chat,cluster,fast,mysql,notebooks]'; \
	"$$venv/bin/fairplay" --help > /dev/null; \
	"$$venv/bin/pytest" -k 'not postgres' $(LOWEST_TESTS) $(ARGS)

benchmark: $(READY)
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[benchmarks]'
	$(BIN)/python benchmarks/run.py $(ARGS)

$(READY): pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Fairplay needs Python 3.11 or later: try make PYTHON=python3.11")'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(INSTALL) --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@
