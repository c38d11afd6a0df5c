# Each target first builds .venv, if it is missing or out of date.
PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready
QUICK := engine fairplay $(addprefix tests/,engine records replay rating cache workers releases \
	detect/test_statistics.py test_docs.py test_policy.py test_settings.py test_units.py)

# The tests start hundreds of processes. Spare each compiling the source and starting idle threads.
unexport PYTHONDONTWRITEBYTECODE
check test: export OPENBLAS_NUM_THREADS := 1
# Page faults are dear on a virtual machine, so glibc keeps what it frees and asks for huge pages.
MALLOC := hugetlb=1 mmap_threshold=33554432 trim_threshold=268435456 top_pad=16777216
check test: export GLIBC_TUNABLES := $(subst $() ,:,$(addprefix glibc.malloc.,$(MALLOC)))

.PHONY: demo check test lint benchmark

demo: $(READY)
	$(BIN)/fairplay demo --serve

check: lint
	$(BIN)/pytest --numprocesses logical --maxprocesses 4 $(QUICK)

test: $(READY)
	$(BIN)/pytest --numprocesses 3 --dist loadgroup $(ARGS)

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmark: $(READY)
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[benchmarks]'
	$(BIN)/python benchmarks/run.py $(ARGS)

$(READY): pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Fairplay needs Python 3.11 or later: try make PYTHON=python3.11")'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@
