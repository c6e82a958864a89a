"""A tagger of untyped spans that is plain arrays, so that it can be saved and shared by threads."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, count, pairwise, repeat
from typing import NamedTuple, Self

import numpy as np

from gensim_hmt.common.arrays import Floats, Positions
from gensim_hmt.text.tagging.crf import make_trainer, open_tagger, tags_of, train
from gensim_hmt.text.tagging.features import EDGE, Featurizer, Mark, add_marks
from gensim_hmt.text.units import STOP, Units, signature_of

_TAGS = ("O", "S0", "B0", "I0", "E0")
_OUT, _SINGLE, _BEGIN, _INSIDE, _END = range(5)
_MAY_START, _MAY_END = np.array([1, 1, 1, 0, 0]), np.array([1, 1, 0, 0, 1])
_MAY_FOLLOW = np.outer(_MAY_END, _MAY_START) + np.outer(1 - _MAY_END, 1 - _MAY_START)
_LONGEST_SENTENCE, _LONGEST_SPAN = 300, 30  # in units
_N_ROLES = 5  # the lists of UnitFeatures
_MAX_REMEMBERED = 200_000
_PASSES, _L1, _L2 = 60, 0.02, 0.4


class Marked(NamedTuple):
    """A text's units, and what is known of stretches of them."""

    units: Units
    marks: list[Mark]


class Weights(NamedTuple):
    names: Sequence[str]
    of_features: Floats  # names x tags
    of_moves: Floats  # from a tag to the next

    @classmethod
    def learn(
        cls, texts: Iterable[tuple[Marked, list[tuple[int, int]]]], featurizer: Featurizer
    ) -> Self:
        """Each text comes with the first and the stop unit of all its spans."""
        trainer = make_trainer(_PASSES, _L2, _L1)
        # crfsuite gives its weights back as lines of text, which odd characters would break.
        numbers: dict[str, str] = defaultdict(map(str, count()).__next__)
        for (units, marks), spans in texts:
            rows = featurizer(units)
            add_marks(rows, len(units), marks)
            tags = tags_of(list(pairwise(range(len(units) + 1))), [(*span, 0) for span in spans])
            for first, stop in pairwise(_sentence_bounds(units)):
                numbered = [[numbers[name] for name in ("", *row)] for row in rows[first:stop]]
                trainer.append(numbered, tags[first:stop])
        model = train(trainer)
        learned = open_tagger(model).info()
        weights = np.zeros((len(numbers), len(_TAGS)), np.float32)
        for (number, tag), weight in learned.state_features.items():
            weights[int(number), _TAGS.index(tag)] = weight
        moves = [[learned.transitions.get((a, b), 0) for b in _TAGS] for a in _TAGS]
        # A tag that never occurred has no weights, which would make it seem as likely as not.
        weights[0, [tag not in learned.labels for tag in _TAGS]] = -20
        used, names = np.flatnonzero(weights.any(axis=1)), list(numbers)
        return cls([names[i] for i in used], weights[used], np.array(moves, np.float32))

    def check(self) -> None:
        shapes = self.of_features.shape, self.of_moves.shape
        if shapes != ((len(self.names), len(_TAGS)), _MAY_FOLLOW.shape):
            raise ValueError("the tagger's weights do not fit its features")


class SpanTagger:
    """The feature with the empty name is one that every unit has."""

    def __init__(self, weights: Weights, featurizer: Featurizer) -> None:
        self._featurizer, self._row_of = featurizer, dict(zip(weights.names, count(1)))
        self._weights = np.vstack([np.zeros(len(_TAGS), np.float32), weights.of_features])
        self._moves = np.exp(weights.of_moves, dtype=np.float64) * _MAY_FOLLOW
        self._row_of_pair = [
            {name[1:]: row for name, row in self._row_of.items() if name.startswith(side)}
            for side in "<>"
        ]
        self._of_unit: dict[str, bytes] = {}

    def tag(self, texts: Sequence[Marked], least: float) -> list[dict[tuple[int, int], float]]:
        """For each text, the probability of every span that has at least `least`."""
        found: list[dict[tuple[int, int], float]] = [{} for _ in texts]
        offsets = np.cumsum([0, *(len(text.units) for text in texts)])
        if not offsets[-1]:
            return found
        words = [[EDGE, EDGE, *map(re.Match.group, text.units), EDGE, EDGE] for text in texts]
        known = self._score_units(set(chain.from_iterable(words)))
        scores = np.vstack(
            [
                self._score(text, each, known)
                for text, each in zip(texts, words, strict=True)
                if text.units
            ]
        )
        sizes = np.concatenate([np.diff(_sentence_bounds(t.units)) for t in texts if t.units])
        for firsts, n_units, chances in _likely_spans(scores, self._moves, sizes, least):
            owners = np.searchsorted(offsets, firsts, "right") - 1
            columns = owners.tolist(), (firsts - offsets[owners]).tolist(), chances.tolist()
            for owner, first, chance in zip(*columns, strict=True):
                found[owner][first, first + n_units] = min(chance, 1.0)
        return found

    def _score(self, text: Marked, words: list[str], known: dict[str, bytes]) -> Floats:
        """`self._sum(featurizer(units))`, with each word's part worked out only once."""
        of_units = b"".join(map(known.__getitem__, words))
        each = np.frombuffer(of_units, np.float32).reshape(-1, _N_ROLES, len(_TAGS))
        own, before, after, far_before, far_after = each.swapaxes(0, 1)
        scores = own[2:-2] + before[1:-3] + after[3:-1] + far_before[:-4] + far_after[4:]
        pairs = self._featurizer.name_pairs(words[1:-1])
        for row_of, side in zip(self._row_of_pair, (pairs[:-1], pairs[1:]), strict=True):
            scores += self._weights.take(list(map(row_of.get, side, repeat(0))), axis=0)
        rows = defaultdict[int, list[str]](list)
        self._featurizer.add_context(rows, text.units)
        add_marks(rows, len(text.units), text.marks)
        if rows:
            scores[list(rows)] += self._sum(list(rows.values()))
        return scores

    def _score_units(self, units: set[str]) -> dict[str, bytes]:
        """Replacing a full memo, rather than emptying it, leaves other threads theirs."""
        if len(known := self._of_unit) > _MAX_REMEMBERED:
            known = self._of_unit = {}
        if new := [unit for unit in units if unit not in known]:
            rows = []
            for own, *others in map(self._featurizer.of_unit, new):
                rows += [["", *own], *others]
            known.update(zip(new, map(bytes, self._sum(rows).reshape(len(new), -1)), strict=True))
        return known

    def _sum(self, rows: Sequence[list[str]]) -> Floats:
        """rows x tags. No row may be empty."""
        numbers = list(map(self._row_of.get, chain.from_iterable(rows), repeat(0)))
        starts = np.cumsum([0, *map(len, rows[:-1])])
        return np.add.reduceat(self._weights.take(numbers, axis=0), starts)


def _sentence_bounds(units: Units) -> list[int]:
    ends = [
        place
        for place, unit in enumerate(units[:-1], 1)
        if not unit[0].isalnum() and signature_of(unit[0]) == STOP
        if unit[0] != "." or units[place][0][:1].isupper()
    ]
    sentences = pairwise([0, *ends, len(units)])
    return [*(n for a, b in sentences for n in range(a, b, _LONGEST_SENTENCE)), len(units)]


def _likely_spans(
    scores: Floats, moves: np.ndarray, sizes: Positions, least: float
) -> Iterator[tuple[Positions, int, np.ndarray]]:
    """For each length, the spans' first units and probabilities. `sizes` are the sentences'."""
    odds = np.exp((scores - scores.max(axis=1, keepdims=True)).clip(-60), dtype=np.float64)
    lasts = np.cumsum(sizes) - 1
    firsts = lasts - sizes + 1
    odds[firsts] *= _MAY_START
    odds[lasts] *= _MAY_END
    forward = _sweep(odds, moves, firsts, sizes, 1)
    backward = _sweep(odds, moves.T, lasts, sizes, -1)
    ahead = np.vstack([backward[1:], np.ones(len(_TAGS))])
    onward = ahead @ moves.T
    onward[lasts] = 1
    chances = forward * onward
    chances /= chances.sum(axis=1, keepdims=True)
    starts = np.flatnonzero(chances[:, _SINGLE] >= least)
    yield starts, 1, chances[starts, _SINGLE]
    starts = np.flatnonzero(chances[:, _BEGIN] >= least)
    reached, tag = chances[starts, _BEGIN], _BEGIN
    for n_units in range(2, _LONGEST_SPAN + 1):
        if not len(starts):
            return
        here = starts + n_units - 2
        following = reached[:, None] * moves[tag] * ahead[here] / onward[here, tag, None]
        ends, goes_on = following[:, _END] >= least, following[:, _INSIDE] >= least
        yield starts[ends], n_units, following[ends, _END]
        starts, reached, tag = starts[goes_on], following[goes_on, _INSIDE], _INSIDE


def _sweep(
    odds: np.ndarray, moves: np.ndarray, origins: Positions, sizes: Positions, step: int
) -> np.ndarray:
    """The forward algorithm from each of `origins`, for all sentences at once. Rows sum to 1."""
    shares = odds / odds.sum(axis=1, keepdims=True)
    for distance in range(1, sizes.max()):
        here = origins[sizes > distance] + step * distance
        summed = shares[here - step] @ moves * odds[here]
        shares[here] = summed / summed.sum(axis=1, keepdims=True)
    return shares
