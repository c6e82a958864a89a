"""What the tagger sees of each unit: its spelling, its neighbours and the corpus's vectors."""

import re
from bisect import bisect_left
from collections.abc import Container
from functools import cached_property
from itertools import groupby
from typing import NamedTuple

import numpy as np
from gensim.models import KeyedVectors

from gensim_hmt.common.arrays import whiten
from gensim_hmt.knowledge.base import KnowledgeBase
from gensim_hmt.text.memo import Memo
from gensim_hmt.text.mentions import Mention
from gensim_hmt.text.segmenter import Segmenter
from gensim_hmt.text.tokenizer import Tokenizer
from gensim_hmt.text.units import find_units, fold, is_han, singular

# A CRF takes discrete features, so vectors enter as their clusters, from coarse to fine.
_CLUSTERS = (30, 150, 600)
_LEAST_SIZE = 20  # on average; a smaller cluster would be its words' name
_MAX_CLUSTERED = 40_000
_SHAPES = [(re.compile(p), mark) for p, mark in (("[A-Z]+", "A"), ("[a-z]+", "a"), (r"\d+", "0"))]


class UnitFeatures(NamedTuple):
    """The features that a unit gives itself and those around it."""

    own: list[str]
    before: list[str]  # for the next unit
    after: list[str]
    far_before: list[str]
    far_after: list[str]
    name: str


def tagged_units(text: str) -> list[re.Match[str]]:
    """The units of normalised text that get a tag: words, Han characters and punctuation."""
    return [found for found in find_units(text) if found[0].strip()]


def cluster_words(wv: KeyedVectors, seed: int | None) -> dict[str, tuple[int, ...]]:
    from sklearn.cluster import MiniBatchKMeans

    vectors = whiten(wv.vectors, wv.vectors[:_MAX_CLUSTERED], 0.5)
    sample = vectors[:_MAX_CLUSTERED]
    labels = [
        MiniBatchKMeans(
            min(n, len(sample) // _LEAST_SIZE + 1), batch_size=4096, n_init=1, random_state=seed
        )
        .fit(sample)
        .predict(vectors)
        for n in _CLUSTERS
    ]
    return dict(zip(wv.index_to_key, map(tuple, np.column_stack(labels).tolist()), strict=True))


class Featurizer:
    """With `named`, only those words are told by name, so that no term is learned by rote.

    With `terms`, each unit is told where it lies in a mention, and the mention's types.
    """

    def __init__(
        self,
        clusters: dict[str, tuple[int, ...]],
        named: Container[str] | None,
        terms: Tokenizer | None = None,
    ) -> None:
        self._clusters, self._named, self._terms = clusters, named, terms
        self._units, self._han_words = Memo(self._unit), Memo(self._han_word)

    @cached_property
    def _segmenter(self) -> Segmenter:
        return Segmenter(())

    def _clusters_of(self, word: str) -> list[str]:
        found = self._clusters.get(fold(word)) or self._clusters.get(word.lower())
        return [f"c{level}={label}" for level, label in enumerate(found or ("none",))]

    def _unit(self, unit: str) -> UnitFeatures:
        lower, clusters = unit.lower(), self._clusters_of(unit)
        is_named = self._named is None or singular(lower) in self._named or not unit.isalnum()
        if is_han(unit):
            own = near = [f"w={unit}", *clusters[1:2]]
        else:
            shape = unit
            for pattern, mark in _SHAPES:
                shape = pattern.sub(mark, shape)
            own = [f"s={shape[:5]}{min(len(unit), 5)}", *clusters]
            own += [f"e={lower[-n:]}" for n in (2, 3, 4) if len(lower) > n + 1]
            own += [f"w={singular(lower)}"] * is_named
            if self._named is None:
                own += [f"W={unit}", *(f"b={lower[:n]}" for n in (3, 4) if len(lower) > n + 1)]
            near = [f"w={lower}", f"s={shape[:5]}", f"e={lower[-3:]}", *clusters[:2]]
        far = near[:1] if is_han(unit) else [near[0], clusters[0]]
        sides = (("-", near), ("+", near), ("--", far), ("++", far))
        before, after, far_before, far_after = ([s + f for f in features] for s, features in sides)
        name = lower if is_named or is_han(unit) else "?"
        return UnitFeatures(own, before, after, far_before, far_after, name)

    def _han_word(self, word: str) -> list[list[str]]:
        places = "S" if len(word) == 1 else "B" + "I" * (len(word) - 2) + "E"
        facts = [f"n{min(len(word), 4)}", *self._clusters_of(word)]
        facts += [word] * (self._named is None)
        return [[f"j{place}{fact}" for fact in facts] for place in places]

    def __call__(self, units: list[re.Match[str]]) -> list[list[str]]:
        edge = self._units["\n"]
        seen = [edge, edge, *self._units.map([found[0] for found in units]), edge, edge]
        rows = [
            [
                *c.own,
                *b.before,
                *d.after,
                *a.far_before,
                *e.far_after,
                f"<{b.name} {c.name}",
                f">{c.name} {d.name}",
            ]
            for a, b, c, d, e in zip(seen, seen[1:], seen[2:], seen[3:], seen[4:], strict=False)
        ]
        text = units[0].string if units else ""
        if "-" in text or "/" in text:
            for row, found in zip(rows, units, strict=True):
                if (gap := text[found.start() - 1 : found.start()]) in ("-", "/"):
                    row.append(f"g<{gap}")
                if (gap := text[found.end() : found.end() + 1]) in ("-", "/"):
                    row.append(f"g>{gap}")
        if not text.isascii():
            self._add_han_words(rows, [found[0] for found in units])
        if self._terms is not None and self._terms.kb:
            _add_mentions(rows, units, self._terms.mentions(text), self._terms.kb)
        return rows

    def _add_han_words(self, rows: list[list[str]], units: list[str]) -> None:
        place = 0
        for han, group in groupby(units, lambda unit: bool(is_han(unit))):
            run = list(group)
            if not han:
                place += len(run)
                continue
            previous: list[list[str]] = []
            for word in self._segmenter.cut("".join(run)):
                facts = self._han_words[word]
                if previous:
                    rows[place] += (f"-{fact}" for fact in previous[-1][1:3])
                    rows[place - 1] += (f"+{fact}" for fact in facts[0][1:3])
                for each in facts:
                    rows[place] += each
                    place += 1
                previous = facts


def _add_mentions(
    rows: list[list[str]], units: list[re.Match[str]], mentions: list[Mention], kb: KnowledgeBase
) -> None:
    starts = [unit.start() for unit in units]
    for mention in mentions:
        first, stop = bisect_left(starts, mention.start), bisect_left(starts, mention.end)
        places = "S" if stop - first == 1 else "B" + "I" * (stop - first - 2) + "E"
        for name in sorted({name for term in mention.terms for name in kb.types_of(term)} or {""}):
            for row, place in zip(rows[first:stop], places, strict=False):
                row += f"m{place}{name}", f"m={name}"
            for row in rows[max(first - 1, 0) : first]:
                row.append(f"+m{name}")
            for row in rows[stop : stop + 1]:
                row.append(f"-m{name}")
