PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready

.PHONY: demo test quick lint constraints

demo: $(READY)
	$(BIN)/saring demo "$$(mktemp -d saring-demo-XXXX)"

test: $(READY)
	$(BIN)/pytest -n 2 --dist loadfile

quick: $(READY)
	$(BIN)/pytest -n 2 --dist loadfile -m "not slow"

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/basedpyright

# After a change of dependencies, and once the tests pass with what is installed.
constraints:
	$(BIN)/pip freeze --exclude-editable | sed 's/+cpu$$//' > constraints.txt

$(READY): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --constraint constraints.txt --editable ".[cluster,dev,neural,onnx]"
	touch $@
