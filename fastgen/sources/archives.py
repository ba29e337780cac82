"""From a file to streams of unpacked bytes. Content decides, never the suffix."""

import bz2
import gzip
import io
import lzma
import os
import shutil
import struct
import sys
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import PurePosixPath
from types import SimpleNamespace
from typing import IO, Any, NamedTuple, TypeAlias

from fastgen.sources.stream import CHUNK_BYTES, Stream, cut_off, located
from fastgen.spec.errors import GameFileError, quote

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

DAMAGE = OSError, zlib.error, lzma.LZMAError, zstd.ZstdError
_PACKED_BYTES = 1 << 15  # read at once; what lies behind the end of a part is copied
GAME_SUFFIXES = ".pgn", ".wxf", ".xqf", ".ubb", ".cbr", ".cbl", ".cbf"
POSITION_SUFFIXES = ".fen", ".epd"
TABLE_SUFFIXES = ".csv", ".tsv", ".json", ".jsonl", ".ndjson", ".parquet", ".arrow", ".arrows", ".feather"
INPUT_SUFFIXES = *GAME_SUFFIXES, *POSITION_SUFFIXES, *TABLE_SUFFIXES


def inner_suffix(name: str) -> str:
    """A file's suffix before that of any compression, in lower case."""
    path = PurePosixPath(name.lower())
    return (path.with_suffix("") if path.suffix in COMPRESSIONS else path).suffix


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


def _open_zstd(file: Any, mode: str = "rb") -> Any:
    """Open a .zst. It reads what `zstd --long=31` makes, and writes a checksum."""
    window = zstd.DecompressionParameter.window_log_max
    options: Any = {window: window.bounds()[1]} if mode == "rb" else {zstd.CompressionParameter.checksum_flag: 1}
    return zstd.open(file, mode, options=options)  # type: ignore[call-overload]


# Zstandard may begin with a frame to skip, as Lichess's dumps do.
_ZSTD_STARTS = b"\x28\xb5\x2f\xfd", *(bytes([0x50 + number, 0x2A, 0x4D, 0x18]) for number in range(16))
COMPRESSIONS = {
    ".zst": Compression(_ZSTD_STARTS, _open_zstd),
    ".gz": Compression((b"\x1f\x8b",), gzip.open),
    ".bz2": Compression(tuple(b"BZh%d" % level for level in range(1, 10)), bz2.open, bz2.BZ2Decompressor),
    ".xz": Compression((b"\xfd7zXZ\0",), lzma.open, partial(lzma.LZMADecompressor, lzma.FORMAT_XZ)),
}


def compressing(file: IO[bytes], suffix: str) -> Any:
    nameless = SimpleNamespace(write=file.write, flush=file.flush)  # gzip would record a draft's name
    return COMPRESSIONS[suffix].open(nameless, "wb")


Source: TypeAlias = str | os.PathLike[str] | IO[Any]

_ZIP_ENTRY, _EMPTY_ZIP = b"PK\3\4", b"PK\5\6"
_ENTRY_HEADER = struct.Struct("<6xHH4xII4xHH")  # flags, method, checksum, packed size, and two lengths that follow
_MOST_BETWEEN_ENTRIES = 24  # bytes, for a checksum and sizes that were not known beforehand
_ENCRYPTED = 1
_MAGIC_BYTES, _MOST_LAYERS = 8, 3
_DAMAGE = *DAMAGE, zipfile.BadZipFile


class MissingFileError(GameFileError, FileNotFoundError):
    pass


class Member(NamedTuple):
    stream: Stream
    is_decoded: bool = False  # it came as str, and is UTF-8 now
    is_in_archive: bool = False
    file: IO[bytes] | None = None  # if it holds these very bytes, and can seek
    table: Any = None  # if it is a data frame, which has no bytes


def _chunks(read: Callable[[int], bytes]) -> Iterator[bytes]:
    return iter(partial(read, CHUNK_BYTES), b"")


def _unpacked(name: str, chunks: Iterator[bytes]) -> Iterator[bytes]:
    try:
        yield from chunks
    except EOFError:
        raise cut_off(name) from None
    except _DAMAGE as error:
        raise located(GameFileError, name, f"the file is damaged or unreadable: {error}") from error


def _inflated(file: IO[bytes]) -> Iterator[bytes]:
    """The bytes of a zip's deflated entry. The file is left just after it."""
    entry = zlib.decompressobj(-zlib.MAX_WBITS)
    while not entry.eof:
        data = entry.unconsumed_tail or file.read(_PACKED_BYTES)
        if chunk := entry.decompress(data, CHUNK_BYTES):
            yield chunk
        elif not data:
            raise EOFError
    file.seek(-len(entry.unused_data), os.SEEK_CUR)


def _stored(file: IO[bytes], size: int) -> Iterator[bytes]:
    while size:
        if not (chunk := file.read(min(size, CHUNK_BYTES))):
            raise EOFError
        size -= len(chunk)
        yield chunk


def _summed(chunks: Iterator[bytes], checksum: int) -> Iterator[bytes]:
    found = 0
    for chunk in chunks:
        found = zlib.crc32(chunk, found)
        yield chunk
    if checksum not in (0, found):  # 0: it is written after the data
        raise zipfile.BadZipFile("an entry fails its checksum")


def _salvaged(name: str, file: IO[bytes]) -> Iterator[Stream]:
    """A zip file's index is at its end, so zipfile cannot open one that is cut off. Each entry has a header too.

    The libraries that read those headers need a compiler on free-threaded Python, and switch its GIL back on.
    """
    file.seek(0)
    while (at := (head := file.read(_MOST_BETWEEN_ENTRIES + _ENTRY_HEADER.size)).find(_ZIP_ENTRY)) >= 0:
        if len(head) < at + _ENTRY_HEADER.size:
            break
        flags, method, checksum, size, name_size, extra_size = _ENTRY_HEADER.unpack_from(head, at)
        if flags & _ENCRYPTED or method not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            break
        file.seek(at + _ENTRY_HEADER.size - len(head), os.SEEK_CUR)
        path = f"{name}/{file.read(name_size + extra_size)[:name_size].decode(errors='replace')}"
        chunks = _stored(file, size) if method == zipfile.ZIP_STORED else _inflated(file)
        yield (stream := Stream(path, _unpacked(path, _summed(chunks, checksum))))
        for _ in stream.chunks():
            pass
    raise cut_off(name)


def _entries(name: str, file: IO[bytes]) -> Iterator[Stream]:
    try:
        archive = zipfile.ZipFile(file)
    except (*_DAMAGE, ValueError, NotImplementedError):
        yield from _salvaged(name, file)
        return
    if "[Content_Types].xml" in archive.namelist():
        raise located(GameFileError, name, "this is an Office document, not a game file")
    for entry in archive.infolist():
        path = f"{name}/{entry.filename}"
        try:
            opened: Any = archive.open(entry)
        except (*_DAMAGE, RuntimeError, ValueError, EOFError) as error:  # a password, or an unknown method
            cause = "it needs a password" if entry.flag_bits & _ENCRYPTED else error
            raise located(GameFileError, path, f"it cannot be unpacked: {cause}") from error
        with opened:
            yield Stream(path, _unpacked(path, _chunks(opened.read1)))


def _members(stream: Stream, file: IO[bytes] | None, layers: int, is_in_archive: bool) -> Iterator[Member]:
    """`file` holds the same bytes from its start, and can seek."""
    head = stream.peek(_MAGIC_BYTES)
    compression = next((each for each in COMPRESSIONS.values() if head.startswith(each.starts)), None)
    if compression is None and not head.startswith((_ZIP_ENTRY, _EMPTY_ZIP)):
        if not head and layers == 0 and PurePosixPath(stream.name).suffix in (*COMPRESSIONS, ".zip"):
            raise stream.error or cut_off(stream.name)
        yield Member(stream, False, is_in_archive, file)
    elif layers == _MOST_LAYERS:
        raise located(GameFileError, stream.name, f"it has more than {_MOST_LAYERS} layers of compression")
    elif compression:
        unpacked = Stream(stream.name, _unpacked(stream.name, compression.unpack(stream)))
        yield from _members(unpacked, None, layers + 1, is_in_archive)
    else:
        with ExitStack() as cleanup:
            if file is None:
                file = cleanup.enter_context(tempfile.TemporaryFile())
                shutil.copyfileobj(stream, file)
            for entry in _entries(stream.name, file):
                is_from_macos = PurePosixPath(entry.name).name.startswith("._")
                if not (entry.name.endswith("/") or is_from_macos):
                    yield from _members(entry, None, layers + 1, True)


def bytes_behind(file: Any) -> Any:
    """`open(path)` without an encoding is a habit, and seldom a claim that the file is UTF-8."""
    if isinstance(file, io.TextIOWrapper) and (file is sys.stdin or file.encoding.lower() in ("utf-8", "utf8")):
        try:
            file.reconfigure(encoding=file.encoding, errors=file.errors)  # refused once something has been read
        except io.UnsupportedOperation:
            return file
        return file.buffer
    return file


def encoded(name: str, file: IO[str]) -> Iterator[bytes]:
    read = file.readline if isinstance(file, io.TextIOWrapper) else file.read  # its `read` drops all on an error
    try:
        yield from _unpacked(name, _chunks(lambda size: read(size).encode()))
    except UnicodeError as error:
        raise located(GameFileError, name, f"{error}; open the file in binary mode, or pass its path") from error


@contextmanager
def file_errors(name: str) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError:
        hint = "; for text in memory, pass io.StringIO(text)" * (" " in name and ("[" in name or "1." in name))
        raise located(MissingFileError, quote(name) if hint else name, f"there is no such file{hint}") from None
    except (OSError, ValueError) as error:
        hint = "; for text in memory, pass io.StringIO(text)" * ("\n" in name)
        raise located(GameFileError, quote(name), f"{getattr(error, 'strerror', error)}{hint}") from error


def file_members(name: str, file: Any, may_seek: bool, is_text: bool) -> Iterator[Member]:
    """One, unless it is a zip file. Read each to its end or drop it before taking the next."""
    stream = Stream(name, _unpacked(name, _chunks(getattr(file, "read1", file.read))))
    return (
        iter([Member(stream, is_decoded=True)]) if is_text else _members(stream, file if may_seek else None, 0, False)
    )
