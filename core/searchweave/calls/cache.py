"""Keeping a provider's answer, so that an identical call does not pay again."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from hashlib import sha256
from typing import Any, Generic, NamedTuple, TypeVar
from weakref import WeakKeyDictionary

from pydantic import BaseModel, SecretStr, ValidationError

from searchweave.calls.call import LARGE_CHARS, Call, Outcome, Response
from searchweave.providers.discovery import UsableProvider, package_of
from searchweave.store.backend import MAX_ANSWER_BYTES, Answer, StoreError
from searchweave.store.store import Store
from searchweave.store.writer import WriteBehind

Model = TypeVar("Model", bound=BaseModel)

_NOT_SHAPING = ("weight", "rate_limit", "monthly_budget_usd")


class Kept(NamedTuple, Generic[Model]):
    key: str
    answer: Model
    age_s: float


class AnswerCache:
    def __init__(self, store: Store, seconds: float, now: Callable[[], float]) -> None:
        self._writer = WriteBehind(self._write)
        self._store = store
        self._seconds = seconds
        self._now = now
        self._identities: dict[UsableProvider, str] = {}
        self._keys: WeakKeyDictionary[Call[Any], str] = WeakKeyDictionary()
        self._unwritten: dict[str, Answer] = {}
        self._held: dict[str, Answer] = {}  # The unwritten answers, and those on their way to the store.

    def key(self, call: Call[Any]) -> str:
        """A digest of everything that shapes the answer. A fresh answer replaces the ordinary one."""
        if call not in self._keys:
            request = call.request.model_dump_json(exclude={"fresh", "earlier_failures"})
            shaping = f"{self._identity(call.provider)}{request}{_plain(call.options)!r}"
            self._keys[call] = sha256(shaping.encode()).hexdigest()[:32]
        return self._keys[call]

    async def recall(self, calls: Sequence[Call[Response]]) -> Outcome[Response] | None:
        """The newest answer to any of these calls."""
        wanted = {self.key(call): call for call in calls if not call.request.fresh}
        kept = await self.load({key: call.response_type for key, call in wanted.items()})
        return Outcome(wanted[kept.key].provider.name, kept.answer, age_s=kept.age_s) if kept else None

    async def load(self, models: Mapping[str, type[Model]]) -> Kept[Model] | None:
        """The newest answer under any of these keys, read as that key's model."""
        if not self._seconds:
            return None
        now, answers = self._now(), {key: self._held[key] for key in models if key in self._held}
        if stored := models.keys() - answers.keys():
            with suppress(StoreError):
                answers |= await self._store.run(
                    lambda backend: {key: answer for key in stored if (answer := backend.recall(key, now))}
                )
        newest = max((key for key in models if key in answers), key=lambda key: answers[key].stored_at, default=None)
        if newest and (age := max(now - answers[newest].stored_at, 0)) < self._seconds:
            parse, body = models[newest].model_validate_json, answers[newest].body
            with suppress(ValidationError):
                answer = await asyncio.to_thread(parse, body) if len(body) > LARGE_CHARS else parse(body)
                return Kept(newest, answer, age)
        return None

    def forget(self, call: Call[Any]) -> None:
        """Replaces the answer by one that cannot be recalled."""
        self.remember(call, "")

    def remember(self, call: Call[Any], answer_json: str) -> None:
        self.keep(self.key(call), answer_json)

    def keep(self, key: str, answer_json: str) -> None:
        """This process can recall the answer at once, and others after the next `flush`."""
        body = answer_json.encode()
        if self._seconds and len(body) <= MAX_ANSWER_BYTES:
            self._unwritten[key] = self._held[key] = Answer(body, self._now())
            self._writer.schedule()

    async def flush(self) -> None:
        if self._held:
            await self._writer.flush()

    async def close(self) -> None:
        await self._writer.close()

    def _identity(self, provider: UsableProvider) -> str:
        if provider not in self._identities:
            settings = [_plain(each) for each in provider.settings if each[0] not in _NOT_SHAPING]
            self._identities[provider] = repr((provider.name, package_of(provider.entry_point), settings))
        return self._identities[provider]

    async def _write(self) -> None:
        answers, self._unwritten = self._unwritten, {}
        if answers:
            with suppress(StoreError):
                await self._store.run(lambda backend: backend.remember(answers, self._seconds))
        for key in answers.keys() - self._unwritten.keys():
            self._held.pop(key, None)


def _plain(value: Any) -> Any:
    """Every value in a model, even one that pydantic's dump or repr would leave out or mask."""
    if isinstance(value, SecretStr):
        return value.get_secret_value()
    if isinstance(value, BaseModel | list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, dict):
        return _plain(list(value.items()))
    return sorted(map(repr, value)) if isinstance(value, set | frozenset) else value
