"""An index as the explorer's page needs it: hits with shares, marked texts and a map."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import islice

import numpy as np
from sklearn.utils.extmath import randomized_svd

from gensim_hmt.common.arrays import Floats, Positions
from gensim_hmt.common.checks import label_among
from gensim_hmt.common.errors import InputError
from gensim_hmt.facets.analysis.highlights import Keyword, Match, Span
from gensim_hmt.facets.analysis.keywords import concept_keys
from gensim_hmt.facets.comparing import Comparison
from gensim_hmt.facets.documents import as_text
from gensim_hmt.facets.encoded import EncodedDocuments
from gensim_hmt.facets.marking import MarkedText, View, in_query, list_keywords
from gensim_hmt.facets.model import FacetDoc2Vec, index_of
from gensim_hmt.facets.passages import MAX_SECTION, Passages, cut_before, opening, sections_of
from gensim_hmt.facets.weights import Weights
from gensim_hmt.text.mentions import Token

Query = tuple[int | None, str]  # a document's row, or else free text

MAX_SHOWN = 5000  # characters of a text in one answer
MAX_MAPPED = 2000
_N_HITS, _N_CHOICES, _TITLE = 10, 20, 90
_PASSAGE = 360  # columns


class Explorer:
    """Tags travel as text, which is how an address holds them. No search waits for another."""

    def __init__(self, docs: FacetDoc2Vec) -> None:
        self._docs = docs
        self._index = index_of(docs)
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
        self._passages = lru_cache(4)(self._find_passages)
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

    def read_on(self, tag: str, text: str, weights: Weights, hit: str, start: int) -> View:
        """Part of a search's `hit`, or else of its query, from `start`. The view tells its end."""
        query = self._query(tag, text)
        comparison = self._comparison(query)
        whole = self._index.text(self._row(hit)) if hit else comparison.text
        if not 0 <= start < len(whole):
            raise InputError(f"start must be below the text's length, {len(whole)}, not {start}.")
        own = comparison.weights(weights)
        section, span = _part_from(whole, start)
        matches: list[Match] = []
        keywords: list[Keyword] = []
        if own[-1]:
            passages = self._passages(query)
            keywords = passages.highlighter.keywords
            if hit:
                matches = passages.matches(whole, section)
            else:
                rows = [row for row, _ in comparison.best(weights, _N_HITS)]
                in_hits = {n for row in rows for n in passages.best(row, _PASSAGE).keywords}
                matches = in_query(in_hits, keywords)
        return self._view(whole, section, span, own, matches, keywords)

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

    def _search(self, tag: str, text: str, weights: Weights) -> View:
        index, query = self._index, self._query(tag, text)
        comparison = self._comparison(query)
        best = comparison.best(weights, _N_HITS)
        own = comparison.weights(weights)
        rows = np.array([row for row, _ in best], np.intp)
        shares = np.zeros((len(rows), len(own)))
        if best:
            for part, share in comparison.shares(weights, rows).items():
                shares[:, part] = share.weight * share.values
        theirs = self._take(rows).masses
        shared = self._shared_concepts(comparison, rows)
        # A typed query chooses the passage even where its keywords do not count, and go unmarked.
        passages = self._passages(query) if own[-1] or not tag else None
        keywords = passages.highlighter.keywords if passages else []
        hits, in_hits = [], set[int]()
        for rank, (row, score) in enumerate(best):
            whole = index.text(row)
            passage = passages.best(row, _PASSAGE) if passages else opening(whole, _PASSAGE)
            if not own[-1]:
                passage = replace(passage, matches=[], keywords=set())
            in_hits |= passage.keywords
            span = passage.start, passage.end
            facts = {
                "tag": self._tags[row],
                "title": self._title(row),
                "similarity": score,
                "shares": shares[rank].tolist(),
                "shared": shared[rank],
                "named": self._named(whole[slice(*passage.section)], own),
                "estimated": list(index.estimated_facets(theirs.take(np.array([rank])))),
                "keywords": list_keywords(passage, passages, whole) if passages else [],
            }
            view = self._view(whole, passage.section, span, own, passage.matches, keywords)
            hits.append(facts | view)
        section, span = _part_from(comparison.text, 0)
        asked = self._view(
            comparison.text, section, span, own, in_query(in_hits, keywords), keywords
        )
        estimated = list(index.estimated_facets(comparison.masses))
        return {
            "query": asked | {"tag": tag, "estimated": estimated},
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
        return Comparison(self._index, query[1], query[0])

    def _find_passages(self, query: Query) -> Passages:
        return Passages(self._index, self._comparison(query), self._tokens)

    def _tokens(self, text: str) -> list[Token]:
        if len(text) > MAX_SECTION:  # a query, which is too long to keep
            return self._index.indexer.reader.read([text])[0]
        return self._marked(text).tokens

    def _fit_plane(self, facet: str | None) -> tuple[Floats, Floats, Floats]:
        vectors = self._index.vectors(self._take(self._mapped), facet)
        mean = vectors.mean(axis=0)
        found = randomized_svd(vectors - mean, 2, n_iter=4, random_state=0)[2]
        axes = np.pad(found, [(0, 2 - len(found)), (0, 0)])
        return mean, axes, (vectors - mean) @ axes.T

    def _mark(self, text: str) -> MarkedText:
        return MarkedText(self._index.indexer, text)

    def _view(
        self,
        text: str,
        section: Span,
        span: Span,
        weights: Floats,
        matches: list[Match],
        keywords: list[Keyword],
    ) -> View:
        """Of `span`. All of its section is read, since a denial's cue may lie outside the span."""
        offset = section[0]
        moved = (Match(m.start - offset, m.end - offset, m.keyword, m.kind) for m in matches)
        marked = self._marked(text[slice(*section)])
        view = marked.view((span[0] - offset, span[1] - offset), abs(weights[:-1]), moved, keywords)
        places = {"start": view["start"] + offset, "end": view["end"] + offset}
        return view | places | {"length": len(text)}

    def _named(self, section: str, weights: Floats) -> dict[str, list[str]]:
        """For each type with a negative weight, the concepts that `section` mentions most."""
        graph = self._index.indexer.encoder.graph
        facets = np.flatnonzero(weights[: len(graph.types)] < 0).tolist()
        if not facets:
            return {}
        counts = Counter(n for token in self._tokens(section) for n in graph.nodes_of(token.terms))
        nodes = np.array([node for node, _ in counts.most_common()], np.intp)
        return {
            graph.types[facet]: [graph.names[n] for n in nodes[graph.members(facet)[nodes] > 0]]
            for facet in facets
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


def _part_from(text: str, start: int) -> tuple[Span, Span]:
    """The section that `start` is in, and as much of it as one answer shows."""
    section = next(each for each in sections_of(text) if start < each[1] or each[1] == len(text))
    if section[1] - start <= MAX_SHOWN:
        return section, (start, section[1])
    return section, (start, cut_before(text, start + MAX_SHOWN, _PASSAGE))
