"""Keeping a provider's answer, so that an identical call does not pay again."""

from collections.abc import Callable
from contextlib import suppress
from hashlib import sha256
from typing import Any

from pydantic import ValidationError

from searchweave.providers.calls import Call, Outcome, Response
from searchweave.providers.discovery import Engine, package_of
from searchweave.redaction import keys_in
from searchweave.store.backend import MAX_ANSWER_BYTES, StoreError
from searchweave.store.store import Store


class Reuse:
    def __init__(self, store: Store, seconds: float, now: Callable[[], float]) -> None:
        self._store = store
        self._seconds = seconds
        self._now = now
        self._identities: dict[Engine, str] = {}

    def key(self, call: Call[Any]) -> str:
        """A digest of everything that shapes the answer. A fresh answer replaces the ordinary one."""
        engine = call.engine
        if engine not in self._identities:
            settings = engine.settings.model_dump(exclude={"weight", "rate_limit"})
            identity = engine.name, package_of(engine.entry_point), settings, keys_in(engine.settings)
            self._identities[engine] = repr(identity)
        request = call.request.model_dump_json(exclude={"fresh"})
        options = call.options.model_dump() if call.options else None
        return sha256(f"{self._identities[engine]}{request}{options!r}".encode()).hexdigest()[:32]

    async def recall(self, call: Call[Response], key: str) -> Outcome[Response] | None:
        if not self._seconds or call.request.fresh:
            return None
        now = self._now()
        with suppress(StoreError, ValidationError):
            answer = await self._store.run(lambda backend: backend.recall(key, now))
            if answer and (age := max(now - answer.stored_at, 0)) < self._seconds:
                return Outcome(call.engine.name, call.response_type.model_validate_json(answer.body), age_s=age)
        return None

    async def remember(self, key: str, answer_json: str) -> None:
        body, now = answer_json.encode(), self._now()
        if self._seconds and len(body) <= MAX_ANSWER_BYTES:
            with suppress(StoreError):
                await self._store.run(lambda backend: backend.remember(key, body, now, now + self._seconds))
