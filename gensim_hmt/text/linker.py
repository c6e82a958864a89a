"""Finding a terminology's terms in text."""

from collections.abc import Iterable, Sequence
from itertools import accumulate, chain

from gensim_hmt.common.normalize import normalize
from gensim_hmt.text._tries import Piece, find_longest
from gensim_hmt.text.memo import Memo
from gensim_hmt.text.units import (
    PAUSE,
    STOP,
    is_all_han,
    is_han,
    is_word,
    signature_of,
    spell,
    split_units,
    without_punctuation,
)

# A Han term this short often occurs by chance across two words: 肝大 in 肝大小正常.
MAX_SHORT_HAN = 3
# A word in capitals this long may be shouted; shorter ones are taken for acronyms (AIDS, CAT).
_MIN_SHOUTED = 5
_NO_CONTENT = frozenset(["", PAUSE, STOP])


class Linker:
    """Gives terms their keys and finds them, leftmost-longest, in sequences of pieces.

    A term matches with its own punctuation or with none, so "E. coli" is found while "heart" and
    "attack" in two sentences are left apart.
    """

    def __init__(self, terms: Iterable[str]) -> None:
        self._signatures = Memo(signature_of)
        # Terms of one alphabetic word, where case tells WHO from who.
        self._words: set[str] = set()
        # A flat trie: signature -> key, or "" if it is only the start of longer terms.
        self._trie: dict[str, str] = {}
        # Short Han terms that the terminology itself writes with a space or hyphen.
        self._spaced: set[str] = set()
        self.short_han: set[str] = set()

        unit_parts = Memo(_parts_of)
        punctuated, phrases = [], []
        self.key_of_term: dict[str, str] = {}
        for term in terms:
            units = split_units(term)
            key = self.key_of_term[term] = _spell(term, units)
            if not key:
                continue
            parts = _trim(list(chain.from_iterable(unit_parts.map(units))))
            written = "".join(parts)
            signature = without_punctuation(written)
            if _is_one_word(signature):
                self._words.add(key)
                continue
            phrases.append((term, signature))
            known = self._trie.get(signature)
            if _is_short_han(signature):
                self.short_han.add(signature)
                if "" in parts:
                    self._spaced.add(signature)
            if written != signature:
                punctuated.append((parts, signature))
                parts = [part for part in parts if part not in _NO_CONTENT]
            if known and known != key:
                key = max(known, key, key=_preference)
            self._insert(parts, key)
        for parts, signature in punctuated:
            self._insert(parts, self._trie[signature])
        self.key_of_term.update((term, self._trie[signature]) for term, signature in phrases)

    def _signature(self, units: Sequence[str]) -> str:
        return "".join(map(self._signatures.__getitem__, units))

    def _insert(self, parts: Sequence[str], key: str) -> None:
        for prefix in accumulate(filter(None, parts)):
            self._trie.setdefault(prefix, "")
        self._trie[prefix] = key

    def piece(self, token: str, units: Sequence[str]) -> Piece:
        """The piece that is made of `units` and, outside longer terms, is written as `token`."""
        signature = self._signature(units)
        return Piece(token, signature, signature in self._trie)

    def key(self, text: str) -> str:
        """The key of any string: that of the term it spells, if there is one."""
        units = split_units(text)
        signature = without_punctuation(self._signature(units))
        return self._lookup(signature, units) or _spell(text, units)

    def term_key(self, units: Sequence[str]) -> str:
        """The key of the term that `units` spell, or "" if they spell none."""
        return self._lookup(self._signature(units), units)

    def _lookup(self, signature: str, units: Sequence[str]) -> str:
        if not _is_one_word(signature):
            return self._trie.get(signature, "")
        word = spell(units)
        if word not in self._words and len(word) >= _MIN_SHOUTED and word.isupper():
            word = signature[:-1]
        return word if word in self._words else ""

    def find(self, pieces: list[Piece], *, short_han: bool = True) -> list[tuple[int, int, str]]:
        """(start, end, key) for each term that covers two or more of `pieces`.

        Short Han terms are safe to find only among whole words; without `short_han` they are left
        to the segmenter.
        """
        return find_longest(pieces, self._trie, () if short_han else self.short_han, self._spaced)


def _parts_of(unit: str) -> tuple[str, ...]:
    """A unit's signature with each sign on its own, so that CD4+ and CD4(+) take the same steps."""
    stem, end, signs = signature_of(unit).partition("_")
    return (stem + end, *signs) if end else tuple(stem) or ("",)


def _is_one_word(signature: str) -> bool:
    stem = signature[:-1]
    return signature.endswith("_") and stem.isalpha() and not is_han(stem)


def _is_short_han(signature: str) -> bool:
    return len(signature) <= MAX_SHORT_HAN and bool(is_all_han(signature))


def _trim(parts: list[str]) -> list[str]:
    """Drop the punctuation around a term."""
    if parts[0] not in _NO_CONTENT and parts[-1] not in _NO_CONTENT:
        return parts
    kept = [index for index, part in enumerate(parts) if part not in _NO_CONTENT]
    return parts[kept[0] : kept[-1] + 1]


def _spell(text: str, units: Sequence[str]) -> str:
    """`spell`, except that HEART ATTACK is a shouted phrase and not two acronyms."""
    if is_all_han(text):
        return normalize(text)
    key = spell(units)
    if " " in text and key.isupper() and key.isascii() and "-" not in key and "+" not in key:
        lengths = [len(unit) for unit in units if unit.isalpha() and len(unit) > 2]
        if len(lengths) > 1 and max(lengths) >= _MIN_SHOUTED:
            return key.lower()
    return key


def _preference(key: str) -> tuple[bool, int, int, bool, str]:
    """Of one term's spellings, CT检查 beats ct检查 and dry_eye beats DRY_EYE, in any order."""
    n_words = sum(unit.isalpha() for unit in split_units(key) if is_word(unit))
    is_shouted = key.isupper() and n_words > 1
    return not is_shouted, sum(map(str.isupper, key)), -len(key), key.isascii(), key
