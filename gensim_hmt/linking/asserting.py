"""Which of its concepts a phrase asserts. "No pneumonia" and 肺炎？ name one, but do not."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher, get_close_matches
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

import numpy as np

from gensim_hmt.linking.phrases.exact import Hit
from gensim_hmt.linking.phrases.linker import PhraseLinker
from gensim_hmt.text.analysis import HAN, WORD, Analysis
from gensim_hmt.text.matching.spans import Spans
from gensim_hmt.text.status import Status
from gensim_hmt.text.status.reader import StatusReader
from gensim_hmt.text.stopwords import STOP_WORDS

_QUESTION_MARKS = frozenset("?？")
_EXAMPLES_FOR_A_HABIT = 10
_LEAST_ALIKE = 0.75  # of a word and its misspelling

Assign = Callable[[Sequence[str]], list[list[Hit]]]


class Unasserted(NamedTuple):
    hit: Hit
    status: Status
    words: str  # those of the phrase that name the concept


@dataclass(frozen=True)
class Assertions:
    reader: StatusReader
    linker: PhraseLinker

    def find_unasserted(self, given: Mapping[str, Sequence[Hit]]) -> dict[str, list[Unasserted]]:
        """By phrase, the concepts that it was `given` but does not say are present.

        A term or an example stands as it is, and so does a concept that says the same as the
        phrase's cue, such as "Family history of diabetes".
        """
        phrases = [phrase for phrase, hits in given.items() if hits]
        cued = (phrases[n] for n in self.reader.cue_lists(Analysis(phrases), self.reader.marking))
        return self._read({phrase: given[phrase] for phrase in cued if not self._is_known(phrase)})

    def asserted(
        self, phrases: Sequence[str], given: list[list[Hit]], assign: Assign
    ) -> list[list[Hit]]:
        """What each phrase was `given`, without the concepts that are withheld."""
        by_phrase = dict(zip(phrases, given, strict=True))
        kept = self.kept(by_phrase, self.find_unasserted(by_phrase), assign)
        return [kept.get(phrase, hits) for phrase, hits in zip(phrases, given, strict=True)]

    def kept(
        self,
        given: Mapping[str, Sequence[Hit]],
        unasserted: Mapping[str, Sequence[Unasserted]],
        assign: Assign,
    ) -> dict[str, list[Hit]]:
        """The concepts that are left to each phrase of `unasserted`.

        With none left, a term that stands before the first cue counts: "gout without arthritis".
        """
        kept = {phrase: self._without(given[phrase], each) for phrase, each in unasserted.items()}
        emptied = [phrase for phrase, hits in kept.items() if not hits]
        if not emptied:
            return kept
        starts = self.reader.first_cues(Analysis(emptied))
        heads = {emptied[n]: emptied[n][:start].strip(" ,，(（") for n, start in starts.items()}
        heads = {phrase: head for phrase, head in heads.items() if head and self._is_known(head)}
        of_heads = dict(zip(heads, assign(list(heads.values())), strict=True))
        found = self._read(of_heads)
        for phrase, hits in of_heads.items():
            kept[phrase] = self._without(hits, [*unasserted[phrase], *found.get(phrase, ())])
        return kept

    def _without(self, hits: Sequence[Hit], unasserted: Sequence[Unasserted]) -> list[Hit]:
        withheld = {each.hit.concept for each in unasserted if self._withholds(each.status)}
        return [hit for hit in hits if hit.concept not in withheld]

    def _withholds(self, status: Status) -> bool:
        """A past illness is still the patient's own."""
        return not (status == "past" or (status == "uncertain" and self._codes_doubt))

    @cached_property
    def _codes_doubt(self) -> bool:
        """Whether the examples code a suspected diagnosis as the disease, as some hospitals do."""
        ranker = self.linker.ranker
        texts = ranker.index.texts
        examples = list(texts.table.terms[texts.n_terms :])
        cued = self.reader.cue_lists(Analysis(examples), self.reader.lists_for["uncertain"])
        found = self._read({examples[n]: ranker.match(examples[n])[0] for n in cued})
        n_coded = sum(any(each.status == "uncertain" for each in own) for own in found.values())
        return n_coded >= max(_EXAMPLES_FOR_A_HABIT, len(cued) / 2)

    def _is_known(self, phrase: str) -> bool:
        """Whether it is a term or an example. An exact match is blind to a question mark."""
        index = self.linker.ranker.index
        texts = [index.texts.table.terms[row] for row in index.exact.rows(phrase)]
        return any(_QUESTION_MARKS.isdisjoint(phrase) or _QUESTION_MARKS & {*t} for t in texts)

    def _read(self, given: Mapping[str, Sequence[Hit]]) -> dict[str, list[Unasserted]]:
        reader, phrases, terms = self.reader, list(given), self.linker.catalogue.kb.terms
        hits = [(n, hit) for n, phrase in enumerate(phrases) for hit in given[phrase]]
        if not hits:
            return {}
        analysis, of_terms = Analysis(phrases), Analysis([terms[hit.term] for _, hit in hits])
        is_free = (analysis.traits & (HAN | WORD) > 0) & ~reader.in_cues(analysis)
        places = [
            _place(analysis, is_free, n, _words(of_terms, row)) for row, (n, _) in enumerate(hits)
        ]
        spans = Spans.of([span for span, _ in places])
        statuses = reader.read(analysis, spans, spans, np.zeros(len(is_free), bool))
        added = reader.cue_lists(Analysis([rest for _, rest in places]))
        says_normal = reader.cue_lists(analysis, ["normal"])
        found: dict[str, list[Unasserted]] = {}
        for row in np.flatnonzero(statuses != "present").tolist():
            (n, hit), status = hits[row], statuses[row]
            if n in says_normal or added.get(row, set()).isdisjoint(reader.lists_for[status]):
                start, end = (side.item() for side in analysis.raw_offsets(*spans.take([row])))
                unasserted = Unasserted(hit, status, phrases[n][start:end])
                found.setdefault(phrases[n], []).append(unasserted)
        return found


def _words(analysis: Analysis, number: int) -> list[str]:
    return [word.lower() for word in analysis.cut(number).words]


def _fullest_runs(words: list[str], is_free: list[bool], term: set[str]) -> list[str]:
    """The words between cues that have the most of a term. All others are blanked."""
    pairs = zip(words, is_free, strict=True)
    groups = groupby(pairs, lambda pair: pair[1] or pair[0] in term)
    runs = [[word for word, _ in group] for _, group in groups]
    most = max((len(term.intersection(run)) for run in runs), default=0)
    return [word if len(term.intersection(run)) == most else "" for run in runs for word in run]


def _place(
    analysis: Analysis, is_free: np.ndarray, number: int, term: list[str]
) -> tuple[tuple[int, int], str]:
    """The span of a phrase that a term stands for, and the term's words that it lacks.

    `is_free` marks the words that are in no cue.
    """
    offset, words = int(analysis.bounds[number]), _words(analysis, number)
    free = is_free[offset : offset + len(words)].tolist()
    for n, word in enumerate(words):
        if free[n] and len(word) > 3 and word not in term:
            words[n] = next(iter(get_close_matches(word, term, 1, _LEAST_ALIKE)), word)
    fullest = _fullest_runs(words, free, set(term))
    first, _, size = SequenceMatcher(None, fullest, term, autojunk=False).find_longest_match()
    if STOP_WORDS.issuperset(words[first : first + size]):
        first, size = (free.index(True), 1) if any(free) else (0, 0)
    stop = first + size
    while first > 0 and words[first - 1] in term:
        first -= 1
    while stop < len(words) and (free[stop] or words[stop] in term):
        stop += 1
    lacking = (word if word not in words[first:stop] else "," for word in term)
    rest = "".join(word if not word.isascii() else f" {word} " for word in lacking)
    return (offset + first, offset + stop), rest
