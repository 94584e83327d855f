"""Exa's and DeepSeek's search, in a process of their own and cheap enough not to be what is measured.

Each returns ten results, five of them the other's too. No two queries get the same URLs or text, so no cache helps.
"""

import json
import multiprocessing
import random
import threading
import zlib
from contextlib import contextmanager

from standins import Reply, StandIn, deepseek, exa
from standins.corpus import SUBJECTS, pages_about

RESULTS = 10
SLOT = "QUERYMARK"
SENTENCES = [sentence for _, *sentences in SUBJECTS for sentence in sentences] + ["The harbour’s gauge reads ±2 cm."]


def prose(source, page, chars):
    """Short paragraphs, as in an extract from a page."""
    pick, text = random.Random(f"{page.url} {chars}"), f"Survey by {source}, {SLOT}."
    while len(text) < chars:
        text += pick.choice([" ", " ", " ", "\n\n"]) + pick.choice(SENTENCES)
    return text


def exa_row(page):
    url = f"{page.url}/{SLOT}"
    published, highlights = f"{page.day}T00:00:00.000Z", [prose("Exa", page, 900)]
    return {"id": url, "url": url, "title": page.title, "publishedDate": published, "highlights": highlights}


def deepseek_row(page):
    return {
        "title": page.title,
        "url": f"{page.url}/{SLOT}#1",
        "site_name": page.site,
        "authority": 3,
        "rerank_score": 2.1,
        "date": f"{page.day}T16:00:00+00:00",
        "snippet": prose("DeepSeek", page, 200),
        "summary": prose("DeepSeek", page, 500),
        "content": "",
    }


class Upstream(StandIn):
    """A path begins with the delay in seconds and the share of requests that fail, so one server plays every part."""

    def __init__(self):
        super().__init__()
        self._chance = random.Random(0)
        replies = {
            "search": {"results": [*map(exa_row, pages_about(range(RESULTS)))], "costDollars": {"total": 0.007}},
            "v1/tools/search": {"results": [*map(deepseek_row, pages_about(range(0, 2 * RESULTS, 2)))]},
        }
        self._bodies = {route: json.dumps(reply).encode() for route, reply in replies.items()}

    def answer(self, request):
        _, delay, failing, route = request.target.split("/", 3)
        if self._chance.random() < float(failing):
            return Reply(status=503, delay=float(delay))
        body = self._bodies[route].replace(SLOT.encode(), b"%08x" % zlib.crc32(request.json["query"].encode()))
        return Reply(body, headers={"Content-Type": "application/json"}, delay=float(delay))


def serve(parent):
    with Upstream() as upstream:
        parent.send(upstream.url)
        threading.Event().wait()


@contextmanager
def upstream_process():
    """Yields a function from the providers' behaviour to the variables that point a server at them."""

    def providers(exa_s=0, deepseek_s=0, failing=0):
        return {
            "EXA_API_KEY": exa.KEY,
            "EXA_BASE_URL": f"{url}/{exa_s}/{failing}",
            "EXA_RATE_LIMIT": "0",
            "DEEPSEEK_API_KEY": deepseek.KEY,
            "DEEPSEEK_BASE_URL": f"{url}/{deepseek_s}/{failing}",
            "DEEPSEEK_RATE_LIMIT": "0",
        }

    ours, theirs = multiprocessing.Pipe()
    process = multiprocessing.Process(target=serve, args=[theirs], daemon=True)
    process.start()
    theirs.close()
    try:
        url = ours.recv()
        yield providers
    finally:
        process.kill()
        process.join()
