"""Annotating running text: linking given spans, finding spans, and speed."""

from shared import cached, make_parser, read_table, report  # isort: skip

import gzip
import json
import time
from collections import defaultdict
from pathlib import Path

import measures
from annotating_data import (
    HPO_SETS,
    Marked,
    exact_matcher,
    fast_hpo_cr,
    linker_for,
    read_terminology,
)
from linking_data import examples_of, ids_by_alternative, read_dictionary

from gensim_hmt import ConceptLinker

CORPORA = {"ncbi": "ncbi-disease", "zh": "zh-findings"}
LESSONS = ["documents", "examples", "terms"]


class Corpus:
    """For the test split, the linker learns from train and dev."""

    def __init__(self, data: Path, name: str, split: str) -> None:
        folder = data / "outside" / CORPORA[name]
        taught = ["train"] if split == "dev" else ["train", "dev"]
        self.name, self.split, self.kb = name, split, read_dictionary(data, folder)
        self.rows = [row for s in taught for row in read_table(folder / f"{s}.tsv")]
        self.gold = read_table(folder / f"{split}.tsv")
        with gzip.open(folder / "documents.jsonl.gz", "rt", encoding="utf-8") as lines:
            records = list(map(json.loads, lines))
        self.texts = {record["id"]: record["text"] for record in records}
        split_of = {row["document"]: "train" for row in self.rows}
        split_of |= {row["document"]: split for row in self.gold}
        split_of |= {record["id"]: record["split"] for record in records if "split" in record}
        self.taught = [id_ for id_ in self.texts if split_of.get(id_) in taught]
        self.asked = [id_ for id_ in self.texts if split_of.get(id_) == split]

    def documents(self) -> list:
        ids, spans = ids_by_alternative(self.kb), defaultdict(list)
        for row in self.rows:
            labels = sorted(measures.ids_in(row["concepts"]))
            concepts = [ids[label] for label in labels if label in ids]
            spans[row["document"]].append((int(row["start"]), int(row["end"]), concepts))
        return [(self.texts[id_], spans[id_]) for id_ in self.taught]

    def fit(self, lesson: str, reuse: bool) -> ConceptLinker:
        path = cached(f"annotating-{self.name}-{lesson}-{self.split}.hmt")
        if not (reuse and path.exists()):
            started = time.process_time()
            examples = examples_of(self.rows, self.kb) if lesson == "examples" else None
            documents = self.documents() if lesson == "documents" else None
            ConceptLinker(self.kb).fit(examples, documents).save(path)
            report(f"{self.name}, {lesson}: fitting", cpu_seconds=time.process_time() - started)
        return ConceptLinker.load(path)

    def score_given(self, linker: ConceptLinker) -> dict[str, float]:
        rows_of, gold, answers = defaultdict(list), [], []
        for row in self.gold:
            rows_of[row["document"]].append(row)
        for id_, rows in rows_of.items():
            spans = [(int(row["start"]), int(row["end"])) for row in rows]
            answers += [each.concept or "" for each in linker.annotate(self.texts[id_], spans)]
            gold += rows
        accuracy = measures.score_links(gold, answers)["acc@1"]
        return {"acc@1": accuracy, "no_match": answers.count("") / len(answers)}

    def score_found(self, linker: ConceptLinker) -> dict[str, float]:
        annotated = linker.annotate_many([self.texts[id_] for id_ in self.asked])
        found = [
            {"document": id_, "start": each.start, "end": each.end, "concepts": each.concept}
            for id_, annotations in zip(self.asked, annotated, strict=True)
            for each in annotations
        ]
        return measures.score_spans(self.gold, found)


def time_annotating(linker: ConceptLinker, data: Path) -> dict[str, float]:
    """On abstracts that no linker here has learned from. The first call builds the matcher."""
    with gzip.open(data / "documents/ohsumed-small.jsonl.gz", "rt", encoding="utf-8") as lines:
        texts = [json.loads(line)["text"] for line in lines][:2000]
    started = time.perf_counter()
    linker.annotate("A first text.")
    ready, used = time.perf_counter(), time.process_time()
    linker.annotate_many(texts)
    return {
        "first_call_seconds": ready - started,
        "a_second": len(texts) / (time.perf_counter() - ready),
        "a_cpu_second": len(texts) / (time.process_time() - used),
    }


def score_peer(marked: Marked, data: Path) -> dict[str, float]:
    """It reads the whole of HPO, so its answers are kept to the set's own terminology."""
    annotate, known = fast_hpo_cr(data), read_terminology(data, marked.name).concepts
    found = ([each.getHPOUri() for each in annotate(text)] for text in marked.texts.values())
    return marked.score_concepts([[id_ for id_ in own if id_ in known] for own in found])


def score_exact(marked: Marked, data: Path) -> dict[str, float]:
    match = exact_matcher(read_terminology(data, marked.name))
    return marked.score_concepts(list(map(match, marked.texts.values())))


def main() -> None:
    parser, names = make_parser(__doc__), [*CORPORA, *HPO_SETS]
    parser.add_argument("--corpora", nargs="+", choices=names, default=names)
    parser.add_argument("--lessons", nargs="+", choices=LESSONS, default=LESSONS)
    parser.add_argument("--reuse", action="store_true", help="load the linkers of an earlier run")
    parser.add_argument("--alone", action="store_true", help="without the peers")
    args = parser.parse_args()
    for name in args.corpora:
        if name in HPO_SETS:
            marked = Marked.read(args.data, name, args.split)
            report(f"{name}: concepts", **marked.score(linker_for(args.data, name, args.reuse)))
            if not args.alone:
                report(f"{name}: FastHPOCR", **score_peer(marked, args.data))
                report(f"{name}: exact matches", **score_exact(marked, args.data))
            continue
        corpus = Corpus(args.data, name, args.split)
        for lesson in args.lessons:
            linker, label = corpus.fit(lesson, args.reuse), f"{name}, {lesson}"
            if name == "ncbi":
                report(f"{label}: abstracts", **time_annotating(linker, args.data))
            report(f"{label}: given spans", **corpus.score_given(linker))
            report(f"{label}: found spans", **corpus.score_found(linker))


if __name__ == "__main__":
    main()
