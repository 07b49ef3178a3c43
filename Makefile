PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
PYTEST := $(BIN)/pytest -n auto --dist worksteal

# A -b in ARGS takes the place of this selection, since asv would run both.
CORE := $(if $(filter -b% --bench%,$(ARGS)),,-b '^(loop|vectorized|dot|tuned|matmul)\.')

.PHONY: bench bench-all site test test-slow test-install test-plugin lint targets

# A wrong or failed point must not cost the site, so its exit status waits until the end.
bench bench-all: $(VENV)/.gpu
	@$(BIN)/asv run $(if $(filter bench,$@),$(CORE)) $(ARGS); status=$$?; \
	case $$status in 0|2) $(BIN)/asv publish && exit $$status;; *) exit $$status;; esac

site: $(VENV)/.installed
	$(BIN)/asv publish

test: $(VENV)/.dev $(VENV)/.gpu
	$(PYTEST) -m "not slow" $(ARGS)

test-slow: $(VENV)/.dev $(VENV)/.gpu
	$(PYTEST) -m slow $(ARGS)

test-install: $(VENV)/.dev
	$(BIN)/pytest -m install tests/e2e/test_install.py $(ARGS)

# In an environment of its own, since an installed plugin joins every run.
test-plugin:
	$(PYTHON) -m venv $(VENV)-plugin
	$(VENV)-plugin/bin/python -m pip install --quiet -e . "./examples/tensorflow[cpu]" hypothesis pytest
	$(VENV)-plugin/bin/pytest -m tensorflow tests/e2e/test_plugins.py $(ARGS)

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

targets: $(VENV)/.dev $(VENV)/.gpu
	$(BIN)/python -m scripts.targets $(ARGS)

$(VENV)/.installed: pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and \
	"arraybench needs Python 3.11 or later; name one, as in: make PYTHON=python3.12")'
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet -e .
	@touch $@

$(VENV)/.dev: $(VENV)/.installed
	$(BIN)/python -m pip install --quiet -e ".[dev]"
	@touch $@

# Not marked done while there is no driver, so one installed later is noticed.
$(VENV)/.gpu: $(VENV)/.installed
	@extra=$$($(BIN)/python scripts/gpu_extra.py) && if [ -n "$$extra" ]; then \
	$(BIN)/python -m pip install -e ".$$extra" && touch $@; fi
