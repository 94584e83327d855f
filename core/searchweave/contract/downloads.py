"""One request to a site and its answer, for a caller that follows redirects and links itself."""

from pydantic import BaseModel

from searchweave.contract.domain_lists import DomainLists
from searchweave.contract.errors import Obstacle
from searchweave.contract.models import FetchResponse


class DownloadRequest(BaseModel, frozen=True, extra="forbid", defer_build=True):
    """`private_hosts` and `domain_lists` are as in a fetch. `parse` asks for the page as well as the body.

    `from_page` says that a redirect or a link gave the URL, not the user. It changes only the advice in a refusal.
    """

    url: str
    private_hosts: list[str] = []
    domain_lists: DomainLists = DomainLists()
    parse: bool = False
    from_page: bool = False


class DownloadResponse(
    BaseModel, frozen=True, extra="forbid", defer_build=True, ser_json_bytes="base64", val_json_bytes="base64"
):
    """What the site answered, whatever its status. `retry_after` is that header as it was sent.

    `location` is the absolute URL of a redirect. A `<meta>` refresh is seen only with `parse`. `error` and `obstacle`
    say why there is no body or no page, as the failure of a fetch would. With `no_store`, it is never reused.
    """

    status: int
    retry_after: str = ""
    location: str = ""
    content_type: str = ""
    body: bytes = b""
    page: FetchResponse | None = None
    error: str = ""
    obstacle: Obstacle | None = None
    no_store: bool = False
