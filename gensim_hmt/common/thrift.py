"""Settings that spare the processor and the memory."""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager

_OBJECTS_BETWEEN_COLLECTIONS = 200_000


@contextmanager
def rare_collections(n_between: int = _OBJECTS_BETWEEN_COLLECTIONS) -> Iterator[None]:
    """The garbage collector would visit a terminology's tables again and again as they grow."""
    least, *others = gc.get_threshold()
    if not 0 < least < n_between:  # whoever raised it will undo that
        yield
        return
    gc.set_threshold(n_between, *others)
    try:
        yield
    finally:
        gc.set_threshold(least, *others)


@contextmanager
def thrifty() -> Iterator[None]:
    """For a long job of small products, between which BLAS threads would spin."""
    from threadpoolctl import threadpool_limits

    with rare_collections(), threadpool_limits(1, "blas"):
        yield


def return_freed_memory() -> None:
    """glibc keeps what a thread has freed for that thread alone, even once it has ended."""
    if sys.platform == "linux":
        import ctypes

        if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
            trim(0)
