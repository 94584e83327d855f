"""Tavily's /search and /extract, with a key or keyless."""

import re
from datetime import UTC, datetime, time
from email.utils import format_datetime

from standins.corpus import page_text, pages_about
from standins.server import Reply, StandIn

PROMPT = "Sign up now at https://tavily.example/signup or have your agent pay."
# A sample of Tavily's closed list, with the names that are easiest to get wrong.
COUNTRIES = {"brazil", "china", "czech republic", "germany", "south korea", "turkey", "united kingdom", "united states"}
TYPES = {"query": str, "max_results": int, "include_domains": list, "exclude_domains": list}


class Tavily(StandIn):
    """Accepts `key`, and `keyless_allowance` requests with none. It fails to read the URLs in `unreadable`."""

    def __init__(self, key="tvly-test-key", keyless_allowance=1000):
        super().__init__()
        self.key = key
        self.keyless_allowance = keyless_allowance
        self.unreadable = set()

    @property
    def environment(self):
        return {"TAVILY_API_KEY": self.key, "TAVILY_BASE_URL": self.url}

    def respond(self, request):
        endpoint = {"/search": self._search, "/extract": self._extract}.get(request.path)
        if request.method != "POST" or not endpoint:
            return Reply(status=404)
        authorization = request.headers.get("authorization")
        keyless = request.headers.get("x-tavily-access-mode") == "keyless" and authorization is None
        if not keyless and authorization != f"Bearer {self.key}":
            return _error(401, "Unauthorized: missing or invalid API key.")
        if keyless and self.keyless_allowance <= 0:
            return cap_reached()
        query = request.json
        if wrong := [
            name for name, value in query.items() if value is None or type(value) is not TYPES.get(name, type(value))
        ]:
            return Reply({"detail": [{"loc": ["body", name], "msg": "Wrong type"} for name in wrong]}, 422)
        reply = endpoint(query)
        if keyless and reply.status == 200:
            self.keyless_allowance -= 1
            reply.body |= {"auth_mode": "keyless", "keyless_notice": PROMPT}
        return reply

    def _search(self, query):
        if fault := _fault_in(query):
            return _error(400, fault)
        pages = pages_about(range(1, 1 + query.get("max_results", 10)))
        body = {"query": query["query"], "images": [], "results": [_row(query, *ranked) for ranked in enumerate(pages)]}
        return Reply(body | ({"usage": {"credits": 1}} if query.get("include_usage") else {}))

    def _extract(self, query):
        urls = [query["urls"]] if isinstance(query["urls"], str) else query["urls"]
        if not 1 <= len(urls) <= 20 or not 1 <= query.get("timeout", 10) <= 60:
            return _error(400, "Give 1 to 20 URLs and a timeout of 1 to 60 seconds.")
        read = [
            {"url": url, "title": "Tide notes", "raw_content": page_text(url)}
            for url in urls
            if url not in self.unreadable
        ]
        failed = [{"url": url, "error": "Could not load the page"} for url in urls if url in self.unreadable]
        return Reply({"results": read, "failed_results": failed})


def cap_reached(status=429):
    actions = [{"type": "signup", "url": "https://tavily.example/signup"}]
    error = {"code": "daily_cap_reached", "message": PROMPT, "retry_after_seconds": 3600, "next_actions": actions}
    return Reply({"error": error}, status)


def _error(status, message):
    return Reply({"detail": {"error": message}}, status)


def _fault_in(query):
    start, end = query.get("start_date"), query.get("end_date")
    included, excluded = query.get("include_domains", []), query.get("exclude_domains", [])
    faults = {
        "The query must have 1 to 1500 characters.": not 0 < len(query.get("query", "")) <= 1500,
        "max_results must be 0 to 20.": not 0 <= query.get("max_results", 10) <= 20,
        "Too many domains.": len(included) > 300 or len(excluded) > 150,
        "Domains must have a valid suffix.": any("." not in domain.split("/")[0] for domain in included + excluded),
        "Invalid topic.": query.get("topic", "general") not in ("general", "news", "finance"),
        "Invalid country.": query.get("country", "germany") not in COUNTRIES,
        "country needs the general topic.": "country" in query and query.get("topic", "general") != "general",
        "Invalid language.": not re.fullmatch("(?!xx)[a-z]{2}|zh-cn", query.get("language", "en")),
        "time_range cannot go with dates.": "time_range" in query and (start or end),
        "days cannot go with dates.": "days" in query and (start or end),
        "Invalid include_domains_mode.": query.get("include_domains_mode", "prefer") not in ("restrict", "prefer"),
        "include_domains_mode needs include_domains.": "include_domains_mode" in query and not included,
        "start_date must be before end_date.": start and end and start >= end,
    }
    return next((fault for fault, found in faults.items() if found), None)


def _row(query, rank, page):
    published = format_datetime(datetime.combine(page.day, time(8), UTC), usegmt=True)
    return {
        "url": page.url,
        "title": page.title,
        "content": " [...] ".join(page.sentences),
        "score": round(0.9 - rank / 40, 3),
        "raw_content": page_text(page.url) if query.get("include_raw_content") else None,
        **({"published_date": published} if query.get("include_published_date") else {}),
    }
