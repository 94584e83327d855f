"""What the core and a plugin hand to each other."""

import re
from collections.abc import Callable, Iterable, Mapping
from datetime import date
from typing import Annotated, Any, Literal, Self, TypeVar
from urllib.parse import urlsplit

from pydantic import BaseModel, ConfigDict, Field, JsonValue, field_validator, model_validator

from searchweave.contract.dates import read_date
from searchweave.contract.domain_lists import DomainLists
from searchweave.contract.domains import parse_domain
from searchweave.contract.errors import Obstacle, ProviderError
from searchweave.contract.hosts import Host
from searchweave.contract.text import counted, well_formed

Row = TypeVar("Row")
Amount = Annotated[float, Field(ge=0, allow_inf_nan=False)]
Topic = Literal["news", "papers", "code"]
Preference = Literal["language", "country", "topic"]

MAX_URL_CHARS = 8192
MAX_IMAGE_CHARS = 1_000_000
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
    monthly_budget_usd: Annotated[float, Field(ge=0, le=10**9)] | None = None

    @field_validator("base_url")
    @classmethod
    def _is_web_address(cls, url: str) -> str:
        try:
            Host.of(url or "http://unset")
        except ValueError:
            raise ValueError("it should be a whole address that starts with http:// or https://") from None
        return url.rstrip("/")


class Provider(_Value):
    """A provider's declaration. Rates are requests a second.

    A searcher with `topics` or `domains` is a specialist, and is asked only for those or by name. A reader with
    `overcomes` is asked only after another has met one of those obstacles, or by name. With `opt_in` it is asked only
    by name, and a failure that it could overcome suggests it.

    A reader with `url_patterns` goes first for the URLs that it `reads`, and is asked for no other. A provider is off
    when one in `disabled_with` is. Only a reader that `draws` is asked for a picture.
    """

    name: str = Field(pattern=r"^[a-z][a-z0-9_-]*$", max_length=32)
    settings: type[ProviderSettings] = ProviderSettings
    options: type[BaseModel] | None = None
    priority: int = 100
    search_rate: Amount | None = None
    fetch_rate: Amount | None = None
    local: bool = False
    keyless: bool = False
    topics: list[Topic] = []
    domains: list[str] = []
    overcomes: list[Obstacle] = []
    opt_in: bool = False
    url_patterns: list[str] = []
    disabled_with: list[str] = []
    draws: bool = False

    def reads(self, url: str) -> bool:
        """Whether one of the patterns matches all of the URL's host and path, as in `example.org/docs/3`."""
        parts = urlsplit(url)
        place = Host.of(url).name.removeprefix("www.") + (f":{parts.port}" if parts.port else "") + parts.path
        return any(re.fullmatch(pattern, place) for pattern in self.url_patterns)

    @field_validator("domains")
    @classmethod
    def _are_domains(cls, domains: list[str]) -> list[str]:
        return [parse_domain(domain) for domain in domains]

    @field_validator("url_patterns")
    @classmethod
    def _are_regular_expressions(cls, patterns: list[str]) -> list[str]:
        try:
            return [re.compile(pattern).pattern for pattern in patterns]
        except re.error as error:
            raise ValueError(f"it is not a regular expression: {error}") from None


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
    """`query` is as typed; `terms` is the query without the operators that became `filters` or `locale`.

    `locale` is spelt `de` or `pt-BR`: an ISO 639-1 language, and perhaps an ISO 3166-1 country.
    """

    query: str
    terms: str = Field(default_factory=lambda fields: fields.get("query", ""))
    filters: Filters = Field(default_factory=Filters)
    count: int = 8
    need_content: bool = False
    fresh: bool = False
    locale: str | None = None
    topic: Topic | None = None

    @property
    def language(self) -> str | None:
        return self.locale and self.locale.partition("-")[0]

    @property
    def country(self) -> str | None:
        return (self.locale or "").partition("-")[2] or None


class Hit(_FromTheWeb):
    """One search result. None stands for any field's default, and a date may be any text that names one day.

    `truncated` says that `content` may be less than the whole page, so a fetch cannot use it.
    """

    url: str = Field(max_length=MAX_URL_CHARS)
    title: str = ""
    snippet: str = ""
    summary: str | None = None
    content: str | None = None
    published: date | None = None
    author: str | None = None
    site: str | None = None
    extras: dict[str, JsonValue] = Field(default_factory=dict)
    truncated: bool = False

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
        return read_date(value)


class SearchResponse(_FromTheWeb):
    """Hits, best first. A cost of None means that the estimate stands.

    `honoured` names the request's preferences that the service was given. The core writes a note about the others.
    """

    hits: list[Hit] = Field(default_factory=list)
    notes: list[str] = Field(default_factory=list)
    cost_usd: Amount | None = None
    honoured: list[Preference] = Field(default_factory=list)

    @classmethod
    def from_rows(
        cls,
        rows: Iterable[Row],
        to_hit: Callable[[Row], Hit],
        *,
        notes: Iterable[str] = (),
        cost_usd: float | None = None,
        honoured: Iterable[Preference] = (),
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
        return cls(hits=hits, notes=[*notes, *losses], cost_usd=cost_usd, honoured=list(honoured))


class FetchRequest(_Value):
    """One page to read. `private_hosts` are the intranet hosts that a local provider may read.

    `earlier_failures` has, for each reader that was tried before, the obstacle that it met or else its kind of failure.
    A local provider that follows redirects calls `domain_lists.check` on each. `image_page` asks for a picture of
    that page, counted from 1.
    """

    url: str
    fresh: bool = False
    private_hosts: list[str] = []
    earlier_failures: dict[str, str] = {}
    domain_lists: DomainLists = DomainLists()
    image_page: int | None = None


class Image(_Value):
    """A picture for a model: at most 1,568 pixels a side. `data` is in base64."""

    mime_type: Literal["image/png", "image/jpeg"]
    data: str = Field(max_length=MAX_IMAGE_CHARS, repr=False)


class FullText(_FromTheWeb):
    """All the text that a person sees on a page, in its order, from a reader whose `content` is only a part of it.

    `outside` has the start and end of each stretch that `content` leaves out. `left_out_chars` counts those of its
    characters that are more than menus and boilerplate. `anchors` and `headings` are as in `Structure`.
    """

    text: str
    outside: list[tuple[int, int]] = Field(default_factory=list)
    left_out_chars: int = 0
    anchors: dict[str, int] | None = None
    headings: list[tuple[int, int, str]] | None = None


class Structure(_FromTheWeb):
    """What a reader knows of a page besides its text. Offsets count code points.

    `url` is where redirects ended. `anchors` maps each decoded fragment, such as `install` or `page=3`, to its offset
    in the text. `links` maps each absolute URL to its text, in page order. `headings` has the offset, level and title
    of each section of a text that is not Markdown. Where one of these three is None, the core reads the text as
    Markdown to find them.
    """

    url: str | None = None
    anchors: dict[str, int] | None = None
    links: dict[str, str] | None = None
    headings: list[tuple[int, int, str]] | None = None
    full: FullText | None = None


class FetchResponse(Structure):
    """The text of one page, uncut. A cost of None means that the estimate stands.

    With an `obstacle`, the text is used only if no other reader has better. With `no_store`, it is never reused.
    `backoff_s` is how long the service asks to be sent no further request. `image` answers a request's `image_page`.
    `scanned_pages` are the numbers of those pages of a document that are mostly a picture, and so were not read.
    """

    content: str = ""
    title: str = ""
    notes: list[str] = Field(default_factory=list)
    cost_usd: Amount | None = None
    obstacle: Obstacle | None = None
    no_store: bool = False
    backoff_s: Amount | None = None
    image: Image | None = None
    scanned_pages: list[int] = Field(default_factory=list)

    @property
    def structure(self) -> Structure:
        return Structure.model_construct(**{name: getattr(self, name) for name in Structure.model_fields})
