"""Fitting a query and its filters into DeepSeek's 128 characters. The core enforces any filter that is left out."""

import re

from searchweave import SearchRequest

MAX_CHARS = 128
# Operators never squeeze the words into fewer characters than this.
LEAST_WORD_CHARS = 32
# DeepSeek lists no languages and finds nothing for a code that it does not know, so only widespread ones are sent.
LANGUAGES = {
    "ar", "cs", "da", "de", "el", "en", "es", "fa", "fi", "fr", "he", "hi", "hu", "id", "it", "ja", "ko", "ms", "nl",
    "no", "pl", "pt", "ro", "ru", "sv", "th", "tr", "uk", "vi", "zh",
}  # fmt: skip

_TOKEN = re.compile(r'(?:"[^"]*"|\S)+')
# The filter operators that DeepSeek understands. It silently ignores a date in any other form.
_UNDERSTOOD = re.compile(r"(site(?=:.)|(?:after|before)(?=:\d{4}(?:-\d\d-\d\d)?$)):.+")
_OTHER_OPERATOR = re.compile(r'-[^\W\d].*|-".*"|lang:\S+')


def fit_query(request: SearchRequest) -> tuple[str, list[str]]:
    """The query to send, and a note if it had to be shortened."""
    query = request.query if _is_understood_as_typed(request) else request.terms
    if len(query) > MAX_CHARS:
        return _shortened_query(request)
    kinds_typed = {found[1] for token in _TOKEN.findall(query.lower()) if (found := _UNDERSTOOD.fullmatch(token))}
    missing = [
        each for each in _operators(request) if each.partition(":")[0] not in kinds_typed and each not in query.split()
    ]
    return " ".join([query, *_fitting(missing, MAX_CHARS - len(query))]), []


def language_operator(request: SearchRequest) -> str | None:
    """`lang:` with the request's language, and with any further ones that were typed, as in `lang:zh,en`."""
    if request.language not in LANGUAGES:
        return None
    typed = re.findall(r"[:,]([a-z]+)", " ".join(_typed_operators(request, "lang")).lower())
    return "lang:" + ",".join(code for code in dict.fromkeys([request.language, *typed]) if code in LANGUAGES)


def shorten(text: str, limit: int) -> str:
    """Cut at a word boundary, unless that would lose most of it, as in a script without spaces."""
    if len(text) <= limit:
        return text
    space = text.rfind(" ", limit // 2, limit + 1)
    short = text[: space if space > 0 else limit].rstrip()
    # An open quote would swallow the operators that follow.
    return "".join(short.rsplit('"', 1)) if short.count('"') % 2 else short


def _shortened_query(request: SearchRequest) -> tuple[str, list[str]]:
    """Words give way to operators, but not to excluded sites from a list, which may be long."""
    typed, tokens = request.query.lower().split(), _TOKEN.findall(request.terms)
    words = " ".join(token for token in tokens if not _OTHER_OPERATOR.fullmatch(token))
    operators = [each for each in _operators(request) if each in typed or not each.startswith("-site:")]
    operators += [token for token in tokens if _OTHER_OPERATOR.fullmatch(token) and token not in operators]
    kept = _fitting(operators, MAX_CHARS - min(len(words), LEAST_WORD_CHARS))
    short = shorten(words, MAX_CHARS - sum(len(each) + 1 for each in kept))
    query = " ".join([short, *kept]).strip() or shorten(request.terms, MAX_CHARS)
    if short == words and len(kept) == len(operators):
        return query, []
    return query, [f"the query was shortened to its limit of {MAX_CHARS} characters: {query}"]


def _typed_operators(request: SearchRequest, *names: str) -> list[str]:
    """The operators with these names that the core took out of the query."""
    terms = set(_TOKEN.findall(request.terms))
    taken = [token for token in _TOKEN.findall(request.query) if token not in terms]
    return [token for token in taken if token.lower().lstrip("(").partition(":")[0] in names]


def _is_understood_as_typed(request: SearchRequest) -> bool:
    """DeepSeek knows no brackets, no NOT, and neither `after:7d` nor `lang:pt-BR`."""
    if request.terms == request.query:
        return True
    return (
        not re.search(r"(?i:\(\s*-?(site|after|before|lang):)|\bNOT site:", request.query)
        and all(map(_UNDERSTOOD.fullmatch, _typed_operators(request, "after", "before")))
        and _typed_operators(request, "lang") in ([], [language_operator(request)])
    )


def _operators(request: SearchRequest) -> list[str]:
    """The most useful first. The included sites are one item, since sending only some would hide the others."""
    filters = request.filters
    operators = [
        " OR ".join(f"site:{domain}" for domain in filters.include_domains),
        filters.start and f"after:{filters.start}",
        filters.end and f"before:{filters.end}",
        language_operator(request),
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
