"""The paper's tagger: a CNN over letters, a bidirectional LSTM, and a CRF over BIOES tags."""

import math
import re
from collections import Counter
from collections.abc import Sequence

import numpy as np
import torch
from gensim.models import KeyedVectors
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from gensim_hmt.common.arrays import whiten
from gensim_hmt.common.progress import progress_bar
from gensim_hmt.text.tagging.crf import Labelled, Span, spans_of, tags_of, units_with_spans
from gensim_hmt.text.tagging.features import Featurizer
from gensim_hmt.text.units import fold

_LETTERS = 16  # of a word: its first and last eight
_BATCH, _RATE, _DROPOUT = 32, 4e-3, 0.35
_UNITS_TO_SEE, _EPOCHS = 6_500_000, (8, 20)
# Of the CRF's features: a unit itself, its shape, and its place in a word or a mention.
_OWN_FEATURES = ("w=", "s=", "m", "jBn", "jIn", "jEn", "jSn", "g")

Inputs = list[Tensor]  # units x 2 rows of vectors, units x features, and units x letters


class EmissionNetwork(nn.Module):
    """Scores each tag of each unit. `moves` holds the CRF's scores from tag to tag."""

    def __init__(self, vectors: Tensor, n_features: int, n_tags: int) -> None:
        super().__init__()
        self.vectors = vectors
        self.project = nn.Linear(2 * vectors.shape[1], 96)
        self.features = nn.Embedding(n_features, 64, padding_idx=0)
        self.features.weight.data *= 0.1
        self.letters = nn.Embedding(128, 16, padding_idx=0)
        self.cnn = nn.Conv1d(16, 32, 3, padding=1)
        self.lstms = nn.ModuleList(nn.LSTM(192, 128, batch_first=True) for _ in range(2))
        self.emit, self.dropout = nn.Linear(256, n_tags), nn.Dropout(_DROPOUT)
        self.moves = nn.Parameter(torch.zeros(n_tags, n_tags))

    def forward(self, inputs: Inputs, mask: Tensor) -> Tensor:
        rows, features, letters = inputs
        distinct, places = letters.flatten(0, 1).unique(dim=0, return_inverse=True)
        spelled = self.cnn(self.letters(distinct).transpose(1, 2)).amax(2)[places]
        parts = self.project(self.vectors[rows].flatten(2)), self.features(features).sum(2)
        units = self.dropout(torch.cat([*parts, spelled.unflatten(0, mask.shape)], 2))
        # Each sentence is reversed within its length: packed sequences are slow on a CPU.
        back = (mask.sum(1, keepdim=True) - 1 - torch.arange(mask.shape[1])) % mask.shape[1]
        flip = torch.arange(len(mask))[:, None], back
        states = self.lstms[0](units)[0], self.lstms[1](units[flip])[0][flip]
        return self.emit(self.dropout(torch.cat(states, 2)))


def log_partition(emissions: Tensor, moves: Tensor, mask: Tensor) -> Tensor:
    """For each sentence, the log of the summed exponents of all paths' scores."""
    first, *rest = emissions.unbind(1)
    sums, factors = first, moves.exp()
    for emission, is_inside in zip(rest, mask.T[1:, :, None], strict=True):
        top = sums.detach().amax(1, keepdim=True)
        moved = ((sums - top).exp() @ factors + 1e-30).log() + top
        sums = torch.where(is_inside, moved + emission, sums)
    return sums.logsumexp(1)


def best_path(emissions: np.ndarray, moves: np.ndarray) -> list[int]:
    best, origins = emissions[0], []
    for emission in emissions[1:]:
        routes = best[:, None] + moves
        origins.append(routes.argmax(axis=0))
        best = routes.max(axis=0) + emission
    path = [int(best.argmax())]
    for origin in reversed(origins):
        path.append(int(origin[path[-1]]))
    return path[::-1]


class NeuralTagger:
    def __init__(
        self,
        sentences: Sequence[Labelled],
        featurizer: Featurizer,
        wv: KeyedVectors,
        rng: np.random.Generator,
        progress: bool = False,
    ) -> None:
        self._featurizer, self._row_of = featurizer, wv.key_to_index
        self._types = sorted({name for _, spans in sentences for *_, name in spans})
        self._tags = ["O", *(f"{mark}{n}" for n in range(len(self._types)) for mark in "BIES")]
        read, targets = [], []
        for text, spans in sentences:
            units, places = units_with_spans(text)
            if units:
                read.append(self._read(units))
                numbered = [(start, end, self._types.index(name)) for start, end, name in spans]
                targets.append(torch.tensor([*map(self._tags.index, tags_of(places, numbered))]))
        counts = Counter(feature for each in read for _, _, own in each for feature in own)
        repeated = [feature for feature, count in counts.items() if count > 1]
        self._features = {feature: number for number, feature in enumerate(repeated, 1)}
        vectors = np.pad(whiten(wv.vectors, wv.vectors[:40_000], 0.5), [(1, 0), (0, 0)])
        with torch.random.fork_rng([]):
            torch.manual_seed(int(rng.integers(2**31)))
            scaled = torch.from_numpy(vectors * vectors.shape[1] ** 0.5 / 2)
            self._network = EmissionNetwork(scaled, len(self._features) + 1, len(self._tags))
            self._train(list(map(self._inputs, read)), targets, rng, progress)

    def _read(self, units: list[re.Match[str]]) -> list[tuple[str, str, list[str]]]:
        """Each unit with the segmented word that holds it, and its own features."""
        features, words = self._featurizer(units), list[list[str]]()
        for unit, own in zip(units, features, strict=True):
            goes_on = any(f.startswith(("jIn", "jEn")) for f in own)
            words.append(words[-1] if goes_on else [])
            words[-1].append(unit[0])
        return [
            (unit[0], "".join(word), [f for f in own if f.startswith(_OWN_FEATURES)])
            for unit, word, own in zip(units, words, features, strict=True)
        ]

    def _inputs(self, read: list[tuple[str, str, list[str]]]) -> Inputs:
        rows = np.zeros((len(read), 2), np.int32)
        features, letters = np.zeros((len(read), 8), np.int32), np.zeros((len(read), _LETTERS), int)
        for place, (unit, word, own) in enumerate(read):
            rows[place] = [self._row_of.get(fold(text), -1) + 1 for text in (unit, word)]
            known = [self._features[f] for f in own if f in self._features][: features.shape[1]]
            ends = unit if len(unit) <= _LETTERS else unit[: _LETTERS // 2] + unit[-_LETTERS // 2 :]
            features[place, : len(known)] = known
            letters[place, : len(ends)] = [min(ord(letter), 127) for letter in ends]
        return [torch.from_numpy(array.astype(np.int32)) for array in (rows, features, letters)]

    def _train(
        self, inputs: list[Inputs], targets: list[Tensor], rng: np.random.Generator, progress: bool
    ) -> None:
        network, lengths = self._network, np.array([len(tags) for tags in targets])
        n_epochs = int(np.clip(_UNITS_TO_SEE // lengths.sum(), *_EPOCHS))
        n_batches = max(math.ceil(len(inputs) / _BATCH), min(len(inputs), 10))
        optimizer = torch.optim.AdamW(network.parameters(), _RATE, weight_decay=0.05)
        schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, _RATE, n_epochs * n_batches)
        with progress_bar(progress, "Learning", "batches", n_epochs * n_batches) as bar:
            for _ in range(n_epochs):
                # Sentences of like length go together, so that little is padding.
                order = np.argsort(lengths * rng.uniform(0.9, 1.1, len(lengths)))
                batches = np.array_split(order, n_batches)
                for batch in (batches[number] for number in rng.permutation(n_batches)):
                    tags = pad_sequence([targets[i] for i in batch], True)
                    mask = torch.arange(tags.shape[1]) < torch.from_numpy(lengths[batch, None])
                    columns = zip(*(inputs[i] for i in batch), strict=True)
                    emissions = network([pad_sequence([*c], True) for c in columns], mask)
                    true = (emissions.gather(2, tags[..., None])[..., 0] * mask).sum()
                    true = true + (network.moves[tags[:, :-1], tags[:, 1:]] * mask[:, 1:]).sum()
                    optimizer.zero_grad()
                    (log_partition(emissions, network.moves, mask).sum() - true).backward()
                    nn.utils.clip_grad_norm_(network.parameters(), 5 * len(batch))
                    optimizer.step()
                    schedule.step()
                    bar.update()
        network.eval()

    def tag(self, text: str) -> list[tuple[Span, float]]:
        """The likeliest spans, each with the least marginal of its tags."""
        units, places = units_with_spans(text)
        if not units:
            return []
        inputs = self._inputs(self._read(units))
        mask, moves = torch.ones(1, len(units), dtype=torch.bool), self._network.moves.detach()
        with torch.no_grad():
            emissions = self._network([column[None] for column in inputs], mask)[0].numpy()
        path = best_path(emissions, moves.numpy())
        chances = marginals(emissions, moves.numpy())[np.arange(len(path)), path]
        return spans_of([self._tags[n] for n in path], chances.item, places, self._types)


def marginals(emissions: np.ndarray, moves: np.ndarray) -> np.ndarray:
    """units x tags: the chance of each tag, over all paths."""
    odds, factors = np.exp(emissions - emissions.max(1, keepdims=True), dtype=float), np.exp(moves)
    before, after = odds.copy(), np.ones_like(odds)
    for place in range(1, len(odds)):
        before[place] *= before[place - 1] @ factors / before[place - 1].sum()
        following = odds[-place] * after[-place]
        after[-place - 1] = factors @ following / following.sum()
    return before * after / (before * after).sum(axis=1, keepdims=True)
