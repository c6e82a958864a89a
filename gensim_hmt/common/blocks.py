"""Running a job a block at a time on threads, for kernels that release the GIL."""

import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")
Other = TypeVar("Other")


def blocks(n_items: int, size: int) -> list[slice]:
    """At least one, so that an empty job still gives an empty result of the right shape."""
    return [slice(start, start + size) for start in range(0, max(n_items, 1), size)]


def map_on_threads(
    function: Callable[[Item], Result],
    items: Iterable[Item],
    workers: int,
    stop: threading.Event | None = None,
) -> Iterator[Result]:
    """`map`, in order.

    After an error or Ctrl-C, items not yet begun are dropped, and `stop` tells the others.
    """
    items = list(items)
    if workers == 1 or len(items) < 2:
        yield from map(function, items)
        return
    with ThreadPoolExecutor(min(workers, len(items))) as pool:
        try:
            yield from pool.map(function, items)
        except BaseException:
            if stop is not None:
                stop.set()
            raise


def side_by_side(
    first: Callable[[], Result], second: Callable[[], Other], workers: int
) -> tuple[Result, Other]:
    """Both results, from two threads if `workers` allows."""
    jobs: list[Callable[[], Any]] = [first, second]
    one, other = map_on_threads(lambda job: job(), jobs, workers)
    return one, other
