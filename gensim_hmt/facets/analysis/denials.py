"""Reading documents so that what is denied, or a relative's, is no match for the thing itself."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache, partial
from itertools import pairwise
from typing import Any, Self

import numpy as np

from gensim_hmt.common.blocks import map_on_threads
from gensim_hmt.common.checks import count_workers
from gensim_hmt.common.lists import Lists
from gensim_hmt.common.progress import progress_bar
from gensim_hmt.common.thrift import rare_collections
from gensim_hmt.facets.analysis.reading import ANOTHERS, DENIED, Kind, NumberedTokens, phrase_key
from gensim_hmt.linking.annotate.unfitted import Found, Meaning, UnfittedAnnotator
from gensim_hmt.text._tokens import TokenTable
from gensim_hmt.text.matching.phrasebook import WordLists
from gensim_hmt.text.matching.spans import Spans
from gensim_hmt.text.memo import Memo
from gensim_hmt.text.mentions import WORD_STEMS, DocumentMention, Token
from gensim_hmt.text.spelling import is_readable, units_of
from gensim_hmt.text.status import Status
from gensim_hmt.text.status.reader import StatusReader
from gensim_hmt.text.tokenizer import Tokenizer, mention_trie

# What is past, in doubt or only feared is still what a text is about: "the risk of stroke".
_MARKS = {"denied": DENIED, "other_person": ANOTHERS}
# Looking for terms' roots in long sentences would double the time that prose takes, and adds few
# of the findings of notes. So a collection of so many characters has that done in short ones only.
_LARGE, _MAX_SENTENCE_IF_LARGE = 10_000_000, 16
_BATCH = 1_500_000  # characters
_MAX_THREADS = 4  # more would only wait for the GIL, each with its batch in memory
_NAME_KEYS = Memo(lambda name: phrase_key(WORD_STEMS.map(filter(is_readable, units_of(name)))))
# A large terminology takes seconds, and users index several collections with one.
_annotator_of = lru_cache(1)(UnfittedAnnotator.of)


@dataclass(frozen=True)
class DocumentReader:
    """With no `cues` it sees no status, like the paper's encoder."""

    annotator: UnfittedAnnotator
    cues: WordLists | None

    @classmethod
    def of(cls, tokenizer: Tokenizer, cues: WordLists | None, texts: Sequence[str]) -> Self:
        """One for the collection `texts`."""
        with rare_collections():
            annotator = _annotator_of(tokenizer.kb, mention_trie(tokenizer))
        if sum(map(len, texts)) > _LARGE:
            annotator = replace(annotator, max_sentence=_MAX_SENTENCE_IF_LARGE)
        return cls(annotator, cues)

    def mentions(self, text: str) -> list[DocumentMention]:
        """A defined abbreviation gives the mentions in its long form, all in its place."""
        return self._cut([text]).mentions()

    def read(self, texts: Sequence[str]) -> list[list[Token]]:
        """A denied mention, or another person's, becomes marked words with no terms."""
        return self._cut(texts).tokens()

    def read_numbered(self, texts: Sequence[str], progress: bool) -> Iterator[NumberedTokens]:
        """The same tokens in batches, with no object for each."""
        if len(texts) == 1:
            yield self._cut(texts).numbered({})
            return
        batches = np.cumsum([0, *map(len, texts)])[:-1] // _BATCH
        bounds = [*np.flatnonzero(np.diff(batches, prepend=-1)).tolist(), len(texts)]
        parts = [texts[first:stop] for first, stop in pairwise(bounds)]
        job = partial(self._numbered, {})
        self._cut([""])  # so that threads do not each build what is made on first use
        workers = min(count_workers(None), _MAX_THREADS) if len(parts) > 1 else 1
        with progress_bar(progress, "Reading", "documents", len(texts)) as bar:
            for part in map_on_threads(job, parts, workers):
                bar.update(len(part.sequence))
                yield part

    def _numbered(self, known: dict[int, Kind], texts: Sequence[str]) -> NumberedTokens:
        return self._cut(texts).numbered(known)

    def _cut(self, texts: Sequence[str]) -> "_CutTexts":
        found = self.annotator.find(texts)
        asked, uses = found.spans, found.reading.glossary.uses
        if len(uses.firsts):
            asked = Spans.joined([asked, uses])
        statuses: list[Status] = ["present"] * len(asked.firsts)
        if self._statuses is not None and statuses:
            statuses = found.reading.statuses(asked, self._statuses).tolist()
        return _CutTexts(found, statuses)

    @cached_property
    def _statuses(self) -> StatusReader | None:
        return None if self.cues is None else StatusReader(self.cues)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.annotator, self.cues)


class _CutTexts:
    """`statuses` are those of the mentions, and then of the uses of short forms."""

    def __init__(self, found: Found, statuses: list[Status]) -> None:
        self._found, self._statuses = found, statuses
        reading = found.reading
        self._table = TokenTable(
            reading.analysis,
            reading.matches.word_starts,
            found.spans,
            reading.glossary.uses,
            reading.glossary.long_forms,
        )

    def numbered(self, known: dict[int, Kind]) -> NumberedTokens:
        """`known` has the kinds of other batches by their hashes, and gets the new ones."""
        found = self._found
        meanings = np.array([hash(each.terms) for each in found.meanings], np.int64)[found.numbers]
        marks = np.array([ord(_MARKS.get(status, "\0")) for status in self._statuses], np.uint8)
        numbers, examples, hashes = self._table.number(meanings, marks)
        keys = hashes.tolist()
        new = [place for place, key in enumerate(keys) if key not in known]
        kinds = self._kinds(examples[new].tolist())
        known.update(zip(map(keys.__getitem__, new), kinds, strict=True))
        return NumberedTokens(
            list(map(known.__getitem__, keys)), Lists(numbers, self._table.bounds)
        )

    def tokens(self) -> list[list[Token]]:
        starts, ends, _, statuses = self._columns()
        fields = zip(starts, ends, self._kinds(range(len(starts))), statuses, strict=True)
        tokens = [Token(start, end, *kind, status) for start, end, kind, status in fields]
        return [tokens[first:stop] for first, stop in pairwise(self._table.bounds.tolist())]

    def mentions(self) -> list[DocumentMention]:
        """Those of the only text."""
        (raw,) = self._found.reading.analysis.raws
        return [
            DocumentMention(start, end, raw[start:end], self._meaning(mention).terms, status)
            for start, end, mention, status in zip(*self._columns(), strict=True)
            if mention >= 0
        ]

    def _columns(self) -> tuple[list[int], list[int], list[int], list[Status]]:
        """Each token's raw start and end, its mention or -1, and its status."""
        _, _, firsts, stops, mentions, subjects = self._table.rows.T
        starts, ends = self._found.reading.analysis.raw_offsets(firsts, stops)
        statuses: list[Status] = [*self._statuses, "present"]
        own = [statuses[subject] for subject in subjects.tolist()]
        return starts.tolist(), ends.tolist(), mentions.tolist(), own

    def _meaning(self, mention: int) -> Meaning:
        return self._found.meanings[self._found.numbers.item(mention)]

    def _kinds(self, tokens: Iterable[int]) -> Iterator[Kind]:
        """A marked mention is its own words and then its concepts' names, which synonyms share."""
        for words, mention, subject in self._table.describe(tokens, WORD_STEMS):
            if subject >= 0 and (mark := _MARKS.get(self._statuses[subject])):
                names = self._meaning(mention).names if mention >= 0 else ()
                keys = [phrase_key(words), *_NAME_KEYS.map(names)]
                yield tuple(mark + key for key in dict.fromkeys(keys) if key), ()
            else:
                yield words, self._meaning(mention).terms if mention >= 0 else ()
