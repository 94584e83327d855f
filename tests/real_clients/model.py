"""A stub model that calls our tools in a fixed order, in the streaming API of each client."""

import json
import re

from standins import Reply, StandIn


class Model(StandIn):
    """Makes each of `calls`, a list of (tool, arguments), and then stops.

    `first_tools` holds the names of the tools in the first turn, and `results` the text that the calls brought back.
    `pictures` has the base64 of each picture that the last turn was given.
    """

    def __init__(self, calls):
        super().__init__()
        self.calls = calls
        self.first_tools = None
        self.results = []
        self.pictures = []

    def respond(self, request):
        api = next((api for ending, api in APIS.items() if request.path.endswith(ending)), None)
        if not api:
            return Reply(status=404)
        tools, results = api.read(request.json)
        call = None
        if tools:  # Clients also ask for titles and the like, with no tools.
            self.first_tools = self.first_tools or tools
            self.results, self.pictures = results, list(_pictures(request.json | {"tools": []}))
            call = self._next_call(tools)
        events = api.call(f"call_{len(results)}", *call) if call else api.say("Done.")
        return Reply("".join(map(_event, events)), headers={"Content-Type": "text/event-stream"})

    def _next_call(self, tools):
        if len(self.results) < len(self.calls):
            tool, arguments = self.calls[len(self.results)]
            return next(((name, arguments) for name in tools if re.search(rf"searchweave[\W_]+{tool}$", name)), None)
        return None


class Messages:
    """Anthropic's API, for Claude Code."""

    def read(self, body):
        blocks = [block for turn in body["messages"] if isinstance(turn["content"], list) for block in turn["content"]]
        results = [_text(block["content"]) for block in blocks if block["type"] == "tool_result"]
        return [tool["name"] for tool in body.get("tools", [])], results

    def call(self, call_id, name, arguments):
        delta = {"type": "input_json_delta", "partial_json": json.dumps(arguments)}
        return self._events({"type": "tool_use", "id": call_id, "name": name, "input": {}}, delta, "tool_use")

    def say(self, text):
        return self._events({"type": "text", "text": ""}, {"type": "text_delta", "text": text}, "end_turn")

    def _events(self, block, delta, stop_reason):
        usage = {"input_tokens": 1, "output_tokens": 1}
        message = {"id": f"msg_{block.get('id')}", "type": "message", "role": "assistant", "model": "stub"}
        return [
            {"type": "message_start", "message": {**message, "content": [], "usage": usage}},
            {"type": "content_block_start", "index": 0, "content_block": block},
            {"type": "content_block_delta", "index": 0, "delta": delta},
            {"type": "content_block_stop", "index": 0},
            {"type": "message_delta", "delta": {"stop_reason": stop_reason}, "usage": usage},
            {"type": "message_stop"},
        ]


class Responses:
    """OpenAI's Responses API, for Codex, which puts a server's tools in a namespace."""

    def read(self, body):
        groups = [tool for tool in body.get("tools", []) if "name" in tool]
        tools = [f"{group['name']}/{tool['name']}" for group in groups for tool in group.get("tools", [group])]
        return tools, [_text(item["output"]) for item in body["input"] if item.get("type") == "function_call_output"]

    def call(self, call_id, name, arguments):
        namespace, name = name.split("/")
        function = {"namespace": namespace, "name": name, "arguments": json.dumps(arguments)}
        return self._events({"type": "function_call", "call_id": call_id, **function})

    def say(self, text):
        content = [{"type": "output_text", "text": text}]
        return self._events({"type": "message", "role": "assistant", "content": content})

    def _events(self, item):
        return [
            {"type": "response.created", "response": {"id": "stub"}},
            {"type": "response.output_item.done", "item": item},
            {"type": "response.completed", "response": {"id": "stub"}},
        ]


class GenerateContent:
    """Google's API, for Gemini CLI."""

    def read(self, body):
        tools = [tool["name"] for group in body.get("tools", []) for tool in group.get("functionDeclarations", [])]
        parts = [part for turn in body["contents"] for part in turn["parts"] if "functionResponse" in part]
        return tools, ["".join(part["functionResponse"]["response"].values()) for part in parts]

    def call(self, call_id, name, arguments):
        return self._events({"functionCall": {"id": call_id, "name": name, "args": arguments}})

    def say(self, text):
        return self._events({"text": text})

    def _events(self, part):
        return [{"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]}]


class ChatCompletions:
    """OpenAI's older API, for opencode."""

    def read(self, body):
        results = [_text(turn["content"]) for turn in body["messages"] if turn["role"] == "tool"]
        return [tool["function"]["name"] for tool in body.get("tools", [])], results

    def call(self, call_id, name, arguments):
        function = {"name": name, "arguments": json.dumps(arguments)}
        call = {"index": 0, "id": call_id, "type": "function", "function": function}
        return self._events({"tool_calls": [call]}, "tool_calls")

    def say(self, text):
        return self._events({"content": text}, "stop")

    def _events(self, delta, finish_reason):
        return [{"choices": [{"index": 0, "delta": {"role": "assistant", **delta}, "finish_reason": finish_reason}]}]


APIS = {
    "/messages": Messages(),
    "/responses": Responses(),
    ":streamGenerateContent": GenerateContent(),
    "/chat/completions": ChatCompletions(),
}


def _text(content):
    return content if isinstance(content, str) else "".join(part.get("text", "") for part in content)


def _pictures(value):
    """A picture counts only in a field that one of the APIs has for it, and never inside text."""
    if isinstance(value, list):
        for item in value:
            yield from _pictures(item)
    elif isinstance(value, dict):
        if url := value.get("image_url"):
            yield (url if isinstance(url, str) else url["url"]).partition("base64,")[2]
        elif value.get("type") == "image" or "inlineData" in value:
            yield (value.get("source") or value["inlineData"])["data"]
        else:
            yield from _pictures(list(value.values()))


def _event(data):
    name = f"event: {data['type']}\n" if "type" in data else ""
    return f"{name}data: {json.dumps(data)}\n\n"
