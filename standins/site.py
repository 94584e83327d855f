"""A web site: the files of a folder, or pages given as text."""

import asyncio
import mimetypes
import time
from pathlib import Path
from urllib.parse import unquote

from standins.server import Reply, StandIn


class Site(StandIn):
    """`pages` maps a path, perhaps with a query, to HTML or a `Reply`. `most_at_once` counts delayed replies."""

    def __init__(self, pages=(), folder=None):
        super().__init__()
        self.pages, self.folder = dict(pages), folder
        self.times = []
        self.most_at_once = self._at_once = 0

    @property
    def host(self):
        return f"127.0.0.1:{self.port}"

    @property
    def targets(self):
        return [request.target for request in self.requests]

    def answer(self, request):
        reply = super().answer(request)
        self.times.append(time.monotonic())
        self._at_once += 1
        self.most_at_once = max(self.most_at_once, self._at_once)
        asyncio.get_running_loop().call_later(reply.delay + self.delay, self._answered)
        return reply

    def respond(self, request):
        if (page := self.pages.get(request.target)) is not None:
            return page if isinstance(page, Reply) else _typed(page, request.path)
        if self.folder and ".." not in (path := unquote(request.path)):
            file = Path(self.folder, path.lstrip("/"))
            if file.is_dir() and not path.endswith("/"):
                return Reply(status=301, headers={"Location": f"{request.path}/"})
            if (file := file / "index.html" if file.is_dir() else file).is_file():
                return _typed(file.read_bytes(), file.name)
        return Reply(status=404)

    def _answered(self):
        self._at_once -= 1


def _typed(body, name):
    return Reply(body, headers={"Content-Type": f"{mimetypes.guess_type(name)[0] or 'text/html'}; charset=utf-8"})
