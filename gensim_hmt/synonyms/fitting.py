"""Everything that `SynonymFinder.fit` learns, in order."""

import logging

import numpy as np

from gensim_hmt.common.arrays import Floats
from gensim_hmt.common.errors import InputError
from gensim_hmt.common.progress import progress_bar
from gensim_hmt.knowledge.base import KnowledgeBase
from gensim_hmt.synonyms.contrasts import Contrasts
from gensim_hmt.synonyms.differences import N_EDIT_WEIGHTS
from gensim_hmt.synonyms.encoder import Encoder
from gensim_hmt.synonyms.evidence import Evidence
from gensim_hmt.synonyms.examples import gather_examples, teach
from gensim_hmt.synonyms.features import Comparer
from gensim_hmt.synonyms.known import Known
from gensim_hmt.synonyms.lexicon import CorpusVectors, Lexicon
from gensim_hmt.synonyms.paper import PaperClassifier
from gensim_hmt.synonyms.profiles import Strings
from gensim_hmt.synonyms.reranker import Reranker
from gensim_hmt.synonyms.search import Searcher
from gensim_hmt.text.spelling import MAX_TERM_LENGTH, pieces_of
from gensim_hmt.text.tokenizer import Tokenizer, keys_of_terms

logger = logging.getLogger(__name__)

LEAST_SYNONYM_SETS = 30
_MOST_VARIANTS = 0.6


def fit_searcher(
    kb: KnowledgeBase,
    tokenizer: Tokenizer,
    corpus_vectors: CorpusVectors,
    evidence: Evidence,
    *,
    paper_vectors: Floats | None,
    contrasts: Contrasts,
    seed: int | None,
    progress: bool,
) -> Searcher:
    """With `paper_vectors`, the model's own, the scorer is the paper's classifier."""
    rng = np.random.default_rng(seed)
    pieces = _read_pieces(kb)
    with progress_bar(progress, "Fitting", "steps", 4) as bar:
        lexicon, known = Lexicon.build(pieces, corpus_vectors), Known.of(kb)
        terms = Strings.read(kb.terms, list(keys_of_terms(tokenizer).values()), pieces, lexicon, kb)
        encoder = Encoder.untrained(lexicon, rng)
        no_edits = np.zeros(N_EDIT_WEIGHTS, np.float32)
        vectors = encoder.encode(lexicon, terms.inputs)
        comparer = Comparer(lexicon, evidence, contrasts, encoder, no_edits, vectors)
        bar.update()
        scorer: Reranker | PaperClassifier
        if (n_sets := known.n_synonym_families) < LEAST_SYNONYM_SETS:
            logger.warning(
                "The terminology has %d separate sets of synonyms, and learning needs %d. Pairs "
                "get an unlearned score from 0 to 1, which is no probability.",
                n_sets,
                LEAST_SYNONYM_SETS,
            )
            scorer = Reranker.unlearned()
        elif paper_vectors is None and (share := _variant_share(terms, known)) > _MOST_VARIANTS:
            logger.warning(
                "%.0f%% of the known synonyms are mere spelling variants, from which a reranker "
                "would learn to refuse all others. Pairs get an unlearned score from 0 to 1, which "
                "is no probability.",
                100 * share,
            )
            scorer, comparer = Reranker.unlearned(), teach(comparer, terms, known, rng)
        elif paper_vectors is not None:
            scorer = PaperClassifier.train(paper_vectors, terms, known, rng)
        else:
            examples = gather_examples(comparer, terms, known, rng)
            bar.update()
            scorer = Reranker.train(examples, rng)
            bar.update()
            comparer = teach(comparer, terms, known, rng)
        bar.update(bar.total - bar.n)
    return Searcher(kb, tokenizer, comparer, scorer)


def _variant_share(terms: Strings, known: Known) -> float:
    """The share of sets in which two terms, drawn at random, have the same words."""
    rng = np.random.default_rng(0)
    pairs = zip(*terms.pick(*known.draw_pairs(known.draw_groups(1, rng), rng).T), strict=True)
    return float(np.mean([a.sorted_letters == b.sorted_letters for a, b in pairs]))


def _read_pieces(kb: KnowledgeBase) -> list[list[str]]:
    pieces = list(map(pieces_of, kb))
    unread = [term for term, found in zip(kb, pieces, strict=True) if not found]
    if len(unread) == len(kb):
        raise InputError("The terminology has no term with a letter or digit. Add some terms.")
    if unread:
        logger.warning(
            "%d term(s) have no letter or digit, or over %d characters, and get no new synonyms. "
            "The first is %.40r.",
            len(unread),
            MAX_TERM_LENGTH,
            unread[0],
        )
    return pieces
