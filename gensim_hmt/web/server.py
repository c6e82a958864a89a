"""The application, and the socket that waitress serves it on."""

import errno
import ipaddress
import logging
import re
import socket
from contextlib import ExitStack, suppress
from pathlib import PurePath
from typing import Any

import waitress
from flask import Flask, Response, abort, g, redirect, request

from gensim_hmt.common.errors import InputError
from gensim_hmt.facets.explorer import Explorer
from gensim_hmt.service.linking import LinkSession
from gensim_hmt.service.models import Service
from gensim_hmt.service.review import ReviewSession
from gensim_hmt.web.api import api_routes
from gensim_hmt.web.errors import report_errors
from gensim_hmt.web.explore import explore_routes
from gensim_hmt.web.guard import MAX_UPLOAD_BYTES, protect
from gensim_hmt.web.lanes import MAX_ADMITTED, Lane
from gensim_hmt.web.link import link_routes
from gensim_hmt.web.openapi import PREFIX
from gensim_hmt.web.review import review_routes

_TOKEN = re.compile(r"[A-Za-z0-9_-]{16,200}")
_OPTIONS = {"review": "--synonyms FINDER", "explore": "--facets INDEX", "link": "--linker LINKER"}
_TYPES = {".js": "text/javascript", ".css": "text/css", ".html": "text/html"}
_N_RUNNING_FOR_PAGES = 8
# With the lanes of the queries and of the pages both full, some are left for /health.
_THREADS = 2 * MAX_ADMITTED + 8
_MAX_CONNECTIONS = 500


class _App(Flask):
    def send_static_file(self, filename: str) -> Response:
        """Flask would ask the system for the type, and Windows may call a script plain text."""
        response = super().send_static_file(filename)
        if known := _TYPES.get(PurePath(filename).suffix):
            response.mimetype = known
        return response


def make_app(
    session: ReviewSession | None,
    explorer: Explorer | None,
    host: str = "localhost",
    token: str | None = None,
    *,
    service: Service | None = None,
    linking: LinkSession | None = None,
) -> Flask:
    """`service` answers the public routes. Each of the others gives a page."""
    app = _App(__name__)
    app.json.sort_keys = False  # type: ignore[attr-defined]
    protect(app, host, token)
    report_errors(app)
    if session:
        app.register_blueprint(review_routes(session))
    if explorer:
        app.register_blueprint(explore_routes(explorer))
    if linking:
        app.register_blueprint(link_routes(linking))
    views = list(app.blueprints)
    _take_turns(app, views)
    app.register_blueprint(api_routes(service or Service(), token is not None))

    @app.get("/")
    def home() -> Any:
        return redirect(f"/{views[0]}" if views else f"{PREFIX}/openapi.json")

    @app.get("/api/views")
    def list_views() -> Any:
        return views

    @app.get(f"/<any({', '.join(_OPTIONS)}):view>")
    def page(view: str) -> Any:
        if view not in views:
            abort(404, f"For this page, start the server with {_OPTIONS[view]}, and no --api-only.")
        return app.send_static_file(f"{view}.html")

    return app


def _take_turns(app: Flask, views: list[str]) -> None:
    """The pages have a lane of their own, so that programs' batches keep no person waiting."""
    lane = Lane(_N_RUNNING_FOR_PAGES)

    @app.before_request
    def enter() -> None:
        g.turn = ExitStack()
        if request.blueprint in views:
            g.turn.enter_context(lane.turn())

    @app.teardown_request
    def leave(_: BaseException | None) -> None:
        g.pop("turn", ExitStack()).close()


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
        app,
        sockets=[listener],
        threads=_THREADS,
        connection_limit=_MAX_CONNECTIONS,
        asyncore_use_poll=True,  # select() fails past 1,024 open files
        max_request_body_size=MAX_UPLOAD_BYTES,
        clear_untrusted_proxy_headers=False,  # the guard has to see them
    )
