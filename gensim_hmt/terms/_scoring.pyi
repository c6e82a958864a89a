from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from gensim_hmt.common.arrays import Floats, Ints, Positions

WIDTH_MULTIPLE: int

def forward(table: Floats, layers: Sequence[Floats], variant: str = "") -> Floats: ...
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
