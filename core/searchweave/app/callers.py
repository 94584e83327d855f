"""Recognising the named tokens in the store, as replicas and commands add and remove them."""

import asyncio
import math
from collections.abc import Callable
from contextlib import suppress

from searchweave.store.backend import StoreError
from searchweave.store.store import Store
from searchweave.store.tokens import TOKEN_PREFIX, Token, digest_of
from searchweave.throttle.timer import clock

# A token that was removed may be let in for this long.
TRUSTED_FOR_S = 1
MARK_USE_EVERY_S = 60


class Callers:
    def __init__(self, store: Store, now: Callable[[], float]) -> None:
        self._store = store
        self._now = now
        self._by_digest: dict[str, Token] = {}
        self._has_had_tokens: bool | None = None  # None until the store has been read.
        self._read_at = -math.inf
        self._marked_at: dict[str, float] = {}
        self._one_reader = asyncio.Lock()

    async def find(self, secret: str) -> Token | None:
        """While the store is down, a token that was seen before still works, and any other raises `StoreError`."""
        if not secret.strip().startswith(TOKEN_PREFIX):
            return None
        if (digest := digest_of(secret)) in self._by_digest:
            with suppress(StoreError):
                await self._read(since=clock() - TRUSTED_FOR_S)
        else:
            await self._read(since=clock(), insist=True)
        if token := self._by_digest.get(digest):
            await self._mark_used(token)
        return token

    async def are_named(self) -> bool:
        """Whether the store has ever had a token. Raises `StoreError` if it could never be read."""
        if not self._has_had_tokens:
            try:
                await self._read(since=clock(), insist=self._has_had_tokens is None)
            except StoreError:
                if self._has_had_tokens is None:
                    raise
        return bool(self._has_had_tokens)

    async def _read(self, since: float, insist: bool = False) -> None:
        """Requests that wait here together share one trip to the store."""
        async with self._one_reader:
            if self._read_at <= since:
                started = clock()
                stored = await self._store.run(lambda backend: backend.tokens(), insist=insist)
                tokens = [Token.load(each.record) for each in stored if each.record]
                self._by_digest, self._read_at = {token.digest: token for token in tokens}, started
                self._has_had_tokens = self._has_had_tokens or bool(stored)

    async def _mark_used(self, token: Token) -> None:
        if clock() - self._marked_at.get(token.digest, -math.inf) >= MARK_USE_EVERY_S:
            self._marked_at[token.digest] = clock()
            with suppress(StoreError):
                await self._store.run(lambda backend: backend.mark_token_used(token.name, self._now()))
