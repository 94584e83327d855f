"""A SearXNG instance's JSON API."""

import re
from urllib.parse import parse_qsl

from standins.corpus import pages_about
from standins.server import Reply, StandIn

ENGINES = ("alpha", "beta")
CATEGORIES = ("general", "news", "science", "it")
HTML = {"Content-Type": "text/html; charset=utf-8"}
FORMATS = {
    "time_range": "day|week|month|year|None",
    "timeout_limit": r"\d+(\.\d*)?|None",
    "language": r"all|auto|[a-z]{2,3}(-\w\w)?",
}
COMMAND = re.compile(r"![\w-]+|:[a-z]{2,3}(-\w\w)?|<\d+")


class Searxng(StandIn):
    """`failing` maps an engine to its reason. `formats` and `limiter` are as in settings.yml.

    `folder` is the path that the instance is served under.
    """

    def __init__(self, formats=("html", "json"), limiter=False, folder=""):
        super().__init__()
        self.formats = formats
        self.limiter = limiter
        self.folder = folder
        self.failing = {}
        self.result_count = 12

    @property
    def environment(self):
        return {"SEARXNG_BASE_URL": self.url + self.folder}

    def respond(self, request):
        is_form = request.headers.get("content-type", "").startswith("application/x-www-form-urlencoded")
        params = request.params | dict(parse_qsl(request.body.decode() if is_form else ""))
        if request.path.rstrip("/") == self.folder and params.get("q"):
            return Reply("", 308, {"Location": f"{self.folder}/search"})
        if request.path != f"{self.folder}/search":
            return Reply("<h1>Page not found</h1>", 404, HTML)
        if self.limiter:
            return Reply("Too Many Requests", 429, HTML)
        if params.get("format") != "json":
            return Reply("<h1>SearXNG</h1>", 200, HTML)
        if "json" not in self.formats:
            return Reply("<h1>Forbidden</h1>", 403, HTML)
        if not params.get("q"):
            return Reply({"error": "No query"}, 400)
        for name, allowed in FORMATS.items():
            if name in params and not re.fullmatch(allowed, params[name]):
                return Reply({"error": f"Invalid value {params[name]} for parameter {name}"}, 400)
        words = params["q"].split()
        if any(word.startswith("!!") for word in words):
            return Reply("", 302, {"Location": f"{self.url}/elsewhere"})
        query = " ".join(word for word in words if not COMMAND.fullmatch(word))
        engines = [engine for engine in ENGINES if engine not in self.failing]
        pages = pages_about(range(self.result_count if engines else 0))
        category = params["categories"] if params.get("categories") in CATEGORIES else "general"
        rows = [_row(rank, page, engines) | {"category": category} for rank, page in enumerate(pages, 1)]
        others = {name: [] for name in ("answers", "corrections", "infoboxes", "suggestions")}
        timings = ["total;dur=9", *(f"total_{number}_{engine};dur=7" for number, engine in enumerate(engines))]
        body = {"query": query, "results": rows, **others, "unresponsive_engines": list(self.failing.items())}
        return Reply(body, headers={"Server-Timing": ", ".join(timings)})


def _row(rank, page, engines):
    return {
        "url": page.url,
        "title": page.title,
        "content": f"<b>{page.sentences[-1]}</b>",
        "engine": engines[0],
        "engines": engines,
        "score": round(len(engines) / rank, 3),
        "publishedDate": None,
    }
