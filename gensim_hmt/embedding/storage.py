"""A model as the named parts of a saved file, and back. docs/files.md describes them."""

from collections import defaultdict
from dataclasses import asdict
from typing import TYPE_CHECKING, TypeVar

import numpy as np

from gensim_hmt.common.archive import Format, Parts
from gensim_hmt.embedding.settings import Settings
from gensim_hmt.knowledge.base import kb_from_json, kb_to_json
from gensim_hmt.text.tokenizer import restore_tokenizer, tokenizer_settings

if TYPE_CHECKING:
    from gensim_hmt.embedding.model import HMTWord2Vec

Model = TypeVar("Model", bound="HMTWord2Vec")

FORMAT = Format("model")

_PLAIN_ATTRIBUTES = (
    "cbow_mean",
    "comment",
    "compute_loss",
    "corpus_count",
    "corpus_total_words",
    "layer1_size",
    "loss_history",
    "min_alpha_yet_reached",
    "running_training_loss",
    "sorted_vocab",
    "total_train_time",
    "train_count",
)
_ARRAY_ATTRIBUTES = {
    "inputs": "_inputs",
    "head": "_head",
    "outputs": "syn1neg",
    "positive_weights": "_positive_weights",
    "fingerprints": "_fingerprints",
}


def take_apart(model: "HMTWord2Vec") -> Parts:
    _, random_words, *random_rest = model.random.get_state()
    text_kb = model.tokenizer.kb
    parts: Parts = {
        "settings": asdict(Settings.pick(model.__dict__)),
        "state": {name: _plain(getattr(model, name)) for name in _PLAIN_ATTRIBUTES},
        "random": [random_words.tolist(), *random_rest],
        "types": list(model._types),
        # Without a kb of its own, a model may still have its corpus's tokenizer.
        "has_kb": model.kb is not None,
        "kb": None if text_kb is None else kb_to_json(text_kb),
        "tokenizer": tokenizer_settings(),
        "raw_vocab": model.raw_vocab,
        "keys": model.wv.index_to_key,
    }
    if not len(model.wv):
        return parts
    model._check_shapes()
    model._read_locks()
    parts["vectors"] = model.wv.vectors
    parts["locks"] = np.asarray(model.wv.vectors_lockf, np.float32).ravel()
    parts |= {part: getattr(model, name) for part, name in _ARRAY_ATTRIBUTES.items()}
    parts["attributes"] = list(model.wv.expandos)
    for number, values in enumerate(model.wv.expandos.values()):
        parts[f"attribute{number}"] = values.tolist() if values.dtype.hasobject else values
    return parts


def put_together(cls: type[Model], parts: Parts) -> Model:
    from gensim_hmt.embedding.model import HMTWord2Vec

    # A subclass's constructor may want other arguments.
    model = cls.__new__(cls)
    HMTWord2Vec.__init__(model, **parts["settings"])
    kb = None if parts["kb"] is None else kb_from_json(parts["kb"])
    model.kb = kb if parts["has_kb"] else None
    model.tokenizer = restore_tokenizer(parts["tokenizer"], kb)
    model._types = tuple(parts["types"])
    model.__dict__.update({name: parts["state"][name] for name in _PLAIN_ATTRIBUTES})
    model.random.set_state(("MT19937", *parts["random"]))
    if parts["raw_vocab"] is not None:
        model.raw_vocab = defaultdict(int, parts["raw_vocab"])
    if not parts["keys"]:
        return model

    wv = model.wv
    wv.index_to_key = parts["keys"]
    wv.key_to_index = {key: row for row, key in enumerate(wv.index_to_key)}
    wv.vectors, wv.vectors_lockf = parts["vectors"], np.array(parts["locks"])
    for number, name in enumerate(parts["attributes"]):
        values = parts[f"attribute{number}"]
        is_array = isinstance(values, np.ndarray)
        wv.expandos[name] = np.array(values) if is_array else np.fromiter(values, object)
    model.__dict__.update({name: parts[part] for part, name in _ARRAY_ATTRIBUTES.items()})
    model._check_shapes()
    if model._types and (model.kb is None or model._types != model.kb.types):
        raise ValueError("the type head does not fit the knowledge base")
    return model


def _plain(value: object) -> object:
    return value.item() if isinstance(value, np.generic) else value
