"""The routes of the explorer's page. They change nothing, but a query may be too long for a GET."""

from typing import Any

from flask import Blueprint, request

from gensim_hmt.facets.explorer import Explorer
from gensim_hmt.web.fields import field


def explore_routes(explorer: Explorer) -> Blueprint:
    routes = Blueprint("explore", __name__, url_prefix="/api/explore")

    @routes.get("/about")
    def about() -> Any:
        return explorer.about()

    @routes.get("/documents")
    def documents() -> Any:
        return explorer.choices(request.args.get("text", ""))

    @routes.post("/nearest")
    def nearest() -> Any:
        query = field("tag", str, ""), field("text", str, "")
        return explorer.nearest(*query, field("weights", dict, {}) or None)

    @routes.post("/text")
    def text() -> Any:
        query = field("tag", str, ""), field("text", str, "")
        weights = field("weights", dict, {}) or None
        return explorer.read_on(*query, weights, field("hit", str, ""), field("start", int, 0))

    @routes.post("/map")
    def map_() -> Any:
        texts = field("facet", str, ""), field("tag", str, ""), field("text", str, "")
        return explorer.map(*texts, field("hits", list, []))

    return routes
