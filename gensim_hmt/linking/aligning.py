"""`align`: matching the concepts of two terminologies."""

import logging
import math
import os
import reprlib
from typing import Any

import numpy as np

from gensim_hmt.common.checks import count_workers, real_number, whole_number
from gensim_hmt.common.errors import InputError
from gensim_hmt.common.files import PathLike
from gensim_hmt.knowledge.base import KnowledgeBase
from gensim_hmt.knowledge.formats.mappings import Alignment, Match
from gensim_hmt.linking.anchors import Pairs, Side, find_anchors, shared_terms
from gensim_hmt.linking.catalogue import Catalogue
from gensim_hmt.linking.guessing import Guesser
from gensim_hmt.linking.habits import Habits
from gensim_hmt.linking.pairing import choose, compete
from gensim_hmt.linking.relatives import Relatives
from gensim_hmt.terms.pretrained import check_encoder_name

logger = logging.getLogger(__name__)

# From the linkers' mean log odds to a pair's own. These weights and those of habits were fitted on
# the dev split of benchmarks/aligning.py.
_SLOPE, _SHIFT = 0.72, -0.85
_HOPELESS = -6.0
_FIRST_CHOICE = 3.0  # added to log odds, it asks which is best and not whether any is right
_TRUST_IN_OVERLAP, _OVERLAP_ROUNDS = 0.85, 8
_MAX_TEACHING_ANCHORS = 3000
_LEAST_SUPPORT = 0.05


def align(
    source_kb: KnowledgeBase | PathLike,
    target_kb: KnowledgeBase | PathLike,
    *,
    one_to_one: bool = True,
    threshold: float = 0.45,
    encoder: PathLike | None = None,
    seed: int | None = 1,
    workers: int | None = None,
    progress: bool = False,
) -> Alignment:
    """The concepts that mean the same in two terminologies, judged by terms and hierarchies.

    An unlinked term is a concept of its own, whose id is the term. The result is a list of Matches,
    likeliest first, with a method `save`.

    Parameters
    ----------
    source_kb, target_kb
        The terminologies, or their paths.
    one_to_one
        If False, several source concepts may share a target. Each still gets one at most.
    threshold
        The least probability to keep.
    encoder, seed, workers, progress
        As in ConceptLinker.

    Raises
    ------
    InputError
        For a file or an argument that cannot be used.
    """
    threshold = real_number("threshold", threshold, 0, 1)
    seed = None if seed is None else whole_number("seed", seed, 0)
    settings: dict[str, Any] = {"seed": seed, "workers": count_workers(workers)}
    settings |= {"encoder": encoder and check_encoder_name(encoder), "progress": progress}
    source, target = _side("source_kb", source_kb), _side("target_kb", target_kb)
    pairs, chances, is_calibrated = _weigh(source, target, bool(one_to_one), settings)
    own, theirs = source.catalogue, target.catalogue
    matches = Alignment(is_calibrated=is_calibrated)
    for place in choose(pairs, chances, threshold, one_to_one):
        s, t, chance = pairs.sources[place], pairs.targets[place], float(chances[place])
        matches.append(Match(own.ids[s], theirs.ids[t], chance, own.name_of(s), theirs.name_of(t)))
    if not matches:
        logger.warning(
            "No pair of concepts reached threshold=%g; the best had %.2f. Terminologies must have "
            "a language in common, and some of their subject.",
            threshold,
            chances.max(initial=0),
        )
    elif not is_calibrated:
        logger.warning(
            "The terminologies have too few synonyms to learn from. Matches get an unlearned score "
            "from 0 to 1, which is no probability."
        )
    return matches


def _side(name: str, kb: KnowledgeBase | PathLike) -> Side:
    if isinstance(kb, str | os.PathLike):
        name, kb = os.fspath(kb), KnowledgeBase.load(kb)
    if not isinstance(kb, KnowledgeBase):
        raise InputError(
            f"{name} must be a KnowledgeBase or its path, not {reprlib.repr(kb)}. For a list of "
            "terms, pass KnowledgeBase(terms)."
        )
    side = Side.of(Catalogue(kb))
    if not any(side.terms):
        raise InputError(f"{name} has no term with a letter or digit. Add some terms.")
    return side


def _weigh(
    source: Side, target: Side, one_to_one: bool, settings: dict[str, Any]
) -> tuple[Pairs, np.ndarray, bool]:
    """Every pair that may match, its probability, and whether that was learned."""
    rng = np.random.default_rng(settings["seed"])
    shared, shared_logits = shared_terms(source, target)
    anchors = find_anchors(shared, shared_logits, one_to_one)
    # Many to one, a target stays open to other sources, and is not asked for a single best.
    taken = anchors.targets if one_to_one else anchors.targets[:0]
    open_sources = np.setdiff1d(np.arange(len(source)), anchors.sources)
    open_targets = np.setdiff1d(np.arange(len(target)), taken)

    guesser = Guesser.fit(source, target, anchors, **settings)
    teaching = rng.permutation(anchors.sources)[:_MAX_TEACHING_ANCHORS]
    rivals = guesser.guess(teaching, most_terms=1, banned=set(anchors.targets.tolist()))
    views, is_calibrated = [guesser.guess(open_sources)], guesser.is_calibrated
    del guesser  # one linker at a time is in memory
    if one_to_one and len(open_sources):
        guesser = Guesser.fit(target, source, anchors.flipped, **settings)
        if guesser.is_calibrated >= is_calibrated:
            views = views if guesser.is_calibrated == is_calibrated else []
            views.append(guesser.guess(open_targets).flipped)
            is_calibrated = guesser.is_calibrated
        del guesser

    codes = np.concatenate([view.pairs.codes[view.logits > _HOPELESS] for view in views])
    guessed = Pairs.of_codes(np.setdiff1d(codes, shared.codes))
    guessed = guessed.take(
        np.isin(guessed.sources, open_sources) & ~np.isin(guessed.targets, taken)
    )
    linked = np.mean([view.logits_of(guessed) for view in views], axis=0)
    shares = compete(guessed, linked + _FIRST_CHOICE, one_to_one)
    logits = _SLOPE * linked + _SHIFT + Habits(source, target, anchors).weigh(guessed, shares)

    pairs = Pairs.of_codes(np.append(guessed.codes, shared.codes))
    logits, is_guessed = np.append(logits, shared_logits), np.arange(len(pairs.codes)) < len(logits)
    is_anchor = np.isin(pairs.codes, anchors.codes)
    relatives = Relatives(source.catalogue, target.catalogue)
    weights = relatives.learn(anchors, rivals.pairs, rivals.shares, rng)
    pool = math.sqrt(len(source) * len(target)) if one_to_one else len(target)

    def overlap_logit(n_matched: float) -> float:
        """The more of the open concepts have a match, the likelier any guess is."""
        n_sources, n_targets = len(open_sources), len(open_targets)
        n_free = (n_sources - n_matched + 1) * (n_targets - n_matched * one_to_one + 1)
        return _TRUST_IN_OVERLAP * math.log((n_matched + 1) * pool / n_free)

    # Anchors support their relatives, and then the matches so found support theirs.
    chances, shift = is_anchor.astype(float), 0.0
    for _ in range(2):
        is_likely = chances > _LEAST_SUPPORT
        known = np.where(is_anchor, 1, chances.clip(max=0.999))[is_likely]
        support = relatives.tabulate(pairs, pairs.take(is_likely), known) @ weights
        for _ in range(_OVERLAP_ROUNDS):
            chances = compete(pairs, logits + support + shift * is_guessed, one_to_one)
            shift = overlap_logit(chances[is_guessed].sum())
    return pairs, chances, is_calibrated
