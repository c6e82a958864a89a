"""The queue of items, each reviewer's answers to them, and what the answers add up to."""

import json
import reprlib
import sqlite3
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from gensim_hmt.common.checks import one_of
from gensim_hmt.common.errors import InputError
from gensim_hmt.common.normalize import normalize
from gensim_hmt.review.database import Database
from gensim_hmt.review.items import KINDS, Answer, Item

PAGE_SIZE = 25
MAX_NAME_LENGTH = 80

_ORDERS = {"confidence": "-probability", "uncertainty": "abs(probability - 0.5)"}
_IS_LISTED = "(is_proposed OR state != 'open')"
_MINE = "SELECT item FROM votes WHERE reviewer = :reviewer"
_QUEUES = {
    "todo": f"{_IS_LISTED} AND number NOT IN ({_MINE})",
    "unseen": f"is_proposed AND state = 'open' AND number NOT IN ({_MINE})",
    "disputed": f"state = 'disputed' AND number NOT IN ({_MINE} AND NOT is_skip)",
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


class Ledger(Database):
    def add(self, items: Iterable[Item]) -> None:
        """Make these ready for an answer. They join the queue once they have one."""
        with self.writing() as db:
            _insert(db, items, is_proposed=False)

    def propose(self, items: Iterable[Item]) -> None:
        """Make these the queue. Earlier items stay in it if someone has decided them."""
        with self.writing() as db:
            db.execute("UPDATE items SET is_proposed = 0")
            _insert(db, items, is_proposed=True)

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
        conditions = [_QUEUES[one_of("queue", queue, _QUEUES)]]
        conditions += [condition for name, condition in _FILTERS.items() if values[name]]
        chosen = f"FROM items WHERE {' AND '.join(conditions)}"
        later = ""
        if after:
            later = f"AND ({rank}, number) > (SELECT {rank}, number FROM items WHERE id = :after)"
        with self.reading() as db:
            values["reviewer"] = _spelled(db, reviewer)
            total = db.execute(f"SELECT count(*) {chosen}", values).fetchone()[0]
            rows = db.execute(
                f"SELECT * {chosen} {later} ORDER BY {rank}, number LIMIT {PAGE_SIZE}",
                values,
            )
            return [_entry(db, row) for row in rows], total

    def entry(self, id_: str) -> Entry:
        with self.reading() as db:
            return _entry(db, _row(db, id_))

    def entries(self) -> Iterator[Entry]:
        """Every item that is proposed or has an answer, the likeliest first."""
        with self.reading() as db:
            chosen = "is_proposed OR number IN (SELECT item FROM votes)"
            for row in db.execute(f"SELECT * FROM items WHERE {chosen} ORDER BY -probability"):
                yield _entry(db, row)

    def name_of(self, reviewer: str) -> str:
        """The name as it was first spelled."""
        with self.reading() as db:
            return _spelled(db, reviewer)

    def record(self, answers: Iterable[tuple[str, Item, Answer]]) -> int:
        """Save all these (reviewer, item, answer) or none, and return how many were news."""
        n_changed = 0
        with self.writing() as db:
            for reviewer, item, answer in answers:
                name, text = _spelled(db, reviewer), json.dumps([answer.verdict, answer.dropped])
                _insert(db, [item], is_proposed=False)
                number = _row(db, item.id)["number"]
                same = "SELECT 1 FROM votes WHERE item = ? AND reviewer = ? AND answer = ?"
                if db.execute(same, [number, name, text]).fetchone():
                    continue
                db.execute("INSERT OR IGNORE INTO reviewers VALUES (?, ?)", [fold(name), name])
                db.execute(
                    "INSERT INTO steps (item, reviewer, answer) VALUES (?, ?, ?)",
                    [number, name, text],
                )
                _settle(db, number)
                n_changed += 1
        return n_changed

    def undo(self, reviewer: str) -> Entry:
        """Take back the reviewer's last answer, which restores any earlier one to that item."""
        with self.writing() as db:
            last = db.execute(
                "SELECT step, item FROM steps WHERE reviewer = ? ORDER BY step DESC LIMIT 1",
                [_spelled(db, reviewer)],
            ).fetchone()
            if last is None:
                raise InputError("There is nothing to undo.")
            db.execute("DELETE FROM steps WHERE step = ?", [last["step"]])
            _settle(db, last["item"])
            row = db.execute("SELECT * FROM items WHERE number = ?", [last["item"]]).fetchone()
            return _entry(db, row)

    def outcomes(self) -> list[tuple[Item, Answer]]:
        """The settled items, each with the answer that most gave, the latest last."""
        with self.reading() as db:
            rows = db.execute(
                "SELECT * FROM items WHERE state IN ('accepted', 'rejected') ORDER BY last_step"
            )
            return [(_item(row), _answer(row["outcome"])) for row in rows]

    def counts(self) -> dict[str, int]:
        with self.reading() as db:
            rows = db.execute(f"SELECT state, count(*) FROM items WHERE {_IS_LISTED} GROUP BY 1")
            counts = dict(rows.fetchall())
        return {name: counts.get(name, 0) for name in ("open", "accepted", "rejected", "disputed")}

    def agreement(self) -> dict[str, list[dict[str, Any]]]:
        """Each reviewer's number of decisions, and for each two, how they agree."""
        tables: defaultdict[tuple[str, str], list[tuple[str, str, int]]] = defaultdict(list)
        with self.reading() as db:
            totals = db.execute(
                "SELECT reviewer AS name, count(*) AS decided FROM votes WHERE NOT is_skip "
                "GROUP BY 1"
            ).fetchall()
            for first, second, answer, other_answer, count in db.execute(
                "SELECT a.reviewer, b.reviewer, a.answer, b.answer, count(*) "
                "FROM votes a JOIN votes b ON a.item = b.item AND a.reviewer < b.reviewer "
                "WHERE NOT a.is_skip AND NOT b.is_skip GROUP BY 1, 2, 3, 4"
            ):
                tables[first, second].append((answer, other_answer, count))
        pairs = [{"reviewers": names, **_agreement(table)} for names, table in tables.items()]
        return {"reviewers": list(map(dict, totals)), "pairs": pairs}


def fold(text: str) -> str:
    return " ".join(normalize(text).casefold().split())


def check_name(reviewer: str) -> str:
    name = " ".join(reviewer.split())
    if not fold(name) or len(name) > MAX_NAME_LENGTH or not name.isprintable():
        raise InputError(
            f"Give the reviewer's name, in at most {MAX_NAME_LENGTH} characters, "
            f"not {reprlib.repr(reviewer)}."
        )
    return name


def _spelled(db: sqlite3.Connection, reviewer: str) -> str:
    name = check_name(reviewer)
    row = db.execute("SELECT name FROM reviewers WHERE folded = ?", [fold(name)]).fetchone()
    return row[0] if row else name


def _insert(db: sqlite3.Connection, items: Iterable[Item], is_proposed: bool) -> None:
    again = "UPDATE SET is_proposed = 1, probability = excluded.probability"
    db.executemany(
        "INSERT INTO items (id, kind, terms, probability, concept, types, evidence, folded, "
        "is_proposed) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?) "
        f"ON CONFLICT (id) DO {again if is_proposed else 'NOTHING'}",
        ((*_cells(item), is_proposed) for item in items),
    )


def _cells(item: Item) -> tuple[object, ...]:
    terms, types = json.dumps(item.terms), json.dumps(item.types)
    folded = "\n".join(map(fold, (*item.terms, item.concept)))
    return item.id, item.kind, terms, item.probability, item.concept, types, item.evidence, folded


def _row(db: sqlite3.Connection, id_: str) -> sqlite3.Row:
    row = db.execute("SELECT * FROM items WHERE id = ?", [id_]).fetchone()
    if row is None:
        raise InputError(f"No item has the id {reprlib.repr(id_)}.")
    return row


def _item(row: sqlite3.Row) -> Item:
    terms, types = (tuple(json.loads(row[name])) for name in ("terms", "types"))
    return Item(terms, row["probability"], row["concept"], types, row["evidence"])


def _answer(text: str) -> Answer:
    verdict, dropped = json.loads(text)
    return Answer(verdict, tuple(dropped))


def _entry(db: sqlite3.Connection, row: sqlite3.Row) -> Entry:
    votes = db.execute("SELECT reviewer, answer FROM votes WHERE item = ?", [row["number"]])
    return Entry(_item(row), row["state"], {name: _answer(text) for name, text in votes})


def _settle(db: sqlite3.Connection, number: int) -> None:
    """Derive an item's votes and state from its steps. The commonest answer wins, unless tied."""
    steps = db.execute("SELECT * FROM steps WHERE item = ? ORDER BY step", [number]).fetchall()
    latest = {step["reviewer"]: step["answer"] for step in steps}
    votes = [(number, name, text, _answer(text).verdict == "skip") for name, text in latest.items()]
    db.execute("DELETE FROM votes WHERE item = ?", [number])
    db.executemany("INSERT INTO votes VALUES (?, ?, ?, ?)", votes)
    top = Counter(text for _, _, text, is_skip in votes if not is_skip).most_common(2)
    if not top:
        state, outcome = "open", None
    elif len(top) == 2 and top[0][1] == top[1][1]:
        state, outcome = "disputed", None
    else:
        outcome = top[0][0]
        state = "accepted" if _answer(outcome).verdict == "accept" else "rejected"
    db.execute(
        "UPDATE items SET state = ?, outcome = ?, last_step = ? WHERE number = ?",
        [state, outcome, steps[-1]["step"] if steps else None, number],
    )


def _agreement(table: list[tuple[str, str, int]]) -> dict[str, float | None]:
    """The share of equal answers, and Cohen's kappa of accepting against rejecting."""
    n = sum(count for *_, count in table)
    accepts = {text: _answer(text).verdict == "accept" for a, b, _ in table for text in (a, b)}
    first_rate = sum(count for a, _, count in table if accepts[a]) / n
    second_rate = sum(count for _, b, count in table if accepts[b]) / n
    chance = first_rate * second_rate + (1 - first_rate) * (1 - second_rate)
    observed = sum(count for a, b, count in table if accepts[a] == accepts[b]) / n
    return {
        "items": n,
        "agreed": sum(count for a, b, count in table if a == b) / n,
        "kappa": (observed - chance) / (1 - chance) if chance < 1 - 1e-9 else None,
    }
