"""What a corpus says of pairs of terms: that one is another's alias, or that they co-occur."""

from collections import Counter
from collections.abc import Container, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

from gensim_hmt.common.errors import InputError
from gensim_hmt.common.normalize import normalize
from gensim_hmt.text.aliases import AliasPatterns
from gensim_hmt.text.inputs import Corpus, passages_and_sentences
from gensim_hmt.text.tokenizer import Tokenizer, keys_of_terms

_REACH = 4
_MAX_PAIRS = 3_000_000


@dataclass(frozen=True)
class Evidence:
    """Counts by pair of keys, each pair written by `pair_name`."""

    aliases: dict[str, int] = field(default_factory=dict)
    together: dict[str, int] = field(default_factory=dict)

    @classmethod
    def gather(cls, corpus: Corpus, tokenizer: Tokenizer) -> Self:
        keys = set(keys_of_terms(tokenizer).values())
        aliases: Counter[str] = Counter()
        together: Counter[str] = Counter()
        is_empty, least, patterns = True, 1, AliasPatterns()
        for passage in passages_and_sentences(corpus, tokenizer):
            is_empty = False
            if isinstance(passage, str):
                found = patterns.find(normalize(passage), tokenizer, keys)
                aliases.update(pair_name(alias.first, alias.second) for alias in found)
                continue
            together.update(_find_neighbours(passage, keys))
            if len(together) > _MAX_PAIRS:
                least += 1
                together = Counter({pair: n for pair, n in together.items() if n >= least})
        if is_empty:
            raise InputError("The corpus is empty, or an iterator that was already used up.")
        return cls(dict(aliases), {pair: n for pair, n in together.items() if n > 1})

    @cached_property
    def partners(self) -> dict[str, list[str]]:
        """Each key's aliases, the best attested first."""
        partners: dict[str, list[str]] = {}
        for pair in sorted(self.aliases, key=self.aliases.__getitem__, reverse=True):
            first, second = pair.split(" ")
            partners.setdefault(first, []).append(second)
            partners.setdefault(second, []).append(first)
        return partners


def pair_name(first: str, second: str) -> str:
    return f"{first} {second}" if first < second else f"{second} {first}"


def _find_neighbours(tokens: list[str], keys: Container[str]) -> Iterator[str]:
    terms = [(place, token) for place, token in enumerate(tokens) if token in keys]
    for index, (place, first) in enumerate(terms):
        for other_place, second in terms[index + 1 : index + 1 + _REACH]:
            if other_place - place <= _REACH and first != second:
                yield pair_name(first, second)
