"""Keeping a provider's answer, so that an identical call does not pay again."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from hashlib import sha256
from typing import Any

from pydantic import ValidationError

from searchweave.calls.call import Call, Outcome, Response
from searchweave.config.redaction import keys_in
from searchweave.providers.discovery import UsableProvider, package_of
from searchweave.store.backend import MAX_ANSWER_BYTES, Answer, Backend, StoreError
from searchweave.store.store import Store

# Long enough for a quick call's answers to share one trip to the store with its saved text.
WRITE_AFTER_S = 0.1


class AnswerCache:
    def __init__(self, store: Store, seconds: float, now: Callable[[], float]) -> None:
        self._store = store
        self._seconds = seconds
        self._now = now
        self._identities: dict[UsableProvider, str] = {}
        self._unwritten: dict[str, Answer] = {}
        self._held: dict[str, Answer] = {}  # Those, and the ones on their way to the store.
        self._writer: asyncio.Task[None] | None = None

    def key(self, call: Call[Any]) -> str:
        """A digest of everything that shapes the answer. A fresh answer replaces the ordinary one."""
        provider = call.provider
        if provider not in self._identities:
            settings = provider.settings.model_dump(exclude={"weight", "rate_limit"})
            identity = provider.name, package_of(provider.entry_point), settings, keys_in(provider.settings)
            self._identities[provider] = repr(identity)
        request = call.request.model_dump_json(exclude={"fresh"})
        options = call.options.model_dump() if call.options else None
        return sha256(f"{self._identities[provider]}{request}{options!r}".encode()).hexdigest()[:32]

    async def recall(self, call: Call[Response], key: str) -> Outcome[Response] | None:
        if not self._seconds or call.request.fresh:
            return None
        now = self._now()
        with suppress(StoreError, ValidationError):
            answer = self._held.get(key) or await self._store.run(lambda backend: backend.recall(key, now))
            if answer and (age := max(now - answer.stored_at, 0)) < self._seconds:
                return Outcome(call.provider.name, call.response_type.model_validate_json(answer.body), age_s=age)
        return None

    def remember(self, key: str, answer_json: str) -> None:
        """The answer can be recalled here at once, and by other processes after `write`, which soon follows anyway."""
        body = answer_json.encode()
        if self._seconds and len(body) <= MAX_ANSWER_BYTES:
            self._unwritten[key] = self._held[key] = Answer(body, self._now())
            if not self._writer or self._writer.done():
                self._writer = asyncio.create_task(self._write_soon())

    async def write(self) -> None:
        answers, self._unwritten = self._unwritten, {}

        def keep(backend: Backend) -> None:
            for key, (body, stored_at) in answers.items():
                backend.remember(key, body, stored_at, stored_at + self._seconds)

        if answers:
            with suppress(StoreError):
                await self._store.run(keep)
        for key in answers.keys() - self._unwritten.keys():
            self._held.pop(key, None)

    async def _write_soon(self) -> None:
        while self._unwritten:
            await asyncio.sleep(WRITE_AFTER_S)
            await self.write()
