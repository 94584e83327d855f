"""What else to try when no reader got past an obstacle."""

from collections.abc import Sequence

from searchweave.contract.errors import Obstacle
from searchweave.providers.discovery import UsableProvider
from searchweave.providers.registry import Registry

# The extra that installs a reader for pages that need scripts.
SCRIPT_READER = "browser"


def hint_for(obstacles: set[Obstacle], registry: Registry, chain: Sequence[UsableProvider], only_local: bool) -> str:
    """`chain` has the readers that the fetch could use already."""
    for each in registry.installed:
        declared = each.plugin and each.plugin.declaration
        if not declared or obstacles.isdisjoint(declared.overcomes) or (only_local and not declared.local):
            continue
        if not each.provider:
            return f"{each.name} could read it, but is {each.state}: {each.reason}"
        if each.provider not in chain:
            return f'provider="{each.name}" may be able to read it'
    if "needs_scripts" in obstacles and all(each.name != SCRIPT_READER for each in registry.installed):
        return f"to read pages that need scripts, install searchweave with the extra [{SCRIPT_READER}]"
    return ""
