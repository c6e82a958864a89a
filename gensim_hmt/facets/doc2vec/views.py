"""An index's `dv`, facets and `wv`: KeyedVectors that are saved and pickled as gensim's own."""

import copyreg
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from gensim.models import KeyedVectors

from gensim_hmt.common.arrays import Floats
from gensim_hmt.facets.doc2vec.groups import Groups
from gensim_hmt.facets.index import DocumentIndex
from gensim_hmt.facets.tags import Tag


class View(KeyedVectors):
    @classmethod
    def of(cls, keys: Sequence[Tag], vectors: Floats) -> Self:
        """`vectors` are unit rows, or zeros."""
        view = cls(vectors.shape[1])
        view.index_to_key = list(keys)
        view.key_to_index = {key: row for row, key in enumerate(keys)}
        view.vectors = vectors
        # gensim divides by these, and would make NaN of an empty document.
        view.norms = np.ones(len(vectors), np.float32)
        return view

    def __reduce_ex__(self, protocol: Any) -> tuple[Any, ...]:
        state = {name: value for name, value in vars(self).items() if not name.startswith("_")}
        return copyreg._reconstructor, (KeyedVectors, object, None), state  # type: ignore[attr-defined]


class NumberedView(View):
    """gensim reads a number that is no key as a position, which here is another tag's vector."""

    def get_index(self, key: Any, default: Any = None) -> Any:
        if (found := self.key_to_index.get(key, default)) is None:
            raise KeyError(f"Key '{key}' not present")
        return found


def tag_vectors(index: DocumentIndex, facet: str | None) -> KeyedVectors:
    """Of the tags that were given: the documents' own in order, and then the others."""
    store, others = index.store, index.other_tags
    keys, encoded = list(store.row_of_tag), store.live_encoded()
    is_given = [tag in others.of(tag) for tag in keys]
    if not all(is_given):
        encoded = encoded.take(np.flatnonzero(is_given))
        keys = [tag for tag in keys if tag in others.of(tag)]
    vectors = index.vectors(encoded, facet)
    if labels := others.in_order():
        groups, facets = Groups(index, labels), index.indexer.facets
        means = groups.whole_vectors() if facet is None else groups.vectors(facets.index(facet))
        vectors = np.vstack([vectors, means])
        keys += labels
    has_numbers = any(isinstance(key, int) for key in keys)
    return (NumberedView if has_numbers else View).of(keys, vectors)
