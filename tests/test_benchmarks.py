"""Every script in benchmarks/ runs on a tiny input, so that none rots."""

import ast
import io
import json
import logging
import math
import re
import runpy
import shutil
import sys
from contextlib import redirect_stdout
from importlib.resources import files
from pathlib import Path
from unittest.mock import patch

import pytest
import toy_encoder
from benchmark_data import make_data
from test_synonyms_export import needs_lucene
from workbench import serving

from gensim_hmt import ConceptLinker, cli
from gensim_hmt.embedding.settings import PAPER_SETTINGS
from gensim_hmt.terms.pretrained import PretrainedEncoder

FOLDER = Path(__file__).parent.parent / "benchmarks"
LIBRARIES = {
    "aligning_data",
    "annotating_data",
    "annotating_sentences",
    "linking_data",
    "measures",
    "shared",
}
# Each command, and a figure of its that must be above zero.
RUNS = {
    "alias_weights DATA": "examples",
    "aliases DATA": "recall",
    "aligning DATA": "f1",
    "aligning DATA --concepts 40": "f1",
    "annotating DATA --corpora ncbi --lessons documents terms": "f1",
    "annotating DATA --corpora zh --lessons examples": "acc@1",
    "annotating DATA --corpora hpo-bc8 hpo-gsc --alone": "f1",
    "annotating_speed DATA --alone --rounds 1": "annotations",
    "asking DATA --jobs link tfidf align --concepts 40 --rounds 1": "f1",
    "asking DATA --only suggest --rounds 1": "a_second",
    "cluster DATA --actors 1 --store-mb 100": "composed",
    "coding DATA --rows 50 --distinct 20 --outputs csv xlsx": "commands",
    "facet_rivals DATA --encoder encoder": "ndcg",
    "facets DATA": "ndcg",
    "finder_scale DATA --terms 250": "of_eight",
    "flat_list DATA": "right_pairs",
    "growing DATA --languages en --fast": "p@1",
    "kernel --rounds 1 --side 100": "microseconds_a_word",
    "linking DATA --benchmarks ncbi chip melo": "acc@1",
    "linking DATA --benchmarks askapatient --hide --with vectors": "precision",
    "linking_alone DATA": "with background",
    "paper DATA --languages zh": "paper",
    "pipelines DATA --rows 100 --phrases 10 --rounds 1": "cpu_seconds",
    "readers --rows 100 --bytes 20000 --omop-concepts 200 --snomed-concepts 100": "commands",
    "replay DATA": "p@1",
    "scale DATA --shards 1 --sentences 200 --words 300": "vocabulary",
    "search DATA": "default",
    "search_speed DATA --engines ours --rounds 1": "short_batch_a_second",
    "speed DATA --runs fast --models full --rounds 1": "hit@10",
    "statuses DATA": "accuracy",
    "synonym_parts DATA --languages en": "p@1",
    "synonym_rivals DATA --encoders encoder": "auc_lookalike",
    "synonym_sources DATA --concepts 10 --encoder encoder": "p@1",
    "teaching DATA --benchmarks chip melo --answers 25 --seeds 1": "last",
    "tagger DATA --languages en": "f1",
    "building DATA --settings zh-list": "rules",
    "vectors DATA --languages en --reuse --rivals skip-gram": "known",
}
# These leave files for the others, so each runs once, when it is first needed.
MAKERS = {
    "vectors": ("vectors DATA", "hit@10"),
    "synonyms": ("synonyms DATA --languages en", "recall"),
    "facets_scale": ("facets_scale DATA --documents 60", "a_second"),
}
WEIGHTS = ["aligning_weights", "term_weights", "unlearned_weights"]
WITH_OWN_TESTS = [
    "annotating_weights",
    "api",
    "finder_speed",
    "first_minutes",
    "linking_weights",
    "screenshots",
    "search_rules",
    "workbench",
]


def run_here(*arguments):
    """In place of `run_measured`, since a new process spends seconds on its imports."""
    assert not cli.main(list(map(str, arguments)), standalone_mode=False)
    return {"commands": 1}


class Bench:
    def __init__(self, folder):
        self.data, self.cache, self.made = make_data(folder / "data"), folder / "cache", {}

    def run(self, command, *more):
        name, *arguments = (self.data if word == "DATA" else word for word in command.split())
        argv = [str(each) for each in (FOLDER / f"{name}.py", *arguments, *more)]
        with (
            patch("sys.argv", argv),
            patch("shared.run_measured", run_here),
            patch.dict(PAPER_SETTINGS, epochs=2),  # enough to resume once
            patch("gensim_hmt.terms.scoring.perceptron._LEAST_STEPS", 30),  # most of a tiny fit
            # Some scripts change these for the rest of their process.
            patch.object(PretrainedEncoder, "_encode", PretrainedEncoder._encode),
            patch.object(logging, "basicConfig"),
            patch.object(logging, "disable"),
            patch("torch.set_float32_matmul_precision"),
            patch.object(logging.getLogger("gensim_hmt.facets.paper.training"), "setLevel"),
            redirect_stdout(io.StringIO()) as output,
        ):
            runpy.run_path(argv[0], run_name="__main__")
        return output.getvalue()

    def make(self, name):
        if name not in self.made:
            self.made[name] = self.run(MAKERS[name][0])
        return self.made[name]


def assert_reports(output, figure):
    rows = map(json.loads, re.findall(r"\{.*\}$", output, re.MULTILINE))
    assert any(row.get(figure, 0) > 0 for row in rows), output


@pytest.fixture(scope="module")
def bench(tmp_path_factory):
    bench = Bench(tmp_path_factory.mktemp("benchmarks"))
    with pytest.MonkeyPatch.context() as changes:
        changes.setenv("GENSIM_HMT_BENCHMARK_CACHE", str(bench.cache))
        changes.setattr(sys, "path", [*sys.path, str(FOLDER)])  # last: both have a workbench.py
        for name in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):  # which `shared` would drop for good
            changes.delenv(name, raising=False)
        bench.make("vectors")
        yield bench


@pytest.fixture(scope="module")
def served(bench):
    """Files by the names that the demo gives them."""
    bench.make("synonyms")
    bench.make("facets_scale")
    for source, name in {"en": "model", "en-rerank": "finder", "scale-index": "index"}.items():
        shutil.copy(bench.cache / f"{source}.hmt", bench.cache / f"{name}.hmt")
    ConceptLinker(bench.data / "en/mesh.tsv.gz").fit().save(bench.cache / "linker.hmt")
    return bench.cache


def test_every_script_is_run():
    run = {command.split()[0] for command in [*RUNS, *MAKERS, *WEIGHTS, *WITH_OWN_TESTS]}
    assert run == {path.stem for path in FOLDER.glob("*.py")} - LIBRARIES
    assert not [name for name in LIBRARIES if "__main__" in (FOLDER / f"{name}.py").read_text()]


@pytest.mark.parametrize("name", MAKERS)
def test_a_script_that_others_need_reports_figures(bench, name):
    assert_reports(bench.make(name), MAKERS[name][1])


@pytest.mark.parametrize("command", RUNS)
def test_a_script_reports_figures(bench, command, tmp_path, monkeypatch):
    if "--encoder" in command:
        toy_encoder.install(tmp_path, monkeypatch)
    assert_reports(bench.run(command), RUNS[command])


@pytest.mark.parametrize("name", WEIGHTS)
def test_a_script_prints_weights(bench, name):
    weights = ast.literal_eval(re.search(r"\{.*\}", bench.run(f"{name} DATA"))[0]).values()
    assert any(weights) and all(map(math.isfinite, weights))


def test_the_linkers_weights_are_fitted_for_the_features_that_it_ships(bench):
    fitted = json.loads(bench.run("linking_weights DATA --without narrower stw pato"))
    shipped = json.loads(files("gensim_hmt.linking.phrases").joinpath("weights.json").read_text())
    assert fitted.keys() == shipped.keys() - {"definition"}
    for source, weights in fitted.items():
        assert weights.keys() == shipped[source].keys()
        assert all(math.isfinite(weight) for weight, _ in weights.values())


def test_the_judges_of_mentions_are_fitted_for_the_features_that_they_ship_with(bench, tmp_path):
    bench.run("annotating_weights DATA --output", path := tmp_path / "judges.json")
    shipped = files("gensim_hmt.linking.annotate.rewording").joinpath("judges.json")
    fitted, shipped = (json.loads(each.read_text()) for each in (path, shipped))
    assert fitted.keys() == shipped.keys()
    assert all({*fitted[kind]["names"]} == {*shipped[kind]["names"]} for kind in fitted)


def test_finder_speed(bench):
    assert_reports(bench.run("finder_speed DATA --jobs zh-fit"), "megabytes")
    assert_reports(bench.run("finder_speed DATA --only zh-suggest"), "p@1")
    assert_reports(bench.run("finder_speed DATA --only en-tfidf"), "p@1")
    assert_reports(bench.run("finder_speed DATA --only zh-mine"), "recall")


@needs_lucene
def test_search_rules(bench):
    assert_reports(bench.run("search_rules DATA --sources mesh mined"), "ndcg")


def test_a_command_is_measured_in_a_process_of_its_own(bench, tmp_path):
    from shared import run_measured

    cost = run_measured("kb", "convert", bench.data / "zh/kb.tsv.gz", "-o", tmp_path / "kb.tsv")
    assert (tmp_path / "kb.tsv").exists() and set(cost) == {"seconds", "cpu_seconds", "peak_gb"}


def test_api(bench, served):
    assert_reports(bench.run("api --rounds 1 --batch 1", served), "worst_ms")


def test_first_minutes(bench, served):
    assert_reports(bench.run("first_minutes --rounds 1 --files", served), "numpy_imports")


@pytest.fixture
def browsing(bench, driver):
    """The scripts get the tests' browser, and cannot close it."""
    with patch("selenium.webdriver.Chrome", return_value=driver), patch.object(driver, "quit"):
        yield


def test_workbench(bench, served, browsing):
    assert_reports(bench.run("workbench --items 200 --pause 100 --repeats 1"), "server")


def test_screenshots(bench, served, browsing, tmp_path):
    files = {"synonyms": "finder", "linker": "linker", "facets": "index"}
    options = [f"--{option}={served / name}.hmt" for option, name in files.items()]
    with serving(*options, "--decisions", tmp_path / "decisions.db") as server:
        server.wait()
        bench.run("screenshots --view text=pain", f"{server.url}/?token={server.token}", tmp_path)
    assert {path.stem for path in tmp_path.glob("*.png")} == {"review", "link", "explore"}
