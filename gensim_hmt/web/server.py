"""The application, and the socket that waitress serves it on."""

import errno
import ipaddress
import logging
import re
import socket
from contextlib import suppress
from typing import Any

import waitress
from flask import Flask, abort, redirect
from werkzeug.exceptions import HTTPException

from gensim_hmt.common.errors import HMTError, InputError
from gensim_hmt.facets.explorer import Explorer
from gensim_hmt.service.review import ReviewSession
from gensim_hmt.web.explore import explore_routes
from gensim_hmt.web.guard import MAX_UPLOAD_BYTES, protect
from gensim_hmt.web.review import review_routes

_TOKEN = re.compile(r"[A-Za-z0-9_-]{16,200}")
_OPTIONS = {"review": "--synonyms FINDER", "explore": "--facets INDEX"}
_THREADS = 8


def make_app(
    session: ReviewSession | None,
    explorer: Explorer | None,
    host: str = "localhost",
    token: str | None = None,
) -> Flask:
    app = Flask(__name__)
    app.json.sort_keys = False  # type: ignore[attr-defined]
    protect(app, host, token)
    if session:
        app.register_blueprint(review_routes(session))
    if explorer:
        app.register_blueprint(explore_routes(explorer))
    views = list(app.blueprints)

    @app.get("/")
    def home() -> Any:
        return redirect(f"/{views[0]}")

    @app.get("/api/views")
    def list_views() -> Any:
        return views

    @app.get("/<any(review, explore):view>")
    def page(view: str) -> Any:
        if view not in views:
            abort(404, f"Start the server with {_OPTIONS[view]} for this page.")
        return app.send_static_file(f"{view}.html")

    @app.errorhandler(HTTPException)
    def refused(error: HTTPException) -> Any:
        return {"error": error.description}, error.code

    @app.errorhandler(HMTError)
    def failed(error: HMTError) -> Any:
        return {"error": str(error)}, 400 if isinstance(error, InputError) else 500

    return app


def listen(host: str, port: int, token: str | None) -> socket.socket:
    """Take the port before the models load, so that a busy one is told at once."""
    if token is not None and not _TOKEN.fullmatch(token):
        raise InputError("The token must have 16 to 200 letters, digits, hyphens or underscores.")
    if token is None and not _is_loopback(host):
        raise InputError(
            f"Other machines could reach {host!r}, so it needs --token, or GENSIM_HMT_TOKEN."
        )
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family)
    except (OSError, TypeError) as error:
        if getattr(error, "errno", None) == errno.EADDRINUSE:
            raise InputError(f"Port {port} is in use. Choose another with --port.") from error
        raise InputError(f"Cannot listen on {host!r}, port {port}: {error}.") from error


def _is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ipaddress.ip_address(host).is_loopback
    return host.lower() == "localhost"


def run(app: Flask, listener: socket.socket) -> None:
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # a wait is no fault
    waitress.serve(
        app, sockets=[listener], threads=_THREADS, max_request_body_size=MAX_UPLOAD_BYTES
    )
