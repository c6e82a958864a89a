"""What a finder can start from, and that threads do not change its answers."""

import json
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from click.testing import CliRunner
from clinic import HIDDEN, KB, TEXTS, UNLINKED, answers_of
from gensim.models import FastText, KeyedVectors

from gensim_hmt import InputError, KnowledgeBase, SynonymFinder
from gensim_hmt.cli import main

WORDS = ["tummy", "belly", "ache", *(f"word{n}" for n in range(40))]
FLAT = KnowledgeBase(["tummy ache", "belly ache", "word1 ache", "word2"])


def vectors_of(keys, width=16):
    """The first two keys mean the same."""
    vectors = np.random.default_rng(0).standard_normal((len(keys), width), np.float32)
    vectors[1] = vectors[0]
    wv = KeyedVectors(width)
    wv.add_vectors(keys, vectors)
    return wv


def share_found(finder):
    rankings = finder.suggest_many([terms[0] for terms in HIDDEN], 1, UNLINKED)
    return np.mean([found[0][0] in terms for terms, found in zip(HIDDEN, rankings, strict=True)])


def test_a_terminology_is_enough(bare_finder):
    assert bare_finder.is_calibrated
    assert share_found(bare_finder) == 1
    assert "corpus" not in str(bare_finder.explain("renal stone", "kidney stone"))


def test_the_command_needs_no_model(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    KB.save("kb.csv")
    fitted = CliRunner().invoke(main, "synonyms fit --kb kb.csv -o finder.hmt --json")
    assert json.loads(fitted.stdout)["is_calibrated"] is True
    assert share_found(SynonymFinder.load("finder.hmt")) == 1
    refused = CliRunner().invoke(main, "synonyms fit -o other.hmt")
    assert (refused.exit_code, "--kb" in refused.stderr) == (2, True)


def test_texts_give_aliases_without_a_model():
    finder = SynonymFinder(kb=KnowledgeBase(KB.terms)).fit(TEXTS)
    assert finder.suggest("lumbago", 1)[0][0] == "sore back"


@pytest.mark.parametrize("width", [1, 7, 300])
def test_vectors_of_any_width_without_counts(width):
    finder = SynonymFinder(vectors_of([*WORDS, "kidney", "renal"], width), kb=KB).fit()
    assert share_found(finder) > 0.9
    assert np.linalg.norm(finder.infer_vector("tummy")) == pytest.approx(1, abs=1e-5)


@pytest.mark.parametrize("keys", [["tummy ache", "colic"], ["Tummy_Ache", "Colic"]])
def test_a_phrase_is_found_however_the_vectors_spell_it(keys):
    kb = KnowledgeBase(["tummy ache", "colic", "word1 ache"])
    finder = SynonymFinder(vectors_of([*keys, *WORDS]), kb=kb).fit()
    assert "corpus vectors" in [r.name for r in finder.explain("tummy ache", "colic").reasons_for]
    assert finder.suggest("colic", 1)[0][0] == "tummy ache"


@pytest.mark.parametrize("kind", ["plain", "text file", "mixed keys", "half floats"])
def test_word_vectors_bring_words_together(kind, tmp_path):
    wv = vectors_of([*WORDS, 7] if kind == "mixed keys" else WORDS)
    if kind == "text file":
        wv.save_word2vec_format(str(tmp_path / "vectors.txt"))
        wv = KeyedVectors.load_word2vec_format(str(tmp_path / "vectors.txt"))
    if kind == "half floats":
        wv.vectors = wv.vectors.astype(np.float16)
    before = wv.vectors.copy()
    finder = SynonymFinder(wv, kb=FLAT).fit()
    (best, score), (_, next_score) = finder.suggest("tummy ache", 2)
    assert (best, score > 2 * next_score) == ("belly ache", True)
    assert np.array_equal(wv.vectors, before)


def test_fasttext_serves_as_its_vectors_do():
    model = FastText([WORDS] * 5, vector_size=8, bucket=50, min_count=1, workers=1)
    rankings = [SynonymFinder(m, kb=FLAT).fit().suggest("tummy") for m in (model, model.wv, None)]
    assert rankings[0] == rankings[1] != rankings[2]


def test_vectors_that_are_all_zero_give_finite_scores():
    wv = vectors_of(WORDS)
    wv.vectors[:] = 0
    assert SynonymFinder(wv, kb=FLAT).fit().suggest("tummy aches", 1)[0][0] == "tummy ache"


def test_unusable_vectors():
    broken = vectors_of(WORDS)
    broken.vectors[3, 2] = np.nan
    for wv, message in (
        (broken, "NaN"),
        (vectors_of([1, 2, 3]), "no words"),
        (KeyedVectors(4), "no vectors"),
    ):
        with pytest.raises(InputError, match=message):
            SynonymFinder(wv, kb=FLAT).fit()


@pytest.mark.parametrize(
    "kb",
    [
        KnowledgeBase(["gout"]),
        KnowledgeBase([("gout", "C1", "disease")]),
        KnowledgeBase([("gout", "C1"), ("podagra", "C1")]),
        KnowledgeBase([("gout", "", "disease"), ("aspirin", "", "drug"), "?"]),
        KnowledgeBase([("gout", "C"), *((f"sign {n}", f"C{n}") for n in range(50))]),
    ],
)
def test_too_little_to_learn_from_fits_and_says_so(kb, caplog, tmp_path):
    SynonymFinder(kb=kb).fit().save(tmp_path / "finder.hmt")
    assert "no probability" in caplog.text
    finder = SynonymFinder.load(tmp_path / "finder.hmt", "r")
    assert not finder.is_calibrated
    assert finder.suggest("gouts")[0][0] == "gout"
    assert "no probability" in str(finder.explain("gout", "gouts"))
    assert finder.mine() == []
    with pytest.raises(InputError, match="no probabilities"):
        finder.threshold_for(0.5)


def test_synonyms_without_types_are_learned_from():
    kb = KnowledgeBase([(term, "".join(c.id for c in KB.concepts_of(term))) for term in KB])
    finder = SynonymFinder(kb=kb).fit()
    assert finder.is_calibrated
    assert share_found(finder) == 1


def test_the_number_of_workers_changes_no_answer(clinic_model, finder):
    expected = answers_of(finder)
    for workers in (1, 2, 13):
        assert answers_of(SynonymFinder(clinic_model, workers=workers).fit(TEXTS)) == expected


@pytest.fixture
def restless_threads():
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    yield
    sys.setswitchinterval(interval)


@pytest.mark.usefixtures("restless_threads")
def test_eight_threads_get_the_answers_of_one(finder_file):
    def ask(finder, number):
        among = [*UNLINKED[number::2], f"renal ache {number}"]
        return [
            finder.wv.most_similar("renal pain", topn=3),
            finder.suggest(f"kidney ache {number}"),
            *(finder.suggest("kidney ache", among=among) for _ in range(3)),
            finder.suggest("kidney ache", type=["sign", "drug"][number % 2]),
            finder.mine(among),
        ]

    alone, shared = SynonymFinder.load(finder_file), SynonymFinder.load(finder_file)
    start = threading.Barrier(8)

    def ask_together(number):
        start.wait()
        return ask(shared, number)

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(ask_together, range(8))) == [ask(alone, n) for n in range(8)]


@pytest.mark.parametrize(("count", "is_evidence"), [(2, False), (50, True)])
def test_sharing_a_sentence_or_two_is_no_evidence(count, is_evidence):
    wv = vectors_of(["pylorus", "diameter", *(f"word{number}" for number in range(1200))])
    for key in wv.index_to_key:
        wv.set_vecattr(key, "count", 100 if key.startswith("word") else count)
    finder = SynonymFinder(wv, kb=KnowledgeBase(["pylorus", "diameter"])).fit(["Some text."])
    reasons = finder.explain("pylorus", "diameter").reasons_for
    assert ("corpus vectors" in [reason.name for reason in reasons]) == is_evidence
