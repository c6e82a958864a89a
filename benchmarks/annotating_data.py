"""Documents with their concepts marked, for annotating from a terminology alone."""

from shared import cached, read_table  # isort: skip

import gzip
import json
import shutil
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from string import punctuation
from typing import Self

import measures
from linking_data import read_dictionary, read_whole_dictionary

from gensim_hmt import ConceptLinker, KnowledgeBase

HPO = "outside/hpo-gsc/hp.obo.gz"
HPO_SETS = {"hpo-bc8": False, "hpo-gsc": True}  # with whether the gold mentions nest
_LARGE = "bc5cdr-chemical"


@dataclass(frozen=True)
class Marked:
    name: str
    texts: dict[str, str]
    gold: list[dict[str, str]]

    @classmethod
    def read(cls, data: Path, name: str, split: str) -> Self:
        folder = data / "outside" / name
        gold = read_table(folder / f"{split}.tsv")
        ids = {row["document"] for row in gold}
        with gzip.open(folder / "documents.jsonl.gz", "rt", encoding="utf-8") as lines:
            records = list(map(json.loads, lines))
        own = (each for each in records if each["id"] in ids or each.get("split") == split)
        return cls(name, {each["id"]: each["text"] for each in own}, gold)

    def score_concepts(self, found: list[list[str]]) -> dict[str, float]:
        """`found` has the concepts that each text says are present."""
        wanted = {(row["document"], row["concepts"]) for row in self.gold}
        given = {(id_, one) for id_, each in zip(self.texts, found, strict=True) for one in each}
        return measures.f1(len(wanted & given), len(given), len(wanted))

    def score(self, linker: ConceptLinker, threshold: float | None = None) -> dict[str, float]:
        nested = HPO_SETS.get(self.name, False)
        found = linker.annotate_many(self.texts.values(), threshold=threshold, nested=nested)
        if self.name in HPO_SETS:
            return self.score_concepts([[a.concept for a in own if not a.negated] for own in found])
        spans = [
            {"document": id_, "start": each.start, "end": each.end, "concepts": each.concept}
            for id_, own in zip(self.texts, found, strict=True)
            for each in own
        ]
        return measures.score_spans(self.gold, spans)


def read_terminology(data: Path, name: str) -> KnowledgeBase:
    """Of the large one, a twentieth and the concepts of its training split."""
    folder = data / "outside" / name
    if name in HPO_SETS:
        return read_whole_dictionary(folder, definitions=False)
    if name != _LARGE:
        return read_dictionary(data, folder)
    used = {
        id_ for row in read_table(folder / "train.tsv") for id_ in measures.ids_in(row["concepts"])
    }
    return KnowledgeBase(
        (row["term"], row["concept"])
        for row in read_table(next(folder.glob("dictionary.tsv*")))
        if zlib.crc32(row["concept"].encode()) % 20 == 0 or used & measures.ids_in(row["concept"])
    )


def linker_for(data: Path, name: str, reuse: bool) -> ConceptLinker:
    """Fitted on the terminology alone."""
    path = cached(f"annotating-{name}.hmt")
    if not (reuse and path.exists()):
        ConceptLinker(read_terminology(data, name)).fit().save(path)
    return ConceptLinker.load(path)


def fast_hpo_cr(data: Path) -> Callable[[str], list]:
    """FastHPOCR's `annotate`. Its index takes up to half an hour, once."""
    from FastHPOCR.HPOAnnotator import HPOAnnotator

    if not (index := cached("fasthpocr") / "hp.index").exists():
        from FastHPOCR.IndexHPO import IndexHPO

        with gzip.open(data / HPO) as packed, cached("hp.obo").open("wb") as plain:
            shutil.copyfileobj(packed, plain)
        index.parent.mkdir(exist_ok=True)
        IndexHPO(str(cached("hp.obo")), str(index.parent)).index()
    return HPOAnnotator(str(index)).annotate


def exact_matcher(kb: KnowledgeBase) -> Callable[[str], list[str]]:
    """Gives the concepts of the terms that a text holds as whole words, whatever their case."""
    from ahocorasick_rs import AhoCorasick

    # A space stands for every mark, and around each term, so that no word is matched in part.
    marks = str.maketrans(punctuation, " " * len(punctuation))

    def spaced(text: str) -> str:
        return f" {text.lower().translate(marks)} "

    ids = {spaced(term): concept.id for concept in kb.concepts.values() for term in concept.terms}
    automaton, concepts = AhoCorasick(list(ids)), list(ids.values())

    def match(text: str) -> list[str]:
        matches = automaton.find_matches_as_indexes(spaced(text), overlapping=True)
        return [concepts[term] for term, _, _ in matches]

    return match
