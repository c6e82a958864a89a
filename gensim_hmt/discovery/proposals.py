"""What growing a terminology proposes, each with its evidence."""

from dataclasses import dataclass
from functools import cached_property
from itertools import chain

from gensim_hmt.common.files import PathLike
from gensim_hmt.knowledge.base import KnowledgeBase, entries_of
from gensim_hmt.knowledge.combining import rows_of
from gensim_hmt.knowledge.formats.writing import PAIR_COLUMNS, table_rows, write_table
from gensim_hmt.knowledge.rows import COLUMNS

_HEADER = (*COLUMNS, *PAIR_COLUMNS, "status", "confidence", "count", "method", "evidence")
_AROUND = 40


@dataclass(frozen=True)
class ProposedTerm:
    """`method` is "tagger", "variant" (a known term's other form) or "abbreviation"."""

    term: str
    type: str
    count: int
    confidence: float
    method: str
    example: str


@dataclass(frozen=True)
class ProposedPair:
    """`method` is "pattern", "abbreviation", "variant" or "cluster"."""

    first: str
    second: str
    count: int
    method: str
    evidence: str


@dataclass(frozen=True, repr=False)
class Growth:
    """The terminology that was given, and what is proposed for it, the best first."""

    given: KnowledgeBase
    terms: tuple[ProposedTerm, ...]
    pairs: tuple[ProposedPair, ...]

    @cached_property
    def kb(self) -> KnowledgeBase:
        """`given` with all the proposals: unlinked terms, and loose pairs."""
        return KnowledgeBase(
            chain(
                rows_of(entries_of(self.given)), ((new.term, "", [new.type]) for new in self.terms)
            ),
            synonyms=[*self.given.synonym_pairs, *((p.first, p.second) for p in self.pairs)],
            non_synonyms=self.given.non_synonym_pairs,
        )

    def save(self, path: PathLike) -> None:
        """Write a table that loads as `kb`. Deleting a row with the status "proposed" undoes it."""
        given = (
            (*row, *[""] * (6 - len(row)), "given") for row in table_rows(entries_of(self.given))
        )
        terms = (
            (
                t.term,
                "",
                t.type,
                "",
                "",
                "",
                "proposed",
                f"{t.confidence:.3f}",
                t.count,
                t.method,
                t.example,
            )
            for t in self.terms
        )
        pairs = (
            (p.first, "", "", "", p.second, "", "proposed", "", p.count or "", p.method, p.evidence)
            for p in self.pairs
        )
        write_table(path, _HEADER, chain(given, terms, pairs))

    def __repr__(self) -> str:
        return f"<Growth: {len(self.terms):,} terms and {len(self.pairs):,} pairs proposed>"


def excerpt(text: str, start: int, end: int) -> str:
    """`text[start:end]` and its surroundings, on one line."""
    around = text[max(start - _AROUND, 0) : end + _AROUND]
    return " ".join(around.encode("utf-8", "replace").decode().replace("\0", " ").split())
