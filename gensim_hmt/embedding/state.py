"""The weights half of HMTWord2Vec: allocating V, U and W, and keeping `wv` in step with them."""

import copy
from typing import Any

import numpy as np
from gensim.models import KeyedVectors, Word2Vec

from gensim_hmt.common.arrays import Floats
from gensim_hmt.common.errors import InputError
from gensim_hmt.common.memory import require_memory
from gensim_hmt.embedding.composing import Composer
from gensim_hmt.embedding.vocabulary import TermVocabulary
from gensim_hmt.embedding.warm_start import borrow_vectors, check_donor
from gensim_hmt.embedding.weights import Weights, fingerprint_rows

_Snapshot = tuple[dict[str, Any], Floats]


class WeightedModel(TermVocabulary):
    """`wv.vectors` is derived from the weights, yet users may write to it, as in gensim.

    So each row's fingerprint is noted when it is derived. A row that differs later was edited,
    and becomes that word's row of V.
    """

    vector_mode: str
    layer1_size: int
    loss_history: list[dict[str, float]]
    syn1neg: Floats
    _types: tuple[str, ...]
    _initial_vectors: KeyedVectors | None

    def init_weights(self) -> None:
        """Start afresh, with random input vectors and zeros elsewhere."""
        self._require_memory()
        n_types = len(self._types)
        self.wv.vectors = np.zeros((0, self.vector_size), np.float32)
        super().init_weights()
        self._inputs: Floats = self.wv.vectors.copy()
        self._head = np.zeros((n_types, self.vector_size + 1), np.float32)
        self._positive_weights = np.ones(n_types, np.float32)
        self._fingerprints = fingerprint_rows(self.wv.vectors)
        self.loss_history = []
        self.train_count = 0
        if self._initial_vectors is not None:
            donor, self._initial_vectors = self._initial_vectors, None
            self.start_from(donor)

    def update_weights(self) -> None:
        """Add rows for the vocabulary's new words, unlocked."""
        n_before = len(self._inputs)
        super().update_weights()
        added = self.wv.vectors[n_before:]
        self._inputs = np.vstack([self._inputs, added])
        self._fingerprints = np.concatenate([self._fingerprints, fingerprint_rows(added)])
        locks = np.ravel(self.wv.vectors_lockf)
        if len(locks) == n_before or (len(locks) == 1 and locks[0] != 1):
            old = np.broadcast_to(locks, n_before)
            self.wv.vectors_lockf = np.concatenate([old, np.ones(len(added))], dtype=np.float32)

    def start_from(self, vectors: KeyedVectors, lock: bool = False) -> int:
        """Set each word's vector to the one in `vectors`, if any, and return how many were found.

        With `lock`, training leaves those rows exactly as they are. Raises InputError if the
        sizes differ or no word is shared.
        """
        self._require_vocabulary()
        check_donor(vectors, self.vector_size)
        rows, borrowed = borrow_vectors(vectors, self.wv.index_to_key)
        if lock:
            self.wv.vectors_lockf = self._read_locks()
            self.wv.vectors_lockf[rows] = 0
        # Copies, since a mapped model's arrays are read-only.
        self._inputs, self.wv.vectors = np.array(self._inputs), np.array(self.wv.vectors)
        self._fingerprints = np.array(self._fingerprints)
        self._inputs[rows] = self.wv.vectors[rows] = borrowed
        self._fingerprints[rows] = fingerprint_rows(borrowed)
        self.wv.norms = None
        return len(rows)

    def reset_from(self, other_model: Word2Vec) -> None:
        """Take a copy of another model's vocabulary, and start the weights afresh."""
        if not len(other_model.wv):
            raise InputError("The other model has no vocabulary to borrow.")
        self.wv = KeyedVectors(self.vector_size)
        for name in ("index_to_key", "key_to_index", "expandos"):
            setattr(self.wv, name, copy.deepcopy(getattr(other_model.wv, name)))
        self.wv.vectors_lockf = np.ones(1, np.float32)
        self.corpus_count = other_model.corpus_count
        self.corpus_total_words = other_model.corpus_total_words
        self.init_weights()

    def estimate_memory(
        self, vocab_size: int | None = None, report: dict[str, int] | None = None
    ) -> dict[str, int]:
        """As in gensim, plus V, U and the copies that training holds, in bytes."""
        n_words, d = vocab_size or len(self.wv), self.vector_size
        ours = {
            "input_vectors": 4 * n_words * d,
            "type_head": 4 * len(self._types) * (d + 1),
            "training_copies": 4 * n_words * (2 * d + self.layer1_size),
        }
        return dict(super().estimate_memory(vocab_size, (report or {}) | ours))

    def _require_memory(self) -> None:
        require_memory(
            self.estimate_memory()["total"],
            f"Training {len(self.wv):,} words at {self.vector_size:,} dimensions",
            "Raise min_count, or lower vector_size.",
        )

    def _require_vocabulary(self) -> None:
        if not len(self.wv):
            raise InputError("The model has no vocabulary yet. Call build_vocab first.")
        self._check_shapes()

    def _check_shapes(self) -> None:
        if not hasattr(self, "_inputs"):
            raise InputError("The vocabulary has no weights yet. Call build_vocab to make both.")
        n, d = len(self.wv), self.vector_size
        expected = {
            "wv.vectors": (self.wv.vectors, (n, d)),
            "the input vectors": (self._inputs, (n, d)),
            "syn1neg": (self.syn1neg, (n, self.layer1_size)),
            "the type head": (self._head, (len(self._types), d + 1)),
            "the class weights": (self._positive_weights, (len(self._types),)),
            "the row fingerprints": (self._fingerprints, (n,)),
            "the word counts": (self.wv.expandos.get("count"), (n,)),
        }
        for name, (array, shape) in expected.items():
            if np.shape(array) != shape:
                raise InputError(
                    f"The shape of {name} is {np.shape(array)}, but {n} words of size {d} need "
                    f"{shape}. Add words with build_vocab(update=True); wv.add_vectors belongs "
                    "on a copy of wv."
                )

    def _read_locks(self) -> Floats:
        """`wv.vectors_lockf` as a new array with one factor for each word."""
        locks = np.asarray(getattr(self.wv, "vectors_lockf", 1), np.float32).ravel()
        if len(locks) not in (1, len(self.wv)):
            raise InputError(
                f"wv.vectors_lockf has {len(locks)} entries. Give it 1, or one for each of the "
                f"{len(self.wv)} words."
            )
        if not (np.isfinite(locks) & (locks >= 0)).all():
            raise InputError("wv.vectors_lockf must hold finite numbers of at least 0.")
        return np.broadcast_to(locks, len(self.wv)).copy()

    def _weights(self) -> Weights:
        return Weights(self._inputs, self._head, self.syn1neg)

    def _open_weights(self) -> Weights:
        """Move to copies that the kernels can write. The model's arrays become views of them."""
        weights = self._weights().padded_copy()
        self._inputs = weights.inputs
        self._head = weights.head[:, : self.vector_size + 1]
        self.syn1neg = weights.outputs[:, : self.layer1_size]
        self._adopt_edits()
        return weights

    def _adopt_edits(self) -> None:
        self._check_shapes()
        current = fingerprint_rows(self.wv.vectors)
        edited = current != self._fingerprints
        self._inputs[edited] = self.wv.vectors[edited]
        self._fingerprints = current

    def _publish(self, locks: Floats, composer: Composer) -> None:
        vectors = self._weights().derive_vectors(self.vector_mode)
        if self.vector_mode == "composed":
            vectors = composer.compose(vectors)
        vectors[locks == 0] = self.wv.vectors[locks == 0]
        self.wv.vectors, self.wv.norms = vectors, None
        self._fingerprints = fingerprint_rows(vectors)

    def _snapshot(self) -> _Snapshot:
        """Enough to undo a training, which writes only to copies of the arrays."""
        return vars(self) | {"loss_history": list(self.loss_history)}, self.wv.vectors

    def _restore(self, snapshot: _Snapshot) -> None:
        self.__dict__.update(snapshot[0])
        self.wv.vectors, self.wv.norms = snapshot[1], None
