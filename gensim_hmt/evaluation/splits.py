"""Holding synonyms out of a terminology, by concept or, as in the paper, by pair."""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from gensim_hmt.common.arrays import Positions, count_matrix
from gensim_hmt.discovery.seeds import loose_spelling
from gensim_hmt.evaluation.material import Material
from gensim_hmt.knowledge.base import KnowledgeBase
from gensim_hmt.text.tokenizer import keys_of_terms

LEAST_FAMILIES = 20
_TEST_SHARE, _DEV_SHARE = 0.25, 0.1
_MAX_GROUP = 30  # terms of one concept that are paired


@dataclass(frozen=True)
class Synonyms:
    """All that the terminology says of the vocabulary's rows."""

    material: Material

    @cached_property
    def _members(self) -> list[tuple[str, ...]]:
        kb = self.material.kb
        return [*(concept.terms for concept in kb.concepts.values()), *kb.synonym_pairs]

    @cached_property
    def _groups(self) -> list[list[int]]:
        rows = self.material.row_of_term
        return [sorted({rows[term] for term in terms if term in rows}) for terms in self._members]

    @cached_property
    def _groups_of_rows(self) -> sparse.csr_array:
        return sparse.csr_array(count_matrix(self._groups, len(self.material.keys)).T)

    @cached_property
    def pairs(self) -> Positions:
        pairs = {pair for rows in self._groups for pair in combinations(rows[:_MAX_GROUP], 2)}
        return np.array(sorted(pairs), np.intp).reshape(-1, 2)

    @cached_property
    def linked_rows(self) -> Positions:
        return np.flatnonzero(np.diff(self._groups_of_rows.indptr))

    @cached_property
    def family_of_term(self) -> dict[str, int]:
        """Terms share one if synonymy, a key or a loose spelling ties them, by any chain."""
        keys = keys_of_terms(self.material.tokenizer)
        ties: dict[object, list[str]] = dict(enumerate(map(list, self._members)))
        for term, key in keys.items():
            for tie in filter(None, (key, loose_spelling(term))):
                ties.setdefault(tie, []).append(term)
        number = {term: index for index, term in enumerate(keys)}
        edges = count_matrix((map(number.__getitem__, t) for t in ties.values()), len(number))
        labels = connected_components(sparse.block_array([[None, edges], [edges.T, None]]))[1]
        return dict(zip(number, labels[len(ties) :].tolist(), strict=True))

    @cached_property
    def families(self) -> Positions:
        """By row; -1 for a word that is no term."""
        families = np.full(len(self.material.keys), -1, np.intp)
        for term, row in self.material.row_of_term.items():
            families[row] = self.family_of_term[term]
        return families

    @property
    def n_families(self) -> int:
        return len(np.unique(self.families[self.pairs[:, 0]]))

    def are_synonyms(self, pairs: Positions) -> NDArray[np.bool_]:
        first, second = (self._groups_of_rows[rows] for rows in pairs.T)
        return first.multiply(second).sum(axis=1) > 0


@dataclass(frozen=True)
class Split:
    """`kb` is what methods may learn from. The rest are pairs of rows."""

    name: str
    kb: KnowledgeBase
    train: Positions
    dev: Positions
    test: Positions

    @property
    def implied_share(self) -> float:
        """Of the test pairs, those that a chain of training pairs gives away."""
        size = max(pairs.max(initial=0) for pairs in (self.train, self.test)) + 1
        graph = sparse.coo_array((np.ones(len(self.train)), tuple(self.train.T)), (size, size))
        labels = connected_components(graph)[1][self.test]
        return float(np.mean(labels[:, 0] == labels[:, 1])) if len(labels) else 0.0


def make_split(name: str, synonyms: Synonyms, rng: np.random.Generator) -> Split:
    """With too few synonyms to split, nothing is held out."""
    material, pairs = synonyms.material, synonyms.pairs
    if synonyms.n_families < LEAST_FAMILIES:
        return Split(name, material.kb, pairs, pairs[:0], pairs[:0])
    units = synonyms.families[pairs[:, 0]] if name == "concept" else np.arange(len(pairs))
    distinct, unit_of_pair, sizes = np.unique(units, return_inverse=True, return_counts=True)
    # Ambiguous terms can chain much of a terminology into one family, which would swamp a test.
    order = np.lexsort((rng.random(len(distinct)), sizes > max(len(pairs) / 20, 100)))
    places = (np.argsort(order) / len(distinct))[unit_of_pair]
    parts = np.digitize(places, [_TEST_SHARE, _TEST_SHARE + _DEV_SHARE])
    test, dev, train = (pairs[parts == part] for part in range(3))
    if name == "concept":
        kb = _hiding(material.kb, synonyms.family_of_term, set(units[parts < 2].tolist()))
    else:
        kb = KnowledgeBase(
            ((term, "", material.kb.types_of(term)) for term in material.kb),
            synonyms=[(material.spellings[a], material.spellings[b]) for a, b in train.tolist()],
        )
    return Split(name, kb, train, dev, test)


def _hiding(kb: KnowledgeBase, family_of: dict[str, int], hidden: set[int]) -> KnowledgeBase:
    """Hidden terms keep their types, and lose their concepts and pairs."""
    concepts = (c for c in kb.concepts.values() if family_of[c.terms[0]] not in hidden)
    rows = [
        *((term, "", kb.types_of(term)) for term in kb),
        *((term, c.id, c.types, c.parents) for c in concepts for term in c.terms),
    ]
    same, different = (
        [pair for pair in pairs if hidden.isdisjoint(map(family_of.get, pair))]
        for pairs in (kb.synonym_pairs, kb.non_synonym_pairs)
    )
    return KnowledgeBase(rows, synonyms=same, non_synonyms=different)
