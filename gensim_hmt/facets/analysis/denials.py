"""Reading documents so that what is denied, or a relative's, is no match for the thing itself."""

import threading
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import accumulate, pairwise, repeat
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from gensim_hmt.common.arrays import Ints, is_among
from gensim_hmt.common.blocks import map_on_threads
from gensim_hmt.common.checks import count_workers
from gensim_hmt.common.lists import Lists
from gensim_hmt.common.progress import progress_bar
from gensim_hmt.common.thrift import rare_collections, return_freed_memory
from gensim_hmt.facets._tokens import TokenTable
from gensim_hmt.facets.analysis.reading import ANOTHERS, DENIED, Kind, NumberedTokens, phrase_key
from gensim_hmt.linking.annotate.unfitted import Found, Meaning, UnfittedAnnotator
from gensim_hmt.text.matching.phrasebook import WordLists
from gensim_hmt.text.matching.spans import Spans
from gensim_hmt.text.memo import Memo
from gensim_hmt.text.mentions import DocumentMention, Token, stem_words
from gensim_hmt.text.spelling import is_readable, units_of
from gensim_hmt.text.status import Status
from gensim_hmt.text.status.reader import StatusReader
from gensim_hmt.text.stopwords import NAMES_IN_CAPITALS, STOP_WORDS
from gensim_hmt.text.tokenizer import Tokenizer, mention_trie

Hashes = NDArray[np.uint64]

# What is past, in doubt or only feared is still what a text is about: "the risk of stroke".
_MARKS = {"denied": DENIED, "other_person": ANOTHERS}
_MARK_CODES = {status: code for code, status in enumerate([*_MARKS, "hypothetical"], 1)}
# Most of the time that terms' roots take goes to the long sentences of prose, which notes seldom
# have. So in a collection of so many characters they are sought in sentences of so many units.
_LARGE, _MAX_SENTENCE_IF_LARGE = 10_000_000, 24
_BATCH = 2_500_000  # characters
_MAX_THREADS = 4  # more would only wait for the GIL, each with its batch in memory
# A large terminology takes seconds, and users index several collections with one.
_annotator_of = lru_cache(1)(UnfittedAnnotator.of)


def _stem_of(word: str) -> str:
    if word in NAMES_IN_CAPITALS:
        return word
    return word.lower() if word.lower() in STOP_WORDS else stem_words(word)


WORD_STEMS = Memo(_stem_of)
_NAME_KEYS = Memo(lambda name: phrase_key(WORD_STEMS.map(filter(is_readable, units_of(name)))))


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

    def read_both_ways(self, text: str) -> tuple[list[Token], NumberedTokens]:
        """`read` and `read_numbered` of one text, for the time of one."""
        cut = self._cut([text])
        sequence, examples, _ = cut.number()
        return cut.tokens()[0], NumberedTokens(cut.kinds(examples.tolist()), sequence)

    def read_numbered(self, texts: Sequence[str], progress: bool) -> NumberedTokens:
        """The same tokens, with no object for each."""
        starts = [0, *accumulate(map(len, texts))]
        if starts[-2 if texts else 0] < _BATCH:
            cut = self._cut(texts)
            sequence, examples, _ = cut.number()
            return NumberedTokens(cut.kinds(examples.tolist()), sequence)
        return_freed_memory()  # from reading the terminology
        self._cut([""])  # so that threads do not each build what is made on first use
        batches, kinds, parts = np.array(starts[:-1]) // _BATCH, _Kinds(), []
        bounds = [*np.flatnonzero(np.diff(batches, prepend=-1)).tolist(), len(texts)]
        workers = min(count_workers(None), _MAX_THREADS)
        with progress_bar(progress, "Reading", "documents", len(texts)) as bar:
            for sequence, hashes in map_on_threads(
                lambda rows: kinds.add(self._cut(texts[slice(*rows)])), pairwise(bounds), workers
            ):
                bar.update(len(sequence))
                parts.append((sequence, hashes))
        numbered = kinds.joined(parts)
        parts.clear()
        return_freed_memory()
        return numbered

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

    def number(self) -> tuple[Lists, Ints, Hashes]:
        """Each text's tokens by their kinds' numbers, and each kind's first token and hash."""
        found = self._found
        meanings = np.array([each.code for each in found.meanings], np.int64)[found.numbers]
        marks = np.frombuffer(bytes(map(_MARK_CODES.get, self._statuses, repeat(0))), np.uint8)
        numbers, examples, hashes = self._table.number(meanings, marks)
        return Lists(numbers, self._table.bounds), examples, hashes

    def tokens(self) -> list[list[Token]]:
        starts, ends, _, statuses = self._columns()
        fields = zip(starts, ends, self.kinds(range(len(starts))), statuses, strict=True)
        tokens = [Token(start, end, *kind[:2], status) for start, end, kind, status in fields]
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

    def kinds(self, tokens: Iterable[int]) -> list[Kind]:
        """A marked mention is its own words and then its concepts' names, which synonyms share."""
        kinds: list[Kind] = []
        for words, mention, subject in self._table.describe(tokens, WORD_STEMS):
            status = self._statuses[subject] if subject >= 0 else "present"
            if mark := _MARKS.get(status):
                names = self._meaning(mention).names if mention >= 0 else ()
                keys = dict.fromkeys([phrase_key(words), *_NAME_KEYS.map(names)])
                kinds.append((tuple(mark + key for key in keys if key), (), False))
            elif mention >= 0:
                kinds.append((words, self._meaning(mention).terms, status == "hypothetical"))
            else:
                kinds.append((words, (), False))
        return kinds


class _Kinds:
    """Those of several batches by their hashes, so that each is spelled out once."""

    def __init__(self) -> None:
        self._by_hash: dict[int, Kind] = {}
        self._hashes: Hashes = np.zeros(0, np.uint64)  # sorted
        self._adding = threading.Lock()

    def add(self, cut: _CutTexts) -> tuple[Lists, Hashes]:
        """The batch's tokens by numbers of its own, and the hash of each number."""
        sequence, examples, hashes = cut.number()
        with self._adding:
            is_new = ~is_among(hashes, self._hashes)
            kinds = cut.kinds(examples[is_new].tolist())
            self._by_hash.update(zip(hashes[is_new].tolist(), kinds, strict=True))
            self._hashes = np.sort(np.append(self._hashes, hashes[is_new]), kind="stable")
        return sequence, hashes

    def joined(self, parts: list[tuple[Lists, Hashes]]) -> NumberedTokens:
        """Kinds are in the order of the texts, whichever thread met them first."""
        every = np.concatenate([hashes for _, hashes in parts])
        _, firsts, places = np.unique(every, return_index=True, return_inverse=True)
        order = np.argsort(firsts)
        numbers = np.argsort(order).astype(np.int32)[places]
        for sequence, hashes in parts:
            own, numbers = np.split(numbers, [len(hashes)])
            sequence.items[:] = own[sequence.items]
        kinds = list(map(self._by_hash.__getitem__, every[firsts[order]].tolist()))
        return NumberedTokens(kinds, Lists.joined([sequence for sequence, _ in parts]))
