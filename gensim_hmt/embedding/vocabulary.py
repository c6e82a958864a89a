"""The vocabulary half of HMTWord2Vec: gensim's steps, mended and taught about the terms."""

import copy
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from gensim.models import KeyedVectors, Word2Vec
from gensim.utils import RULE_DEFAULT, RULE_KEEP

from gensim_hmt.common.checks import count_workers, whole_number
from gensim_hmt.common.errors import InputError
from gensim_hmt.common.files import PathLike
from gensim_hmt.embedding.encoded import EncodedCorpus
from gensim_hmt.embedding.sampling import keep_odds
from gensim_hmt.embedding.sources import Sentences, Source
from gensim_hmt.knowledge.base import KnowledgeBase
from gensim_hmt.text.tokenizer import Tokenizer, keys_of_terms

TrimRule = Callable[[str, int, int], int]


class TermVocabulary(Word2Vec):
    """Counts words from an encoded corpus, which it keeps for training to use."""

    kb: KnowledgeBase | None
    tokenizer: Tokenizer
    term_min_count: int | None
    progress: bool
    wv: KeyedVectors
    raw_vocab: Any
    min_count: int
    sample: float
    # The corpus read last, and its source's stamp.
    _encoded: tuple[EncodedCorpus, object] | None = None

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_encoded"}

    def _source(self, sentences: Sentences | None, corpus_file: PathLike | None) -> Source:
        workers = count_workers(self.workers)
        return Source(sentences, corpus_file, self.tokenizer, workers, self.progress)

    def _encode(self, source: Source, known: Mapping[str, int] | None = None) -> EncodedCorpus:
        stamp = source.stamp()
        if self._encoded and stamp is not None and stamp == self._encoded[1]:
            return self._encoded[0]
        corpus = EncodedCorpus(source, known)
        if not corpus.n_words:
            raise InputError(
                "The corpus gave no words. It is empty, or an iterator that was already used up; "
                "a list or a TokenizedCorpus can be read again."
            )
        self._encoded = (corpus, stamp) if known is None else None
        return corpus

    def _check_corpus_sanity(self, *args: Any, **kwargs: Any) -> None:
        """Source checks instead. gensim refuses generators, but one reading is enough here."""

    def scan_vocab(
        self,
        corpus_iterable: Sentences | None = None,
        corpus_file: PathLike | None = None,
        progress_per: int = 10000,
        workers: int | None = None,
        trim_rule: TrimRule | None = None,
    ) -> tuple[int, int]:
        """Count the words into `raw_vocab`, and return the numbers of words and sentences."""
        source = self._source(corpus_iterable, corpus_file)
        if self.max_vocab_size:
            # Pruning as it counts needs gensim's scan, and so a second reading to train.
            if source.is_one_shot:
                raise InputError(
                    "With max_vocab_size the corpus is read twice, which an iterator does not "
                    "allow. Pass a list or a TokenizedCorpus."
                )
            return self._scan_vocab(source, progress_per, self._keeping_terms(trim_rule))
        corpus = self._encode(source)
        self.raw_vocab = defaultdict(int, corpus.count_tokens())
        return corpus.n_words, corpus.n_sentences

    def build_vocab_from_freq(
        self,
        word_freq: Mapping[str, int],
        keep_raw_vocab: bool = False,
        corpus_count: int | None = None,
        trim_rule: TrimRule | None = None,
        update: bool = False,
    ) -> None:
        """As in gensim. Terms become their keys, and words of count 0 are left out."""
        counts: Counter[str] = Counter()
        for word, count in word_freq.items():
            for key in self.tokenizer.join([word]):
                counts[key] += whole_number(f"The count of {word!r}", count, 0)
        super().build_vocab_from_freq(+counts, keep_raw_vocab, corpus_count, trim_rule, update)

    def prepare_vocab(
        self,
        update: bool = False,
        keep_raw_vocab: bool = False,
        trim_rule: TrimRule | None = None,
        min_count: int | None = None,
        sample: float | None = None,
        dry_run: bool = False,
    ) -> dict[str, int]:
        """As in gensim, but a fresh vocabulary starts a fresh `wv`, and an empty one is refused."""
        if update and not len(self.wv):
            raise InputError("update=True needs a vocabulary to add to. Leave it out at first.")
        if update:
            self._check_shapes()
        # gensim sorts the old vectors by the new words, even in a dry run, so it gets a draft.
        draft = copy.copy(self)
        if not update:
            draft.wv = KeyedVectors(self.vector_size)
            draft.wv.vectors_lockf = np.ones(1, np.float32)
        rule = self._keeping_terms(trim_rule)
        report = Word2Vec.prepare_vocab(
            draft, update, keep_raw_vocab, rule, min_count, sample, dry_run
        )
        if dry_run:
            return report
        if not len(draft.wv):
            raise InputError(self._explain_empty(draft.effective_min_count, trim_rule))
        self.__dict__.update(vars(draft))
        # After an update gensim judges frequency by the new text alone.
        self.wv.expandos["sample_int"] = keep_odds(self.wv.expandos["count"], self.sample)
        return report

    def make_cum_table(self, domain: int = 2**31 - 1) -> None:
        """Does nothing: negatives come from an alias table, built when training starts."""

    def _check_shapes(self) -> None:
        raise NotImplementedError

    def _keeping_terms(self, trim_rule: TrimRule | None) -> TrimRule | None:
        """The user's rule first; where it has no opinion, terms need only `term_min_count`."""
        least = self.term_min_count
        if self.kb is None or least is None:
            return trim_rule
        keys = set(keys_of_terms(self.tokenizer).values())

        def rule(word: str, count: int, min_count: int) -> int:
            verdict = trim_rule(word, count, min_count) if trim_rule else None
            if verdict in (None, RULE_DEFAULT):
                return int(RULE_KEEP if count >= least and word in keys else RULE_DEFAULT)
            assert verdict is not None
            return verdict

        return rule

    def _explain_empty(self, least_count: int, trim_rule: TrimRule | None) -> str:
        most = max(self.raw_vocab.values(), default=0)
        if not most:
            cause = "there are no words"
        elif trim_rule and most >= least_count:
            cause = "trim_rule discarded every word"
        elif self.max_final_vocab is not None and most >= self.min_count:
            cause = (
                f"more than max_final_vocab={self.max_final_vocab} words tie for most frequent, "
                "and ties are all dropped. Raise max_final_vocab"
            )
        else:
            cause = (
                f"no word reaches min_count={least_count}; the most frequent occurs {most} "
                "time(s). Lower min_count, or use more text"
            )
        return f"The vocabulary is empty: {cause}."
