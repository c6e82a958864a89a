import json
import pickle
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from clinic import KB, SETS, TEXTS
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score
from toy import KB as TOY_KB
from toy import SENTENCES

from gensim_hmt import InputError, KnowledgeBase, Tokenizer, evaluate
from gensim_hmt.cli import main
from gensim_hmt.evaluation import methods
from gensim_hmt.evaluation.bootstrap import auc_of, interval, mean_of, p_value
from gensim_hmt.evaluation.material import Material
from gensim_hmt.evaluation.ratings import Ratings
from gensim_hmt.evaluation.splits import Synonyms, make_split
from gensim_hmt.evaluation.trial import Trial

FIXTURES = Path(__file__).parent / "fixtures"
SMALL = {"vector_size": 24, "epochs": 3, "sample": 0, "workers": 1}
TEXT = TEXTS * 2


def values(result, measure, split="concept"):
    scores = result.splits[split]["scores"].items()
    return {name: found[measure]["value"] for name, found in scores if measure in found}


@pytest.fixture(scope="module")
def full(tmp_path_factory):
    folder = tmp_path_factory.mktemp("evaluation")
    lines = [f"{a}\t{b}\t9\n{a}\t{SETS[-1 - n][0]}\t1" for n, (a, b, _) in enumerate(SETS[:6])]
    (folder / "rated.tsv").write_text("\n".join(["term1\tterm2\tscore", *lines]), "utf-8-sig")
    arguments = {"cache": folder / "cache", "ratings": [folder / "rated.tsv"], **SMALL}
    return evaluate(TEXT, KB, **arguments), arguments


def test_every_method_is_scored(full):
    result, _ = full
    assert (result.failures, list(values(result, "f1"))) == ({}, list(methods.METHODS))
    precision = values(result, "p@1")
    assert precision["ours"] > precision["skip-gram"] + 0.1
    assert values(result, "spearman, rated.tsv")["tfidf"] > 0.8
    figure = result.splits["concept"]["scores"]["ours"]["p@1"]
    assert figure["interval"][0] <= figure["value"] <= figure["interval"][1]
    assert figure["p"]["skip-gram"] < 0.05


def test_the_split_by_pair_leaks_and_that_by_concept_does_not(full):
    result, _ = full
    assert result.splits["concept"]["implied_share"] == 0 < result.splits["pair"]["implied_share"]
    by_concept, by_pair = (values(result, "p@1", split) for split in ("concept", "pair"))
    assert by_concept["retrofit"] == by_concept["skip-gram"]
    assert by_pair["retrofit"] > by_pair["skip-gram"]


def test_a_second_run_trains_only_what_is_missing(full, monkeypatch):
    result, arguments = full
    for name in ("Word2Vec", "FastText", "HMTWord2Vec"):
        monkeypatch.setattr(methods, name, None)
    assert evaluate(TEXT, KB, **arguments) == result
    changed = evaluate([*TEXT, "eye pain"], KB, methods=["skip-gram", "tfidf"], **arguments)
    assert list(changed.failures) == ["skip-gram"]
    assert list(values(changed, "p@1")) == ["tfidf"]
    assert "Skip-gram failed" in str(changed)


@settings(max_examples=15)
@given(st.integers(0, 99), st.lists(st.tuples(st.integers(0, 59), st.integers(0, 59)), max_size=15))
def test_nothing_reaches_training_by_a_chain_or_a_variant(tmp_path_factory, seed, ties):
    names = [f"w{chr(97 + n // 26)}{chr(97 + n % 26)}t" for n in range(60)]
    rows = [(f"{name} {end}", name) for name in names for end in ("pain", "ache")]
    rows += [(f"Pains, {names[a]}", names[b]) for a, b in ties[::2]]
    kb = KnowledgeBase(rows, synonyms=[(rows[2 * a][0], rows[2 * b][0]) for a, b in ties[1::2]])
    tokenizer, folder = Tokenizer(kb), tmp_path_factory.mktemp("split")
    material = Material.write([[tokenizer.key(term) for term in kb]], tokenizer, folder, 1, 1e9)
    split = make_split("concept", Synonyms(material), np.random.default_rng(seed))
    held = {material.spellings[row] for row in split.test.ravel()}
    assert len(held) >= 20
    assert split.kb.terms == kb.terms
    assert all(
        set(kb.synonyms_of(term)) <= held and not split.kb.synonyms_of(term) for term in held
    )
    assert all((f"{names[a]} pain" in held) == (f"{names[b]} ache" in held) for a, b in ties)


@given(st.lists(st.tuples(st.booleans(), st.integers(0, 5), st.integers(1, 3))))
def test_auc_is_scikit_learns(cases):
    labels, scores, weights = map(np.array, zip((True, 1, 1), (False, 2, 1), *cases, strict=True))
    expected = roc_auc_score(labels, scores, sample_weight=weights)
    assert auc_of(labels, scores)(weights) == pytest.approx(expected)


def test_the_bootstrap_counts_concepts_and_pairs_its_draws():
    hits = np.arange(400) // 4 % 2
    by_term, by_concept = mean_of(hits, np.arange(400)), mean_of(hits, np.arange(400) // 4)
    assert np.diff(interval(by_term)) == pytest.approx(0.098, abs=0.015)
    assert np.diff(interval(by_concept)) == pytest.approx(0.196, abs=0.03)
    assert p_value(mean_of(hits + 0.01, np.arange(400)), by_term) < 0.01
    assert p_value(by_term, by_term) == 1


def test_a_small_terminology_runs_what_it_can():
    result = evaluate(SENTENCES, TOY_KB, methods=["ours", "skip-gram"], **SMALL)
    assert min(values(result, "macro_auc").values()) > 0.85
    assert "Skipped the synonym tasks" in str(result)
    bare = evaluate(SENTENCES, KnowledgeBase(TOY_KB.terms), quick=True, **SMALL)
    assert not bare.failures
    for skipped in ("the type task", "Wang et al.", "Retrofitting"):
        assert f"Skipped {skipped}" in str(bare)


@pytest.mark.parametrize(
    "text",
    ["a b\tc\t1.5\n", "My pairs\n\nTerm 1;Term 2;Score\r\n a b ;c;1,5\r\n;;\r\n", '#\n"a b",c,1.5'],
)
def test_ratings_as_people_save_them(tmp_path, text):
    (path := tmp_path / "r.csv").write_text(text)
    assert Ratings.read(path).pairs == [("a b", "c", 1.5)]
    path.write_text("a,b,1\nc,d,high\ne,f,2\n")
    with pytest.raises(InputError, match="line 2"):
        Ratings.read(path)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"methods": ["best"]}, "'skip-gram'"),
        ({"split": "term"}, "'concept', 'pair'"),
        ({"size": 3}, "no setting"),
        ({"epochs": 0}, "epochs must be"),
        ({"kb": KnowledgeBase(["zebra"])}, "nothing to evaluate"),
    ],
)
def test_bad_arguments(arguments, message):
    with pytest.raises(InputError, match=message):
        evaluate(**{"corpus": TEXT, "kb": KB} | arguments)


def test_the_command_writes_a_page_in_which_terms_stay_text(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    KnowledgeBase((f"<script>{t}", terms[0]) for terms in SETS for t in terms).save("kb.tsv")
    lines = [f"Saw <script>{term} today." for terms in SETS for term in terms] * 6
    (tmp_path / "text.txt").write_text("\n".join(lines), "utf-8")
    command = "evaluate text.txt --kb kb.tsv --quick --json --method ours --method tfidf"
    result = CliRunner().invoke(main, command.split(), catch_exceptions=False)
    assert json.loads(result.stdout) == json.loads((tmp_path / "evaluation.json").read_text())
    tags, texts, parser = set(), [], HTMLParser()
    parser.handle_starttag, parser.handle_data = lambda tag, _: tags.add(tag), texts.append
    parser.feed((tmp_path / "evaluation.html").read_text("utf-8"))
    assert tags & {"script", "link", "img", "svg", "table"} == {"svg", "table"}
    assert "<script>" in "".join(texts)


@pytest.mark.parametrize("rating", ["NA", "", "#DIV/0!", "inf"])
def test_a_bad_first_rating_is_not_taken_for_a_header(tmp_path, rating):
    (path := tmp_path / "r.csv").write_text(f"Ratings\na,b,score\nx,y,{rating}\nx,z,2\nx,w,3\n")
    with pytest.raises(InputError, match="line 3"):
        evaluate(["some text"], KnowledgeBase(["text"]), ratings=[path])


def test_a_trial_hides_whole_families():
    rows = [(term, terms[0], "sign") for terms in SETS for term in terms]
    kb = KnowledgeBase([*rows, *((f"{terms[0]}s", f"plural of {terms[0]}") for terms in SETS[:96])])
    trial = Trial.of(kb, 0.25, seed=0)
    assert (len(trial.answers), trial.kb.terms) == (2 * len(SETS) // 4, kb.terms)
    for query, right in trial.answers.items():
        assert right == set(kb.synonyms_of(query)) <= set(trial.pool)
        assert (trial.kb.concepts_of(query), trial.kb.types_of(query)) == ((), ("sign",))
    assert all((terms[0] in trial.pool) == (f"{terms[0]}s" in trial.pool) for terms in SETS[:96])
    assert trial.score(trial.rank_by_tfidf())["hit@10"] > 0.9


def keys_within(value):
    return {k: keys_within(v) for k, v in value.items()} if isinstance(value, dict) else None


def test_the_json_has_the_keys_of_version_1():
    result = evaluate(TEXT, KB, quick=True, methods=["skip-gram", "tfidf"], **SMALL)
    released = json.loads((FIXTURES / "evaluation-1.json").read_text())
    assert keys_within(result.to_dict()) == keys_within(released)


def test_a_result_that_the_release_pickled_opens(tmp_path):
    result = pickle.loads((FIXTURES / "evaluation-1.pickle").read_bytes())
    assert result.to_dict() == json.loads((FIXTURES / "evaluation-1.json").read_text())
    assert str(result).splitlines()[:3] == [
        "                    p@1    p@5     f1  auc_lookalike",
        "Skip-gram         0.000  0.000  0.748          0.948",
        "Character TF-IDF  0.648  0.256  0.608          0.450",
    ]
    result.save(tmp_path / "report.html")
    assert "0.648" in (tmp_path / "report.html").read_text("utf-8")
