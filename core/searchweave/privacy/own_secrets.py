"""The user's own keys and tokens, also those of providers that are off and of other programs."""

import re
from collections.abc import Iterable

from searchweave.config.sources import Config, tidy

_SECRET_NAME = re.compile(r"(?i)(api_?key|access_key|secret(_key)?|token|password)$")
# A stand-in for a key, such as `lm-studio` or `not-needed`, is also something that people search for.
_RANDOM_LOOKING = re.compile(r"(?=.*\d)(?=.*\D)\S{10,}|\S{20,}")


def own_secrets(config: Config, known: Iterable[str]) -> list[str]:
    """`known` are those that the settings in use hold."""
    tables = [config.environ, config.file, *(each for each in config.file.values() if isinstance(each, dict))]
    named = [str(value) for table in tables for name, value in table.items() if _SECRET_NAME.search(name)]
    return [secret for secret in dict.fromkeys(map(tidy, (*known, *named))) if _RANDOM_LOOKING.fullmatch(secret)]
