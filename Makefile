# Each target runs plain Python commands, which the docs list for use without make.
PYTHON ?= python3
VENV := .venv
RUN := $(VENV)/bin/python

.PHONY: book serve book-without-solutions lab lint check test pdf bench clean
.NOTPARALLEL:

book: $(VENV)/.book-installed
	$(RUN) -m booktools.site

serve: $(VENV)/.book-installed
	$(RUN) -m booktools.site --serve

lab: $(VENV)/.book-installed
	$(RUN) -m booktools.notebooks
	$(RUN) -m jupyterlab --ServerApp.root_dir=. notebooks/index.ipynb $(LAB_OPTIONS)

book-without-solutions: $(VENV)/.book-installed
	$(RUN) -m booktools.exercises.edition

lint: $(VENV)/.dev-installed
	$(RUN) -m ruff check
	$(RUN) -m ruff format --check
	$(RUN) -m mypy

check: lint
	$(RUN) -m pytest -n auto -m "not slow and not built"

test: lint
	$(RUN) -m booktools.site --refresh
	$(RUN) -m pytest -n auto

pdf: $(VENV)/.dev-installed book
	$(RUN) -m booktools.site.pdf

bench: $(VENV)/.dev-installed
	$(RUN) -m benchmarks

clean:
	$(PYTHON) -c "import shutil; shutil.rmtree('_build', ignore_errors=True)"

$(VENV)/.book-installed: requirements.txt pyproject.toml | $(VENV)/bin/pip
	$(RUN) -m pip install --disable-pip-version-check -r requirements.txt -e .
	@touch $@

$(VENV)/.dev-installed: requirements-dev.txt $(VENV)/.book-installed
	$(RUN) -m pip install --disable-pip-version-check -r requirements-dev.txt
	@touch $@

# pip arrives last, so an environment whose creation failed half way is made again.
$(VENV)/bin/pip:
	@$(PYTHON) -c "import sys; sys.exit(not (3, 11) <= sys.version_info[:2] <= (3, 15))" || \
		{ echo "$(PYTHON) is not Python 3.11 to 3.15. Name one, as in: make PYTHON=python3.13"; exit 1; }
	$(PYTHON) -m venv $(VENV)
