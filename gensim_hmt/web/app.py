"""The application: the public routes and the pages, behind one guard."""

from contextlib import ExitStack
from pathlib import PurePath
from typing import Any

from flask import Flask, Response, abort, g, redirect, request

from gensim_hmt.facets.explorer import Explorer
from gensim_hmt.service.linking import LinkSession
from gensim_hmt.service.models import Service
from gensim_hmt.service.review import ReviewSession
from gensim_hmt.web.api import api_routes
from gensim_hmt.web.errors import report_errors
from gensim_hmt.web.explore import explore_routes
from gensim_hmt.web.guard import Access, protect
from gensim_hmt.web.lanes import Lane
from gensim_hmt.web.link import link_routes
from gensim_hmt.web.openapi import PREFIX
from gensim_hmt.web.review import review_routes

_OPTIONS = {"review": "--synonyms FINDER", "explore": "--facets INDEX", "link": "--linker LINKER"}
_TYPES = {".js": "text/javascript", ".css": "text/css", ".html": "text/html"}
_N_RUNNING_FOR_PAGES = 8
_PAGES_PATIENCE = 1.0  # seconds. A search that the page gave up on still runs to its end.


class _App(Flask):
    def send_static_file(self, filename: str) -> Response:
        """Flask would ask the system for the type, and Windows may call a script plain text."""
        response = super().send_static_file(filename)
        if known := _TYPES.get(PurePath(filename).suffix):
            response.mimetype = known
        return response


def make_app(
    access: Access,
    service: Service,
    *,
    review: ReviewSession | None = None,
    explorer: Explorer | None = None,
    linking: LinkSession | None = None,
) -> Flask:
    """`service` answers the public routes. Each of the last three gives a page."""
    app = _App(__name__)
    app.json.sort_keys = False  # type: ignore[attr-defined]
    protect(app, access, has_pages=bool(review or explorer or linking))
    report_errors(app)
    if review:
        app.register_blueprint(review_routes(review))
    if explorer:
        app.register_blueprint(explore_routes(explorer))
    if linking:
        app.register_blueprint(link_routes(linking))
    views = list(app.blueprints)
    _take_turns(app, views)
    app.register_blueprint(api_routes(service, needs_token=not access.is_api_open))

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
    lane = Lane(_N_RUNNING_FOR_PAGES, _PAGES_PATIENCE)

    @app.before_request
    def enter() -> None:
        g.turn = ExitStack()
        if request.blueprint in views:
            g.turn.enter_context(lane.turn())

    @app.teardown_request
    def leave(_: BaseException | None) -> None:
        g.pop("turn", ExitStack()).close()
