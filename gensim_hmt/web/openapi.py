"""The public queries with their types, and the OpenAPI description that pydantic makes of those."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, get_type_hints

from pydantic import TypeAdapter

from gensim_hmt.common.version import __version__
from gensim_hmt.service.models import OPTIONS, Service
from gensim_hmt.service.queries import MAX_BATCH_LENGTH, MAX_TEXTS, Query
from gensim_hmt.web.lanes import MAX_ADMITTED

PREFIX = "/api/v1"
MAX_QUERY_BYTES = 16 * 2**20  # MAX_BATCH_LENGTH characters fit, however they are escaped

_LIMITS = (
    f"A request may have {MAX_TEXTS:,} texts, {MAX_BATCH_LENGTH:,} characters in all its texts, "
    f"and {MAX_QUERY_BYTES // 2**20} MiB."
)
_FORBIDDEN = "The token is missing or wrong, or the request comes by way of another name or site."


@dataclass(frozen=True)
class Operation:
    """A method of `Service`, whose annotations give its types, and the model that it needs."""

    name: str
    model: str

    @property
    def query(self) -> type[Query]:
        return get_type_hints(getattr(Service, self.name))["query"]

    @cached_property
    def queries(self) -> TypeAdapter[Any]:
        return TypeAdapter(self.query)

    @cached_property
    def answers(self) -> TypeAdapter[Any]:
        return TypeAdapter(get_type_hints(getattr(Service, self.name))["return"])


OPERATIONS = (
    Operation("link", "linker"),
    Operation("annotate", "linker"),
    Operation("synonyms", "finder"),
    Operation("similar", "model"),
    Operation("search", "index"),
)


@dataclass(frozen=True)
class Health:
    """`routes` names the queries whose models are loaded."""

    status: str
    version: str
    routes: list[str]


@dataclass(frozen=True)
class Error:
    """`field` is the part of the request that is at fault, if one is."""

    error: str
    field: str | None = None


def describe(needs_token: bool) -> dict[str, Any]:
    adapters: dict[str, TypeAdapter[Any]] = {
        "health": TypeAdapter(Health),
        "error": TypeAdapter(Error),
        **{f"{each.name} query": each.queries for each in OPERATIONS},
        **{each.name: each.answers for each in OPERATIONS},
    }
    references, schemas = TypeAdapter.json_schemas(
        [(name, "validation", adapter) for name, adapter in adapters.items()],
        ref_template="#/components/schemas/{model}",
    )

    def body(name: str, description: str) -> dict[str, Any]:
        schema = references[name, "validation"]
        return {"description": description, "content": {"application/json": {"schema": schema}}}

    def post(operation: Operation) -> dict[str, Any]:
        errors = {
            "400": "A field is unknown, missing, of another type or over its limit.",
            "403": _FORBIDDEN,
            "404": f"The server was started without {OPTIONS[operation.model]}.",
            "413": f"The request has over {MAX_QUERY_BYTES // 2**20} MiB.",
            "415": "The Content-Type is not application/json.",
            "503": f"{MAX_ADMITTED} queries are running or waiting. Retry-After says when to ask.",
        }
        return {
            "operationId": operation.name,
            "summary": operation.query.__doc__,
            "requestBody": body(f"{operation.name} query", _LIMITS) | {"required": True},
            "responses": {"200": body(operation.name, "A list of results for each text.")}
            | {status: body("error", meaning) for status, meaning in errors.items()},
        }

    health = {
        "operationId": "health",
        "summary": "Tell that the server is up. This never waits for a query.",
        "responses": {"200": body("health", "It is up."), "403": body("error", _FORBIDDEN)},
    }
    return {
        "openapi": "3.1.0",
        "info": {"title": "gensim-hmt", "version": __version__, "description": _LIMITS},
        "paths": {"/health": {"get": health}}
        | {f"{PREFIX}/{each.name}": {"post": post(each)} for each in OPERATIONS},
        "components": {
            "schemas": schemas["$defs"],
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
        "security": [{"token": []}] if needs_token else [],
    }
