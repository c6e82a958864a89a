"""A CRF of untyped spans that learns from, and tags, millions of words in arrays."""

from collections.abc import Iterator, Sequence

import numpy as np

from gensim_hmt.common.progress import progress_bar
from gensim_hmt.text._tagging import DECAY_COLUMN, ROW_WIDTH, learn_pass
from gensim_hmt.text.tagging.crf import Labelled
from gensim_hmt.text.tagging.features import Featurizer
from gensim_hmt.text.tagging.spans import BEGIN, END, INSIDE, MAY_FOLLOW, SINGLE, likely_spans
from gensim_hmt.text.tagging.table import Table, Tabulator

_MAX_UNITS = 12  # of a term
_PASSES, _RATE = 3, 0.15


class BulkTagger:
    """All its sentences are normalised. `penalty` multiplies the weights' summed squares."""

    def __init__(
        self, labelled: Sequence[Labelled], featurizer: Featurizer, penalty: float, progress: bool
    ) -> None:
        self._tabulate = Tabulator(featurizer)
        with progress_bar(progress, "Training the tagger", "steps", _PASSES + 1) as bar:
            table = self._tabulate([text for text, _ in labelled])
            tags, n_tags = _tags_of(table, labelled), len(MAY_FOLLOW)
            weights = np.zeros((self._tabulate.n_features, ROW_WIDTH), np.float32)
            counts = sum(np.bincount(column, minlength=len(weights)) for column in table.features.T)
            weights[:, DECAY_COLUMN] = 2 * penalty / np.maximum(counts, 1)
            moves = np.zeros((n_tags, ROW_WIDTH), np.float32)
            moves[:, DECAY_COLUMN] = 2 * penalty / len(table.bounds)
            lesson = table.features, tags, table.bounds.astype(np.int64), MAY_FOLLOW.astype(float)
            bar.update()
            for n_left in range(_PASSES, 0, -1):
                learn_pass(weights, moves, *lesson, _RATE * n_left / _PASSES)
                bar.update()
        self._weights = weights[:, :n_tags].copy()
        self._moves = np.exp(moves[:, :n_tags], dtype=np.float64) * MAY_FOLLOW

    def candidates(
        self, sentences: Sequence[str], least: float
    ) -> Iterator[tuple[str, str, float]]:
        """Each stretch that has a chance of `least` to be a term: its sentence, text and chance."""
        table = self._tabulate(sentences)
        if not len(table.features):
            return
        scores = np.zeros((len(table.features), len(self._moves)), np.float32)
        for column in table.features.T:
            scores += self._weights.take(column, axis=0)
        for firsts, n_units, chances in likely_spans(scores, self._moves, table.bounds[:-1], least):
            if n_units > _MAX_UNITS:
                return
            starts, ends = table.starts[firsts], table.ends[firsts + n_units - 1]
            owners = np.searchsorted(table.offsets, starts, "right") - 1
            columns = owners.tolist(), starts.tolist(), ends.tolist(), chances.tolist()
            for owner, start, end, chance in zip(*columns, strict=True):
                yield sentences[owner], table.text[start:end], chance


def _tags_of(table: Table, labelled: Sequence[Labelled]) -> np.ndarray:
    """Of spans that overlap, the first is kept. One that crosses a line is left out."""
    places = [
        (offset + start, offset + end)
        for (_, spans), offset in zip(labelled, table.offsets.tolist(), strict=False)
        for start, end, _ in spans
    ]
    starts, ends = (np.array(side) for side in zip(*places, strict=True))
    firsts, lasts = (
        np.searchsorted(table.starts, starts),
        np.searchsorted(table.ends, ends, "right") - 1,
    )
    lines = [np.searchsorted(table.bounds, side, "right") for side in (firsts, lasts)]
    is_clear = firsts > np.append(-1, np.maximum.accumulate(lasts)[:-1])
    is_kept = is_clear & (firsts <= lasts) & (lines[0] == lines[1])
    firsts, lasts = firsts[is_kept], lasts[is_kept]
    steps = np.zeros(len(table.starts), np.int8)
    steps[firsts] += 1
    steps[lasts] -= 1
    tags = (INSIDE * np.cumsum(steps)).astype(np.uint8)
    tags[firsts], tags[lasts], tags[firsts[firsts == lasts]] = BEGIN, END, SINGLE
    return tags
