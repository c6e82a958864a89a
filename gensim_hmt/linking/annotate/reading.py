"""Some texts with their matches and short forms, and the phrases that their spans stand for."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from gensim_hmt.common.arrays import is_among
from gensim_hmt.linking.checks import Document
from gensim_hmt.linking.training.folds import Example
from gensim_hmt.text.analysis import STEMS, Analysis
from gensim_hmt.text.markup import readable
from gensim_hmt.text.matching.coordination import with_shared_endings
from gensim_hmt.text.matching.glossary import Glossary
from gensim_hmt.text.matching.items import without_joined_items
from gensim_hmt.text.matching.matcher import TermMatcher
from gensim_hmt.text.matching.phrasebook import hashes_of
from gensim_hmt.text.matching.qualifiers import THINGS, is_generic
from gensim_hmt.text.matching.spans import Spans
from gensim_hmt.text.matching.wording import GUESSED
from gensim_hmt.text.spelling import pieces_of
from gensim_hmt.text.status.reader import StatusReader
from gensim_hmt.text.units import is_han

# Ways to write one span. The first that is a term or an example is linked, or else the last.
Phrase = tuple[str, ...]

_THING_STEMS = hashes_of(THINGS, STEMS)


class Candidates(NamedTuple):
    """Spans that may be mentions, with one value for each span in the other fields."""

    spans: Spans
    phrases: NDArray[np.intp]  # in `Reading.phrases`
    chances: NDArray[np.float64]  # of being a mention
    least: NDArray[np.float64]  # the probability that it needs

    @classmethod
    def of(
        cls,
        spans: Spans,
        phrases: np.ndarray,
        least: float | np.ndarray,
        chances: float | list[float] = 1.0,
    ) -> Self:
        shape = np.ones(len(phrases))
        return cls(spans, phrases, shape * chances, shape * least)

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        spans, *others = zip(*parts, strict=True)
        return cls(Spans.joined(spans), *map(np.concatenate, others))

    def best_first(self, analysis: Analysis, chosen: NDArray[np.intp]) -> NDArray[np.intp]:
        """Of those that overlap, the likeliest to be a mention stays, and then the longest."""
        firsts, stops = self.spans.take(chosen)
        lengths = analysis.ends[stops - 1] - analysis.starts[firsts]
        return chosen[np.lexsort((firsts, -lengths, -self.chances[chosen]))]


class Reading:
    """Call `define` before asking for phrases."""

    def __init__(self, texts: Sequence[str], matcher: TermMatcher) -> None:
        self.analysis, self.matcher = Analysis(texts), matcher
        matches = without_joined_items(self.analysis, matcher.find(self.analysis))
        self.matches = matches = with_shared_endings(self.analysis, matches, matcher)
        self.terms = matches.spans.take(matches.is_plain)
        self._are_given = False
        # One for each spelling, and then any others that are asked for.
        self.phrases: list[Phrase] = [(each.text, each.term) for each in matches.spellings]
        (guessed,) = (matches.levels == GUESSED).nonzero()
        if not len(guessed):
            return
        numbers, shown = np.unique(matches.numbers[guessed], return_index=True)
        for number, span in zip(
            numbers.tolist(), matches.spans.take(guessed[shown]).pairs(), strict=True
        ):
            self.phrases[number] = self.phrases[number][0], self._without_fillers(*span, True)

    def define(self, mentions: Spans | None = None) -> None:
        """Any of `mentions`, or of the terms, may be a long form."""
        spans = self.terms if mentions is None else Spans.joined([mentions, self.terms])
        self.glossary = Glossary(self.analysis, spans)

    def matched(self, least_guessed: float, seeks_conditions: bool = False) -> Candidates:
        """The candidates where no documents taught what a mention is."""
        self.define()
        matches, glossary = self.matches, self.glossary
        spans, is_kept = matches.spans, self.written()
        least = least_guessed * (matches.levels == GUESSED)
        if not len(glossary.uses.firsts):
            return Candidates.of(spans.take(is_kept), matches.numbers[is_kept], least[is_kept])
        written = spans.take(is_kept)
        found = Candidates.of(written, self.phrases_of(written), least[is_kept])
        return Candidates.joined([found, *self._defined(least_guessed, seeks_conditions)])

    def written(self) -> NDArray[np.bool_]:
        """For each match, whether it is whole and more than a short form that its text defines."""
        matches, uses = self.matches, self.glossary.uses
        if not len(uses.firsts):
            return matches.is_whole
        is_outside = ~uses.covered(len(self.analysis.ids))
        return matches.is_whole & (matches.spans.n_marked(is_outside) > 0)

    def _defined(self, least_guessed: float, seeks_conditions: bool) -> Iterator[Candidates]:
        """The long forms, and the uses of their short ones."""
        uses, long_forms = self.glossary.uses, self.glossary.long_forms
        # The linker would take "carbon monoxide (CO)" for a poisoning, but few terms end that way.
        may_be_term = self.matcher.terms.are_endings(self.analysis, long_forms.stops - 1)
        if seeks_conditions:
            lasts = self.analysis.steps(STEMS)[self.analysis.ids[long_forms.stops - 1], 0]
            may_be_term &= ~is_among(lasts, _THING_STEMS)
        may_be_term |= self.matches.spans.places_of(long_forms) >= 0
        spans = Spans.joined([long_forms.take(may_be_term).distinct(), uses.take(may_be_term)])
        yield Candidates.of(spans, self.phrases_of(spans), least_guessed)
        spans = self.glossary.continued(self.matcher.terms)
        phrases = self.phrases_of(spans)
        yield Candidates.of(spans, phrases, least_guessed)
        # After "Tay-Sachs (TS) disease", the short form alone is the disease too.
        is_head = [is_generic(self.analysis.text_of(stop - 1, stop)) for stop in spans.stops]
        named = dict(zip(spans.firsts[is_head].tolist(), phrases[is_head].tolist(), strict=True))
        phrases = np.array([named.get(first, -1) for first in long_forms.firsts.tolist()])
        yield Candidates.of(uses.take(phrases >= 0), phrases[phrases >= 0], least_guessed)
        # Otherwise a short form means the term that its long form ends in.
        heads = Spans(self.terms.longest_ending_at(long_forms.stops), long_forms.stops)
        has_head = heads.firsts < heads.stops
        yield Candidates.of(uses.take(has_head), self.phrases_of(heads.take(has_head)), 0)

    def given(self, offsets: Sequence[tuple[int, int]]) -> Candidates:
        """For these raw offsets in the only text. The terms follow, since they are its context."""
        self._are_given = True
        analysis, (raw,) = self.analysis, self.analysis.raws
        spans = Spans(*analysis.raw_spans(0, offsets))
        filled = np.flatnonzero(spans.firsts < spans.stops)
        self.define(spans.take(filled))
        phrases = np.full(len(offsets), -1)
        phrases[filled] = self.phrases_of(spans.take(filled))
        own = np.zeros((len(offsets), 2), np.int64)
        own[filled] = np.column_stack(analysis.raw_offsets(*spans.take(filled)))
        for place, ((start, end), (own_start, own_end)) in enumerate(
            zip(offsets, own.tolist(), strict=True)
        ):
            text = raw[start:end].strip()
            if phrases[place] < 0 or text != raw[own_start:own_end]:  # it cuts a unit
                phrases[place] = self._add((readable(text),))
        return Candidates.joined(
            [
                Candidates.of(spans, phrases, 0),
                Candidates.of(self.terms, self.phrases_of(self.terms), 0),
            ]
        )

    def phrases_of(self, spans: Spans) -> NDArray[np.intp]:
        """A short form has the phrase of its long form."""
        glossary = self.glossary
        uses = glossary.uses.places_of(spans)
        is_use = uses >= 0
        meant = spans.take(np.arange(len(uses)))
        meant.firsts[is_use], meant.stops[is_use] = glossary.long_forms.take(uses[is_use])
        places = self.matches.spans.places_of(meant)
        numbers = np.append(self.matches.numbers, -1)[places]
        holds_use = ~is_use & (spans.n_marked(glossary.uses.covered(len(self.analysis.ids))) > 0)
        rest = np.flatnonzero((places < 0) | holds_use)
        made: dict[tuple[tuple[int, int], bool], int] = {}
        for place, span in zip(rest.tolist(), meant.take(rest).pairs(), strict=True):
            is_expanded = bool(holds_use[place])
            key = span, is_expanded
            if key not in made:
                phrase = self.phrases[numbers[place]] if places[place] >= 0 else self._phrase(*span)
                expanded = glossary.expand(*span) if is_expanded else None
                # Written out, it is the first to be matched and also the one to be scored.
                made[key] = self._add((expanded, *phrase, expanded) if expanded else phrase)
            numbers[place] = made[key]
        return numbers

    def statuses(
        self, spans: Spans, reader: StatusReader, is_sure: np.ndarray | bool = True
    ) -> NDArray[np.object_]:
        """A span that the user gave is the finding itself, unless its concept `is_sure`."""
        is_linked = is_sure if self._are_given else True
        in_terms = self.glossary.mark_terms(self.terms)
        found = reader.read(self.analysis, spans, self.terms, in_terms, is_linked)
        if self.matches.is_denied.any():  # from within, as in 头不痛
            places = self.matches.spans.places_of(spans)
            found[np.append(self.matches.is_denied, False)[places]] = "denied"
        return found

    def _add(self, phrase: Phrase) -> int:
        self.phrases.append(phrase)
        return len(self.phrases) - 1

    def _phrase(self, first: int, stop: int) -> Phrase:
        text = self.analysis.text_of(first, stop)
        return (text,) if text.isascii() else (text, self._without_fillers(first, stop, False))

    def _without_fillers(self, first: int, stop: int, denials_too: bool) -> str:
        fillers = self.matches.fillers
        near = fillers[:, slice(*fillers[0].searchsorted([first + 1, stop - 1]))]
        skipped = {
            place
            for start, end, denies in near.T.tolist()
            if end < stop and (denials_too or not denies)
            for place in range(start, end)
        }
        kept = (self.analysis.text_of(n, n + 1) for n in range(first, stop) if n not in skipped)
        return " ".join("".join(word if is_han(word) else f" {word} " for word in kept).split())


def spans_in(documents: Sequence[Document], analysis: Analysis) -> Iterator[Spans]:
    """Those of each of the analysed `documents`. A span of no unit starts where it stops."""
    for number, (_, spans) in enumerate(documents):
        yield Spans(*analysis.raw_spans(number, [span[:2] for span in spans]))


def examples_in(documents: Sequence[Document]) -> Iterator[Example]:
    """The spans as phrases, with the short forms that their documents define written out."""
    analysis = Analysis([text for text, _ in documents])
    spans = Spans.joined([Spans.of([]), *spans_in(documents, analysis)])
    glossary = Glossary(analysis, spans.take(spans.firsts < spans.stops))
    given = (
        (text[start:end], concepts) for text, each in documents for start, end, concepts in each
    )
    for (text, concepts), span in zip(given, spans.pairs(), strict=True):
        if pieces_of(phrase := glossary.expand(*span) or readable(text).strip()):
            yield phrase, concepts
