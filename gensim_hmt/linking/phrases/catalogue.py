"""A terminology's concepts by number, and the concepts that examples chose for phrases."""

import logging
import zlib
from bisect import bisect_left
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Self

import numpy as np
from numpy.typing import NDArray

from gensim_hmt.common.archive import Parts
from gensim_hmt.common.arrays import Ints, Positions
from gensim_hmt.common.errors import InputError
from gensim_hmt.common.lists import Lists
from gensim_hmt.common.parts import Folder, in_folder
from gensim_hmt.knowledge.base import KnowledgeBase, entries_of, is_proposed

logger = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Catalogue:
    """Terms are numbered as in `kb.terms`. An unlinked term is a concept whose id is the term.

    A term that is only proposed keeps its number, but names no concept.
    """

    kb: KnowledgeBase
    # For each concept
    ids: list[str]
    terms: Lists  # its name first
    parents: Lists
    hashes: Ints  # of its id, which unlike its number stays when others are added
    is_category: NDArray[np.bool_]  # whether a concept below it has the same name

    @classmethod
    def of(cls, kb: KnowledgeBase, with_proposed: bool = False) -> Self:
        row_of = dict(zip(kb.terms, range(len(kb)), strict=True))
        terms = {id_: concept.terms for id_, concept in kb.concepts.items()}
        for term, concept_ids in entries_of(kb).concept_ids.items():
            if not concept_ids and (with_proposed or not is_proposed(kb, term)):
                terms[term] = (*terms.get(term, ()), term)
        if kb and not terms:
            raise InputError(
                "Every term of the terminology is only proposed, so it has no concept yet. "
                "Review them, or change the status of the right ones to 'accepted'."
            )
        ids = list(terms)
        number = dict(zip(ids, range(len(ids)), strict=True))
        rows = Lists.of(map(row_of.__getitem__, each) for each in terms.values())
        parent_ids = [concept.parents for concept in kb.concepts.values()]
        parent_ids += [()] * (len(ids) - len(parent_ids))
        parents = Lists.of([number[p] for p in each if p in number] for each in parent_ids)
        crcs = (zlib.crc32(id_.encode("utf-8", "surrogatepass")) for id_ in ids)
        hashes = np.fromiter(crcs, np.uint32, len(ids)).view(np.int32)
        is_category = _find_categories(ids, rows.items[rows.starts[:-1]], parents)
        return cls(kb, ids, rows, parents, hashes, is_category)

    def to_parts(self, folder: str) -> Parts:
        """All but the terminology."""
        saved = {
            "ids": self.ids,
            "terms": self.terms,
            "parents": self.parents,
            "hashes": self.hashes,
            "is_category": self.is_category,
        }
        return in_folder(folder, saved)

    @classmethod
    def from_parts(cls, folder: str, parts: Parts, kb: KnowledgeBase) -> Self:
        saved = Folder(parts, folder)
        ids = saved.strings("ids", None)
        terms = saved.lists("terms", len(ids), len(kb))
        saved.require("terms", terms.sizes.all())
        return cls(
            kb,
            ids,
            terms,
            saved.lists("parents", len(ids), len(ids)),
            saved.array("hashes", np.int32, len(ids)),
            saved.array("is_category", bool, len(ids)),
        )

    def __len__(self) -> int:
        return len(self.ids)

    @cached_property
    def number(self) -> dict[str, int]:
        """Each concept's, by its id."""
        return dict(zip(self.ids, range(len(self)), strict=True))

    @cached_property
    def name_rows(self) -> Ints:
        return self.terms.items[self.terms.starts[:-1]]

    def terms_without(self, is_hidden: NDArray[np.bool_]) -> Lists:
        """`terms`, less those that `is_hidden` marks."""
        is_kept = ~is_hidden[self.terms.items]
        return Lists.of_pairs(self.terms.owners[is_kept], self.terms.items[is_kept], len(self))

    def n_sequels(self, start: str) -> int:
        """How many different characters follow `start` in the terms. Many mean that a word ends."""
        terms = self._sorted_terms
        found = terms[bisect_left(terms, start) : bisect_left(terms, f"{start}\U0010ffff")]
        return len({term[len(start) :][:1] for term in found})

    @cached_property
    def _sorted_terms(self) -> list[str]:
        return sorted(self.kb.terms)

    def name_of(self, concept: int) -> str:
        return self.kb.terms[self.name_rows[concept]]

    def types_of(self, concept: int) -> tuple[str, ...]:
        id_, concepts = self.ids[concept], self.kb.concepts
        return concepts[id_].types if id_ in concepts else self.kb.types_of(id_)


def _find_categories(ids: list[str], names: Ints, parents: Lists) -> NDArray[np.bool_]:
    """A concept is below another by its parents, or by its id as J20.9 is below J20."""
    found = np.zeros(len(ids), bool)
    found[parents.items[names[parents.items] == names[parents.owners]]] = True
    shared = np.flatnonzero(np.bincount(names)[names] > 1).tolist()
    shared.sort(key=lambda concept: (names[concept], ids[concept]))
    for one, other in pairwise(shared):
        found[one] |= names[one] == names[other] and ids[other].startswith(ids[one])
    return found


def warn_of_proposals(kb: KnowledgeBase) -> None:
    if n_terms := sum(not (p.concept or p.same_as) for p in entries_of(kb).proposals):
        logger.warning(
            "%d term(s) are only proposed, and name no concept until they are confirmed.", n_terms
        )


@dataclass(frozen=True)
class Choices:
    """Phrase number `phrases[i]` was given the `concepts` of list `i`, `counts[i]` times.

    A count of 0 marks a part of a compound example, with the concepts that it seems to name.
    """

    phrases: Ints
    concepts: Lists
    counts: Ints

    def __len__(self) -> int:
        return len(self.phrases)

    @property
    def n_compounds(self) -> int:
        return int(np.count_nonzero((self.concepts.sizes > 1) & (self.counts > 0)))

    def __add__(self, other: Self) -> Self:
        concepts = Lists.joined([self.concepts, other.concepts])
        phrases, counts = (
            np.append(self.phrases, other.phrases),
            np.append(self.counts, other.counts),
        )
        return type(self)(phrases, concepts, counts)

    def renumbered(self, numbers: np.ndarray) -> Self:
        """With concept `i` as `numbers[i]`."""
        concepts = Lists.of_pairs(self.concepts.owners, numbers[self.concepts.items], len(self))
        return type(self)(self.phrases, concepts, self.counts)

    def take(self, entries: Positions) -> Self:
        return type(self)(self.phrases[entries], self.concepts.take(entries), self.counts[entries])
