"""Loading a plugin in a sandbox, running the checks on it, and reporting what they find."""

import asyncio
import warnings
from collections.abc import Mapping
from contextlib import ExitStack
from types import ModuleType
from typing import Any, get_args

from pydantic import SecretStr, ValidationError

from searchweave.contract.models import Hit, ProviderSettings
from searchweave.contract.text import one_line
from searchweave.providers.plugin import BrokenPlugin, Plugin, describe, register
from searchweave.testing._checks import Trial, network_use
from searchweave.testing._sandbox import imported_afresh, sandbox
from searchweave.testing._service import ANY_URL, KEY, Service


def check_plugin(
    plugin: str | ModuleType, reply: Any, *, settings: Mapping[str, object] | None = None, url: str = ANY_URL
) -> list[Hit]:
    """Check a plugin against a pretend service and return its hits, or raise an `AssertionError` on what to change.

    `plugin` is the value of its entry point, such as "searchweave_acme". `reply` is the service's reply to a
    successful search (or fetch, if it cannot search): JSON data, bytes or an `httpx.Response`, or a function that gives
    one of those for each `httpx.Request`. `settings` are values for required settings other than keys and `base_url`.
    `url` is the page to fetch, which a reader with `url_patterns` must claim.
    """
    __tracebackhide__ = True
    name = plugin if isinstance(plugin, str) else plugin.__name__
    problems, trials = [], []
    with ExitStack() as stack:
        # The loop comes before the sandbox, since making one on Windows needs a connection. It is a selector loop
        # because the default one there connects without `socket`, where the sandbox could not see it.
        runner = stack.enter_context(asyncio.Runner(loop_factory=asyncio.SelectorEventLoop))
        seen = stack.enter_context(sandbox())
        try:
            loaded = register(stack.enter_context(imported_afresh(name)))
            if loaded.declaration.url_patterns and not loaded.declaration.reads(url):
                raise BrokenPlugin(
                    f"none of its url_patterns matches {url}; give check_plugin a url= that it reads, "
                    "and let a pattern cover that whole host and path, with no scheme, www. or query"
                )
            variants = _settings_to_try(loaded, settings or {})
            trials = [Trial(Service(loaded, variant, reply, url, runner), seen) for variant in variants]
        except BrokenPlugin as error:
            problems.append(one_line(str(error)))
        except (Exception, SystemExit) as error:
            problems.append(f"loading it raised {one_line(describe(error))}")
        problems += network_use(seen, "loading it", "move that into the search or fetch hook")
        for trial, mode in zip(trials, ("", "without a key: "), strict=False):
            problems += [mode + problem for problem in dict.fromkeys(trial.problems()) if problem not in problems]
    if KEY in seen.written.getvalue():
        problems.append("it prints or logs its key; remove that")
    if problems:
        raise AssertionError("\n- ".join([f"{name} needs changes:", *problems]).replace(KEY, "<key>"))
    if dropped := trials[0].dropped_dates:
        remedy = "published takes a date, or text that names one day with a four-digit year; give it a date or None"
        warnings.warn(f"{name}: the date {dropped[0]!r:.80} was dropped; {remedy}".replace(KEY, "<key>"), stacklevel=2)
    return trials[0].hits


def _settings_to_try(plugin: Plugin, given: Mapping[str, object]) -> list[ProviderSettings]:
    """With a key in every secret field and, for a provider that works without one, again without `api_key`."""
    model = plugin.declaration.settings
    fields = model.model_fields
    secrets = [name for name, info in fields.items() if SecretStr in (info.annotation, *get_args(info.annotation))]
    if "api_key" in fields and "api_key" not in secrets:
        raise BrokenPlugin("its api_key would show wherever its settings are printed; declare it as a SecretStr")
    address = {"base_url": "https://service.test"} if fields["base_url"].is_required() else {}
    keyed = {**address, **given, **dict.fromkeys(secrets, KEY)}
    has_optional_key = "api_key" in fields and fields["api_key"].default is None
    works_without = plugin.declaration.keyless or (plugin.declaration.url_patterns and has_optional_key)
    variants = [keyed, keyed | {"api_key": None}] if works_without else [keyed]
    try:
        return [model.model_validate(values, by_name=True) for values in variants]
    except ValidationError as error:
        faults = "; ".join(f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in error.errors())
        raise BrokenPlugin(f"its settings were refused ({faults}); give check_plugin settings={{...}}") from error
