"""Fitting the terms and the domain filters into the one query that Brave takes."""

import re

from searchweave import Filters

MAX_CHARS = 400
MAX_WORDS = 50


def compose(terms: str, filters: Filters) -> tuple[str, list[str]]:
    """The query, and notes on what was left out. Operators get only the room that the terms leave."""
    query, notes = terms, []
    if not _fits(query):
        query = _shortened(query)
        notes.append(f'the query was shortened to {MAX_WORDS} words or {MAX_CHARS} characters, ending "{query[-30:]}"')
    hosts = dict.fromkeys(domain.partition("/")[0] for domain in filters.include_domains)
    # The included sites are one clause, since sending only some would hide the others.
    clauses = [" OR ".join(f"site:{host}" for host in hosts)] if hosts else []
    clauses += [f"NOT site:{domain}" for domain in filters.exclude_domains if "/" not in domain]
    sent = 0
    for clause in clauses:
        if _fits(longer := f"{_closed(query)} {clause}"):
            query, sent = longer, sent + 1
    if sent < len(clauses):
        notes.append("some domain filters did not fit in its query, so they were applied only to its results")
    return query, notes


def _fits(query: str) -> bool:
    # In UTF-16 units, the stricter of the ways that Brave might count.
    return len(query.encode("utf-16-le", "replace")) // 2 <= MAX_CHARS and len(query.split()) <= MAX_WORDS


def _shortened(terms: str) -> str:
    whole = " ".join(terms.split()[:MAX_WORDS])
    query = whole[:MAX_CHARS]
    while not _fits(query):
        query = query[:-1]
    # Drop a word that was cut in half, unless no space is near, as in Chinese.
    return query if query == whole else re.sub(r" \S{0,30}$", "", whole[: len(query) + 1])[: len(query)]


def _closed(query: str) -> str:
    """The query without an open quote or a final AND, OR or NOT, which would swallow the clause after it."""
    if query.count('"') % 2:
        return f'{query}"'
    return re.sub(r"(?<!\S)(AND|OR|NOT)\s*$", lambda operator: operator[1].lower(), query)
