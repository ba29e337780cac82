"""`fastgen.Book`."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import pyarrow as pa

from fastgen.analysis.chunks import Chunk
from fastgen.analysis.options import Names, PathName, checked_options
from fastgen.analysis.pipeline import Pipeline, RowProgress
from fastgen.board.base import Board
from fastgen.board.boards import board_of
from fastgen.board.move import Move
from fastgen.board.origins import split_line
from fastgen.books import parquet, polyglot
from fastgen.books.sums import EntrySums, scratch_beside
from fastgen.runtime.files import checked_path
from fastgen.runtime.parts.books import BOOK_ENTRIES, MERGING, list_entries
from fastgen.runtime.parts.positions import ROWS
from fastgen.sources.guard import guarded
from fastgen.sources.inputs import inputs_of
from fastgen.spec.book import ENTRY, Entries
from fastgen.spec.errors import ArgumentError, FastgenError, public, quote, warn
from fastgen.spec.games import GAMES
from fastgen.spec.limits import checked_threads, whole_number
from fastgen.spec.pgn import MAX_TOKENS

_WRITERS = {".parquet": parquet.write, ".bin": polyglot.write}


@dataclass(frozen=True)
class BookEntry:
    """One move of a book, as `Book.moves` returns it. In a Polyglot book the four counts are None.

    Attributes:
        move: The move.
        weight: How strongly the book recommends it. fastgen writes twice the wins plus the draws, and at least 1.
        games: The games in which it was played, unfinished ones included.
        wins: Those that the side which played it won.
        draws: Those that were drawn.
        losses: Those that it lost.
    """

    move: Move
    weight: int
    games: int | None = None
    wins: int | None = None
    draws: int | None = None
    losses: int | None = None


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except FastgenError:
        raise
    except (OSError, ValueError, LookupError, TypeError, pa.ArrowException) as error:  # damage takes many forms
        raise FastgenError(f"the book {path} cannot be read: {getattr(error, 'strerror', None) or error}") from error


def count_games(pipeline: Pipeline, most: int, min_games: int, output: Path) -> Counter[str]:
    """Write the book, and return the numbers of "moves", "games" and "bad_games"."""
    write, found = _WRITERS[output.suffix.lower()], Counter[str]()

    def entries_of(chunk: Chunk) -> tuple[Entries, dict[str, int]]:
        if chunk.played is None:  # a file is cut off
            return np.empty(0, ENTRY), {}
        batch = chunk.played.batch
        if write is polyglot.write and batch.spec.name != "chess":
            raise ArgumentError(f"{chunk.file} holds xiangqi, but {polyglot.ONLY_CHESS}")
        entries = np.empty(len(batch.rows), ENTRY)
        size = list_entries[batch.spec](batch.games, batch.rows, batch.positions, chunk.played.results, most, entries)
        return entries[:size], {"games": len(batch.games), "bad_games": len(chunk.game_errors)}

    def frequent(totals: Iterable[Entries]) -> Iterator[Entries]:
        for entries in totals:
            yield (kept := entries[entries["games"] >= min_games] if min_games > 1 else entries)
            found["moves"] += len(kept)

    with (
        guarded(output, [source.origin() for source in pipeline.inputs]) as book,
        scratch_beside(output) as folder,
        closing(pipeline.finished(entries_of)) as chunks,
    ):
        sums = EntrySums(Path(folder))
        for entries, counts in chunks:
            sums.add(entries)
            found.update(counts)
        write(book.file, frequent(sums.totals()))
        book.is_empty = not found["moves"]
        if not found["games"] and (keeps_game := pipeline.plan.options.keeps_game):
            warn(keeps_game.why_none_passed())
    return found


def build(given: dict[str, Any]) -> Counter[str]:
    """From the arguments of `Book.build`."""
    output = checked_path("output", given["output"])
    if output.suffix.lower() not in _WRITERS:
        raise ArgumentError(f"a book's name must end in .parquet, or .bin for Polyglot, but is {quote(output.name)}")
    most = MAX_TOKENS if given["max_ply"] is None else min(whole_number("max_ply", given["max_ply"], 1), MAX_TOKENS)
    min_games = whole_number("min_games", given["min_games"], 1, 1 << 62)
    # The entries come from the replay's own arrays, so the stream needs to keep no row.
    options = checked_options(given | {"columns": (), "min_ply": MAX_TOKENS + 1, "max_ply": None}, writes_fens=False)
    options = replace(options, max_ply=most, own_parts=(BOOK_ENTRIES, MERGING, ROWS))
    pipeline = Pipeline(inputs_of(given["inputs"]), options, checked_threads(given["threads"]), given["progress"])
    return count_games(pipeline, most, min_games, output)


@public
class Book:
    """An [opening book](../books.md): fastgen's own in Parquet, or any program's Polyglot book.

    It reads only the parts of the file that it needs. `len(book)` is the number of entries.

    Raises:
        FastgenError: The file is missing, or is not a book.
    """

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self._path = checked_path("path", path).absolute()
        with _reading(self._path), self._path.open("rb") as file:
            is_parquet = file.read(len(parquet.MARK)) == parquet.MARK
            self._file = (parquet.ParquetFile if is_parquet else polyglot.PolyglotFile)(self._path)

    @classmethod
    def build(
        cls,
        inputs: PathName | Iterable[PathName],
        output: PathName,
        *,
        max_ply: int | None = None,
        min_games: int = 1,
        movetext_column: str | None = None,
        min_rating: int | None = None,
        max_rating: int | None = None,
        time_control: Names = (),
        where: Callable[[dict[str, str]], object] | None = None,
        game: str | None = None,
        chess960: bool = False,
        encoding: str | None = None,
        threads: int | None = None,
        progress: RowProgress | None = None,
    ) -> Self:
        """Make a book from game files, and open it. Options that are not listed here are those of `analyze`.

        Args:
            output: The file to write. It ends in .parquet, or in .bin for Polyglot, which is for chess only.
            max_ply: Count only this many plies of each game.
            min_games: Leave out a move that was played in fewer games.

        Raises:
            FastgenError: An input cannot be read, an option is wrong, or an empty book would replace a file. A game
                with an error is counted up to there, with a `MissingInputWarning`.
        """
        build(locals())
        return cls(output)

    def moves(self, board: Board | str) -> list[BookEntry]:
        """The book's legal moves for a board or FEN. Those with the most games, or the greatest weight, come first.

        "startpos" is that of the game which the book has moves for.
        """
        if not isinstance(board, str) or split_line(board)[0].strip() != "startpos":
            return self._moves(board if isinstance(board, Board) else board_of(board))
        boards, errors = [], []
        for game in ["chess"] if isinstance(self._file, polyglot.PolyglotFile) else GAMES:
            try:
                boards.append(board_of(board, game=game))
            except FastgenError as error:
                errors.append(error)
            if boards and (found := self._moves(boards[-1])):
                return found
        if not boards:
            raise errors[0]
        return []

    def _moves(self, board: Board) -> list[BookEntry]:
        with _reading(self._path):
            if isinstance(self._file, polyglot.PolyglotFile):
                found = [BookEntry(move, weight) for move, weight in self._file.moves(board)]
            else:
                pairs = self._file.moves(board)
                found = [BookEntry(move, int(polyglot.weight_of(*counts[1:3])), *counts) for move, counts in pairs]
        return sorted(found, key=lambda entry: (-(entry.games or 0), -entry.weight, entry.move.uci()))

    def __len__(self) -> int:
        return int(self._file.size)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({str(self._path)!r})"

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (str(self._path),)
