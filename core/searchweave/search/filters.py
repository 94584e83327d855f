"""One filter contract for every provider: whatever it was sent, each of its hits is checked here."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from datetime import date

from searchweave.contract.domain_lists import DomainLists
from searchweave.contract.domains import MAX_DOMAINS, covers, intersection
from searchweave.contract.errors import UsageError
from searchweave.contract.models import Filters, Hit
from searchweave.search.dates import FORMS
from searchweave.search.identity import page_key


def within_domains(hits: list[Hit], filters: Filters, standing: DomainLists) -> list[Hit]:
    asked = DomainLists(filters.exclude_domains, filters.include_domains)
    return [hit for hit in hits if not (asked.barring_setting(hit.url) or standing.barring_setting(hit.url))]


def fits_dates(day: date | None, filters: Filters) -> bool:
    return not day or (filters.start or date.min) <= day <= (filters.end or date.max)


def may_fit_dates(hit: Hit, filters: Filters) -> bool:
    """Whether the hit's own date, or else some day of the `year` in its extras, could be in the range."""
    year = hit.extras.get("year")
    if hit.published or not isinstance(year, int):
        return fits_dates(hit.published, filters)
    return (filters.start or date.min).year <= year <= (filters.end or date.max).year


def dates_by_page(hits: Iterable[Hit]) -> dict[str, list[date]]:
    dates = defaultdict[str, list[date]](list)
    for hit in hits:
        if hit.published:
            dates[page_key(hit.url)].append(hit.published)
    return dates


def within_dates(hits: list[Hit], filters: Filters, dates: Mapping[str, list[date]]) -> list[Hit]:
    """A page stays if any of its dates fits, and then shows one that does. With no date, only its year counts."""
    if not (filters.start or filters.end):
        return hits
    kept = []
    for hit in hits:
        known = dates.get(page_key(hit.url), [])
        fitting = [day for day in known if fits_dates(day, filters)]
        if fitting or (not known and may_fit_dates(hit, filters)):
            kept.append(hit if fits_dates(hit.published, filters) else hit.model_copy(update={"published": fitting[0]}))
    return kept


def intersect(given: Filters, typed: Filters) -> Filters:
    """The filters of the arguments and of the operators together."""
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
