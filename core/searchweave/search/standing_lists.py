"""Passing the owner's domain lists on to providers, so that those that can filter still fill the count."""

from collections.abc import Iterable

from searchweave.config.settings import Settings
from searchweave.config.sources import variable
from searchweave.contract.domains import MAX_DOMAINS, covers, intersection
from searchweave.contract.errors import UsageError
from searchweave.contract.models import Filters
from searchweave.privacy.check import Privacy


def with_standing_lists(filters: Filters, settings: Settings, privacy: Privacy) -> Filters:
    """As much of the lists as could matter, as providers can take, and as names no intranet host."""
    blocked, allowed = [*settings.block_domains, *settings.exclude_domains], settings.allow_domains
    if not (blocked or allowed):
        return filters

    def public(domains: Iterable[str]) -> list[str]:
        return [domain for domain in domains if not privacy.check_url_as_written(_url_in(domain, settings))]

    included = filters.include_domains
    if included and allowed:
        included = _unless_empty(intersection(included, allowed), "allow_domains")
    for setting in ("block_domains", "exclude_domains"):
        if included:
            included = _unless_empty(
                [each for each in included if not covers(getattr(settings, setting), each)], setting
            )
    included = included or public(domain for domain in allowed if not covers(blocked, domain))
    relevant = public(domain for domain in blocked if not included or intersection([domain], included))
    return filters.model_copy(
        update={
            "include_domains": included if len(included) <= MAX_DOMAINS else filters.include_domains,
            "exclude_domains": list(dict.fromkeys([*filters.exclude_domains, *relevant]))[:MAX_DOMAINS],
        }
    )


def _url_in(domain: str, settings: Settings) -> str:
    """A name with no dot, such as `gov`, is a top-level domain, unless it is a listed host's."""
    name = domain.partition("/")[0]
    is_listed = any(entry.partition(":")[0] == name for entry in settings.private_hosts)
    return f"https://{domain}" if is_listed or "." in name or ":" in name else f"https://example.{domain}"


def _unless_empty(included: list[str], setting: str) -> list[str]:
    if not included:
        raise UsageError(f"no page can match: {variable(setting)} rules out all of include_domains or site:")
    return included
