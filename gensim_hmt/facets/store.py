"""The documents of an index, in batches, so that adding some copies none of the others."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from gensim_hmt.common.arrays import Ints, Positions
from gensim_hmt.common.errors import InputError
from gensim_hmt.common.sparse import SparseRows
from gensim_hmt.facets._ranking import Collection
from gensim_hmt.facets.analysis.postings import Keys, Postings
from gensim_hmt.facets.encoded import EncodedDocuments
from gensim_hmt.facets.tags import Tag
from gensim_hmt.terms.compact import CompactRows

_LARGE_BATCH = 4096  # smaller ones are joined, since each costs a search some time


@dataclass(frozen=True)
class PackedTexts:
    """Texts as a file holds them, so that a search decodes only those that it shows."""

    utf8: NDArray[np.uint8]
    starts: NDArray[np.int64]

    def __post_init__(self) -> None:
        if self.starts[0] or self.starts[-1] != len(self.utf8) or (np.diff(self.starts) < 0).any():
            raise ValueError("the texts do not fit their places")

    @classmethod
    def of(cls, texts: Iterable[str]) -> Self:
        utf8, starts = bytearray(), [0]
        for text in texts:
            utf8 += text.encode("utf-8", "surrogatepass")
            starts.append(len(utf8))
        return cls(np.frombuffer(utf8, np.uint8), np.array(starts, np.int64))

    def __len__(self) -> int:
        return len(self.starts) - 1

    def __getitem__(self, row: int) -> str:
        cells = self.utf8.data[self.starts[row] : self.starts[row + 1]]
        try:
            return str(cells, "utf-8", "surrogatepass")
        except UnicodeDecodeError as error:  # a mapped file's checksums were not read
            raise InputError("The index is damaged. Copy or save it again.") from error

    def __iter__(self) -> Iterator[str]:
        return map(self.__getitem__, range(len(self)))


@dataclass(frozen=True)
class Batch:
    encoded: EncodedDocuments
    postings: Postings

    def __post_init__(self) -> None:
        if len(self.encoded) != len(self.postings.lengths):
            raise ValueError("the keywords do not fit the vectors")

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        if len(parts) == 1:
            return parts[0]
        return cls(
            EncodedDocuments.joined([part.encoded for part in parts]),
            Postings.joined([part.postings for part in parts]),
        )

    def __len__(self) -> int:
        return len(self.encoded)

    def take(self, rows: Positions) -> Self:
        return type(self)(self.encoded.take(rows), self.postings.take(rows))


class DocumentStore:
    """Each document has a row. A removed one leaves a gap, until half of the rows are gaps."""

    def __init__(self, tags: list[Tag], texts: list[str] | PackedTexts, batch: Batch) -> None:
        if not len(tags) == len(texts) == len(batch):
            raise ValueError("the texts do not fit the vectors")
        self._start_with(tags, texts, batch)

    def _start_with(self, tags: list[Tag], texts: list[str] | PackedTexts, batch: Batch) -> None:
        # These are by row, with those of the gaps.
        self.tags = tags
        self.text_of_row = texts
        self._is_live = bytearray(b"\1" * len(batch))
        self.batches = [batch]
        self.row_of_tag = dict(zip(tags, range(len(tags)), strict=True))

    def __len__(self) -> int:
        return len(self.row_of_tag)

    @cached_property
    def texts(self) -> dict[Tag, str]:
        """Once it has been asked for, it follows every change."""
        return dict(zip(self.tags, self.text_of_row, strict=True))

    def add(self, texts: dict[Tag, str], batch: Batch) -> None:
        """A document whose tag is taken replaces the old one, and comes last."""
        batches = [*self.batches, batch]
        while len(batches) > 2 and len(batches[-2]) < min(2 * len(batches[-1]), _LARGE_BATCH):
            batches[-2:] = [Batch.joined(batches[-2:])]
        self._leave_gaps([tag for tag in texts if tag in self.row_of_tag])
        self.row_of_tag.update((tag, row) for row, tag in enumerate(texts, len(self.tags)))
        self.texts.update(texts)
        self.tags += texts
        if not isinstance(self.text_of_row, list):
            self.text_of_row = list(self.text_of_row)
        self.text_of_row.extend(texts.values())
        self.batches = batches
        self._is_live += b"\1" * len(texts)
        self._close_gaps()

    def remove(self, tags: Iterable[Tag]) -> None:
        self._leave_gaps(tags)
        self._close_gaps()

    def whole(self) -> Batch:
        """The documents as one batch, with no gaps."""
        batch = Batch.joined(self.batches)
        return batch if len(batch) == len(self) else batch.take(self.live_rows)

    def live_encoded(self) -> EncodedDocuments:
        encoded = EncodedDocuments.joined([batch.encoded for batch in self.batches])
        return encoded if len(encoded) == len(self) else encoded.take(self.live_rows)

    @property
    def is_live(self) -> NDArray[np.bool_]:
        return np.frombuffer(bytes(self._is_live), bool)

    @property
    def live_rows(self) -> Positions:
        return np.flatnonzero(self.is_live)

    @cached_property
    def collection(self) -> Collection:
        """As the kernels read it. Like `filled`, it is made again after a change."""
        lengths = np.concatenate([batch.postings.lengths for batch in self.batches])
        return Collection(self.batches, lengths * self.is_live)

    @cached_property
    def filled(self) -> list[tuple[CompactRows, Ints, int]]:
        """Each batch's text vectors, the places of those that can be found, and its first row."""
        is_filled = self.is_live & ~self.each(lambda encoded: encoded.is_empty)
        firsts = np.cumsum([0, *map(len, self.batches[:-1])]).tolist()
        parts = zip(self._split(np.flatnonzero(is_filled)), firsts, strict=True)
        return [
            (batch.encoded.own[-1], own.astype(np.int32), first) for (batch, own), first in parts
        ]

    def each(self, values_of: Callable[[EncodedDocuments], np.ndarray]) -> np.ndarray:
        """A value for each row."""
        return np.concatenate([values_of(batch.encoded) for batch in self.batches])

    def take(self, rows: Positions) -> EncodedDocuments:
        order = np.argsort(rows, kind="stable")
        parts = [batch.encoded.take(own) for batch, own in self._split(rows[order]) if len(own)]
        found = EncodedDocuments.joined(parts or [self.batches[0].encoded.take(rows)])
        return found if (np.diff(rows) >= 0).all() else found.take(np.argsort(order))

    def counts(self, keys: Keys) -> SparseRows:
        """keys x rows"""
        found = SparseRows.side_by_side([batch.postings.find(keys) for batch in self.batches])
        return found if len(self) == len(self.tags) else found.scale_columns(self.is_live)

    def _split(self, rows: Positions) -> Iterator[tuple[Batch, Positions]]:
        """Each batch, with the places in it of those `rows` that it holds."""
        start = 0
        for batch in self.batches:
            yield batch, rows[(rows >= start) & (rows < start + len(batch))] - start
            start += len(batch)

    def _leave_gaps(self, tags: Iterable[Tag]) -> None:
        for tag in tags:
            del self.texts[tag]
            self._is_live[self.row_of_tag.pop(tag)] = 0

    def _close_gaps(self) -> None:
        """Every change ends with this."""
        for outdated in ("collection", "filled"):
            vars(self).pop(outdated, None)
        if 2 * len(self) < len(self.tags):
            self._start_with(list(self.texts), list(self.texts.values()), self.whole())
