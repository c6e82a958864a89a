"""The knowledge base: terms, the concepts they name, and their types."""

import logging
import os
import reprlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from types import MappingProxyType
from typing import Any, Self

from gensim_hmt.common.errors import InputError
from gensim_hmt.knowledge.combining import merged_rows, renamer, rows_of
from gensim_hmt.knowledge.formats import read_file
from gensim_hmt.knowledge.languages import Names
from gensim_hmt.knowledge.layout import Columns
from gensim_hmt.knowledge.rows import Labels, Pair, Row, clean_pairs, clean_rows, clean_types
from gensim_hmt.knowledge.source import Skipped
from gensim_hmt.knowledge.writing import table_header, table_rows, write_table

logger = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Concept:
    """One meaning: its terms (the preferred one first), sorted types and broader concepts' ids."""

    id: str
    terms: tuple[str, ...]
    types: tuple[str, ...] = ()
    parents: tuple[str, ...] = ()


class KnowledgeBase:
    """An immutable terminology. Lookups are by exact spelling.

    Parameters
    ----------
    rows
        Terms, mappings with the keys term, concept, type and parent, or tuples in that order
        whose trailing items are optional. Rows with one concept id are synonyms. Several types
        or parents are a sequence or a `|`-joined string.
    synonyms
        Loose pairs of synonyms, which are never closed transitively.
    non_synonyms
        Pairs known not to be synonyms.
    types
        A type or several for each term. A term with exactly one concept passes them to it.

    Every term named in any argument becomes a term, without its surrounding white space.

    Raises
    ------
    InputError
        If an argument has another shape, or a pair is given as both synonyms and non-synonyms.
    """

    __slots__ = (
        "_concept_ids",
        "_concepts",
        "_non_synonym_pairs",
        "_own_types",
        "_partners",
        "_synonym_pairs",
        "_terms",
        "_types",
    )

    def __init__(
        self,
        rows: Iterable[Row] = (),
        *,
        synonyms: Iterable[Sequence[str]] = (),
        non_synonyms: Iterable[Sequence[str]] = (),
        types: Mapping[str, str | Iterable[str]] | None = None,
    ) -> None:
        draft = _Draft()
        draft.add_rows(rows)
        synonym_pairs = draft.add_pairs(synonyms, "synonyms")
        non_synonym_pairs = draft.add_pairs(non_synonyms, "non_synonyms")
        draft.add_types(types)
        self._fill(draft.terms, draft.concepts(), draft.own_types, synonym_pairs, non_synonym_pairs)
        for first, second in non_synonym_pairs:
            if second in self.synonyms_of(first):
                raise InputError(
                    f"{first!r} and {second!r} are given both as synonyms and as non_synonyms. "
                    "Remove one of the two."
                )

    def _fill(
        self,
        terms: Iterable[str],
        concepts: Iterable[Concept],
        own_types: Mapping[str, Labels],
        synonym_pairs: Iterable[Pair],
        non_synonym_pairs: Iterable[Pair],
    ) -> None:
        self._concept_ids: dict[str, Labels] = dict.fromkeys(terms, ())
        self._terms = tuple(self._concept_ids)
        self._concepts = {concept.id: concept for concept in concepts}
        self._own_types = own_types
        self._synonym_pairs = tuple(synonym_pairs)
        self._non_synonym_pairs = tuple(non_synonym_pairs)
        types = {label for labels in set(own_types.values()) for label in labels}
        shared: dict[str, list[str]] = {}
        for concept in self._concepts.values():
            types.update(concept.types)
            only = (concept.id,)
            for term in concept.terms:
                if self._concept_ids[term]:
                    shared.setdefault(term, [*self._concept_ids[term]]).append(concept.id)
                else:
                    self._concept_ids[term] = only
        self._concept_ids.update((term, tuple(ids)) for term, ids in shared.items())
        self._types = tuple(sorted(types))
        self._partners: dict[str, list[str]] = {}
        for first, second in self._synonym_pairs:
            self._partners.setdefault(first, []).append(second)
            self._partners.setdefault(second, []).append(first)

    @classmethod
    def load(
        cls,
        path: str | os.PathLike[str],
        format: str | None = None,
        encoding: str | None = None,
        *,
        columns: Columns = None,
        separator: str | None = None,
        sheet: str | None = None,
        language: Names = None,
        sources: Names = None,
        scopes: Names = None,
    ) -> Self:
        """Read a local file, plain or compressed with gzip, bzip2 or xz, or a folder of UMLS.

        Parameters
        ----------
        format
            table, excel, obo, skos, mesh, umls, solr, jieba, terms or pairs. By default the name
            and first lines decide.
        encoding
            By default UTF-8; tables and lists may also be UTF-16, GB18030 or Windows-1252.
        columns
            Tables: the name, or position from 0, of term, concept, type, parent and synonyms.
        separator
            Tables: what parts several synonyms in one cell.
        sheet
            Excel: the sheet's name, if several hold terms.
        language
            SKOS and UMLS: one or more tags or UMLS codes, or "all". By default English and Chinese.
        sources
            UMLS: the vocabularies to keep, such as "MSH".
        scopes
            OBO: the synonyms to keep, of exact (the default), narrow, broad and related.

        Raises
        ------
        InputError
            If the file cannot be read, is ambiguous or holds no terms.
        MissingExtraError
            If its format needs a package that is not installed.
        """
        table = {"columns": columns, "separator": separator, "sheet": sheet}
        filters = {"language": language, "sources": sources, "scopes": scopes}
        return cls._load(path, format, encoding=encoding, **table, **filters)[0]

    @classmethod
    def _load(
        cls, path: str | os.PathLike[str], format: str | None, **options: Any
    ) -> tuple[Self, list[Skipped]]:
        (rows, synonyms, non_synonyms), skipped = read_file(path, format, **options)
        kb = cls(rows, synonyms=synonyms, non_synonyms=non_synonyms)
        if not kb:
            left_out = "".join(f" Skipped {entry}." for entry in skipped)
            raise InputError(f"{path}: it holds no terms.{left_out}")
        return kb, skipped

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the plain table, which `load` reads back equal: .tsv or .csv, optionally .gz."""
        write_table(path, table_header(self), table_rows(self))

    def merge(self, *others: "KnowledgeBase", same_ids: str | None = None) -> Self:
        """One knowledge base with all that these hold.

        Concepts with one id are joined if they share a term. If they share none, `same_ids` must
        say whether to "join" them or keep all such ids "separate".
        """
        kbs: list[KnowledgeBase] = [self, *others]
        if not all(isinstance(kb, KnowledgeBase) for kb in kbs):
            raise InputError(f"Only knowledge bases can be merged, not {reprlib.repr(others)}.")
        return type(self)(
            list(merged_rows(kbs, same_ids)),
            synonyms=[pair for kb in kbs for pair in kb.synonym_pairs],
            non_synonyms=[pair for kb in kbs for pair in kb.non_synonym_pairs],
        )

    def rename_types(self, names: Mapping[str, str | None]) -> Self:
        """A copy with types renamed. Several with one new name are grouped, and None drops one."""
        rows = rows_of(self, renamer(names, self._types))
        return type(self)(rows, synonyms=self._synonym_pairs, non_synonyms=self._non_synonym_pairs)

    @property
    def terms(self) -> tuple[str, ...]:
        """Every distinct term as spelled, in the order first seen."""
        return self._terms

    @property
    def types(self) -> tuple[str, ...]:
        """Every type, sorted."""
        return self._types

    @property
    def concepts(self) -> Mapping[str, Concept]:
        """The concepts by id. Unlinked terms have none."""
        return MappingProxyType(self._concepts)

    @property
    def synonym_pairs(self) -> tuple[Pair, ...]:
        """The loose pairs, each once. Terms that share a concept are not listed."""
        return self._synonym_pairs

    @property
    def non_synonym_pairs(self) -> tuple[Pair, ...]:
        """The pairs known not to be synonyms, each once."""
        return self._non_synonym_pairs

    def concepts_of(self, term: str) -> tuple[Concept, ...]:
        """The concepts that `term` names; empty if it is unlinked or unknown."""
        return tuple(self._concepts[id_] for id_ in self._concept_ids.get(term, ()))

    def types_of(self, term: str) -> tuple[str, ...]:
        """The sorted types of `term` and its concepts; empty if it is untyped or unknown."""
        types = self._own_types.get(term, ())
        for id_ in self._concept_ids.get(term, ()):
            types = _merged(types, self._concepts[id_].types)
        return types

    def synonyms_of(self, term: str) -> tuple[str, ...]:
        """The other terms of `term`'s concepts, then its partners in loose pairs."""
        mates = [mate for concept in self.concepts_of(term) for mate in concept.terms]
        found = dict.fromkeys([*mates, *self._partners.get(term, ())])
        found.pop(term, None)
        return tuple(found)

    def __len__(self) -> int:
        return len(self._terms)

    def __iter__(self) -> Iterator[str]:
        return iter(self._terms)

    def __contains__(self, term: object) -> bool:
        return isinstance(term, str) and term in self._concept_ids

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, KnowledgeBase):
            return NotImplemented
        return (
            self._terms == other._terms
            and list(self._concepts.values()) == list(other._concepts.values())
            and self._synonym_pairs == other._synonym_pairs
            and self._non_synonym_pairs == other._non_synonym_pairs
            and all(self.types_of(term) == other.types_of(term) for term in self._terms)
        )

    def __hash__(self) -> int:
        return hash((self._terms, self._types))

    def __repr__(self) -> str:
        counts = {"term": len(self), "concept": len(self._concepts), "type": len(self._types)}
        if self._synonym_pairs:
            counts["synonym pair"] = len(self._synonym_pairs)
        if self._non_synonym_pairs:
            counts["non-synonym pair"] = len(self._non_synonym_pairs)
        parts = (f"{n:,} {noun}{'' if n == 1 else 's'}" for noun, n in counts.items())
        return f"<{type(self).__name__}: {', '.join(parts)}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self)._from_json, (self._to_json(),)

    def _to_json(self) -> dict[str, Any]:
        """Plain lists in which each term is spelled once, and elsewhere given by its position."""
        position = {term: index for index, term in enumerate(self._terms)}
        typed: dict[Labels, list[int]] = {}
        for term, labels in self._own_types.items():
            typed.setdefault(labels, []).append(position[term])
        return {
            "terms": list(self._terms),
            "concepts": [
                [c.id, [position[term] for term in c.terms], list(c.types), list(c.parents)]
                for c in self._concepts.values()
            ],
            "types": [[list(labels), members] for labels, members in typed.items()],
            "synonyms": [[position[a], position[b]] for a, b in self._synonym_pairs],
            "non_synonyms": [[position[a], position[b]] for a, b in self._non_synonym_pairs],
        }

    @classmethod
    def _from_json(cls, data: Mapping[str, Any]) -> Self:
        """The inverse of `_to_json`. Raises InputError if `data` has another shape."""
        kb = cls.__new__(cls)
        try:
            terms = data["terms"]
            if not isinstance(terms, list) or not all(isinstance(term, str) for term in terms):
                raise TypeError("the terms are not a list of strings")
            own_types: dict[str, Labels] = {}
            for labels, members in data["types"]:
                own_types.update(dict.fromkeys((terms[i] for i in members), tuple(labels)))
            kb._fill(
                terms,
                (
                    Concept(id_, tuple(terms[i] for i in members), tuple(types), tuple(parents))
                    for id_, members, types, parents in data["concepts"]
                ),
                own_types,
                ((terms[a], terms[b]) for a, b in data["synonyms"]),
                ((terms[a], terms[b]) for a, b in data["non_synonyms"]),
            )
        except (LookupError, TypeError, ValueError) as error:
            raise InputError(
                f"The saved knowledge base is damaged ({error!r}). Use another copy of the file."
            ) from error
        return kb


def is_linked(kb: KnowledgeBase, term: str) -> bool:
    """Whether `term` has a concept or a loose synonym."""
    return bool(kb._concept_ids.get(term)) or term in kb._partners


def are_synonyms(kb: KnowledgeBase, first: str, second: str) -> bool:
    ids = kb._concept_ids.get(first)
    if ids and not set(ids).isdisjoint(kb._concept_ids.get(second, ())):
        return True
    return second in kb._partners.get(first, ())


def kb_to_json(kb: KnowledgeBase) -> dict[str, Any]:
    return kb._to_json()


def kb_from_json(data: Mapping[str, Any]) -> KnowledgeBase:
    return KnowledgeBase._from_json(data)


def as_knowledge_base(kb: KnowledgeBase | str | os.PathLike[str] | None) -> KnowledgeBase | None:
    """Load `kb` if it is a path; return a KnowledgeBase or None as it is."""
    if kb is None or isinstance(kb, KnowledgeBase):
        return kb
    if isinstance(kb, str | os.PathLike):
        return KnowledgeBase.load(kb)
    raise InputError(
        f"kb must be a KnowledgeBase, a path or None, not {reprlib.repr(kb)}. "
        "For a list of terms, pass KnowledgeBase(terms)."
    )


class _Draft:
    """Gathers the constructor's arguments. Dicts of None serve as ordered sets."""

    def __init__(self) -> None:
        self.terms: dict[str, None] = {}
        self.own_types: dict[str, Labels] = {}
        self.members: dict[str, dict[str, None]] = {}
        self.concept_types: dict[str, Labels] = {}
        self.parents: dict[str, dict[str, None]] = {}

    def add_rows(self, rows: Iterable[Row]) -> None:
        orphans = []
        for term, concept, types, parents in clean_rows(rows):
            self.terms[term] = None
            if concept:
                self.members.setdefault(concept, {})[term] = None
                if types:
                    self.concept_types[concept] = _merged(self.concept_types.get(concept), types)
                if parents:
                    self.parents.setdefault(concept, {}).update(dict.fromkeys(parents))
            else:
                if types:
                    self.own_types[term] = _merged(self.own_types.get(term), types)
                if parents:
                    orphans.append(term)
        if orphans:
            logger.warning(
                "Ignored the parent of %d row(s) with no concept, first %r. "
                "Give them a concept id to keep it.",
                len(orphans),
                orphans[0],
            )

    def add_pairs(self, pairs: Iterable[Sequence[str]], name: str) -> list[Pair]:
        distinct: dict[Pair, None] = {}
        for first, second in clean_pairs(pairs, name):
            self.terms[first] = self.terms[second] = None
            if first == second and name == "non_synonyms":
                raise InputError(f"non_synonyms pairs {first!r} with itself. Remove that pair.")
            if first != second and (second, first) not in distinct:
                distinct[first, second] = None
        return list(distinct)

    def add_types(self, types: Mapping[str, str | Iterable[str]] | None) -> None:
        given = list(clean_types(types))
        concepts_of: dict[str, list[str]] = {term: [] for term, _ in given}
        for concept, members in self.members.items():
            for term in filter(concepts_of.__contains__, members):
                concepts_of[term].append(concept)
        for term, labels in given:
            self.terms[term] = None
            # With several concepts there is no telling which of them the type describes.
            if len(concepts_of[term]) == 1:
                concept = concepts_of[term][0]
                self.concept_types[concept] = _merged(self.concept_types.get(concept), labels)
            elif labels:
                self.own_types[term] = _merged(self.own_types.get(term), labels)

    def concepts(self) -> Iterator[Concept]:
        for id_, members in self.members.items():
            parents = tuple(parent for parent in self.parents.get(id_, ()) if parent != id_)
            yield Concept(id_, tuple(members), self.concept_types.get(id_, ()), parents)


def _merged(known: Labels | None, added: Labels) -> Labels:
    if len(added) == 1 and (not known or known == added):
        return added
    return tuple(sorted({*(known or ()), *added}))
