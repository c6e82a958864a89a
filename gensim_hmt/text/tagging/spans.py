"""A tagger of untyped spans that is plain arrays, so that it can be saved and shared by threads."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, compress, count, pairwise, repeat
from typing import NamedTuple, Self

import numpy as np

from gensim_hmt.common.arrays import Floats, Positions
from gensim_hmt.text._tries import sweep
from gensim_hmt.text.memo import Memo
from gensim_hmt.text.tagging.crf import make_trainer, open_tagger, tags_of, train
from gensim_hmt.text.tagging.features import EDGE, ROLES, Featurizer, Mark, add_marks
from gensim_hmt.text.units import STOPS, CutText

_TAGS = ("O", "S0", "B0", "I0", "E0")
OUT, SINGLE, BEGIN, INSIDE, END = range(5)
_MAY_START, _MAY_END = np.array([1, 1, 1, 0, 0]), np.array([1, 1, 0, 0, 1])
MAY_FOLLOW = np.outer(_MAY_END, _MAY_START) + np.outer(1 - _MAY_END, 1 - _MAY_START)
_LONGEST_SENTENCE, _LONGEST_SPAN = 300, 30  # in units
# All that a unit is to the tagger: its part in the scores around it, and its number in pairs.
_UNIT = np.dtype([("scores", np.float32, (len(ROLES), len(_TAGS))), ("name", np.int32)])
_MAX_REMEMBERED = 200_000
_PASSES, _L1, _L2 = 60, 0.02, 0.4


class Marked(NamedTuple):
    """A text's units, and what is known of stretches of them."""

    cut: CutText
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
        for (cut, marks), spans in texts:
            rows = featurizer.of_text(cut)
            add_marks(rows, len(rows), marks)
            tags = tags_of(list(pairwise(range(len(rows) + 1))), [(*span, 0) for span in spans])
            for first, stop in pairwise(_sentence_bounds(cut.words)):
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
        if shapes != ((len(self.names), len(_TAGS)), MAY_FOLLOW.shape):
            raise ValueError("the tagger's weights do not fit its features")


class SpanTagger:
    """The feature with the empty name is one that every unit has."""

    def __init__(self, weights: Weights, featurizer: Featurizer) -> None:
        self._featurizer, self._row_of = featurizer, dict(zip(weights.names, count(1)))
        self._weights = np.vstack([np.zeros(len(_TAGS), np.float32), weights.of_features])
        self._moves = np.exp(weights.of_moves, dtype=np.float64) * MAY_FOLLOW
        self._row_by_prefix = {
            prefix: {
                n.removeprefix(prefix): r for n, r in self._row_of.items() if n.startswith(prefix)
            }
            for prefix in (*ROLES.values(), "<", ">")
        }
        self._numbers: dict[str, int] = defaultdict(count(1).__next__)
        self._pairs = [self._number_pairs(self._row_by_prefix.pop(side)) for side in "<>"]
        self._of_unit: dict[str, bytes] = {}
        self._of_mark = Memo(self._score_mark)

    def tag(self, texts: Sequence[Marked], least: float) -> list[dict[tuple[int, int], float]]:
        """For each text, the probability of every span that has at least `least`."""
        found: list[dict[tuple[int, int], float]] = [{} for _ in texts]
        offsets = np.cumsum([0, *(len(cut.words) for cut, _ in texts)])
        if not offsets[-1]:
            return found
        starts = [
            offset + first
            for (cut, _), offset in zip(texts, offsets.tolist(), strict=False)
            for first in _sentence_bounds(cut.words)[:-1]
        ]
        spans = likely_spans(self.score(texts), self._moves, np.array(starts), least)
        for firsts, n_units, chances in spans:
            owners = np.searchsorted(offsets, firsts, "right") - 1
            columns = owners.tolist(), (firsts - offsets[owners]).tolist(), chances.tolist()
            for owner, first, chance in zip(*columns, strict=True):
                found[owner][first, first + n_units] = min(chance, 1.0)
        return found

    def score(self, texts: Sequence[Marked]) -> Floats:
        """The summed weights of each unit's features, for all the texts end to end."""
        words, edges = [EDGE, EDGE], [0, 1]
        marks: list[Mark] = []
        context: dict[int, list[str]] = {}
        for cut, own in texts:
            offset, rows = len(words), defaultdict[int, list[str]](list)
            self._featurizer.add_context(rows, cut)
            context.update(zip(map(offset.__add__, rows), rows.values(), strict=True))
            marks += [(offset + first, offset + stop, name) for first, stop, name in own]
            words += *cut.words, EDGE, EDGE
            edges += len(words) - 2, len(words) - 1
        scores = self._score_words(words)
        if context:
            scores[list(context)] += self._sum(list(context.values()), self._row_of)
        if marks:
            self._add_marks(scores, marks)
        return np.delete(scores, edges, axis=0)

    def _score_words(self, words: list[str]) -> Floats:
        """By each unit and those around it. The first two and the last two get no scores."""
        # Replacing a full memo, rather than emptying it, leaves other threads theirs.
        if len(known := self._of_unit) > _MAX_REMEMBERED:
            known = self._of_unit = {}
        if new := list(set(words).difference(known)):
            known.update(zip(new, map(bytes, self._describe(new)), strict=True))
        units = np.frombuffer(b"".join(map(known.__getitem__, words)), _UNIT)
        scores = np.zeros((len(words), len(_TAGS)), np.float32)
        for role, away in enumerate(ROLES):
            scores[2:-2] += units["scores"][2 - away : len(words) - 2 - away, role]
        names = units["name"].astype(np.int64)
        asked = names[:-1] << 32 | names[1:]
        for (pairs, rows), part in zip(self._pairs, (scores[1:], scores[:-1]), strict=True):
            places = np.searchsorted(pairs, asked)
            part += self._weights.take(rows[places] * (pairs[places] == asked), axis=0)
        return scores

    def _describe(self, words: list[str]) -> np.ndarray:
        """A row of bytes for each, laid out as `_UNIT`."""
        units = np.empty(len(words), _UNIT)
        features = list(zip(*map(self._featurizer.of_unit, words), strict=True))
        for role, (away, prefix) in enumerate(ROLES.items()):
            units["scores"][:, role] = self._sum(features[abs(away)], self._row_by_prefix[prefix])
        units["scores"][:, 0] += self._weights[self._row_of.get("", 0)]
        units["name"] = list(
            map(self._numbers.get, map(self._featurizer.name_of, words), repeat(0))
        )
        return units.view(np.uint8).reshape(len(words), -1)

    def _number_pairs(self, row_of: dict[str, int]) -> tuple[np.ndarray, np.ndarray]:
        """Sorted codes for pairs of names, which end in a sentinel, and each one's row."""
        coded = [(2**62, 0)]
        for pair, row in row_of.items():
            left, _, right = pair.partition(" ")
            coded.append((self._numbers[left] << 32 | self._numbers[right], row))
        codes, rows = np.array(sorted(coded), np.int64).T.copy()
        return codes, rows

    def _score_mark(self, name: str) -> bytes:
        """For the unit before the mark; its first, inner and last; the one after; a lone one."""
        rows: list[list[str]] = [[] for _ in range(6)]
        add_marks(rows, 5, [(1, 4, name)])
        add_marks(rows[5:], 1, [(0, 1, name)])
        return self._sum(rows, self._row_of).tobytes()

    def _add_marks(self, scores: Floats, marks: list[Mark]) -> None:
        *bounds, names = zip(*marks, strict=True)
        first, stop = np.array(bounds)
        parts = np.frombuffer(b"".join(self._of_mark.map(names)), np.float32)
        # Each mark has a run of places, from the one before it to the one after.
        sizes = stop - first + 2
        owners = np.repeat(np.arange(len(marks)), sizes)
        steps = np.arange(len(owners)) - (np.cumsum(sizes) - sizes)[owners]
        left = sizes[owners] - steps
        kinds = np.where(left <= 2, 5 - left, np.minimum(steps, 2))
        kinds[(steps == 1) & (left == 2)] = 5
        added = parts.reshape(len(marks), -1, len(_TAGS))[owners, kinds]
        np.add.at(scores, first[owners] - 1 + steps, added)

    def _sum(self, rows: Sequence[list[str]], row_of: dict[str, int]) -> Floats:
        """rows x tags. No row may be empty."""
        numbers = list(map(row_of.get, chain.from_iterable(rows), repeat(0)))
        starts = np.cumsum([0, *map(len, rows[:-1])])
        return np.add.reduceat(self._weights.take(numbers, axis=0), starts)


def _sentence_bounds(words: list[str]) -> list[int]:
    ends = [
        place
        for place in compress(count(1), map(STOPS.__contains__, words[:-1]))
        if words[place - 1] != "." or words[place][:1].isupper()
    ]
    sentences = pairwise([0, *ends, len(words)])
    return [*(n for a, b in sentences for n in range(a, b, _LONGEST_SENTENCE)), len(words)]


def likely_spans(
    scores: Floats, moves: np.ndarray, firsts: Positions, least: float
) -> Iterator[tuple[Positions, int, np.ndarray]]:
    """For each length, the spans' first units and probabilities. Sentences start at `firsts`."""
    odds = np.exp((scores - scores.max(axis=1, keepdims=True)).clip(-60), dtype=np.float64)
    lasts = np.append(firsts[1:], len(odds)) - 1
    odds[firsts] *= _MAY_START
    odds[lasts] *= _MAY_END
    forward = _swept(odds, moves, firsts)
    backward = _swept(odds[::-1], moves.T, len(odds) - 1 - lasts)[::-1]
    ahead = np.vstack([backward[1:], np.ones(len(_TAGS))])
    onward = ahead @ moves.T
    onward[lasts] = 1
    chances = forward * onward
    chances /= chances.sum(axis=1, keepdims=True)
    starts = np.flatnonzero(chances[:, SINGLE] >= least)
    yield starts, 1, chances[starts, SINGLE]
    starts = np.flatnonzero(chances[:, BEGIN] >= least)
    reached, tag = chances[starts, BEGIN], BEGIN
    for n_units in range(2, _LONGEST_SPAN + 1):
        if not len(starts):
            return
        here = starts + n_units - 2
        following = reached[:, None] * moves[tag] * ahead[here] / onward[here, tag, None]
        ends, goes_on = following[:, END] >= least, following[:, INSIDE] >= least
        yield starts[ends], n_units, following[ends, END]
        starts, reached, tag = starts[goes_on], following[goes_on, INSIDE], INSIDE


def _swept(odds: np.ndarray, moves: np.ndarray, firsts: Positions) -> np.ndarray:
    shares, is_first = odds.copy(), np.zeros(len(odds), np.uint8)
    is_first[firsts] = 1
    sweep(shares, moves.copy(), is_first)
    return shares
