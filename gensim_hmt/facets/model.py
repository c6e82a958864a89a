"""FacetDoc2Vec: documents compared by facet."""

import logging
import reprlib
from collections.abc import Mapping
from dataclasses import asdict
from types import MappingProxyType
from typing import IO, Any, Self

import numpy as np
from gensim.models import KeyedVectors

from gensim_hmt.common.archive import MapMode, Parts
from gensim_hmt.common.arrays import Floats, is_filled
from gensim_hmt.common.checks import label_among, one_of, whole_number
from gensim_hmt.common.errors import InputError
from gensim_hmt.common.files import PathLike
from gensim_hmt.facets import storage
from gensim_hmt.facets.closed_form import MAX_SAMPLE
from gensim_hmt.facets.documents import Documents, Tag, Text, as_text, tagged_texts
from gensim_hmt.facets.explanation import (
    DocumentExplanation,
    FacetShare,
    find_mentioned,
    match_concepts,
)
from gensim_hmt.facets.index import Indexer, Rows, Settings
from gensim_hmt.facets.paper import torch_parts
from gensim_hmt.facets.vocabulary import WordVectors
from gensim_hmt.facets.weights import Weights, check_scheme, own_weights
from gensim_hmt.knowledge.base import KnowledgeBase, as_knowledge_base
from gensim_hmt.text.mentions import Mention
from gensim_hmt.text.tokenizer import Tokenizer, mention_reader

logger = logging.getLogger(__name__)

Hits = list[tuple[Tag, float]]


class FacetDoc2Vec:
    """A vector for each document and facet. Similarity is a weighted sum of the facets' cosines.

    Parameters
    ----------
    documents
        Strings, which are tagged 0, 1, ...; TaggedDocuments with one tag each; or a dict from tag
        to text.
    kb
        The terminology, or its path. Each of its types is a facet.
    word_vectors
        Any KeyedVectors, most frequent word first. Optional, but they help.
    encoder
        "closed-form", which adds the facet "text" for all words, or "paper", which needs PyTorch.
    weighting
        "corpus-idf", "document-tfidf" or "uniform": the weights in `dv`, and of queries by default.
    vector_size
        The most dimensions of a facet: by default 128, and for the paper's encoder 512 in all.
    epochs
        The most epochs of the paper's encoder, which stops when its validation loss does.
    seed
        Makes the index repeat.
    progress
        Show progress bars when standard error is a terminal.

    Raises
    ------
    InputError
        From any method, for an argument that cannot be used.
    """

    def __init__(
        self,
        documents: Documents,
        *,
        kb: KnowledgeBase | PathLike,
        word_vectors: KeyedVectors | None = None,
        encoder: str = "closed-form",
        weighting: str = "corpus-idf",
        vector_size: int | None = None,
        epochs: int = 12,
        seed: int | None = 1,
        progress: bool = False,
    ) -> None:
        self._settings = Settings(
            one_of("encoder", encoder, ("closed-form", "paper")),
            check_scheme(weighting),
            None if vector_size is None else whole_number("vector_size", vector_size, 2, 1024),
            whole_number("epochs", epochs),
            None if seed is None else whole_number("seed", seed, 0),
        )
        if encoder == "paper":
            torch_parts("network")
        tokenizer = Tokenizer(KnowledgeBase() if kb is None else as_knowledge_base(kb))
        texts = tagged_texts(documents, (), 0)
        wv = (
            None
            if word_vectors is None
            else WordVectors.of(word_vectors, mention_reader(tokenizer))
        )
        if not texts:
            raise InputError("There are no documents, or their iterator was already used up.")
        self._progress, self._n_fitted = progress, len(texts)
        self._adopt(texts, *Indexer.fit([*texts.values()], tokenizer, wv, self._settings, progress))
        self._warn_of_empty(0)

    def _adopt(self, texts: dict[Tag, str], indexer: Indexer, rows: Rows) -> None:
        self._texts, self._indexer, self._rows = texts, indexer, rows
        self._tags = list(texts)
        self._row_of = {tag: row for row, tag in enumerate(texts)}
        self._views: dict[str | None, KeyedVectors] = {}

    def _warn_of_empty(self, first_row: int) -> None:
        if len(empty := np.flatnonzero(self._rows.is_empty[first_row:])):
            logger.warning(
                "%d document(s) have no known word, so their vectors are zero and no search "
                "finds them. The first is %r.",
                len(empty),
                self._tags[first_row + empty[0]],
            )

    def add_documents(self, documents: Documents, *, refit: bool | None = None) -> None:
        """Index more documents. Strings are tagged by their position in the whole collection.

        `refit` learns again from all documents, which changes every vector. By default that
        happens when a small collection has doubled since it was learned from.
        """
        added = tagged_texts(documents, self._texts, len(self))
        texts, n_before = self._texts | added, len(self)
        if refit is None:
            refit = 2 * self._n_fitted <= len(texts) and self._n_fitted < MAX_SAMPLE // 2
            refit &= self._settings.encoder != "paper"
        if refit:
            wv = self._indexer.encoder.vocabulary.word_vectors
            tokenizer = self._indexer.tokenizer
            fitted = Indexer.fit([*texts.values()], tokenizer, wv, self._settings, self._progress)
            self._adopt(texts, *fitted)
            self._n_fitted = len(texts)
        elif added:
            rows = self._indexer.encode([*added.values()], self._progress)
            self._adopt(texts, self._indexer, self._rows.joined(rows))
        self._warn_of_empty(n_before)

    @property
    def kb(self) -> KnowledgeBase:
        return self._indexer.encoder.graph.kb

    @property
    def facets(self) -> tuple[str, ...]:
        return self._indexer.facets

    @property
    def texts(self) -> Mapping[Tag, str]:
        """Each document's raw text by its tag, in order."""
        return MappingProxyType(self._texts)

    @property
    def weights(self) -> dict[str, float]:
        """Each facet's weight in `dv`; for document-tfidf, its mean over the documents."""
        weights = self._indexer.schemes.weights(self._settings.weighting, self._rows.masses)
        return dict(zip(self.facets, weights.mean(axis=0, dtype=float).tolist(), strict=True))

    @property
    def dv(self) -> KeyedVectors:
        """Whole documents: the facets end to end, each scaled by the root of its weight."""
        return self._view(None)

    def facet(self, name: str) -> KeyedVectors:
        """One facet's unit vectors, in document order."""
        return self._view(label_among("facet", name, self.facets))

    def infer_vector(self, text: Text, facet: str | None = None) -> np.ndarray:
        """A text's vector as in `dv` or `facet`. It repeats, and is zero if no word is known."""
        name = None if facet is None else label_among("facet", facet, self.facets)
        return self._vectors(self._indexer.encode([as_text(text)]), name)[0]

    def most_similar(self, tag: Tag, weights: Weights = None, topn: int = 10) -> Hits:
        """The (tag, similarity) of the other documents that are most like this one.

        `weights` maps facets to numbers, which may be negative, and leaves the others at 0. It
        may also name another weighting.
        """
        row = self._row(tag)
        return self._rank(self._rows.take(slice(row, row + 1)), weights, topn, row)

    def search(self, text: Text, weights: Weights = None, topn: int = 10) -> Hits:
        """`most_similar` for any text. With no known word it finds nothing."""
        return self._rank(self._indexer.encode([as_text(text)]), weights, topn, None)

    def similarity(self, first: Tag, second: Tag, weights: Weights = None) -> float:
        factors, cosines = self._compare(self._row(first), self._row(second), weights)
        return float(factors @ cosines)

    def estimated_facets(self, tag: Tag) -> tuple[str, ...]:
        """The facets in which the document mentions no concept, so that other words stand in."""
        masses = self._rows.masses[self._row(tag), :-1]
        return tuple(name for name, mass in zip(self.kb.types, masses, strict=True) if not mass)

    def mentions(self, tag: Tag) -> list[Mention]:
        return self._indexer.tokenizer.mentions(self._texts[self._tags[self._row(tag)]])

    def attention(self, tag: Tag, facet: str) -> list[tuple[int, int, float]]:
        """(start, end, weight) for each token that counts in `facet`. The weights sum to 1."""
        text = self._texts[self._tags[self._row(tag)]]
        return self._indexer.attention(text, label_among("facet", facet, self.facets))

    def explain(self, first: Tag, second: Tag, weights: Weights = None) -> DocumentExplanation:
        """Each facet's share of the similarity, with the shared and related concepts."""
        rows = self._row(first), self._row(second)
        factors, cosines = self._compare(*rows, weights)
        encoder, read = self._indexer.encoder, mention_reader(self._indexer.tokenizer).read
        graph, estimated = encoder.graph, list(map(self.estimated_facets, (first, second)))
        found = [find_mentioned(read(self._texts[self._tags[row]]), graph) for row in rows]
        # Concepts with no type are shown under the text facet.
        members = [*graph.membership.T, ~is_filled(graph.membership)]
        shares = []
        for name, weight, cosine, member in zip(
            self.facets, factors, cosines, members, strict=False
        ):
            a, b = ({n: spans for n, spans in side.items() if member[n]} for side in found)
            flags = name in estimated[0], name in estimated[1]
            matches = match_concepts(a, b, graph, encoder.vocabulary.node_idf)
            figures = float(weight), float(cosine), float(weight * cosine)
            shares.append(FacetShare(name, *figures, flags, *matches))
        shares.sort(key=lambda share: -abs(share.share))
        return DocumentExplanation(first, second, float(factors @ cosines), tuple(shares))

    def save(self, path: PathLike | IO[bytes]) -> None:
        """Write one file, with the texts, the terminology and the word vectors."""
        parts = {
            "settings": asdict(self._settings),
            "n_fitted": self._n_fitted,
            "tags": self._tags,
            "texts": [*self._texts.values()],
        }
        storage.FORMAT.save(path, parts | storage.take_apart(self._indexer, self._rows))

    @classmethod
    def load(cls, path: PathLike | IO[bytes], mmap: MapMode = None) -> Self:
        """Open what `save` wrote. With mmap="r" the arrays stay on disk."""

        def build(parts: Parts) -> Any:
            docs = cls.__new__(cls)
            docs._settings = Settings(**parts["settings"])
            docs._progress, docs._n_fitted = False, parts["n_fitted"]
            texts = dict(zip(parts["tags"], parts["texts"], strict=True))
            docs._adopt(texts, *storage.put_together(parts))
            return docs

        return storage.FORMAT.load(path, build, mmap)

    def __len__(self) -> int:
        return len(self._tags)

    def __contains__(self, tag: object) -> bool:
        return isinstance(tag, str | int | np.integer) and tag in self._row_of

    def __getitem__(self, tag: Tag) -> np.ndarray:
        row = self._row(tag)
        return self._vectors(self._rows.take(slice(row, row + 1)), None)[0]

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {len(self):,} documents, {len(self.facets)} facets>"

    def _row(self, tag: Any) -> int:
        if tag not in self:
            raise InputError(
                f"No document has the tag {reprlib.repr(tag)}; the tags start with "
                f"{self._tags[:3]}. For free text, use search."
            )
        return self._row_of[tag]

    def _vectors(self, rows: Rows, facet: str | None) -> Floats:
        if facet is not None:
            return rows.vectors[self.facets.index(facet)]
        roots = np.sqrt(self._indexer.schemes.weights(self._settings.weighting, rows.masses))
        whole = np.hstack(rows.vectors)
        ends = np.cumsum([vectors.shape[1] for vectors in rows.vectors])
        for part, root in zip(np.split(whole, ends[:-1], axis=1), roots.T, strict=True):
            part *= root[:, None]
        return whole

    def _view(self, facet: str | None) -> KeyedVectors:
        if facet not in self._views:
            vectors = self._vectors(self._rows, facet)
            view = self._views[facet] = KeyedVectors(vectors.shape[1])
            view.index_to_key, view.key_to_index = list(self._tags), dict(self._row_of)
            view.vectors = vectors
            # gensim divides by these, and would make NaN of an empty document.
            view.norms = np.ones(len(vectors), np.float32)
        return self._views[facet]

    def _factors(self, query: Rows, others: Rows, weights: Weights) -> Floats:
        """others x facets: what each cosine with `query` is multiplied by."""
        if weights is None or isinstance(weights, str):
            scheme = self._settings.weighting if weights is None else check_scheme(weights)
            own, theirs = (self._indexer.schemes.weights(scheme, r.masses) for r in (query, others))
            return np.sqrt(own * theirs)
        shape = len(others.masses), len(self.facets)
        return np.broadcast_to(own_weights(weights, self.facets), shape)

    def _compare(self, first: int, second: int, weights: Weights) -> tuple[Floats, Floats]:
        a, b = (self._rows.take(slice(row, row + 1)) for row in (first, second))
        cosines = [x[0] @ y[0] for x, y in zip(a.vectors, b.vectors, strict=True)]
        return self._factors(a, b, weights)[0], np.array(cosines)

    def _rank(self, query: Rows, weights: Weights, topn: int, own_row: int | None) -> Hits:
        topn = whole_number("topn", topn, 0)
        factors = self._factors(query, self._rows, weights).T
        scores = np.zeros(len(self), np.float32)
        for factor, vectors, own in zip(factors, self._rows.vectors, query.vectors, strict=True):
            if factor.any():
                scores += factor * (vectors @ own[0])
        return self._best(scores, 0 if query.is_empty[0] else topn, own_row)

    def _best(self, scores: Floats, topn: int, own_row: int | None) -> Hits:
        rows = np.flatnonzero(~self._rows.is_empty)
        rows = rows[rows != own_row]
        if 0 < topn < len(rows):
            rows = rows[scores[rows] >= np.partition(scores[rows], -topn)[-topn]]
        best = rows[np.argsort(-scores[rows], kind="stable")[:topn]]
        return [(self._tags[row], float(scores[row])) for row in best]
