"""Exa's API, as strict as its published contract."""

import re

from standins.corpus import page_text, pages_about
from standins.server import Reply, StandIn

KEY = "exa-stand-in-key-7f3a91c2"
TYPES = {"auto", "lite", "deep-lite", "deep", "instant", "fast"}
FIELDS = {
    "query", "type", "numResults", "category", "contents", "includeDomains", "excludeDomains", "startPublishedDate",
    "endPublishedDate", "userLocation",
}  # fmt: skip


class Exa(StandIn):
    """Set `rows` to fix the search results, and `pages` (URL to text, or None for a dead page) to fix what it reads."""

    def __init__(self, tls=None):
        super().__init__(tls=tls)
        self.rows = None
        self.pages = {}

    @property
    def environment(self):
        return {"EXA_API_KEY": KEY, "EXA_BASE_URL": self.url}

    def respond(self, request):
        if "x-api-key" not in request.headers:
            return error(402, "X402_PAYMENT_REQUIRED", "Payment required")
        if request.headers["x-api-key"] != KEY:
            return error(401, "INVALID_API_KEY", "Invalid API key")
        routes = {"/search": self._search, "/contents": self._contents}
        if request.method != "POST" or request.path not in routes:
            return Reply(status=404)
        return routes[request.path](request.json)

    def _search(self, body):
        if complaint := _complaint(body):
            return error(400, "INVALID_REQUEST_BODY", complaint)
        count, text = body.get("numResults", 10), body.get("contents", {}).get("text")
        rows = self.rows
        if rows is None:
            rows = [
                {
                    "id": page.url,
                    "url": page.url,
                    "title": page.title,
                    "publishedDate": f"{page.day}T00:00:00.000Z",
                    "author": None,
                    "highlights": [page.sentences[0]],
                    **({"text": page_text(page.url)[: text["maxCharacters"]]} if text else {}),
                }
                for page in pages_about(range(count))
            ]
        return Reply({"results": rows, "costDollars": {"total": round(0.007 + 0.001 * max(count - 10, 0), 3)}})

    def _contents(self, body):
        urls, limit = body.get("urls", []), body.get("text", {}).get("maxCharacters", 1_000_000)
        if not 1 <= len(urls) <= 100 or any(len(url) > 2048 for url in urls) or not 1 <= limit <= 1_000_000:
            return error(400, "INVALID_REQUEST_BODY", "urls or maxCharacters is out of range")
        results, statuses = [], []
        for url in urls:
            text = self.pages[url] if url in self.pages else page_text(url)
            if text is None:
                failure = {"tag": "CRAWL_NOT_FOUND", "httpStatusCode": 404}
                statuses.append({"id": url, "status": "error", "error": failure})
            else:
                statuses.append({"id": url, "status": "success", "source": "cached"})
                # Exa promises neither the order of its results nor the spelling of their URLs.
                results.insert(0, {"url": url.rstrip("/") + "/", "title": "Reading tide tables", "text": text[:limit]})
        return Reply({"results": results, "statuses": statuses, "costDollars": {"total": 0.001 * len(results)}})


def error(status, tag, message, **headers):
    return Reply({"requestId": "0f9e8d", "error": message, "tag": tag}, status, headers)


def _complaint(body):
    category, contents = body.get("category"), body.get("contents", {})
    dated = body.keys() & {"startPublishedDate", "endPublishedDate"}
    faults = {
        "unknown field": body.keys() - FIELDS,
        "query is required": not body.get("query"),
        "bad type": body.get("type", "auto") not in TYPES,
        "userLocation must be a country code": not re.fullmatch("[A-Z]{2}", body.get("userLocation", "US")),
        "numResults must be 1-100": not 1 <= body.get("numResults", 10) <= 100,
        "lite refuses these contents": body.get("type") == "lite" and contents.keys() - {"text", "highlights"},
        "maxCharacters is too large": contents.get("text", {}).get("maxCharacters", 1) > 1_000_000,
        "this category takes no dates": category in ("company", "people") and dated,
        "this category takes no excludeDomains": category in ("company", "people") and "excludeDomains" in body,
        "people are on LinkedIn": category == "people"
        and any("linkedin.com" not in domain for domain in body.get("includeDomains", [])),
        "one domain list only": "includeDomains" in body and "excludeDomains" in body,
    }
    return next((message for message, applies in faults.items() if applies), None)
