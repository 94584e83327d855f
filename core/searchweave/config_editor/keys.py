"""Taking a key from what was pasted. No message here repeats the text, since that may be a key."""

import re

from searchweave.config.sources import is_unset, tidy, variable
from searchweave.config_editor.catalog import KEY, Catalog, Setting
from searchweave.contract.errors import UsageError, did_you_mean

# A line of a shell script, a .env file, a config file or a client's JSON.
_ASSIGNMENT = r"""(?i)(?:export +|set +|\$env:)?"?((?:[\w.-]+[_.])?api_key)"? *[=:](.*?)[,;]?"""
_EXAMPLE = r"(?i)<.*>|(.*[-_])?your[-_].*key.*|(.*[-_])?x{3,}|.*(\.{3}|\*{3}).*"


def key_of(typed: str, catalog: Catalog) -> Setting:
    """The key setting of the provider that was named."""
    name = typed.lower()
    keys = {setting.provider: setting for setting in catalog.settings if setting.provider and setting.field == KEY}
    if name in keys:
        return keys[name]
    if name in catalog.models:
        raise UsageError(f"{name} takes no key")
    nearest = did_you_mean(name.removesuffix(f"_{KEY}"), keys)
    raise UsageError(f"that is not a provider's name{nearest}; use one of {', '.join(keys)}")


def pasted_key(typed: str, name: str) -> str:
    key = tidy(typed)
    if line := re.fullmatch(_ASSIGNMENT, key):
        if line[1].lower() != KEY and not line[1].upper().replace("-", "_").startswith(variable("", name)[:-1]):
            raise UsageError(f"that line sets another provider's key, not {variable(KEY, name)}; nothing was stored")
        key = tidy(line[2])
    key = key.removeprefix("Bearer ")
    if not key:
        raise UsageError("the key is empty; nothing was stored")
    if is_unset(key) or re.fullmatch(_EXAMPLE, key):
        raise UsageError("that is a placeholder, not a key; nothing was stored")
    if not re.fullmatch(r"[!#-&(-~]+", key):
        raise UsageError(
            "the key holds a space, a quote, a line break or a character that is not ASCII; paste it again"
        )
    return key
