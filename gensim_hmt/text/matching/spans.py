"""Many spans of units at once."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from gensim_hmt.text._matching import keep_disjoint

_FEW = 16  # spans, for which a loop is quicker


class Spans(NamedTuple):
    """Span i is the units from `firsts[i]` up to `stops[i]`."""

    firsts: np.ndarray
    stops: np.ndarray

    @classmethod
    def of(cls, pairs: Sequence[Sequence[int]]) -> Self:
        return cls(*np.array(pairs, np.int64).reshape(-1, 2).T.copy())

    @classmethod
    def joined(cls, parts: Sequence["Spans"]) -> Self:
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    @property
    def codes(self) -> NDArray[np.int64]:
        """Equal for equal spans, and in their order."""
        return self.firsts.astype(np.int64) << 32 | self.stops

    def pairs(self) -> list[tuple[int, int]]:
        return list(zip(self.firsts.tolist(), self.stops.tolist(), strict=True))

    def take(self, chosen: Any) -> Self:
        firsts, stops = self.firsts[chosen], self.stops[chosen]
        return type(self)(firsts.astype(np.int64, copy=False), stops.astype(np.int64, copy=False))

    def distinct(self) -> Self:
        return self.take(np.unique(self.codes, return_index=True)[1])

    def disjoint(self, order: NDArray[np.intp]) -> NDArray[np.intp]:
        """The places in `order`, without those whose span overlaps one that was kept before."""
        return order if len(order) < 2 else order[keep_disjoint(*self.take(order))]

    def places_of(self, others: "Spans") -> NDArray[np.intp]:
        """Where each of `others` first stands among these, or -1."""
        codes, asked = np.append(self.codes, np.iinfo(np.int64).max), others.codes
        order = np.argsort(codes, kind="stable")
        places = order[codes.searchsorted(asked, sorter=order)]
        return np.where(codes[places] == asked, places, -1)

    def covered(self, n_units: int) -> NDArray[np.bool_]:
        """For each unit, whether any of these holds it."""
        found = np.zeros(n_units, bool)
        if len(self.firsts) > _FEW:
            found[self._units()] = True
            return found
        for first, stop in self.pairs():
            found[first:stop] = True
        return found

    def n_marked(self, is_marked: NDArray[np.bool_]) -> NDArray[np.int64]:
        """How many marked units each holds."""
        firsts, stops = self
        if (sizes := stops - firsts).sum() < len(is_marked):  # most text is in no span
            is_marked, stops = is_marked[self._units()], np.cumsum(sizes)
            firsts = stops - sizes
        before = np.append(0, np.cumsum(is_marked))
        return before[stops] - before[firsts]

    def _units(self) -> NDArray[np.int64]:
        """Those of each span, end to end."""
        sizes = self.stops - self.firsts
        shifts = np.repeat(self.stops - np.cumsum(sizes), sizes)
        return shifts + np.arange(len(shifts))

    def longest_ending_at(self, stops: np.ndarray) -> NDArray[np.int64]:
        """The first unit of the longest that ends at each of `stops`, or else the stop itself."""
        codes = np.append(np.sort(Spans(self.stops, self.firsts).codes), np.iinfo(np.int64).max)
        found = codes[codes.searchsorted(stops.astype(np.int64) << 32)]
        return np.where(found >> 32 == stops, found & 0xFFFFFFFF, stops)


NO_SPANS = Spans.of([])
