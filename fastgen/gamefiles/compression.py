"""The compressions of a single file, by suffix."""

import bz2
import gzip
import lzma
import sys
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from types import SimpleNamespace
from typing import IO, Any, NamedTuple

from fastgen.gamefiles.stream import CHUNK_BYTES, Stream

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

DAMAGE = OSError, zlib.error, lzma.LZMAError, zstd.ZstdError
_PACKED_BYTES = 1 << 15  # read at once; what lies behind the end of a part is copied


class Compression(NamedTuple):
    starts: tuple[bytes, ...]
    open: Callable[..., Any]
    # `bz2.open` and `lzma.open` take a damaged part after the first for the end of the file, so they only write.
    decompressor: Callable[[], Any] | None = None

    def unpack(self, stream: Stream) -> Iterator[bytes]:
        """Raises EOFError if the stream is cut off, or one of DAMAGE."""
        if self.decompressor:
            yield from _parts(self.decompressor, stream)
        else:
            with self.open(stream) as file:
                yield from iter(partial(file.read1, CHUNK_BYTES), b"")


def _parts(decompressor: Callable[[], Any], stream: Stream) -> Iterator[bytes]:
    data = b""
    while data := data or stream.read(_PACKED_BYTES):
        if not (data := data.lstrip(b"\0")):  # padding
            continue
        part = decompressor()
        while not part.eof:
            if part.needs_input and not (data := data or stream.read(_PACKED_BYTES)):
                raise EOFError
            chunk, data = part.decompress(data, CHUNK_BYTES), b""
            if chunk:
                yield chunk
        data = part.unused_data


# Zstandard may begin with a frame to skip, as Lichess's dumps do.
_ZSTD_STARTS = b"\x28\xb5\x2f\xfd", *(bytes([0x50 + number, 0x2A, 0x4D, 0x18]) for number in range(16))
COMPRESSIONS = {
    ".zst": Compression(_ZSTD_STARTS, zstd.open),
    ".gz": Compression((b"\x1f\x8b",), gzip.open),
    ".bz2": Compression(tuple(b"BZh%d" % level for level in range(1, 10)), bz2.open, bz2.BZ2Decompressor),
    ".xz": Compression((b"\xfd7zXZ\0",), lzma.open, partial(lzma.LZMADecompressor, lzma.FORMAT_XZ)),
}


def compressing(file: IO[bytes], suffix: str) -> Any:
    nameless = SimpleNamespace(write=file.write, flush=file.flush)  # gzip would record a draft's name
    return COMPRESSIONS[suffix].open(nameless, "wb")
