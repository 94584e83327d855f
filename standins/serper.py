"""Serper's /search, /news and /scholar, as they are reported to behave."""

import re

from standins.corpus import pages_about
from standins.server import Reply, StandIn

KEY = "serper-stand-in-key-60a7f5"
SECTIONS = {"/search": "organic", "/news": "news", "/scholar": "organic"}
AGES = ("1 day ago", "5 mins ago", "6 hours ago")
FORMATS = {"tbs": "qdr:[hdwmy]", "gl": "[a-z]{2}", "hl": "(?!zh$)[a-z]{2}(-[a-z]{2})?"}


class Serper(StandIn):
    """Each search takes one of `credits`. A `free` account may use no operators."""

    def __init__(self, credits=1000, free=False):
        super().__init__()
        self.credits = credits
        self.free = free

    @property
    def environment(self):
        return {"SERPER_API_KEY": KEY, "SERPER_BASE_URL": self.url}

    def respond(self, request):
        if request.method != "POST" or request.path not in SECTIONS:
            return Reply(status=404)
        if request.headers.get("x-api-key") != KEY:
            return error(403, "Unauthorized.")
        body = request.json
        if not body.get("q") or any(name in body and not re.fullmatch(FORMATS[name], body[name]) for name in FORMATS):
            return error(400, "Bad request")
        if self.free and (re.search('site:|"', body["q"]) or body.get("num", 10) > 10):
            return error(400, "Query pattern not allowed for free accounts.")
        if self.credits <= 0:
            return error(400, "Not enough credits")
        self.credits -= 1
        rows = [_row(request.path, position, page) for position, page in enumerate(pages_about(range(10)), 1)]
        return Reply({"searchParameters": body, SECTIONS[request.path]: rows, "credits": 1})


def error(status, message):
    return Reply({"message": message, "statusCode": status}, status)


def _row(path, position, page):
    row = {"title": page.title, "link": page.url, "snippet": page.sentences[0], "position": position}
    if path == "/scholar":
        return row | {"year": page.day.year, "citedBy": 12}
    if path == "/news":
        return row | {"date": AGES[position % len(AGES)]}
    return row | {"date": f"{page.day:%b} {page.day.day}, {page.day.year}"}
