"""The OpenAPI document of /v1, made from the tools' schemas and the replies' models."""

from functools import lru_cache

from pydantic import BaseModel
from pydantic.json_schema import models_json_schema

from searchweave.app.status import Status
from searchweave.arguments.schema import Schema
from searchweave.replies.models import FetchReply, SearchReply
from searchweave.server.routes.endpoint import Json
from searchweave.tools.toolbox import Toolbox

_OPERATIONS: dict[str, tuple[str, type[BaseModel]]] = {
    "search": ("post", SearchReply),
    "fetch": ("post", FetchReply),
    "status": ("get", Status),
}
_ERROR = {"type": "object", "properties": {"error": {"type": "string"}}, "required": ["error"]}
_ERRORS = {
    "4XX": "The request has to change, the token is wrong (401), or the budget is spent (402).",
    "502": "No provider answered. The reply's own keys stand beside `error`.",
}


@lru_cache(maxsize=1)
def input_schemas(toolbox: Toolbox) -> dict[str, Schema]:
    """By tool. They say what the tool list leaves out to stay short: that a query may be a list."""
    schemas = {tool["name"]: tool["inputSchema"] for tool in toolbox.definitions()}
    search = schemas["search"]["properties"]
    query = {"anyOf": [{"type": "string"}, {"type": "array", "items": {"type": "string"}}]}
    search["query"] = query | {"description": search["query"]["description"], "examples": ["tide tables"]}
    schemas["fetch"]["properties"]["url"]["examples"] = ["https://example.org/"]
    return schemas


def document(toolbox: Toolbox) -> Json:
    references, definitions = models_json_schema(
        [(model, "serialization") for _, model in _OPERATIONS.values()], ref_template="#/components/schemas/{model}"
    )
    paths = {}
    for tool in toolbox.definitions():
        name = tool["name"]
        method, model = _OPERATIONS[name]
        responses = {"200": {"description": "The reply.", **_json(references[model, "serialization"])}}
        responses |= {status: {"description": meaning, **_json(_ERROR)} for status, meaning in _ERRORS.items()}
        operation = {"operationId": name, "summary": tool["title"], "description": tool["description"]}
        if method == "post":
            operation["requestBody"] = {"required": True, **_json(input_schemas(toolbox)[name])}
        paths[f"/v1/{name}"] = {method: operation | {"responses": responses}}
    return {
        "openapi": "3.1.0",
        "info": {"title": "searchweave", "version": toolbox.app.installation.version},
        "paths": paths,
        "components": {
            "schemas": definitions["$defs"],
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
        "security": [{"token": []}] if toolbox.app.settings.http_token else [],
    }


def _json(schema: Schema) -> Json:
    return {"content": {"application/json": {"schema": schema}}}
