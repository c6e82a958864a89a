"""The kernel that cuts and numbers tokens against a plain twin, and the bulk normalising."""

from itertools import pairwise

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from gensim_hmt.facets._tokens import TokenTable
from gensim_hmt.text.analysis import HAN, WORD, Analysis
from gensim_hmt.text.matching.spans import Spans
from gensim_hmt.text.memo import Memo
from gensim_hmt.text.offsets import Normalized, normalize_changing

TEXTS = st.lists(
    st.lists(st.sampled_from(["ab", "Ab", "c", "7", ",", "头", "痛"]), max_size=14).map(" ".join),
    max_size=3,
)


def disjoint_spans(draw, analysis):
    spans = []
    for first, stop in pairwise(analysis.bounds.tolist()):
        cuts = sorted(draw(st.sets(st.integers(first, stop), max_size=6)))
        spans += [span for span in pairwise(cuts) if draw(st.booleans())]
    return spans


def plain_tokens(analysis, word_starts, mentions, uses, long_forms):
    """For each text its rows, each with the token's words."""
    cuts = {*np.flatnonzero(word_starts), *(side for span in mentions + uses for side in span)}
    words = [span for span in pairwise(sorted(cuts)) if analysis.traits[span[0]] & (HAN | WORD)]

    def words_in(first, stop):
        return [word for word in words if first <= word[0] < stop]

    def splits_mention(unit):
        return any(first < unit < stop for first, stop in mentions)

    loose = [(*w, -1) for w in words if not any(a <= w[0] < b for a, b in mentions)]
    written = sorted([*loose, *((*m, n) for n, m in enumerate(mentions) if words_in(*m))])
    expanded = [(n, use) for n, use in enumerate(uses) if not any(map(splits_mention, use))]
    rows = [
        (first, stop, first, stop, mention, mention)
        for first, stop, mention in written
        if not any(a <= first < b for _, (a, b) in expanded)
    ]
    for number, use in expanded:
        (start, end), subject = long_forms[number], len(mentions) + number
        start = next((first for first, stop in mentions if first < start < stop), start)
        for first, stop, mention in written:
            if start <= first < end:
                rows.append((first, stop, *use, mention, subject if mention >= 0 else -1))
        rows += [(*word, *use, -1, subject) for word in words_in(*use)]
    rows.sort(key=lambda row: row[2])
    spelled = [tuple(analysis.text_of(*word) for word in words_in(*row[:2])) for row in rows]
    return rows, spelled


@settings(max_examples=300, deadline=None, derandomize=True)
@given(TEXTS, st.data())
def test_tokens_and_their_numbers_are_those_of_a_plain_reading(texts, data):
    analysis, draw = Analysis(texts), data.draw
    word_starts = np.ones(len(analysis.ids) + 1, bool)
    for unit in np.flatnonzero(analysis.traits & HAN).tolist():
        word_starts[unit] = unit in analysis.bounds or draw(st.booleans())
    mentions, uses = disjoint_spans(draw, analysis), disjoint_spans(draw, analysis)
    long_forms = [draw(st.sampled_from(mentions + uses)) for _ in uses]
    table = TokenTable(analysis, word_starts, *map(Spans.of, (mentions, uses, long_forms)))
    rows, spelled = plain_tokens(analysis, word_starts, mentions, uses, long_forms)
    assert list(map(tuple, table.rows.tolist())) == rows
    shown = np.array([row[2] for row in rows])
    assert table.bounds.tolist() == shown.searchsorted(analysis.bounds).tolist()
    described = [(words, *row[4:]) for words, row in zip(spelled, rows, strict=True)]
    assert table.describe(range(len(rows)), Memo(str)) == described

    meanings = [draw(st.integers(0, 1)) for _ in mentions]
    marks = [draw(st.integers(0, 1)) for _ in mentions + uses]
    kinds = [(words, [*meanings, None][m], [*marks, 0][s]) for words, m, s in described]
    distinct = list(dict.fromkeys(kinds))
    numbers, examples, _ = table.number(np.array(meanings, np.int64), np.array(marks, np.uint8))
    assert numbers.tolist() == list(map(distinct.index, kinds))
    assert examples.tolist() == list(map(kinds.index, distinct))


def test_long_forms_may_make_more_tokens_than_there_are_units():
    analysis = Analysis(["a b c d " + "X " * 50])
    uses = Spans.of([(unit, unit + 1) for unit in range(4, 54)])
    table = TokenTable(analysis, np.ones(55, bool), Spans.of([]), uses, Spans.of([(0, 4)] * 50))
    assert table.rows[:, 0].tolist()[-10:] == [0, 1, 2, 3, 52, 0, 1, 2, 3, 53]


PIECES = [*"-.,/+0125 \n&<>é±", " mg", "ve", "CD4", "a", "<b>", "&lt;", "=<", "1/2", "tab"]


@settings(max_examples=150, deadline=None, derandomize=True)
@given(st.lists(st.lists(st.sampled_from(PIECES), max_size=5).map("".join), min_size=20))
def test_texts_that_are_passed_over_in_bulk_need_no_normalising(raws):
    changing = normalize_changing(raws)
    texts = [changing[n].text if n in changing else raw for n, raw in enumerate(raws)]
    assert texts == [Normalized(raw).text for raw in raws]
