"""Parallel's /v1/search and /v1/extract."""

import re

from standins.corpus import page_text, pages_about
from standins.server import Reply, StandIn

KEY = "parallel-stand-in-key-93be27"
SEARCH_FIELDS = {"search_queries", "objective", "mode", "advanced_settings"}
ADVANCED_FIELDS = {"max_results", "source_policy", "fetch_policy", "location"}
POLICY_FIELDS = {"include_domains", "exclude_domains", "after_date"}


class Parallel(StandIn):
    """`statuses` maps a URL that it cannot read to what its site answers."""

    def __init__(self):
        super().__init__()
        self.statuses = {}

    @property
    def environment(self):
        return {"PARALLEL_API_KEY": KEY, "PARALLEL_BASE_URL": self.url}

    def respond(self, request):
        endpoint = {"/v1/search": self._search, "/v1/extract": self._extract}.get(request.path)
        if request.method != "POST" or not endpoint:
            return Reply(status=404)
        if request.headers.get("x-api-key") != KEY:
            return error(401, "Invalid API key")
        advanced = request.json.get("advanced_settings", {})
        if advanced.get("fetch_policy", {}).get("max_age_seconds", 600) < 600:
            return error(422, "max_age_seconds must be at least 600")
        return endpoint(request.json, advanced)

    def _search(self, body, advanced):
        if complaint := _complaint(body, advanced):
            return error(422, complaint)
        rows = [
            {"url": page.url, "title": page.title, "publish_date": str(page.day), "excerpts": page.sentences}
            for page in pages_about(range(3, 3 + min(advanced.get("max_results", 10), 20)))
            if _admits(advanced.get("source_policy", {}), page.url, ignores_paths=body.get("mode") == "turbo")
        ]
        return Reply({"search_id": "s1", "warnings": None, "results": rows})

    def _extract(self, body, advanced):
        if body.keys() - {"urls", "advanced_settings"} or not 1 <= len(body.get("urls", [])) <= 20:
            return error(422, "Give 1 to 20 urls, and full_content under advanced_settings")
        results, errors = [], []
        for url in body["urls"]:
            if url in self.statuses:
                errors.append({"url": url, "error_type": "http_error", "http_status_code": self.statuses[url]})
            else:
                text = page_text(url) if advanced.get("full_content") else None
                results.append({"url": url, "title": "Tide notes", "excerpts": [], "full_content": text})
        return Reply({"results": results, "errors": errors})


def error(status, message):
    return Reply({"type": "error", "error": {"ref_id": "r1", "message": message}}, status)


def _admits(policy, url, ignores_paths):
    """Exclusions count only when there are no inclusions."""
    host, _, path = url.partition("://")[2].partition("/")

    def matches(domain):
        name, _, prefix = domain.partition("/")
        return f".{host}".endswith(f".{name.lstrip('.')}") and (ignores_paths or path.startswith(prefix))

    if included := policy.get("include_domains"):
        return any(map(matches, included))
    return not any(map(matches, policy.get("exclude_domains", [])))


def _complaint(body, advanced):
    queries, policy = body.get("search_queries"), advanced.get("source_policy", {})
    domains = policy.get("include_domains", []) + policy.get("exclude_domains", [])
    faults = {
        "unknown field": body.keys() - SEARCH_FIELDS or advanced.keys() - ADVANCED_FIELDS,
        "unknown source policy": policy.keys() - POLICY_FIELDS,
        "search_queries must be a list of short queries": not isinstance(queries, list)
        or not all(1 <= len(query) <= 200 for query in queries),
        "objective is too long": len(body.get("objective", "")) > 5000,
        "unknown mode": body.get("mode", "advanced") not in ("turbo", "fast", "basic", "advanced"),
        "more than 200 domains": len(domains) > 200,
        "a top-level domain starts with a dot": any("." not in domain for domain in domains),
        "after_date must be a date": not re.fullmatch(r"\d{4}-\d\d-\d\d", policy.get("after_date", "2026-01-01")),
        "location must be a country code": not re.fullmatch("[A-Za-z]{2}", advanced.get("location", "US")),
    }
    return next((message for message, applies in faults.items() if applies), None)
