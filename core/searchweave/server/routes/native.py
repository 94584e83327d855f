"""/v1: the tools' arguments in, and their JSON out."""

from collections.abc import Mapping
from functools import partial

from starlette.responses import JSONResponse, Response

from searchweave.arguments.schema import Parameter, Schema
from searchweave.calls.caller import Caller
from searchweave.contract.errors import UsageError
from searchweave.server.routes.endpoint import Api, Json, Unanswered
from searchweave.server.routes.openapi import document, input_schemas
from searchweave.tools.toolbox import Toolbox

_TYPES = {"string": (str,), "integer": (int,), "number": (int, float), "boolean": (bool,), "array": (list,)}


async def _call(tool: str, toolbox: Toolbox, fields: Json) -> Response:
    _check_types(fields, input_schemas(toolbox)[tool]["properties"])
    reply = await toolbox.run(tool, fields, Caller(as_json=True))
    if reply.data and not reply.is_error:
        return Response(reply.data.model_dump_json(), media_type="application/json")
    error = Unanswered(reply)
    return JSONResponse({"error": str(error), **error.data.model_dump(mode="json")}, error.status())


async def _openapi(toolbox: Toolbox, fields: Json) -> Json:
    return document(toolbox)


def _check_types(fields: Json, properties: Mapping[str, Schema]) -> None:
    """The tools repair what a model sends. A program's wrong type is a fault that its author should hear of."""
    for name, schema in properties.items():
        if name in fields and not any(_fits(fields[name], each) for each in schema.get("anyOf", [schema])):
            raise UsageError(f"{name}: expected {Parameter((), schema.get('anyOf', [schema])[0]).accepts}")


def _fits(value: object, schema: Schema) -> bool:
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if type(value) not in _TYPES[schema["type"]]:
        return False
    return not isinstance(value, list) or all(_fits(item, schema["items"]) for item in value)


API = Api(
    {
        "/v1/search": {"POST": partial(_call, "search")},
        "/v1/fetch": {"POST": partial(_call, "fetch")},
        "/v1/status": {"GET": partial(_call, "status")},
        "/v1/openapi.json": {"GET": _openapi},
    },
    lambda reason: {"error": reason},
)
