"""Who may ask the server what: the Host check, proxies, the token, cross-site writes and sizes."""

import hashlib
import hmac
from base64 import b64encode
from urllib.parse import urlsplit

from flask import Flask, abort, redirect, request
from werkzeug.wrappers import Response

MAX_REQUEST_BYTES = 2**20
MAX_UPLOAD_BYTES = 64 * 2**20
# Inline, since a visitor without the token cannot fetch a style sheet.
PLAIN_STYLE = "body{max-width:36rem;margin:4rem auto;padding:0 1rem;font:1rem/1.5 system-ui}"

_OLD_COOKIE = "gensim-hmt-token"  # release 0.1.0 kept the token itself in it
_PROXY_HEADERS = ("forwarded", "x-forwarded-", "x-real-ip", "via")
_NEVER_PROXIED = ("api", "link")  # the review and the explorer were released without this check
_STYLE_HASH = b64encode(hashlib.sha256(PLAIN_STYLE.encode()).digest()).decode()
_HEADERS = {
    "Content-Security-Policy": (
        f"default-src 'none'; script-src 'self'; style-src 'self' 'sha256-{_STYLE_HASH}'; "
        "connect-src 'self'; img-src data:; base-uri 'none'; form-action 'none'; "
        "frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


def protect(app: Flask, host: str, token: str | None) -> None:
    app.config["MAX_CONTENT_LENGTH"] = MAX_REQUEST_BYTES
    own_names = {"localhost", "127.0.0.1", "::1", host.lower()}

    @app.before_request
    def check() -> Response | None:
        if token is None:
            _check_local(own_names)
        elif request.method == "GET" and _is_same(request.args.get("token"), token):
            return _let_in(token)
        else:
            _check_token(token)
        if request.method not in ("GET", "HEAD") and _is_cross_site():
            abort(403, "Another site cannot write here.")
        return None

    @app.after_request
    def add_headers(response: Response) -> Response:
        response.headers.update(_HEADERS)
        return response


def _check_local(own_names: set[str]) -> None:
    # A hostile page can point its own name at this machine, but not hide the name.
    if _split(f"//{request.host}")[0] not in own_names:
        abort(403, "This server answers only to localhost. For other names, give --token.")
    # A proxy on this machine makes anyone's request look local.
    is_proxied = any(name.lower().startswith(_PROXY_HEADERS) for name, _ in request.headers)
    if is_proxied and request.blueprint in _NEVER_PROXIED:
        abort(403, "This request came through a proxy. Behind one, the server needs --token.")


def _check_token(token: str) -> None:
    name, value = _cookie_for(token)
    bearer = request.authorization.token if request.authorization else None
    if not _is_same(request.cookies.get(name), value) and not _is_same(bearer, token):
        abort(
            403,
            "This server needs its token. Open the address that it printed, which ends in "
            "?token=, or ask whoever started it for that address. A program sends the header "
            "Authorization: Bearer, followed by the token.",
        )


def _let_in(token: str) -> Response:
    """Trade the token for a cookie, and take it out of the address."""
    response = redirect("/" + request.path.lstrip("/\\"))
    is_tls = request.headers.get("X-Forwarded-Proto") == "https"
    is_tls |= "proto=https" in request.headers.get("Forwarded", "").lower()
    response.set_cookie(*_cookie_for(token), httponly=True, samesite="Lax", secure=is_tls)
    if _OLD_COOKIE in request.cookies:
        response.delete_cookie(_OLD_COOKIE)
    return response


def _cookie_for(token: str) -> tuple[str, str]:
    """Its name and value. Browsers share cookies among a host's ports, so both depend on those."""
    digest = hmac.new(token.encode(), f"cookie {request.host.lower()}".encode(), "sha512")
    return f"gensim-hmt-{digest.hexdigest()[:12]}", digest.hexdigest()[-64:]


def _is_same(given: str | None, secret: str) -> bool:
    return hmac.compare_digest((given or "").encode(), secret.encode())


def _split(address: str) -> tuple[str | None, str]:
    try:
        parts = urlsplit(address)
    except ValueError:
        return None, ""
    return parts.hostname, parts.netloc.lower()


def _is_cross_site() -> bool:
    if site := request.headers.get("Sec-Fetch-Site"):
        return site != "same-origin"
    origin = request.headers.get("Origin")
    # A proxy may have replaced Host. No other site's page can set the header that holds the first.
    names = request.host, request.headers.get("X-Forwarded-Host") or request.host
    return origin is not None and _split(origin)[1] not in map(str.lower, names)
