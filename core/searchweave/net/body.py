"""A reply's body, decoded within a size cap."""

import zlib
from collections.abc import AsyncIterable, AsyncIterator, Awaitable, Callable

import httpx

from searchweave.contract.errors import CutShort, ProviderError
from searchweave.contract.text import split_list

MAX_BODY_BYTES = 32 * 2**20
# How much is decoded between two checks of the size.
SLICE_BYTES = 2**20
GZIP_MAGIC = b"\x1f\x8b"


class Body(httpx.AsyncByteStream):
    """Replaces httpx's decoders, which neither limit the size nor notice a stream that ends early."""

    def __init__(self, raw: httpx.AsyncByteStream, encodings: str, on_close: Callable[[], Awaitable[None]]) -> None:
        self._raw = raw
        self._encodings = split_list(encodings.lower())
        self._on_close = on_close

    async def __aiter__(self) -> AsyncIterator[bytes]:
        chunks = _capped(self._raw)
        for encoding in reversed(self._encodings):
            if encoding in ("gzip", "x-gzip", "deflate"):
                chunks = _capped(_from_zlib(chunks, encoding))
            elif encoding == "br":
                chunks = _capped(_from_brotli(chunks))
            elif encoding in ("zstd", "compress"):
                raise httpx.DecodingError(f"the body is compressed with {encoding}, which was not asked for")
        try:
            async for chunk in chunks:
                yield chunk
        except httpx.TransportError as error:
            raise CutShort from error

    async def aclose(self) -> None:
        try:
            await self._raw.aclose()
        finally:
            await self._on_close()


async def _capped(chunks: AsyncIterable[bytes]) -> AsyncIterator[bytes]:
    size = 0
    async for chunk in chunks:
        if (size := size + len(chunk)) > MAX_BODY_BYTES:
            raise ProviderError("bad_reply", f"the reply was cut off at {MAX_BODY_BYTES >> 20} MiB")
        yield chunk


async def _from_zlib(chunks: AsyncIterable[bytes], encoding: str) -> AsyncIterator[bytes]:
    decoder, pending = None, b""
    async for chunk in chunks:
        pending += chunk
        while pending:
            if not decoder or decoder.eof:
                if len(pending) < len(GZIP_MAGIC):
                    break  # It takes two bytes to tell what starts here.
                if decoder and not pending.startswith(GZIP_MAGIC):
                    return  # Another gzip member may follow the first. Browsers ignore anything else.
                decoder = zlib.decompressobj(_window_bits(encoding, pending))
            try:
                yield decoder.decompress(pending, SLICE_BYTES)
            except zlib.error as error:
                raise httpx.DecodingError(f"the body is not valid {encoding}") from error
            pending = decoder.unused_data if decoder.eof else decoder.unconsumed_tail
    if decoder and not decoder.eof:
        yield decoder.flush()  # A slice may have filled up just as the input ran out.
        if not decoder.eof:
            raise CutShort


def _window_bits(encoding: str, start: bytes) -> int:
    """The format, as zlib is told it. Some servers send deflate without the zlib header that it should have."""
    if encoding != "deflate":
        return zlib.MAX_WBITS | 16
    has_header = start[0] & 0x0F == zlib.DEFLATED and int.from_bytes(start[:2]) % 31 == 0
    return zlib.MAX_WBITS if has_header else -zlib.MAX_WBITS


async def _from_brotli(chunks: AsyncIterable[bytes]) -> AsyncIterator[bytes]:
    """We never ask for Brotli, but an archive sends a page as it was captured."""
    import brotli

    decoder = None
    async for chunk in chunks:
        decoder = decoder or brotli.Decompressor()
        try:
            while piece := decoder.process(chunk, output_buffer_limit=SLICE_BYTES):
                yield piece
                chunk = b""  # The decoder keeps the input that it has not used.
        except brotli.error as error:
            raise httpx.DecodingError("the body is not valid Brotli") from error
    if decoder and not decoder.is_finished():
        raise CutShort
