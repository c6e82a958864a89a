from collections.abc import Iterable, Mapping

import numpy as np
from numpy.typing import NDArray

from gensim_hmt.text.analysis import Analysis
from gensim_hmt.text.matching.spans import Spans

class TokenTable:
    def __init__(
        self,
        analysis: Analysis,
        word_starts: NDArray[np.bool_],
        mentions: Spans,
        uses: Spans,
        long_forms: Spans,
    ) -> None: ...
    @property
    def bounds(self) -> NDArray[np.int64]: ...
    @property
    def rows(self) -> NDArray[np.int32]: ...
    def number(
        self, meanings: NDArray[np.int64], marks: NDArray[np.uint8]
    ) -> tuple[NDArray[np.int32], NDArray[np.int32], NDArray[np.uint64]]: ...
    def describe(
        self, chosen: Iterable[int], stems: Mapping[str, str]
    ) -> list[tuple[tuple[str, ...], int, int]]: ...
