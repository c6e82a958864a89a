import numpy as np

ROW_WIDTH: int
DECAY_COLUMN: int

def learn_pass(
    weights: np.ndarray,
    moves: np.ndarray,
    features: np.ndarray,
    tags: np.ndarray,
    bounds: np.ndarray,
    may_follow: np.ndarray,
    rate: float,
) -> None: ...
