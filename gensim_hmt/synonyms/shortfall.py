"""Why mining found little, and what to change."""

import math
from collections.abc import Iterable

import numpy as np

_FEW_SETS = 10
_TERMS_A_SET = 50  # fewer sets than one for so many terms are a poor yield
_LOWEST_USEFUL = 0.05
_GROW = "To find the aliases that your texts hold, use grow_kb or `kb grow`."


def why_few(
    n_sets: int, n_terms: int, n_free: int, threshold: float, links: Iterable[float]
) -> str:
    """Empty if the yield is fair. `links` has the highest threshold that each link would pass."""
    if n_sets >= min(_FEW_SETS, max(n_terms / _TERMS_A_SET, 1)):
        return ""
    found = f"Found {f'only {n_sets}' if n_sets else 'no'} new set{'s' * (n_sets != 1)} of synonyms"
    if n_terms < 2:
        return f"{found}, since there {'is one term' if n_terms else 'are no terms'} to compare."
    if 10 * n_free <= n_terms:
        which = f"{n_terms - n_free:,} of the" if n_free else "all"
        return (
            f"{found}, since {which} {n_terms:,} terms have a concept already. Mining adds no "
            f"terms, and never merges two concepts. {_GROW}"
        )
    below = np.sort([p for p in links if _LOWEST_USEFUL <= p < threshold])[::-1]
    if not len(below):
        return f"{found}, since no other two of the {n_terms:,} terms look alike. {_GROW}"
    lower = math.floor(below[: 2 * _FEW_SETS][-1] * 100) / 100
    return (
        f"{found} among {n_terms:,} terms at a threshold of {threshold:.2g}. Try "
        f"threshold={lower:g}, which {np.sum(below >= lower):,} more pair(s) reach, and review the "
        "result."
    )
