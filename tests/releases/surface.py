"""Everything that a program may rely on, as a set of lines, gathered through the public interfaces."""

import inspect
import json
import os
import re

import httpx

import searchweave
import searchweave.client
import searchweave.testing
import searchweave_direct
from searchweave.app.installation import Installation
from searchweave.config.settings import UNPREFIXED, Settings
from standins.processes import HttpServer
from tests.harness import cli, piped

COMMANDS = (
    "",
    "serve",
    "search",
    "fetch",
    "status",
    "doctor",
    "usage",
    "install",
    "uninstall",
    "config",
    "keys",
    "cache",
)


def surface():
    """Needs the stand-ins of Exa and DeepSeek in the environment."""
    return {*_tools(), *_reports(), *_commands(), *_routes(), *_settings(), *_exports()}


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
    for command in ("status", "usage"):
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


def _routes():
    with HttpServer(os.environ) as server:
        not_found = httpx.get(server.url + "/nowhere").json()["error"]["message"]
    yield from (f"route {path}" for path in re.findall(r"/[\w/.]+", not_found))


def _settings():
    yield from (f"setting SEARCHWEAVE_{field.upper()}" for field in Settings.model_fields)
    yield from (f"setting {name.upper()}" for name in UNPREFIXED)
    for each in Installation.load({**os.environ, "SEARCHWEAVE_DISABLE": ""}).registry.installed:
        fields = each.plugin.declaration.settings.model_fields
        yield from (f"setting {each.name.upper()}_{field.upper()}" for field in fields)


def _exports():
    for module in (searchweave, searchweave.client, searchweave.testing, searchweave_direct):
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
            if name.endswith("Client"):
                yield from (f"method {name}.{method}" for method in dir(export) if not method.startswith("_"))
