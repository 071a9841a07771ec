PYTHON ?= python3
BIN := .venv/bin
RUNNABLE := .venv/runnable
INSTALLED := .venv/installed
FLOORS := .tools/floors
CARGO := --manifest-path rust_core/Cargo.toml
RUST_SOURCES := $(shell find rust_core -name target -prune -o \( -name '*.rs' -o -name Cargo.toml \) -print)
PYTEST_ON_TWO_CORES := OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2
# The other folders test whole commands, servers and workers.
QUICK_TESTS := $(addprefix tests/,engine scifi deeptoa classify crm taxonomy tables mgnify reports fuzz docs)

export PYO3_PYTHON := $(CURDIR)/$(BIN)/python
# Under `make --jobs`, cargo would look for a job server that it is not given.
unexport MAKEFLAGS MFLAGS

.PHONY: install dist docs images model run gpu lint test test-quick test-browser fuzz test-faults figures test-install test-floors

install: $(INSTALLED)

$(RUNNABLE): EXTRAS := dask
$(INSTALLED): EXTRAS := dask,dev
$(RUNNABLE) $(INSTALLED): pyproject.toml constraints.txt $(RUST_SOURCES)
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --constraint constraints.txt --editable '.[$(EXTRAS)]'
	$(BIN)/python -m compileall -q mb_assets  # pip compiles no editable package.
	touch $(sort $@ $(RUNNABLE))

dist: install
	rm -rf dist
	$(BIN)/uv build

docs: install
	$(BIN)/python -m mb_assets.reference docs
	$(BIN)/sphinx-build --quiet --fail-on-warning --fresh-env docs site

# Needs Chromium on the PATH, and the real data that docs/real-data.md describes.
images: install
	OMP_NUM_THREADS=1 $(BIN)/python -m docs.draw_images

model: INDEX ?= $(if $(MB_DATA),$(MB_DATA)/biomes/index.tsv,$(error Set INDEX or MB_DATA))
model: install
	OMP_NUM_THREADS=1 $(BIN)/python -m mb_assets.shipping $(INDEX)

run: $(RUNNABLE)
	@$(BIN)/mb demo

# It installs nothing, so that it runs on a GPU node with its own torch and no network.
gpu:
	$(or $(wildcard $(BIN)/python),$(PYTHON)) -m mb_assets.gpu_check

lint: install
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	cargo fmt $(CARGO) --all --check
	cargo clippy $(CARGO) --workspace --all-targets -- --deny warnings

test: lint
	cargo test $(CARGO) --package mb-kernels
	$(PYTEST_ON_TWO_CORES) --dist loadfile --ignore tests/browser

test-quick: install
	$(PYTEST_ON_TWO_CORES) --dist loadfile -m "not slow" $(QUICK_TESTS)

# Needs Chromium on the PATH. Playwright drives it, and downloads no browser.
test-browser: install
	OMP_NUM_THREADS=1 $(BIN)/pytest tests/browser

fuzz: install
	FUZZ_SECONDS=$(or $(FUZZ_SECONDS),20) $(BIN)/pytest tests/fuzz

test-faults: install
	MB_TEST_KILLS=100 $(PYTEST_ON_TWO_CORES) tests/faults

figures: export MB_MIRROR ?= $(abspath $(MB_DATA)/published)
figures: BENCHMARK := $(BIN)/python benchmarks
figures: install
	$(if $(MB_DATA),,$(error Set MB_DATA to the folder that docs/real-data.md describes))
	kept=$$(mktemp -d) && trap 'rm -r "$$kept"' EXIT && \
	$(BENCHMARK)/commands.py demo published studies function biome classify wide --keep "$$kept" && \
	MB_HOME="$$kept/published" $(BENCHMARK)/reports.py && \
	MB_HOME="$$kept/corpus" $(BENCHMARK)/biomes.py scores ablation paper start && \
	MB_HOME="$$kept/corpus" $(BENCHMARK)/deeptoa.py scores novelty bilstm
	$(BENCHMARK)/flags.py other
	$(BENCHMARK)/overhead.py
	$(BENCHMARK)/pages.py datasets tables
	$(BENCHMARK)/functions.py
	$(BENCHMARK)/scifi_suite.py scores
	$(BENCHMARK)/scifi_speed.py
	$(BENCHMARK)/scifi_wide.py
	$(BIN)/python -m benchmarks.crm
	$(BENCHMARK)/taxonomy_ward.py lineages
	$(BENCHMARK)/taxonomy_ward.py gaussian
	$(BENCHMARK)/taxonomy_ward.py growth 60000
	$(BENCHMARK)/taxonomy_sums.py
	$(BENCHMARK)/taxonomy_embedding.py gensim
	$(BENCHMARK)/taxonomy_embedding.py growth
	$(BENCHMARK)/tables.py
	$(BENCHMARK)/tables.py --no-zeros --samples 300 --features 10000 --repeats 5
	$(BIN)/python -m benchmarks.corpus_sensor

test-install: dist
	$(BIN)/pytest tests/install/check_forms.py

# Each library that pyproject.toml names is at the oldest version that it allows. The warning is of
# the way in which that scikit-learn hands its checks to pytest.
test-floors: dist
	$(BIN)/uv venv --clear --python 3.11 $(FLOORS)
	$(BIN)/uv pip compile --python $(FLOORS) --resolution lowest-direct --extra dask pyproject.toml \
		> $(FLOORS)/floors.txt
	$(BIN)/uv pip install --python $(FLOORS) --constraint $(FLOORS)/floors.txt \
		"$$(echo dist/*.whl)[dask,dev]"
	$(FLOORS)/bin/python tests/install/main_job.py
	OMP_NUM_THREADS=1 $(FLOORS)/bin/pytest -W "ignore:Passing a non-Collection iterable" \
		$(or $(TESTS),-m "not slow" $(QUICK_TESTS))
