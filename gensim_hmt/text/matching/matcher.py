"""Finding every span of some texts that spells a term, exactly or loosely."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from gensim_hmt.text._matching import find_terms
from gensim_hmt.text._units import StringStore
from gensim_hmt.text.analysis import CLOSED, CLOSED_STEM, HAN, STEMS, Analysis
from gensim_hmt.text.matching.closed import is_respelling
from gensim_hmt.text.matching.keys import MAX_SHORT_HAN, is_short_han
from gensim_hmt.text.matching.spans import NO_SPANS, Spans
from gensim_hmt.text.matching.term_trie import CLOSED_START, TermTrie
from gensim_hmt.text.matching.wording import CLOSED_UP, NO_WORDING, Wording
from gensim_hmt.text.respelling import simplified
from gensim_hmt.text.segmenter import Segmenter
from gensim_hmt.text.stopwords import STOP_WORDS
from gensim_hmt.text.units import fold, han_runs

_MAX_ACRONYM = 4
_FEW = 8  # matches, among which repeats are not worth looking for
_MAX_REMEMBERED = 200_000
# These may follow a whole finding, though the dictionary cuts 癫痫病史 after 病.
_AFTER_FINDINGS = ("病", "症状")
# Before one of these, an everyday word is part of another name: 流感疫苗, 吐出, 感冒药.
_NAMES_OTHER = re.compile("病毒|疫苗|(?:嗜血)?杆菌|抗体|抗毒|药|灵|颗粒|胶囊|冲剂|(?<=吐)出")
_TISSUES, _LEAST_ORGAN_COUNT = ("腺", "肌", "膜", "窦"), 10
_BRACKETS = re.compile(r"[][()]")
_has_bracket_or_comma = re.compile(r"[][(),、]").search


class Spelling(NamedTuple):
    """A way in which a text spells some terms, by their rows."""

    text: str
    level: int
    rows: tuple[int, ...]
    term: str  # the first of them, if there is any
    is_bare: bool  # whether it has no bracket or comma


@dataclass(frozen=True)
class Matches:
    """The closest match for each span that has one, in order. They may overlap."""

    spans: Spans
    numbers: NDArray[np.intp]  # in `spellings`
    levels: np.ndarray
    is_denied: NDArray[np.bool_]  # from within, as in 头不痛
    is_whole: NDArray[np.bool_]  # false if it starts or ends inside a Chinese word
    spellings: Sequence[Spelling]
    fillers: np.ndarray  # all of the texts', as `Phrasebook.find_all` gives them
    word_starts: NDArray[np.bool_]  # for each unit, and then for the end

    @property
    def is_plain(self) -> NDArray[np.bool_]:
        """Whether it is whole, and in the term's own words."""
        return self.is_whole & (self.levels <= CLOSED_UP)

    def take(self, chosen: np.ndarray) -> Self:
        return replace(
            self,
            spans=self.spans.take(chosen),
            numbers=self.numbers[chosen],
            levels=self.levels[chosen],
            is_denied=self.is_denied[chosen],
            is_whole=self.is_whole[chosen],
        )


class TermMatcher:
    """Finds the terms that `is_sought` marks, by default all. Threads can share it."""

    def __init__(
        self,
        terms: TermTrie,
        wording: Wording | None = None,
        is_sought: NDArray[np.bool_] | None = None,
    ) -> None:
        self.terms, self._wording = terms, wording or Wording(NO_WORDING)
        self._is_sought = np.ones(len(terms.terms), bool) if is_sought is None else is_sought
        self._known: dict[tuple[str, int, int], Spelling] = {}

    @cached_property
    def segmenter(self) -> Segmenter:
        sought = map(self.terms.terms.__getitem__, np.flatnonzero(self._is_sought).tolist())
        return Segmenter(simplified(term) for term in sought if is_short_han(term))

    def find(self, analysis: Analysis) -> Matches:
        fillers, swaps = self._wording.fillers.find_all(analysis), self._wording.swaps_in(analysis)
        steps = analysis.steps(STEMS), analysis.steps(CLOSED), analysis.steps(CLOSED_STEM)
        found = find_terms(analysis, self.terms.trie, *steps, CLOSED_START, fillers, swaps)
        firsts, stops, entries, levels, n_swaps, is_denied = found
        word_starts = self._word_starts(analysis)
        if not len(firsts):
            none = np.zeros(0, bool)
            return Matches(NO_SPANS, NO_SPANS.firsts, levels, none, none, [], fillers, word_starts)
        numbers, spellings = self._spell(analysis, Spans(firsts, stops), entries, levels)
        is_lone_word = (stops - firsts == 1) & (analysis.traits[firsts] & HAN == 0)
        has_rows = np.array([bool(each.rows) for each in spellings], bool)
        (kept,) = (has_rows[numbers] & ~(is_lone_word & (levels > CLOSED_UP))).nonzero()
        spans = _with_brackets(analysis, Spans(firsts, stops).take(kept), numbers[kept], spellings)
        if len(kept) > 1:
            codes = spans.codes
            order = np.lexsort((is_denied[kept], n_swaps[kept], levels[kept], codes))
            is_first = np.ones(len(order), bool)
            is_first[1:] = codes[order[1:]] > codes[order[:-1]]
            spans, kept = spans.take(order[is_first]), kept[order[is_first]]
        is_whole = self._are_whole(analysis, spans, levels[kept], word_starts, Spans(*fillers[:2]))
        return Matches(
            spans=spans,
            numbers=numbers[kept],
            levels=levels[kept],
            is_denied=is_denied[kept] > 0,
            is_whole=is_whole,
            spellings=spellings,
            fillers=fillers,
            word_starts=word_starts,
        )

    def _spell(
        self, analysis: Analysis, spans: Spans, entries: np.ndarray, levels: np.ndarray
    ) -> tuple[NDArray[np.intp], list[Spelling]]:
        """Case and gaps are looked at once for each distinct way of writing an entry."""
        starts, ends = analysis.starts[spans.firsts], analysis.ends[spans.stops - 1]
        if len(entries) <= _FEW:
            shown = numbers = np.arange(len(entries))
            written = map(analysis.text.__getitem__, map(slice, starts.tolist(), ends.tolist()))
        else:
            store = StringStore()
            texts = store.number(analysis.text, starts, ends).astype(np.int64)
            triples = texts << 33 | entries.astype(np.int64) << 2 | levels  # each as one number
            _, shown, numbers = np.unique(triples, return_index=True, return_inverse=True)
            written = map(store.strings.__getitem__, texts[shown].tolist())
        asked = zip(written, entries[shown].tolist(), levels[shown].tolist(), strict=True)
        # Replacing a full memo, rather than emptying it, leaves other threads theirs.
        if len(self._known) > _MAX_REMEMBERED:
            self._known = {}
        known = self._known
        return numbers, [
            known.get(each) or known.setdefault(each, self._check(*each)) for each in asked
        ]

    def _check(self, text: str, entry: int, level: int) -> Spelling:
        rows, best = [], None
        for kind, row in self.terms.forms_at(entry):
            if not self._is_sought[row] or best not in (None, kind):
                continue
            form = self.terms.text_of(kind, row, text)
            is_cut_well = level != CLOSED_UP or is_respelling(text, form)
            if is_cut_well and may_spell(text, form, self.terms.is_shouting):
                rows.append(row)
                best = kind
        term = self.terms.terms[rows[0]] if rows else ""
        return Spelling(text, level, tuple(rows), term, not _has_bracket_or_comma(text))

    def _word_starts(self, analysis: Analysis) -> NDArray[np.bool_]:
        found = np.ones(len(analysis.ids) + 1, bool)
        if analysis.has_han:
            runs = list(han_runs(analysis.text))
            lengths = [len(word) for run in runs for word in self.segmenter.cut(run[0])]
            firsts = analysis.starts.searchsorted([run.start() for run in runs])
            is_han = Spans(firsts, firsts + [len(run[0]) for run in runs]).covered(len(found))
            found[is_han] = False
            found[np.flatnonzero(is_han)[np.cumsum(lengths) - lengths]] = True
        return found

    def _are_whole(
        self,
        analysis: Analysis,
        spans: Spans,
        levels: np.ndarray,
        word_starts: NDArray[np.bool_],
        fillers: Spans,
    ) -> NDArray[np.bool_]:
        """A short or loose Chinese term often occurs by chance across two words."""
        firsts, stops = spans
        if not analysis.has_han or word_starts.all():
            return np.ones(len(firsts), bool)
        bounds = np.flatnonzero(word_starts)

        def cuts_word(places: np.ndarray) -> tuple[NDArray[np.bool_], np.ndarray]:
            """A filler is a word of its own. The word's stop comes too."""
            before = bounds.searchsorted(places, "right") - 1
            first, stop = bounds[before], bounds.take(before + 1, mode="clip")
            parts = (fillers.places_of(Spans(*part)) for part in ((first, places), (places, stop)))
            return ~word_starts[places] & (np.maximum(*parts) < 0), stop

        (starts_within, word_stops), (ends_within, _) = cuts_word(firsts), cuts_word(stops)
        # The end of a word may be a term of its own, as 无力 is in 四肢无力.
        is_loose = levels > CLOSED_UP
        is_ending = starts_within & (word_stops == stops) & (stops - firsts > 1) & ~is_loose
        for place in np.flatnonzero(is_ending).tolist():
            first = firsts[place]
            word_start = bounds[bounds.searchsorted(first) - 1]
            starts_within[place] = self._is_organ(analysis.text_of(word_start, first + 1))
        for place in np.flatnonzero(ends_within).tolist():
            end = analysis.ends[stops[place] - 1]
            text, count = analysis.text_of(firsts[place], stops[place]), self.segmenter.count
            if len(text) > 1 and analysis.text.startswith(_AFTER_FINDINGS, end):
                # But 糖尿 is rare beside 糖尿病.
                ends_within[place] = count(text) < count(text + analysis.text[end])
        is_short = analysis.ends[stops - 1] - analysis.starts[firsts] <= MAX_SHORT_HAN
        ends = analysis.ends[stops[is_loose] - 1].tolist()
        ends_within[is_loose] |= np.array(
            [bool(_NAMES_OTHER.match(analysis.text, end)) for end in ends], bool
        )
        return ~(is_short | is_loose) | ~(starts_within | ends_within)

    def _is_organ(self, text: str) -> bool:
        """Its last character is then its own: 乳腺癌 holds no 腺癌, nor 心肌炎 any 肌炎."""
        return text.endswith(_TISSUES) and self.segmenter.count(text) >= _LEAST_ORGAN_COUNT


def may_spell(text: str, term: str, is_shouting: bool) -> bool:
    """For a text with the stems of `term`. Case tells an acronym from a word, and function words
    and lone letters are never terms."""
    if not text.isascii():
        has_gap = is_short_han(term) and not text.isalnum() and "\n" not in text
        return text not in STOP_WORDS and not has_gap
    if len(text) < 2 or fold(text) in STOP_WORDS or not any(map(str.isalpha, text)):
        return False
    if not term.isascii():
        return True
    # "4 fluids" are not IV fluids.
    if text[0].isdigit() and term[0].isalpha():
        return False
    if len(term) > 2 * _MAX_ACRONYM:
        return True
    written, meant = ("".join(filter(str.isalnum, each)) for each in (text, term))
    if term.isupper() and term.isalpha() and not is_shouting:
        return written.removesuffix("s") == term
    if len(meant) > _MAX_ACRONYM:
        return True
    if sum(map(str.isupper, meant)) > 1:
        return meant in (written, written.removesuffix("s"))
    # A word of four letters in capitals is more often shouted than an acronym.
    return len(written) >= _MAX_ACRONYM or meant.islower() or not written.isupper()


def _with_brackets(
    analysis: Analysis, spans: Spans, numbers: np.ndarray, spellings: Sequence[Spelling]
) -> Spans:
    """A term is found without the punctuation around it, but 氯化铁(III) needs its last bracket."""
    is_open = [not each.is_bare and bool(_BRACKETS.search(each.text)) for each in spellings]
    for place in np.flatnonzero(np.array(is_open)[numbers]).tolist() if any(is_open) else ():
        brackets = _BRACKETS.findall(spellings[numbers[place]].text)
        start, end = analysis.starts[spans.firsts[place]], analysis.ends[spans.stops[place] - 1]
        if brackets[-1] + analysis.text[end] in ("()", "[]"):
            spans.stops[place] += 1
        if analysis.text[start - 1] + brackets[0] in ("()", "[]"):
            spans.firsts[place] -= 1
    return spans
