"""An index as the explorer's page needs it: hits with shares, marked texts and a map."""

import threading
from collections.abc import Sequence
from functools import lru_cache
from itertools import groupby, islice
from typing import Any

import numpy as np
from sklearn.utils.extmath import randomized_svd

from gensim_hmt.common.arrays import Floats
from gensim_hmt.common.checks import label_among
from gensim_hmt.common.errors import InputError
from gensim_hmt.facets.comparing import Comparison
from gensim_hmt.facets.documents import as_text
from gensim_hmt.facets.encoded import EncodedDocuments
from gensim_hmt.facets.model import FacetDoc2Vec, index_of
from gensim_hmt.facets.reading import DENIED, content_words
from gensim_hmt.facets.weights import Weights

View = dict[str, Any]
Query = tuple[int | None, str]  # a document's row, or else free text

MAX_SHOWN = 5000  # characters of a text
MAX_MAPPED = 2000
_N_HITS, _N_CHOICES, _TITLE = 10, 20, 90


class Explorer:
    """Tags travel as text, which is how an address holds them."""

    def __init__(self, docs: FacetDoc2Vec) -> None:
        self._docs, self._index, self._lock = docs, index_of(docs), threading.Lock()
        shelf = self._index.shelf
        self._tags = list(map(str, shelf.tags))
        self._row_of = {self._tags[row]: row for row in shelf.live_rows.tolist()}
        self._labels = {
            row: f"{tag}\n{self._title(row)}".casefold() for tag, row in self._row_of.items()
        }
        filled = np.flatnonzero(shelf.is_live & ~shelf.each(lambda encoded: encoded.is_empty))
        filled = filled if len(filled) else shelf.live_rows  # the others may have been removed
        self._mapped = np.sort(np.random.default_rng(0).permutation(filled)[:MAX_MAPPED])
        self._weights = docs.weights
        # A slider changes none of these.
        self._comparison = lru_cache(4)(self._compare)
        self._tokens = lru_cache(256)(self._read_tokens)
        self._plane = lru_cache(64)(self._fit_plane)
        self.nearest("", "warm 热", None)
        self.map("", "", "", [])

    def about(self) -> View:
        return {
            "weights": list(self._weights.items()),
            "keywords": list(self._index.indexer.parts[len(self._weights) :]),
            "documents": len(self._row_of),
            "encoder": self._index.settings.encoder,
            "first": self._tags[self._mapped[0]],
        }

    def choices(self, text: str) -> list[View]:
        """Documents whose tag or start holds `text`."""
        wanted = " ".join(text.casefold().split())
        rows = (row for row, label in self._labels.items() if wanted in label)
        exact = [self._row_of[text]] if text in self._row_of else []
        found = dict.fromkeys([*exact, *islice(rows, _N_CHOICES)])
        return [{"tag": self._tags[row], "title": self._title(row)} for row in found]

    def nearest(self, tag: str, text: str, weights: Weights) -> View:
        """The document `tag`, or else `text`, and its nearest documents."""
        index, comparison = self._index, self._comparison(self._query(tag, text))
        best, own = comparison.best(weights, _N_HITS), comparison.weights(weights)
        rows, n_facets = np.array([row for row, _ in best], np.intp), len(self._docs.facets)
        shares, stress = np.zeros((len(rows), len(own))), abs(own[:n_facets])
        if best:
            for part, share in comparison.shares(weights, rows).items():
                shares[:, part] = share.weight * share.values
        hits = [
            self._passage(self._tags[row], index.text(row), index.document(row), stress)
            | {"similarity": score, "shares": each}
            for (row, score), each in zip(best, shares.tolist(), strict=True)
        ]
        return {
            "query": self._passage(tag, comparison.text, comparison.query, stress),
            "hits": hits,
            "weights": own.tolist(),
            "note": "" if hits else comparison.why_nothing(),
        }

    def map(self, facet: str, tag: str, text: str, hits: Sequence[str]) -> View:
        """A sample of the collection, the query and `hits`, on a facet's two main axes."""
        name = label_among("facet", facet, self._docs.facets) if facet else None
        mean, axes, places = self._plane(name)

        def place(rows: EncodedDocuments) -> list[list[float]]:
            return ((self._index.vectors(rows, name) - mean) @ axes.T).tolist()

        query = self._comparison(self._query(tag, text)).query if tag or text else None
        return {
            "points": [
                [self._tags[row], self._title(row), *xy]
                for row, xy in zip(self._mapped, places.tolist(), strict=True)
            ],
            "query": place(query)[0] if query is not None and not query.is_empty[0] else None,
            "hits": place(self._take([self._row(hit) for hit in hits[:_N_HITS]])),
        }

    def _take(self, rows: Sequence[int] | np.ndarray) -> EncodedDocuments:
        return self._index.shelf.take(np.array(rows, np.intp))

    def _title(self, row: int) -> str:
        return " ".join(self._index.text(row)[:_TITLE].split())

    def _row(self, tag: str) -> int:
        if tag not in self._row_of:
            raise InputError(f"No document has the tag {tag[:_TITLE]!r}.")
        return self._row_of[tag]

    def _query(self, tag: str, text: str) -> Query:
        return (self._row(tag), "") if tag else (None, as_text(text))

    def _compare(self, query: Query) -> Comparison:
        comparison = Comparison(self._index, query[1], query[0])
        with self._lock:
            _ = comparison.tokenized, comparison.query
        return comparison

    def _fit_plane(self, facet: str | None) -> tuple[Floats, Floats, Floats]:
        vectors = self._index.vectors(self._take(self._mapped), facet)
        mean = vectors.mean(axis=0)
        found = randomized_svd(vectors - mean, 2, n_iter=4, random_state=0)[2]
        axes = np.pad(found, [(0, 2 - len(found)), (0, 0)])
        return mean, axes, (vectors - mean) @ axes.T

    def _read_tokens(self, text: str) -> tuple[list[View], Floats]:
        """The tokens, with an abbreviation's several as one, and their attention in each facet."""
        with self._lock:
            tokens, scores = self._index.indexer.attend(text)
        stop_words = self._index.indexer.encoder.vocabulary.stop_word_set
        kb, views, firsts = self._docs.kb, [], []
        for (start, end), group in groupby(enumerate(tokens), lambda pair: pair[1][:2]):
            places, same = zip(*group, strict=True)
            terms = [term for token in same for term in token.terms]
            words = (
                content_words(token.words, bool(token.terms), stop_words)[-1:] for token in same
            )
            views.append(
                {
                    "span": (start, end),
                    "words": " ".join(word for each in words for word in each).replace(
                        DENIED, "no "
                    ),
                    "term": terms[0] if terms else "",
                    "types": sorted({name for term in terms for name in kb.types_of(term)}),
                }
            )
            firsts.append(places[0])
        return views, np.add.reduceat(scores, firsts) if firsts else scores

    def _passage(self, tag: str, text: str, encoded: EncodedDocuments, stress: Floats) -> View:
        shown = text[:MAX_SHOWN]
        tokens, scores = self._tokens(shown)
        attention = scores @ stress
        pieces, done = [], 0
        for token, weight in zip(tokens, attention / (attention.max(initial=0) or 1), strict=True):
            start, end = max(token["span"][0], done), token["span"][1]
            own = shown[done:start], shown[start:end], token["words"], token["term"], token["types"]
            pieces.append([*own, round(float(weight), 2)])
            done = max(end, done)
        return {
            "tag": tag,
            "tokens": pieces,  # the text before, its own, its words, term, types and attention
            "rest": shown[done:],
            "n_hidden": len(text) - len(shown),
            "estimated": list(self._index.estimated_facets(encoded)),
        }
