"""A collection with its vectors and keywords, which can change."""

import reprlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, Self

import numpy as np

from gensim_hmt.common.arrays import Floats
from gensim_hmt.common.checks import check_fields
from gensim_hmt.common.errors import InputError
from gensim_hmt.common.sparse import SparseRows
from gensim_hmt.facets.analysis.vocabulary import WordVectors
from gensim_hmt.facets.closed_form.encoder import MAX_SAMPLE
from gensim_hmt.facets.encoded import EncodedDocuments
from gensim_hmt.facets.forgetting import without_removed, words_with_vectors
from gensim_hmt.facets.indexer import Indexer, Settings
from gensim_hmt.facets.paper.records import TrainedNetwork
from gensim_hmt.facets.store import DocumentStore
from gensim_hmt.facets.tags import OtherTags, Tag, UnknownTagError
from gensim_hmt.facets.weights import Weights, check_scheme
from gensim_hmt.terms.pretrained import PretrainedEncoder
from gensim_hmt.text.tokenizer import Tokenizer


@dataclass(frozen=True)
class Rules:
    """Saved with an index, so that new defaults leave its answers alone."""

    related_steps: int  # the most steps up from each of two related concepts
    related_distance: int  # and from both together
    refit_growth: int  # a collection is learned again at this many times its size,
    refit_below: int  # if it was learned from fewer documents than this
    # In a facet, estimates score below this and shared concepts above it.
    evidence_level: float
    passing_share: float  # a facet with less of a document's weight is only mentioned in passing
    # In a default search, a cosine of 1 is worth this much BM25+, up to `least_words` words.
    facet_worth: float
    least_words: int
    worth_growth: float  # for a longer one, it grows as this power of the length
    # The text facet then also compares with the best few matches, which stand for the query.
    n_feedback: int
    feedback_share: float
    feedback_decay: float  # the power of the length by which that share falls
    feedback_scale: float  # the BM25+ by which a match trails when it counts 1/e as much
    # Each of the best hits gains by the scores of those among them that are like it.
    n_neighbours: int
    neighbour_share: float
    neighbour_prior: float  # the weight of an imagined neighbour that adds nothing
    # The candidates. Those by meaning take a scan, which a collection of `many_documents` skips if
    # `n_neighbours` of them have a `good_match`.
    n_by_keywords: int
    n_by_meaning: int
    many_documents: int
    good_match: float  # as a share of the best

    def __post_init__(self) -> None:
        check_fields(self)


DEFAULT_RULES = Rules(
    related_steps=2,
    related_distance=3,
    refit_growth=2,
    refit_below=MAX_SAMPLE // 2,
    evidence_level=0.4,
    passing_share=0.1,
    facet_worth=6.0,
    least_words=3,
    worth_growth=1.1,
    n_feedback=10,
    feedback_share=0.6,
    feedback_decay=0.3,
    feedback_scale=1.6,
    n_neighbours=40,
    neighbour_share=1.8,
    neighbour_prior=0.3,
    n_by_keywords=200,
    n_by_meaning=100,
    many_documents=10_000,
    good_match=0.1,
)


@dataclass
class DocumentIndex:
    """All that a FacetDoc2Vec saves."""

    settings: Settings
    rules: Rules
    indexer: Indexer
    store: DocumentStore
    n_fitted: int  # how many documents the indexer learned from
    n_added: int  # ever, so that a removed document's number is not given out again
    # None if the indexer holds nothing of removed documents, or else their `words_with_vectors`.
    removed_words: set[str] | None = None
    other_tags: OtherTags = field(default_factory=OtherTags)

    @classmethod
    def fit(
        cls,
        texts: dict[Tag, str],
        tokenizer: Tokenizer,
        wv: WordVectors | None,
        pretrained: PretrainedEncoder | None,
        settings: Settings,
        progress: bool,
        network: TrainedNetwork | None = None,
    ) -> Self:
        """With a `network`, the paper's encoder is not trained."""
        in_order = list(texts.values())
        indexer, batch = Indexer.fit(
            in_order, tokenizer, wv, pretrained, settings, progress, network
        )
        store = DocumentStore(list(texts), in_order, batch)
        return cls(settings, DEFAULT_RULES, indexer, store, len(texts), len(texts))

    def add(self, added: dict[Tag, str], refit: bool | None, progress: bool) -> None:
        """Those whose tags are taken replace the old ones. If this fails, nothing has changed."""
        indexer, old = self.indexer, self.store.texts
        n_new = sum(tag not in old for tag in added)
        replaced = [old[tag] for tag in added if tag in old]
        noted = words_with_vectors(indexer, replaced)
        if refit is None:
            has_grown = len(old) + n_new >= self.rules.refit_growth * self.n_fitted
            was_small = self.n_fitted < self.rules.refit_below
            refit = has_grown and was_small and self.settings.encoder != "paper"
        if refit:
            texts = {tag: text for tag, text in old.items() if tag not in added} | added
            wv = indexer.encoder.vocabulary.word_vectors
            new = self.fit(
                texts, indexer.tokenizer, wv, indexer.pretrained, self.settings, progress
            )
            # Whoever holds the old dict sees this change too.
            old.clear()
            old.update(texts)
            new.store.texts = old
            self.rules, self.indexer, self.store = new.rules, new.indexer, new.store
            self.n_fitted = new.n_fitted
        elif added:
            self.store.add(added, indexer.index(list(added.values()), progress))
        self.n_added += n_new
        if replaced:
            self._note_removed(noted)

    def remove(self, tags: Sequence[Tag]) -> None:
        if tags:
            texts = [self.store.texts[tag] for tag in tags]
            self._note_removed(words_with_vectors(self.indexer, texts))
            self.store.remove(tags)
            self.other_tags.remove(tags)

    def indexer_to_save(self) -> Indexer:
        """Finding what only removed documents had takes a reading of the others, so it waits."""
        if self.removed_words is None:
            return self.indexer
        return without_removed(self.indexer, [*self.store.texts.values()], self.removed_words)

    def _note_removed(self, words: set[str]) -> None:
        if self.removed_words is None:
            self.removed_words = set()
        self.removed_words |= words

    def has_tag(self, tag: object) -> bool:
        is_tag = isinstance(tag, str | int | np.integer)
        return is_tag and (tag in self.store.row_of_tag or tag in self.other_tags)

    def rows_of(self, tag: Any) -> list[int]:
        """Of the documents that have the tag, in order."""
        row_of_tag = self.store.row_of_tag
        if not self.has_tag(tag):
            is_vector = isinstance(tag, list | tuple | np.ndarray)
            remedy = "For free text, use search, and for a word, wv."
            raise UnknownTagError(
                f"No document has the tag {reprlib.repr(tag)}; the tags start with "
                f"{list(islice(row_of_tag, 3))}. "
                + ("For a vector or several tags, use dv." if is_vector else remedy)
            )
        return sorted(row_of_tag[own] for own in self.other_tags.documents.get(tag, [tag]))

    def row_of(self, tag: Any) -> int:
        """Of the one document that has the tag."""
        first, *rest = self.rows_of(tag)
        if rest:
            raise InputError(
                f"{len(rest) + 1:,} documents share the tag {reprlib.repr(tag)}, and this takes a "
                f"document's own, such as {self.store.tags[first]!r}. In Python, "
                f"documents_with({reprlib.repr(tag)}) lists them."
            )
        return first

    def text(self, row: int) -> str:
        return self.store.text_of_row[row]

    def document(self, row: int) -> EncodedDocuments:
        return self.store.take(np.array([row]))

    def estimated_facets(self, masses: SparseRows) -> tuple[str, ...]:
        """From the `masses` of one text."""
        mentioned = set(masses.indices.tolist())
        types = self.indexer.encoder.graph.types
        return tuple(name for facet, name in enumerate(types) if facet not in mentioned)

    def scheme(self, weights: Weights) -> str:
        """The weighting that `weights` names, by default the one that the index was made with."""
        return self.settings.weighting if weights is None else check_scheme(weights)

    def default_weights(self, documents: EncodedDocuments) -> Floats:
        """documents x facets, by the weighting that the index was made with."""
        return self.indexer.weightings.weights(self.settings.weighting, documents.masses)

    def vectors(self, documents: EncodedDocuments, facet: str | None) -> Floats:
        """Of one facet, or of all end to end, each scaled by the root of its weight."""
        if facet is not None:
            return documents.vectors(self.indexer.facets.index(facet))
        layout, roots = documents.layout, np.sqrt(self.default_weights(documents))
        ends = np.cumsum(layout.widths + layout.backoff_width * np.array(layout.is_rare))
        whole = np.empty((len(documents), ends[-1]), np.float32)
        for number, part in enumerate(np.split(whole, ends[:-1], axis=1)):
            np.multiply(documents.vectors(number), roots[:, number, None], out=part)
        return whole
