"""Everything that a program may rely on, as a set of lines, gathered through the public interfaces."""

import inspect
import json
import re

import searchweave
import searchweave.testing
from tests.harness import cli, piped

COMMANDS = ("", "serve", "search", "fetch", "status", "doctor", "usage", "install", "keys", "keys set", "cache")


def surface():
    """Needs the stand-ins of Exa and DeepSeek in the environment."""
    return {*_tools(), *_reports(), *_commands(), *_exports()}


def _tools():
    with piped(output="json", BRAVE_API_KEY="refused", request_timeout_ms=60_000, straggler_ms=60_000) as server:
        server.send("tools/list")
        for tool in server.receive()["result"]["tools"]:
            yield f"tool {tool['name']}"
            for name, schema in tool["inputSchema"]["properties"].items():
                yield f"argument {tool['name']}.{name} {schema['type']}"
                yield from (f"choice {tool['name']}.{name} {choice}" for choice in schema.get("enum", []))
                if name not in tool["inputSchema"].get("required", []):
                    yield f"optional {tool['name']}.{name}"
        found = server.call("search", query="tides", need_content=True, max_chars=9, start_published_date="2000")
        yield from _keys("search", found.data)
        yield from _keys("fetch", server.call("fetch", urls=["https://a.test/", "ftp://a.test"], max_chars=9).data)
        yield from _keys("status", server.call("status").data)


def _reports():
    for command in ("status", "doctor", "usage"):
        yield from _keys(f"{command} --json", json.loads(cli(command, "--json").stdout))


def _keys(path, data):
    if isinstance(data, list):
        for item in data:
            yield from _keys(f"{path}[]", item)
    elif isinstance(data, dict) and not path.endswith((".ranks", ".snippets", ".extras")):
        for key, value in data.items():
            yield f"key {path}.{key}"
            yield from _keys(f"{path}.{key}", value)


def _commands():
    for command in COMMANDS:
        text = cli(*command.split(), "--help").stdout
        flags = re.findall(r"--?[a-z][\w-]*", " ".join(re.findall(r"^  (-.*?)(?:  |$)", text, re.M)))
        for name in (*flags, *re.findall(r"^  (\w+)  ", text.partition("Commands:")[2], re.M)):
            yield " ".join(["command", *command.split(), name])


def _exports():
    for module in (searchweave, searchweave.testing):
        for name in module.__all__:
            export = getattr(module, name)
            yield f"export {module.__name__}.{name}"
            if hasattr(export, "model_fields"):
                for field, info in export.model_fields.items():
                    yield f"field {name}.{field}"
                    if not info.is_required():
                        yield f"optional {name}.{field}"
            elif inspect.isclass(export) or inspect.isfunction(export):
                for position, parameter in enumerate(inspect.signature(export).parameters):
                    yield f"parameter {name} {position} {parameter}"
