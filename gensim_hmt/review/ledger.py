"""The queue of items, each reviewer's answers to them, and what the answers add up to."""

import json
import reprlib
import sqlite3
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from gensim_hmt.common.checks import one_of
from gensim_hmt.common.errors import InputError
from gensim_hmt.review.database import Database
from gensim_hmt.review.items import KINDS, Answer, Item, check_name, fold

PAGE_SIZE = 25
_MAX_RELATED = 200
_FEW = 2000

_ORDERS = {"confidence": "-probability", "uncertainty": "abs(probability - 0.5)"}
_IS_LISTED = "(is_proposed OR state != 'open')"
_IS_ASKED = "(is_proposed OR last_step IS NOT NULL)"  # listed, or skipped by someone
_IS_CORRECTED = "state = 'accepted' AND json_array_length(outcome) > 2"
_MINE = "SELECT item FROM votes WHERE reviewer = :reviewer"
_QUEUES = {
    "todo": f"{_IS_LISTED} AND number NOT IN ({_MINE})",
    "unseen": f"is_proposed AND state = 'open' AND number NOT IN ({_MINE})",
    "disputed": "state = 'disputed'",
    "contested": (
        "number IN (SELECT item FROM votes mine JOIN votes other USING (item) "
        "WHERE mine.reviewer = :reviewer AND NOT mine.is_skip AND NOT other.is_skip "
        "AND mine.answer != other.answer)"
    ),
    "skipped": f"number IN ({_MINE} AND is_skip)",
    "decided": f"number IN ({_MINE} AND NOT is_skip)",
}
_FILTERS = {
    "kind": "kind = :kind",
    "type": "instr(types, :type)",
    "text": "instr(folded, :text)",
}


@dataclass(frozen=True)
class Entry:
    """`state` is "open", "accepted", "rejected" or "disputed"."""

    item: Item
    state: str
    answers: dict[str, Answer]  # by reviewer


class Event(NamedTuple):
    """An answer, or None for an undo. One that was imported has its `sheet`'s version."""

    reviewer: str
    answer: Answer | None
    sheet: int | None


class Decision(NamedTuple):
    reviewer: str
    item: Item
    answer: Answer
    sheet: int | None = None


class Ledger(Database):
    def add(self, items: Iterable[Item]) -> None:
        """Make these ready for an answer. They join the queue once they have one."""
        with self.writing() as db:
            _insert(db, items, is_proposed=False)

    def propose(self, items: Iterable[Item]) -> None:
        """Make these the queue. Earlier items stay in it if someone has decided them."""
        with self.writing() as db:
            db.execute("UPDATE items SET is_proposed = 0 WHERE state = 'open'")
            _insert(db, items, is_proposed=True)

    def reword(self, items: Iterable[Item]) -> None:
        """Let a search find these by their present names."""
        with self.writing() as db:
            rows = ((_folded(item), item.id) for item in items)
            db.executemany("UPDATE items SET folded = ? WHERE id = ?", rows)

    def page(
        self,
        reviewer: str,
        *,
        queue: str = "todo",
        order: str = "confidence",
        after: str = "",
        kind: str = "",
        type: str = "",
        text: str = "",
    ) -> tuple[list[Entry], int]:
        """The entries that follow the item `after`, and how many the whole queue has."""
        rank = _ORDERS[one_of("order", order, _ORDERS)]
        values = {
            "kind": kind and one_of("kind", kind, KINDS),
            "type": type and json.dumps(type),
            "text": fold(text),
            "after": after,
        }
        filters = [condition for name, condition in _FILTERS.items() if values[name]]
        chosen = " AND ".join([*filters, _QUEUES[one_of("queue", queue, _QUEUES)]])
        later = ""
        if after:
            later = f"AND ({rank}, number) > (SELECT {rank}, number FROM items WHERE id = :after)"
        with self.reading() as db:
            values["reviewer"] = _spelled(db, reviewer)
            counting = f"SELECT count(*), json_group_array(number) FROM items WHERE {chosen}"
            total, values["numbers"] = db.execute(counting, values).fetchone()
            # Walking an index until a page is full would visit every item, if few match.
            if total <= _FEW:
                chosen = "number IN (SELECT value FROM json_each(:numbers))"
            ordered = f"ORDER BY {rank}, number LIMIT {PAGE_SIZE}"
            rows = db.execute(f"SELECT * FROM items WHERE {chosen} {later} {ordered}", values)
            return [_entry(db, row) for row in rows], total

    def entry(self, id_: str) -> Entry:
        with self.reading() as db:
            return _entry(db, _row(db, id_))

    def entries(self, with_former: bool = False) -> Iterator[Entry]:
        """The items that are proposed or have an answer, or else all, the likeliest first."""
        with self.reading() as db:
            chosen = "TRUE" if with_former else _IS_ASKED
            for row in db.execute(f"SELECT * FROM items WHERE {chosen} ORDER BY -probability"):
                yield _entry(db, row)

    def holding(self, terms: Iterable[str]) -> list[Entry]:
        """The asked items that have one of `terms` in any letter case, answered ones first."""
        with self.reading() as db:
            rows = db.execute(
                "SELECT * FROM items WHERE number IN (SELECT item FROM item_terms WHERE folded IN "
                f"(SELECT value FROM json_each(?))) AND {_IS_ASKED} "
                f"ORDER BY last_step DESC LIMIT {_MAX_RELATED}",
                [json.dumps(list(map(fold, terms)))],
            )
            return [_entry(db, row) for row in rows]

    def decided(self) -> list[Item]:
        """The accepted, rejected and disputed items."""
        with self.reading() as db:
            return list(map(_item, db.execute("SELECT * FROM items WHERE state != 'open'")))

    def skipped(self) -> list[Item]:
        """The items whose only answers are skips."""
        with self.reading() as db:
            chosen = "state = 'open' AND last_step IS NOT NULL"
            return list(map(_item, db.execute(f"SELECT * FROM items WHERE {chosen}")))

    def histories(self) -> dict[str, list[Event]]:
        """By the items' ids, all that reviewers have done to them, the latest last."""
        found: dict[str, list[Event]] = {}
        with self.reading() as db:
            for id_, name, text, sheet in db.execute(
                "SELECT id, reviewer, answer, sheet FROM history JOIN items ON item = number "
                "ORDER BY event"
            ):
                found.setdefault(id_, []).append(
                    Event(name, text and Answer.from_text(text), sheet)
                )
        return found

    def n_events(self) -> int:
        with self.reading() as db:
            return db.execute("SELECT max(event) FROM history").fetchone()[0] or 0

    def name_of(self, reviewer: str) -> str:
        """The name as it was first spelled."""
        with self.reading() as db:
            return _spelled(db, reviewer)

    def record(self, decisions: Iterable[Decision]) -> None:
        """Save all of these or none. Even a repeated answer is a step, which an undo takes back."""
        with self.writing() as db:
            for reviewer, item, answer, sheet in decisions:
                name = _spelled(db, reviewer)
                _insert(db, [item], is_proposed=False)
                step = _row(db, item.id)["number"], name, answer.text
                db.execute("INSERT OR IGNORE INTO reviewers VALUES (?, ?)", [fold(name), name])
                db.execute("INSERT INTO steps (item, reviewer, answer) VALUES (?, ?, ?)", step)
                db.execute("INSERT INTO history VALUES (NULL, ?, ?, ?, ?)", [*step, sheet])
                _settle(db, step[0])

    def undo(self, reviewer: str, id_: str = "") -> Entry:
        """Take back the reviewer's last answer to this item, or to any. An earlier one returns."""
        with self.writing() as db:
            name = _spelled(db, reviewer)
            last = db.execute(
                "SELECT step, item FROM steps WHERE reviewer = ? AND item = coalesce(?, item) "
                "ORDER BY step DESC LIMIT 1",
                [name, _row(db, id_)["number"] if id_ else None],
            ).fetchone()
            if last is None:
                raise InputError("There is nothing to undo.")
            db.execute("DELETE FROM steps WHERE step = ?", [last["step"]])
            db.execute("INSERT INTO history (item, reviewer) VALUES (?, ?)", [last["item"], name])
            _settle(db, last["item"])
            row = db.execute("SELECT * FROM items WHERE number = ?", [last["item"]]).fetchone()
            return _entry(db, row)

    def outcomes(self, corrected: bool = False) -> list[tuple[Item, Answer]]:
        """The settled items, or the `corrected` ones, each with its answer, the latest last."""
        chosen = _IS_CORRECTED if corrected else "state IN ('accepted', 'rejected')"
        with self.reading() as db:
            rows = db.execute(f"SELECT * FROM items WHERE {chosen} ORDER BY last_step")
            return [(_item(row), Answer.from_text(row["outcome"])) for row in rows]

    def counts(self) -> dict[str, int]:
        with self.reading() as db:
            rows = db.execute(f"SELECT state, count(*) FROM items WHERE {_IS_LISTED} GROUP BY 1")
            counts = dict(rows.fetchall())
        return {name: counts.get(name, 0) for name in ("open", "accepted", "rejected", "disputed")}


def _spelled(db: sqlite3.Connection, reviewer: str) -> str:
    name = check_name(reviewer)
    row = db.execute("SELECT name FROM reviewers WHERE folded = ?", [fold(name)]).fetchone()
    return row[0] if row else name


def _insert(db: sqlite3.Connection, items: Iterable[Item], is_proposed: bool) -> None:
    items = list(items)
    again = (
        "UPDATE SET is_proposed = 1, probability = excluded.probability, "
        "evidence = excluded.evidence, folded = excluded.folded"
    )
    db.executemany(
        "INSERT INTO items (id, kind, terms, probability, concept, types, evidence, folded, "
        "is_proposed) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?) "
        f"ON CONFLICT (id) DO {again if is_proposed else 'NOTHING'}",
        ((*_cells(item), _folded(item), is_proposed) for item in items),
    )
    db.executemany(
        "INSERT OR IGNORE INTO item_terms SELECT ?, number FROM items WHERE id = ?",
        ((fold(term), item.id) for item in items for term in item.terms),
    )


def _cells(item: Item) -> tuple[object, ...]:
    terms, types = json.dumps(item.terms), json.dumps(item.types)
    return item.id, item.kind, terms, item.probability, item.concept, types, item.evidence


def _folded(item: Item) -> str:
    return "\n".join(map(fold, dict.fromkeys((*item.terms, item.concept, *item.names))))


def _row(db: sqlite3.Connection, id_: str) -> sqlite3.Row:
    row = db.execute("SELECT * FROM items WHERE id = ?", [id_]).fetchone()
    if row is None:
        raise InputError(f"No item has the id {reprlib.repr(id_)}.")
    return row


def _item(row: sqlite3.Row) -> Item:
    terms, types = (tuple(json.loads(row[name])) for name in ("terms", "types"))
    return Item(terms, row["probability"], row["concept"], types, row["evidence"])


def _entry(db: sqlite3.Connection, row: sqlite3.Row) -> Entry:
    votes = db.execute("SELECT reviewer, answer FROM votes WHERE item = ?", [row["number"]])
    return Entry(_item(row), row["state"], {name: Answer.from_text(a) for name, a in votes})


def _settle(db: sqlite3.Connection, number: int) -> None:
    """Derive an item's votes and state from its steps. The commonest answer wins, unless tied."""
    steps = db.execute("SELECT * FROM steps WHERE item = ? ORDER BY step", [number]).fetchall()
    latest = {step["reviewer"]: step["answer"] for step in steps}
    verdicts = {text: Answer.from_text(text).verdict for text in latest.values()}
    votes = [(number, name, text, verdicts[text] == "skip") for name, text in latest.items()]
    db.execute("DELETE FROM votes WHERE item = ?", [number])
    db.executemany("INSERT INTO votes VALUES (?, ?, ?, ?)", votes)
    top = Counter(text for _, _, text, is_skip in votes if not is_skip).most_common(2)
    if not top:
        state, outcome = "open", None
    elif len(top) == 2 and top[0][1] == top[1][1]:
        state, outcome = "disputed", None
    else:
        outcome = top[0][0]
        state = "accepted" if verdicts[outcome] == "accept" else "rejected"
    db.execute(
        "UPDATE items SET state = ?, outcome = ?, last_step = ? WHERE number = ?",
        [state, outcome, steps[-1]["step"] if steps else None, number],
    )
