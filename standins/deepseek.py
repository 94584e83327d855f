"""DeepSeek's search and fetch API, as strict and as odd as it is reported to be."""

import re
from datetime import timedelta
from ipaddress import ip_address

from standins.corpus import page_text, pages_about
from standins.server import Reply, StandIn

KEY = "sk-deepseek-stand-in-5be04d18"


class DeepSeek(StandIn):
    """Set `rows` to fix the search results, and `pages` (URL to text, or None for a dead page) to fix what it reads."""

    def __init__(self, tls=None):
        super().__init__(tls=tls)
        self.rows = None
        self.pages = {}

    @property
    def environment(self):
        return {"DEEPSEEK_API_KEY": KEY, "DEEPSEEK_BASE_URL": self.url}

    def respond(self, request):
        sent = request.headers.get("authorization", "")
        if sent != f"Bearer {KEY}":
            return error(401, f"Authentication Fails, Your api key: ****{sent[-4:]} is invalid")
        routes = {"/v1/tools/search": self._search, "/v1/tools/fetch": self._fetch}
        if request.method != "POST" or request.path not in routes:
            return Reply(status=404)
        return routes[request.path](request.json)

    def _search(self, body):
        if complaint := _complaint(body):
            return error(400, complaint)
        if self.rows is not None:
            return Reply({"results": self.rows})
        languages = re.findall(r"(?<!\S)lang:(\S+)", body["query"])
        if not all(re.fullmatch("(?!xx)[a-z]{2}", code) for codes in languages for code in codes.split(",")):
            return Reply({"results": []})  # An unknown language is no error; it just finds nothing.
        rows = [
            {
                "title": page.title,
                "url": f"{page.url}#1",
                "site_name": page.site,
                "site_icon": None,
                "authority": 3,
                "rerank_score": 2.1,
                "date": f"{page.day - timedelta(days=1)}T16:00:00+00:00",
                "snippet": page.sentences[1],
                "summary": page.sentences[1],
                "content": page_text(page.url) if body.get("need_content") else "",
            }
            # Every other page is one that Exa's stand-in also finds.
            for page in pages_about(range(0, 2 * body.get("count", 10), 2))
        ]
        return Reply({"results": rows})

    def _fetch(self, body):
        url = body["url"]
        text = self.pages[url] if url in self.pages else page_text(url)
        if text is None:
            return error(404, "failed to fetch URL")
        return Reply({"title": "Reading tide tables", "content": re.sub(r"[!-/:-@\[-`{-~]", r"\\\g<0>", text)})


def error(status, message):
    return Reply({"error": {"message": message, "type": "invalid_request_error", "param": None}}, status)


def _complaint(body):
    query, question, count = body.get("query", ""), body.get("ori_question"), body.get("count", 10)
    if not query.strip():
        return "'query' must not be empty"
    if len(query) > 128:
        return "'query' must be at most 128 characters"
    if type(count) is not int or not 1 <= count <= 50:
        return "'count' must be between 1 and 50"
    if question is not None and not (question.strip() and len(question) <= 128):
        return "'ori_question' must be 1 to 128 characters"
    try:
        ip_address(body.get("localization") or "::1")
    except ValueError:
        return "'localization' must be a valid IP address"
    return None
