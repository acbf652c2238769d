PYTHON_VERSION := $(shell cat .python-version)
PYTHON ?= python$(PYTHON_VERSION)
# Stands for an IoT board's interpreter: onnxruntime 1.15 has wheels up to Python 3.11.
ONNX115_PYTHON ?= /usr/bin/python3.11
BIN := .venv/bin
INSTALL := $(BIN)/pip install --quiet

.PHONY: demo test lint types gpu

# Without the compilers the demo still runs, and says which targets it could not check.
demo: .venv/installed
	-@sh setup/debian.sh setup/debian-demo.txt
	$(BIN)/edgegg demo

test: .venv/installed-test .venv-onnx115/installed
	@sh setup/debian.sh setup/debian-demo.txt setup/debian-test.txt
	PATH="$(CURDIR)/$(BIN):$$PATH" pytest -n auto --dist worksteal $(TESTS)

lint: .venv/installed-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .

# mypy sees hdl/ and firmware/ inside the package only in the layout that an install has.
types: .venv/installed-test
	layout=$$(mktemp -d) && cp -R edgegg $$layout && cp -R hdl firmware $$layout/edgegg && \
	(cd $$layout && "$(CURDIR)/$(BIN)/mypy" --config-file "$(CURDIR)/pyproject.toml" \
		--cache-dir "$(CURDIR)/.mypy_cache" -p edgegg); status=$$?; rm -r $$layout; exit $$status

gpu: .venv/installed-test
	$(BIN)/python benchmarks/gpu.py

# The marker names the version, so an environment of any other Python is replaced.
.venv/python-$(PYTHON_VERSION):
	@"$(PYTHON)" --version 2>/dev/null | grep -qF 'Python $(PYTHON_VERSION).' || { \
		echo "edgegg needs Python $(PYTHON_VERSION), and '$(PYTHON)' is missing or another version:" \
			"run 'uv python install $(PYTHON_VERSION)' or 'pyenv install $(PYTHON_VERSION)'," \
			"or pass PYTHON=/path/to/python$(PYTHON_VERSION)" >&2; exit 1; }
	"$(PYTHON)" -m venv --clear .venv
	@touch $@

.venv/installed: .venv/python-$(PYTHON_VERSION) pyproject.toml
	$(INSTALL) --editable .
	@touch $@

# imbalanced-learn holds scikit-learn one release back. Test the latest, which users get.
.venv/installed-test: .venv/installed
	$(INSTALL) --editable '.[test]'
	$(INSTALL) --upgrade --no-warn-conflicts scikit-learn
	@touch $@

.venv-onnx115/installed:
ifeq ($(origin ONNX115_PYTHON),file)
	@sh setup/debian.sh setup/debian-onnx115.txt || { \
		echo "Without Debian 12's Python 3.11, pass ONNX115_PYTHON=/path/to/python3.11" >&2; exit 1; }
endif
	"$(ONNX115_PYTHON)" -m venv --clear .venv-onnx115
	.venv-onnx115/bin/pip install --quiet onnxruntime==1.15.1 'numpy<2'
	@touch $@
