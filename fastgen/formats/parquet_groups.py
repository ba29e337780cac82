"""Writing one Parquet file on several threads, which Arrow cannot.

Each thread writes some rows as a file of their own, in memory. Their data is then joined, and so are their footers,
which say where the data is.
"""

from collections import deque
from concurrent.futures import Future
from typing import IO, Any

import pyarrow as pa
import pyarrow.parquet as pq

from fastgen.runtime.threads import Workers, result_of

MARK = b"PAR1"  # at both ends of a file
MOST_THREADS = 8  # each holds its rows in memory
_LENGTH_BYTES = 4

# A footer is in Thrift's compact protocol. These are its types, and the fields that hold places in the file: that of
# a row group, of a column, and of a column's first data, index and dictionary page.
_BYTE, _NUMBERS, _DOUBLE, _BYTES, _LIST, _STRUCT = 3, (4, 5, 6), 7, 8, 9, 12
_PLACES = {(4, 5), (4, 1, 2), (4, 1, 3, 9), (4, 1, 3, 10), (4, 1, 3, 11)}
_LONG_LIST, _MORE = 15, 0x80


def _moved(footer: bytes, distance: int) -> bytes:
    """The footer for data that stands so many bytes later."""
    moved, at, copied = bytearray(), 0, 0

    def number() -> int:
        nonlocal at
        value = shift = 0
        while True:
            at, value, shift = at + 1, value | footer[at] % _MORE << shift, shift + 7
            if footer[at - 1] < _MORE:
                return value

    def visit(kind: int, path: tuple[int, ...]) -> None:
        nonlocal at, copied
        if kind == _STRUCT:
            field = 0
            while head := footer[(at := at + 1) - 1]:
                field = field + (head >> 4) if head >> 4 else number() >> 1
                visit(head & 15, (*path, field))
        elif kind == _LIST:
            size, kind = divmod(footer[(at := at + 1) - 1], 16)
            for _ in range(number() if size == _LONG_LIST else size):
                visit(max(kind, _BYTE), path)  # in a list, a truth value takes a byte
        elif kind in _NUMBERS:
            start, value = at, number()
            if value and path in _PLACES:
                moved.extend(footer[copied:start])
                copied, value = at, value + 2 * distance  # the lowest bit is the sign
                while value >= _MORE:
                    moved.append(value % _MORE | _MORE)
                    value //= _MORE
                moved.append(value)
        else:
            size = number() if kind == _BYTES else {_BYTE: 1, _DOUBLE: 8}.get(kind, 0)
            at += size

    visit(_STRUCT, ())
    return bytes(moved) + footer[copied:]


def _metadata(footer: bytes) -> Any:
    return pq.read_metadata(pa.BufferReader(MARK + footer + len(footer).to_bytes(_LENGTH_BYTES, "little") + MARK))


class GroupWriter:
    """`options` are those of `pyarrow.parquet.write_table`. It writes as many tables at once as `threads`."""

    def __init__(self, file: IO[bytes], workers: Workers, threads: int, **options: Any) -> None:
        self._file, self._workers, self._threads, self._options = file, workers, threads, options
        self._running, self._footers, self._size = deque[Future[tuple[memoryview, bytes]]](), list[bytes](), 0
        file.write(MARK)

    def _encoded(self, table: Any) -> tuple[memoryview, bytes]:
        """A table as a Parquet file's data and footer."""
        pq.write_table(table, sink := pa.BufferOutputStream(), write_page_index=False, **self._options)
        whole = memoryview(sink.getvalue())[len(MARK) : -len(MARK)]
        start = -_LENGTH_BYTES - int.from_bytes(whole[-_LENGTH_BYTES:], "little")
        return whole[:start], bytes(whole[start:-_LENGTH_BYTES])

    def _append(self, data: memoryview, footer: bytes) -> None:
        self._file.write(data)
        self._footers.append(_moved(footer, self._size))
        self._size += len(data)

    def write(self, table: Any) -> None:
        if self._threads == 1:
            self._append(*self._encoded(table))
            return
        self._running.append(self._workers.submit(self._encoded, table))
        while self._running and (len(self._running) > self._threads or self._running[0].done()):
            self._append(*result_of(self._running.popleft()))

    def finish(self, schema: Any) -> None:
        """The schema's notes may differ from the tables'."""
        while self._running:
            self._append(*result_of(self._running.popleft()))
        pq.ParquetWriter(empty := pa.BufferOutputStream(), schema).close()
        metadata = pq.read_metadata(pa.BufferReader(empty.getvalue()))
        for footer in self._footers:
            metadata.append_row_groups(_metadata(footer))
        metadata.write_metadata_file(sink := pa.BufferOutputStream())
        self._file.write(sink.getvalue()[len(MARK) :])
