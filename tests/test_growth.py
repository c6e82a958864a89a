"""Work grows in step with a term's synonyms, and caches are whole. Nothing here is timed."""

import copy
import io
import sys
import tracemalloc
from functools import reduce
from itertools import count, islice, product, takewhile

import numpy as np
import pytest
import ward

from gensim_hmt import ConceptLinker, FacetDoc2Vec, KnowledgeBase, SynonymFinder
from gensim_hmt.terms.known import KnownSynonyms

SYLLABLES = ["ka", "lo", "mi", "ne", "pu", "ro", "ta", "vi"]
HUB, *WORDS = map("".join, islice(product(SYLLABLES, repeat=5), 0, None, 7))


def n_calls(work):
    """Of functions, whether Python's or compiled, and of generators' steps."""
    calls = [0]

    def tally(frame, event, argument):
        calls[0] += event in ("call", "c_call")

    sys.setprofile(tally)
    try:
        work()
    finally:
        sys.setprofile(None)
    return calls[0]


def peak_bytes(work):
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def star(n):
    terms = WORDS[:n]
    return KnowledgeBase([(t, None, "thing") for t in terms], synonyms=[(HUB, t) for t in terms])


def concept_with_pairs(n):
    inner, outer = WORDS[:n:2], WORDS[1:n:2]
    return KnowledgeBase([(t, "ALL") for t in inner], synonyms=zip(inner, outer, strict=True))


def many_meanings(n):
    return KnowledgeBase([(term, f"id {word}") for word in WORDS[:n] for term in (word, HUB)])


@pytest.fixture(scope="module")
def linker():
    return ConceptLinker(KnowledgeBase([("gout", "G"), ("podagra", "G"), "rash"]), workers=1).fit()


@pytest.fixture(scope="module")
def small_finder():
    return SynonymFinder(kb=KnowledgeBase([("gout", "G"), ("podagra", "G")]), workers=1).fit()


@pytest.mark.parametrize("shape", [star, concept_with_pairs, many_meanings])
def test_suggesting_and_mining_grow_in_step(small_finder, shape):
    def cost(n):
        finder = small_finder.add(shape(n))
        return n_calls(lambda: (finder.suggest_many(WORDS[:n], 3), finder.mine()))

    assert cost(1600) < 5.5 * cost(400)


def test_a_large_concept_is_suggested_first_or_left_out(small_finder):
    finder = small_finder.add(concept_with_pairs(600))
    assert finder.suggest(WORDS[2], 2) == [(WORDS[0], 1.0), (WORDS[4], 1.0)]
    assert finder.suggest(WORDS[2], 300)[-1] == (WORDS[3], 1.0)
    new = dict(finder.suggest(WORDS[2], 50, with_known=False))
    assert len(new) == 50
    assert new.keys().isdisjoint(finder.kb.synonyms_of(WORDS[2]))


def test_a_much_paired_term_is_not_copied_for_each_pair():
    kb = star(3000)
    known, hub, spokes = KnownSynonyms.of(kb), np.full(3000, 3000), np.arange(3000)
    assert known.are_synonyms(hub, spokes).all()
    assert not known.are_synonyms(spokes[1:], spokes[:-1]).any()
    assert peak_bytes(lambda: known.are_synonyms(hub, spokes)) < 2**20


def test_indexing_loose_pairs_grows_in_step_and_keeps_them_related():
    def index(n):
        texts = [" ".join(WORDS[start : start + 20]) for start in range(0, n, 20)]
        return FacetDoc2Vec([*texts, "nothing else"], kb=star(n))

    assert n_calls(lambda: index(800)) < 5 * n_calls(lambda: index(200))
    (docs := index(200)).save(saved := io.BytesIO())
    hits = docs.search(WORDS[0], {"thing": 1}, topn=11)
    assert (
        FacetDoc2Vec.load(io.BytesIO(saved.getvalue())).search(WORDS[0], {"thing": 1}, 11) == hits
    )
    assert hits[0][0] == 0
    assert {share.facet: share for share in docs.explain(0, 1).facets}["thing"].related


@pytest.mark.parametrize("name", ["small_finder", "linker"])
def test_adding_a_term_does_not_read_the_others(name, request):
    def cost(n):
        first = request.getfixturevalue(name).add(KnowledgeBase(WORDS[:n]))
        more = [KnowledgeBase([(word, f"id {word}")]) for word in WORDS[-8:]]
        return n_calls(lambda: reduce(type(first).add, more, first))

    assert cost(4000) < 1.5 * cost(200)


def test_adding_a_synonym_does_not_read_the_others(small_finder):
    def cost(n):
        finder = small_finder.add(KnowledgeBase([(word, "ALL") for word in WORDS[:n]]))
        return n_calls(lambda: finder.add(KnowledgeBase([(HUB, "ALL")]), same_ids="join"))

    assert cost(4000) < 1.5 * cost(200)


def test_a_linker_takes_single_additions_as_it_does_one(linker):
    rows = [("rash", "R"), ("hives", "H"), ("nettle rash", "H"), "itch", ("itch", "I")]
    singly, asking = linker, linker
    for row in rows:
        singly, asking = (
            each.add(KnowledgeBase([row]), same_ids="join") for each in (singly, asking)
        )
        asking.link("gout")
    phrases = ["rashes", "nettle rush", "itchy", "gouty"]
    links = linker.add(KnowledgeBase(rows)).link_many(phrases)
    assert singly.link_many(phrases) == asking.link_many(phrases) == links
    assert [ranking[0].concept for ranking in links] == ["R", "H", "I", "G"]
    assert len(linker.link("gout")) == 2


@pytest.mark.parametrize("name", ["dv", "wv"])
def test_vectors_are_whole_whenever_another_thread_might_look(name, small_finder):
    def look_at(step):
        """A second look, made at this line of the first. None if that has fewer lines."""
        owner = copy.deepcopy(docs) if name == "dv" else small_finder.add(KnowledgeBase(["rash"]))
        steps, seen = count(), []

        def trace(frame, event, argument):
            if next(steps) == step:
                wv = getattr(owner, name)
                seen.append((len(wv), len(wv.vectors)))
            return trace

        sys.settrace(lambda frame, *_: trace if frame.f_locals.get("self") is owner else None)
        try:
            getattr(owner, name)
        finally:
            sys.settrace(None)
        return seen[0] if seen else None

    docs = FacetDoc2Vec(ward.DOCUMENTS, kb=ward.KB)
    n_rows = len(docs) if name == "dv" else 3
    assert set(takewhile(bool, map(look_at, count()))) == {(n_rows, n_rows)}
