"""HMTWord2Vec: skip-gram that also learns from a terminology's types and synonyms."""

import copy
import logging
import time
from collections.abc import Callable, Iterable
from dataclasses import asdict
from typing import IO, Any, NoReturn, Self

import numpy as np
from gensim.models import KeyedVectors
from gensim.models.callbacks import CallbackAny2Vec
from scipy.special import expit, softmax

from gensim_hmt.common.archive import MapMode
from gensim_hmt.common.arrays import Floats
from gensim_hmt.common.checks import whole_number
from gensim_hmt.common.errors import DivergenceError, InputError
from gensim_hmt.common.files import PathLike
from gensim_hmt.common.progress import progress_bar
from gensim_hmt.embedding import storage
from gensim_hmt.embedding.checkpoints import Checkpoint
from gensim_hmt.embedding.composing import Composer
from gensim_hmt.embedding.encoded import EncodedCorpus
from gensim_hmt.embedding.links import Coverage, Links
from gensim_hmt.embedding.sampling import Sampler
from gensim_hmt.embedding.settings import (
    FAST_SETTINGS,
    MAX_TYPES,
    PAPER_SETTINGS,
    Settings,
    refuse_other_architectures,
)
from gensim_hmt.embedding.sources import Sentences
from gensim_hmt.embedding.state import WeightedModel
from gensim_hmt.embedding.trainer import Trainer
from gensim_hmt.embedding.vocabulary import TrimRule
from gensim_hmt.embedding.warm_start import check_donor
from gensim_hmt.knowledge.base import KnowledgeBase, as_knowledge_base
from gensim_hmt.text.corpus import TokenizedCorpus
from gensim_hmt.text.tokenizer import Tokenizer

logger = logging.getLogger(__name__)


class HMTWord2Vec(WeightedModel):
    """A gensim `Word2Vec` trained by the hierarchical multi-task method.

    The arguments before `kb` are gensim's, in its order, some with other defaults. `workers=-1`
    uses all cores. The loss is always computed. Only `sg=1`, `hs=0` and `negative>0` can work.

    Parameters
    ----------
    kb
        A KnowledgeBase or its path. Without one, this is plain skip-gram.
    type_weight
        Scales the type objective; 0 leaves the type head out.
    join_types
        Whether the word head sees the type probabilities beside the word's vector.
    synonym_weight
        How strongly known synonyms are pulled together.
    successive_weight
        How strongly each pass is held near the weights that the other pass left.
    alternate
        False learns both objectives in one sweep, with no successive regulariser.
    schedule
        "linear" decay from `alpha` to `min_alpha`, or "halving" after each fifth of the training.
    block_size
        How many neighbouring windows share their negatives. More is faster and coarser.
    vector_mode
        What `wv` holds: "input" (V), "centered" (V less its mean), "blended" (centred V and W,
        each at unit length, added) or "composed" (that, with the terms' spelling and a map learned
        from the synonyms). By default "composed" with a `kb` and "input" without.
    term_min_count
        A term this frequent gets a vector even below `min_count`. None treats terms as words.
    initial_vectors
        KeyedVectors to start from; see `start_from`.
    checkpoint
        A file to save the model to after each epoch of this call.
    resume
        Go on from `checkpoint`, which a call with the same corpus, `kb` and settings left.
    progress
        Show progress bars when standard error is a terminal.

    Attributes
    ----------
    loss_history
        For each epoch so far, the mean loss a word of "types", "words", "synonyms" and
        "successive".

    Raises
    ------
    InputError
        For a setting or corpus that cannot be used.
    DivergenceError
        If the weights grow without bound.
    """

    def __init__(
        self,
        sentences: Sentences | None = None,
        corpus_file: PathLike | None = None,
        vector_size: int = 200,
        alpha: float = 0.05,
        window: int = 10,
        min_count: int = 5,
        max_vocab_size: int | None = None,
        sample: float = 1e-4,
        seed: int | None = 1,
        workers: int = -1,
        min_alpha: float = 0.0001,
        sg: int = 1,
        hs: int = 0,
        negative: int = 5,
        ns_exponent: float = 0.75,
        cbow_mean: int = 1,
        hashfxn: Callable[[str], int] = hash,
        epochs: int = 10,
        null_word: int = 0,
        trim_rule: TrimRule | None = None,
        sorted_vocab: int = 1,
        batch_words: int = 10000,
        compute_loss: bool = False,
        callbacks: Iterable[CallbackAny2Vec] = (),
        comment: str | None = None,
        max_final_vocab: int | None = None,
        shrink_windows: bool = True,
        *,
        kb: KnowledgeBase | PathLike | None = None,
        type_weight: float = 0.1,
        join_types: bool = True,
        synonym_weight: float = 0.05,
        successive_weight: float = 0.05,
        alternate: bool = True,
        schedule: str = "linear",
        block_size: int = 4,
        vector_mode: str | None = None,
        term_min_count: int | None = 1,
        initial_vectors: KeyedVectors | None = None,
        checkpoint: PathLike | None = None,
        resume: bool = False,
        progress: bool = False,
    ) -> None:
        if vector_mode is None:
            vector_mode = "input" if kb is None else "composed"
        settings = Settings.pick(locals())
        refuse_other_architectures(sg, hs)
        if null_word:
            raise InputError("null_word cannot work: only Doc2Vec's concatenation uses it.")
        if initial_vectors is not None:
            check_donor(initial_vectors, settings.vector_size)

        if resume and checkpoint is None:
            raise InputError("resume needs the file to resume from. Give checkpoint too.")
        if checkpoint is not None and sentences is None and corpus_file is None:
            raise InputError("checkpoint needs the corpus in the same call.")
        saver = None if checkpoint is None else Checkpoint(checkpoint, resume)

        self.kb = as_knowledge_base(kb)
        self.tokenizer = choose_tokenizer(sentences, self.kb)
        self._types = self.kb.types if self.kb is not None and settings.type_weight else ()
        if len(self._types) > MAX_TYPES:
            raise InputError(
                f"The knowledge base has {len(self._types):,} types, and the type head takes at "
                f"most {MAX_TYPES:,}. Group them, or pass type_weight=0."
            )
        self.layer1_size = settings.vector_size + (len(self._types) if join_types else 0)
        self.progress = bool(progress)
        self._initial_vectors = initial_vectors
        self.loss_history: list[dict[str, float]] = []
        super().__init__(
            vector_size=settings.vector_size,
            seed=settings.seed,
            sg=1,
            cbow_mean=cbow_mean,
            hashfxn=hashfxn,
            sorted_vocab=sorted_vocab,
            compute_loss=compute_loss,
            comment=comment,
        )
        self.__dict__.update(asdict(settings))

        if sentences is None and corpus_file is None:
            if trim_rule or callbacks:
                logger.warning("With no corpus, trim_rule and callbacks are not used or kept.")
            return
        self.build_vocab(sentences, corpus_file, trim_rule=trim_rule)
        # Even a list cannot have changed since it was counted, so its encoding still holds.
        corpus = self._encoded[0] if self._encoded else self._read(sentences, corpus_file)
        self._train(corpus, settings, tuple(callbacks or ()), saver)

    @classmethod
    def with_paper_settings(cls, sentences: Sentences | None = None, **arguments: Any) -> Self:
        """The constructor, with the paper's settings as its defaults."""
        return cls(sentences, **(PAPER_SETTINGS | arguments))

    @classmethod
    def with_fast_settings(cls, sentences: Sentences | None = None, **arguments: Any) -> Self:
        """The constructor, with defaults that give up some quality to train much sooner."""
        return cls(sentences, **(FAST_SETTINGS | arguments))

    def train(
        self,
        corpus_iterable: Sentences | None = None,
        corpus_file: PathLike | None = None,
        total_examples: int | None = None,
        total_words: int | None = None,
        epochs: int | None = None,
        start_alpha: float | None = None,
        end_alpha: float | None = None,
        word_count: int = 0,
        queue_factor: int = 2,
        report_delay: float = 1.0,
        compute_loss: bool = False,
        callbacks: Iterable[CallbackAny2Vec] = (),
    ) -> tuple[int, int]:
        """Train further, and return the numbers of words trained on and read, over all epochs.

        The corpus is counted as it is read, so the totals are not needed. As in gensim, `epochs`,
        `start_alpha` and `end_alpha` replace the model's own settings.
        """
        changes = {"epochs": epochs, "alpha": start_alpha, "min_alpha": end_alpha}
        changes = {name: value for name, value in changes.items() if value is not None}
        settings = Settings.pick(vars(self) | changes)
        refuse_other_architectures(self.sg, self.hs)
        self._require_vocabulary()
        corpus = self._read(corpus_iterable, corpus_file)
        return self._train(corpus, settings, tuple(callbacks or ()))

    def _read(self, sentences: Sentences | None, corpus_file: PathLike | None) -> EncodedCorpus:
        known = self.wv.key_to_index if self.max_vocab_size else None
        return self._encode(self._source(sentences, corpus_file), known)

    def _train(
        self,
        corpus: EncodedCorpus,
        settings: Settings,
        callbacks: tuple[CallbackAny2Vec, ...],
        checkpoint: Checkpoint | None = None,
    ) -> tuple[int, int]:
        sampler = Sampler(corpus, self.wv, settings)
        if not sampler.has_known_words:
            raise InputError(
                "No word of this corpus is in the vocabulary. "
                "Add them with build_vocab(corpus, update=True) first."
            )
        if self._encoded and self._encoded[1] is None:
            self._encoded = None  # it could never be matched again
        self._read_locks()
        before = self._snapshot()
        self.__dict__.update(asdict(settings))
        self.running_training_loss = 0.0
        started = time.perf_counter()
        try:
            n_trained = self._run_epochs(sampler, settings, callbacks, corpus, checkpoint)
        except DivergenceError:
            self._restore(before)
            raise
        self._count_training(time.perf_counter() - started, corpus.n_words)
        for callback in callbacks:
            callback.on_train_end(self)
        return n_trained, corpus.n_words * settings.epochs

    def _count_training(self, seconds: float, n_words: int) -> None:
        self.train_count += 1
        self.total_train_time += seconds
        self.min_alpha_yet_reached = Settings.pick(vars(self)).rate(1 - 1e-9)
        self.add_lifecycle_event("train", msg=f"{self.epochs} epochs of {n_words} words")

    def _run_epochs(
        self,
        sampler: Sampler,
        settings: Settings,
        callbacks: tuple[CallbackAny2Vec, ...],
        corpus: EncodedCorpus,
        checkpoint: Checkpoint | None,
    ) -> int:
        n_words = corpus.n_words
        first = checkpoint.start(self, settings, corpus.digest) if checkpoint else 0
        self._words_read = n_words * (settings.epochs - first)
        weights, locks = self._open_weights(), self._read_locks()
        links = Links(self.kb, self.tokenizer, self.wv)
        if self.kb is not None and not links.row_of_term:
            logger.warning("No term of the knowledge base is in the vocabulary, so it is unused.")
        composer = Composer(self.wv, links)
        joins_types = self.layer1_size > self.vector_size
        trainer = Trainer(weights, locks, links, sampler, settings, self.random, joins_types)
        if trainer.learns_types:
            self._positive_weights = trainer.positive_weights
        for callback in callbacks:
            callback.on_train_begin(self)
        with progress_bar(self.progress, "Training", "words", n_words * settings.epochs) as bar:
            bar.update(n_words * first)
            for epoch in range(first, settings.epochs):
                for callback in callbacks:
                    callback.on_epoch_begin(self)
                if callbacks:
                    self._adopt_edits()
                    locks[:] = self._read_locks()
                n_before = trainer.n_trained_words
                try:
                    losses = trainer.run_epoch(
                        epoch, not self.loss_history, lambda share: bar.update(int(share * n_words))
                    )
                except BaseException:
                    # After Ctrl-C, wv shows what was learned so far.
                    if weights.are_sound():
                        self._publish(locks, composer)
                    raise
                self._record(losses, trainer.n_trained_words - n_before)
                if checkpoint:
                    checkpoint.save(self, locks, epoch + 1)
                if callbacks:
                    self._publish(locks, composer)
                for callback in callbacks:
                    callback.on_epoch_end(self)
            bar.update(n_words * settings.epochs - bar.n)
        if not callbacks or first == settings.epochs:
            self._publish(locks, composer)
        return trainer.n_trained_words

    def _record(self, losses: dict[str, float], n_words: int) -> None:
        self.running_training_loss += sum(losses.values())
        self.loss_history.append({name: loss / max(n_words, 1) for name, loss in losses.items()})
        logger.info("epoch %d: mean losses %s", len(self.loss_history), self.loss_history[-1])

    def key_for(self, term: str) -> str | None:
        """The key in `wv` of a term as anyone might spell it, or None if it has no vector."""
        for key in (self.tokenizer.key(term), "_".join(term.split())):
            if key in self.wv.key_to_index:
                return key
        return None

    def predict_neighbor_types(self, term: str, topn: int | None = None) -> list[tuple[str, float]]:
        """Each type with the chance that it occurs around `term`, likeliest first.

        The chances are among windows that hold some typed term, and need not add up to 1.
        Raises KeyError if the term has no vector, and InputError if there is no type head.
        """
        if not self._types:
            raise InputError(
                "This model has no type head. It needs a kb with types, and type_weight above 0."
            )
        key = term if isinstance(term, str) and term in self.wv.key_to_index else self.key_for(term)
        if key is None:
            raise KeyError(f"{term!r} has no vector: it is absent or too rare in the corpus")
        scores = self._weights().type_scores([self.wv.key_to_index[key]])[0]
        # Weighting the positives multiplied the odds, so divide that out again.
        chances = expit(scores - np.log(self._positive_weights))
        return _ranked(self._types, chances, topn)

    def predict_output_word(
        self, context_words_list: Iterable[str], topn: int = 10
    ) -> list[tuple[str, float]] | None:
        """As in gensim: the likeliest centre words, or None if no context word has a vector."""
        self._require_vocabulary()
        index = self.wv.key_to_index
        rows = [index[key] for key in self.tokenizer.join(context_words_list) if key in index]
        if not rows:
            logger.warning("None of the context words is in the vocabulary.")
            return None
        weights = self._weights()
        joined = np.hstack([weights.inputs[rows], expit(weights.type_scores(rows))])
        context = joined.mean(axis=0) if self.cbow_mean else joined.sum(axis=0)
        chances = softmax(self.syn1neg @ context[: self.layer1_size])
        return _ranked(self.wv.index_to_key, chances, topn)

    def kb_coverage(self) -> Coverage:
        """How many of the knowledge base's terms have a vector, by type, and which do not."""
        if self.kb is None:
            raise InputError("This model has no knowledge base. Pass kb= to the constructor.")
        self._require_vocabulary()
        return Links(self.kb, self.tokenizer, self.wv).coverage()

    def score(self, *args: Any, **kwargs: Any) -> NoReturn:
        """Not available: gensim scores sentences with hierarchical softmax alone."""
        raise InputError("score needs hierarchical softmax, and this model uses negative sampling.")

    def _do_train_job(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise InputError("gensim's own kernels would misread this model's weights. Call its train.")

    # gensim's loop would hang on an error from a worker, so its entrances are closed too.
    _do_train_epoch = _train_epoch = _train_epoch_corpusfile = _do_train_job

    def save(self, fname_or_handle: PathLike | IO[bytes], *args: Any, **kwargs: Any) -> None:
        """Write one file that `load` opens. A failure leaves any earlier file as it was.

        gensim's other arguments (`separately`, `sep_limit`, `ignore`, `pickle_protocol`) are
        accepted and have no effect.
        """
        storage.FORMAT.save(fname_or_handle, storage.take_apart(self))

    @classmethod
    def load(cls, fname: PathLike | IO[bytes], mmap: MapMode = None) -> Self:
        """Open a file that `save` wrote, without running code from it.

        With `mmap="r"` the arrays stay on disk; training then works on a copy. Raises InputError
        if the file is damaged, foreign or from a newer release.
        """
        return storage.FORMAT.load(fname, lambda parts: storage.put_together(cls, parts), mmap)


def corpus_vectors(model: HMTWord2Vec) -> KeyedVectors:
    """`wv` before it is composed, for those who learn from spelling and synonyms themselves."""
    if model.vector_mode != "composed":
        return model.wv
    model._check_shapes()
    wv = copy.copy(model.wv)
    wv.vectors, wv.norms = model._weights().derive_vectors("blended"), None
    return wv


def input_vectors(model: HMTWord2Vec) -> Floats:
    """V, with a row for each word of `wv`. It is the model's own array, not a copy."""
    return model._inputs


def words_per_second(model: HMTWord2Vec) -> float:
    """The speed of a model that one call has just trained, without a checkpoint's epochs."""
    return float(model._words_read / model.total_train_time)


def choose_tokenizer(sentences: Sentences | None, kb: KnowledgeBase | None) -> Tokenizer:
    if isinstance(sentences, TokenizedCorpus):
        theirs = sentences.tokenizer
        if type(theirs) is Tokenizer and (kb is None or theirs.kb is kb or theirs.kb == kb):
            return theirs
    return Tokenizer(kb)


def _ranked(
    names: "list[str] | tuple[str, ...]", chances: np.ndarray, topn: int | None
) -> list[tuple[str, float]]:
    limit = None if topn is None else whole_number("topn", topn, 0)
    return [(names[i], float(chances[i])) for i in np.argsort(-chances, kind="stable")[:limit]]
