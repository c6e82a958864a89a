"""How a refusal or a failure is told: as JSON to programs, and as a page to people."""

from html import escape
from typing import Any

from flask import Flask, request
from werkzeug.exceptions import HTTPException

from gensim_hmt.common.errors import HMTError, InputError
from gensim_hmt.service.models import NotLoadedError
from gensim_hmt.service.queries import FieldError
from gensim_hmt.web.guard import PLAIN_STYLE

_PAGE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title} · gensim-hmt</title>
<link rel="icon" href="data:,">
<style>{style}</style>
<h1>{title}</h1>
<p>{message}</p>
</html>
"""
_TITLES = {403: "You cannot open this page yet", 404: "There is no such page"}


def report_errors(app: Flask) -> None:
    @app.errorhandler(HTTPException)
    def refused(error: HTTPException) -> Any:
        # Such as Allow and Retry-After.
        headers = [pair for pair in error.get_headers() if pair[0] != "Content-Type"]
        if not _wants_page(error.code):
            return {"error": error.description}, error.code, headers
        title, message = _TITLES.get(error.code or 0, error.name), escape(error.description or "")
        return _PAGE.format(title=title, style=PLAIN_STYLE, message=message), error.code, headers

    @app.errorhandler(FieldError)
    def faulty(error: FieldError) -> Any:
        message = str(error).removeprefix(f"{error.field}: ")
        return {"error": f"{error.field}: {message}", "field": error.field}, 400

    @app.errorhandler(NotLoadedError)
    def absent(error: NotLoadedError) -> Any:
        return {"error": str(error)}, 404

    @app.errorhandler(HMTError)
    def failed(error: HMTError) -> Any:
        return {"error": str(error)}, 400 if isinstance(error, InputError) else 500


def _wants_page(status: int | None) -> bool:
    if request.path.startswith("/api/") or request.path == "/health":
        return False
    return status == 403 or "text/html" in request.accept_mimetypes.values()
