"""A saved finder answers as it did when it was saved, whatever becomes of the code."""

import io
import json
import lzma
import pickle
import sys
from pathlib import Path

import numpy as np
import pytest
from clinic import HIDDEN, KB, TEXTS, answers_of

from gensim_hmt import InputError, KnowledgeBase, SynonymFinder
from gensim_hmt.synonyms.mining import Miner
from gensim_hmt.synonyms.storage import FORMAT
from gensim_hmt.terms.retrieval import Retriever
from gensim_hmt.terms.table import Lexicon
from gensim_hmt.terms.words import CorpusWords

FIXTURES = Path(__file__).parent / "fixtures"
# What version 0.1.0 itself answered.
ANSWERS = json.loads((FIXTURES / "finders-1.json").read_text("utf-8"))
RELEASED = ["finder-1.hmt", "finder-1-paper.hmt", "fitted", "loaded"]


def released(name):
    """A file, or one of the pickled finders."""
    if name.endswith(".hmt"):
        return SynonymFinder.load(FIXTURES / name)
    return pickle.loads(lzma.decompress((FIXTURES / "finders-1.pickle.xz").read_bytes()))[name]


def saved_again(finder):
    finder.save(stream := io.BytesIO())
    return SynonymFinder.load(io.BytesIO(stream.getvalue()))


def flatten(value):
    return [leaf for item in value for leaf in flatten(item)] if type(value) is list else [value]


def assert_released_answers(finder, name):
    expected = ANSWERS["finder-1-paper.hmt" if name == "loaded" else name]
    for question, answer in answers_of(finder).items():
        # Weights are log odds, which rounding the rivals' cosines to 16 bits moves further.
        slack = 5e-4 if question == "explain" else 1e-4
        assert flatten(answer) == pytest.approx(flatten(expected[question]), abs=slack), question


def change_every_default(monkeypatch):
    """Each number among the packages' constants, so that a new one is caught too."""

    def changed(value):
        if isinstance(value, dict):
            return {key: changed(each) for key, each in value.items()}
        if isinstance(value, float):
            return value * 0.6
        return value // 2 + 1 if type(value) is int else value

    # These belong to a format or a kernel, or are no setting at all.
    fixed = {"CODE_LENGTH", "CROWD_SCALE", "CROWD_SIZE", "N_EDIT_WEIGHTS", "WIDTH_MULTIPLE"}
    fixed |= {"UNMEASURED", "NO_COSINE", "_PATH_STEPS", "_LEAST_WEIGHT", "_MARGIN", "_N_LEXICAL"}
    fixed |= {"_WIDTH_MULTIPLE"}
    fixed |= {"_HAN", "_DIGITS", "_NUMBER", "_LETTER", "_LITTLE", "_NEGATION", "_DIRECTION"}
    for path, module in list(sys.modules.items()):
        if path.startswith(("gensim_hmt.terms.", "gensim_hmt.synonyms.")) and "format" not in path:
            for name, value in list(vars(module).items()):
                if name.isupper() and name not in fixed and changed(value) != value:
                    monkeypatch.setattr(module, name, 64 if name == "SIZE" else changed(value))
    for record in (Miner, Retriever, CorpusWords):
        defaults = tuple(map(changed, record.__init__.__defaults__))
        monkeypatch.setattr(record.__init__, "__defaults__", defaults)
    monkeypatch.setattr(Lexicon.__init__, "__defaults__", (("kidney",),))
    monkeypatch.setattr("gensim_hmt.text.contrasts._GROUPS", "renal kidney, 痛 疼, the")
    monkeypatch.setattr("gensim_hmt.text.contrasts._OPPOSED_PREFIXES", "re ce")
    monkeypatch.setattr("gensim_hmt.text.contrasts._DIRECTIONS", ("of",))


@pytest.mark.parametrize("name", RELEASED)
def test_a_released_finder_gives_its_answers(name):
    finder = released(name)
    assert_released_answers(finder, name)
    assert_released_answers(saved_again(finder), name)


@pytest.mark.parametrize("are_defaults_changed", [False, True])
@pytest.mark.parametrize("version", [2, 3, 4])
def test_each_format_gives_its_answers(version, are_defaults_changed, monkeypatch):
    if are_defaults_changed:
        change_every_default(monkeypatch)
    expected = json.loads((FIXTURES / f"finder-{version}.json").read_text("utf-8"))
    answers = answers_of(SynonymFinder.load(FIXTURES / f"finder-{version}.hmt"))
    assert answers.keys() == expected.keys()
    for question, answer in answers.items():
        assert flatten(answer) == pytest.approx(flatten(expected[question]), abs=2e-4), question


@pytest.mark.parametrize("name", RELEASED[:3])
def test_new_defaults_leave_a_released_finder_alone(name, monkeypatch):
    change_every_default(monkeypatch)
    assert_released_answers(saved_again(released(name)), name)


def test_new_defaults_leave_a_new_file_alone(clinic_model, finder, finder_file, monkeypatch):
    before = answers_of(finder)
    change_every_default(monkeypatch)
    assert answers_of(SynonymFinder(clinic_model).fit(TEXTS)) != before
    assert answers_of(SynonymFinder.load(finder_file)) == before


def test_pickled_finders_fit_if_they_could_before():
    unfitted = released("unfitted")
    assert "not fitted" in repr(unfitted)
    assert "port against starboard" in str(unfitted.fit().explain("port bow", "starboard bow"))
    with pytest.raises(InputError, match="refit"):
        released("loaded").fit()


def test_a_released_finder_refits_with_todays_rules():
    pair = [("left-to-right shunt", "right-to-left shunt")]
    refitted = released("finder-1.hmt").refit(KB)
    assert refitted.is_calibrated
    assert refitted.predict_proba(pair)[0] <= 0.1


def damages_of(part):
    if not isinstance(part, np.ndarray):
        return {"a word": "x", "a number": -7, "lists": [[1], [None]]}
    return {
        "fewer rows": part[: len(part) // 2],
        "no rows": part[:0],
        "fewer columns": np.ascontiguousarray(part[..., :-1]),
        "another axis": part[None],
        "doubles": part.astype(np.float64),
        "text": part.astype("U3"),
        "by columns": np.asfortranarray(part),
        "a list": [],
    }


def open_and_ask(parts):
    FORMAT.save(stream := io.BytesIO(), parts)
    try:
        finder = SynonymFinder.load(io.BytesIO(stream.getvalue()))
    except InputError:
        return "refused"
    try:
        finder.suggest("renal ache 头痛", 2)
        finder.mine(["lumbago", "sore back", "renal pain", "pain, renal", *HIDDEN[0]])
    except Exception as error:
        return f"opened, then {error!r:.70}"
    return "answered"


@pytest.fixture(scope="module")
def parts(finder_file):
    parts = FORMAT.load(finder_file, dict)
    del parts["gensim-hmt"]
    assert open_and_ask(parts) == "answered"
    return parts


def test_every_part_is_needed(parts):
    without = {name: {key: parts[key] for key in parts if key != name} for name in parts}
    assert [name for name in parts if open_and_ask(without[name]) != "refused"] == []


def test_a_damaged_part_is_refused_on_opening_or_does_no_harm(parts):
    outcomes = {
        f"{name}, {damage}": open_and_ask(parts | {name: damaged})
        for name, part in parts.items()
        if not name.startswith("perceptron1")
        for damage, damaged in damages_of(part).items()
    }
    assert outcomes["terms/vectors/values, fewer rows"] == "refused"
    late = [f"{name}: {end}" for name, end in outcomes.items() if end.startswith("opened")]
    assert not late, "\n".join(late)


def test_a_file_of_another_terminology_is_refused(parts):
    SynonymFinder(kb=KnowledgeBase(["gout"])).fit().save(stream := io.BytesIO())
    other = FORMAT.load(io.BytesIO(stream.getvalue()), dict)
    assert open_and_ask(parts | {"kb": other["kb"]}) == "refused"
