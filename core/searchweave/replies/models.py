"""The replies of search and fetch as data. A field is public unless it is excluded from their JSON."""

from datetime import date

from pydantic import BaseModel, ConfigDict, Field, JsonValue

from searchweave.contract.errors import Kind, Obstacle
from searchweave.contract.models import Image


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
    obstacle: Obstacle | None = Field(default=None, exclude=True)
    withheld: bool = Field(default=False, exclude=True)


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
    obstacle: Obstacle | None = Field(default=None, exclude=True)


class FetchedPage(_Data):
    url: str
    title: str
    provider: str
    content: str
    pagination: Pagination
    final_url: str | None = Field(default=None, exclude_if=lambda url: url is None)
    image: Image | None = Field(default=None, exclude_if=lambda image: image is None)
    obstacle: Obstacle | None = Field(default=None, exclude=True)
    notes: list[str] = Field(default=[], exclude=True)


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
