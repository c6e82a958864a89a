"""Settings that spare the processor during a long job."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

from threadpoolctl import threadpool_limits

_OBJECTS_BETWEEN_COLLECTIONS = 200_000


@contextmanager
def thrifty() -> Iterator[None]:
    """BLAS threads would spin between small products, and the collector revisit large tables."""
    least, *others = gc.get_threshold()
    gc.set_threshold(least and max(least, _OBJECTS_BETWEEN_COLLECTIONS), *others)
    try:
        with threadpool_limits(1, "blas"):
            yield
    finally:
        gc.set_threshold(least, *others)
