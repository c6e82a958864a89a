"""Which concepts a phrase names, as examples with several concepts taught."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

import numpy as np

from gensim_hmt.common.arrays import Floats
from gensim_hmt.common.lists import Lists
from gensim_hmt.linking.phrases.exact import Hit
from gensim_hmt.linking.phrases.features import compare, leads
from gensim_hmt.linking.phrases.parts import KINDS, Part, items_of, parts_of
from gensim_hmt.linking.phrases.ranking import Banned, Ranker
from gensim_hmt.terms.scoring.regression import sigmoid
from gensim_hmt.terms.scoring.scorer import Columns, PairScorer
from gensim_hmt.text.spelling import pieces_of

_OF_WHOLE, _OF_PART = 12, 5  # how many candidates each gives
_NO_LOGIT = -10.0  # of a concept that was not among them
_LEAST_LOGIT = -7.0  # for a part to propose any concept but its first
_N_RIVALS = 6


class Proposals(NamedTuple):
    """Each phrase's concepts from all its parts, with a value for each such pair in the rest."""

    concepts: Lists
    terms: list[int]
    columns: Columns
    # Bit n is set if the phrase's nth piece is in the part that gave the concept, or in its term.
    part_masks: list[int]
    term_masks: list[int]


@dataclass(frozen=True)
class Chooser:
    """A concept is judged alone by `first`, then beside its rivals by `second`."""

    endings: str
    first: PairScorer
    second: PairScorer

    def weigh(self, ranker: Ranker, phrases: Sequence[str]) -> list[list[Hit]]:
        """For each phrase, concepts with the probability that each is among its own, best first."""
        found = propose(ranker, phrases, self.endings)
        alone = self.first.score(found.columns)
        return rankings_of(found, self.second.score(beside_rivals(ranker, found, alone)))


def rankings_of(found: Proposals, logits: Floats) -> list[list[Hit]]:
    fields = found.concepts.items.tolist(), sigmoid(logits).tolist(), logits.tolist(), found.terms
    hits = (Hit(*each, False) for each in zip(*fields, strict=True))
    rankings = (islice(hits, size) for size in found.concepts.sizes.tolist())
    return [sorted(ranking, key=lambda hit: -hit.probability) for ranking in rankings]


def propose(ranker: Ranker, phrases: Sequence[str], endings: str, banned: Banned = ()) -> Proposals:
    """The candidates of each whole phrase and of its parts, with their features."""
    index, banned = ranker.index, banned or [()] * len(phrases)
    parts = [parts_of(phrase, index.exact.holds, endings) for phrase in phrases]
    asked = [(part.text, ban) for own, ban in zip(parts, banned, strict=True) for part in own]
    distinct = list(dict.fromkeys(asked))
    of_parts = ranker.rank([text for text, _ in distinct], _OF_PART, [ban for _, ban in distinct])
    hits_of = dict(zip(distinct, of_parts, strict=True))
    of_wholes = ranker.rank(phrases, _OF_WHOLE, banned)
    by_phrase = [
        _gather(phrase, whole, [(part, hits_of[part.text, ban]) for part in own])
        for phrase, whole, own, ban in zip(phrases, of_wholes, parts, banned, strict=True)
    ]
    concepts = Lists.of(by_phrase)
    supports = [support for found in by_phrase for support in found.values()]

    read = ranker.read(phrases)
    columns = ranker.evidence(read, compare(index, read, concepts))
    table = np.array([support.features for support in supports], np.float32)
    columns |= dict(zip(_SUPPORT, table.reshape(-1, len(_SUPPORT)).T, strict=True))
    columns["whole.rescored"] = ranker.scorer.score(columns)
    columns["part.count"] = np.log1p([len(own) for own in parts])[concepts.owners]
    columns["part.items"] = np.log1p([len(items_of(p)) for p in phrases])[concepts.owners]

    pieces = list(map(pieces_of, phrases))
    terms = [support.term for support in supports]
    term_masks = [
        _mask(pieces[owner], _held_by(index.texts.table.terms[term]))
        for owner, term in zip(concepts.owners.tolist(), terms, strict=True)
    ]
    return Proposals(concepts, terms, columns, [support.mask for support in supports], term_masks)


_SUPPORT = [
    *("whole.logit", "whole.probability", "whole.rank"),
    *("part.logit", "part.probability", "part.rank", "part.share", "part.length", "part.exact"),
    *("part.sum", "part.firsts", *(f"part.kind{kind}" for kind in KINDS)),
]


class _Support(NamedTuple):
    features: list[float]  # those of _SUPPORT
    term: int
    mask: int


class _PartHit(NamedTuple):
    part: Part
    rank: int
    hit: Hit


def _gather(
    phrase: str, whole: list[Hit], parts: list[tuple[Part, list[Hit]]]
) -> dict[int, _Support]:
    """What speaks for each concept that the whole phrase or any of its parts gave."""
    rank_in_whole = {hit.concept: rank for rank, hit in enumerate(whole)}
    of_parts: dict[int, list[_PartHit]] = {concept: [] for concept in rank_in_whole}
    for part, hits in parts:
        for rank, hit in enumerate(hits):
            if hit.logit > _LEAST_LOGIT or rank == 0:
                of_parts.setdefault(hit.concept, []).append(_PartHit(part, rank, hit))
    pieces = pieces_of(phrase)
    masks = {part: _mask(pieces, _held_by(part.text)) for part, _ in parts}
    supports = {}
    for concept, found in of_parts.items():
        rank = rank_in_whole.get(concept, _OF_WHOLE)
        of_whole = whole[rank] if concept in rank_in_whole else None
        best = max(found, key=lambda each: each.hit.probability, default=None)
        features = _hit_features(of_whole, rank) + _part_features(phrase, best, found)
        if best is not None and (of_whole is None or best.hit.probability > of_whole.probability):
            supports[concept] = _Support(features, best.hit.term, masks[best.part])
        else:
            supports[concept] = _Support(features, whole[rank].term, (1 << len(pieces)) - 1)
    return supports


def _hit_features(hit: Hit | None, rank: int) -> list[float]:
    if hit is None:
        return [_NO_LOGIT, 0, math.log1p(rank)]
    return [max(hit.logit, _NO_LOGIT), hit.probability, math.log1p(rank)]


def _part_features(phrase: str, best: _PartHit | None, found: list[_PartHit]) -> list[float]:
    """Of the part that is surest of a concept, and of all the parts that gave it."""
    if best is None:
        features = [*_hit_features(None, _OF_PART), 0, 0, 0]
    else:
        features, length = _hit_features(best.hit, best.rank), len(best.part.text)
        features += [length / len(phrase), math.log(length), best.hit.is_exact]
    features.append(sum(each.hit.probability for each in found))
    features.append(math.log1p([each.rank for each in found].count(0)))
    by_kind = [0.0] * len(KINDS)
    for part, _, hit in found:
        by_kind[part.kind] = max(by_kind[part.kind], hit.probability)
    return features + by_kind


@lru_cache(2**14)
def _held_by(text: str) -> frozenset[str]:
    return frozenset(pieces_of(text))


def _mask(pieces: list[str], held: Collection[str]) -> int:
    return sum(1 << place for place, piece in enumerate(pieces) if piece in held)


def beside_rivals(ranker: Ranker, found: Proposals, logits: Floats) -> Columns:
    """`found.columns`, and how much of each concept's support its likeliest rivals explain."""
    lists = found.concepts
    owners, concepts = lists.owners, lists.items.astype(np.intp)
    order = np.lexsort((-logits, owners))
    ranks = np.empty(len(order), np.intp)
    ranks[order] = np.arange(len(order)) - lists.starts[owners]

    # The arrays below have a column for each of the phrase's likeliest concepts.
    rival_ranks = np.arange(_N_RIVALS)
    places = lists.starts[owners, None] + rival_ranks
    rivals = order[places.clip(max=max(len(order) - 1, 0))]
    is_rival = (places < lists.starts[owners + 1, None]) & (ranks[:, None] != rival_ranks)
    chances = np.where(is_rival, sigmoid(logits).astype(np.float32)[rivals], 0)
    above = np.where(rival_ranks < ranks[:, None], chances, 0)
    first, second = np.repeat(concepts, _N_RIVALS), concepts[rivals].ravel()
    centres = ranker.index.centres
    cosines = centres.paired_dots(first, second).reshape(rivals.shape)
    together = ranker.index.company(first, second).reshape(rivals.shape)
    return found.columns | {
        "rivals.logit": logits,
        "rivals.lead": leads(lists, logits),
        "rivals.rank": np.log1p(ranks),
        "rivals.above": above.sum(axis=1),
        "rivals.all": chances.sum(axis=1),
        "rivals.alike_above": (above * cosines).max(axis=1),
        "rivals.alike": (chances * cosines).max(axis=1),
        "rivals.very_alike": (above * cosines.clip(0) ** 3).sum(axis=1),
        "rivals.company": (chances * together).max(axis=1),
        **_coverage("part", found.part_masks, rivals, chances, above),
        **_coverage("term", found.term_masks, rivals, chances, above),
    }


def _coverage(
    group: str, masks: list[int], rivals: np.ndarray, chances: Floats, above: Floats
) -> Columns:
    """How far a concept covers pieces of the phrase that its rivals do not."""
    bits = _unpacked(masks)
    sizes = bits.sum(axis=1)
    uncovered = bits.astype(np.float32)  # by the rivals above it
    within, inside = np.zeros((2, len(bits)), np.float32)
    for rival, chance, chance_if_above in zip(rivals.T, chances.T, above.T, strict=True):
        uncovered *= 1 - chance_if_above[:, None] * bits[rival]
        is_within = ~(bits & ~bits[rival]).any(axis=1)
        within = np.maximum(within, np.where(is_within, chance, 0))
        inside = np.maximum(inside, np.where(is_within & (sizes[rival] > sizes), chance, 0))
    return {
        f"{group}.new_pieces": np.log1p(uncovered.sum(axis=1)),
        f"{group}.new_share": uncovered.sum(axis=1) / sizes.clip(1),
        f"{group}.within": within,
        f"{group}.inside": inside,
    }


def _unpacked(masks: list[int]) -> np.ndarray:
    """masks x 64. The pieces of a longer phrase share places."""
    folded = []
    for mask in masks:
        while mask >> 64:
            mask = mask >> 64 | mask & 2**64 - 1
        folded.append(mask)
    return np.unpackbits(np.array(folded, np.uint64)[:, None].view(np.uint8), axis=1).view(bool)
