"""The one reader that may be asked for pages that nobody named, since it is free and tells no service."""

from collections.abc import Sequence

from searchweave.contract.errors import UsageError
from searchweave.providers.discovery import UsableProvider
from searchweave.providers.registry import Registry

# The extra that installs such a reader.
USUAL_READER = "direct"


def free_reader(registry: Registry, names: Sequence[str] = ()) -> UsableProvider:
    """`names` are the providers that the caller chose, if any. Without such a reader, the error says how to get one."""
    able = [each for each in registry.usable("fetch") if each.is_local and each.plugin.can_download]
    reader = able[0] if able else registry.for_fetch([USUAL_READER])[0]
    if reader not in able:
        raise UsageError(f"{reader.name} is too old for this; upgrade it")
    if names and reader not in registry.for_fetch(names):
        raise UsageError(f"provider: only {reader.name} reads a site; leave provider out")
    return reader
