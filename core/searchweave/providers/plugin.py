"""One provider's hooks, checked before anything calls them."""

import inspect
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple

import pluggy
from pydantic import BaseModel, PydanticUserError, ValidationError

from searchweave.contract import hookspecs
from searchweave.contract.errors import did_you_mean, first_complaint
from searchweave.contract.models import Provider

Capability = Literal["search", "fetch"]

CAPABILITIES: tuple[Capability, ...] = ("search", "fetch")
HOOKS = ("provider", *CAPABILITIES, "download", "estimate", "status", "close")
ASYNC_HOOKS = (*CAPABILITIES, "download", "close")
EVERY_PROVIDER = ("all", "both", "auto")
CHEAPEST, FIRST = "cheapest", "first"


class BrokenPlugin(Exception):
    """The message tells the plugin's author what to change."""


class Options(NamedTuple):
    """One provider's own arguments in a tool call. A `complaint` about them matters only if it is asked."""

    given: Mapping[str, Any]
    model: BaseModel | None = None
    complaint: str | None = None


@dataclass(frozen=True)
class Plugin:
    declaration: Provider
    hooks: Any  # pluggy's relay, whose attributes are made at run time
    capabilities: tuple[Capability, ...]

    @property
    def can_download(self) -> bool:
        return bool(self.hooks.download.get_hookimpls())

    @cached_property
    def options_schema(self) -> dict[str, Any]:
        return self.declaration.options.model_json_schema(by_alias=False) if self.declaration.options else {}

    def default_options(self) -> BaseModel | None:
        return self.declaration.options() if self.declaration.options else None


def register(module: object) -> Plugin:
    """Check a plugin's hooks and read its declaration. Each gets its own manager, so none can reach another."""
    manager = pluggy.PluginManager("searchweave")
    manager.add_hookspecs(hookspecs)
    try:
        manager.register(module)
    except pluggy.PluginValidationError as error:
        raise BrokenPlugin(str(error)) from error
    implemented = set()
    for hook in manager.get_hookcallers(module) or []:
        for implementation in hook.get_hookimpls():
            _check_hook(hook.name, implementation)
            implemented.add(hook.name)
    if "provider" not in implemented:
        raise BrokenPlugin("it has no provider hook; define provider() and mark it with @hookimpl")
    capabilities = tuple(capability for capability in CAPABILITIES if capability in implemented)
    if not capabilities:
        raise BrokenPlugin("it has neither a search nor a fetch hook; define one and mark it with @hookimpl")
    plugin = Plugin(manager.hook.provider(), manager.hook, capabilities)
    _check_declaration(plugin)
    return plugin


def describe(error: BaseException) -> str:
    if isinstance(error, ValidationError):
        return ": ".join(first_complaint(error))
    return f"{type(error).__name__}: {error}".removesuffix(": ")


def _check_hook(name: str, implementation: pluggy.HookImpl) -> None:
    if name not in HOOKS:
        raise BrokenPlugin(f"unknown hook {name}{did_you_mean(name, HOOKS)}; the hooks are {', '.join(HOOKS)}")
    is_async = name in ASYNC_HOOKS
    if inspect.iscoroutinefunction(implementation.function) != is_async:
        raise BrokenPlugin(f"its {name} hook must be defined with {'async def' if is_async else 'def, not async def'}")
    code = getattr(implementation.function, "__code__", None)
    if code and code.co_kwonlyargcount:
        raise BrokenPlugin(f"its {name} hook has keyword-only parameters, which are never filled; remove the *")


def _check_declaration(plugin: Plugin) -> None:
    declaration = plugin.declaration
    if not isinstance(declaration, Provider):
        raise BrokenPlugin("its provider hook must return a Provider")
    if declaration.name in (*EVERY_PROVIDER, CHEAPEST, FIRST):
        raise BrokenPlugin(f"the name {declaration.name} is reserved; choose another")
    key = declaration.settings.model_fields.get("api_key")
    if declaration.keyless and (key is None or key.is_required()):
        raise BrokenPlugin("a keyless provider's settings need the field api_key: SecretStr | None = None")
    try:
        plugin.default_options()
    except ValidationError as error:
        raise BrokenPlugin("every one of its options needs a default") from error
    try:
        _ = plugin.options_schema
    except PydanticUserError as error:
        raise BrokenPlugin("its options have no JSON schema; use text, numbers, booleans, choices and lists") from error
