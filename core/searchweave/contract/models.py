"""What the core and a plugin hand to each other."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from datetime import date, datetime
from typing import Annotated, Any, Self, TypeVar

from pydantic import BaseModel, ConfigDict, Field, JsonValue, field_validator, model_validator

from searchweave.contract.errors import ProviderError
from searchweave.contract.hosts import Host
from searchweave.contract.text import counted, well_formed

Row = TypeVar("Row")
Amount = Annotated[float, Field(ge=0, allow_inf_nan=False)]

MAX_URL_CHARS = 8192
# What reading a reply of the wrong shape raises.
PARSING_ERRORS = (LookupError, TypeError, ValueError, AttributeError, OverflowError)


class _Value(BaseModel):
    # Validators are built on first use, which keeps them out of start-up.
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True, hide_input_in_errors=True)


class _FromTheWeb(_Value):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    def model_copy(self, *, update: Mapping[str, Any] | None = None, deep: bool = False) -> Self:
        """Unlike pydantic's own, this checks the update."""
        return self.model_validate({**dict(super().model_copy(deep=deep)), **(update or {})})

    @model_validator(mode="before")
    @classmethod
    def _null_is_absent(cls, fields: Any) -> Any:
        if not isinstance(fields, dict):
            return fields
        return {name: value for name, value in fields.items() if value is not None}


class ProviderSettings(_Value):
    """A provider's settings. The core reads each field from `<PROVIDER>_<FIELD>` or from the config file."""

    base_url: str = ""
    weight: Amount = 1
    rate_limit: Amount | None = None

    @field_validator("base_url")
    @classmethod
    def _is_web_address(cls, url: str) -> str:
        try:
            Host.of(url or "http://unset")
        except ValueError:
            raise ValueError("it should be a whole address that starts with http:// or https://") from None
        return url.rstrip("/")


class Provider(_Value):
    """A provider's declaration. Rates are requests a second."""

    name: str = Field(pattern=r"^[a-z][a-z0-9_-]*$", max_length=32)
    settings: type[ProviderSettings] = ProviderSettings
    options: type[BaseModel] | None = None
    priority: int = 100
    search_rate: Amount | None = None
    fetch_rate: Amount | None = None
    local: bool = False
    keyless: bool = False


class Estimate(_Value):
    """What one attempt will take. A cost of None is unknown."""

    cost_usd: Amount | None = None
    timeout_s: float = Field(default=10, gt=0)
    slow: bool = False


class Filters(_Value):
    """Domains are lower-case ASCII hosts, perhaps with a percent-encoded path. Both dates are inclusive."""

    include_domains: list[str] = []
    exclude_domains: list[str] = []
    start: date | None = None
    end: date | None = None


class SearchRequest(_Value):
    """`query` is as typed; `terms` is the query without the operators that became `filters`."""

    query: str
    terms: str = Field(default_factory=lambda fields: fields.get("query", ""))
    filters: Filters = Field(default_factory=Filters)
    count: int = 8
    need_content: bool = False
    fresh: bool = False


class Hit(_FromTheWeb):
    """One search result. None stands for any field's default, and a date may be ISO 8601 or RFC 2822 text."""

    url: str = Field(max_length=MAX_URL_CHARS)
    title: str = ""
    snippet: str = ""
    summary: str | None = None
    content: str | None = None
    published: date | None = None
    author: str | None = None
    site: str | None = None
    extras: dict[str, JsonValue] = Field(default_factory=dict)

    @field_validator("url")
    @classmethod
    def _is_web_address(cls, url: str) -> str:
        url = url.strip()
        Host.of(url)
        return url

    @field_validator("extras")
    @classmethod
    def _are_json(cls, extras: dict[str, JsonValue]) -> Any:
        return well_formed(extras)

    @field_validator("published", mode="before")
    @classmethod
    def _day_or_nothing(cls, value: Any) -> date | None:
        """An unreadable date costs the date, not the result."""
        if isinstance(value, date):
            return date(value.year, value.month, value.day)
        with suppress(*PARSING_ERRORS):
            return datetime.fromisoformat(value).date()
        from email.utils import parsedate_to_datetime

        with suppress(*PARSING_ERRORS):
            return parsedate_to_datetime(value).date()
        return None


class SearchResponse(_FromTheWeb):
    """Hits, best first. A cost of None means that the estimate stands."""

    hits: list[Hit] = Field(default_factory=list)
    notes: list[str] = Field(default_factory=list)
    cost_usd: Amount | None = None

    @classmethod
    def from_rows(
        cls,
        rows: Iterable[Row],
        to_hit: Callable[[Row], Hit],
        *,
        notes: Iterable[str] = (),
        cost_usd: float | None = None,
    ) -> Self:
        """Map each row to a hit. A malformed row is dropped with a note; only malformed rows is a `bad_reply`."""
        if isinstance(rows, str | Mapping):
            raise ProviderError("bad_reply", "the results in its reply are not a list")
        hits, dropped = [], 0
        for row in rows:
            try:
                hits.append(to_hit(row))
            except PARSING_ERRORS:
                dropped += 1
        if dropped and not hits:
            raise ProviderError("bad_reply", f"its reply held {counted(dropped, 'malformed result')} and no usable one")
        losses = [f"dropped {counted(dropped, 'malformed result')}"] if dropped else []
        return cls(hits=hits, notes=[*notes, *losses], cost_usd=cost_usd)


class FetchRequest(_Value):
    """One page to read. `private_hosts` are the intranet hosts that a local provider may read."""

    url: str
    fresh: bool = False
    private_hosts: list[str] = []


class FetchResponse(_FromTheWeb):
    """The whole text of one page. A cost of None means that the estimate stands."""

    content: str = ""
    title: str = ""
    notes: list[str] = Field(default_factory=list)
    cost_usd: Amount | None = None
