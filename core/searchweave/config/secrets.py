"""Recognising a secret by its name or its place in a URL, where no model declares it."""

import re
from collections.abc import Mapping

from searchweave.config.redaction import MASK
from searchweave.config.sources import is_unset

_SECRET_WORD = r"(?:key|token|secret|password|passwd)"
# `token@` or `user:password@` after a scheme, or `user:password@` with none. A password may hold any character.
_LOGIN = r"(?s)^(\w+://|(?=[^:@]*:(?![\\/])))(?:[^/:]*:.*|[^/]*)@"


def is_secret_name(name: str) -> bool:
    return bool(re.search(rf"(?i){_SECRET_WORD}(?:_|$)", name))


def masked_url(text: str) -> str:
    """Without the login of a URL, which may lack its scheme, or a secret in its query. Other text is unchanged."""
    text = re.sub(_LOGIN, rf"\1{MASK}@", text)
    return re.sub(rf"(?i)([?&][\w-]*{_SECRET_WORD}=)[^&]*", rf"\1{MASK}", text)


def holds_secret(env: object) -> bool:
    """Whether the variables of a client's entry hold a key or a password."""
    values = {name: str(value) for name, value in env.items()} if isinstance(env, Mapping) else {}
    return any(
        (is_secret_name(name) or masked_url(text) != text) and not is_unset(text) for name, text in values.items()
    )
