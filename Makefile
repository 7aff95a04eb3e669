PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed

.PHONY: demo test test-oldest lab notebooks docs renew-docs lint benchmarks

demo: $(INSTALLED)
	$(BIN)/ttt demo --out out/demo

test: $(INSTALLED)
	$(BIN)/python -m pytest -n auto --maxprocesses 4 --dist worksteal

# With each library at its lower bound. The notebooks' stored text and the commands' help are those of current libraries.
test-oldest:
	$(PYTHON) -m venv .venv-oldest
	sed -n 's/^ *"\([a-z0-9-]*\)>=\([0-9.]*\).*/\1==\2.*/p' pyproject.toml >.venv-oldest/bounds.txt
	echo 'jupyterlab-widgets<3' >>.venv-oldest/bounds.txt  # later ones cannot show ipywidgets 7
	.venv-oldest/bin/python -m pip install --quiet --constraint .venv-oldest/bounds.txt --editable ".[dev]"
	.venv-oldest/bin/python -m pytest -n auto --maxprocesses 4 --dist worksteal -k "not stored_text and not commands.md"

lab: $(INSTALLED)
	$(BIN)/jupyter lab notebooks/00-start-here.ipynb --notebook-dir .

notebooks: $(INSTALLED)
	$(BIN)/python -m tests.notebooks

# The site has the repository's layout, so that the same links work in both.
docs: $(INSTALLED)
	rm -rf out/manual && mkdir -p out/manual
	cp -R README.md CHANGELOG.md LICENSE CITATION.cff docs data notebooks out/manual
	$(BIN)/mkdocs build --strict --quiet
	@echo "Open out/site/index.html. For its search, run: $(BIN)/mkdocs serve"

renew-docs: $(INSTALLED)
	$(BIN)/python -m tests.manual

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmarks: $(INSTALLED)
	$(BIN)/python -m benchmarks

$(INSTALLED): pyproject.toml
	$(PYTHON) -c "import sys; sys.exit('Python 3.11 or later is needed: make PYTHON=python3.11' if sys.version_info < (3, 11) else 0)"
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable ".[dev]"
	touch $@
