"""Turning Chinese, English or mixed text into tokens, with a terminology's terms kept whole."""

import logging
import reprlib
from collections.abc import Callable, Container, Iterable, Mapping
from contextlib import suppress
from functools import cached_property, lru_cache
from types import MappingProxyType
from typing import Any

from gensim_hmt.common.archive import Parts
from gensim_hmt.common.checks import string, unframed
from gensim_hmt.common.errors import InputError
from gensim_hmt.knowledge.base import KnowledgeBase, Terminology, as_knowledge_base
from gensim_hmt.text._coding import Coder
from gensim_hmt.text.matching.keys import TermKeys
from gensim_hmt.text.matching.term_trie import TermTrie
from gensim_hmt.text.mentions import Mention, MentionReader
from gensim_hmt.text.respelling import simplified
from gensim_hmt.text.segmenter import Segmenter, describe_segmenter
from gensim_hmt.text.units import MAX_TERM_LENGTH, fold, is_han, is_word

logger = logging.getLogger(__name__)

# Raise this when the same text and terms would give other tokens. A saved tokenizer keeps its own
# rules. The second tell C# from C, the third .5 from 5, and the fourth take 發燒 for 发烧.
_RULES = 4
# A coder that has met more than this is dropped, which bounds the memory.
_MAX_CHARACTERS_KEPT = 2_000_000
# What a coder reads: raw text, the same with its punctuation kept, or ready-made tokens.
_TEXT, _PUNCTUATED_TEXT, _TOKENS = range(3)
# A large terminology takes seconds, and users index several collections with one.
_reader_of = lru_cache(1)(lambda terms: MentionReader(TermTrie.of(terms)))


class _Joined(list[str]):
    """A tokenizer's output, sealed so that `join` can tell it from other lists.

    The punctuation is gone, so joining it again could make a term of words from two sentences.
    """

    __slots__ = ("seal",)
    seal: int

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (self[:],)


class Tokenizer:
    """Cuts text into lower-case tokens, and writes each of a terminology's terms as one token.

    Parameters
    ----------
    kb
        The terminology, or the path of one. Without it there are no terms to keep whole.

    Examples
    --------
    >>> tokenizer = Tokenizer(KnowledgeBase(["Heart Attack", "β受体阻滞剂"]))
    >>> tokenizer("After a heart attack, 服用β受体阻滞剂。")
    ['after', 'a', 'heart_attack', '服用', 'β受体阻滞剂']
    """

    _rules = 1  # for pickles that have none

    def __init__(self, kb: Terminology | None = None) -> None:
        self._kb = as_knowledge_base(kb)
        self._terms = () if self._kb is None else self._kb.terms
        self._rules = _RULES

    @property
    def kb(self) -> KnowledgeBase | None:
        """The terminology."""
        return self._kb

    def __call__(self, text: str) -> list[str]:
        """The tokens of `text`, without punctuation. Raises InputError unless it is a string."""
        return self._sealed(self._cut(string("The text", text), _TEXT))

    def key(self, term: str) -> str:
        """The one token that `term` becomes, or "" if it is only punctuation.

        Any string has a key, whether or not it is in the terminology.
        """
        return self._keys.key(string("A term", term))

    def mentions(self, text: str) -> list[Mention]:
        """The terminology's terms in `text`, in order, with their offsets.

        Unlike tokens, mentions see through plurals, inverted names and the abbreviations that
        the text defines.
        """
        return self._reader.mentions([string("The text", text)])[0]

    def join(self, tokens: Iterable[str]) -> list[str]:
        """Replace the terminology's terms among ready-made `tokens` with their keys.

        Other tokens stay as they are, except that whitespace within one becomes ``_`` and those
        of only whitespace are dropped. Joining twice changes nothing.

        Raises InputError if `tokens` is a string, or holds anything but non-empty strings.
        """
        if isinstance(tokens, str | bytes):
            raise InputError(
                f"Expected a list of tokens, not the string {reprlib.repr(tokens)}. "
                "Tokenise text with Tokenizer or TokenizedCorpus first."
            )
        if not isinstance(tokens, list):
            tokens = unframed("tokens", tokens)
            if not isinstance(tokens, Iterable):
                raise InputError(f"Expected a list of tokens, not {reprlib.repr(tokens)}.")
            tokens = list(tokens)
        # What is no string may not be hashable, and the coder reports it.
        with suppress(TypeError):
            if isinstance(tokens, _Joined) and tokens.seal == self._seal(tokens):
                return tokens
        coder = self._borrow_coder(_TOKENS)
        coder.add_tokens(tokens)
        return self._take_tokens(coder, _TOKENS)

    def _cut(self, text: str, kind: int) -> list[str]:
        coder = self._borrow_coder(kind)
        coder.add_text(self._keys.prepared(text))
        return self._take_tokens(coder, kind)

    def _borrow_coder(self, kind: int) -> Coder:
        """One that no other thread has. After an error it is not given back."""
        try:
            return self._idle_coders[kind].pop()
        except IndexError:
            return self._new_coder(kind)

    def _take_tokens(self, coder: Coder, kind: int) -> list[str]:
        tokens = coder.take_tokens()
        if coder.n_characters <= _MAX_CHARACTERS_KEPT:
            self._idle_coders[kind].append(coder)
        return tokens

    def _new_coder(self, kind: int, known: Container[str] | None = None) -> Coder:
        if kind == _TOKENS:
            return self._keys.coder(self._describe_token, known=known)
        return self._keys.coder(
            self._describe_unit,
            segmenter=lambda: self._segmenter,
            simplify=self._simplified,
            keeps_marks=kind == _PUNCTUATED_TEXT,
            known=known,
        )

    def _simplified(self, text: str) -> str:
        """As jieba's dictionary is written."""
        return simplified(text) if self._rules > 1 else text

    def _describe_unit(self, unit: str) -> tuple[str, str]:
        """The token and the signature of a unit, or of a word that the segmenter cut."""
        if unit.isascii() and unit.isalpha() and unit.islower():
            return unit, f"{unit}_"
        signature = self._keys.signature(unit)
        if is_han(unit):
            return self._keys.term_key([unit], signature) or unit, signature
        if is_word(unit):
            return self._keys.term_key([unit], signature) or fold(unit), signature
        return "", signature

    def _describe_token(self, token: str) -> tuple[str, str]:
        if not isinstance(token, str) or not token:
            raise InputError(
                f"Tokens must be non-empty strings, but one is {reprlib.repr(token)}. "
                "Remove it, or convert it with str()."
            )
        if token.isascii() and token.isalpha() and token.islower():
            return token, f"{token}_"
        token = "_".join(token.split())
        if not self._terms:
            return token, ""
        units, signature = self._keys.signed(token)
        if (key := self._keys.term_key(units, signature)) and key != token:
            return key, self._keys.signed(key)[1]
        return token, signature

    def _seal(self, tokens: list[str]) -> int:
        return hash((self._terms_hash, *tokens))

    def _sealed(self, tokens: Iterable[str]) -> list[str]:
        joined = _Joined(tokens)
        joined.seal = self._seal(joined)
        return joined

    # These are built on first use, so that loading a model or passing it to a worker is quick.

    @cached_property
    def _keys(self) -> TermKeys:
        _warn_of_long(self._terms)
        return TermKeys(self._rules).extended(self._terms)

    @cached_property
    def _key_of_term(self) -> dict[str, str]:
        return dict(zip(self._terms, self._keys.term_keys, strict=True))

    @cached_property
    def _reader(self) -> MentionReader:
        _warn_of_long(self._terms)
        return _reader_of(self._terms)

    @cached_property
    def _segmenter(self) -> Segmenter:
        return Segmenter(map(self._simplified, self._keys.short_han))

    @cached_property
    def _terms_hash(self) -> int:
        return hash(self._terms)

    @cached_property
    def _idle_coders(self) -> dict[int, list[Coder]]:
        return {_TEXT: [], _PUNCTUATED_TEXT: [], _TOKENS: []}

    def __getstate__(self) -> dict[str, Any]:
        return {
            name: value
            for name, value in vars(self).items()
            if not isinstance(getattr(type(self), name, None), cached_property)
        }

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self._kb!r})"


def _warn_of_long(terms: Iterable[str]) -> None:
    if too_long := [term for term in terms if len(term) > MAX_TERM_LENGTH]:
        logger.warning(
            "%d term(s) have over %d characters, and are not looked for. The first is %.40r.",
            len(too_long),
            MAX_TERM_LENGTH,
            too_long[0],
        )


def extended(tokenizer: Tokenizer, kb: KnowledgeBase) -> Tokenizer:
    """`Tokenizer(kb)`, made by reading only the new terms if `kb` begins with those of `tokenizer`.

    `tokenizer` is left as it is.
    """
    result, n_known = Tokenizer(kb), len(tokenizer._terms)
    result._rules = tokenizer._rules
    if kb.terms[:n_known] == tokenizer._terms:
        result._keys = tokenizer._keys.extended(kb.terms[n_known:])
    return result


def with_punctuation(tokenizer: Tokenizer, text: str) -> list[str]:
    """`tokenizer(text)`, with each mark between its tokens. A gap in Chinese becomes a comma."""
    return tokenizer._cut(text, _PUNCTUATED_TEXT)


def sealed(tokenizer: Tokenizer, tokens: Iterable[str]) -> list[str]:
    """Tokens that came from `tokenizer`, marked so that it does not join them again."""
    return tokenizer._sealed(tokens)


def keys_of_terms(tokenizer: Tokenizer) -> Mapping[str, str]:
    """Each of the terminology's spellings, in order, with its key ("" if it has none)."""
    return MappingProxyType(tokenizer._key_of_term)


def token_coder(tokenizer: Tokenizer, known: Container[str] | None) -> Coder:
    """A new one, whose `add_tokens` and `add_line` join as `tokenizer` does."""
    return tokenizer._new_coder(_TOKENS, known)


def text_coder(
    tokenizer: Tokenizer, known: Container[str] | None
) -> tuple[Coder, Callable[[str], None]]:
    """A new one, and the function that adds the tokens of a raw passage to it."""
    coder, prepared = tokenizer._new_coder(_TEXT, known), tokenizer._keys.prepared
    return coder, lambda passage: coder.add_text(prepared(passage))


def reads_alike(first: Tokenizer, second: Tokenizer) -> bool:
    """Whether `second.join` leaves the tokens of `first` as they are."""
    return type(first) is type(second) is Tokenizer and first._terms_hash == second._terms_hash


def has_loose_keys(tokenizer: Tokenizer) -> bool:
    """Whether a model with these tokens finds a word in either Chinese script, or lower-cased."""
    return tokenizer._rules > 3


def mention_reader(tokenizer: Tokenizer) -> MentionReader:
    return tokenizer._reader


def mention_trie(tokenizer: Tokenizer) -> TermTrie:
    return tokenizer._reader.matcher.terms


def tokenizer_settings(tokenizer: Tokenizer) -> dict[str, Any]:
    """What decides the tokens, apart from the terminology."""
    return {"rules": tokenizer._rules, "segmenter": describe_segmenter()}


def key_parts(tokenizer: Tokenizer) -> Parts:
    """With these among its parts, a restored tokenizer cuts text without reading the terms."""
    return tokenizer._keys.to_parts("keys")


def mention_parts(tokenizer: Tokenizer) -> Parts:
    """With these, it finds mentions without reading the terms."""
    return mention_trie(tokenizer).to_parts("trie")


def restore_tokenizer(parts: Parts, kb: KnowledgeBase | None) -> Tokenizer:
    """Logs a warning if the tokens may differ from those under the saved settings."""
    tokenizer, saved = Tokenizer(kb), parts["tokenizer"]
    tokenizer._rules = min(saved["rules"], _RULES)
    if "keys/hashes" in parts:
        tokenizer._keys = TermKeys.from_parts("keys", parts, tokenizer._rules)
    if "trie/hashes" in parts:
        tokenizer._reader = MentionReader(TermTrie.from_parts("trie", parts, tokenizer._terms))
    if saved != (settings := tokenizer_settings(tokenizer)):
        logger.warning(
            "The tokenizer was saved with %s but now has %s, so some text may be cut "
            "differently. Train again if words that you expect are missing.",
            saved,
            settings,
        )
    return tokenizer
