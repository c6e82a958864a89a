"""The finder's numerical shortcuts, each beside the obvious way."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from gensim_hmt.common.nearest import nearest


@given(st.integers(0, 900), st.integers(0, 12), st.integers(0, 99))
def test_nearest_equals_a_full_sort(n_rows, k, seed):
    rng = np.random.default_rng(seed)
    queries, pool = (rng.standard_normal((n, 5), np.float32) for n in (3, n_rows))
    assert nearest(queries, pool, k)[0].tolist() == np.argsort(-(queries @ pool.T))[:, :k].tolist()
