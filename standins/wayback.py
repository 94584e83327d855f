"""The Wayback Machine's captures and index."""

import re
from datetime import UTC, datetime
from email.utils import format_datetime

from standins.server import Reply, StandIn

HTML = {"Content-Type": "text/html; charset=utf-8"}
TOOLBAR = b"<p>The Wayback Machine's toolbar</p>"
INDEX_QUERY = {"output": "json", "fl": "timestamp,original", "filter": "statuscode:200", "limit": "-1"}


class Wayback(StandIn):
    """Holds what `capture` was given. `excluded` has the URLs whose owners have had them removed."""

    def __init__(self):
        super().__init__()
        self.excluded = set()
        self._captures = {}

    @property
    def environment(self):
        return {"WAYBACK_BASE_URL": self.url}

    def capture(self, url, timestamp, body="", status=200, headers=HTML, redirect=None):
        """Record what `url` answered at a time given as YYYYMMDDhhmmss."""
        if redirect:
            status, headers = 301, {"Location": f"{self.url}/web/{timestamp}id_/{redirect}"}
        reply = Reply(body.encode() if isinstance(body, str) else body, status, headers)
        self._captures.setdefault(_key(url), {})[timestamp] = url, reply

    def respond(self, request):
        if request.path == "/cdx/search/cdx":
            return self._index(request.params)
        if asked := re.fullmatch(r"/web/(\d{14})(id_)?/(https?://.+)", request.target):
            return self._replay(*asked.groups(""))
        return Reply("<h1>Not found</h1>", 404, HTML)

    def _replay(self, timestamp, mode, url):
        if url in self.excluded:
            return Reply("", 403, {"X-Archive-Wayback-Runtime-Error": "AdministrativeAccessControlException"})
        if not (captures := self._captures.get(_key(url))):
            return Reply("<h1>The Wayback Machine has not archived that URL.</h1>", 404, HTML)
        nearest = min(captures, key=lambda other: abs(_time(other) - _time(timestamp)))
        original, reply = captures[nearest]
        if nearest != timestamp:
            return Reply("", 302, {"Location": f"{self.url}/web/{nearest}{mode}/{original}"})
        headers = {**reply.headers, "Memento-Datetime": format_datetime(_time(nearest), usegmt=True)}
        return Reply(reply.body if mode else TOOLBAR + reply.body, reply.status, headers)

    def _index(self, params):
        if "url" not in params or not INDEX_QUERY.items() <= params.items():
            return Reply("This stand-in knows only the query for the last good capture.", 400)
        captures = sorted(self._captures.get(_key(params["url"]), {}).items())
        rows = [[timestamp, original] for timestamp, (original, reply) in captures if reply.status == 200]
        return Reply([["timestamp", "original"], rows[-1]] if rows else [])


def _key(url):
    """The archive files these spellings of a URL together."""
    return re.sub(r"^https?://(www\.)?", "", url).rstrip("/").lower()


def _time(timestamp):
    return datetime.strptime(timestamp, "%Y%m%d%H%M%S").replace(tzinfo=UTC)
