"""The npm registry's entries for packages."""

from standins.server import Reply, StandIn

README_CHARS = 2**16


class Npm(StandIn):
    """Holds what `publish` was given. Once `remaining` requests are spent, it answers 429."""

    def __init__(self):
        super().__init__()
        self.entries = {}
        self.remaining = 1000

    @property
    def environment(self):
        return {"NPM_BASE_URL": self.url}

    def publish(self, name, version, day="2024-03-05", tag="latest", readme="# Tides\n\nPredicts tides.", **manifest):
        entry = self.entries.setdefault(name, {"name": name, "dist-tags": {}, "versions": {}, "time": {}})
        entry["dist-tags"][tag] = version
        entry["versions"][version] = {"name": name, "version": version, **manifest}
        entry["time"] |= dict.fromkeys([version, "modified"], f"{day}T08:00:00.000Z")
        entry["readme"] = readme[:README_CHARS]

    def respond(self, request):
        if not self.remaining:
            return Reply({"error": "Too Many Requests"}, 429, {"Retry-After": 300})
        self.remaining -= 1
        if request.headers.get("accept") != "application/json":
            return Reply({"error": "Not Acceptable"}, 406)
        name = request.path[1:]
        entry = "/" not in name and self.entries.get(name.replace("%2F", "/"))
        return Reply(entry) if entry else Reply({"error": "Not found"}, 404)
