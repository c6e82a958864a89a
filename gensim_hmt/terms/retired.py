"""Features that added nothing to the others. Finders of format 1 still ask for them."""

from collections.abc import Callable

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import JaroWinkler, Levenshtein

from gensim_hmt.common.arrays import Positions
from gensim_hmt.terms.index import TermIndex
from gensim_hmt.text.spelling import pieces_of
from gensim_hmt.text.units import singular


def _compare_letters(
    scorer: Callable, index: TermIndex, first: Positions, second: Positions
) -> np.ndarray:
    rows, places = np.unique([first, second], return_inverse=True)
    letters = ["".join(map(singular, pieces_of(text))) for text in index.texts(rows)]
    return process.cpdist(*np.array(letters, object)[places.reshape(2, -1)], scorer=scorer)


RETIRED = {
    "spelling.edits": lambda *pairs: np.log1p(_compare_letters(Levenshtein.distance, *pairs)),
    "spelling.jaro_winkler": lambda *pairs: _compare_letters(JaroWinkler.similarity, *pairs),
}
