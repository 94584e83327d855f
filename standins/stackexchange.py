"""The Stack Exchange API, for questions and their answers."""

import gzip
import json
import re
import time

from standins.server import Reply, StandIn

KEY = "stackexchange-stand-in-key"
POST = {"creation_date": 1709625600, "score": 1, "content_license": "CC BY-SA 4.0"}


def answer(number, body, name="Reader", **fields):
    owner = {"owner": {"display_name": name}} if name else {}
    return {**POST, **owner, "answer_id": number, "body": body, "is_accepted": False, **fields}


class StackExchange(StandIn):
    """Holds what `add` was given. `remaining` is the quota without a key. The next reply asks for `backoff`."""

    def __init__(self):
        super().__init__()
        self._questions = {}
        self.renew()

    def renew(self):
        self.remaining, self.backoff, self._closed_until = 300, None, {}

    @property
    def environment(self):
        return {"STACKEXCHANGE_BASE_URL": self.url}

    def add(self, number, answers=(), site="stackoverflow.com", **fields):
        question = {
            **POST,
            "question_id": number,
            "title": "Why is a neap tide &quot;late&quot;?",
            "body": "<p>The table for Brest is wrong.</p>\n",
            "tags": ["python", "tides"],
            "answer_count": len(answers),
            "owner": {"display_name": "Ren&#233;"},
            "link": f"https://{site}/questions/{number}/why-is-a-neap-tide-late",
            **fields,
        }
        self._questions[site, str(number)] = question, list(answers)

    def respond(self, request):
        params = request.params
        if not (asked := re.fullmatch(r"/2\.3/questions/(\d+)(/answers)?", request.path)):
            return error(404, "no_method", "no method found with this name")
        if "site" not in params:
            return error(400, "bad_parameter", "site is required")
        if params.get("key", KEY) != KEY:
            return error(400, "bad_parameter", "`key` doesn't match a known application")
        if time.monotonic() < self._closed_until.get(asked[2], 0):
            return error(502, "throttle_violation", "Violation of backoff parameter")
        if "key" not in params:
            if not self.remaining:
                message = "too many requests from this IP, more requests available in 7200 seconds"
                return error(502, "throttle_violation", message)
            self.remaining -= 1
        question, answers = self._questions.get((params["site"], asked[1]), (None, []))
        items = answers if asked[2] else [question] if question else []
        if params.get("sort") == "votes":
            items = sorted(items, key=lambda item: item["score"], reverse=params.get("order") != "asc")
        if params.get("filter") != "withbody":
            items = [{name: value for name, value in item.items() if name != "body"} for item in items]
        size, page = int(params.get("pagesize", 30)), int(params.get("page", 1))
        body = {"items": items[(page - 1) * size : page * size], "has_more": len(items) > page * size}
        if self.backoff:
            self._closed_until[asked[2]] = time.monotonic() + self.backoff
            body["backoff"], self.backoff = self.backoff, None
        return _gzipped(body | {"quota_max": 300, "quota_remaining": self.remaining})


def error(number, name, message):
    return _gzipped({"error_id": number, "error_name": name, "error_message": message}, 400)


def _gzipped(body, status=200):
    headers = {"Content-Type": "application/json; charset=utf-8", "Content-Encoding": "gzip"}
    return Reply(gzip.compress(json.dumps(body).encode()), status, headers)
