"""Fit the judges of reworded mentions, and write them to the package as judges.json.

They see only the splits in `SOURCES`, and sentences made from HPO's names. With --check, each half
of the documents is annotated by judges that saw only the other half, and nothing is written.
"""

from shared import make_parser, report  # isort: skip

import json
import zlib
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import measures
import numpy as np
from annotating_data import HPO_SETS, Marked, linker_for
from annotating_sentences import made_from

from gensim_hmt import ConceptLinker
from gensim_hmt.linking.annotate import rewording
from gensim_hmt.linking.annotate.reading import Reading
from gensim_hmt.linking.annotate.rewording.clauses import Clauses
from gensim_hmt.linking.annotate.rewording.finder import judge_from
from gensim_hmt.terms.scoring.perceptron import Perceptron, Recipe
from gensim_hmt.terms.scoring.scorer import as_table
from gensim_hmt.text.matching.spans import Spans

# Each set's split, and the weight of each of its proposals.
SOURCES = {
    "hpo-bc8": ("dev", 1.0),
    "hpo-gsc": ("dev", 3.0),
    "ncbi-disease": ("train", 0.5),
    "bc5cdr-chemical": ("train", 0.3),
}
SHIPPED = Path(rewording.__file__).with_name("judges.json")
MADE_WEIGHT = 0.3  # low, since nearly all that they propose is right
RECIPE = Recipe(hidden=(16,), epochs=40, weight_decay=1.5, most_decay=0.03)
N_PERCEPTRONS = 5


class Lesson(NamedTuple):
    names: list[str]
    table: np.ndarray
    labels: np.ndarray
    weights: np.ndarray


def lesson_of(linker: ConceptLinker, marked: Marked, kind: str, weight: float) -> Lesson | None:
    """A proposal is right if it overlaps a mention of its concept.

    Those that the sets' rules leave open do not count: what is denied, and what lies within a term
    or overlaps one of the same concept.
    """
    annotator, ids = linker._annotator, list(marked.texts)
    reading = Reading(list(marked.texts.values()), annotator._matcher)
    analysis, finder = reading.analysis, annotator.finder
    terms, _ = annotator.find_terms(reading)
    judged = finder.judge(Clauses.of(analysis, finder.vocabulary, terms.spans), terms).get(kind)
    if judged is None:
        return None
    gold = defaultdict(list)
    for row in marked.gold:
        gold[row["document"]].append((int(row["start"]), int(row["end"]), row["concepts"]))
    spans, concepts, _ = judged.mentions
    labels = []
    places = analysis.owners_of(spans.firsts), *analysis.raw_offsets(*spans), concepts
    for owner, start, end, concept in zip(*places, strict=True):
        own = measures.ids_in(annotator.linker.catalogue.ids[concept])
        near = [each for each in gold[ids[owner]] if each[0] < end and start < each[1]]
        labels.append(any(own & measures.ids_in(cell) for _, _, cell in near))
    labels = np.array(labels, bool)
    is_open = judged.mentions.are_inside(terms) & (judged.columns["in_heading"] == 0)
    is_open &= not HPO_SETS.get(marked.name)  # unless the gold mentions nest
    is_open |= judged.mentions.repeat(terms)
    is_open |= are_denied(linker, reading, spans) & ~labels
    names = list(judged.columns)
    table = as_table(judged.columns, names)[~is_open]
    return Lesson(names, table, labels[~is_open], np.full(len(table), weight))


def are_denied(linker: ConceptLinker, reading: Reading, spans: Spans) -> np.ndarray:
    nothing = np.zeros(len(spans.firsts), np.intp)
    offsets = reading.analysis.raw_offsets(*spans)
    found = linker._annotator._annotations(reading, spans, offsets, nothing, nothing)
    return np.array([each.negated for each in found], bool)


def fit_judges(sets: list[tuple[ConceptLinker, Marked, float]]) -> dict:
    """That of bags comes first, since that of items reads its answers."""
    # The shipped judges may read other features, so one that reads none stands in for them.
    blank = judge_from({"names": ["words"], "perceptrons": [[[[0], [0]]]]})
    saved, judges, rng = {}, {"bags": blank, "items": blank}, np.random.default_rng(0)
    for linker, _, _ in sets:
        linker._annotator.finder.judges = judges
    for kind in ("bags", "items"):
        lessons = [lesson_of(linker, marked, kind, weight) for linker, marked, weight in sets]
        names, *columns = zip(*filter(None, lessons), strict=True)
        table, labels, weights = map(np.concatenate, columns)
        report(kind, proposals=list(map(len, columns[1])), right=[int(x.sum()) for x in columns[1]])
        fitted = [
            Perceptron.train(table, labels, weights, rng, RECIPE).scaled(1 / N_PERCEPTRONS, 0)
            for _ in range(N_PERCEPTRONS)
        ]
        layers = [[x.astype(float).round(4).tolist() for x in each.layers] for each in fitted]
        saved[kind] = {"names": names[0], "perceptrons": layers}
        judges[kind] = judge_from(saved[kind])
    return saved


def half_of(marked: Marked, half: int) -> Marked:
    texts = {id_: t for id_, t in marked.texts.items() if zlib.crc32(id_.encode()) % 2 == half}
    return replace(marked, texts=texts, gold=[r for r in marked.gold if r["document"] in texts])


def check(sets: list[tuple[ConceptLinker, Marked, float]]) -> None:
    scores = defaultdict(list)
    for half in range(2):
        fit_judges([(linker, half_of(marked, 1 - half), weight) for linker, marked, weight in sets])
        for linker, marked, _ in sets[: len(SOURCES)]:
            scores[marked.name].append(half_of(marked, half).score(linker))
    for name, (first, second) in scores.items():
        report(name, **{key: (first[key] + second[key]) / 2 for key in first})


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("--reuse", action="store_true", help="load the linkers of an earlier run")
    parser.add_argument("--check", action="store_true", help="score them on held-out documents")
    parser.add_argument("--output", type=Path, default=SHIPPED)
    args = parser.parse_args()
    sets = [
        (linker_for(args.data, name, args.reuse), Marked.read(args.data, name, split), weight)
        for name, (split, weight) in SOURCES.items()
    ]
    kb, made = made_from(sets[0][0].kb)
    sets += [(linker, made, MADE_WEIGHT) for linker in (sets[0][0], ConceptLinker(kb).fit())]
    if args.check:
        check(sets)
    else:
        text = json.dumps(fit_judges(sets), separators=(",", ":"))
        args.output.write_text(f"{text}\n", "utf-8")


if __name__ == "__main__":
    main()
