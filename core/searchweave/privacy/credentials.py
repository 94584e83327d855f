"""Finding credentials in a URL or a query: by their place in a URL, by their form, or as the user's own."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple
from urllib.parse import unquote

from searchweave.config.redaction import MASK

# A login is `user:password@` after any scheme, or a lone `token@` on the web. Elsewhere that is a name, as in git@.
_LOGIN = re.compile(r"""(?i)://[^\s/?#:@"']*:([^\s/?#"']+)@|\bhttps?://([^\s/?#:"']+):?@""")
_PARAMETER = re.compile(r"""[?&;#]([^\s=?&;#/]+)=([^\s?&;#"']+)""")
_SECRET_NAME = re.compile(
    r"(?<!page)(?<!next)(?<!skip)(?<!continuation)token$|(signature|secret|pass(word|wd)|credential|jwt|hmac)$"
    r"|(api|app|access|secret|auth|subscription)key(id)?$|^(sig|pwd|tempauth|authorization|(j|php)?sess(ion)?id)$"
)
# These names are often harmless, so they count only with a value that looks like a secret.
_AMBIGUOUS_NAMES = ("key", "code", "sign", "ticket", "rlkey", "auth")
_SECRET_VALUE = re.compile(r"[\w.~+/=:*!$-]{20,}", re.ASCII)
# What manuals and logs write in the place of a secret.
_PLACEHOLDER = re.compile(r"(?i)[*.…]+|x{3,}|<.*>|\[.*\]|\$?\{.*\}|\$[a-z_]+|your[a-z_-]+")

# Each has the secret as its first group. A run of hex digits alone is a commit hash or an id, so none matches that.
_FORMS = {
    "a JSON web token": r"(eyJ[\w-]{8,}\.eyJ[\w-]{4,}\.[\w-]*)",
    "a webhook's secret": (
        r"(?:hooks\.slack\.com/(?:services|workflows|triggers)|discord(?:app)?\.com/api/(?:v\d+/)?webhooks"
        r"|webhook\.office\.com/webhookb2|hooks\.zapier\.com/hooks/catch|open-apis/bot/v2/hook)/([\w@/-]{12,})"
    ),
    "a bot's token": r"(?:bot)?(\d{6,12}:AA[\w-]{20,})",
    "a private key": r"-----BEGIN [A-Z ]*PRIVATE KEY-----(?:\s|\\n)*([A-Za-z0-9+/=]{40}[\s\w+/=\\]*)",
    "an authorization header": r"(?i:bearer|authorization:\s*(?:basic|token))\s+((?=[\w.~+/-]*\d)[\w.~+/=-]{20,})",
    "an API key": (
        r"((?=[\w.-]{0,120}\d)(?:sk-(?:proj|ant|or|svcacct|admin)-[\w-]{30,}|glpat-[\w-]{20,}|github_pat_\w{40,}"
        r"|(?:sk-|[sr]k_(?:live|test)_|gh[pousr]_|npm_|hf_|gsk_|swv_|xai-|pplx-|fc-|tvly-(?:dev-|prod-)?)[A-Za-z0-9]{24,}"
        r"|xox[abeprs]-\d[\w-]{20,}|AIza[\w-]{35}|ya29\.[\w-]{30,}|pypi-AgE[\w-]{30,}|SG\.[\w-]{22}\.[\w-]{43}"
        r"|A[KS]IA[A-Z0-9]{16}(?<!EXAMPLE)))"
    ),
}


class Credential(NamedTuple):
    """`what` names its kind, in words that are safe to show."""

    what: str
    secret: str


def credentials_in(text: str, own: Sequence[str]) -> Iterator[Credential]:
    """`own` are the user's keys. The text is also read decoded, since one link may be a parameter of another."""
    for spelling in dict.fromkeys((text, unquote(text), unquote(unquote(text)))):
        yield from (Credential("one of your own keys", key) for key in own if key in spelling)
        yield from (each for each in _in_urls(spelling) if not _PLACEHOLDER.fullmatch(unquote(each.secret)))
        for what, form in _FORMS.items():
            yield from (Credential(what, found[1]) for found in re.finditer(rf"(?<![A-Za-z0-9]){form}", spelling))


def without_secrets(text: str, own: Sequence[str]) -> str:
    """The text with each credential masked. One that has any comes back decoded."""
    secrets = {unquote(unquote(each.secret)) for each in credentials_in(text, own)}
    if not secrets:
        return text
    longest_first = sorted(secrets, key=len, reverse=True)
    # A short one is masked only where it stands alone, or the password `a` would garble every word.
    patterns = (re.escape(each) if len(each) > 7 else rf"(?<=[:=/]){re.escape(each)}(?!\w)" for each in longest_first)
    return re.sub("|".join(patterns), MASK, unquote(unquote(text)))


def _in_urls(text: str) -> Iterator[Credential]:
    for login in _LOGIN.finditer(text):
        yield Credential("a user name or password", login[1] or login[2])
    for name, value in _PARAMETER.findall(text):
        plain = re.sub(r"[-_.$]", "", name.lower())
        if _SECRET_NAME.search(plain) or (plain in _AMBIGUOUS_NAMES and _SECRET_VALUE.fullmatch(unquote(value))):
            yield Credential(f"a credential or signature ({name[-40:]})", value)
