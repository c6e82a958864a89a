import numpy as np

from gensim_hmt.linking.annotate.rewording.bags import BagIndex
from gensim_hmt.linking.annotate.rewording.clauses import Clauses
from gensim_hmt.terms.scoring.scorer import Columns

class Describer:
    def __init__(
        self, clauses: Clauses, index: BagIndex, stem_steps: np.ndarray, only_as_written: np.ndarray
    ) -> None: ...
    def describe(
        self, rows: np.ndarray, term_stops: np.ndarray, nested: bool
    ) -> tuple[np.ndarray, Columns] | None: ...

def describe_settings(
    clauses: Clauses, firsts: np.ndarray, stops: np.ndarray, masks: np.ndarray
) -> Columns: ...
