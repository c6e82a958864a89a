"""A few example sentences for each term, kept beside the decisions."""

import re
from collections import Counter
from collections.abc import Iterable

from gensim_hmt.review.database import Database
from gensim_hmt.text.tokenizer import Tokenizer, keys_of_terms

N_EXAMPLES = 2
_SENTENCE_END = re.compile(r"(?<=[。！？])|(?<=[.!?])\s+(?=[A-Z])")
_LONGEST = 600


def store_sentences(database: Database, passages: Iterable[str], tokenizer: Tokenizer) -> None:
    wanted, counts = set(keys_of_terms(tokenizer).values()), Counter[str]()
    rows: dict[tuple[str, str], None] = {}
    for passage in passages:
        for sentence in _SENTENCE_END.split(passage.encode("utf-8", "replace").decode()):
            # Text with no full stops is cut anywhere.
            for start in range(0, len(sentence), _LONGEST):
                text = sentence[start : start + _LONGEST]
                for key in wanted.intersection(tokenizer(text)):
                    counts[key] += (key, text) not in rows
                    rows[key, text] = None
                    if counts[key] == N_EXAMPLES:
                        wanted.remove(key)
    with database.writing() as db:
        db.execute("DELETE FROM sentences")
        db.executemany("INSERT INTO sentences VALUES (?, ?)", rows)


def sentences_of(database: Database, key: str) -> list[str]:
    with database.reading() as db:
        return [row[0] for row in db.execute("SELECT text FROM sentences WHERE key = ?", [key])]
