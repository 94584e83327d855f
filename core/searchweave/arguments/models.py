"""The core's own arguments. The tool schemas and the command line's flags are made from these models."""

from collections.abc import Mapping
from datetime import date
from typing import Annotated, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationInfo, field_validator, model_validator

from searchweave.arguments.repair import split_urls
from searchweave.config.settings import names_in
from searchweave.contract.domains import MAX_DOMAINS, parse_domain
from searchweave.contract.models import MAX_URL_CHARS, Filters
from searchweave.contract.text import split_list
from searchweave.fetch.run import Fetch
from searchweave.providers.plugin import Options
from searchweave.search.dates import parse_period
from searchweave.search.run import Search

MAX_QUERY_CHARS = 2000
MAX_COUNT = 100
MAX_URLS = 50
LONGEST_READ = 2**31

Verbatim = Annotated[str, Field(json_schema_extra={"verbatim": True})]


class _Arguments(BaseModel):
    model_config = ConfigDict(defer_build=True)

    # Bounds stay out of the schema, since some clients would refuse a call that we can repair.
    @field_validator("count", "max_chars", check_fields=False)
    @classmethod
    def _within_bounds(cls, number: int, info: ValidationInfo) -> int:
        assert info.field_name
        number = number or cls.model_fields[info.field_name].default
        if info.field_name == "count":
            return min(max(number, 1), MAX_COUNT)
        if number < 0:
            raise ValueError("expected a positive number")
        return min(number, LONGEST_READ)

    @field_validator("query", check_fields=False)
    @classmethod
    def _is_short_enough(cls, query: str) -> str:
        if len(query) > MAX_QUERY_CHARS:
            raise ValueError(f"it has {len(query):,} characters, and the limit is {MAX_QUERY_CHARS:,}")
        return query


class SearchArguments(_Arguments):
    query: Verbatim = Field(description="What to find. site:, -site:, after: and before: act as filters.")
    provider: str = Field("", description="all, cheapest (one at a time), or names with commas.")
    count: int = Field(8, description="Number of results, 1-100.")
    need_content: bool = Field(False, description="Add each result's page text. Slower.")
    max_chars: int = Field(4000, description="Characters of page text per result.")
    include_domains: list[str] = Field([], description="Only these hosts or host/path prefixes, with subdomains.")
    exclude_domains: list[str] = Field([], description="Never these hosts or host/path prefixes.")
    start_published_date: date | None = Field(None, description="First day: YYYY-MM-DD, YYYY-MM or YYYY.")
    end_published_date: date | None = Field(None, description="Last day, in the same forms.")
    fresh: bool = Field(False, description="Do not reuse a recent answer.")

    @field_validator("include_domains", "exclude_domains")
    @classmethod
    def _are_domains(cls, values: list[str]) -> list[str]:
        domains = list(dict.fromkeys(part for value in values for part in split_list(value)))
        if len(domains) > MAX_DOMAINS:
            raise ValueError(f"it has {len(domains):,} entries, and the limit is {MAX_DOMAINS}")
        return list(dict.fromkeys(map(parse_domain, domains)))

    @field_validator("start_published_date", "end_published_date", mode="before")
    @classmethod
    def _is_a_period(cls, value: object, info: ValidationInfo) -> date:
        first, last = parse_period(value if isinstance(value, str) else type(value).__name__)
        return first if info.field_name == "start_published_date" else last

    def as_search(self, options: Mapping[str, Options], timeout_s: float | None) -> Search:
        filters = Filters(
            include_domains=self.include_domains,
            exclude_domains=self.exclude_domains,
            start=self.start_published_date,
            end=self.end_published_date,
        )
        names = names_in(self.provider)
        return Search(self.query, names, filters, self.count, self.need_content, self.fresh, options, timeout_s)


class FetchArguments(_Arguments):
    url: str = Field("", description="The page to read.")
    urls: Annotated[list[str], Field(json_schema_extra={"separator": "\n"})] = Field(
        [], description="Several pages, up to 50."
    )
    cursor: str = Field("", description="Instead of a URL: a cursor from an earlier reply, to read on for free.")
    query: Verbatim = Field("", description="Return the opening and the passages that best match this.")
    max_chars: int = Field(6000, description="Characters of text per page.")
    provider: str = Field("", description="One provider's name, instead of trying each in turn.")
    fresh: bool = Field(False, description="Do not reuse a recent copy.")

    @model_validator(mode="after")
    def _urls_or_cursor(self) -> Self:
        self.urls = list(dict.fromkeys(url for text in (self.url, *self.urls) for url in split_urls(text)))
        if self.cursor and self.urls:
            raise ValueError(
                "cursor: it cannot be given with a URL; send it alone to read on, or fetch again without it"
            )
        if not (self.cursor or self.urls):
            raise ValueError("url: give a url, urls, or a cursor from an earlier reply")
        if len(self.urls) > MAX_URLS:
            raise ValueError(f"urls: there are {len(self.urls):,}, and the limit is {MAX_URLS}")
        if (longest := max(map(len, self.urls), default=0)) > MAX_URL_CHARS:
            raise ValueError(f"url: one has {longest:,} characters, and the limit is {MAX_URL_CHARS:,}")
        return self

    def as_fetch(self, limit: int | None, timeout_s: float | None) -> Fetch:
        max_chars, cursor = min(self.max_chars, limit or LONGEST_READ), self.cursor.strip("\"'`")
        return Fetch(self.urls, cursor, self.query, max_chars, names_in(self.provider), self.fresh, timeout_s)
