"""An index as the explorer's page needs it: hits with shares, marked texts and a map."""

import threading
from collections.abc import Sequence
from functools import lru_cache
from itertools import groupby, islice
from typing import Any, NamedTuple

import numpy as np
from sklearn.utils.extmath import randomized_svd

from gensim_hmt.common.arrays import Floats, Positions
from gensim_hmt.common.checks import label_among
from gensim_hmt.common.errors import InputError
from gensim_hmt.common.sparse import SparseRows
from gensim_hmt.facets.analysis.keywords import concept_keys
from gensim_hmt.facets.analysis.reading import ANOTHERS, DENIED, content_words, spelled_out
from gensim_hmt.facets.comparing import Comparison
from gensim_hmt.facets.documents import as_text
from gensim_hmt.facets.encoded import EncodedDocuments
from gensim_hmt.facets.indexer import Indexer
from gensim_hmt.facets.model import FacetDoc2Vec, index_of
from gensim_hmt.facets.weights import Weights

View = dict[str, Any]
Query = tuple[int | None, str]  # a document's row, or else free text

MAX_SHOWN = 5000  # characters of a text
MAX_MAPPED = 2000
_N_HITS, _N_CHOICES, _TITLE = 10, 20, 90


class _Piece(NamedTuple):
    before: str  # the text since the last piece
    own: str
    words: str  # as the index reads it
    term: str
    types: list[str]


class MarkedText:
    """A text cut into the pieces that the page marks: mentions, denials and attention.

    An abbreviation is several tokens in one place, and they become one piece.
    """

    def __init__(self, indexer: Indexer, text: str) -> None:
        tokens, scores = indexer.attend(text)
        kb = indexer.encoder.graph.kb
        stop_words = indexer.encoder.vocabulary.stop_word_set
        self._pieces: list[_Piece] = []
        self._denied: list[int] = []
        self._anothers: list[int] = []
        firsts, done = [], 0
        for (start, end), group in groupby(enumerate(tokens), lambda pair: pair[1][:2]):
            places, same = zip(*group, strict=True)
            terms = [term for token in same for term in token.terms]
            words = " ".join(
                word
                for token in same
                for word in content_words(token.words, bool(token.terms), stop_words)[-1:]
            )
            if same[0].words[0].startswith(DENIED):
                self._denied.append(len(self._pieces))
            elif same[0].words[0].startswith(ANOTHERS):
                self._anothers.append(len(self._pieces))
            start = max(start, done)
            self._pieces.append(
                _Piece(
                    text[done:start],
                    text[start:end],
                    spelled_out(words),
                    terms[0] if terms else "",
                    sorted({name for term in terms for name in kb.types_of(term)}),
                )
            )
            firsts.append(places[0])
            done = max(end, done)
        self._rest = text[done:]
        self._scores = np.add.reduceat(scores, firsts) if firsts else scores  # pieces x facets

    def view(self, stress: Floats) -> View:
        """Each piece ends with its attention, in which the facets count by their `stress`."""
        attention = self._scores @ stress
        weights = (attention / (attention.max(initial=0) or 1)).tolist()
        pairs = zip(self._pieces, weights, strict=True)
        return {
            "tokens": [[*piece, round(weight, 2)] for piece, weight in pairs],
            "rest": self._rest,
            "denied": self._denied,  # places in `tokens`
            "other_person": self._anothers,
        }


class Explorer:
    """Tags travel as text, which is how an address holds them."""

    def __init__(self, docs: FacetDoc2Vec) -> None:
        self._docs = docs
        self._index = index_of(docs)
        self._lock = threading.Lock()
        store = self._index.store
        self._tags = list(map(str, store.tags))
        self._row_of = {self._tags[row]: row for row in store.live_rows.tolist()}
        self._labels = {
            row: "\n".join(
                [tag, *map(str, docs.tags_of(store.tags[row])), self._title(row)]
            ).casefold()
            for tag, row in self._row_of.items()
        }
        filled = np.flatnonzero(store.is_live & ~store.each(lambda encoded: encoded.is_empty))
        filled = filled if len(filled) else store.live_rows  # the others may have been removed
        self._mapped = np.sort(np.random.default_rng(0).permutation(filled)[:MAX_MAPPED])
        self._weights = docs.weights
        # A slider changes none of these.
        self._comparison = lru_cache(4)(self._compare)
        self._marked = lru_cache(256)(self._mark)
        self._plane = lru_cache(64)(self._fit_plane)
        self._first = self._tags[self._mapped[0]]
        self._first_view = self._search(self._first, "", None)  # every visit starts with it
        self.nearest("", "warm 热", None)
        self.map("", "", "", [])

    def about(self) -> View:
        return {
            "weights": list(self._weights.items()),
            "types": list(self._docs.kb.types),  # the facets but `text`, which not every index has
            "keywords": list(self._index.indexer.parts[len(self._weights) :]),
            "documents": len(self._row_of),
            "encoder": self._index.settings.encoder,
            "first": self._first,
        }

    def choices(self, text: str) -> list[View]:
        """Documents whose tags or start hold `text`."""
        wanted = " ".join(text.casefold().split())
        rows = (row for row, label in self._labels.items() if wanted in label)
        exact = [self._row_of[text]] if text in self._row_of else []
        found = dict.fromkeys([*exact, *islice(rows, _N_CHOICES)])
        return [{"tag": self._tags[row], "title": self._title(row)} for row in found]

    def nearest(self, tag: str, text: str, weights: Weights) -> View:
        """The document `tag`, or else `text`, and its nearest documents."""
        if tag and tag == self._first and weights is None:
            return self._first_view
        return self._search(tag, text, weights)

    def map(self, facet: str, tag: str, text: str, hits: Sequence[str]) -> View:
        """A sample of the collection, the query and `hits`, on a facet's two main axes."""
        name = label_among("facet", facet, self._docs.facets) if facet else None
        mean, axes, places = self._plane(name)

        def place(rows: EncodedDocuments) -> list[list[float]]:
            return ((self._index.vectors(rows, name) - mean) @ axes.T).tolist()

        query = None
        if tag or text:
            comparison = self._comparison(self._query(tag, text))
            with self._lock:
                query = comparison.query
        return {
            "points": [
                [self._tags[row], self._title(row), *xy]
                for row, xy in zip(self._mapped, places.tolist(), strict=True)
            ],
            "query": place(query)[0] if query is not None and not query.is_empty[0] else None,
            "hits": place(self._take([self._row(hit) for hit in hits[:_N_HITS]])),
        }

    def _search(self, tag: str, text: str, weights: Weights) -> View:
        index, n_facets = self._index, len(self._docs.facets)
        comparison = self._comparison(self._query(tag, text))
        best = comparison.best(weights, _N_HITS)
        own = comparison.weights(weights)
        stress = abs(own[:n_facets])
        rows = np.array([row for row, _ in best], np.intp)
        shares = np.zeros((len(rows), len(own)))
        if best:
            for part, share in comparison.shares(weights, rows).items():
                shares[:, part] = share.weight * share.values
        theirs = self._take(rows).masses
        shared = self._shared_concepts(comparison, rows)
        hits = [
            self._passage(self._tags[row], index.text(row), theirs.take(np.array([rank])), stress)
            | {"similarity": score, "shares": shares[rank].tolist(), "shared": shared[rank]}
            for rank, (row, score) in enumerate(best)
        ]
        return {
            "query": self._passage(tag, comparison.text, comparison.masses, stress),
            "hits": hits,
            "weights": own.tolist(),
            "default_weights": (comparison.weights(None) if weights else own).tolist(),
            "note": "" if hits else comparison.why_nothing(),
        }

    def _take(self, rows: Sequence[int] | np.ndarray) -> EncodedDocuments:
        return self._index.store.take(np.array(rows, np.intp))

    def _title(self, row: int) -> str:
        return " ".join(self._index.text(row)[:_TITLE].split())

    def _row(self, tag: str) -> int:
        if tag in self._index.other_tags:
            return self._index.row_of(tag)
        if tag not in self._row_of:
            raise InputError(f"No document has the tag {tag[:_TITLE]!r}.")
        return self._row_of[tag]

    def _query(self, tag: str, text: str) -> Query:
        return (self._row(tag), "") if tag else (None, as_text(text))

    def _compare(self, query: Query) -> Comparison:
        comparison = Comparison(self._index, query[1], query[0])
        with self._lock:
            _ = comparison.tokenized
        return comparison

    def _fit_plane(self, facet: str | None) -> tuple[Floats, Floats, Floats]:
        vectors = self._index.vectors(self._take(self._mapped), facet)
        mean = vectors.mean(axis=0)
        found = randomized_svd(vectors - mean, 2, n_iter=4, random_state=0)[2]
        axes = np.pad(found, [(0, 2 - len(found)), (0, 0)])
        return mean, axes, (vectors - mean) @ axes.T

    def _mark(self, text: str) -> MarkedText:
        with self._lock:
            return MarkedText(self._index.indexer, text)

    def _passage(self, tag: str, text: str, masses: SparseRows, stress: Floats) -> View:
        shown = text[:MAX_SHOWN]
        return self._marked(shown).view(stress) | {
            "tag": tag,
            "n_hidden": len(text) - len(shown),
            "estimated": list(self._index.estimated_facets(masses)),
        }

    def _shared_concepts(self, comparison: Comparison, rows: Positions) -> list[list[View]]:
        """For each row, the concepts that both it and the query affirm, the rarest first."""
        index, encoder = self._index, self._index.indexer.encoder
        graph = encoder.graph
        nodes = comparison.tokenized.nodes.used_columns()
        nodes = nodes[np.argsort(-encoder.vocabulary.node_idf[nodes], kind="stable")]
        counts = index.store.counts(concept_keys(nodes.tolist()))
        are_shared = counts.transposed().take(rows).toarray() > 0

        def concept(node: int) -> View:
            own_types = [graph.types[facet] for facet in np.flatnonzero(graph.facets.row(node))]
            return {"concept": graph.id_of(node), "name": graph.names[node], "types": own_types}

        return [list(map(concept, nodes[is_shared].tolist())) for is_shared in are_shared]
