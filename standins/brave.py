"""Brave's web search."""

import re

from standins.corpus import pages_about
from standins.server import Reply, StandIn

FRESHNESS = re.compile(r"p[dwmy]|(\d{4}-\d\d-\d\d)to(\d{4}-\d\d-\d\d)")


class Brave(StandIn):
    """Accepts `key`. Its text has tags and entities whatever `text_decorations` says, as the service's may."""

    def __init__(self, key="brave-test-key"):
        super().__init__()
        self.key = key

    @property
    def environment(self):
        return {"BRAVE_API_KEY": self.key, "BRAVE_BASE_URL": self.url}

    def respond(self, request):
        if (request.method, request.path) != ("GET", "/res/v1/web/search"):
            return Reply(status=404)
        if request.headers.get("x-subscription-token") != self.key:
            return error(422, "SUBSCRIPTION_TOKEN_INVALID", component="authentication")
        params = request.params
        query, count = params.get("q", ""), int(params.get("count", 20))
        period = FRESHNESS.fullmatch(params.get("freshness", "py"))
        in_limits = query.strip() and len(query) <= 400 and len(query.split()) <= 50 and 1 <= count <= 20
        if not in_limits or not period or (period[1] and period[1] > period[2]):
            return error(422, "VALIDATION")
        web = {"type": "search", "results": [_row(page) for page in pages_about(range(0, 3 * count, 3))]}
        return Reply({"type": "search", "query": {"original": query, "more_results_available": True}, "web": web})


def error(status, code, headers=None, **meta):
    details = {"status": status, "code": code, "detail": "The request was not accepted.", "meta": meta}
    return Reply({"type": "ErrorResponse", "error": details}, status, headers or {})


def _row(page):
    return {
        "type": "search_result",
        "url": f"{page.url}/",
        "title": page.title,
        "description": f"&quot;<strong>{page.sentences[0]}</strong>&quot;",
        "age": "some days ago",
        "page_age": f"{page.day}T08:15:00",
        "profile": {"name": page.site},
    }
