"""The core's settings. Each is the variable `SEARCHWEAVE_<NAME>`, or `<name>` in the config file."""

import os
import re
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, SecretStr, field_validator

from searchweave.contract.domains import parse_domain
from searchweave.contract.hosts import host_entry
from searchweave.contract.locales import parse_locale
from searchweave.contract.text import split_list

PREFIX = "SEARCHWEAVE_"
# Also read without the prefix, as the servers that this one replaces spelt them.
UNPREFIXED = (
    "default_search_provider", "fetch_provider_order", "merge_dedupe", "request_timeout_ms", "search_http_timeout_ms",
    "cache_ttl_ms", "cache_max_bytes", "cache_max_entries", "http_max_sessions", "http_session_idle_ms",
)  # fmt: skip
TEN_YEARS_MS = 3650 * 86_400_000


def typed_path(text: str) -> Path:
    return Path(os.path.expanduser(text))  # noqa: PTH111  # Path.expanduser raises on an unknown ~name.


def names_in(value: Any) -> Any:
    """The lower-case entries of a list, or of text that has commas or spaces between them."""
    items = split_list(value, r"\s,;") if isinstance(value, str) else value
    if not (isinstance(items, list) and all(isinstance(item, str) for item in items)):
        return value
    return list(dict.fromkeys(split_list(",".join(items).lower(), r"\s,;")))


def _domains_in(value: Any) -> Any:
    if not isinstance(value, list):
        return value
    return [parse_domain(part) for item in value for part in split_list(str(item), r"\s,;")]


Names = Annotated[list[str], BeforeValidator(names_in)]
Domains = Annotated[list[str], BeforeValidator(_domains_in)]
Lowered = BeforeValidator(lambda value: value.lower() if isinstance(value, str) else value)
Positive = Annotated[int, Field(ge=1)]
Milliseconds = Annotated[int, Field(ge=1, le=TEN_YEARS_MS)]
MillisecondsOrZero = Annotated[int, Field(ge=0, le=TEN_YEARS_MS)]


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)

    default_search_provider: Names = ["all"]
    fetch_provider_order: Names = []
    disable: Names = []
    exclude_domains: Domains = []
    block_domains: Domains = []
    allow_domains: Domains = []
    locale: Annotated[str, AfterValidator(parse_locale)] | None = None
    merge_dedupe: bool = True
    merge_order: Annotated[Literal["rank", "provider"], Lowered] = "rank"
    request_timeout_ms: Milliseconds | None = None
    search_http_timeout_ms: Milliseconds | None = None
    straggler_ms: MillisecondsOrZero = 3000
    output: Annotated[Literal["text", "json"], Lowered] = "text"
    images: bool = True
    max_reply_bytes: Annotated[int, Field(ge=1000)] | None = None
    store: str | None = None
    cache_ttl_ms: Milliseconds = 12 * 3_600_000
    cache_max_bytes: Positive = 256 * 2**20
    cache_max_entries: Positive = 4096
    reuse_ms: MillisecondsOrZero = 600_000
    daily_budget_usd: Annotated[float, Field(ge=0, le=10**9)] | None = None
    private_hosts: Names = []
    http_token: SecretStr | None = None
    http_allowed_hosts: Names = []
    http_max_sessions: Positive = 64
    http_session_idle_ms: Milliseconds = 1_800_000
    proxy: str | None = None
    no_proxy: Names = []
    ca_bundle: Path | None = None
    contact: str | None = None
    debug: bool = False

    @property
    def is_store_in_memory(self) -> bool:
        return (self.store or "").lower() == "memory"

    @field_validator("private_hosts")
    @classmethod
    def _are_hosts(cls, entries: list[str]) -> list[str]:
        try:
            return [host_entry(entry) for entry in entries]
        except ValueError:
            raise ValueError("each entry must be a host or host:port, with no wildcard") from None

    @field_validator("contact")
    @classmethod
    def _fits_a_header(cls, contact: str) -> str:
        contact = contact.strip("<>()")
        if not re.fullmatch(r"[ -~]{1,200}", contact) or not re.search(r"\w[.@]\w", contact):
            raise ValueError("it should be a URL or an e-mail address, in ASCII")
        return re.sub(r"[()\\]", r"\\\g<0>", contact)

    @field_validator("ca_bundle")
    @classmethod
    def _holds_certificates(cls, path: Path) -> Path:
        import ssl

        path = typed_path(str(path))
        try:
            ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(path)
        except OSError:
            raise ValueError(f"{path} is not a readable file of PEM certificates") from None
        return path

    @field_validator("store")
    @classmethod
    def _is_a_known_store(cls, store: str) -> str:
        if "://" in store and not store.startswith(("redis://", "rediss://")):
            raise ValueError("must be a file path, memory, or a redis:// or rediss:// URL")
        return store
