"""An item as the review page shows it to one reviewer."""

from dataclasses import asdict, replace
from typing import Any

from gensim_hmt.knowledge.base import KnowledgeBase
from gensim_hmt.review.claims import claims_of, joining, placed
from gensim_hmt.review.items import Answer, Retyped, terms_of_concept, types_of_concept
from gensim_hmt.review.ledger import Entry
from gensim_hmt.review.marks import differences
from gensim_hmt.synonyms.finder import SynonymFinder

View = dict[str, Any]

_N_KNOWN = 8
_N_EARLIER = 4


def item_view(
    kb: KnowledgeBase, entry: Entry, reviewer: str, related: list[Entry], retyped: Retyped
) -> View:
    """`related` may hold decided items that ask some of the same."""
    item, known, mine = entry.item, entry.item.known(kb), entry.answers.get(reviewer)
    shown, question = (*known[:1], *item.terms), placed(kb, item)
    # Each term is marked against the first, the first against the second, a lone one not.
    first, second = shown[:2] if len(shown) > 1 else shown * 2
    # Others' answers would sway a second opinion, so they show only afterwards.
    is_open = entry.state == "disputed" or (mine is not None and mine.verdict != "skip")
    others = {
        name: _answer_view(kb, a, retyped) for name, a in entry.answers.items() if name != reviewer
    }
    asked = claims_of(kb, item).keys()
    earlier = [
        {"terms": (*other.item.known(kb)[:1], *other.item.terms), "state": other.state}
        for other in related
        if other.state != "open"
        and other.item.id != item.id
        and not asked.isdisjoint(claims_of(kb, other.item))
    ]
    return {
        "id": item.id,
        "kind": item.kind,
        "terms": item.terms,
        "probability": item.probability,
        "concept": item.concept,
        "types": item.types,
        "evidence": item.evidence,
        "known": known[:_N_KNOWN],
        "n_known": len(known),
        "joining": question.terms if question.concept else joining(kb, item.terms),
        "joins": concept_view(kb, question.concept, retyped) if question.concept else None,
        "has_concepts": any(map(kb.concepts_of, item.terms)),
        "pieces": [differences(term, second if term == first else first) for term in shown],
        "mine": mine and _answer_view(kb, mine, retyped),
        "others": others if is_open else {},
        "state": entry.state if is_open else "open",
        "earlier": earlier[:_N_EARLIER],
    }


def concept_view(kb: KnowledgeBase, id_: str, retyped: Retyped) -> View:
    terms = terms_of_concept(kb, id_) or (id_,)
    return {
        "concept": id_,
        "name": terms[0],
        "terms": terms[:_N_KNOWN],
        "n_terms": len(terms),
        "types": retyped.get(id_) or types_of_concept(kb, id_),
    }


def reasons_view(finder: SynonymFinder, first: str, second: str) -> View:
    found = finder.explain(first, second)
    # A shared type can weigh a little below the average pair's, but is no evidence against.
    if finder.kb.types_of(found.first) == finder.kb.types_of(found.second):
        against = tuple(reason for reason in found.reasons_against if reason.name != "types")
        found = replace(found, reasons_against=against)
    return asdict(found)


def _answer_view(kb: KnowledgeBase, answer: Answer, retyped: Retyped) -> View:
    view: View = {"verdict": answer.verdict, "dropped": answer.dropped}
    if answer.concept:
        view["joins"] = concept_view(kb, answer.concept, retyped)
    if answer.types:
        view["types"] = answer.types
    return view
