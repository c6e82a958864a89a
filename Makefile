PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
KERNELS = setup.py pyproject.toml $(wildcard cython_ext/*)

.PHONY: demo docs test newest lint sanitize gensim-suite lucene recipes

demo: $(VENV)/.demo
	$(BIN)/gensim-hmt demo

test: $(VENV)/.test
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder

# The tests on the newest Python that we support, with today's releases of every dependency.
NEWEST_PYTHON ?= python3.13
newest:
	rm -rf build/newest
	$(MAKE) test PYTHON=$(NEWEST_PYTHON) VENV=build/newest

docs: $(VENV)/.test
	$(BIN)/mkdocs build

# mypy needs the extras installed.
lint: $(VENV)/.test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-cache
	$(BIN)/mypy

# The kernels under AddressSanitizer and UBSan, built aside. Needs GCC on Linux.
sanitize: $(VENV)/.test
	GENSIM_HMT_SANITIZE=1 $(BIN)/pip install --quiet --no-deps --upgrade --target build/asan .
	PYTHONPATH=build/asan ASAN_OPTIONS=detect_leaks=0 \
	LD_PRELOAD="$$(gcc -print-file-name=libasan.so) $$(gcc -print-file-name=libstdc++.so)" \
	$(BIN)/pytest -s tests/test_kernels.py tests/test_model.py tests/test_model_faults.py \
		tests/test_context_kernels.py tests/test_sparse.py tests/test_facet_kernel.py tests/test_ranking_kernel.py tests/test_text_tokenizer.py tests/test_term_kernels.py tests/test_pair_kernel.py \
		tests/test_synonyms.py tests/test_synonyms_adding.py tests/test_link_kernels.py \
		tests/test_linking.py tests/test_text_kernels.py tests/test_text_meaning.py \
		tests/test_status.py tests/test_proposing.py

# gensim's own tests of Word2Vec, run against HMTWord2Vec. They write files where they run.
gensim-suite: $(VENV)/.test
	$(BIN)/pip install --quiet testfixtures
	mkdir -p build/gensim-suite
	cd build/gensim-suite && PYTHONPATH="$(CURDIR)/tests" "$(abspath $(BIN))/pytest" \
		-p gensim_suite -p no:cacheprovider --pyargs gensim.test.test_word2vec

# Exported rules, searched through Lucene's analysers. Needs Debian's default-jdk-headless and
# liblucene8-java. KB="a.tsv b.obo" names terminologies to try in place of the demo's.
lucene: $(VENV)/.test
	KB="$(KB)" $(BIN)/pytest -rP tests/lucene_suite.py

# The manual's recipes for Ray Data and Spark, on this machine alone. Spark needs Java 17.
recipes: $(VENV)/.test
	$(BIN)/pip install --quiet --editable ".[ray-data,spark]"
	$(BIN)/pytest -rP tests/recipes_suite.py

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

# A stamp for each extra, so that the kernels are rebuilt only when they change.
$(VENV)/.%: $(KERNELS) | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	touch $@
