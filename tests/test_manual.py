"""The demo, and the code in the README and the manual, as a newcomer would run them."""

import inspect
import json
import os
import re
import shutil
import subprocess
import sys
from collections import defaultdict
from contextlib import chdir, suppress
from pathlib import Path

import pytest
from manual import run_command, run_page

import gensim_hmt
from gensim_hmt.cli.console import command_line
from gensim_hmt.cli.demo import find_ontology

ROOT = Path(__file__).parent.parent


def thin_ontology(text):
    """One term in twenty and those that the README shows, with their ancestors."""
    header, *stanzas = text.split("[Term]\n")
    stanza_of = {stanza.split()[1]: stanza for stanza in stanzas}
    shown = ["HP:0004322", "HP:0012378", "HP:0000952", "HP:0001250", "HP:0002013"]
    shown += ["HP:0000545", "HP:0002015", "HP:0002315", "HP:0025573", "HP:0031624"]
    kept = [id_ for id_ in stanza_of if int(id_[3:]) % 20 == 0] + shown
    for id_ in kept:
        kept += set(re.findall(r"^is_a: (\S+)", stanza_of[id_], re.MULTILINE)).difference(kept)
    return "[Term]\n".join([header, *(stanza_of[id_] for id_ in sorted(set(kept)))])


def assert_shown(blocks):
    """Training is random and the ontology changes, so only most of the words must recur."""
    for block, printed in blocks:
        words = re.findall(r"[^\W\d]+", block["shown"] or "")
        assert 2 * sum(word in printed for word in words) >= len(words), block["code"] + printed


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    """A folder in which the demo has run on a thin ontology, and what it found."""
    folder = tmp_path_factory.mktemp("demo")
    (folder / "hp.obo").write_text(thin_ontology(find_ontology().read_text("utf-8")), "utf-8")
    with pytest.MonkeyPatch.context() as patch, chdir(folder):
        patch.setitem(find_ontology.__globals__, "find_ontology", lambda: folder / "hp.obo")
        return folder, json.loads(run_command("gensim-hmt demo --json"))


def test_the_demo_does_the_four_jobs(demo):
    folder, result = demo
    types = {example["term"]: example["types"][0][0] for example in result["vectors"]}
    assert "nervous system" in types["Seizure"]
    scores = result["synonyms"]["scores"]
    assert scores["SynonymFinder"]["p@1"] > scores["TF-IDF"]["p@1"]
    assert (folder / "hpo-demo/synonyms.txt").stat().st_size
    assert result["links"]["phrases"]["headache and throwing up"][-1]["name"] == "Vomiting"
    statuses = {each["name"]: each["status"] for each in result["links"]["annotations"]}
    assert (statuses["Seizure"], statuses["Jaundice"]) == ("denied", "past")
    assert result["searches"]["nearsightedness in children"][0]["matched"] == ["Myopia"]
    assert "lens" in " ".join(result["facets"]["Abnormality of the eye"])


def test_the_readme_runs(demo, monkeypatch):
    monkeypatch.chdir(demo[0])
    text = (ROOT / "README.md").read_text("utf-8")
    assert "\ngensim-hmt demo\n" in text
    assert_shown(run_page(text.replace("\ngensim-hmt demo\n", "\n")))


@pytest.mark.parametrize("page", ["tutorial.md", "zh.md"])
def test_a_page_prints_what_it_shows(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    blocks = list(run_page((ROOT / "docs" / page).read_text("utf-8")))
    assert sum(bool(block["shown"]) for block, _ in blocks) > 3
    assert_shown(blocks)


def test_the_page_on_pipelines_runs_and_shows_the_recipes(tmp_path, monkeypatch):
    import gensim_hmt.plugins.spacy_component  # noqa: F401

    monkeypatch.chdir(tmp_path)
    text = (ROOT / "docs/pipelines.md").read_text("utf-8")
    assert_shown(run_page(text))
    recipes = sorted((ROOT / "docs/recipes").glob("*.py"))
    assert re.findall(r"(?s)```py\n(.*?)```", text) == [each.read_text() for each in recipes]


def test_a_printed_command_works_outside_the_environment(demo, monkeypatch):
    monkeypatch.setenv("PATH", os.defpath)
    monkeypatch.chdir(demo[0])
    line = command_line("link", "terms", "hpo-demo/linker.hmt", "a child's $HOME")
    assert subprocess.check_output(line, shell=True, text=True).startswith("a child's $HOME\n")


def test_no_query_waits_for_gensim_to_be_imported(demo):
    script = """if True:
        import sys
        from gensim_hmt.cli import main
        for words in ("similar model", "synonyms suggest finder", "link terms linker",
                      "facets search index"):
            main([*f"{words}.hmt".split(), "seizure"], standalone_mode=False)
        assert not {"gensim", "sklearn", "scipy.stats"} & sys.modules.keys()
    """
    subprocess.run([sys.executable, "-c", script], cwd=demo[0] / "hpo-demo", check=True)


def test_similar_gives_what_the_model_does(demo):
    model = gensim_hmt.HMTWord2Vec.load(path := demo[0] / "hpo-demo/model.hmt")
    found = json.loads(run_command(f"gensim-hmt similar '{path}' 'Short Stature' --json"))
    expected = dict(model.wv.most_similar(model.key_for("Short Stature")))
    assert {each["term"]: each["similarity"] for each in found} == pytest.approx(expected, abs=1e-5)


def test_an_unbuilt_source_folder_is_named(tmp_path):
    unbuilt = shutil.ignore_patterns("*.so", "*.pyd", "__pycache__")
    shutil.copytree(ROOT / "gensim_hmt", tmp_path / "gensim_hmt", ignore=unbuilt)
    command = [sys.executable, "-c", "from gensim_hmt import Tokenizer"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert "kernels are not built" in result.stderr


def test_the_reference_has_every_public_name():
    listed = re.findall(r"^::: gensim_hmt\.(\w+)$", (ROOT / "docs/reference.md").read_text(), re.M)
    assert sorted(listed) == sorted(gensim_hmt.__all__)


def test_the_manual_calls_arguments_by_their_names():
    parameters = defaultdict(set)
    for public in gensim_hmt.__all__:
        thing = getattr(gensim_hmt, public)
        for name, function in [(public, thing), *inspect.getmembers(thing, inspect.isroutine)]:
            with suppress(TypeError, ValueError):  # a constant, or built in
                signature = inspect.signature(function)
                parameters[name] |= signature.parameters.keys()
    manual = "".join(page.read_text("utf-8") for page in (ROOT / "docs").glob("*.md"))
    named = {
        (function, argument)
        for function, arguments in re.findall(r"`(\w+)\(([^`]*)\)`", manual)
        for argument in re.findall(r"(?:^|, )([a-z_]+)(?=[,=]|$)", arguments)
        if function in parameters
    }
    assert len(named) > 30
    assert {pair for pair in named if pair[1] not in parameters[pair[0]]} == set()
