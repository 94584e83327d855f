"""One query of a search: the request that it becomes, and what its providers made of it."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime

from searchweave.calls.call import Call, Outcome
from searchweave.calls.caller import Caller
from searchweave.contract.domain_lists import DomainLists
from searchweave.contract.errors import UsageError
from searchweave.contract.models import Filters, Hit, SearchRequest, SearchResponse, Topic
from searchweave.privacy.check import Privacy
from searchweave.providers.discovery import UsableProvider
from searchweave.providers.plugin import Options
from searchweave.providers.registry import Registry
from searchweave.search.filters import intersect, within_domains
from searchweave.search.operators import read_operators
from searchweave.search.standing_lists import with_standing_lists


@dataclass(frozen=True)
class Search:
    """What a caller asks for. No `providers` means the default, and `options` go by provider."""

    queries: Sequence[str]
    providers: Sequence[str] = ()
    filters: Filters = field(default_factory=Filters)
    count: int = 8
    need_content: bool = False
    fresh: bool = False
    locale: str | None = None
    topic: Topic | None = None
    options: Mapping[str, Options] = field(default_factory=dict)
    read: bool = False
    max_chars: int = 4000


@dataclass
class Query:
    """`removed` counts hits by filter and then by provider. A query with a `refusal` has no calls."""

    text: str
    request: SearchRequest
    calls: list[Call[SearchResponse]] = field(default_factory=list)
    is_keyless: bool = False
    refusal: str = ""
    domain_lists: DomainLists = field(default_factory=DomainLists)
    outcomes: list[Outcome[SearchResponse]] = field(default_factory=list)
    removed: dict[str, Counter[str]] = field(default_factory=lambda: {"domain": Counter(), "date": Counter()})
    _hits: dict[Outcome[SearchResponse], list[Hit]] = field(default_factory=dict)

    def hits(self, outcome: Outcome[SearchResponse]) -> list[Hit]:
        """An outcome's hits within the domain filters. They are filtered and counted once."""
        if outcome not in self._hits:
            given = outcome.response.hits if outcome.response else []
            self._hits[outcome] = within_domains(given, self.request.filters, self.domain_lists)
            self.removed["domain"][outcome.provider] = len(given) - len(self._hits[outcome])
        return self._hits[outcome]


async def plan_query(
    text: str, search: Search, caller: Caller, registry: Registry, privacy: Privacy, now: datetime
) -> Query:
    """A fault in the query itself becomes its refusal. One that every query would share is raised."""
    settings = registry.settings
    try:
        await refuse_private("query", text, privacy)
        terms, typed, language = read_operators(text, now)
        asked = intersect(search.filters, typed)
        filters = with_standing_lists(asked, settings, privacy)
    except UsageError as error:
        return Query(privacy.masked(text), SearchRequest(query=""), refusal=str(error))
    locale = search.locale or settings.locale
    if language:
        locale = language if "-" in language else language + (locale or "")[2:]
    request = SearchRequest(
        query=text,
        terms=terms,
        filters=filters,
        count=search.count,
        need_content=search.need_content,
        fresh=search.fresh,
        locale=locale,
        topic=search.topic,
    )
    may_be_keyless = caller.allow_keyless and not search.providers
    keyless = registry.keyless_fallback(search.topic, asked.include_domains) if may_be_keyless else []
    providers = keyless or registry.for_search(search.providers, search.topic, asked.include_domains)
    calls = [await _call(provider, request, search.options.get(provider.name), privacy) for provider in providers]
    calls = [_with_free_text(call) if search.read else call for call in calls]
    domain_lists = DomainLists([*settings.block_domains, *settings.exclude_domains], settings.allow_domains)
    return Query(text, request, calls, bool(keyless), domain_lists=domain_lists)


async def _call(
    provider: UsableProvider, request: SearchRequest, options: Options | None, privacy: Privacy
) -> Call[SearchResponse]:
    given, model, complaint = options or Options({}, provider.plugin.default_options())
    if complaint:
        raise UsageError(complaint)
    for name, value in given.items():
        for item in value if isinstance(value, list) else [value]:
            await refuse_private(name, str(item), privacy)
    # Each gets its own copy, so that a plugin cannot edit the filters that its hits are checked against.
    return Call(
        provider, request.model_copy(update={"filters": Filters(**dict(request.filters))}), SearchResponse, model
    )


def _with_free_text(call: Call[SearchResponse]) -> Call[SearchResponse]:
    """The call that asks for page text too, if that is known to cost no more."""
    fuller = replace(call, request=call.request.model_copy(update={"need_content": True}))
    return fuller if call.price_usd is not None and fuller.price_usd == call.price_usd else call


async def refuse_private(argument: str, text: str, privacy: Privacy) -> None:
    if text and (private := await privacy.check_text(text)):
        raise UsageError(f"{argument}: not sent to a remote service: it holds {private}; leave that out")
