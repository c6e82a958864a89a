"""What growing a terminology proposes, each with its evidence."""

from collections.abc import Iterator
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
        new_rows = ((new.term, "", [new.type]) for new in self.terms)
        return KnowledgeBase(
            chain(rows_of(entries_of(self.given)), new_rows),
            synonyms=[*self.given.synonym_pairs, *((p.first, p.second) for p in self.pairs)],
            non_synonyms=self.given.non_synonym_pairs,
        )

    def save(self, path: PathLike) -> None:
        """Write a table that loads as `kb`. Deleting a row with the status "proposed" undoes it."""
        rows = ([record.get(column, "") for column in _HEADER] for record in self._records())
        write_table(path, _HEADER, rows)

    def _records(self) -> Iterator[dict[str, object]]:
        for row in table_rows(entries_of(self.given)):
            yield dict(zip(_HEADER, row, strict=False), status="given")
        for new in self.terms:
            yield {
                "term": new.term,
                "type": new.type,
                "status": "proposed",
                "confidence": f"{new.confidence:.3f}",
                "count": new.count,
                "method": new.method,
                "evidence": new.example,
            }
        for pair in self.pairs:
            yield {
                "term": pair.first,
                "same_as": pair.second,
                "status": "proposed",
                "count": pair.count or "",
                "method": pair.method,
                "evidence": pair.evidence,
            }

    def __repr__(self) -> str:
        return f"<Growth: {len(self.terms):,} terms and {len(self.pairs):,} pairs proposed>"


def excerpt(text: str, start: int, end: int) -> str:
    """`text[start:end]` and its surroundings, on one line."""
    around = text[max(start - _AROUND, 0) : end + _AROUND]
    return " ".join(around.encode("utf-8", "replace").decode().replace("\0", " ").split())
