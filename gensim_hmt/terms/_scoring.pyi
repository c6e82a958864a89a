from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from gensim_hmt.common.arrays import Floats, Ints, Positions

WIDTH_MULTIPLE: int

def forward(table: Floats, layers: Sequence[Floats], variant: str = "") -> Floats: ...

class Adam:
    def __init__(
        self, layers: Sequence[Floats], batch_size: int, decay: float, variant: str = ""
    ) -> None: ...
    def learn(
        self,
        table: Floats,
        labels: NDArray[np.uint8],
        weights: Floats,
        batches: Positions,
        rates: Floats,
    ) -> None: ...

def learn_logistic(
    weights: Floats,
    columns: Ints,
    values: Floats,
    starts: NDArray[np.int64],
    offsets: Floats,
    labels: NDArray[np.uint8],
    order: Positions,
    rate: float,
    damping: float,
) -> None: ...
