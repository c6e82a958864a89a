"""A model saved after each epoch, with what it takes to go on from there."""

import hashlib
import json
import logging
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from gensim_hmt.common.archive import Parts
from gensim_hmt.common.arrays import Floats
from gensim_hmt.common.errors import HMTError, InputError
from gensim_hmt.common.files import PathLike, check_writable, remove_leftovers
from gensim_hmt.embedding import storage
from gensim_hmt.embedding.settings import Settings
from gensim_hmt.embedding.weights import fingerprint_rows
from gensim_hmt.knowledge.base import kb_to_json

if TYPE_CHECKING:
    from gensim_hmt.embedding.model import HMTWord2Vec

logger = logging.getLogger(__name__)


class Checkpoint:
    """The file is an ordinary model, with one more part that names the run."""

    def __init__(self, path: PathLike, resume: bool) -> None:
        check_writable(path)
        remove_leftovers(path)
        self._path, self._resume = Path(path), resume
        self._run: dict[str, object] = {}
        if resume and not self._path.exists():
            logger.warning("There is no checkpoint at %s, so training starts afresh.", path)
        elif not resume and self._path.exists():
            logger.warning("The checkpoint %s will be replaced. To use it, stop and resume.", path)

    def start(self, model: "HMTWord2Vec", settings: Settings, corpus_digest: str) -> int:
        """Put `model` in the saved state, if resuming, and return the epochs that are done."""
        terms = json.dumps(None if model.kb is None else kb_to_json(model.kb))
        self._run = {
            **{name: value for name, value in asdict(settings).items() if name != "workers"},
            "terminology": hashlib.sha256(terms.encode()).hexdigest(),
            "corpus": corpus_digest,
            "vocabulary": hashlib.sha256(json.dumps(model.wv.index_to_key).encode()).hexdigest(),
        }
        if not self._resume or not self._path.exists():
            return 0
        parts = storage.FORMAT.load(self._path, dict)
        self._compare(parts)
        model._inputs, model._head, model.syn1neg = parts["inputs"], parts["head"], parts["outputs"]
        model.wv.vectors, model.wv.vectors_lockf = parts["vectors"], parts["locks"]
        model._fingerprints, model.loss_history = (
            parts["fingerprints"],
            parts["state"]["loss_history"],
        )
        model.random.set_state(("MT19937", *parts["random"]))
        return int(parts["run"]["epochs_done"])

    def _compare(self, parts: Parts) -> None:
        if "run" not in parts:
            raise InputError(f"{self._path} is a finished model, and no checkpoint.")
        for name, value in self._run.items():
            if (saved := parts["run"].get(name)) != value:
                change = f"{name} was {saved!r} and is now {value!r}"
                if name in ("terminology", "corpus", "vocabulary"):
                    change = f"the {name} has changed"
                raise InputError(
                    f"Cannot resume from {self._path}: {change}. Undo that, or start afresh."
                )

    def save(self, model: "HMTWord2Vec", locks: Floats, epochs_done: int) -> None:
        """Its `wv` is left uncomposed, which would take longer than the saving."""
        vectors = model._weights().derive_vectors(model.vector_mode)
        np.copyto(vectors, model.wv.vectors, where=(locks == 0)[:, None])
        own = {"vectors": vectors, "fingerprints": fingerprint_rows(vectors)}
        run = self._run | {"epochs_done": epochs_done}
        try:
            storage.FORMAT.save(self._path, storage.take_apart(model) | own | {"run": run})
        except OSError as error:
            raise HMTError(
                f"Cannot write the checkpoint {self._path}: {error.strerror or error}. Any "
                "earlier one is whole, so make room and resume."
            ) from error
