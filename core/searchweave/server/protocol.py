"""The three tools as an MCP server, on any transport."""

import itertools
import logging
import re
import time
from typing import Any

from mcp import MCPError, types
from mcp.server import Server, ServerRequestContext

from searchweave.contract.errors import ExpectedError
from searchweave.contract.text import dollars, one_line
from searchweave.replies.fit import Reply
from searchweave.tools.definitions import INSTRUCTIONS
from searchweave.tools.toolbox import Caller, Toolbox

REPLY_BYTES = 30_000
# VS Code moves a larger reply to a file, which the model then has to read.
VS_CODE_REPLY_BYTES = 8_000

log = logging.getLogger("searchweave")


def build_server(toolbox: Toolbox) -> Server[Any]:
    settings, redactor = toolbox.app.settings, toolbox.app.installation.redactor
    tools = {"search": toolbox.search, "fetch": toolbox.fetch, "status": toolbox.status}
    listing = types.ListToolsResult(tools=[types.Tool.model_validate(tool) for tool in toolbox.definitions()])

    async def list_tools(context: ServerRequestContext[Any], params: object) -> types.ListToolsResult:
        return listing

    async def call_tool(
        context: ServerRequestContext[Any], params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        if params.name not in tools:
            raise MCPError(code=types.INVALID_PARAMS, message=f"Unknown tool; the tools are {', '.join(tools)}")
        steps = itertools.count(1)

        async def progress(message: str) -> None:
            await context.session.report_progress(next(steps), message=message)

        limit = settings.max_reply_bytes or _default_limit(context)
        started, reply, outcome = time.monotonic(), Reply(""), "cancelled"
        try:
            reply = await tools[params.name](params.arguments or {}, Caller(settings.output == "json", limit, progress))
            outcome = "failed" if reply.is_error else "ok"
        except ExpectedError as error:
            message = redactor.line(str(error), limit).encode()[:limit]
            reply, outcome = Reply(message.decode(errors="ignore"), is_error=True), "refused"
        except Exception:
            log.exception("%s met a fault in searchweave", params.name)
            reply, outcome = Reply("searchweave met an internal error; see its log", is_error=True), "error"
        finally:
            log.info(
                "%s providers=%s time=%.0fms cost=%s outcome=%s%s",
                params.name,
                ",".join(reply.providers) or "-",
                (time.monotonic() - started) * 1000,
                dollars(reply.cost_usd),
                outcome,
                f" arguments={one_line(repr(params.arguments), 100_000)}" if settings.debug else "",
            )
        structured: dict[str, Any] = {} if reply.data is None else {"structured_content": reply.data}
        return types.CallToolResult(content=[types.TextContent(text=reply.text)], is_error=reply.is_error, **structured)

    return Server(
        "searchweave",
        version=toolbox.app.installation.version,
        instructions=INSTRUCTIONS,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )


def _default_limit(context: ServerRequestContext[Any]) -> int:
    params = context.session.client_params
    is_vs_code = params and re.match(r"(?i)visual.?studio.?code|vs.?code", params.client_info.name)
    return VS_CODE_REPLY_BYTES if is_vs_code else REPLY_BYTES
