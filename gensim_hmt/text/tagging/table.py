"""A `Featurizer`'s features as a table of numbers, for many sentences at once."""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain, count, repeat
from typing import NamedTuple

import numpy as np

from gensim_hmt.common.arrays import Ints, Positions
from gensim_hmt.text.memo import Memo
from gensim_hmt.text.tagging.features import EDGE, ROLES, Featurizer
from gensim_hmt.text.units import CutText, is_han

_OTHER, _HAN, _EDGE, _BLANK = range(4)
_WIDTHS = 8, 5, 5, 2, 2  # the most features that a unit gives in each of `ROLES`
_WORD_WIDTHS = 4, 2, 2  # that a Han word gives a character, the one after, and the one before
_PARTING = 2 * EDGE


class Table(NamedTuple):
    """A row for each unit of `text`, which is the sentences end to end."""

    text: str
    offsets: Positions  # of the sentences in it
    starts: Positions
    ends: Positions
    bounds: Positions  # the rows that begin a line, and the number of rows
    features: Ints  # padded with 0


class Tabulator:
    """It numbers the features of the first sentences that it is given, and ignores any others.

    The featurizer must have `named` words and no `terms`.
    """

    def __init__(self, featurizer: Featurizer) -> None:
        self._featurizer = featurizer
        self._numbers: dict[str, int] = defaultdict(count(1).__next__)
        self._names: dict[str, int] = defaultdict(count(1).__next__)
        self._pairs: np.ndarray | None = None  # sorted codes, which end in a sentinel
        self._units, self._words = Memo(self._of_unit), Memo(self._of_word)

    def __call__(self, sentences: Sequence[str]) -> Table:
        """`sentences` are normalised."""
        text = _PARTING.join(["", *sentences, ""])
        offsets = np.cumsum([0, *(len(each) + len(_PARTING) for each in sentences)]) + len(_PARTING)
        cut = CutText.of(text)
        units = _rows_of(self._units.map(cut.words), sum(_WIDTHS) + 2)
        starts, ends = np.array(cut.starts), np.array(cut.ends)
        kinds = units[:, -1]
        seen = np.flatnonzero(kinds != _BLANK)
        places = np.flatnonzero(kinds[seen] != _EDGE)
        rows = seen[places]
        kinds, starts, ends = kinds[rows], starts[rows], ends[rows]

        parts = np.split(units, np.cumsum(_WIDTHS), axis=1)
        columns: list[np.ndarray] = [
            part[seen[places - away]] for part, away in zip(parts, ROLES, strict=False)
        ]
        points = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), "<i4")
        columns += self._gaps("<", points[starts - 1]), self._gaps(">", points[ends])
        if len(han := np.flatnonzero(kinds == _HAN)):
            columns.append(np.zeros((len(rows), sum(_WORD_WIDTHS)), np.int32))
            columns[-1][han] = self._in_words(text, starts[han])
        pairs = self._number_pairs(units[seen, -2])
        columns += pairs[places - 1, None], (pairs + (pairs > 0))[places, None]
        bounds = np.append(np.flatnonzero(np.diff(places, prepend=-1) > 1), len(rows))
        return Table(text, offsets, starts, ends, bounds, np.hstack(columns, dtype=np.int32))

    def _numbered(self, groups: Iterable[list[str]], widths: Iterable[int]) -> list[int]:
        numbers: list[int] = []
        for features, width in zip(groups, widths, strict=True):
            if self._pairs is None:
                numbers += map(self._numbers.__getitem__, features)
            else:
                numbers += map(self._numbers.get, features, repeat(0))
            numbers += [0] * (width - len(features))
        return numbers

    def _of_unit(self, unit: str) -> bytes:
        kind = (
            _HAN if is_han(unit) else _EDGE if unit == EDGE else _OTHER if unit.strip() else _BLANK
        )
        name = self._featurizer.name_of(unit)
        number = self._names[name] if self._pairs is None else self._names.get(name, 0)
        features = self._numbered(self._featurizer.by_role(unit), _WIDTHS)
        return array("i", [*features, number, kind]).tobytes()

    def _of_word(self, word: str) -> bytes:
        own = self._featurizer.of_han_word(word)
        groups: list[list[str]] = [group for facts in own for group in (facts, [], [])]
        groups[-2], groups[2] = self._featurizer.beside_han_word(own)
        return array("i", self._numbered(groups, _WORD_WIDTHS * len(word))).tobytes()

    def _gaps(self, side: str, points: Ints) -> Ints:
        hyphen, slash = self._numbered([[f"g{side}-", f"g{side}/"]], [2])
        return np.select([points == ord("-"), points == ord("/")], [hyphen, slash])[:, None]

    def _in_words(self, text: str, starts: Positions) -> Ints:
        """For the Han characters at `starts`, the features of their words and the next ones."""
        follows = np.diff(starts) == 1
        firsts, lasts = starts[np.append(True, ~follows)], starts[np.append(~follows, True)]
        runs = map(text.__getitem__, map(slice, firsts.tolist(), (lasts + 1).tolist()))
        words = chain.from_iterable(map(self._featurizer.cut, runs))
        given = _rows_of(self._words.map(words), sum(_WORD_WIDTHS))
        own, after, before = np.split(given, np.cumsum(_WORD_WIDTHS[:2]), axis=1)
        after = np.roll(after, 1, axis=0) * np.append(False, follows)[:, None]
        before = np.roll(before, -1, axis=0) * np.append(follows, False)[:, None]
        return np.hstack([own, after, before])

    def _number_pairs(self, names: Ints) -> Positions:
        """Each name and the next are two features: this for the second unit, and one more."""
        codes = names[:-1].astype(np.int64) << 32 | names[1:]
        distinct, inverse = np.unique(codes, return_inverse=True)
        if self._pairs is None:
            self._pairs = np.append(distinct, 2**62)
        places = np.searchsorted(self._pairs, distinct)
        return ((len(self._numbers) + 1 + 2 * places) * (self._pairs[places] == distinct))[inverse]

    @property
    def n_features(self) -> int:
        """With the padding."""
        return len(self._numbers) + 1 + (0 if self._pairs is None else 2 * len(self._pairs))


def _rows_of(parts: list[bytes], width: int) -> Ints:
    return np.frombuffer(b"".join(parts), np.int32).reshape(-1, width)
