"""Slow work in a process of its own, so that a server stays quick and its memory is given back."""

import logging
import os
import signal
import threading
import traceback
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection

from loky import wrap_non_picklable_objects
from loky.backend import get_context

from gensim_hmt.common.errors import HMTError, InputError

logger = logging.getLogger(__name__)

Announce = Callable[[str], object]
# It is pickled, and names each step that it begins by calling its argument.
Work = Callable[[Announce], object]


class BackgroundWorker:
    """Runs one job at a time. `step` is empty when idle, and `error` unless the last job failed."""

    def __init__(self) -> None:
        self.step = self.error = ""
        self._starting = threading.Lock()

    def start(self, work: Work, on_success: Callable[[], object]) -> None:
        """Returns at once. `on_success` runs in this process, before the worker is idle again."""
        with self._starting:
            if step := self.step:
                raise InputError(f"Wait for the work in the background: {step.lower()}.")
            self.step, self.error = "Starting", ""
        threading.Thread(target=self._follow, args=[work, on_success], daemon=True).start()

    def _follow(self, work: Work, on_success: Callable[[], object]) -> None:
        try:
            run_apart(work, self._announce)
            on_success()
        except (HMTError, OSError) as error:
            self.error = str(error)
            # Python ends the job when it exits itself, and that is no fault.
            if threading.main_thread().is_alive():
                logger.warning("%s", error)
        finally:
            self.step = ""

    def _announce(self, step: str) -> None:
        self.step = step


def run_apart(work: Work, announce: Announce) -> None:
    """`work(announce)` in another process, which ends if this call or this process does.

    Raises HMTError if the work fails or is killed.
    """
    # Unlike multiprocessing's, loky's processes neither fork threads nor rerun the main script.
    context = get_context("loky")
    pipe, far_end = context.Pipe()
    # A file in the user's folder must not be taken for a module.
    safe_path = {"PYTHONSAFEPATH": "1"}
    process = context.Process(target=_run, args=[far_end], daemon=True, env=safe_path)
    with far_end:
        process.start()
    try:
        pipe.send(wrap_non_picklable_objects(work, keep_wrapper=False))
        while isinstance(message := pipe.recv(), str):
            announce(message)
    except (EOFError, ConnectionError):
        raise HMTError("The background job was killed, perhaps for lack of memory.") from None
    finally:
        pipe.close()
        process.terminate()
        process.join()
    if message is not None:
        raise message


def _run(pipe: Connection) -> None:
    """Sends the name of each step, and then None or an HMTError."""
    # Ctrl-C reaches the whole process group, and the parent decides what it means.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    failure = None
    try:
        work = pipe.recv()
        threading.Thread(target=_end_with_parent, args=[pipe], daemon=True).start()
        work(pipe.send)
    except (HMTError, OSError) as error:
        failure = HMTError(str(error))
    except Exception as error:
        traceback.print_exc()
        failure = HMTError(f"The background job failed: {error!r}")
    with suppress(ConnectionError):
        pipe.send(failure)


def _end_with_parent(pipe: Connection) -> None:
    # Nothing more is sent this way, so the wait ends only when the parent's end closes.
    try:
        pipe.poll(None)
    finally:
        os._exit(1)
