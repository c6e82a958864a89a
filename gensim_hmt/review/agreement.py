"""How much each reviewer has decided, and how far each two agree."""

from collections import defaultdict
from typing import Any

from gensim_hmt.review.database import Database
from gensim_hmt.review.items import Answer


def agreement(database: Database) -> dict[str, list[dict[str, Any]]]:
    tables: defaultdict[tuple[str, str], list[tuple[str, str, int]]] = defaultdict(list)
    with database.reading() as db:
        totals = db.execute(
            "SELECT reviewer AS name, count(*) AS decided FROM votes WHERE NOT is_skip GROUP BY 1"
        ).fetchall()
        for first, second, answer, other_answer, count in db.execute(
            "SELECT a.reviewer, b.reviewer, a.answer, b.answer, count(*) "
            "FROM votes a JOIN votes b ON a.item = b.item AND a.reviewer < b.reviewer "
            "WHERE NOT a.is_skip AND NOT b.is_skip GROUP BY 1, 2, 3, 4"
        ):
            tables[first, second].append((answer, other_answer, count))
    pairs = [{"reviewers": names, **_agreement(table)} for names, table in tables.items()]
    return {"reviewers": list(map(dict, totals)), "pairs": pairs}


def _agreement(table: list[tuple[str, str, int]]) -> dict[str, float | None]:
    """The share of equal answers, and Cohen's kappa of accepting against rejecting."""
    n = sum(count for *_, count in table)
    accepts = {t: Answer.from_text(t).verdict == "accept" for a, b, _ in table for t in (a, b)}
    first_rate = sum(count for a, _, count in table if accepts[a]) / n
    second_rate = sum(count for _, b, count in table if accepts[b]) / n
    chance = first_rate * second_rate + (1 - first_rate) * (1 - second_rate)
    observed = sum(count for a, b, count in table if accepts[a] == accepts[b]) / n
    return {
        "items": n,
        "agreed": sum(count for a, b, count in table if a == b) / n,
        "kappa": (observed - chance) / (1 - chance) if chance < 1 - 1e-9 else None,
    }
