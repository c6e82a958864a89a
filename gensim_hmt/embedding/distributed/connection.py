"""Joining a Ray cluster, or starting one that keeps to this machine."""

import logging
import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from types import ModuleType
from unittest.mock import patch
from urllib.parse import urlsplit

from gensim_hmt.common.errors import HMTError, InputError, import_extra

_PATIENCE = 5  # seconds
_LOOPBACK_ONLY = {"RAY_USAGE_STATS_ENABLED": "0", "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}


@contextmanager
def keeping_local() -> Iterator[ModuleType]:
    """Ray, set up so that a cluster started in the block uses loopback and calls no one.

    Even with usage statistics off, Ray's API server asks the clouds' metadata addresses where it
    is. Training does not need that server, so it is not started.
    """
    with patch.dict(os.environ, _LOOPBACK_ONLY):
        ray = import_extra("ray", "ray", "Training on a cluster")
        with (
            patch("ray._private.node.Node.start_api_server"),
            patch("ray._private.ray_constants.ENABLE_RAY_CLUSTER", False),
        ):
            yield ray


@contextmanager
def connected(address: str) -> Iterator[ModuleType]:
    """A connection that the caller has already made is used, and left open."""
    quiet = {"logging_level": logging.ERROR, "log_to_driver": False}
    ray = import_extra("ray", "ray", "Training on a cluster")
    if ray.is_initialized():
        yield ray
        return
    try:
        if address == "local":
            with keeping_local():
                ray.init("local", include_dashboard=False, **quiet)
        else:
            _check_reachable(address)
            try:
                ray.init(address, **quiet)
            except (ConnectionError, RuntimeError, ValueError) as error:
                raise HMTError(f"Cannot join the Ray cluster at {address}: {error}") from error
        yield ray
    finally:
        ray.shutdown()


def _check_reachable(address: str) -> None:
    """Ray itself would retry for many minutes."""
    if address == "auto":
        return
    try:
        parts = urlsplit(address if "://" in address else f"//{address}")
        host, port = parts.hostname, parts.port
    except (TypeError, ValueError):
        host = port = None
    if not host or not port:
        raise InputError(f"A Ray address is HOST:PORT, 'auto' or 'local', not {address!r}.")
    try:
        socket.create_connection((host, port), _PATIENCE).close()
    except OSError as error:
        raise HMTError(
            f"No Ray cluster answers at {address} ({error.strerror or error}). Start one with "
            "`ray start --head`, or give 'local'."
        ) from error
