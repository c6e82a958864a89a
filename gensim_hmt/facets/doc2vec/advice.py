"""What to do in place of those arguments and members of Doc2Vec that an index has no use for."""

from collections.abc import Collection, Iterable

from gensim_hmt.common.errors import InputError

_AT_ONCE = (
    "FacetDoc2Vec(documents) learns at once, with no build_vocab or train. "
    "Index more with add_documents(documents)."
)
_NO_NETWORK = "Leave out: the vectors are not trained by DM or DBOW."
_FOR_WORD_VECTORS = (
    "Leave out. For word vectors that are trained so, train an HMTWord2Vec and pass it as "
    "word_vectors=."
)
_EVERY_WORD = "Leave out: every word counts, by its rarity. To drop one, take it out of the texts."
_NO_EPOCHS = "Leave out: there is no training loop to watch. progress=True shows progress bars."
_NO_LOSS = "There is no training loop, and so no loss or learning rate."


def _by_name(advice: dict[str, str]) -> dict[str, str]:
    return {name: remedy for names, remedy in advice.items() for name in names.split()}


_ARGUMENTS = _by_name(
    {
        "dm dm_mean dm_concat dm_tag_count dbow_words cbow_mean sg null_word": _NO_NETWORK,
        "window shrink_windows alpha min_alpha hs negative ns_exponent": _FOR_WORD_VECTORS,
        "min_count max_vocab_size max_final_vocab sample trim_rule sorted_vocab": _EVERY_WORD,
        "callbacks compute_loss": _NO_EPOCHS,
        "workers batch_words": "Leave out: the index shares out its work by itself.",
        "hashfxn": "Leave out: seed= alone makes the index repeat.",
        "comment": "Leave out: an index keeps no comment.",
        "corpus_file": "Pass TaggedLineDocument(path) or read_documents(path) as the documents.",
        "sentences corpus_iterable": "Pass them as documents=.",
        "dv docvecs": "Leave out: the index makes its own dv.",
        "dv_mapfile": "Leave out. To keep the arrays on disk, save, and load with mmap='r'.",
        "size": "Write vector_size=.",
        "iter": "Leave out: only encoder='paper' has epochs, which epochs= sets.",
    }
)
_MEMBERS = _by_name(
    {
        "build_vocab build_vocab_from_freq scan_vocab prepare_vocab train": _AT_ONCE,
        "reset_from init_weights update_weights prepare_weights": _AT_ONCE,
        "corpus_count": "len(model) is the number of documents. There is no train to give it to.",
        "corpus_total_words": "model.texts has the texts, whose words you can count.",
        "epochs": "There is no train to give it to, and infer_vector needs none.",
        "alpha min_alpha get_latest_training_loss running_training_loss": _NO_LOSS,
        "dm dbow window min_count negative hs sample workers": "It has no such setting.",
        "save_word2vec_format": "Call it on model.dv for the tags, or on model.wv for the words.",
        "init_sims delete_temporary_training_data": "Leave it out: there is nothing to prepare.",
        "estimate_memory estimated_lookup_memory": "Index a sample, and measure that.",
        "predict_output_word score syn1 syn1neg": "That needs a trained Word2Vec or HMTWord2Vec.",
        "random": "Leave it out: infer_vector gives the same vector each time.",
    }
)

# These change nothing in what the caller gets, so they are accepted.
INFERENCE_OPTIONS = ("alpha", "min_alpha", "epochs")
SAVING_OPTIONS = ("separately", "sep_limit", "ignore", "pickle_protocol")


class NotAMemberError(InputError, AttributeError):
    """As it is an AttributeError, `hasattr` still says no."""


def check_options(function: str, names: Iterable[str], accepted: Collection[str]) -> None:
    for name in names:
        if name not in accepted:
            raise TypeError(f"{function}() got an unexpected keyword argument {name!r}")


def refuse_arguments(names: Collection[str], has_documents: bool) -> None:
    """One error tells all that has to change in a call that was written for Doc2Vec."""
    check_options("FacetDoc2Vec", names, _ARGUMENTS)
    names_of: dict[str, list[str]] = {}
    if not has_documents and not {"corpus_file", "sentences", "corpus_iterable"} & set(names):
        names_of[f"Give them now. {_AT_ONCE}"] = ["documents"]
    for name in names:
        names_of.setdefault(_ARGUMENTS[name], []).append(name)
    if names_of:
        lines = [f"\n  {', '.join(each)}: {remedy}" for remedy, each in names_of.items()]
        raise InputError("FacetDoc2Vec differs from Doc2Vec in these arguments." + "".join(lines))


def refuse_member(name: str) -> None:
    """If Doc2Vec has one of this name."""
    if name in _MEMBERS:
        raise NotAMemberError(f"FacetDoc2Vec has no {name}, unlike Doc2Vec. {_MEMBERS[name]}")
