"""The kernels that propose reworded mentions, against plain twins."""

import judging_twin
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from judging_twin import PLAIN, SHARES_LAST, SHARES_NEXT

from gensim_hmt.common.lists import Lists
from gensim_hmt.linking._proposing import MAX_WIDTH, MAX_WORDS, find_bags, find_slips
from gensim_hmt.linking.annotate.rewording import words
from gensim_hmt.linking.annotate.rewording.bags import BagIndex
from gensim_hmt.linking.annotate.rewording.clauses import Clauses, Vocabulary
from gensim_hmt.linking.annotate.rewording.proposing import propose
from gensim_hmt.text.analysis import Analysis
from gensim_hmt.text.matching.spans import Spans

TERMS = ["red fox", "red hen", "big red hen", "fox", "hen and fox", "big big owl", "owl of ruby"]
INDEX = BagIndex.of(TERMS, Lists.of([n] for n in range(7)), np.arange(7), ["red=ruby"])
WORDS = "red ruby fox hen big owl cat of and , , : . ( normal is left"
PIECES = WORDS.split()
SEPARATORS = words.COMMA, words.AND


def slips_of(word):
    letters, cuts = "abey", [(word[:n], word[n:]) for n in range(len(word) + 1)]
    found = {a + letter + b for a, b in cuts for letter in letters}
    found |= {a + b[1:] for a, b in cuts}
    found |= {a + b[1::-1] + b[2:] for a, b in cuts}
    found |= {a + vowel + b[1:] for a, b in cuts if b[:1] in list("aey") for vowel in "aey"}
    return found - {word}


@settings(max_examples=200, deadline=None, derandomize=True)
@given(*[st.lists(st.text("abey", min_size=1, max_size=4), max_size=12)] * 2)
def test_slips_are_those_of_a_plain_search(typed, known):
    bounds = np.zeros(len(typed), np.int64), np.full(len(typed), len(known), np.int64)
    expected = [
        next((n for n, word in enumerate(known) if each in slips_of(word)), -1) for each in typed
    ]
    assert find_slips(Lists.of_texts(typed), Lists.of_texts(known), *bounds).tolist() == expected


def means(written, meant):
    return written >= 0 and (written == meant or meant in INDEX.swaps.row(written))


def plain_places(roots, roles, sentence, bag, anchor, own):
    first, stop, heading_first, heading_stop = sentence
    places = {own: anchor}
    for word, root in enumerate(bag):
        if word == own:
            continue
        free = {n for n in range(len(roots)) if means(roots[n], root)} - {*places.values()}
        near = []
        for n in free.intersection(range(first, stop)):
            between = roles[min(n, anchor) : max(n, anchor)]
            n_crossed = sum(role in SEPARATORS for role in between)
            if abs(n - anchor) < MAX_WIDTH:
                near.append(
                    (abs(n - anchor) + 4 * n_crossed + 3 * (roots[n] != root), n, n_crossed)
                )
        above = sorted(free.intersection(range(heading_first, heading_stop)))
        if not near and not above:
            return None
        places[word] = above[0] if above and (not near or min(near)[2]) else min(near)[1]
    return [places[word] for word in range(len(bag))]


def plain_shape(roles, end, used, has_and):
    def n_skipped(first, stop):
        return sum(roles[n] <= words.NUMBER and n not in used for n in range(first, stop))

    first, stop = min(used), max(used) + 1
    skipped = [roles[n] for n in range(first, stop) if n not in used]
    if stop - first > MAX_WIDTH or n_skipped(first, stop) > 3:
        return None
    if any(role >= words.NORMAL or role == words.MARK for role in skipped):
        return None
    if not (cuts := [n for n in range(first, stop) if roles[n] in SEPARATORS]):
        return PLAIN
    is_joined = words.AND in skipped
    if has_and:
        return PLAIN if is_joined and len(cuts) == 1 and not n_skipped(first, stop) else None
    rest = [role for role in roles[stop:end] if role not in (words.VERB, words.DEGREE)]
    if any(cuts[0] < n < cuts[-1] for n in used) or rest[:1] == [words.NORMAL]:
        return None
    before, after = n_skipped(first, cuts[0]), n_skipped(cuts[-1], stop)
    if after and not before and cuts[0] - 1 in used:
        return SHARES_NEXT
    marks = "".join({words.AND: "&", words.COMMA: ","}.get(role, "w") for role in roles[stop:end])
    items, joint, _ = marks.partition("&")
    goes_on = joint and "www" not in items
    is_shared = before and not after and cuts[0] - 1 not in used
    return SHARES_LAST if is_shared and (is_joined or goes_on) else None


def plain_proposals(roots, roles, sentences):
    for sentence in sentences:
        first, stop = sentence[:2]
        for number, bag in enumerate(INDEX.bags.tolist()):
            rarest = bag.index(INDEX.rarest[number])
            for own in {rarest, bag.index(INDEX.second[number])}:
                for anchor in (n for n in range(first, stop) if means(roots[n], bag[own])):
                    places = plain_places(roots, roles, sentence, bag, anchor, own)
                    if places is None or (own != rarest and places[rarest] >= first):
                        continue
                    n_swaps = sum(roots[n] != root for n, root in zip(places, bag, strict=True))
                    used = {n for n in places if n >= first}
                    shape = plain_shape(roles, stop, used, INDEX.has_and[number])
                    if shape is not None and 2 * n_swaps <= len(bag):
                        yield number, shape, places


@settings(max_examples=400, deadline=None, derandomize=True)
@given(
    st.lists(st.lists(st.sampled_from(PIECES), min_size=3, max_size=20).map(" ".join), max_size=4)
)
def test_bags_are_those_of_a_plain_search(texts):
    clauses = Clauses.of(Analysis(texts), Vocabulary(INDEX), Spans.of([]))
    arrays = clauses.roots, clauses.roles, clauses.sentences
    found = [
        (row[0], row[1], [n for n in row[-2 * MAX_WORDS : -MAX_WORDS] if n >= 0])
        for row in find_bags(*arrays, INDEX).tolist()
    ]
    assert sorted(found) == sorted(plain_proposals(*(each.tolist() for each in arrays)))


def test_more_proposals_than_the_kernel_first_has_room_for():
    clauses = Clauses.of(Analysis(["fox. " * 3000]), Vocabulary(INDEX), Spans.of([]))
    rows = find_bags(clauses.roots, clauses.roles, clauses.sentences, INDEX)
    assert rows[:, 2].tolist() == list(range(0, 6000, 2))


JUDGED_TERMS = [
    *TERMS,
    *["scarring", "canes", "episodic fever", "fever type 2", "dolichocephaly", "cancer of uterine"],
    *["fevers episodic", "hen red", "owl level"],
]
JUDGED = BagIndex.of(
    JUDGED_TERMS,
    Lists.of([*([n] for n in range(13)), [13, 9], [14, 1, 15]]),
    np.array([*range(13), 13, 14]),
    ["red=ruby", "2=two"],
)
MORE_WORDS = """
    scar can episode fever type 2 two 3 dolichocephalic dolichocefaly cancer uterine
    in with - reddened foxes fevre cancerous
"""
JUDGED_PIECES = [*PIECES, *MORE_WORDS.split()]


@pytest.mark.parametrize("nested", [False, True])
@settings(max_examples=400, deadline=None, derandomize=True)
@given(st.lists(st.lists(st.sampled_from(JUDGED_PIECES), min_size=3, max_size=25), max_size=6))
def test_proposals_are_described_as_by_the_twin(nested, texts):
    analysis = Analysis([" ".join(text).replace(" - ", "-") for text in texts])
    terms = Spans.of([(n, n + 1 + n % 2) for n in range(0, len(analysis.ids) - 1, 5)])
    clauses = Clauses.of(analysis, Vocabulary(JUDGED), terms)
    found = propose(clauses, JUDGED, terms, nested, None)
    expected = judging_twin.propose(clauses, JUDGED, terms, nested)
    if found is None:
        assert expected is None or not len(expected[0].masks)
        return
    for ours, theirs in zip(found[0], expected[0], strict=True):
        np.testing.assert_array_equal(ours, theirs)
    assert found[1].keys() == expected[1].keys()
    for name, column in expected[1].items():
        np.testing.assert_allclose(found[1][name], column.astype(float), atol=1e-5, err_msg=name)
