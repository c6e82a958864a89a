"""FacetDoc2Vec: documents compared by facet."""

import logging
import os
from collections.abc import Iterable, Mapping
from functools import partial
from pathlib import Path
from types import MappingProxyType
from typing import IO, TYPE_CHECKING, Any, Self, cast

import numpy as np

from gensim_hmt.common.archive import MapMode
from gensim_hmt.common.checks import label_among, listed, whole_number
from gensim_hmt.common.errors import InputError
from gensim_hmt.common.files import PathLike
from gensim_hmt.common.pickles import OpensOlderPickles
from gensim_hmt.facets import storage
from gensim_hmt.facets.analysis.vocabulary import WordVectors
from gensim_hmt.facets.comparing import Comparison, search_many
from gensim_hmt.facets.doc2vec import advice
from gensim_hmt.facets.doc2vec.groups import GroupComparison, Groups, comparison_of, vector_of
from gensim_hmt.facets.documents import (
    Documents,
    Text,
    as_queries,
    as_text,
    in_doc2vec_order,
    tagged_texts,
)
from gensim_hmt.facets.explanation import DocumentExplanation, explain
from gensim_hmt.facets.index import DocumentIndex
from gensim_hmt.facets.indexer import Settings
from gensim_hmt.facets.paper.encoder import require_torch
from gensim_hmt.facets.tags import Tag
from gensim_hmt.facets.weights import Weights, check_scheme
from gensim_hmt.knowledge.base import KnowledgeBase, Terminology, as_knowledge_base
from gensim_hmt.terms.pretrained import PretrainedEncoder
from gensim_hmt.text.mentions import DocumentMention
from gensim_hmt.text.tokenizer import Tokenizer

if TYPE_CHECKING:
    from gensim.models import KeyedVectors, Word2Vec

logger = logging.getLogger(__name__)

Hits = list[tuple[Tag, float]]

_ENCODERS = ("closed-form", "paper")
_EPOCHS = 12


class FacetDoc2Vec(OpensOlderPickles):
    """A vector for each document and facet. Similarity is a weighted sum of the facets' cosines.

    Parameters
    ----------
    documents
        Strings, which are tagged 0, 1, ...; TaggedDocuments, which may have several tags and
        share some; or a dict from tag to text.
    kb
        The terminology, or its path. Each of its types is a facet. Without one, the only facet
        is "text".
    word_vectors
        An HMTWord2Vec, or any KeyedVectors with the most frequent word first. Optional, but they
        help. A model and its `wv` serve about equally well.
    encoder
        "closed-form", which adds the facet "text" for all words, or "paper", which needs PyTorch.
        Or a pretrained sentence encoder, to help the closed form's "text" facet: its name on the
        Hugging Face hub, such as "sentence-transformers/all-MiniLM-L6-v2", or its folder.
    weighting
        "corpus-idf", "document-tfidf" or "uniform": the weights in `dv`, and of queries by default.
    vector_size
        The most dimensions of a facet: by default 128, and for the paper's encoder 512 in all.
    epochs
        The most epochs of the paper's encoder, 12 by default. It stops when its validation loss
        does. The other encoders have no epochs.
    seed
        Makes the index repeat.
    progress
        Show progress bars when standard error is a terminal.

    Raises
    ------
    InputError
        From any method, for an argument that cannot be used. For those of Doc2Vec's arguments
        and members that do not apply, it says what to do instead.
    """

    def __init__(
        self,
        documents: Documents | None = None,
        *,
        kb: Terminology | None = None,
        word_vectors: "Word2Vec | KeyedVectors | None" = None,
        encoder: PathLike = "closed-form",
        weighting: str = "corpus-idf",
        vector_size: int | None = None,
        epochs: int | None = None,
        seed: int | None = 1,
        progress: bool = False,
        **doc2vec_arguments: Any,
    ) -> None:
        advice.refuse_arguments(doc2vec_arguments, has_documents=documents is not None)
        is_pretrained = encoder not in _ENCODERS
        if is_pretrained and not _may_be_pretrained(encoder):
            raise InputError(
                "encoder must be one of 'closed-form', 'paper', a folder, or an encoder's "
                f"full name such as 'sentence-transformers/all-MiniLM-L6-v2', not {encoder!r}."
            )
        settings = Settings(
            _ENCODERS[0] if is_pretrained else str(encoder),
            check_scheme(weighting),
            None if vector_size is None else whole_number("vector_size", vector_size, 2, 1024),
            _EPOCHS if epochs is None else whole_number("epochs", epochs),
            None if seed is None else whole_number("seed", seed, 0),
        )
        if encoder == "paper":
            if kb is None:
                raise InputError("The paper's encoder learns from a terminology. Give one as kb=.")
            require_torch()
        elif epochs is not None:
            logger.warning("epochs has no effect, since only the paper's encoder trains.")
        tokenizer = Tokenizer(KnowledgeBase() if kb is None else as_knowledge_base(kb))
        tagged = tagged_texts(documents)
        texts = in_doc2vec_order(tagged)
        wv = None
        if word_vectors is not None:
            wv = WordVectors.of(word_vectors)
        if not texts:
            raise InputError("There are no documents, or their iterator was already used up.")
        self._progress = progress
        pretrained = PretrainedEncoder(encoder) if is_pretrained else None
        self._adopt(DocumentIndex.fit(texts, tokenizer, wv, pretrained, settings, progress))
        self._index.other_tags.update(tagged.given)
        self._warn_of_empty(len(texts))

    def _adopt(self, index: DocumentIndex) -> None:
        self._index = index
        self._drop_views()

    def _drop_views(self) -> None:
        self._views: dict[str | None, KeyedVectors] = {}
        self._wv: KeyedVectors | None = None

    def _warn_of_empty(self, n_latest: int) -> None:
        store = self._index.store
        batch = store.batches[-1]
        is_empty = batch.encoded.is_empty & (batch.postings.lengths == 0)
        if len(empty := np.flatnonzero(is_empty[len(batch) - n_latest :])):
            logger.warning(
                "%d document(s) have no known word, so their vectors are zero and no search "
                "finds them. The first is %r.",
                len(empty),
                store.tags[empty[0] - n_latest],
            )

    def add_documents(
        self, documents: Documents, *, refit: bool | None = None, replace: bool = False
    ) -> None:
        """Index more documents. Strings are tagged by the number of documents before them.

        `refit` learns again from all documents, which changes every vector. By default that
        happens when a small collection has doubled since it was learned from. With `replace`, a
        document that you give a taken tag replaces the old one, and comes last. A TaggedDocument
        replaces its other tags too, and a dict only its text.
        """
        index = self._index
        taken = index.store.row_of_tag
        added = tagged_texts(documents, taken, index.other_tags, index.n_added, replace)
        if added.texts or refit:
            index.add(added.texts, refit, self._progress)
            index.other_tags.update(added.given)
            self._drop_views()
            self._warn_of_empty(len(added.texts))

    def remove_documents(self, tags: Iterable[Tag]) -> None:
        """Take these out. The others keep their tags and vectors, and one must be left.

        What is saved or pickled afterwards holds no word or tag that only removed documents had.
        To remove all that share a tag, pass `documents_with(tag)`.
        """
        rows = set(map(self._row, listed("tags", tags)))
        if len(rows) == len(self):
            raise InputError("That would remove every document. Make a new index instead.")
        self._index.remove([self._index.store.tags[row] for row in rows])
        self._drop_views()

    def tags_of(self, tag: Tag) -> tuple[Tag, ...]:
        """All the tags that the document was given."""
        return self._index.other_tags.of(self._index.store.tags[self._row(tag)])

    def documents_with(self, tag: Tag) -> list[Tag]:
        """The own tags of the documents that have this one, in order."""
        return [self._index.store.tags[row] for row in self._index.rows_of(tag)]

    @property
    def kb(self) -> KnowledgeBase:
        return self._index.indexer.encoder.graph.kb

    @property
    def facets(self) -> tuple[str, ...]:
        return self._index.indexer.facets

    @property
    def texts(self) -> Mapping[Tag, str]:
        """Each document's raw text by its own tag, in order."""
        return MappingProxyType(self._index.store.texts)

    @property
    def weights(self) -> dict[str, float]:
        """Each facet's weight in `dv`; for document-tfidf, its mean over the documents."""
        store = self._index.store
        weights = store.each(self._index.default_weights)[store.is_live]
        return dict(zip(self.facets, weights.mean(axis=0, dtype=float).tolist(), strict=True))

    @property
    def dv(self) -> "KeyedVectors":
        """A vector for each tag: the facets end to end, each scaled by the root of its weight."""
        return self._view(None)

    docvecs = dv

    @property
    def vector_size(self) -> int:
        """The width of `dv` and of `infer_vector`, which is not the argument of this name."""
        return len(self[next(iter(self._index.store.row_of_tag))])

    @property
    def wv(self) -> "KeyedVectors":
        """The documents' words and terms. It reads all the texts when it is first asked for."""
        from gensim_hmt.facets.doc2vec.words import word_vectors

        if self._wv is None:
            self._wv = word_vectors(self._index)
        return self._wv

    def facet(self, name: str) -> "KeyedVectors":
        """One facet's unit vectors, with the keys of `dv`."""
        return self._view(label_among("facet", name, self.facets))

    def infer_vector(
        self, text: Text | None = None, facet: str | None = None, **options: Any
    ) -> np.ndarray:
        """A text's vector as in `dv` or `facet`. It repeats, and is zero if no word is known.

        It is exact, so Doc2Vec's `alpha`, `min_alpha` and `epochs` are accepted and not needed.
        """
        text = options.pop("doc_words", text)  # Doc2Vec's name for it
        advice.check_options("infer_vector", options, advice.INFERENCE_OPTIONS)
        name = None if facet is None else label_among("facet", facet, self.facets)
        return self._index.vectors(self._query(text).query, name)[0]

    def most_similar(self, tag: Tag, weights: Weights = None, topn: int = 10) -> Hits:
        """The (tag, similarity) of the other documents that are most like this one.

        `weights` maps facets, and "keywords", to numbers. They may be negative, and the others are
        left at 0. It may also name another weighting. For a tag that documents share, they are
        among the hits.
        """
        return self._rank(comparison_of(self._index, tag), weights, topn)

    def search(self, text: Text, weights: Weights = None, topn: int = 10) -> Hits:
        """`most_similar` for any text. By default its keywords count too, by BM25.

        If it is empty or has no known word, it finds nothing and logs a warning that says so.
        """
        return self._rank(self._query(text), weights, topn)

    def search_many(
        self,
        queries: Iterable[Text],
        weights: Weights = None,
        topn: int = 10,
        *,
        workers: int | None = None,
    ) -> list[Hits]:
        """`search` for each query, several times quicker, on `workers` threads or all cores."""
        texts = as_queries(queries)
        found = search_many(self._index, texts, weights, whole_number("topn", topn, 0), workers)
        if topn and (unanswered := [number for number, hits in enumerate(found) if not hits]):
            logger.warning(
                "%d of the %d queries found nothing. The first is queries[%d]: %s",
                len(unanswered),
                len(texts),
                unanswered[0],
                self._query(texts[unanswered[0]]).why_nothing(),
            )
        tags = self._index.store.tags
        return [[(tags[row], score) for row, score in hits] for hits in found]

    def similarity(self, first: Tag, second: Tag, weights: Weights = None) -> float:
        """Of two documents, or of tags that documents share."""
        if any(len(self._index.rows_of(tag)) > 1 for tag in (first, second)):
            other = Groups(self._index, [second])
            return GroupComparison(self._index, first).scores(other, weights).item()
        shares = self._document(first).shares(weights, np.array([self._row(second)]))
        return sum(share.weight.item() * share.values.item() for share in shares.values())

    def similarity_unseen_docs(self, doc_words1: Text, doc_words2: Text, **options: Any) -> float:
        """The cosine of two texts' `infer_vector`, as in Doc2Vec."""
        first, second = (self.infer_vector(text, **options) for text in (doc_words1, doc_words2))
        return float(first @ second)

    def estimated_facets(self, tag: Tag) -> tuple[str, ...]:
        """The facets in which the document affirms no concept, so that other words stand in."""
        return self._index.estimated_facets(comparison_of(self._index, tag).masses)

    def estimated_facets_of(self, text: Text) -> tuple[str, ...]:
        """`estimated_facets` for a query."""
        return self._index.estimated_facets(self._query(text).masses)

    def mentions(self, tag: Tag) -> list[DocumentMention]:
        return self._index.indexer.reader.mentions(self._index.text(self._row(tag)))

    def attention(self, tag: Tag, facet: str) -> list[tuple[int, int, float]]:
        """(start, end, weight) for each token that counts in `facet`. The weights sum to 1."""
        text = self._index.text(self._row(tag))
        return self._index.indexer.attention(text, label_among("facet", facet, self.facets))

    def explain(self, first: Tag, second: Tag, weights: Weights = None) -> DocumentExplanation:
        """Each facet's share of the similarity, with the shared and related concepts."""
        return explain(self._index, self._document(first), self._row(second), weights)

    def explain_search(self, text: Text, tag: Tag, weights: Weights = None) -> DocumentExplanation:
        """`explain` for a hit of `search`, with the keywords' share."""
        return explain(self._index, self._query(text), self._row(tag), weights)

    def save(self, path: PathLike | IO[bytes], **options: Any) -> None:
        """Write one file, with the texts, their tags, the terminology and the word vectors.

        gensim's `separately`, `sep_limit`, `ignore` and `pickle_protocol` have no effect.
        """
        advice.check_options("save", options, advice.SAVING_OPTIONS)
        storage.FORMAT.save(path, storage.take_apart(self._index))

    @classmethod
    def load(
        cls, path: PathLike | IO[bytes], mmap: MapMode = None, *, encoder: PathLike | None = None
    ) -> Self:
        """Open what `save` wrote. With mmap="r" the arrays stay on disk.

        `encoder` is the new place of a pretrained encoder that has moved.
        """
        docs = object.__new__(cls)
        docs._progress = False
        build = partial(storage.put_together, moved_to=encoder)
        docs._adopt(storage.FORMAT.load(path, build, mmap, encoder=encoder))
        return docs

    def __getstate__(self) -> dict[str, Any]:
        """A pickle holds a file's parts, so that it opens in later versions as that does."""
        state = {name: value for name, value in vars(self).items() if name not in ("_views", "_wv")}
        return state | {"_index": (storage.FORMAT.version, storage.take_apart(self._index))}

    def __setstate__(self, state: dict[str, Any]) -> None:
        if "_index" in state:
            version, parts = state.pop("_index")
        else:
            from gensim_hmt.legacy.indexes import unpickle

            version, parts = unpickle(state)
        vars(self).update(state)
        self._adopt(storage.put_together(storage.FORMAT.up_to_date(parts, version)))

    def __len__(self) -> int:
        return len(self._index.store)

    def __contains__(self, tag: object) -> bool:
        return self._index.has_tag(tag)

    def __getitem__(self, key: Tag | Iterable[Tag]) -> np.ndarray:
        """A tag's vector as in `dv`, or else a word's as in `wv`. A list gives a row for each."""
        if isinstance(key, list | tuple | np.ndarray):
            return _stacked([self[each] for each in key])
        if isinstance(key, str) and key not in self and key in self.wv:
            return np.asarray(self.wv[key])
        return vector_of(self._index, cast(Tag, key))

    if not TYPE_CHECKING:  # or a type checker would allow any name

        def __getattr__(self, name: str) -> Any:
            advice.refuse_member(name)
            return object.__getattribute__(self, name)

    def __repr__(self) -> str:
        facets = "1 facet" if len(self.facets) == 1 else f"{len(self.facets)} facets"
        return f"<{type(self).__name__}: {len(self):,} documents, {facets}>"

    def _row(self, tag: Any) -> int:
        return self._index.row_of(tag)

    def _view(self, facet: str | None) -> "KeyedVectors":
        from gensim_hmt.facets.doc2vec.views import tag_vectors

        if facet not in self._views:
            self._views[facet] = tag_vectors(self._index, facet)
        return self._views[facet]

    def _document(self, tag: Tag) -> Comparison:
        return Comparison(self._index, "", self._row(tag))

    def _query(self, text: Text) -> Comparison:
        return Comparison(self._index, as_text(text))

    def _rank(self, comparison: Comparison | GroupComparison, weights: Weights, topn: int) -> Hits:
        found = comparison.best(weights, whole_number("topn", topn, 0))
        if topn and not found:
            logger.warning("%s", comparison.why_nothing())
        return [(self._index.store.tags[row], score) for row, score in found]


def _may_be_pretrained(encoder: object) -> bool:
    """A bare word is more likely a slip than a model on the hub."""
    if isinstance(encoder, str):
        return "/" in encoder or Path(encoder).is_dir()
    return isinstance(encoder, os.PathLike)


def _stacked(vectors: list[np.ndarray]) -> np.ndarray:
    if len({len(vector) for vector in vectors}) != 1:
        raise InputError("Give a list of tags, or one of words, whose vectors differ in width.")
    return np.vstack(vectors)


def index_of(docs: FacetDoc2Vec) -> DocumentIndex:
    return docs._index


def text_of(docs: FacetDoc2Vec, tag: Tag) -> str:
    """`docs.texts[tag]`, without decoding the other texts of a saved index."""
    return docs._index.text(docs._row(tag))
