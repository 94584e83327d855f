"""What searchweave is measured against: a low-level SDK server that makes the same two requests and nothing else.

It is plain code with httpx's defaults. httpx and its TLS roots are loaded on first use, which keeps the launch short.
"""

import asyncio
import os
from functools import cache

from mcp import types
from mcp.server import Server
from mcp.server.stdio import stdio_server

SCHEMA = {"type": "object", "properties": {"query": {"type": "string"}, "count": {"type": "integer"}}}


@cache
def http():
    import httpx

    return httpx.AsyncClient(timeout=None)


async def post(url, body, headers):
    return (await http().post(url, json=body, headers=headers)).raise_for_status().json()["results"]


async def list_tools(context, params):
    return types.ListToolsResult(tools=[types.Tool(name="search", input_schema=SCHEMA)])


async def call_tool(context, params):
    query, count = params.arguments["query"], params.arguments["count"]
    exa, deepseek = await asyncio.gather(
        post(
            f"{os.environ['EXA_BASE_URL']}/search",
            {"query": query, "type": "auto", "numResults": count, "contents": {"highlights": {"maxCharacters": 1000}}},
            {"x-api-key": os.environ["EXA_API_KEY"]},
        ),
        post(
            f"{os.environ['DEEPSEEK_BASE_URL']}/v1/tools/search",
            {"query": query, "count": count, "need_content": False},
            {"Authorization": f"Bearer {os.environ['DEEPSEEK_API_KEY']}"},
        ),
    )
    rows = [f"{row['title']}\n{row['url']}\n{row['highlights'][0]}" for row in exa]
    rows += [f"{row['title']}\n{row['url']}\n{row['snippet']}" for row in deepseek]
    return types.CallToolResult(content=[types.TextContent(text="\n\n".join(rows))])


async def serve():
    server = Server("baseline", version="0", on_list_tools=list_tools, on_call_tool=call_tool)
    async with stdio_server() as (reader, writer):
        await server.run(reader, writer, server.create_initialization_options())


if __name__ == "__main__":
    asyncio.run(serve())
