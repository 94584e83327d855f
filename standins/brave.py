"""Brave's web and news search."""

import re

from standins.corpus import pages_about
from standins.server import Reply, StandIn

FRESHNESS = re.compile(r"p[dwmy]|(\d{4}-\d\d-\d\d)to(\d{4}-\d\d-\d\d)")

MOST_RESULTS = {"/res/v1/web/search": 20, "/res/v1/news/search": 50}
CHOICES = {
    "country": "ALL AR AT AU BE BR CA CH CL CN DE DK ES FI FR GB HK ID IN IT JP KR MX MY NL NO NZ PH PL PT RU SA SE TR "
    "TW US ZA",
    "search_lang": "ar bg bn ca cs da de en en-gb es et eu fi fr gl gu he hi hr hu is it jp kn ko lt lv ml mr ms nb nl "
    "pa pl pt-br pt-pt ro ru sk sl sr sv ta te th tr uk vi zh-hans zh-hant",
    "safesearch": "off moderate strict",
}


class Brave(StandIn):
    """Accepts `key`. Its text has tags and entities whatever `text_decorations` says, as the service's may."""

    def __init__(self, key="brave-test-key"):
        super().__init__()
        self.key = key

    @property
    def environment(self):
        return {"BRAVE_API_KEY": self.key, "BRAVE_BASE_URL": self.url}

    def respond(self, request):
        if request.method != "GET" or request.path not in MOST_RESULTS:
            return Reply(status=404)
        if request.headers.get("x-subscription-token") != self.key:
            return error(422, "SUBSCRIPTION_TOKEN_INVALID", component="authentication")
        params = request.params
        for name, choices in CHOICES.items():
            if name in params and params[name] not in choices.split():
                return error(422, "VALIDATION", errors=[{"loc": ["query", name], "msg": f"Input should be {choices}"}])
        query, count = params.get("q", ""), int(params.get("count", 20))
        period = FRESHNESS.fullmatch(params.get("freshness", "py"))
        in_limits = query.strip() and len(query) <= 400 and len(query.split()) <= 50
        in_order = period and (not period[1] or period[1] <= period[2])
        if not (in_limits and in_order and 1 <= count <= MOST_RESULTS[request.path]):
            return error(422, "VALIDATION")
        rows = [_row(page) for page in pages_about(range(0, 3 * count, 3))]
        if "news" in request.path:
            return Reply({"type": "news", "query": {"original": query}, "results": rows})
        web = {"type": "search", "results": rows}
        return Reply({"type": "search", "query": {"original": query, "more_results_available": True}, "web": web})


def error(status, code, headers=None, **meta):
    details = {"status": status, "code": code, "detail": "The request was not accepted.", "meta": meta}
    return Reply({"type": "ErrorResponse", "error": details}, status, headers or {})


def _row(page):
    return {
        "type": "search_result",
        "url": f"{page.url}/",
        "title": page.title,
        "description": f"&quot;<strong>{page.sentences[0]}</strong>&quot;",
        "age": "some days ago",
        "page_age": f"{page.day}T08:15:00",
        "profile": {"name": page.site},
    }
