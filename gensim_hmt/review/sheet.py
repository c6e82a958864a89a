"""Decisions as a spreadsheet, and back: a row for each answer, or for an item that has none."""

import re
import zlib
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from gensim_hmt.common.errors import InputError
from gensim_hmt.common.spreadsheet import tsv_row
from gensim_hmt.knowledge.base import KnowledgeBase
from gensim_hmt.knowledge.formats.named_columns import read_records
from gensim_hmt.knowledge.formats.source import Source
from gensim_hmt.review.claims import answer_to, corrections, placed
from gensim_hmt.review.items import Answer, Item, check_name, fold, terms_of_concept
from gensim_hmt.review.ledger import Decision, Entry, Event, Ledger

_BAR = " | "
_HEADER = (
    *("id", "terms", "concept", "concept terms", "type", "probability", "state"),
    *("reviewer", "decision", "dropped", "stamp", "instead of"),
)
_SPELLINGS = {
    "accept": "accept accepted a yes y true 1 是 接受 同意",
    "reject": "reject rejected r no n false 0 否 拒绝",
    "skip": "skip skipped s 跳过",
}
_VERDICTS = {word: verdict for verdict, words in _SPELLINGS.items() for word in words.split()}
_N_KNOWN = 5
# A checksum of the row's answer, and the row's version: how many events its item had by then.
_STAMP = re.compile(r"(s[0-9a-f]{8})?(?:v([0-9]{1,9}))?")
_NO_VERSION = -1

_OUTDATED = "were left out, since the answer has been changed or undone here. Use a new sheet"
_REASSIGNED = "changed a colleague's answer. That stays as it was, and the change counts as yours"
_FOREIGN = "were left out, since only their reviewers can change these answers"


class Imported(NamedTuple):
    changed: int
    notes: list[str]


def write_sheet(ledger: Ledger, kb: KnowledgeBase) -> Iterator[str]:
    """The lines of a CSV file, after the mark that tells Excel it is UTF-8."""
    yield f"\ufeff{tsv_row(*_HEADER, delimiter=',')}\r\n"
    histories = ledger.histories()
    for entry in ledger.entries():
        item, own = entry.item, placed(kb, entry.item).concept
        version = f"v{len(histories.get(item.id, ()))}"
        for name, answer in entry.answers.items() or [("", Answer(""))]:
            concept = answer.concept or own
            known = _BAR.join(replace(item, concept=concept).known(kb)[:_N_KNOWN])
            about = item.id, _BAR.join(item.terms), concept, known
            facts = "|".join(answer.types or item.types), f"{item.probability:.3f}", entry.state
            stamp = (name and _checksum(name, answer)) + version
            cells = name, answer.verdict, _BAR.join(answer.dropped), stamp, answer.concept and own
            yield f"{tsv_row(*about, *facts, *cells, delimiter=',')}\r\n"


def read_sheet(ledger: Ledger, kb: KnowledgeBase, source: Source, reviewer: str) -> Imported:
    """Record the sheet's new decisions, or none if a row is faulty. `reviewer` imports it."""
    entries, histories = {entry.item.id: entry for entry in ledger.entries()}, ledger.histories()
    edited: dict[tuple[str, str], Decision] = {}
    untouched: dict[tuple[str, str], Decision] = {}
    remarks = Counter[str]()
    for line, row in read_records(source, ("id", "decision")):
        entry = entries.get(row["id"].lower())
        try:
            if not row["decision"] and not row.get("dropped"):
                if entry:
                    _read_corrections(row, kb, entry.item)
                continue
            item = entry.item if entry else _rebuild(row, kb)
            name, answer = check_name(row.get("reviewer") or reviewer), _read_answer(row, kb, item)
            (checksum, version), history = _read_stamp(row), histories.get(item.id, [])
            if checksum == _checksum(name, answer):
                # It is news only if it comes from another database.
                if not _events_of(name, history):
                    untouched[fold(name), item.id] = Decision(name, item, answer, version)
                continue
            answers, decision = _answers(entry), Decision(name, item, answer, version)
            if fold(name) != fold(reviewer):
                if checksum and _events_of(name, history):
                    decision = Decision(check_name(reviewer), item, answer, version)
                    remarks[_REASSIGNED] += 1
                elif answers.get(fold(name), answer) != answer and not _is_from_sheet(
                    decision, history
                ):
                    remarks[_FOREIGN] += 1
                    continue
            key = fold(decision.reviewer), item.id
            if answers.get(key[0]) != answer and _is_outdated(decision, history):
                remarks[_OUTDATED] += 1
            elif edited.setdefault(key, decision).answer != answer:
                raise InputError(
                    f"{decision.reviewer} decides this item twice, differently. Remove one row."
                )
        except InputError as error:
            raise source.error(f"{error} Nothing was imported.", line) from None
    news = [
        decision
        for (name, id_), decision in (untouched | edited).items()
        if _answers(entries.get(id_)).get(name) != decision.answer
    ]
    ledger.record(news)
    notes = [f"{n:,} row(s) {remark}." for remark, n in remarks.items()]
    if types := sorted({name for each in news for name in each.answer.types} - set(kb.types)):
        notes.append(f"New type(s): {', '.join(types[:_N_KNOWN])}.")
    return Imported(len(news), notes)


def _answers(entry: Entry | None) -> dict[str, Answer]:
    return {fold(name): answer for name, answer in entry.answers.items()} if entry else {}


def _events_of(reviewer: str, history: list[Event]) -> list[Event]:
    return [event for event in history if fold(event.reviewer) == fold(reviewer)]


def _is_from_sheet(decision: Decision, history: list[Event]) -> bool:
    """Whether the reviewer's last word on the item came from an earlier import of this row."""
    events = _events_of(decision.reviewer, history)
    return bool(events) and events[-1].sheet == decision.sheet


def _is_outdated(decision: Decision, history: list[Event]) -> bool:
    if _is_from_sheet(decision, history):
        return False
    if decision.sheet != _NO_VERSION:
        return bool(_events_of(decision.reviewer, history[decision.sheet :]))
    before = (event[1:] for event in _events_of(decision.reviewer, history))
    return (decision.answer, _NO_VERSION) in before


def _checksum(reviewer: str, answer: Answer) -> str:
    corrections = [answer.concept, answer.types] if answer.concept or answer.types else []
    text = repr([fold(reviewer), answer.verdict, answer.dropped, *corrections])
    return f"s{zlib.crc32(text.encode()):08x}"


def _read_stamp(row: dict[str, str]) -> tuple[str, int]:
    found = _STAMP.fullmatch(row.get("stamp", "").lower())
    return (found[1] or "", int(found[2] or _NO_VERSION)) if found else ("", _NO_VERSION)


def _rebuild(row: dict[str, str], kb: KnowledgeBase) -> Item:
    """An item from another database, if the row still spells the question that its id names."""
    terms, types = row.get("terms", "").split(_BAR), filter(None, row.get("type", "").split("|"))
    for concept in (row.get("concept", ""), row.get("insteadof", ""), ""):
        is_known = not concept or terms_of_concept(kb, concept)
        if is_known and Item(tuple(terms), 0.5, concept).id == row["id"].lower():
            return Item.of(kb, terms, 0.5, concept, types=types)
    raise InputError(f"No item has the id {row['id']!r}.")


def _read_corrections(row: dict[str, str], kb: KnowledgeBase, item: Item) -> tuple[str, list[str]]:
    concept, types = row.get("concept", ""), [row.get("type", "")]
    with suppress(ValueError):  # a spreadsheet program makes 1.1 of the code 001.10
        concept *= float(concept) != float(placed(kb, item).concept)
    # A row that came with an answer may still show that answer's corrections.
    is_idle = _VERDICTS.get(fold(row["decision"])) != "accept" and not _read_stamp(row)[0]
    if is_idle and any(corrections(kb, item, concept, types)):
        raise InputError("A changed concept or type needs the decision 'accept'.")
    return concept, types


def _barred(text: str) -> str:
    return "|" + re.sub(r" ?\| ?", "|", " ".join(text.split())) + "|"


def _read_answer(row: dict[str, str], kb: KnowledgeBase, item: Item) -> Answer:
    if row.get("terms") and fold(_barred(row["terms"])) != fold(_barred("|".join(item.terms))):
        raise InputError(
            f"The terms of {item.id} are {_BAR.join(item.terms)!r}. Put them back or clear the "
            "cell; to leave one out, name it under 'dropped'."
        )
    if (verdict := _VERDICTS.get(fold(row["decision"]))) is None:
        raise InputError(f"The decision must be accept, reject or skip, not {row['decision']!r}.")
    # A term may hold a bar itself, and two may differ in case alone.
    rest, dropped = _barred(row.get("dropped", "")), []
    for spell in (str, str.casefold):
        rest = spell(rest)
        for term in sorted(item.terms, key=len, reverse=True):
            if (barred := spell(_barred(term))) in rest:
                rest = rest.replace(barred, "|", 1)
                dropped.append(term)
    dropped += filter(None, rest.split("|"))
    return answer_to(kb, item, verdict, dropped, *_read_corrections(row, kb, item))
