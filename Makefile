PYTHON ?= python3
TESTS ?= -n 2 --dist loadfile -m "not slow"
BIN := .venv/bin
BASE := .venv/.base
READY := .venv/.ready
LOWEST := .venv-lowest
EXTRAS := cluster,doccano,neural,onnx

# The two workers take a core each, so the numerical libraries need no threads of their own.
test quick lowest: export OMP_NUM_THREADS = 1

.PHONY: demo test quick lowest lint docs reference constraints

demo: $(BASE)
	$(BIN)/saring demo "$$(mktemp -d saring-demo-XXXX)"

test: $(READY)
	$(BIN)/pytest -n 2 --dist loadfile

quick: $(READY)
	$(BIN)/pytest -n 2 --dist loadfile -m "not slow"

# The oldest version of each library that pyproject.toml allows. TESTS are pytest's arguments.
lowest: $(READY)
	$(BIN)/uv venv --clear --python $(BIN)/python $(LOWEST)
	echo ".[$(EXTRAS)]" | $(BIN)/uv pip compile - --python $(LOWEST) --resolution lowest-direct \
		--no-emit-package saring --quiet --output-file $(LOWEST)/lowest.txt
	$(BIN)/uv pip install --python $(LOWEST) --constraint $(LOWEST)/lowest.txt --editable ".[$(EXTRAS),dev]"
	$(LOWEST)/bin/pytest $(TESTS)

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/basedpyright

docs: $(READY)
	$(BIN)/sphinx-build --fail-on-warning --quiet --fresh-env docs site

reference: $(READY)
	$(BIN)/python scripts/write_reference.py

# Pins what pyproject.toml needs, and keeps the pins that still fit. Left free are pydantic and
# urllib3, which only Doccano's client holds back, and the CUDA libraries, which torch pins itself.
constraints: $(READY)
	$(BIN)/uv pip compile pyproject.toml --all-extras --python $(BIN)/python --quiet \
		--no-header --no-annotate --output-file constraints.txt
	sed -i.old -E '/^(pydantic==|urllib3==|nvidia-|cuda-|triton==)/d' constraints.txt
	rm constraints.txt.old

# What a user installs: no torch, and no development tools.
$(BASE): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --constraint constraints.txt --editable .
	touch $@

$(READY): $(BASE)
	$(BIN)/pip install --constraint constraints.txt --editable ".[$(EXTRAS),dev]"
	touch $@
