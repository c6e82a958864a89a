"""cython_ext/_judging.pyx in plain NumPy."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from gensim_hmt.common.arrays import Ints, is_among
from gensim_hmt.linking._proposing import MAX_WIDTH, MAX_WORDS, find_bags
from gensim_hmt.linking.annotate.rewording import words
from gensim_hmt.linking.annotate.rewording.bags import N_FACTS, BagIndex, short_stems
from gensim_hmt.linking.annotate.rewording.clauses import Clauses
from gensim_hmt.linking.annotate.rewording.proposing import BITS, ONLY_AS_WRITTEN, Proposals
from gensim_hmt.terms.scoring.scorer import Columns
from gensim_hmt.text.analysis import ADJECTIVE, STEMS
from gensim_hmt.text.matching.spans import Spans

PLAIN, SHARES_NEXT, SHARES_LAST = range(3)
_PROSE, _LONG_SENTENCE = 15, 30
_LEAST_LONE_ROOT, _LONG_ROOT = 5, 8


class _Placed(NamedTuple):
    """The kernel's rows, by column."""

    bags: Ints
    shapes: Ints
    firsts: Ints
    stops: Ints
    heading_firsts: Ints
    heading_stops: Ints
    own_firsts: Ints
    own_stops: Ints
    places: Ints  # rows x MAX_WORDS: the unit of each of the bag's words, and then -1
    swaps: Ints  # likewise, an item of `BagIndex.swaps` or -1

    @classmethod
    def of(cls, rows: Ints, copy: bool = True) -> Self:
        columns = rows.T.copy() if copy else rows.T
        first_place, first_swap = -2 * MAX_WORDS, -MAX_WORDS
        singles, places = columns[:first_place], columns[first_place:first_swap]
        return cls._make([*singles, places, columns[first_swap:]])

    def take(self, chosen: np.ndarray) -> Self:
        return type(self)(*(each[..., chosen] for each in self))

    def masks(self, firsts: Ints, stops: Ints) -> NDArray[np.int64]:
        """Of its words within these bounds."""
        is_within = (firsts <= self.places) & (self.places < stops)
        return (is_within << (self.places - self.firsts).clip(0)).sum(axis=0)


def propose(
    clauses: Clauses, index: BagIndex, terms: Spans, nested: bool
) -> tuple[Proposals, Columns] | None:
    """With their features, if there are any. `terms` spell a term, and are not proposed again.

    If `nested`, one may be part of a longer phrase.
    """
    sentences = clauses.sentences
    rows = find_bags(clauses.roots, clauses.roles, sentences, index)
    if len(rows):
        rows = _without_terms(rows, terms, len(clauses.roots))
    if len(rows):
        rows = _without_idle_words(rows, clauses, index)
    if not len(rows):
        return None
    found = _Placed.of(rows)
    of_words = _of_words(found, clauses, index)
    is_new = ~of_words.pop("changes_word")
    if len(numbered := np.flatnonzero(of_words["numbers"])):
        is_new[numbered] &= ~_change_numbers(found.take(numbered), clauses)
    gapped = np.flatnonzero(is_new & (found.stops - found.firsts > of_words["words"]))
    if len(gapped) and not nested:
        is_new[gapped] = ~_cut_phrases(found.take(gapped), clauses)
    masks = found.masks(found.firsts, found.stops)
    chosen, of_rivals = _best_of_concepts(found, masks, index, of_words, np.flatnonzero(is_new))
    found, masks = found.take(chosen), masks[chosen]
    own_masks = found.masks(found.own_firsts, found.own_stops) * (found.shapes != PLAIN)
    spans = Spans(found.firsts.astype(np.int64), found.stops.astype(np.int64))
    concepts, n_words = index.concepts[found.bags], of_words["words"][chosen]
    proposals = Proposals(spans, concepts, masks, own_masks, n_words)
    columns = {name: column[chosen] for name, column in of_words.items()}
    columns |= of_rivals | _of_term(found, index) | of_setting(proposals, clauses)
    is_loose = columns["swaps"] + columns["skips.word"] + columns["skips.with"] + own_masks > 0
    columns["is_close"] = ~is_loose & (n_words > 1)
    is_paired = columns["shares_next"] & columns["before.ends_item"] & (own_masks == 1)
    is_paired &= (columns["skips.comma"] == 1) & (columns["skips.and"] == 0)
    is_paired &= (columns["skips.word"] == 1) & ~columns["own_in_terms"]
    columns["skips.comma"][is_paired], columns["skips.and"][is_paired] = 0, 1
    return proposals, columns


def _without_terms(rows: Ints, terms: Spans, n_units: int) -> Ints:
    """Less the kernel's rows that have the span of one of `terms`, and no word in a heading."""
    found, term_stops = _Placed.of(rows, copy=False), np.zeros(n_units, np.int32)
    term_stops[terms.firsts] = terms.stops
    is_new = term_stops[found.firsts] != found.stops
    if len(headed := found.heading_stops.nonzero()[0]):
        places = found.places[:, headed]
        is_new[headed] |= ((places >= 0) & (places < found.firsts[headed])).any(axis=0)
    return rows.compress(is_new, axis=0)


def _without_idle_words(rows: Ints, clauses: Clauses, index: BagIndex) -> Ints:
    """Less those of one word that has a term's root, but is unlikely to stand for it."""
    analysis, found = clauses.analysis, _Placed.of(rows, copy=False)
    is_kept = found.places[1] >= 0
    (lone,) = (~is_kept).nonzero()
    units, items = found.firsts[lone], index.bags.starts[found.bags[lone]]
    ids, starts = analysis.ids[units], analysis.starts[units]
    root_lengths = np.minimum(index.root_lengths[index.bags.items[items]], _LONG_ROOT)
    is_root = analysis.ends[units] - starts == root_lengths  # scar, for scarring
    is_relative = is_root | (clauses.words.is_form[ids] & (root_lengths >= _LEAST_LONE_ROOT))
    is_relative &= short_stems(analysis, ids) != index.stems[items]
    for place in (is_relative & is_root).nonzero()[0].tolist():
        is_relative[place] = analysis.text[starts.item(place) - 1] != "-"
    says_something = clauses.roles[units] <= words.NUMBER
    is_kept[lone] = says_something & (is_relative | clauses.words.is_slip[ids])
    return rows.compress(is_kept, axis=0)


def _cut_phrases(found: _Placed, clauses: Clauses) -> NDArray[np.bool_]:
    """Whether each reaches into a phrase about something else.

    One way is "cancer of the uterine" before "cervix", and the other "blood, and signs of cancer".
    """
    units = found.firsts + np.arange(MAX_WIDTH)[:, None]
    is_skipped = (units < found.stops) & (
        found.masks(found.firsts, found.stops) & BITS[:, None] == 0
    )
    skipped = np.where(is_skipped, clauses.roles.take(units, mode="clip"), words.END)
    is_link = (skipped >= words.OF) & (skipped <= words.WITH)
    is_after_comma = np.logical_or.accumulate(skipped == words.COMMA)
    is_after_word = np.logical_or.accumulate(is_after_comma & (skipped == words.WORD))
    analysis, sentences = clauses.analysis, clauses.sentences_of(found.firsts)
    ends = analysis.ends[found.stops - 1].tolist()
    is_open = np.array([analysis.text.startswith("ed ", end - 2) for end in ends], bool)
    is_open |= np.array([analysis.text[end] == "-" for end in ends], bool)
    goes_on = is_open | (analysis.traits[found.stops - 1] & ADJECTIVE > 0)
    goes_on &= clauses.roles_at(found.stops, sentences) == words.WORD
    strays = (sentences[:, 1] - sentences[:, 0] > _PROSE) & (skipped == words.WORD).any(axis=0)
    is_cut = is_after_word | (goes_on & (skipped != words.VERB)) | (strays & (skipped != words.OF))
    return (is_link & is_cut).any(axis=0)


def _change_numbers(found: _Placed, clauses: Clauses) -> NDArray[np.bool_]:
    """Whether each has a number for another word, or has one number and passes over another."""
    is_number = (found.places >= found.firsts) & (clauses.roles[found.places] == words.NUMBER)
    units = found.firsts + np.arange(MAX_WIDTH)[:, None]
    is_within = (units < found.stops) & (clauses.roles.take(units, mode="clip") == words.NUMBER)
    skips_number = is_number.any(axis=0) & (is_within.sum(axis=0) > is_number.sum(axis=0))
    return skips_number | (is_number & (found.swaps >= 0)).any(axis=0)


def _of_words(found: _Placed, clauses: Clauses, index: BagIndex) -> Columns:
    """How the text writes each of the term's words."""
    analysis, places = clauses.analysis, found.places
    is_word, is_swap = places >= 0, found.swaps >= 0
    ids = analysis.ids[places]
    items = index.bags.starts[found.bags] + np.arange(MAX_WORDS)[:, None] * is_word
    is_slip = is_word & clauses.words.is_slip[ids]
    stems, roots = short_stems(analysis, ids), index.bags.items[items]
    is_changed = is_word & (stems != index.stems[items])
    is_fixed = np.zeros_like(is_changed)
    is_fixed[is_changed] = is_among(analysis.steps(STEMS)[ids[is_changed], 0], ONLY_AS_WRITTEN)
    is_derived = is_changed & ~is_swap & ~is_slip
    is_known = np.zeros_like(is_derived)
    is_known[is_derived] = is_among(stems[is_derived], index.known_stems)
    in_heading = is_word & (places < found.firsts)
    is_turned = (places[1:] < places[:-1]) & is_word[1:] & ~in_heading[1:]
    lengths = analysis.ends[places] - analysis.starts[places]
    facts = np.zeros((len(found.bags), N_FACTS), np.float32)
    if len(swapped := np.flatnonzero(is_swap.any(axis=0))):
        own = index.swap_facts[found.swaps[:, swapped]]
        facts[swapped] = np.where(is_swap[:, swapped, None], own, np.inf).min(axis=0)
    commonness = np.log(index.n_holders[roots])
    return {
        "changes_word": is_fixed.any(axis=0),  # which rules it out, and is no feature
        "words": is_word.sum(axis=0),
        "one_word": ~is_word[1],
        "two_words": is_word[1] & ~is_word[2],
        "derived": is_derived.sum(axis=0),
        "derived.is_known": is_known.any(axis=0),
        "derived.root": np.where(is_derived, index.root_lengths[roots], 8).min(axis=0).clip(max=8),
        "slips": is_slip.sum(axis=0),
        "swaps": is_swap.sum(axis=0),
        "swap.concepts": facts[:, 0],
        "swap.keeps_meaning": facts[:, 1],
        "swap.share": facts[:, 2],
        "swap.in_heading": (is_swap & in_heading).any(axis=0),
        "all_changed": (is_changed == is_word).all(axis=0),
        "in_heading": in_heading.any(axis=0),
        "turned": is_turned.any(axis=0),
        "numbers": (is_word & (clauses.roles[places] == words.NUMBER)).any(axis=0),
        "letters.shortest": np.where(is_word, lengths, 8).min(axis=0).clip(max=8),
        "letters.longest": (lengths * is_word).max(axis=0).clip(max=14),
        "letters.changed": (lengths * is_changed).max(axis=0).clip(max=14),
        "commonness": np.where(is_word, commonness, 5).min(axis=0).clip(max=5),
    }


def _best_of_concepts(
    found: _Placed, masks: np.ndarray, index: BagIndex, of_words: Columns, rows: np.ndarray
) -> tuple[np.ndarray, Columns]:
    """Of the `rows` with the same words and concept the closest, and how it stands among others."""
    costs = of_words["swaps"] * (2 - of_words["swap.keeps_meaning"] - of_words["swap.share"])
    costs = costs + 0.3 * of_words["derived"] + 0.1 * of_words["turned"]
    costs += 0.5 * index.is_shortened[found.bags]
    readings = found.firsts.astype(np.int64) << MAX_WIDTH + 1 | masks << 1 | of_words["in_heading"]
    rows = rows[np.lexsort((costs[rows], readings[rows]))]
    groups = readings[rows].searchsorted(readings[rows])
    pairs = groups << 32 | index.concepts[found.bags[rows]]
    _, firsts, n_bags = np.unique(pairs, return_index=True, return_counts=True)
    chosen, groups = rows[firsts], groups[firsts]
    return chosen, {
        "synonyms": np.log(n_bags),
        "rivals": np.log(np.bincount(groups)[groups]),
        "behind_rival": costs[chosen] - costs[rows[groups]],
    }


def _of_term(found: _Placed, index: BagIndex) -> Columns:
    return {
        "term.is_name": index.is_name[found.bags],
        "term.has_of": index.has_of[found.bags],
        "term.is_shortened": index.is_shortened[found.bags],
        "shares_next": found.shapes == SHARES_NEXT,
        "shares_last": found.shapes == SHARES_LAST,
    }


def of_setting(proposals: Proposals, clauses: Clauses) -> Columns:
    """What stands between its words and around them."""
    analysis, (firsts, stops) = clauses.analysis, proposals.spans
    units = np.minimum(firsts + np.arange(MAX_WIDTH)[:, None], stops - 1)
    is_used = proposals.masks & BITS[:, None] > 0
    is_skipped = ~is_used & (units < stops - 1)
    skipped = np.where(is_skipped, clauses.roles[units], words.END)
    n_roles = words.END + 1
    counts = np.bincount(
        (skipped + n_roles * np.arange(len(firsts))).ravel(), minlength=n_roles * len(firsts)
    ).reshape(-1, n_roles)
    in_term = clauses.in_term
    is_own = proposals.own_masks & BITS[:, None] > 0
    sentences = clauses.sentences_of(firsts)
    columns = {
        "skips.word": counts[:, words.WORD],
        "skips.any_word": counts[:, words.WORD] > 0,
        "skips.degree": counts[:, words.DEGREE],
        "skips.number": counts[:, words.NUMBER],
        "skips.of": counts[:, words.OF],
        "skips.place": counts[:, words.PLACE],
        "skips.verb": counts[:, words.VERB] > 0,
        "skips.with": counts[:, words.WITH],
        "skips.comma": counts[:, words.COMMA],
        "skips.and": counts[:, words.AND],
        "skips.unknown": ((skipped == words.WORD) & (clauses.roots[units] < 0)).sum(axis=0),
        "skips.term": (is_skipped & in_term[units]).any(axis=0),
        "in_terms": (is_used & in_term[units]).sum(axis=0) / is_used.sum(axis=0),
        "own_in_terms": (is_own & in_term[units]).any(axis=0),
        "sentence.length": np.log((sentences[:, 1] - sentences[:, 0]).clip(max=_LONG_SENTENCE)),
        "sentence.has_heading": sentences[:, 3] > 0,
    }
    for side, unit, inner in (("before", firsts - 1, firsts), ("after", stops, stops - 1)):
        roles = clauses.roles_at(unit, sentences)
        is_word = roles == words.WORD
        is_in_term = is_word & in_term.take(unit, mode="clip")
        columns |= {
            f"{side}.word": is_word,
            f"{side}.known_word": is_word & (clauses.roots.take(unit, mode="clip") >= 0),
            f"{side}.term": is_in_term,
            f"{side}.cuts_term": is_in_term & in_term[inner],
            f"{side}.of": roles == words.OF,
            f"{side}.place": roles == words.PLACE,
            f"{side}.ends_item": (roles >= words.COLON) | (roles == words.COMMA),
            f"{side}.and": roles == words.AND,
        }
    ends = analysis.ends[stops - 1].tolist()
    columns["after.hyphen"] = np.array([analysis.text[end] == "-" for end in ends], bool)
    return columns
