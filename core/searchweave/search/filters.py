"""One filter contract for every provider: whatever it was sent, each of its hits is checked here."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from datetime import date

from searchweave.config.sources import variable
from searchweave.contract.domains import MAX_DOMAINS, covers, intersection, place_of
from searchweave.contract.errors import UsageError
from searchweave.contract.models import Filters, Hit
from searchweave.search.dates import FORMS
from searchweave.search.identity import page_key


def within_domains(hits: list[Hit], filters: Filters, blocked: Sequence[str] = ()) -> list[Hit]:
    included, excluded = filters.include_domains, {*filters.exclude_domains, *blocked}
    if not (included or excluded):
        return hits
    places = ((hit, place_of(hit.url)) for hit in hits)
    return [hit for hit, place in places if covers(included or [place], place) and not covers(excluded, place)]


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


def with_block_list(filters: Filters, blocked: Sequence[str]) -> Filters:
    """Providers are sent as much of the standing block list as could matter and as they can take."""
    if not blocked:
        return filters
    included = [domain for domain in filters.include_domains if not covers(blocked, domain)]
    if filters.include_domains and not included:
        raise UsageError(f"no page can match: {variable('exclude_domains')} rules out all of include_domains or site:")
    relevant = [domain for domain in blocked if not included or intersection([domain], included)]
    excluded = list(dict.fromkeys([*filters.exclude_domains, *relevant]))[:MAX_DOMAINS]
    return filters.model_copy(update={"include_domains": included, "exclude_domains": excluded})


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
