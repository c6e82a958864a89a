"""Letting the rest of a document decide between a phrase's concepts."""

from collections.abc import Iterable
from functools import cached_property

from gensim_hmt.linking.phrases.catalogue import Catalogue
from gensim_hmt.linking.phrases.exact import Hit
from gensim_hmt.text.spelling import stem, stems_of
from gensim_hmt.text.stopwords import STOP_WORDS

_MAX_TERMS = 20
# What a concept's odds are multiplied by, less 1: if the document names it in other words, if it
# names a parent, child or sibling, and if it has all the words of another of its terms.
_IF_NAMED, _IF_RELATED, _IF_WORDED = 4.0, 2.0, 2.0


def is_contested(hits: list[Hit]) -> bool:
    """Whether a document could put another of `hits` first."""
    most = 1 + _IF_NAMED + _IF_RELATED + _IF_WORDED
    return len(hits) > 1 and most * hits[1].probability >= hits[0].probability


class Context:
    """`named` gives phrases of the document, each with the concept that it surely names.

    Unless examples have taught what phrases mean, a concept needs no further words in the document
    if the phrase is its very name.
    """

    def __init__(
        self, text: str, named: Iterable[tuple[str, int]], catalogue: Catalogue, is_taught: bool
    ) -> None:
        self._text, self._catalogue, self._is_taught = text, catalogue, is_taught
        self._phrases_of: dict[int, set[str]] = {}
        for phrase, concept in named:
            self._phrases_of.setdefault(concept, set()).add(phrase.casefold())

    def choose(self, phrase: str, hits: list[Hit]) -> tuple[int, float]:
        """The likeliest concept of `hits` here, and its probability here."""
        weights = [hit.probability * (1 + self._support(phrase, hit)) for hit in hits]
        total = sum(weights) + max(1 - sum(hit.probability for hit in hits), 0)
        best = weights.index(max(weights))
        return hits[best].concept, weights[best] / total

    def _support(self, phrase: str, hit: Hit) -> float:
        phrases = self._phrases_of.get(hit.concept, ())
        # "Tumor" elsewhere is no reason to read "metastatic tumor" as no more than that.
        support = _IF_NAMED * any(other not in phrase.casefold() for other in phrases)
        if hit.is_exact:
            family = [hit.concept, *self._catalogue.parents.row(hit.concept)]
            relatives = set[int]().union(*(self._named_around.get(each, ()) for each in family))
            support += _IF_RELATED * bool(relatives - {hit.concept})
            support += _IF_WORDED * self._share_worded(phrase, hit.concept)
        return support

    def _share_worded(self, phrase: str, concept: int) -> float:
        if not self._is_taught and stems_of(phrase) == stems_of(self._catalogue.name_of(concept)):
            return 1.0
        own, terms = set(stems_of(phrase)) | STOP_WORDS, self._catalogue.kb.terms
        rows = self._catalogue.terms.row(concept)[:_MAX_TERMS]
        others = (set(stems_of(terms[row])) - own for row in rows)
        return max((len(each & self._words) / len(each) for each in others if each), default=0)

    @cached_property
    def _named_around(self) -> dict[int, set[int]]:
        """For each concept, those that the document names among itself and its children."""
        around: dict[int, set[int]] = {}
        for concept in self._phrases_of:
            for each in (concept, *self._catalogue.parents.row(concept)):
                around.setdefault(each, set()).add(concept)
        return around

    @cached_property
    def _words(self) -> set[str]:
        words = {stem(word.strip(".,;:()") or word) for word in set(self._text.lower().split())}
        return words if self._text.isascii() else words | set(self._text)
