"""SynonymFinder: the synonyms that a terminology lacks."""

import os
import reprlib
from collections.abc import Iterable, Mapping, Sequence
from typing import IO, Any, Self

import numpy as np
from gensim.models import KeyedVectors

from gensim_hmt.common.archive import MapMode, Parts
from gensim_hmt.common.checks import label_among, listed, one_of, real_number, whole_number
from gensim_hmt.common.errors import InputError
from gensim_hmt.common.files import PathLike, check_writable
from gensim_hmt.embedding.model import HMTWord2Vec, corpus_vectors
from gensim_hmt.knowledge.base import KnowledgeBase, as_knowledge_base
from gensim_hmt.synonyms import storage
from gensim_hmt.synonyms.contrasts import DEFAULT_CONTRASTS, Contrasts
from gensim_hmt.synonyms.evidence import Corpus, Evidence
from gensim_hmt.synonyms.explanation import PairExplanation, explain_pair
from gensim_hmt.synonyms.export import (
    DEFAULT_BASE_IRI,
    DEFAULT_LICENSE,
    ExportReport,
    Naming,
    choose_format,
    export_sets,
)
from gensim_hmt.synonyms.fitting import fit_searcher
from gensim_hmt.synonyms.lexicon import CorpusVectors
from gensim_hmt.synonyms.mining import mine_sets
from gensim_hmt.synonyms.paper import PaperClassifier
from gensim_hmt.synonyms.precision import threshold_for
from gensim_hmt.synonyms.retrieval import Points
from gensim_hmt.synonyms.search import Probabilities, Ranking, Searcher
from gensim_hmt.synonyms.sets import SynonymSet
from gensim_hmt.text.spelling import MAX_TERM_LENGTH
from gensim_hmt.text.tokenizer import Tokenizer

Types = str | Iterable[str] | None

_MINING_THRESHOLD = 0.45


class SynonymFinder:
    """Finds, explains and exports synonyms, for any string. Call `fit` first.

    Parameters
    ----------
    model
        A trained HMTWord2Vec.
    kb
        The terminology to learn from and search, or its path. By default the model's.
    method
        "rerank" retrieves by a learned term encoder and reranks. "paper" is the paper's classifier.
    contrasts
        Groups of words that exclude each other, such as ["left", "right"]; a group of one word is
        a negation. They replace the built-in English and Chinese ones, and () turns those off.
    seed
        Makes `fit` repeat.
    progress
        Show a progress bar when standard error is a terminal.

    Raises
    ------
    InputError
        From any method, for an argument that cannot be used, or if the finder is not fitted.
    """

    def __init__(
        self,
        model: HMTWord2Vec,
        *,
        kb: KnowledgeBase | PathLike | None = None,
        method: str = "rerank",
        contrasts: Iterable[Iterable[str]] | None = None,
        seed: int | None = 1,
        progress: bool = False,
    ) -> None:
        if not isinstance(model, HMTWord2Vec):
            raise InputError(
                f"model must be an HMTWord2Vec, not {reprlib.repr(model)}. "
                "For a file, use HMTWord2Vec.load or SynonymFinder.load."
            )
        terminology = model.kb if kb is None else as_knowledge_base(kb)
        if terminology is None:
            raise InputError("The model was trained without a terminology. Give one with kb=.")
        self._start(terminology, method, None if seed is None else whole_number("seed", seed, 0))
        self._model: HMTWord2Vec | None = model
        self._contrasts = Contrasts(DEFAULT_CONTRASTS if contrasts is None else contrasts)
        self._progress = progress

    def _start(self, kb: KnowledgeBase, method: str, seed: int | None) -> None:
        self._kb, self._seed = kb, seed
        self._method = one_of("method", method, ("rerank", "paper"))
        self._adopt(None)

    def _adopt(self, searcher: Searcher | None) -> None:
        self._fitted = searcher
        self._wv: KeyedVectors | None = None
        self._last_pool: tuple[object, Points] | None = None

    def fit(self, corpus: Corpus | None = None) -> Self:
        """Learn from the terminology's synonyms, and return the finder.

        `corpus` adds alias patterns and co-occurrence. It is a path, a TokenizedCorpus or raw
        texts; token lists give co-occurrence alone.
        """
        if self._model is None:
            raise InputError("This finder has no model to fit from. Use refit(kb).")
        if not len(self._model.wv):
            raise InputError("The model has no vectors yet. Train it first.")
        wv, tokenizer = corpus_vectors(self._model), self._model.tokenizer
        tokenizer = tokenizer if self._kb is tokenizer.kb else Tokenizer(self._kb)
        searcher = fit_searcher(
            self._kb,
            tokenizer,
            CorpusVectors.of(wv),
            Evidence() if corpus is None else Evidence.gather(corpus, tokenizer),
            paper_vectors=wv.vectors if self._method == "paper" else None,
            contrasts=self._contrasts,
            seed=self._seed,
            progress=self._progress,
        )
        self._adopt(searcher)
        return self

    def refit(self, kb: KnowledgeBase | PathLike) -> Self:
        """A new finder for a changed terminology, from this one's corpus vectors and evidence."""
        comparer, scorer = self._searcher.comparer, self._searcher.scorer
        lexicon, terminology = comparer.lexicon, as_knowledge_base(kb) or KnowledgeBase()
        own = scorer.vectors if isinstance(scorer, PaperClassifier) else lexicon.vectors
        searcher = fit_searcher(
            terminology,
            Tokenizer(terminology),
            CorpusVectors(lexicon.words, lexicon.vectors, lexicon.counts),
            comparer.evidence,
            paper_vectors=own[:-1] if self._method == "paper" else None,
            contrasts=comparer.contrasts,
            seed=self._seed,
            progress=False,
        )
        return self._around(searcher, self._method, self._seed)

    @classmethod
    def _around(cls, searcher: Searcher, method: str, seed: int | None) -> Self:
        finder = cls.__new__(cls)
        finder._start(searcher.kb, method, seed)
        finder._adopt(searcher)
        finder._model = None
        return finder

    @property
    def kb(self) -> KnowledgeBase:
        return self._kb

    @property
    def is_calibrated(self) -> bool:
        """False if there were too few synonyms to learn from, so that scores only rank."""
        return bool(len(self._searcher.scorer.curve))

    @property
    def wv(self) -> KeyedVectors:
        """The term encoder's vector of every term, by the terminology's spelling."""
        if self._wv is None:
            vectors = self._searcher.comparer.term_vectors
            self._wv = KeyedVectors(vectors.shape[1])
            self._wv.add_vectors(list(self._kb), np.array(vectors))
        return self._wv

    def infer_vector(self, term: str) -> np.ndarray:
        """Any string's unit vector in the space of `wv`; zeros if it has no letter or digit."""
        return self._searcher.locate([self._resolve(term)]).vectors[0]

    def suggest(
        self,
        term: str,
        topn: int = 10,
        among: Iterable[str] | None = None,
        *,
        type: Types = None,
        threshold: float | None = None,
        precision: float | None = None,
        with_known: bool = True,
    ) -> Ranking:
        """Up to `topn` of (candidate, probability), best first, and never `term` itself.

        Candidates come from `among` (default: the terminology), narrowed to those of `type`.
        Known synonyms have probability 1, unless `with_known` is off, and known non-synonyms are
        left out. `threshold` or `precision` leaves out the less likely.
        """
        limits = {"threshold": threshold, "precision": precision}
        return self.suggest_many([term], topn, among, type=type, with_known=with_known, **limits)[0]

    def suggest_many(
        self,
        terms: Iterable[str],
        topn: int = 10,
        among: Iterable[str] | None = None,
        *,
        type: Types = None,
        threshold: float | None = None,
        precision: float | None = None,
        with_known: bool = True,
    ) -> list[Ranking]:
        """`suggest` for each of `terms`, in order and much quicker than one by one."""
        least, topn = self._threshold(threshold, precision, 0), whole_number("topn", topn, 0)
        queries = list(map(self._resolve, listed("terms", terms)))
        rankings = self._searcher.rank(queries, self._pool(among, type), topn, with_known)
        return [[found for found in ranking if found[1] >= least] for ranking in rankings]

    def predict_proba(self, pairs: Iterable[Sequence[str]]) -> Probabilities:
        """A 1-d array: each pair's probability of being synonyms, the same both ways round."""
        resolved = []
        for pair in listed("pairs", pairs):
            terms = listed("Each pair", pair)
            if len(terms) != 2:
                raise InputError(f"Each pair must have two terms, not {reprlib.repr(pair)}.")
            resolved.append((self._resolve(terms[0]), self._resolve(terms[1])))
        return self._searcher.score_pairs(resolved)

    def explain(self, first: str, second: str) -> PairExplanation:
        """The evidence for and against, strongest first. Print it, or read its fields."""
        return explain_pair(self._searcher, self._resolve(first), self._resolve(second))

    def threshold_for(self, precision: float) -> float:
        """The lowest threshold at which held-out concepts' pairs were right this often."""
        wanted = real_number("precision", precision, 0, 1)
        return threshold_for(self._searcher.scorer.curve, wanted)

    def mine(
        self,
        among: Iterable[str] | None = None,
        *,
        type: Types = None,
        threshold: float | None = None,
        precision: float | None = None,
        with_known: bool = False,
    ) -> list[SynonymSet]:
        """New sets of synonyms within `among`, and concepts with new terms, the surest first.

        Two groups join if their pairs' mean probability reaches `threshold`, or its square root if
        one is a concept. `with_known` adds the terminology's own sets, for a search engine.
        """
        least = self._threshold(threshold, precision, _MINING_THRESHOLD)
        return mine_sets(self._searcher, self._pool(among, type), least, with_known)

    def export(
        self,
        path: PathLike,
        sets: Iterable[SynonymSet] | None = None,
        *,
        format: str | None = None,
        base_iri: str = DEFAULT_BASE_IRI,
        prefixes: Mapping[str, str] | None = None,
        license: str = DEFAULT_LICENSE,
        language: str | None = None,
    ) -> ExportReport:
        """Write `sets` (default: `mine()`), and report the terms that the format cannot hold.

        `format` is "tsv", "jsonl", "solr", "sssom", "skos" or "jieba"; by default the name decides.
        In SSSOM and SKOS, a concept's IRI comes from `prefixes` or else `base_iri`. `license` is
        for SSSOM, and `language` tags the SKOS labels.
        """
        if not isinstance(path, str | os.PathLike):
            raise InputError(f"The first argument is the path to write, not {reprlib.repr(path)}.")
        format = choose_format(path, format)
        naming = Naming(base_iri, prefixes or {}, license, language)
        check_writable(path)
        found = self.mine() if sets is None else listed("sets", sets)
        return export_sets(found, path, format, naming)

    def save(self, path: PathLike | IO[bytes]) -> None:
        """Write one file, which opens without the model."""
        settings = {"method": self._method, "seed": self._seed}
        storage.FORMAT.save(path, {"settings": settings, **storage.take_apart(self._searcher)})

    @classmethod
    def load(cls, path: PathLike | IO[bytes], mmap: MapMode = None) -> Self:
        """Open what `save` wrote. With mmap="r" the arrays stay on disk."""

        def build(parts: Parts) -> Any:
            return cls._around(storage.put_together(parts), **parts["settings"])

        return storage.FORMAT.load(path, build, mmap)

    def __repr__(self) -> str:
        state = "not fitted" if self._fitted is None else "fitted"
        return f"<{type(self).__name__}: {self._method}, {len(self._kb):,} terms, {state}>"

    @property
    def _searcher(self) -> Searcher:
        if self._fitted is None:
            raise InputError("The finder is not fitted yet. Call fit() first.")
        return self._fitted

    def _resolve(self, term: Any) -> str:
        if not isinstance(term, str):
            raise InputError(f"A term must be a string, not {reprlib.repr(term)}.")
        if len(term) > MAX_TERM_LENGTH and term not in self._kb:
            raise InputError(
                f"A term can have {MAX_TERM_LENGTH:,} characters, but {reprlib.repr(term)} has "
                f"{len(term):,}. Give a term, not a passage."
            )
        return self._searcher.resolve(str(term))

    def _threshold(self, threshold: float | None, precision: float | None, default: float) -> float:
        if precision is None:
            return default if threshold is None else real_number("threshold", threshold, 0, 1)
        if threshold is not None:
            raise InputError("Give threshold= or precision=, not both.")
        return self.threshold_for(precision)

    def _pool(self, among: Iterable[str] | None, type: Types) -> Points:
        if among is None and type is None:
            return self._searcher.terms
        terms = self._kb.terms if among is None else listed("among", among)
        names = [] if type is None else [type] if isinstance(type, str) else listed("type", type)
        types = {label_among("type", name, self._kb.types) for name in names}
        # Callers pass the same long list again and again.
        last = self._last_pool
        if last is None or last[0] != (terms, types):
            resolved = dict.fromkeys(map(self._resolve, terms))
            kept = [t for t in resolved if not types or types.intersection(self._kb.types_of(t))]
            last = self._last_pool = (terms, types), self._searcher.locate(kept)
        return last[1]
