"""What goes into the network and what it learns, as arrays that need no PyTorch."""

from dataclasses import dataclass

from gensim_hmt.common.arrays import Floats, Positions


@dataclass(frozen=True)
class Sequences:
    """Documents without their stop words, as rows of `table`: [word vector, node vector]."""

    table: Floats
    rows: list[Positions]


@dataclass(frozen=True)
class GRUWeights:
    """Of one direction. Rows hold the reset gate, the update gate and the new state, in turn."""

    input_weights: Floats
    state_weights: Floats
    input_bias: Floats
    state_bias: Floats


@dataclass(frozen=True)
class NetworkWeights:
    norm_scale: Floats
    norm_shift: Floats
    norm_epsilon: float
    forward: GRUWeights
    backward: GRUWeights
    attention_weights: Floats  # facets x (the GRU's state, then the node vector)
    attention_bias: Floats
