"""The items worth a reviewer's time: what the finder mines, and what `kb grow` proposed."""

from dataclasses import replace

from gensim_hmt.common.files import PathLike
from gensim_hmt.knowledge.formats.named_columns import read_records
from gensim_hmt.knowledge.formats.source import Source
from gensim_hmt.review.items import Item
from gensim_hmt.synonyms.finder import SynonymFinder


def mined_items(finder: SynonymFinder, threshold: float) -> list[Item]:
    return [
        Item.of(finder.kb, s.new if s.concept else s.terms, s.score, s.concept or "")
        for s in finder.mine(threshold=threshold)
    ]


def read_proposals(path: PathLike) -> list[Item]:
    """The proposed rows of a grown table. Pairs have no probability until `score_pairs`."""
    source, items = Source(path), []
    for line, row in read_records(source, ("term", "status")):
        if row["status"].lower() != "proposed" or not row["term"]:
            continue
        evidence = ": ".join(filter(None, (row.get("method"), row.get("evidence"))))
        try:
            confidence = float(row.get("confidence", "").replace(",", ".") or 0.5)
        except ValueError:
            confidence = -1
        if not 0 <= confidence <= 1:
            raise source.error(f"the confidence {row['confidence']!r} is not from 0 to 1.", line)
        terms = tuple(dict.fromkeys(filter(None, (row["term"], row.get("sameas")))))
        types = tuple(filter(None, row.get("type", "").split("|")))
        items.append(Item(terms, confidence, "", types, evidence))
    if not items:
        raise source.error("no row has the status 'proposed'. Give a table from `kb grow`.")
    return items


def score_pairs(finder: SynonymFinder, items: list[Item]) -> list[Item]:
    pairs = [item for item in items if item.kind == "pair"]
    scores = finder.predict_proba([item.terms for item in pairs])
    typed = (Item.of(finder.kb, item.terms, p) for item, p in zip(pairs, scores, strict=True))
    return [item for item in items if item.kind != "pair"] + [
        replace(new, evidence=old.evidence) for old, new in zip(pairs, typed, strict=True)
    ]
