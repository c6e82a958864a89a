"""The tokens and vocabulary that every method shares, and a tenth of the text held out."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
from gensim.utils import RULE_DISCARD, RULE_KEEP
from scipy import sparse

from gensim_hmt.common.arrays import Positions
from gensim_hmt.common.errors import InputError
from gensim_hmt.knowledge.base import KnowledgeBase
from gensim_hmt.text.tfidf import tfidf_vectors
from gensim_hmt.text.tokenizer import Tokenizer, keys_of_terms
from gensim_hmt.text.units import is_han

_HELD_EVERY = 10
_LONGEST_LINE = 10_000  # gensim cuts a sentence there


@dataclass(frozen=True)
class Material:
    """Rows count through `keys`, the most frequent first."""

    kb: KnowledgeBase
    tokenizer: Tokenizer
    train_file: Path
    held_file: Path
    keys: list[str]
    counts: Positions
    digest: str
    is_cut: bool

    @classmethod
    def write(
        cls,
        sentences: Iterable[list[str]],
        tokenizer: Tokenizer,
        folder: Path,
        min_count: int,
        most_tokens: float,
    ) -> Self:
        assert tokenizer.kb is not None
        train_file, held_file = folder / "train", folder / "held"
        counts, digest = Counter[str](), hashlib.sha256()
        n_tokens, is_cut = 0, False
        with train_file.open("wb") as train, held_file.open("wb") as held:
            for number, tokens in enumerate(_lines(sentences, tokenizer), 1):
                if is_cut := n_tokens >= most_tokens:
                    break
                line = f"{' '.join(tokens)}\n".encode("utf-8", "replace")
                digest.update(line)
                n_tokens += len(tokens)
                if number % _HELD_EVERY:
                    train.write(line)
                    counts.update(line.decode().split())
                else:
                    held.write(line)
        terms = set(keys_of_terms(tokenizer).values())
        kept = {key: n for key, n in counts.most_common() if n >= min_count or key in terms}
        if len(terms & kept.keys()) < 2:
            raise InputError(
                "The corpus holds fewer than two of the terminology's terms, so there is nothing "
                "to evaluate. Check that the two belong together."
            )
        return cls(
            kb=tokenizer.kb,
            tokenizer=tokenizer,
            train_file=train_file,
            held_file=held_file,
            keys=list(kept),
            counts=np.array(list(kept.values())),
            digest=digest.hexdigest(),
            is_cut=is_cut,
        )

    @cached_property
    def row_of_key(self) -> dict[str, int]:
        return {key: row for row, key in enumerate(self.keys)}

    @cached_property
    def row_of_term(self) -> dict[str, int]:
        rows = self.row_of_key
        return {
            term: rows[key] for term, key in keys_of_terms(self.tokenizer).items() if key in rows
        }

    @cached_property
    def spellings(self) -> list[str]:
        """For each row, its first term, or else its key."""
        terms = {row: term for term, row in reversed(self.row_of_term.items())}
        return [terms.get(row, key) for row, key in enumerate(self.keys)]

    @cached_property
    def term_rows(self) -> Positions:
        return np.unique(list(self.row_of_term.values()))

    @cached_property
    def is_chinese(self) -> bool:
        return 2 * sum(bool(is_han(key)) for key in self.keys) > len(self.keys)

    @cached_property
    def tfidf(self) -> sparse.csr_array:
        return tfidf_vectors(self.spellings)

    def trim_rule(self, word: str, count: int, min_count: int) -> int:
        return int(RULE_KEEP if word in self.row_of_key else RULE_DISCARD)

    def sentences(self, held: bool = False) -> Iterator[list[str]]:
        with (self.held_file if held else self.train_file).open(encoding="utf-8") as lines:
            yield from map(str.split, lines)


def _lines(sentences: Iterable[list[str]], tokenizer: Tokenizer) -> Iterator[list[str]]:
    for sentence in sentences:
        # Joined as our model would join them from a file, so that gensim reads the same tokens.
        tokens = tokenizer.join(sentence[:] if isinstance(sentence, list) else sentence)
        for start in range(0, len(tokens), _LONGEST_LINE):
            yield tokens[start : start + _LONGEST_LINE]
