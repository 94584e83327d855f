"""Fitting a query and its filters into DeepSeek's 128 characters. The core enforces any filter that is left out."""

import re

from searchweave import Filters, SearchRequest

MAX_CHARS = 128
# What the words keep when operators compete with them for room.
LEAST_WORD_CHARS = 32

_TOKEN = re.compile(r'(?:"[^"]*"|\S)+')
# DeepSeek silently ignores a date in any other form.
_UNDERSTOOD = re.compile(r"(site(?=:.)|(?:after|before)(?=:\d{4}(?:-\d\d-\d\d)?$)):.+")
_OTHER_OPERATOR = re.compile(r'-[^\W\d].*|-".*"|lang:\S+')


def fit_query(request: SearchRequest) -> tuple[str, list[str]]:
    """The query to send, and a note if it had to be shortened."""
    typed = request.query
    operators = _operators(request.filters)
    # DeepSeek finds nothing when operators are in brackets, and has no NOT.
    is_understood = request.terms == typed or not re.search(r"(?i:\(\s*-?(site|after|before):)|\bNOT site:", typed)
    if len(typed) <= MAX_CHARS and is_understood:
        kinds_typed = {found[1] for token in _TOKEN.findall(typed.lower()) if (found := _UNDERSTOOD.fullmatch(token))}
        missing = [
            each for each in operators if each.partition(":")[0] not in kinds_typed and each not in typed.split()
        ]
        return " ".join([typed, *_fitting(missing, MAX_CHARS - len(typed))]), []
    tokens = _TOKEN.findall(request.terms)
    words = " ".join(token for token in tokens if not _OTHER_OPERATOR.fullmatch(token))
    operators += [token for token in tokens if _OTHER_OPERATOR.fullmatch(token)]
    kept = _fitting(operators, MAX_CHARS - min(len(words), LEAST_WORD_CHARS))
    short = shorten(words, MAX_CHARS - sum(len(each) + 1 for each in kept))
    query = " ".join([short, *kept]).strip() or shorten(request.terms, MAX_CHARS)
    if short == words and len(kept) == len(operators):
        return query, []
    return query, [f"the query was shortened to its limit of {MAX_CHARS} characters: {query}"]


def shorten(text: str, limit: int) -> str:
    """Cut at a word boundary, unless that would lose most of it, as in a script without spaces."""
    if len(text) <= limit:
        return text
    space = text.rfind(" ", limit // 2, limit + 1)
    short = text[: space if space > 0 else limit].rstrip()
    # An open quote would swallow the operators that follow.
    return "".join(short.rsplit('"', 1)) if short.count('"') % 2 else short


def _operators(filters: Filters) -> list[str]:
    """Most telling first. The sites to include are one item, since a part of them would lose results."""
    operators = [
        " OR ".join(f"site:{domain}" for domain in filters.include_domains),
        filters.start and f"after:{filters.start}",
        filters.end and f"before:{filters.end}",
        *(f"-site:{domain}" for domain in filters.exclude_domains),
    ]
    return [operator for operator in operators if operator]


def _fitting(operators: list[str], room: int) -> list[str]:
    kept = []
    for operator in operators:
        if len(operator) < room:
            kept.append(operator)
            room -= len(operator) + 1
    return kept
