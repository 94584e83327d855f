"""What every route beside /mcp does: read a request, run its handler, and answer errors in its API's shape."""

import asyncio
import json
from collections.abc import Awaitable, Callable, Coroutine, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, cast
from urllib.parse import parse_qsl

from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.types import Receive, Scope, Send

from searchweave.contract.errors import ExpectedError, UsageError
from searchweave.contract.text import one_line, well_formed
from searchweave.replies.models import FetchReply, SearchReply
from searchweave.replies.parts import Reply
from searchweave.replies.reasons import why_unanswered
from searchweave.server import TOKEN_IN_SCOPE
from searchweave.server.access import MAX_BODY_BYTES, Refusal
from searchweave.tools.toolbox import Toolbox, log

Json = dict[str, Any]
Handler = Callable[[Toolbox, Json], Awaitable[Json | Response]]

# Above every argument's own limit. It spares the work of reading a list that is bound to be refused.
MAX_ITEMS = 1000


@dataclass(frozen=True)
class Api:
    """`handlers` go by path and method. Each takes the fields of a GET's query string, or of a POST's JSON body.

    With `takes_forms`, a POST has its fields in the query string or a form body, whatever its content type.
    """

    handlers: Mapping[str, Mapping[str, Handler]]
    error_body: Callable[[str], Json]
    over_budget_status: int = 402
    takes_forms: bool = False

    def error(self, refusal: Refusal) -> Response:
        headers = {"WWW-Authenticate": "Bearer"} if refusal.status == 401 else None
        return JSONResponse(self.error_body(refusal.reason), refusal.status, headers)


class Unanswered(Exception):
    """No provider answered a tool call."""

    def __init__(self, reply: Reply) -> None:
        self.data = cast(SearchReply | FetchReply, reply.data)
        self._budget_causes = {failure.over_budget for _, failure in reply.failures if failure.over_budget}
        # A provider that failed for the moment could still answer without more money.
        self.is_over_budget = bool(self._budget_causes) and not any(each.retryable for _, each in reply.failures)
        super().__init__(why_unanswered(self.data.failures))

    def status(self, over_budget: int = 402) -> int:
        """It is the request's fault if its URLs are invalid, barred, or private and refused by the local readers.

        `over_budget` is the route's own status for a server whose budget is spent.
        """
        failures = self.data.failures
        unsent = {each.url for each in failures if not each.provider or each.withheld or each.obstacle == "barred"}
        if all(each.url in unsent and not each.retryable for each in failures):
            return 400
        if not self.is_over_budget:
            return 502
        return 503 if "unchecked" in self._budget_causes else 402 if "caller" in self._budget_causes else over_budget


class _TooLarge(Exception):
    pass


@dataclass(frozen=True)
class Endpoint:
    api: Api
    handlers: Mapping[str, Handler]
    toolbox: Toolbox

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        with suppress(ClientDisconnect):
            response = await self._respond(Request(scope, receive))
            await response(scope, receive, send)

    async def _respond(self, request: Request) -> Response:
        if request.method not in self.handlers:
            response = self.api.error(Refusal(405, f"this route takes {' or '.join(self.handlers)}"))
            response.headers["Allow"] = ", ".join(self.handlers)
            return response
        try:
            fields = await self._fields_of(request)
            toolbox = self.toolbox.acting_for(request.scope[TOKEN_IN_SCOPE])
            return await _while_connected(request, self._handle(self.handlers[request.method], toolbox, fields))
        except _TooLarge:
            return self.api.error(Refusal(413, f"the body is larger than {MAX_BODY_BYTES >> 20} MiB"))
        except ExpectedError as error:
            return self.api.error(Refusal(400, self.toolbox.app.installation.redactor.line(str(error), 2000)))

    async def _fields_of(self, request: Request) -> Json:
        body = await _body_of(request)
        if request.method == "GET":
            return dict(request.query_params)
        if self.api.takes_forms:
            return dict(request.query_params) | dict(parse_qsl(body.decode(errors="replace")))
        return _fields_in(body)

    async def _handle(self, handler: Handler, toolbox: Toolbox, fields: Json) -> Response:
        try:
            answer = await handler(toolbox, fields)
            return answer if isinstance(answer, Response) else JSONResponse(answer)
        except Unanswered as error:
            return self.api.error(Refusal(error.status(self.api.over_budget_status), str(error)))
        except ExpectedError:
            raise
        except Exception:
            log.exception("a route met a fault in searchweave")
            return self.api.error(Refusal(500, "searchweave met an internal error; see its log"))


async def _body_of(request: Request) -> bytearray:
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > MAX_BODY_BYTES:
            raise _TooLarge
    return body


def _fields_in(body: bytearray) -> Json:
    """A field that is null counts as absent."""
    try:
        fields = json.loads(body)
        if not isinstance(fields, dict):
            raise UsageError("the body must be a JSON object")
        for name, value in fields.items():
            if isinstance(value, list) and len(value) > MAX_ITEMS:
                raise UsageError(f"{one_line(name, 40)}: it has {len(value):,} entries, which is far too many")
        return {name: value for name, value in well_formed(fields).items() if value is not None}
    except (ValueError, RecursionError) as error:
        raise UsageError(f"the body is not valid JSON ({error})") from None


async def _while_connected(request: Request, work: Coroutine[None, None, Response]) -> Response:
    """A client that hangs up cancels its call, so that no further provider is paid for it."""
    answering, hanging_up = asyncio.create_task(work), asyncio.ensure_future(request.receive())
    try:
        await asyncio.wait([answering, hanging_up], return_when=asyncio.FIRST_COMPLETED)
        if not answering.done():
            raise ClientDisconnect
        return answering.result()
    finally:
        answering.cancel()
        hanging_up.cancel()
