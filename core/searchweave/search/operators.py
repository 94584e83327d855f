"""The operators in a query: site:, -site:, after:, before: and lang:."""

import re
from collections import defaultdict
from contextlib import suppress
from datetime import date, datetime

from searchweave.contract.domains import parse_domain
from searchweave.contract.errors import UsageError
from searchweave.contract.locales import parse_locale
from searchweave.contract.models import Filters
from searchweave.contract.text import split_list
from searchweave.search.dates import parse_period

_TOKEN = re.compile(r'(?:"[^"]*"|“[^”]*”|\S)+')
_DATE_START = r'"?(?:\d|(?:(?:past|last)[ _-])?(?:today|yesterday|day|week|month|year)\W*$)'
_OPERATOR = re.compile(rf"(?i)(?:-?\(+)?(-?site(?=:[^:])|(?:after|before)(?=:{_DATE_START})|lang):(.+?)[),;]*")
_JOINERS = ("OR", "AND", "|", "(", ")")


def read_operators(query: str, now: datetime) -> tuple[str, Filters, str | None]:
    """The query without its operators, the filters that they stand for, and the locale that lang: names."""
    terms, operators = _split(query)
    try:
        filters = Filters(
            include_domains=_domains(operators["site"]),
            exclude_domains=_domains(operators["-site"]),
            start=max((_first_day_after(value, now) for value in operators["after"]), default=None),
            end=min((_last_day_before(value, now) for value in operators["before"]), default=None),
        )
    except ValueError as error:
        raise UsageError(f"query: in an operator, {error}; put it in quotes to search for it as text") from None
    terms = terms or " ".join(filters.include_domains[:5])
    if not terms:
        raise UsageError("query: it has only filter operators; add words to search for")
    return terms, filters, next(map(_locale, operators["lang"]), None)


def _split(query: str) -> tuple[str, dict[str, list[str]]]:
    tokens = _TOKEN.findall(query) if ":" in query else []
    operators = defaultdict[str, list[str]](list)
    taken, in_negated_group = set(), False
    for index, token in enumerate(tokens):
        follows_not = tokens[index - 1 : index] == ["NOT"]
        in_negated_group |= token.startswith("-(") or (follows_not and token.startswith("("))
        # What follows lang: may be a programming language, and then it is a word like any other.
        if (found := _OPERATOR.fullmatch(token)) and (found[1].lower() != "lang" or _locale(found[2])):
            name = found[1].lower()
            if name == "site" and (follows_not or in_negated_group):
                name = "-site"
                taken |= {index - 1} if follows_not else set()
            operators[name].append(found[2].strip('"'))
            taken.add(index)
        in_negated_group &= not token.endswith(")")
    if not taken:
        return query, operators
    taken |= {index for index, token in enumerate(tokens) if token in _JOINERS and taken & {index - 1, index + 1}}
    return " ".join(token for index, token in enumerate(tokens) if index not in taken), operators


def _locale(value: str) -> str | None:
    """The first of a list such as `zh,en`."""
    with suppress(ValueError, IndexError):
        return [parse_locale(part) for part in split_list(value)][0]  # noqa: RUF015  # Every part must be valid.
    return None


def _domains(values: list[str]) -> list[str]:
    return list(dict.fromkeys(parse_domain(str(part)) for value in values for part in split_list(value)))


def _first_day_after(value: str, now: datetime) -> date:
    first, _ = parse_period(value, now)
    return first.replace(year=first.year + 1) if _is_bare_year(value) else first


def _last_day_before(value: str, now: datetime) -> date:
    _, last = parse_period(value, now)
    return last.replace(year=last.year - 1) if _is_bare_year(value) else last


def _is_bare_year(value: str) -> bool:
    return len(value) == 4 and value.isdecimal()
