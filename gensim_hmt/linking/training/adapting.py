"""Linear scorers that start from plain weights and move with the evidence, and checking them."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gensim_hmt.common.arrays import Floats
from gensim_hmt.common.blocks import map_on_threads
from gensim_hmt.common.lists import Lists
from gensim_hmt.linking.phrases.assigning import Assigner
from gensim_hmt.linking.phrases.chooser import (
    Chooser,
    Proposals,
    beside_rivals,
    propose,
    rankings_of,
)
from gensim_hmt.linking.phrases.exact import Hit
from gensim_hmt.linking.phrases.linker import THRESHOLD_OF_CHOOSER
from gensim_hmt.linking.phrases.precision import THRESHOLDS, Checks
from gensim_hmt.linking.phrases.ranking import Ranker
from gensim_hmt.linking.phrases.scoring import BOUNDS
from gensim_hmt.linking.training.folds import N_FOLDS, Example
from gensim_hmt.terms.scoring.regression import fit_by_newton, sigmoid, with_bias
from gensim_hmt.terms.scoring.scorer import NO_BOUNDS, Bounds, Columns, PairScorer, as_table

_BIAS = "bias"
# A chooser starts by giving what the whole phrase or a part is sure of, and what adds to the rest.
_FIRST = {"whole.probability": 3.0, "part.probability": 2.0, "part.kind0": 3.0, _BIAS: -4.0}
_SECOND = {"rivals.logit": 1.0, "term.within": -2.0, "part.inside": -1.0}
_CHOOSER_PENALTY = 10
_PLAIN_SHARE = 0.1  # of the penalty, for the bias and the features with a starting weight
_COMMON_COUNT, _COMMON_SHARE = 10, 0.25  # of compounds among the examples
# A chooser seldom gives nothing. With fewer compounds, that costs more than it gains on them.
_LEAST_SHARE = 0.15
_CLEAR_GAIN = 1.5  # in standard deviations
_MOST_ASKED = 400  # of a fold's examples


class Asked(NamedTuple):
    """Examples, and a ranker that never learned from them."""

    ranker: Ranker
    examples: Sequence[Example]


class _Batch(NamedTuple):
    fold: int
    examples: Sequence[Example]
    found: Proposals
    labels: NDArray[np.bool_]


@dataclass(frozen=True)
class _FoldChooser(Chooser):
    """It has `weighed` most of the examples that it will be checked on."""

    weighed: Mapping[str, list[Hit]]

    def weigh(self, ranker: Ranker, phrases: Sequence[str]) -> list[list[Hit]]:
        new = [phrase for phrase in phrases if phrase not in self.weighed]
        found = dict(zip(new, super().weigh(ranker, new) if new else [], strict=True))
        return [found[each] if each in found else self.weighed[each] for each in phrases]


def labels_of(candidates: Lists, answers: Sequence[Collection[int]]) -> NDArray[np.bool_]:
    right = Lists.of(answers)
    return np.isin(candidates.owners << 32 | candidates.items, right.owners << 32 | right.items)


def adapt(
    columns: Columns,
    labels: NDArray[np.bool_],
    queries: Lists | None,
    folds: np.ndarray,
    start: Mapping[str, float],
    penalty: float,
    bounds: Bounds,
) -> list[PairScorer]:
    """For each fold a scorer that the others taught, and then one that all did.

    `folds` has that of each of `queries`, which are as in `fit_linear`. A feature that is not in
    `start` starts at 0, and is held there by `penalty`.
    """
    table = as_table(columns, list(columns))
    means, spreads = table.sum(axis=0) / max(len(table), 1), np.zeros(len(columns))
    if len(table):
        spreads = table.std(axis=0)
    is_used = (spreads > 1e-4) | np.isin(list(columns), list(start))
    names = [name for name, used in zip(columns, is_used, strict=True) if used]
    means, spreads = means[is_used], spreads[is_used] + 0.05
    table = with_bias(((table[:, is_used] - means) / spreads).astype(np.float32))
    slopes = np.array([start.get(name, 0) for name in names])
    prior = np.append(slopes * spreads, start.get(_BIAS, 0) + slopes @ means)
    plain = _PLAIN_SHARE * penalty
    penalties = np.array([plain if name in start else penalty for name in names] + [plain])
    whole = fit_by_newton(table, labels, penalties, prior, queries)
    fitted = [
        fit_by_newton(table, labels, penalties, prior, queries, folds != fold, whole)
        for fold in range(N_FOLDS)
    ]
    return [
        PairScorer.linear(
            dict(zip(names, zip(each[:-1] / spreads, means, strict=True), strict=True)),
            each[-1],
            bounds,
        )
        for each in (*fitted, whole)
    ]


def adapt_chooser(
    asked: Sequence[Asked], endings: str, workers: int
) -> tuple[Chooser | None, list[Chooser | None]]:
    """What all the folds teach, and for each fold what the others do.

    Unless compounds are common, there is none until it clearly beats cutting them by rule.
    """
    sizes = np.array([len(concepts) for each in asked for _, concepts in each.examples])
    n_compounds = np.count_nonzero(sizes > 1)
    if n_compounds < _LEAST_SHARE * len(sizes):
        return None, [None] * len(asked)

    def ask(fold: int) -> _Batch | None:
        ranker, examples = asked[fold]
        examples = [each for each in examples[:_MOST_ASKED] if not ranker.index.exact.rows(each[0])]
        if not examples:
            return None
        phrases, answers = zip(*examples, strict=True)
        found = propose(ranker, phrases, endings)
        return _Batch(fold, examples, found, labels_of(found.concepts, answers))

    batches = list(filter(None, map_on_threads(ask, range(len(asked)), workers)))
    if not batches:
        return None, [None] * len(asked)
    labels = np.concatenate([batch.labels for batch in batches])
    folds = np.concatenate([np.full(len(batch.labels), batch.fold) for batch in batches])

    def train(parts: list[Columns], start: Mapping[str, float], bounds: Bounds) -> list[PairScorer]:
        columns = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
        return adapt(columns, labels, None, folds, start, _CHOOSER_PENALTY, bounds)

    firsts = train([batch.found.columns for batch in batches], _FIRST, NO_BOUNDS)
    parts = [
        beside_rivals(asked[fold].ranker, found, firsts[fold].score(found.columns))
        for fold, _, found, _ in batches
    ]
    seconds = train(parts, _SECOND, BOUNDS)
    if n_compounds < max(_COMMON_COUNT, _COMMON_SHARE * len(sizes)):
        gains = np.concatenate(
            [
                _gains_over_rule(asked[batch.fold].ranker, batch, seconds[batch.fold].score(part))
                for batch, part in zip(batches, parts, strict=True)
            ]
        )
        if gains.sum() <= _CLEAR_GAIN * np.sqrt(gains @ gains):
            return None, [None] * len(asked)
    weighed: dict[str, list[Hit]] = {}
    for batch, part in zip(batches, parts, strict=True):
        rankings = rankings_of(batch.found, seconds[batch.fold].score(part))
        weighed.update(zip((phrase for phrase, _ in batch.examples), rankings, strict=True))
    of_folds = [_FoldChooser(endings, firsts[n], seconds[n], weighed) for n in range(len(asked))]
    return Chooser(endings, firsts[-1], seconds[-1]), [*of_folds]


def _gains_over_rule(ranker: Ranker, batch: _Batch, logits: Floats) -> np.ndarray:
    """For each phrase, how much higher the chooser's F1 is than the rule's, at one threshold."""
    phrases, answers = zip(*batch.examples, strict=True)
    by_rule = Assigner(ranker, None, 1).assign(phrases, [THRESHOLD_OF_CHOOSER])
    chosen = batch.found.concepts.keeping(sigmoid(logits) >= THRESHOLD_OF_CHOOSER).tolist()
    of_rule = [[hit.concept for hit in hits] for (hits,) in by_rule]
    return np.subtract(list(map(_f1, chosen, answers)), list(map(_f1, of_rule, answers)))


def _f1(given: Collection[int], answer: Collection[int]) -> float:
    n_concepts = len(given) + len(answer)
    return 2 * len({*given} & {*answer}) / n_concepts if n_concepts else 1


def check(
    asked: Sequence[Asked],
    choosers: Sequence[Chooser | None],
    picked: Collection[str],
    rng: np.random.Generator,
    workers: int = 1,
) -> Checks:
    """What `assign` gives for the examples that were not `picked`."""

    def check_fold(job: tuple[Asked, Chooser | None, np.random.Generator]) -> Checks:
        (ranker, examples), chooser, own_rng = job
        fair = [example for example in examples if example[0] not in picked]
        fair = [fair[place] for place in own_rng.permutation(len(fair))[:_MOST_ASKED]]
        if not fair:
            return Checks.none()
        # A chooser's answer at a higher threshold is a part of that at the lowest.
        thresholds = THRESHOLDS[:1] if chooser else THRESHOLDS
        given = Assigner(ranker, chooser, 1).assign([text for text, _ in fair], thresholds)
        if chooser:
            given = [_at_each_threshold(hits) for (hits,) in given]
        are_exact = [bool(ranker.index.exact.rows(phrase)) for phrase, _ in fair]
        return Checks.of(given, [concepts for _, concepts in fair], are_exact)

    jobs = zip(asked, choosers, rng.spawn(len(asked)), strict=True)
    return sum(map_on_threads(check_fold, jobs, workers), Checks.none())


def _at_each_threshold(hits: list[Hit]) -> list[list[Hit]]:
    return [[hit for hit in hits if hit.probability >= least] for least in THRESHOLDS]
