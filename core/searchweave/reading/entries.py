"""What a page or an index tells of other pages. Each kind is one function, and a broken one raises a parsing error."""

import html
import json
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from typing import Any, NamedTuple
from urllib.parse import quote

import snowballstemmer

from searchweave.contract.models import FetchResponse
from searchweave.pages import markdown

LINE_CHARS = 400

_LOCATION = re.compile(r"<loc>\s*+(?:<!\[CDATA\[)?([^<>\s]+?)(?:\]\]>)?\s*</loc>")


class Entry(NamedTuple):
    url: str
    label: str = ""
    text: str = ""


def of_page(page: FetchResponse, url: str, matters: Callable[[str], object]) -> Iterator[Entry]:
    """Its links. Reading a line for them is slow, so one that has already been named is read only if it `matters`."""
    yield from (Entry(target, label) for target, label in (page.links or {}).items())
    yield from _of_lines(page.content, url, bool if page.links is None else matters)


def of_llms_txt(text: str, url: str) -> Iterator[Entry]:
    if not text.lstrip().startswith("<"):  # Many sites answer any address with a page.
        yield from _of_lines(text, url, bool)


def of_sitemap(text: str) -> Iterator[Entry]:
    return (Entry(html.unescape(found[1])) for found in _LOCATION.finditer(text))


def of_mkdocs(text: str, root: str) -> Iterator[Entry]:
    for section in _json(text)["docs"]:
        title, body = (html.unescape(re.sub("<[^<>]*+>", " ", section.get(part) or "")) for part in ("title", "text"))
        yield Entry(root + section["location"], title, body)


def of_sphinx(text: str, root: str, query: str, links: Collection[str]) -> Iterator[Entry]:
    """A page's text is those words of the query that it has. `links` show whether pages are files or folders."""
    index = _json(text[text.index("(") + 1 : text.rindex(")")])
    paths = [link.partition("#")[0] for link in links if link.startswith(root) and "/_" not in link[len(root) - 1 :]]
    are_folders = sum(path.endswith("/") for path in paths) > 2 * sum(path.endswith(".html") for path in paths)
    names = [
        re.sub(r"(^|/)index/$", r"\1", f"{name}/") if are_folders else f"{name}.html" for name in index["docnames"]
    ]
    urls = [root + quote(name) for name in names]

    held = defaultdict[int, list[str]](list)
    for word, terms in _sphinx_terms(query, index["terms"]):
        found = (index[table].get(term, []) for table in ("terms", "titleterms") for term in terms)
        for number in {number for pages in found for number in (pages if isinstance(pages, list) else [pages])}:
            held[number].append(word)
    for number, title in enumerate(index["titles"]):
        yield Entry(urls[number], html.unescape(re.sub("<[^<>]*+>", "", title)), " ".join(held[number]))
    if not query:
        return
    for title, places in index.get("alltitles", {}).items():
        yield from (Entry(f"{urls[number]}#{anchor}", title) for number, anchor in places if anchor)
    for prefix, members in index.get("objects", {}).items():
        for number, *_, name in members:
            yield Entry(f"{urls[number]}#{name}", f"{prefix}.{name}" if prefix else name)


def _of_lines(text: str, url: str, matters: Callable[[str], object]) -> Iterator[Entry]:
    """Each link of a Markdown text, with its line as the text unless that is a whole paragraph."""
    for line in text.splitlines():
        if "](" in line and matters(shown := markdown.without_link_targets(line)):
            for target, label in markdown.links(line, url).items():
                yield Entry(target, label, shown.replace(label, "", 1) if len(shown) < LINE_CHARS else "")


def _sphinx_terms(query: str, terms: Collection[str]) -> Iterator[tuple[str, set[str]]]:
    """Each word with its spellings in the index. Sphinx has had two stemmers, and cuts Chinese into words."""
    stemmers = [snowballstemmer.stemmer(name) for name in ("porter", "english")]
    for word in dict.fromkeys(re.findall(r"[a-z0-9_]+|[^\W\x00-\x7f]+", query.lower())):
        if word.isascii():
            yield word, {word, *(stemmer.stemWord(word) for stemmer in stemmers)}
        else:
            yield from ((term, {term}) for term in terms if len(term) > 1 and term in word)


def _json(text: str) -> Any:
    """With hooks in Python, the parser lets other threads run. Without them it holds up every other call."""
    return json.loads(text, parse_int=lambda digits: int(digits), object_hook=lambda table: table)
