"""What else to try when no reader got past an obstacle."""

from collections.abc import Sequence

from searchweave.contract.errors import Obstacle
from searchweave.providers.discovery import UsableProvider
from searchweave.providers.registry import Registry

# The extras that install a reader for pages that need scripts, and one that draws.
SCRIPT_READER = "browser"
DRAWING_READER = "direct"
SHOW_AS_IMAGE = 'view="image" shows it'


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


def who_draws(registry: Registry, chain: Sequence[UsableProvider]) -> str:
    """For a fetch whose readers give no pictures."""
    refusal = f"no pictures come from {', '.join(each.name for each in chain)}"
    for each in registry.installed:
        if each.plugin and each.plugin.declaration.draws:
            remedy = f'provider="{each.name}" gives them' if each.provider else f"{each.name} is {each.state}"
            return f"{refusal}; {remedy}"
    return f"{refusal}; install searchweave with the extra [{DRAWING_READER}]"
