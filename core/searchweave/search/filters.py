"""One filter contract for every provider: operators become filters, and every hit is checked against them."""

import re
from collections import Counter
from collections.abc import Iterable
from datetime import date

from searchweave.contract.domains import MAX_DOMAINS, covers, intersection, parse_domain, place_of
from searchweave.contract.errors import UsageError
from searchweave.contract.models import Filters, Hit
from searchweave.contract.text import split_list
from searchweave.search.dates import FORMS, parse_period

_TOKEN = re.compile(r'(?:"[^"]*"|“[^”]*”|\S)+')
_OPERATOR = re.compile(r"(?i)(?:-?\(+)?(-?site(?=:[^:])|(?:after|before)(?=:\"?\d)):(.+?)[),;]*")
_JOINERS = ("OR", "AND", "|", "(", ")")


def combine(query: str, given: Filters) -> tuple[str, Filters]:
    """The query without its filter operators, and those operators intersected with the given filters."""
    terms, operators = _split(query)
    try:
        typed = Filters(
            include_domains=_domains(operators["site"]),
            exclude_domains=_domains(operators["-site"]),
            start=max(map(_first_day_after, operators["after"]), default=None),
            end=min(map(_last_day_before, operators["before"]), default=None),
        )
    except ValueError as error:
        raise UsageError(f"query: in an operator, {error}; put it in quotes to search for it as text") from None
    filters = _intersect(given, typed)
    terms = terms or " ".join(typed.include_domains[:5])
    if not terms:
        raise UsageError("query: it has only filter operators; add words to search for")
    return terms, filters


def apply_filters(hits: Iterable[Hit], filters: Filters) -> tuple[list[Hit], Counter[str]]:
    """The hits that pass, and how many each filter removed."""
    kept, removed = [], Counter[str]()
    for hit in hits:
        if broken := _broken_filter(hit, filters):
            removed[broken] += 1
        else:
            kept.append(hit)
    return kept, removed


def _broken_filter(hit: Hit, filters: Filters) -> str | None:
    if filters.include_domains or filters.exclude_domains:
        place = place_of(hit.url)
        if covers(filters.exclude_domains, place) or not covers(filters.include_domains or [place], place):
            return "domain"
    if hit.published and not (filters.start or date.min) <= hit.published <= (filters.end or date.max):
        return "date"
    return None


def _split(query: str) -> tuple[str, dict[str, list[str]]]:
    tokens = _TOKEN.findall(query) if ":" in query else []
    operators: dict[str, list[str]] = {"site": [], "-site": [], "after": [], "before": []}
    taken, in_negated_group = set(), False
    for index, token in enumerate(tokens):
        follows_not = tokens[index - 1 : index] == ["NOT"]
        opens_negated_group = token.startswith("-(") or (follows_not and token.startswith("("))
        in_negated_group |= opens_negated_group
        if found := _OPERATOR.fullmatch(token):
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


def _domains(values: list[str]) -> list[str]:
    return list(dict.fromkeys(parse_domain(part) for value in values for part in split_list(value)))


def _first_day_after(value: str) -> date:
    first, _ = parse_period(value)
    return first.replace(year=first.year + 1) if len(value) == 4 else first


def _last_day_before(value: str) -> date:
    _, last = parse_period(value)
    return last.replace(year=last.year - 1) if len(value) == 4 else last


def _intersect(given: Filters, typed: Filters) -> Filters:
    included = given.include_domains or typed.include_domains
    excluded = list(dict.fromkeys(given.exclude_domains + typed.exclude_domains))
    if max(len(typed.include_domains), len(excluded)) > MAX_DOMAINS:
        raise UsageError(f"query: with its operators, a filter has more than {MAX_DOMAINS} domains")
    if given.include_domains and typed.include_domains:
        included = intersection(given.include_domains, typed.include_domains)
        if not included:
            raise UsageError("no page can match: site: in the query and include_domains have no domain in common")
    admitted = [domain for domain in included if not covers(excluded, domain)]
    if included and not admitted:
        raise UsageError("no page can match: exclude_domains or -site: rules out all of include_domains or site:")
    start = max(filter(None, (given.start, typed.start)), default=None)
    end = min(filter(None, (given.end, typed.end)), default=None)
    if start and end and start > end:
        raise UsageError(
            f"no page can match: the range from start_published_date or after: ({start}) "
            f"to end_published_date or before: ({end}) is reversed; {FORMS}"
        )
    return Filters(include_domains=admitted, exclude_domains=excluded, start=start, end=end)
