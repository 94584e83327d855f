"""A SearXNG instance's JSON API."""

import re
from datetime import UTC, datetime

from standins.server import Reply, StandIn

ENGINES = ("alpha", "beta")
PAGES = [
    ("handbook.example", "{}: a practical guide"),
    ("wiki.example", "{} - overview"),
    ("harbour.example", "{} explained"),
    ("notes.example", "Field notes on {}"),
]
HTML = {"Content-Type": "text/html; charset=utf-8"}
COMMAND = re.compile(r"![\w-]+|:[a-z]{2,3}(-\w\w)?|<\d+")


class Searxng(StandIn):
    """`failing` maps an engine to its reason. `formats` and `limiter` are as in settings.yml."""

    def __init__(self, formats=("html", "json"), limiter=False):
        super().__init__()
        self.formats = formats
        self.limiter = limiter
        self.failing = {}

    def respond(self, request):
        params = request.params
        if request.path != "/search":
            return Reply("<h1>Page not found</h1>", 404, HTML)
        if self.limiter:
            return Reply("Too Many Requests", 429, HTML)
        if params.get("format") != "json":
            return Reply("<h1>SearXNG</h1>", 200, HTML)
        if "json" not in self.formats:
            return Reply("<h1>Forbidden</h1>", 403, HTML)
        if not params.get("q"):
            return Reply({"error": "No query"}, 400)
        for name, allowed in (("time_range", "day|week|month|year"), ("language", r"all|auto|[a-z]{2,3}(-\w\w)?")):
            if name in params and not re.fullmatch(allowed, params[name]):
                return Reply({"error": f"Invalid value {params[name]} for parameter {name}"}, 400)
        words = params["q"].split()
        if any(word.startswith("!!") for word in words):
            return Reply("", 302, {"Location": f"{self.url}/elsewhere"})
        return self._results(" ".join(word for word in words if not COMMAND.fullmatch(word)), "time_range" in params)

    def _results(self, query, recent):
        engines = [engine for engine in ENGINES if engine not in self.failing]
        excluded = re.findall(r"-site:(\S+)", query)
        pages = [(host, "{} explained") for host in re.findall(r"(?<!-)site:(\S+)", query)] or PAGES
        pages = [page for page in pages if page[0] not in excluded]
        topic = re.split(r" -?site:", query)[0][:60]
        published = datetime.now(UTC).isoformat(timespec="seconds") if recent else None
        rows = [_row(topic, pages, rank, engines, published) for rank in range(12 if pages and engines else 0)]
        others = {name: [] for name in ("answers", "corrections", "infoboxes", "suggestions")}
        return Reply({"query": query, "results": rows, **others, "unresponsive_engines": list(self.failing.items())})


def _row(topic, pages, rank, engines, published):
    host, title = pages[rank % len(pages)]
    return {
        "url": f"https://{host}/articles/{rank // len(pages) + 1}",
        "title": title.format(topic),
        "content": f"An introduction to <b>{topic}</b> &amp; where to read more.",
        "engine": engines[0],
        "engines": engines,
        "score": round(len(engines) / (rank + 1), 3),
        "publishedDate": published,
    }
