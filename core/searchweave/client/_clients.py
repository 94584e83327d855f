"""The two clients, which differ only in how they wait for their worker."""

import asyncio
import functools
import inspect
import typing
import warnings
import weakref
from collections.abc import Callable, Coroutine, Iterator, Mapping
from concurrent.futures import Future
from contextlib import contextmanager
from typing import Any, Concatenate, ParamSpec, Self, TypeVar, cast

from searchweave.arguments.models import SearchArguments
from searchweave.arguments.reader import ArgumentReader
from searchweave.client import _calls
from searchweave.client._calls import Data, ToolCall
from searchweave.client._settings import load
from searchweave.client._worker import Worker
from searchweave.contract.errors import ExpectedError, did_you_mean
from searchweave.replies.models import FetchReply, ProviderFailure, SearchReply
from searchweave.replies.parts import Reply
from searchweave.replies.reasons import why_unanswered

Arguments = ParamSpec("Arguments")
Method = TypeVar("Method", bound=Callable[..., Any])


class NoAnswerError(Exception):
    """No provider answered a search, or no page of a fetch could be read. `failures` says why."""

    def __init__(self, failures: list[ProviderFailure]) -> None:
        super().__init__(failures)
        self.failures = failures

    def __str__(self) -> str:
        return why_unanswered(self.failures)


class _BaseClient:
    def __init__(self, *, settings: Mapping[str, object] | None = None) -> None:
        """`settings` override the environment and the config file, for this client alone."""
        with _as_value_error():
            self._installation = load(settings or {})
            self._start_worker()
        for warning in self._installation.warnings():
            warnings.warn(self._installation.redactor.line(warning), stacklevel=2)
        self._reader = ArgumentReader(SearchArguments, self._installation.registry.installed)

    def _start_worker(self) -> None:
        self._worker = Worker(self._installation)
        weakref.finalize(self, self._worker.stop).atexit = False

    @contextmanager
    def _running(self, call: ToolCall[Any]) -> Iterator[Future[Reply]]:
        for name in call.options:
            if name not in self._reader.options:
                raise ValueError(f"{name} is not an argument of {call.tool}{did_you_mean(name, self._reader.offered)}")
        if self._worker.is_left_behind:
            self._start_worker()
        reply = self._worker.submit(call.tool, call.as_json())
        try:
            with _as_value_error():
                yield reply
        finally:
            reply.cancel()  # Ends the call if the wait for it was interrupted.


def _blocking(declared: Callable[Arguments, ToolCall[Data]]) -> Callable[Concatenate[_BaseClient, Arguments], Data]:
    def method(self: _BaseClient, /, *arguments: Arguments.args, **keywords: Arguments.kwargs) -> Data:
        with self._running(declared(*arguments, **keywords)) as reply:
            return cast(Data, _data_of(reply.result()))

    return _described(method, declared)


def _awaitable(
    declared: Callable[Arguments, ToolCall[Data]],
) -> Callable[Concatenate[_BaseClient, Arguments], Coroutine[Any, Any, Data]]:
    async def method(self: _BaseClient, /, *arguments: Arguments.args, **keywords: Arguments.kwargs) -> Data:
        with self._running(declared(*arguments, **keywords)) as reply:
            return cast(Data, _data_of(await asyncio.wrap_future(reply)))

    return _described(method, declared)


def _described(method: Method, declared: Callable[..., Any]) -> Method:
    """Gives `method` the signature of `declared` with the reply as its result, for `help` and agent frameworks."""
    signature = inspect.signature(declared)
    (result,) = typing.get_args(signature.return_annotation)
    parameters = [inspect.Parameter("self", inspect.Parameter.POSITIONAL_ONLY), *signature.parameters.values()]
    functools.update_wrapper(method, declared)
    method.__annotations__ = declared.__annotations__ | {"return": result}
    method.__signature__ = inspect.Signature(parameters, return_annotation=result)  # type: ignore[attr-defined]
    return method


class Client(_BaseClient):
    """Safe to share between threads, and to use inside a running event loop.

    A bad setting or argument raises `ValueError`, and a call that nobody answers raises `NoAnswerError`.
    """

    search = _blocking(_calls.search)
    fetch = _blocking(_calls.fetch)
    status = _blocking(_calls.status)

    def close(self) -> None:
        """Ends the calls in flight and writes the spend record. Otherwise that happens when the program ends."""
        self._worker.stop().result()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


class AsyncClient(_BaseClient):
    """`Client` with `await`. It is tied to no event loop, so it may be made before one starts."""

    search = _awaitable(_calls.search)
    fetch = _awaitable(_calls.fetch)
    status = _awaitable(_calls.status)

    async def close(self) -> None:
        """Ends the calls in flight and writes the spend record. Otherwise that happens when the program ends."""
        await asyncio.wrap_future(self._worker.stop())

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.close()


def _data_of(reply: Reply) -> object:
    if reply.is_error:
        raise NoAnswerError(cast(SearchReply | FetchReply, reply.data).failures)
    return reply.data


@contextmanager
def _as_value_error() -> Iterator[None]:
    try:
        yield
    except ExpectedError as error:
        raise ValueError(str(error)) from None
