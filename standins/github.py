"""GitHub's REST API, for issues and their comments."""

import math
import re
import time

from standins.server import Reply, StandIn

KEY = "github-stand-in-key"


def comment(number, body, login="reader", **fields):
    """With `path` among the fields, it is a comment on the diff."""
    anchor = f"discussion_r{number}" if "path" in fields else f"issuecomment-{number}"
    return {
        "id": number,
        "body": body,
        "user": login and {"login": login},
        "author_association": "NONE",
        "created_at": "2024-03-06T09:00:00Z",
        "html_url": f"https://github.com/acme/tides/issues/7#{anchor}",
        **fields,
    }


class GitHub(StandIn):
    """Holds what `add` was given. `remaining` is the quota without a key, which is renewed at `reset`."""

    def __init__(self):
        super().__init__()
        self.remaining, self.reset = 60, int(time.time()) + 3600
        self._issues, self._lists, self._moved = {}, {}, {}

    @property
    def environment(self):
        return {"GITHUB_BASE_URL": self.url}

    def add(self, number, comments=(), on_diff=None, repository="/repos/acme/tides", **fields):
        """With `on_diff`, even an empty list, it is a pull request."""
        self._issues[f"{repository}/issues/{number}"] = {
            "id": 9000 + number,
            "number": number,
            "html_url": f"https://github.com/acme/tides/{'issues' if on_diff is None else 'pull'}/{number}",
            "title": "Neap tides are an hour late",
            "body": "The table for Brest is wrong.",
            "state": "open",
            "state_reason": None,
            "user": {"login": "opener"},
            "labels": [],
            "created_at": "2024-03-05T08:00:00Z",
            "comments": len(comments),
            **({} if on_diff is None else {"pull_request": {"merged_at": None}}),
            **fields,
        }
        self._lists[f"{repository}/issues/{number}/comments"] = list(comments)
        if on_diff is not None:
            self._lists[f"{repository}/pulls/{number}/comments"] = on_diff

    def move(self, number, location):
        self._moved[f"/repos/acme/tides/issues/{number}"] = location

    def respond(self, request):
        authorization = request.headers.get("authorization")
        if request.headers.get("accept") != "application/vnd.github+json":
            return Reply({"message": "Unsupported 'Accept' header"}, 415)
        if authorization not in (None, f"Bearer {KEY}"):
            return Reply({"message": "Bad credentials"}, 401)
        if not authorization:
            if not self.remaining:
                limit = {"x-ratelimit-remaining": 0, "x-ratelimit-reset": self.reset}
                return Reply({"message": "API rate limit exceeded"}, 403, limit)
            self.remaining -= 1
        if request.path in self._moved:
            return Reply({"message": "Moved Permanently"}, 301, {"Location": self._moved[request.path]})
        if request.path in self._lists:
            return self._page(request)
        return Reply(self._issues[request.path]) if request.path in self._issues else Reply({"message": "No"}, 404)

    def _page(self, request):
        rows = self._lists[request.path]
        size, page = min(int(request.params.get("per_page", 30)), 100), int(request.params.get("page", 1))
        last = math.ceil(len(rows) / size)
        # GitHub's links name a repository by its id.
        address = self.url + re.sub(r"^/repos/[^/]+/[^/]+", "/repositories/1", request.path)
        links = {"next": page + 1, "last": last} if page < last else {}
        header = ", ".join(f'<{address}?per_page={size}&page={to}>; rel="{name}"' for name, to in links.items())
        return Reply(rows[(page - 1) * size : page * size], headers={"Link": header} if header else {})
