"""A reply's body, decoded within a size cap."""

from collections.abc import AsyncIterable, AsyncIterator, Callable

import httpx
from httpx._decoders import DeflateDecoder, GZipDecoder

from searchweave.contract.errors import CutShort, ProviderError
from searchweave.contract.text import split_list

MAX_BODY_BYTES = 32 * 2**20
# A decoder inflates all that it is given, up to a thousandfold, so it gets this much at a time.
SLICE_BYTES = 4096
_DECODERS: dict[str, type[GZipDecoder | DeflateDecoder]] = {
    "gzip": GZipDecoder, "x-gzip": GZipDecoder, "deflate": DeflateDecoder,
}  # fmt: skip
_NOT_ACCEPTED = ("br", "zstd", "compress")


class Body(httpx.AsyncByteStream):
    """Drives httpx's decoders, which by themselves neither limit the size nor notice a stream that ends early."""

    def __init__(self, raw: httpx.AsyncByteStream, encodings: str, on_close: Callable[[], None]) -> None:
        self._raw = raw
        self._encodings = split_list(encodings.lower())
        self._on_close = on_close

    async def __aiter__(self) -> AsyncIterator[bytes]:
        chunks = _capped(self._raw)
        for encoding in reversed(self._encodings):
            if encoding in _NOT_ACCEPTED:
                raise httpx.DecodingError(f"the body is compressed with {encoding}, which was not asked for")
            if encoding in _DECODERS:
                chunks = _capped(_decoded(chunks, encoding))
        try:
            async for chunk in chunks:
                yield chunk
        except httpx.TransportError as error:
            raise CutShort from error

    async def aclose(self) -> None:
        try:
            await self._raw.aclose()
        finally:
            self._on_close()


async def _capped(chunks: AsyncIterable[bytes]) -> AsyncIterator[bytes]:
    size = 0
    async for chunk in chunks:
        if (size := size + len(chunk)) > MAX_BODY_BYTES:
            raise ProviderError("bad_reply", f"the reply was cut off at {MAX_BODY_BYTES >> 20} MiB")
        yield chunk


async def _decoded(chunks: AsyncIterable[bytes], encoding: str) -> AsyncIterator[bytes]:
    decoder, pending = None, b""
    async for chunk in chunks:
        pending += chunk
        while len(pending) > (1 if not decoder or decoder.decompressor.eof else 0):
            if decoder and decoder.decompressor.eof and not pending.startswith(b"\x1f\x8b"):
                return  # A gzip stream may have further members. Browsers ignore anything else after the end.
            if not decoder or decoder.decompressor.eof:
                decoder = _DECODERS[encoding]()
            try:
                yield decoder.decode(pending[:SLICE_BYTES])
            except httpx.DecodingError as error:
                raise httpx.DecodingError(f"the body is not valid {encoding}") from error
            pending = decoder.decompressor.unused_data + pending[SLICE_BYTES:]
    if decoder and not decoder.decompressor.eof:
        raise CutShort
