"""The short items of notes and lists, which are worth the time of the whole linker."""

from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gensim_hmt.common.arrays import is_among
from gensim_hmt.common.blocks import blocks
from gensim_hmt.common.lists import Lists
from gensim_hmt.linking._judging import describe_settings
from gensim_hmt.linking._proposing import MAX_WIDTH
from gensim_hmt.linking.annotate.rewording import words
from gensim_hmt.linking.annotate.rewording.bags import BagIndex
from gensim_hmt.linking.annotate.rewording.clauses import Clauses
from gensim_hmt.linking.annotate.rewording.proposing import BITS, ONLY_AS_WRITTEN, Proposals
from gensim_hmt.linking.annotate.rewording.sharing import Mentions
from gensim_hmt.linking.phrases.exact import Hit
from gensim_hmt.terms.scoring.scorer import Columns
from gensim_hmt.text.analysis import STEMS
from gensim_hmt.text.matching.spans import Spans

_MAX_WORDS = 6
_LEAST_HOLDERS = 8  # of a heading's root, for the heading to be a subject
_LEAST_LISTED = 3  # items that are terms, for the rest of their sentence to be read as a list
_SHORT_TEXT = 20  # units
_HITS_AT_ONCE = 8192
_N_HITS, _LEAST_HIT = 3, 0.02
# These head the parts of an abstract or a report, and are the subject of nothing.
_SECTIONS = """
    background objective purpose aim design setting patients subjects participants methods
    interventions measures measurements results conclusions data study
"""
_SECTION_ROOTS = words.roots_of(_SECTIONS.split())
_PARTS_ITEMS = np.isin(
    np.arange(words.LINE_END + 1), [words.COMMA, words.AND, words.WITH, words.END]
)
_ENDS_ITEM = np.isin(np.arange(words.END), [words.WITH, words.MARK, words.COMMA, words.AND])


class Items(NamedTuple):
    """Each is there once as it stands, and once more after its heading if that is a subject."""

    spans: Spans
    headings: Spans  # empty where there is none
    phrases: list[str]


def find_items(clauses: Clauses, index: BagIndex, terms: Spans) -> Items:
    """Those with a word outside the `terms`, in a short text, under a subject or among terms."""
    analysis, every = clauses.analysis, clauses.sentences
    has_subject = _have_subjects(clauses, index)
    is_note = has_subject | (
        np.diff(analysis.bounds)[analysis.owners_of(every[:, 0])] <= _SHORT_TEXT
    )
    n_terms = np.diff(np.sort(terms.firsts).searchsorted(every[:, :2]))[:, 0]
    read = np.flatnonzero(is_note | (n_terms >= _LEAST_LISTED))
    bounds = every[:, :2].ravel().astype(np.int64)  # so each second list is a sentence
    units = Lists(np.arange(len(clauses.roles), dtype=np.int32), bounds).take(2 * read)
    roles = clauses.roles[units.items]
    is_said = (roles == words.WORD) | (roles == words.NUMBER)
    n_cuts = np.cumsum(_ENDS_ITEM[roles]) + units.owners
    said, starts = units.items[is_said], np.flatnonzero(np.diff(n_cuts[is_said], prepend=-1))
    items, numbers = Lists(said, np.append(starts, len(said))), read[units.owners[is_said][starts]]
    spans, sentences = Spans(said[starts], items.lasts(said) + 1), every[numbers]
    is_free = ~clauses.in_term & (clauses.roles == words.WORD)
    is_term = ~items.maxima(is_free[said])

    before, after = (clauses.roles_at(unit, sentences) for unit in (spans.firsts - 1, spans.stops))
    is_listed = _PARTS_ITEMS[before] & _PARTS_ITEMS[after]
    is_listed &= np.bincount(numbers, is_term & is_listed)[numbers] >= _LEAST_LISTED
    asked = np.flatnonzero((is_note[numbers] | (is_listed & (items.sizes > 1))) & ~is_term)
    spans, origins = _with_parts(spans.take(asked), clauses, said)
    asked = asked[origins]
    is_fit = _may_be_mentions(spans, clauses, sentences[asked]) & (spans.n_marked(is_free) > 0)
    plain, headed = np.flatnonzero(is_fit), np.flatnonzero(is_fit & has_subject[numbers[asked]])
    no_headings = np.zeros((2, len(plain)), np.int32)
    headings = Spans(*np.hstack([no_headings, sentences[asked[headed], 2:].T]))
    spans = spans.take(np.append(plain, headed))
    phrases = [
        f"{analysis.text_of(*span)} {analysis.text_of(*heading).lower()}"
        if heading[1]
        else analysis.text_of(*span)
        for span, heading in zip(spans.pairs(), headings.pairs(), strict=True)
    ]
    return Items(spans, headings, phrases)


def _with_parts(spans: Spans, clauses: Clauses, said: np.ndarray) -> tuple[Spans, np.ndarray]:
    """Those that are short, and the short starts of any up to a place, as in "pits on the left
    ear". Each comes with its place in `spans`. `said` has the units that are words."""
    places = np.flatnonzero(clauses.roles == words.PLACE)
    cuts = np.append(places, len(clauses.roles))[places.searchsorted(spans.firsts)]
    cut = np.flatnonzero(cuts < spans.stops)
    starts = Spans(spans.firsts[cut], said[said.searchsorted(cuts[cut]) - 1] + 1)
    spans, origins = Spans.joined([spans, starts]), np.append(np.arange(len(cuts)), cut)
    n_words = said.searchsorted(spans.stops) - said.searchsorted(spans.firsts)
    is_short = (n_words <= _MAX_WORDS) & (spans.stops - spans.firsts <= MAX_WIDTH)
    return spans.take(is_short), origins[is_short]


def _have_subjects(clauses: Clauses, index: BagIndex) -> NDArray[np.bool_]:
    """For each sentence, whether its heading starts and ends with words of several terms."""
    firsts, stops = clauses.sentences[:, 2:].T
    n_holders = np.append(index.n_holders, 0)
    sections = index.numbers_of(_SECTION_ROOTS)
    n_holders[sections] = 0
    least = np.minimum(n_holders[clauses.roots[firsts]], n_holders[clauses.roots[stops - 1]])
    return (stops > 0) & (least >= _LEAST_HOLDERS)


def _may_be_mentions(spans: Spans, clauses: Clauses, sentences: np.ndarray) -> NDArray[np.bool_]:
    """Half its words are in the terminology, it is no heading, and nothing calls it normal."""
    units = np.minimum(spans.firsts + np.arange(MAX_WIDTH)[:, None], spans.stops - 1)
    is_word = (units == spans.firsts + np.arange(MAX_WIDTH)[:, None]) & (
        clauses.roles[units] == words.WORD
    )
    n_known = (is_word & (clauses.roots[units] >= 0)).sum(axis=0)
    is_fit = (2 * n_known >= is_word.sum(axis=0)) & is_word.any(axis=0)
    is_fit &= (clauses.roles[units] < words.NORMAL).all(axis=0)
    stems = clauses.analysis.steps(STEMS)[clauses.analysis.ids[units], 0]
    is_fit &= ~is_among(stems, ONLY_AS_WRITTEN).any(axis=0)
    is_fit &= clauses.roles.take(spans.stops, mode="clip") != words.COLON
    is_fit &= clauses.roles_at(spans.firsts - 1, sentences) != words.NORMAL
    next_role = clauses.roles_at(spans.stops, sentences)
    is_predicate = (next_role == words.VERB) | (next_role == words.DEGREE)
    last_role = np.where(is_predicate, clauses.roles_at(spans.stops + 1, sentences), next_role)
    return is_fit & (last_role != words.NORMAL)


def propose_items(
    items: Items,
    rankings: list[list[Hit]],
    clauses: Clauses,
    index: BagIndex,
    others: Mentions,
    parents: Lists,
) -> tuple[Proposals, Columns]:
    """Each item's likeliest concepts, with features. `others` are the terms and other proposals."""
    # The matcher has had its say on what spells a term, and may have refused an acronym.
    rankings = [
        [] if hits and hits[0].is_exact and not is_headed else hits[:_N_HITS]
        for hits, is_headed in zip(rankings, items.headings.stops.tolist(), strict=True)
    ]
    rankings = [[hit for hit in hits if hit.probability >= _LEAST_HIT] for hits in rankings]
    hits = list(chain.from_iterable(rankings))
    linked = np.arange(len(rankings)).repeat(list(map(len, rankings)))
    spans, headings = items.spans.take(linked), items.headings.take(linked)
    concepts = np.array([hit.concept for hit in hits], np.intp)
    units = spans.firsts + np.arange(MAX_WIDTH)[:, None]
    roles = np.where(units < spans.stops, clauses.roles.take(units, mode="clip"), words.END)
    is_word = (roles == words.WORD) | (roles == words.NUMBER)
    masks = BITS @ is_word
    proposals = Proposals(spans, concepts, masks, np.zeros_like(masks), is_word.sum(axis=0))
    roots = clauses.roots.take(units, mode="clip")
    firsts, stops = np.array(spans, np.int64)
    columns = describe_settings(clauses, firsts, stops, masks)
    columns |= _of_hits(hits, linked, spans, concepts)
    roots[~is_word] = -2
    parts = [
        _of_roots(roots[:, block], headings.take(block), concepts[block], clauses, index)
        for block in blocks(len(hits), _HITS_AT_ONCE)
    ]
    columns |= {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    columns |= _of_others(spans, concepts, others, parents)
    columns |= {"words": proposals.n_words, "one_word": proposals.n_words == 1}
    columns["numbers"] = (roles == words.NUMBER).any(axis=0)
    columns["in_heading"] = headings.stops > 0
    return proposals, columns


def _of_hits(hits: list[Hit], phrases: np.ndarray, spans: Spans, concepts: np.ndarray) -> Columns:
    """An item may be asked as two `phrases`, whose answers agree or not."""
    chances = np.array([hit.probability for hit in hits])
    bests = phrases.searchsorted(phrases)
    _, same_item = np.unique(spans.codes, return_inverse=True)
    _, same_answer = np.unique(same_item << 32 | concepts, return_inverse=True)
    agreeing = np.bincount(same_answer, chances)[same_answer]
    return {
        "link.probability": chances,
        "link.logit": np.array([hit.logit for hit in hits]).clip(-6, 6),
        "link.behind": chances[bests] - chances,
        "link.is_first": bests == np.arange(len(hits)),
        "link.log_probability": np.log(chances),
        "link.agreeing": agreeing - chances,
        "link.disagreeing": np.bincount(same_item, chances)[same_item] - agreeing,
    }


def _of_roots(
    roots: np.ndarray, headings: Spans, concepts: np.ndarray, clauses: Clauses, index: BagIndex
) -> Columns:
    """How far an item and its concept's terms have the same roots.

    `roots` is MAX_WIDTH x items, with -2 where there is no word.
    """
    bags = index.of_concepts.take(concepts.clip(max=len(index.of_concepts) - 1))
    meant = index.bags.take(bags.items)
    items = bags.owners[meant.owners]
    is_same = roots[:, items] == meant.items
    is_said = is_same.any(axis=0)
    sentence_headings = (clauses.roots[headings.firsts], clauses.roots[headings.stops - 1])
    in_heading = (np.array(sentence_headings)[:, items] == meant.items).any(axis=0)
    in_heading &= headings.stops[items] > 0
    is_explained = np.zeros(roots.shape, bool)
    rows, places = np.nonzero(is_same)
    is_explained[rows, items[places]] = True
    n_words = (roots > -2).sum(axis=0)
    n_missing = meant.sums((~is_said & ~in_heading).astype(np.int64))
    return {
        "roots.explained": is_explained.sum(axis=0) / n_words,
        "roots.unexplained": n_words - is_explained.sum(axis=0),
        "roots.unknown": (roots == -1).sum(axis=0),
        "roots.said": bags.maxima(1 - n_missing / meant.sizes),
        "roots.all_said": bags.maxima(n_missing == 0),
        "roots.in_heading": bags.maxima(meant.maxima(in_heading)),
        "roots.synonyms": np.log1p(bags.sizes),
    }


def _of_others(spans: Spans, concepts: np.ndarray, others: Mentions, parents: Lists) -> Columns:
    """What else was found that starts within each."""
    others = others.in_order()
    firsts, stops = others.spans.firsts.searchsorted(np.array(spans))
    bounds = Lists.of_sizes(np.zeros(0), stops - firsts)
    owners = bounds.owners
    within = others.take(np.arange(len(owners)) + (firsts - bounds.starts[:-1])[owners])
    is_same, is_term = within.concepts == concepts[owners], within.chances == 1
    above = parents.take(concepts[owners])
    is_parent = above.maxima(above.items == within.concepts[above.owners])
    share = (within.spans.stops - within.spans.firsts) / (spans.stops - spans.firsts)[owners]
    return {
        "others.same": bounds.maxima(within.chances * is_same),
        "others.parent": bounds.maxima(within.chances * is_parent),
        "others.different": bounds.maxima(within.chances * ~is_same),
        "others.different_term": bounds.maxima(is_term & ~is_same),
        "others.different_share": bounds.maxima(within.chances * ~is_same * share.clip(max=1)),
    }
