"""searchweave from Python: the same search, fetch and status as the tools, with typed results."""

from searchweave.app.status import Status
from searchweave.client._clients import AsyncClient, Client, NoAnswerError
from searchweave.replies.models import FetchReply, SearchReply

__all__ = ["AsyncClient", "Client", "FetchReply", "NoAnswerError", "SearchReply", "Status"]
