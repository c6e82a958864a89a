"""Reading documents so that what is denied, or a relative's, is no match for the thing itself."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import pairwise
from typing import Any

import numpy as np

from gensim_hmt.common.blocks import map_on_threads
from gensim_hmt.common.checks import count_workers
from gensim_hmt.common.lists import Lists
from gensim_hmt.common.progress import progress_bar
from gensim_hmt.facets.analysis.reading import ANOTHERS, DENIED, Kind, NumberedTokens, phrase_key
from gensim_hmt.text._tokens import TokenTable
from gensim_hmt.text.matching.phrasebook import WordLists
from gensim_hmt.text.matching.spans import Spans
from gensim_hmt.text.mentions import WORD_STEMS, Found, Token
from gensim_hmt.text.status import Status
from gensim_hmt.text.status.reader import StatusReader
from gensim_hmt.text.tokenizer import Tokenizer, mention_reader

# What is past, in doubt or only feared is still what a text is about: "the risk of stroke".
_MARKS = {"denied": DENIED, "other_person": ANOTHERS}
_BATCH = 1_500_000  # characters
_MAX_THREADS = 4  # more would only wait for the GIL, each with its batch in memory


@dataclass(frozen=True)
class DocumentReader:
    """With no `cues` it sees no status, like the paper's encoder."""

    tokenizer: Tokenizer
    cues: WordLists | None

    def read(self, texts: Sequence[str]) -> list[list[Token]]:
        """A denied mention, or another person's, becomes a word of its own with no terms."""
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
        found = mention_reader(self.tokenizer).find(texts)
        asked = Spans.joined([found.spans, found.glossary.uses])
        statuses: list[Status] = ["present"] * len(asked.firsts)
        if self._statuses is not None and statuses:
            in_terms = found.glossary.mark_terms(found.spans)
            statuses = self._statuses.read(found.analysis, asked, found.spans, in_terms).tolist()
        return _CutTexts(found, statuses)

    @cached_property
    def _statuses(self) -> StatusReader | None:
        return None if self.cues is None else StatusReader(self.cues)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.tokenizer, self.cues)


class _CutTexts:
    """`statuses` are those of the mentions, and then of the uses of short forms."""

    def __init__(self, found: Found, statuses: list[Status]) -> None:
        self._found, self._statuses = found, statuses
        uses, long_forms = found.glossary.uses, found.glossary.long_forms
        self._table = TokenTable(found.analysis, found.word_starts, found.spans, uses, long_forms)

    def numbered(self, known: dict[int, Kind]) -> NumberedTokens:
        """`known` has the kinds of other batches by their hashes, and gets the new ones."""
        meanings = np.fromiter(map(hash, self._found.terms), np.int64, len(self._found.terms))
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
        _, _, firsts, stops, _, subjects = self._table.rows.T
        starts, ends = (side.tolist() for side in self._found.analysis.raw_offsets(firsts, stops))
        statuses = map([*self._statuses, "present"].__getitem__, subjects.tolist())
        fields = zip(starts, ends, self._kinds(range(len(starts))), statuses, strict=True)
        tokens = [Token(start, end, *kind, status) for start, end, kind, status in fields]
        return [tokens[first:stop] for first, stop in pairwise(self._table.bounds.tolist())]

    def _kinds(self, tokens: Iterable[int]) -> Iterator[Kind]:
        for words, mention, subject in self._table.describe(tokens, WORD_STEMS):
            if subject >= 0 and (mark := _MARKS.get(self._statuses[subject])):
                yield (mark + phrase_key(words),), ()
            else:
                yield words, self._found.terms[mention] if mention >= 0 else ()
