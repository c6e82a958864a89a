"""How precise `assign` is known to be, from the user's answers that it had not learned."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from gensim_hmt.common.arrays import Ints
from gensim_hmt.common.errors import InputError
from gensim_hmt.linking.phrases.exact import Hit
from gensim_hmt.terms.scoring.calibration import least_precision

THRESHOLDS = (*(n / 20 for n in range(1, 19)), 0.93, 0.95, 0.97, 0.99, 0.997)
TOLERANCE = 0.03  # how far below the wanted precision its confidence bound may lie
RANDOM_EVERY = 4  # in the order of `to_check`, each such place is drawn at random
_FEW_EXACT = 10  # so many exact matches of a fold always count in full
_MOST_NEEDED = 100_000


def is_picked(place: int) -> bool:
    """Whether the phrase at this place of `to_check`, counted from 1, is no random draw."""
    return place % RANDOM_EVERY != 0


@dataclass(frozen=True)
class Checks:
    """For each of THRESHOLDS, the concepts that `n_phrases` were given, and the right ones."""

    n_phrases: int
    n_given: Ints
    n_right: Ints

    @classmethod
    def none(cls) -> Self:
        return cls(0, np.zeros(len(THRESHOLDS), np.int32), np.zeros(len(THRESHOLDS), np.int32))

    @classmethod
    def of(
        cls,
        given: Sequence[list[list[Hit]]],
        answers: Sequence[tuple[int, ...]],
        are_exact: Sequence[bool],
    ) -> Self:
        """`given` has, for each phrase, its hits at each of THRESHOLDS.

        Exact matches weigh no more than the other phrases, unless they were less precise. The next
        table may have fewer of them.
        """
        counts = np.zeros((2, 2, len(THRESHOLDS)), np.int32)
        for at_thresholds, answer, is_exact in zip(given, answers, are_exact, strict=True):
            n_given, n_right = counts[int(is_exact)]
            n_given += list(map(len, at_thresholds))
            n_right += [sum(hit.concept in answer for hit in hits) for hits in at_thresholds]
        scored, exact = counts
        is_worse = exact[1] * scored[0] < scored[1] * exact[0]
        n_exact = sum(are_exact)
        weight = min(max(len(answers) - n_exact, _FEW_EXACT) / max(n_exact, 1), 1)
        exact = np.where(is_worse, exact, np.rint(weight * exact).astype(np.int32))
        return cls(len(answers), *(scored + exact))

    def __add__(self, other: Self) -> Self:
        n_phrases = self.n_phrases + other.n_phrases
        return type(self)(n_phrases, self.n_given + other.n_given, self.n_right + other.n_right)

    def precision_at(self, threshold: float) -> tuple[float, float]:
        """The share that was right and its lower bound, at what `threshold_for` gave."""
        place = THRESHOLDS.index(threshold)
        n_right, n_given = self.n_right[place], self.n_given[place]
        return float(n_right / n_given), float(least_precision(n_right, n_given))

    def threshold_for(self, precision: float) -> float:
        """The lowest at which the checks reach `precision`, with a bound within TOLERANCE."""
        places = np.flatnonzero(self._reach(precision, 1))
        if not len(places):
            raise InputError(
                f"precision={precision} is not yet known to be in reach. {self._remedy(precision)}"
            )
        # Nothing is known of a lower one that gave no more concepts.
        is_same = self.n_given[places] == self.n_given[places[0]]
        return THRESHOLDS[places[is_same][-1]]

    def n_missing(self, precision: float) -> int:
        """How many more phrases would show `precision`, if they go as these did.

        If these fall short of it, that is only the least that it could take.
        """
        if self._reach(precision, 1).any():
            return 0
        if self._reach(precision, _MOST_NEEDED).any():
            return self._n_needed(precision) - self.n_phrases
        # Suppose that half of the phrases get a concept, and all of those rightly.
        return Checks(2, np.ones(1, np.int32), np.ones(1, np.int32))._n_needed(precision)

    def _reach(self, precision: float, times: float) -> np.ndarray:
        """For each threshold, whether it would do with so many `times` these checks."""
        bounds = least_precision(times * self.n_right, times * self.n_given)
        is_reached = (self.n_right >= precision * self.n_given) & (self.n_given > 0)
        return is_reached & (bounds >= precision - TOLERANCE)

    def _remedy(self, precision: float) -> str:
        how = (
            f"Every {RANDOM_EVERY}th phrase of to_check or in the `check` column of `link table` "
            "is such a row. Teach the linker their answers, or give threshold= instead."
        )
        is_in_sight = self._reach(precision, _MOST_NEEDED).any()
        n_more = self.n_missing(precision)
        known = f"The linker has been checked on {self.n_phrases:,} of your rows, drawn at random"
        if self.n_given.any():
            best = least_precision(self.n_right, self.n_given) + TOLERANCE
            best = np.minimum(best, self.n_right / self.n_given.clip(1)).max()
            known += f", which support precision={math.floor(best * 100) / 100:.2f}"
        return f"{known}. It needs {'about' if is_in_sight else 'at least'} {n_more:,} more. {how}"

    def _n_needed(self, precision: float) -> int:
        """How many phrases it takes in all, if they go as these did."""
        n_phrases = self.n_phrases + 1
        while not self._reach(precision, n_phrases / self.n_phrases).any():
            n_phrases += 1 + n_phrases // 50
        return n_phrases
