"""Turns for slow requests, so that they never take every thread of the server."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from werkzeug.exceptions import ServiceUnavailable

MAX_ADMITTED = 64  # to one lane, running or waiting. Each holds a thread.


class Lane:
    """Runs a few requests at a time, lets some more wait, and turns the rest away.

    One that has waited for `patience` seconds runs anyway, so that hanging ones block no other.
    """

    def __init__(self, n_running: int, patience: float | None = None) -> None:
        self._patience = patience
        self._places = threading.Semaphore(MAX_ADMITTED)
        self._turns = threading.Semaphore(n_running)

    @contextmanager
    def turn(self) -> Iterator[None]:
        if not self._places.acquire(blocking=False):
            raise ServiceUnavailable(
                f"The server is busy with {MAX_ADMITTED} requests. Try again shortly.",
                retry_after=1,
            )
        has_turn = self._turns.acquire(timeout=self._patience)
        try:
            yield
        finally:
            if has_turn:
                self._turns.release()
            self._places.release()
