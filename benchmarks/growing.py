"""Grow a terminology that has no synonyms and lacks a fifth of its terms, then train and fit on it.

The dev split hides another fifth, and uses the cached model's vectors in place of training.
"""

from shared import cached, make_parser, report, run_measured  # isort: skip

import csv
import shutil
import zlib
from collections import Counter
from itertools import chain
from pathlib import Path

from synonyms import Judge

from gensim_hmt import KnowledgeBase, SynonymFinder, TokenizedCorpus, Tokenizer
from gensim_hmt.synonyms.finder import spelling_in


def hide(full: Tokenizer, split: str) -> tuple[KnowledgeBase, set[str]]:
    """Spellings with one key are hidden together."""
    fifth = ["test", "dev"].index(split)
    keys = {term: full.key(term) for term in full.kb}
    hidden = {key for key in keys.values() if zlib.crc32(key.encode()) % 5 == fifth}
    rows = [(term, "", full.kb.types_of(term)) for term in full.kb if keys[term] not in hidden]
    return KnowledgeBase(rows), hidden


def score_proposals(
    label: str, corpus: Path, full: Tokenizer, hidden: set[str], table: Path
) -> None:
    rows = read_proposals(table)
    counts = Counter(chain.from_iterable(TokenizedCorpus(corpus, full)))
    frequent = {key for key in hidden if counts[key] >= 10}
    terms = [row for row in rows if not row["same_as"]]
    found = {full.key(row["term"]): row for row in terms}
    tagged = [row["term"] for row in terms if row["method"] == "tagger"]
    types = {full.key(term): full.kb.types_of(term) for term in full.kb}
    new = {key for key in frequent & found.keys() if not found[key]["concept"]}
    typed = [found[key]["type"] in types[key] for key in new if types[key]]
    report(
        f"{label} terms",
        proposed=len(terms),
        frequent_hidden=len(frequent),
        recall=len(frequent & found.keys()) / len(frequent),
        recall_without_variants=len(frequent & set(map(full.key, tagged))) / len(frequent),
        right_type=sum(typed) / len(typed),
    )
    silent = [term for term in tagged[:200] if full.key(term) not in hidden]
    cached(f"{label.replace(' ', '-')}-to-label.txt").write_text("\n".join(silent), "utf-8")
    report(f"{label} top 200", hidden=200 - len(silent), to_label=len(silent))
    verdicts = Counter()
    for row in rows:
        concepts = [set(full.kb.concepts_of(row[column])) for column in ("term", "same_as")]
        verdicts[row["method"], "proposed"] += bool(row["same_as"])
        verdicts[row["method"], "judged"] += all(concepts)
        verdicts[row["method"], "right"] += bool(concepts[0] & concepts[1])
    for method in ("pattern", "abbreviation", "variant", "usage"):
        report(
            f"{label} {method}",
            **{k: verdicts[method, k] for k in ("proposed", "judged", "right")},
        )


def score_finder(judge: Judge, finder: SynonymFinder) -> dict[str, float]:
    """A hidden term may have come back in another letter case, in which the finder answers."""
    spelled = {spelling_in(finder, term): term for term in judge.pool} | {t: t for t in judge.pool}
    rankings = finder.suggest_many(judge.queries, among=judge.pool)
    return judge.ranking([[(spelled[term], p) for term, p in ranking] for ranking in rankings])


def read_proposals(table: Path) -> list[dict[str, str]]:
    with table.open(encoding="utf-8", newline="") as lines:
        return [row for row in csv.DictReader(lines, delimiter="\t") if row["status"] == "proposed"]


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("--languages", nargs="+", default=["en", "zh"])
    parser.add_argument("--steps", nargs="+", default=["grow", "score", "train", "fit"])
    parser.add_argument("--fast", action="store_true", help="train with the fast preset")
    parser.add_argument("--shards", type=int, default=8, help="how much of the corpus to use")
    args = parser.parse_args()
    for language in args.languages:
        judge = Judge(args.data, language, args.split)
        corpus, full = cached(f"{language}-{args.shards}"), Tokenizer(judge.folder / "kb.tsv.gz")
        corpus.mkdir(exist_ok=True)
        for shard in sorted((judge.folder / "corpus").iterdir())[: args.shards]:
            shutil.copyfile(shard, corpus / shard.name)
        given, grown, model, finder = (
            cached(f"{language}-{name}")
            for name in ("given.tsv", "grown.tsv", "grown.hmt", "grown-finder.hmt")
        )
        kb, hidden = hide(full, args.split)
        if "grow" in args.steps:
            kb.save(given)
            options = ["--model", cached(f"{language}.hmt")] if args.split == "dev" else []
            command = "kb", "grow", corpus, "--kb", given, "-o", grown, *options
            report(f"{language} grow", **run_measured(*command))
        if "score" in args.steps:
            score_proposals(language, corpus, full, hidden, grown)
        if "train" in args.steps:
            run_measured("train", corpus, "--kb", grown, "-o", model, *["--fast"] * args.fast)
        if "fit" in args.steps:
            run_measured("synonyms", "fit", model, "-o", finder)
            report(f"{language} grown", **score_finder(judge, SynonymFinder.load(finder)))


if __name__ == "__main__":
    main()
