"""Reads an issue or a pull request, with its comments, through GitHub's REST API."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from pydantic import SecretStr

from searchweave import Estimate, FetchRequest, FetchResponse, Provider, ProviderSettings, hookimpl

if TYPE_CHECKING:
    import httpx

# The owner and repository, and the number. A repository's name is never only dots.
PATH = r"/([A-Za-z0-9_-]+/(?!\.+/)[A-Za-z0-9_.-]+)/(?:issues|pull)/([0-9]+)/?"


class GitHubSettings(ProviderSettings):
    # Not GITHUB_TOKEN or GH_TOKEN, which would open their owner's private repositories to every caller.
    api_key: SecretStr | None = None
    base_url: str = "https://api.github.com"


@hookimpl
def provider() -> Provider:
    return Provider(
        name="github",
        settings=GitHubSettings,
        local=True,
        url_patterns=[rf"github\.com{PATH}"],
        disabled_with=["direct"],
    )


@hookimpl
def estimate() -> Estimate:
    return Estimate(cost_usd=0, timeout_s=15)


@hookimpl
async def fetch(request: FetchRequest, settings: GitHubSettings, http: httpx.AsyncClient) -> FetchResponse:
    from searchweave_github.api import Api
    from searchweave_github.page import issue_page

    ((repository, number),) = re.findall(PATH, urlsplit(request.url).path)
    api = Api(http, settings.api_key)
    issue, repository_path, number = await api.issue(repository, number)
    listings = []
    if issue["comments"]:
        listings.append(await api.comments(f"{repository_path}/issues/{number}/comments", issue["comments"]))
    if "pull_request" in issue:
        listings.append(await api.comments(f"{repository_path}/pulls/{number}/comments"))
    return await issue_page(issue, listings)
