"""Finding the branches of a terminology that hold modifiers, such as "Mild" and "Right"."""

import re

import numpy as np
from numpy.typing import NDArray

from gensim_hmt.linking.phrases.branches import Branches
from gensim_hmt.linking.phrases.catalogue import Catalogue
from gensim_hmt.text.matching.qualifiers import QUALIFIERS

_names_modifiers = re.compile(
    r"""(?:.*\ )? (?:modifier|qualifier|attribute)s? (?:\ values?)? (?:\ \(.*\))?
    | frequency | severity | laterality | onset | certainty | (?:modes?\ of\ )?inheritance
    | (?:qualitative|spatial|temporal)\ concept
    | .*(?:修饰[语词符]|限定[语词值]) | 频率 | 严重程度 | 程度 | 方位 | 遗传[方模]式""",
    re.VERBOSE | re.IGNORECASE,
).fullmatch
# A branch with any other name is one of modifiers if this share of its names are qualifiers.
_LEAST_SHARE, _LEAST_QUALIFIERS = 0.4, 2
_MOST = 0.9


def find_modifiers(catalogue: Catalogue, branches: Branches) -> NDArray[np.bool_]:
    """For each concept, whether all its top branches or all its types are those of modifiers.

    If nothing else is left, modifiers are what the terminology is for, and none is marked.
    """
    has_children = branches.children.sizes > 0
    roots = np.flatnonzero((branches.parents.sizes == 0) & has_children).tolist()
    found = of_modifier_types(catalogue)
    if tops := _tops(roots, branches):
        names = map(catalogue.kb.terms.__getitem__, catalogue.name_rows.tolist())
        is_qualifier = np.array([name.partition(" (")[0].lower() in QUALIFIERS for name in names])
        above_qualifiers = branches.with_ancestors(np.flatnonzero(is_qualifier).tolist())
        chosen = {
            top
            for top in tops
            if _names_modifiers(catalogue.name_of(top))
            or (top in above_qualifiers and _holds_qualifiers(top, branches, is_qualifier))
        }
        others = [top for top in tops if top not in chosen]
        found |= branches.with_descendants([*chosen]) & ~branches.with_descendants(others)
    return found if (~found & ~has_children).any() else np.zeros(len(catalogue), bool)


def _tops(roots: list[int], branches: Branches) -> list[int]:
    """The roots, or the children of one that holds most of the hierarchy. Each has children."""
    sizes = branches.children.sizes
    largest = max(roots, key=sizes.item, default=None)
    if largest is not None:
        n_placed = np.count_nonzero(branches.parents.sizes)
        if np.count_nonzero(branches.with_descendants([largest])) > _MOST * n_placed:
            roots = [*(root for root in roots if root != largest), *branches.children.row(largest)]
    return [top for top in roots if sizes[top]]


def _holds_qualifiers(top: int, branches: Branches, is_qualifier: NDArray[np.bool_]) -> bool:
    leaves = is_qualifier[branches.with_descendants([top]) & (branches.children.sizes == 0)]
    return bool(np.count_nonzero(leaves) >= max(_LEAST_QUALIFIERS, _LEAST_SHARE * len(leaves)))


def of_modifier_types(catalogue: Catalogue) -> NDArray[np.bool_]:
    types = set(filter(_names_modifiers, catalogue.kb.types))
    if not types:
        return np.zeros(len(catalogue), bool)
    owns = map(catalogue.types_of, range(len(catalogue)))
    return np.array([bool(own) and types.issuperset(own) for own in owns])
