"""The checkpoint: an SQLite file of finished work units. `docs/formats.md` defines it."""

import sqlite3
import time
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from hashlib import blake2b
from pathlib import Path
from typing import Any, NamedTuple

from fastgen.runtime.files import replacing
from fastgen.spec.errors import ArgumentError, FastgenError, check_version

FORMAT_VERSION = 1
_APPLICATION = b"FGPF"
_MAGIC, _VERSION_AT, _APPLICATION_AT = b"SQLite format 3\0", slice(60, 64), slice(68, 72)  # in SQLite's header
_SAVE_SECONDS = 1.0
_SCHEMA = f"""
    PRAGMA application_id = {int.from_bytes(_APPLICATION)};
    PRAGMA user_version = {FORMAT_VERSION};
    CREATE TABLE job (game TEXT, fen TEXT, depth INTEGER, statistics TEXT, checksum TEXT);
    CREATE TABLE units (fen TEXT, depth INTEGER, counts TEXT, checksum TEXT);
"""


class Subject(NamedTuple):
    game: str
    fen: str  # without the clocks
    depth: int
    statistics: str

    def __str__(self) -> str:
        return f"{self.game} perft {self.depth}{' with --stats' * (' ' in self.statistics)} of {self.fen!r}"


def _sealed(*values: object) -> tuple[object, ...]:
    """SQLite notices a broken structure, but not a changed digit."""
    return *values, blake2b("|".join(map(str, values)).encode(), digest_size=8).hexdigest()


class Checkpoint:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database, self._saved_at = database, time.monotonic()
        if (fault := database.execute("PRAGMA integrity_check(1)").fetchone()[0]) != "ok":
            raise sqlite3.DatabaseError(" ".join(fault.split()))
        if len(jobs := list(self._rows("job"))) != 1:
            raise sqlite3.DatabaseError("its table `job` must have exactly one row")
        self.job, self._units = Subject(*jobs[0]), list(self._rows("units"))

    def _rows(self, table: str) -> Iterator[Any]:
        for row in self._database.execute(f"SELECT * FROM {table}"):
            if not row or row != _sealed(*row[:-1]):
                raise sqlite3.DatabaseError(f"a row of its table `{table}` fails its checksum")
            yield row[:-1]

    def finished(self, depth: int) -> dict[str, list[int]]:
        """The counts that the file held when it was opened, by FEN."""
        return {fen: list(map(int, counts.split())) for fen, plies, counts in self._units if plies == depth}

    def add(self, depth: int, units: Iterable[tuple[str, Iterable[int]]]) -> None:
        rows = [_sealed(fen, depth, " ".join(map(str, counts))) for fen, counts in units]
        self._database.executemany("INSERT INTO units VALUES (?, ?, ?, ?)", rows)
        if time.monotonic() - self._saved_at >= _SAVE_SECONDS:
            self._database.commit()
            self._saved_at = time.monotonic()


def _create(path: Path, job: Subject) -> None:
    Path(f"{path}-journal").unlink(missing_ok=True)  # that of a deleted checkpoint would be played into this one
    with replacing(path) as draft, closing(sqlite3.connect(draft.name)) as database:
        database.execute("PRAGMA journal_mode = MEMORY")  # a draft needs no journal beside it
        database.executescript(_SCHEMA)
        database.execute("INSERT INTO job VALUES (?, ?, ?, ?, ?)", _sealed(*job))
        database.commit()


def _check_header(path: Path) -> None:
    """Before SQLite opens the file, since that may write to it."""
    with path.open("rb") as file:
        header = file.read(_APPLICATION_AT.stop)
    if not header.startswith(_MAGIC) or header[_APPLICATION_AT] != _APPLICATION:
        raise ArgumentError(f"{path} is not a perft checkpoint, or is damaged; it was left as it is")
    check_version(f"the checkpoint {path}", int.from_bytes(header[_VERSION_AT]), FORMAT_VERSION)


@contextmanager
def open_checkpoint(path: Path, job: Subject) -> Iterator[Checkpoint]:
    """A file that is absent or empty is made. Only one process can hold it."""
    try:
        if path.exists() and not path.is_file():
            raise ArgumentError(f"the checkpoint {path} must be a plain file")
        if not path.exists() or not path.stat().st_size:
            _create(path.resolve(), job)
        _check_header(path)
        with closing(sqlite3.connect(path.absolute(), timeout=2)) as database:
            database.execute("PRAGMA locking_mode = EXCLUSIVE")
            database.execute("BEGIN EXCLUSIVE")  # not committed unless the file proves sound
            checkpoint = Checkpoint(database)
            if checkpoint.job != job:
                raise ArgumentError(f"{path} is the checkpoint of {checkpoint.job}, not of {job}; it was left as it is")
            try:
                yield checkpoint
            except BaseException:
                with suppress(sqlite3.Error):
                    database.commit()
                raise
            database.commit()
    except (sqlite3.Error, UnicodeError) as error:
        name = getattr(error, "sqlite_errorname", "")
        if name.startswith(("SQLITE_BUSY", "SQLITE_LOCKED")):
            raise FastgenError(f"the checkpoint {path} is in use by another process") from None
        if name.startswith(("SQLITE_FULL", "SQLITE_IOERR", "SQLITE_READONLY", "SQLITE_CANTOPEN", "SQLITE_PERM")):
            raise FastgenError(f"the checkpoint {path} cannot be written: {error}") from None
        raise FastgenError(f"the checkpoint {path} is damaged, and was left as it is: {error}") from None
