"""The three tools as an MCP server, on any transport."""

import itertools
import re
from typing import Any

from mcp import MCPError, types
from mcp.server import Server, ServerRequestContext

from searchweave.calls.caller import Caller
from searchweave.contract.errors import ExpectedError
from searchweave.replies.parts import Reply
from searchweave.server import NAME, TOKEN_IN_SCOPE
from searchweave.tools.definitions import INSTRUCTIONS
from searchweave.tools.toolbox import TOOLS, Toolbox, log

REPLY_BYTES = 30_000
# VS Code moves a larger reply to a file, which the model then has to read.
VS_CODE_REPLY_BYTES = 8_000


def build_server(toolbox: Toolbox) -> Server[Any]:
    settings = toolbox.app.settings
    listing = types.ListToolsResult(tools=[types.Tool.model_validate(tool) for tool in toolbox.definitions()])

    async def list_tools(context: ServerRequestContext[Any], params: object) -> types.ListToolsResult:
        return listing

    async def call_tool(
        context: ServerRequestContext[Any], params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        if params.name not in TOOLS:
            raise MCPError(code=types.INVALID_PARAMS, message=f"Unknown tool; the tools are {', '.join(TOOLS)}")
        steps = itertools.count(1)

        async def progress(message: str) -> None:
            await context.session.report_progress(next(steps), message=message)

        limit = settings.max_reply_bytes or _default_limit(context)
        own = toolbox if context.request is None else toolbox.acting_for(context.request.scope[TOKEN_IN_SCOPE])
        try:
            reply = await own.run(
                params.name, params.arguments or {}, Caller(settings.output == "json", limit, progress)
            )
        except ExpectedError as error:
            reply = Reply(str(error).encode()[:limit].decode(errors="ignore"), is_error=True)
        except Exception:
            log.exception("%s met a fault in searchweave", params.name)
            reply = Reply("searchweave met an internal error; see its log", is_error=True)
        return _result(reply)

    return Server(
        NAME,
        version=toolbox.app.installation.version,
        instructions=INSTRUCTIONS,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )


def _result(reply: Reply) -> types.CallToolResult:
    images = [types.ImageContent(data=image.data, mime_type=image.mime_type) for image in reply.images]
    # Some clients drop a picture that comes beside structured content.
    data = reply.data if not images else None
    structured: dict[str, Any] = {"structured_content": data.model_dump(mode="json")} if data else {}
    content: list[types.ContentBlock] = [types.TextContent(text=reply.text), *images]
    return types.CallToolResult(content=content, is_error=reply.is_error, **structured)


def _default_limit(context: ServerRequestContext[Any]) -> int:
    params = context.session.client_params
    is_vs_code = params and re.match(r"(?i)visual.?studio.?code|vs.?code", params.client_info.name)
    return VS_CODE_REPLY_BYTES if is_vs_code else REPLY_BYTES
