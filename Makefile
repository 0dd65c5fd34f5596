PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed
FLOORS := .venv-floors
# The test processes already fill the cores, and idle threads would spin beside them. A test of
# threads or helper processes asks for them by number.
PYTEST = OPENBLAS_NUM_THREADS=1 OMP_NUM_THREADS=1 LOKY_MAX_CPU_COUNT=1 \
	$(BIN)/pytest -q -r fEs -n auto --maxprocesses 4
QUICK := -m "not thorough" --dist loadfile --no-loadscope-reorder

# Packages are installed without bytecode. Unless the part in use is then cached, each of the
# tests' many processes spends seconds compiling pandas, SciPy and scikit-learn again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test lint test-portable test-thorough test-firefox test-floors test-gpu compile-gpu installation benchmarks docs format lock browser

demo: $(INSTALLED)
	$(BIN)/stickbreak demo --force

test: lint browser
	$(PYTEST) $(QUICK)

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# Compiles the kernels again, with bounds checks and for a processor without AVX. Collecting the
# files without such tests would only cost time.
test-portable: $(INSTALLED)
	NUMBA_CPU_NAME=generic NUMBA_CPU_FEATURES= NUMBA_BOUNDSCHECK=1 NUMBA_CACHE_DIR=.portable_cache \
		$(BIN)/pytest -q -m portable $$(grep -rl --include='*.py' mark.portable tests)

# The long tests. Run them after any change to a sampler, or to how a folder is written.
test-thorough: $(INSTALLED)
	$(PYTEST) -m thorough

# Needs an NVIDIA GPU. `make test` runs the smaller of these tests in Numba's simulator.
test-gpu: $(INSTALLED)
	NUMBA_ENABLE_CUDASIM=0 $(PYTEST) tests/gpu

# Needs no device. CAPABILITY names the architecture; 9.0 is an H100's.
compile-gpu: $(INSTALLED)
	$(BIN)/python tests/compile_for_gpu.py $(or $(CAPABILITY),9.0)

# Installing it takes root on Debian.
test-firefox: $(INSTALLED)
	command -v firefox-esr || command -v firefox || (apt-get update -qq && apt-get install -y -qq firefox-esr)
	$(PYTEST) tests/report/test_firefox.py

# Needs uv. Runs the tests with the oldest release of each dependency that pyproject.toml allows.
# Those use what their own dependencies have since deprecated.
test-floors: BIN := $(FLOORS)/bin
test-floors: browser
	uv venv --quiet --clear --python $(PYTHON) $(FLOORS)
	uv pip compile pyproject.toml --extra cluster --extra documents --extra embed --extra examples \
		--extra sotu --python $(FLOORS) --resolution lowest-direct --quiet -o $(FLOORS)/floors.txt
	uv pip install --quiet --python $(FLOORS) -r $(FLOORS)/floors.txt -e . \
		greenlet hypothesis mkdocs openpyxl playwright polars pytest pytest-xdist
	PYTEST_ADDOPTS="-W ignore::DeprecationWarning" $(PYTEST) $(QUICK)

# Installs outside the checkout and runs the main job. FROM=git takes the last commit instead,
# and EXTRAS=each also tries each extra on its own.
installation:
	$(PYTHON) .ci/installation.py $(or $(FROM),wheel) $(EXTRAS)

# make benchmarks DATA=folder [ONLY="sweeps-100 hdp-ap"]. MALLET takes part if it is on the PATH.
benchmarks: $(INSTALLED)
	-$(BIN)/python -m pip install --quiet -r benchmarks/requirements.txt
	$(BIN)/python -m benchmarks --data "$(DATA)" $(ONLY)

docs: $(INSTALLED)
	$(BIN)/python docs/generate.py
	$(BIN)/mkdocs build

format: $(INSTALLED)
	$(BIN)/ruff format .
	$(BIN)/ruff check --fix .

# Needs uv. Run it after changing the dependencies in pyproject.toml.
lock:
	uv pip compile pyproject.toml --all-extras --universal --python-version 3.11 \
		--no-header --no-annotate --quiet -o requirements.lock

# Installing it takes root on Debian. Without it the report's browser tests are skipped.
browser:
	@command -v chromium >/dev/null || command -v chromium-browser >/dev/null \
		|| (apt-get update -qq && apt-get install -y -qq chromium fonts-noto-core) >/dev/null 2>&1 \
		|| echo "Chromium could not be installed, so the browser tests will be skipped."

$(INSTALLED): pyproject.toml requirements.lock
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --no-compile -r requirements.lock -e .
	touch $@
