"""The replies of search and fetch as data. Their JSON is dumped from these models, so every field is public."""

from datetime import date

from pydantic import BaseModel, ConfigDict, Field, JsonValue

from searchweave.contract.errors import Kind


class _Data(BaseModel):
    model_config = ConfigDict(defer_build=True)


class Pagination(_Data):
    returned_length: int
    total_length: int
    next_cursor: str | None
    expires_at: str | None
    offset: int


class ProviderFailure(_Data):
    url: str | None = Field(default=None, exclude_if=lambda url: url is None)
    query: str | None = Field(default=None, exclude_if=lambda query: query is None)
    provider: str
    kind: Kind
    message: str
    retryable: bool


class SearchResult(_Data):
    url: str
    title: str
    snippet: str
    summary: str | None
    published: date | None
    date_unverified: bool = Field(default=False, exclude_if=lambda unverified: not unverified)
    author: str | None
    site: str | None
    sources: list[str]
    ranks: dict[str, int]
    snippets: dict[str, str]
    extras: dict[str, dict[str, JsonValue]]
    content: str | None
    pagination: Pagination | None
    queries: list[str]


class FetchedPage(_Data):
    url: str
    title: str
    provider: str
    content: str
    pagination: Pagination


class SearchReply(_Data):
    query: str
    providers: list[str]
    results: list[SearchResult]
    failures: list[ProviderFailure]
    notes: list[str]
    cost_usd: float
    next_cursor: str | None
    queries: list[str]


class FetchReply(_Data):
    pages: list[FetchedPage]
    failures: list[ProviderFailure]
    notes: list[str]
    cost_usd: float
    next_cursor: str | None
