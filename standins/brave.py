"""Brave's web search."""

import html
import re

from standins.server import Reply, StandIn

PAGES = [
    ("harbour.example", "{} explained"),
    ("almanac.example", "{}: facts & figures"),
    ("handbook.example", "{}: a practical guide"),
    ("library.example", "A short history of {}"),
]
FRESHNESS = re.compile(r"p[dwmy]|(\d{4}-\d\d-\d\d)to(\d{4}-\d\d-\d\d)")


class Brave(StandIn):
    """Accepts `key`. Its text has tags and entities whatever `text_decorations` says, as the service's may."""

    def __init__(self, key="brave-test-key"):
        super().__init__()
        self.key = key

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
        excluded = re.findall(r"NOT site:(\S+)", query)
        included = re.findall(r"(?<!NOT )site:(\S+)", query)
        pages = [(host, "{} explained") for host in included] or PAGES
        pages = [page for page in pages if page[0] not in excluded]
        topic = re.split(r" (?:NOT )?site:", query)[0][:60]
        rows = [_row(topic, pages, rank, period[2] or "2026-03-05") for rank in range(count if pages else 0)]
        body = {"type": "search", "query": {"original": query, "more_results_available": bool(rows)}}
        return Reply(body | ({"web": {"type": "search", "results": rows}} if rows else {}))


def error(status, code, headers=None, **meta):
    details = {"status": status, "code": code, "detail": "The request was not accepted.", "meta": meta}
    return Reply({"type": "ErrorResponse", "error": details}, status, headers or {})


def _row(topic, pages, rank, day):
    host, title = pages[rank % len(pages)]
    return {
        "type": "search_result",
        "url": f"https://{host}/articles/{rank // len(pages) + 1}/",
        "title": html.escape(title.format(topic)),
        "description": f"Here&#x27;s what to know about <strong>{html.escape(topic)}</strong>, step by step.",
        "age": "some days ago",
        "page_age": f"{day}T08:15:00",
        "profile": {"name": host.partition(".")[0].title()},
    }
