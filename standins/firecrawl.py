"""Firecrawl's /v2/search and /v2/scrape, with a key or keyless."""

import math
import re

from standins.corpus import page_text, pages_about
from standins.server import Reply, StandIn

KEY = "fc-stand-in-key-4c81d0"
PROMPT = "Upgrade now at https://firecrawl.example/pricing."
SCRAPE_FIELDS = {"formats", "timeout", "maxAge", "onlyMainContent", "storeInCache", "skipTlsVerification", "parsers"}
SEARCH_FIELDS = {
    "query", "limit", "includeDomains", "excludeDomains", "tbs", "highlights", "scrapeOptions", "country", "sources",
    "categories",
}  # fmt: skip
DATE_RANGE = re.compile(r"cdr:1,cd_min:(\d\d/\d\d)/(\d{4}),cd_max:(\d\d/\d\d)/(\d{4})")
PDF_PAGES = 45


class Firecrawl(StandIn):
    """Accepts `keyless_allowance` requests with no key. `statuses` maps a URL to what its site answers.

    An address with `pdf` in it is a PDF. `credits` is the bill.
    """

    def __init__(self, keyless_allowance=1000):
        super().__init__()
        self.keyless_allowance = keyless_allowance
        self.statuses = {}
        self.credits = 0

    @property
    def environment(self):
        return {"FIRECRAWL_API_KEY": KEY, "FIRECRAWL_BASE_URL": self.url}

    def respond(self, request):
        endpoint = {"/v2/search": self._search, "/v2/scrape": self._scrape}.get(request.path)
        if request.method != "POST" or not endpoint:
            return Reply(status=404)
        if "authorization" not in request.headers:
            self.keyless_allowance -= 1
            if self.keyless_allowance < 0:
                return error(429, PROMPT, **{"Retry-After": "3600"})
        elif request.headers["authorization"] != f"Bearer {KEY}":
            return error(401, "Unauthorized: Invalid token")
        return endpoint(request.json)

    def _search(self, body):
        if complaint := _complaint(body):
            return error(400, complaint)
        is_news = body.get("sources") == [{"type": "news"}]
        rows = [
            {"url": page.url, "title": page.title, "position": position}
            | ({"snippet": page.sentences[0], "date": f"{page.day:%b %d, %Y}"} if is_news else _description(page))
            | (self._page(page.url, body["scrapeOptions"]) if "scrapeOptions" in body else {})
            for position, page in enumerate(pages_about(range(2, 2 + body.get("limit", 10))), 1)
        ]
        credits = 2 * math.ceil(len(rows) / 10) + sum(_credits(row) for row in rows if "markdown" in row)
        self.credits += credits
        return Reply({"success": True, "creditsUsed": credits, "data": {"news" if is_news else "web": rows}})

    def _scrape(self, body):
        if "url" not in body or body.keys() - SCRAPE_FIELDS - {"url"}:
            return error(400, "Bad Request")
        page = self._page(body["url"], body)
        self.credits += _credits(page)
        return Reply({"success": True, "data": page})

    def _page(self, url, options):
        status = self.statuses.get(url, 200)
        metadata = {"title": "Tide notes", "sourceURL": url, "url": url, "statusCode": status}
        if "pdf" in url and status < 400:
            limit = options.get("parsers", [{}])[0].get("maxPages", PDF_PAGES)
            metadata |= {"numPages": min(limit, PDF_PAGES), "totalPages": PDF_PAGES}
        return {"markdown": page_text(url) if status < 400 else "# Sorry", "metadata": metadata}


def error(status, message, **headers):
    return Reply({"success": False, "error": message}, status, headers)


def _credits(page):
    return page["metadata"].get("numPages", 1)


def _description(page):
    return {"description": f"[{page.sentences[0]}]({page.url})"}


def _complaint(body):
    domains = body.get("includeDomains", []) + body.get("excludeDomains", [])
    dates = DATE_RANGE.fullmatch(body.get("tbs", "cdr:1,cd_min:01/01/2026,cd_max:01/01/2026"))
    faults = {
        "unknown field": body.keys() - SEARCH_FIELDS or body.get("scrapeOptions", {}).keys() - SCRAPE_FIELDS,
        "query must have 1 to 500 characters": not 1 <= len(body.get("query", "")) <= 500,
        "limit must be 1 to 100": not 1 <= body.get("limit", 10) <= 100,
        "one domain list only": "includeDomains" in body and "excludeDomains" in body,
        "domains must be hosts": not all(re.fullmatch(r"[\w-]+(\.[\w-]+)+", domain) for domain in domains),
        "tbs must be a closed range": not dates or (dates[2], dates[1]) > (dates[4], dates[3]),
        "country must be a code": not re.fullmatch("[A-Z]{2}", body.get("country", "US")),
        "unknown source": any(each["type"] not in ("web", "news") for each in body.get("sources", [])),
        "unknown category": any(each["type"] not in ("research", "developer") for each in body.get("categories", [])),
    }
    return next((message for message, applies in faults.items() if applies), None)
