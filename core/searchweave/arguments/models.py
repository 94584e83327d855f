"""The core's own arguments. The tool schemas and the command line's flags are made from these models.

Bounds stay out of the schemas, since some clients would refuse a call that we can repair.
"""

from collections.abc import Mapping
from datetime import UTC, date, datetime
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationInfo, field_validator, model_validator

from searchweave.arguments.repair import split_urls, unpack_queries
from searchweave.config.settings import names_in
from searchweave.contract.domains import MAX_DOMAINS, parse_domain
from searchweave.contract.errors import UsageError
from searchweave.contract.locales import parse_locale
from searchweave.contract.models import MAX_URL_CHARS, Filters, Topic
from searchweave.contract.text import split_list
from searchweave.fetch.run import Fetch
from searchweave.pages.cursors import parse_cursor
from searchweave.pages.views import View
from searchweave.providers.plugin import Options
from searchweave.search.dates import parse_period
from searchweave.search.query import Search

MAX_QUERY_CHARS = 2000
MAX_QUERIES = 5
MAX_COUNT = 100
MAX_URLS = 50
LONGEST_READ = 2**31

_CURSOR_IS_FOR_FETCH = "cursor: search takes none; pass it to fetch, which reads more results for free"
_VIEWS = "full adds what surrounds the content. outline lists #fragments."


def _short_enough(text: str) -> str:
    if len(text) > MAX_QUERY_CHARS:
        raise ValueError(f"it has {len(text):,} characters, and the limit is {MAX_QUERY_CHARS:,}")
    return text


_VERBATIM = Field(json_schema_extra={"verbatim": True})
Words = Annotated[str, AfterValidator(_short_enough)]


class Arguments(BaseModel):
    """`other_names` maps the names that other tools use to ours. They are accepted, but not advertised."""

    model_config = ConfigDict(defer_build=True)
    other_names: ClassVar[dict[str, str]] = {}

    @classmethod
    def rearranged(cls, sent: Mapping[str, Any]) -> Mapping[str, Any]:
        return sent

    @field_validator("count", "max_chars", "snippet_chars", check_fields=False)
    @classmethod
    def _within_bounds(cls, number: int | None, info: ValidationInfo) -> Any:
        if not number:
            return cls.model_fields[info.field_name or ""].default
        if info.field_name == "count":
            return min(max(number, 1), MAX_COUNT)
        if number < 0:
            raise ValueError("expected a positive number")
        return min(number, LONGEST_READ)


class SearchArguments(Arguments):
    other_names = {
        "allowed_domains": "include_domains",
        "blocked_domains": "exclude_domains",
        "time_range": "start_published_date",
        "max_length": "max_chars",
        **dict.fromkeys(("max_results", "num_results", "numResults", "limit"), "count"),
    }

    query: Annotated[Words, _VERBATIM] = Field(
        "", description="What to find. site:, -site:, after: and before: filter."
    )
    queries: Annotated[list[Words], _VERBATIM] = Field([], description="More at once, up to 5 in all.")
    provider: str = Field("", description="all, first or cheapest (one at a time), or a list.")
    count: int = Field(8, description="Results per query, 1-100.")
    snippet_chars: int | None = Field(None, description="Length of each snippet.")
    read: bool = Field(False, description="Add top pages' passages, for details that snippets lack.")
    need_content: bool = Field(False, description="Add each result's page text.")
    max_chars: int = Field(4000, description="Page text per result; with read, in all.")
    include_domains: list[str] = Field([], description="Only these hosts or host/paths.")
    exclude_domains: list[str] = Field([], description="Never these.")
    start_published_date: date | None = Field(None, description="First day: YYYY[-MM[-DD]], or 24h, 7d, 3m, 1y ago.")
    end_published_date: date | None = Field(None, description="Last day, likewise.")
    locale: Annotated[str, AfterValidator(parse_locale)] | None = Field(None, description="Such as de or pt-BR.")
    topic: Topic | None = Field(None, description="Kind of source.")
    fresh: bool = Field(False, description="Skip recent answers.")

    @classmethod
    def rearranged(cls, sent: Mapping[str, Any]) -> Mapping[str, Any]:
        if parse_cursor(str(sent.get("cursor") or sent.get("query")).strip("\"'` ")):
            raise UsageError(_CURSOR_IS_FOR_FETCH)
        if not isinstance(query := unpack_queries(sent.get("query")), list):
            return sent
        more = sent.get("queries") or []
        return {**sent, "query": None, "queries": [*query, *(more if isinstance(more, list) else [more])]}

    @field_validator("include_domains", "exclude_domains")
    @classmethod
    def _are_domains(cls, values: list[str]) -> list[str]:
        domains = list(dict.fromkeys(str(part) for value in values for part in split_list(value)))
        if len(domains) > MAX_DOMAINS:
            raise ValueError(f"it has {len(domains):,} entries, and the limit is {MAX_DOMAINS}")
        return list(dict.fromkeys(map(parse_domain, domains)))

    @field_validator("start_published_date", "end_published_date", mode="before")
    @classmethod
    def _is_a_period(cls, value: object, info: ValidationInfo) -> date:
        text = str(value) if isinstance(value, str | date) else type(value).__name__
        first, last = parse_period(text, info.context or datetime.now(UTC))
        return first if info.field_name == "start_published_date" else last

    @model_validator(mode="after")
    def _has_queries(self) -> Self:
        self.queries = list(dict.fromkeys(filter(None, (self.query, *self.queries))))
        if not self.queries:
            raise ValueError("query: it is required; give text that is not blank")
        if len(self.queries) > MAX_QUERIES:
            raise ValueError(f"queries: there are {len(self.queries):,} with query, and the limit is {MAX_QUERIES}")
        return self

    def as_search(self, options: Mapping[str, Options]) -> Search:
        filters = Filters(
            include_domains=self.include_domains,
            exclude_domains=self.exclude_domains,
            start=self.start_published_date,
            end=self.end_published_date,
        )
        shaping = self.count, self.need_content, self.fresh, self.locale, self.topic
        return Search(self.queries, names_in(self.provider), filters, *shaping, options, self.read, self.max_chars)


class FetchArguments(Arguments):
    other_names = {"max_length": "max_chars", "maxCharacters": "max_chars", "prompt": "query"}

    url: str = Field("", description="A #fragment (#id, #page=3, #L10) opens it there.")
    urls: Annotated[list[str], Field(json_schema_extra={"separator": "\n"})] = Field([], description="Up to 50 pages.")
    cursor: str = Field("", description="Reads on, free. query, find and view use its whole page.")
    query: Annotated[Words, _VERBATIM] = Field("", description="Best passages, or an API name's definition.")
    find: Annotated[Words, _VERBATIM] = Field("", description="List matches of this exact text.")
    view: Literal["text", "full", "outline", "links", "image"] = Field(
        "text", description=f"{_VIEWS} image shows a PDF page."
    )
    site: bool = Field(False, description="Query all pages under url, or list them.")
    max_chars: int = Field(6000, description="Text per page.")
    provider: str = Field("", description="One, not each in turn.")
    fresh: bool = Field(False, description="Skip recent copies.")

    @model_validator(mode="after")
    def _make_sense_together(self) -> Self:
        self.urls = list(dict.fromkeys(url for text in (self.url, *self.urls) for url in split_urls(text)))
        if self.cursor and self.urls:
            raise ValueError(
                "cursor: it cannot be given with a URL; send it alone to read on, or fetch again without it"
            )
        if self.cursor and self.view == "image":
            raise ValueError("cursor: it holds only text; for a picture give the URL")
        if not (self.cursor or self.urls):
            raise ValueError("url: give a url, urls, or a cursor from an earlier reply")
        if len(self.urls) > MAX_URLS:
            raise ValueError(f"urls: there are {len(self.urls):,}, and the limit is {MAX_URLS}")
        if (longest := max(map(len, self.urls), default=0)) > MAX_URL_CHARS:
            raise ValueError(f"url: one has {longest:,} characters, and the limit is {MAX_URL_CHARS:,}")
        is_other_view = self.view not in ("text", "full") and not (self.view == "links" and self.find)
        given = {"view": is_other_view, "find": self.find, "query": self.query}
        if len(views := [name for name in given if given[name]]) > 1:
            raise ValueError(f"{views[0]}: it cannot be given with {views[1]}; use one of them in a call")
        return self

    @model_validator(mode="after")
    def _suit_a_site(self) -> Self:
        given = {"cursor": self.cursor, "find": self.find, "view": self.view != "text"}
        if self.site and (other := next(filter(given.get, given), None)):
            raise ValueError(f"site: it cannot be given with {other}; use one of them in a call")
        if self.site and len(self.urls) > 1:
            raise ValueError(f"site: it takes one URL, and there are {len(self.urls)}")
        return self

    def as_fetch(self, limit: int | None) -> Fetch:
        view, max_chars = View(self.view, self.query, self.find), min(self.max_chars, limit or LONGEST_READ)
        cursor = self.cursor.strip("\"'`")
        return Fetch(self.urls, cursor, view, max_chars, names_in(self.provider), self.fresh, self.site)


class TextFetchArguments(FetchArguments):
    """For a model that cannot take a picture, which would end its conversation."""

    view: Literal["text", "full", "outline", "links"] = Field("text", description=_VIEWS)

    @classmethod
    def rearranged(cls, sent: Mapping[str, Any]) -> Mapping[str, Any]:
        if str(sent.get("view")).strip().lower() == "image":
            raise UsageError("view: pictures are off, since SEARCHWEAVE_IMAGES is false")
        return sent
