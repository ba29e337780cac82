"""`fastgen.Book`."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Self, Unpack

import numpy as np
import pyarrow as pa

from fastgen.board.base import Board
from fastgen.board.boards import board_of
from fastgen.board.move import Move
from fastgen.board.origins import split_line
from fastgen.books import parquet, polyglot
from fastgen.books.sums import EntrySums, Shares, scratch_beside, shares_of
from fastgen.formats.parquet_groups import MARK
from fastgen.games.batch import GameBatch
from fastgen.games.pipeline import Needs, Pipeline, RowProgress, warn_of_lost_games
from fastgen.games.selection import Choice, Selection, takes_choice
from fastgen.runtime.files import checked_path
from fastgen.runtime.parts.books import BOOK_ENTRIES, MERGING, list_entries
from fastgen.runtime.threads import Workers
from fastgen.sources.guard import guarded
from fastgen.sources.inputs import Sources, inputs_of
from fastgen.spec.book import ENTRY, Entries
from fastgen.spec.errors import ArgumentError, FastgenError, MissingInputWarning, public, quote, warn
from fastgen.spec.games import GAMES
from fastgen.spec.limits import whole_number
from fastgen.spec.pgn import MAX_TOKENS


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


def build(
    inputs: Sources,
    target: object,
    max_ply: int | None,
    min_games: int,
    selection: Selection,
    progress: RowProgress | None,
) -> Counter[str]:
    """Write a book, and return the numbers of "moves", "games" and "bad_games"."""
    output, found = checked_path("output", target), Counter[str]()
    writers: dict[str, Any] = {".parquet": partial(parquet.write, threads=selection.threads), ".bin": polyglot.write}
    if not (write := writers.get(output.suffix.lower())):
        raise ArgumentError(f"a book's name must end in .parquet, or .bin for Polyglot, but is {quote(output.name)}")
    if progress is not None and not callable(progress):
        raise ArgumentError(f"progress must be a function, not {quote(progress)}")
    most = MAX_TOKENS if max_ply is None else min(whole_number("max_ply", max_ply, 1), MAX_TOKENS)
    min_games = whole_number("min_games", min_games, 1, 1 << 62)
    pipeline = Pipeline(inputs_of(inputs), selection, Needs((BOOK_ENTRIES, MERGING), after_cut=lambda *_: ()))

    def entries_of(batch: GameBatch) -> tuple[Shares, dict[str, int], list[Any]]:
        if write is polyglot.write and batch.spec.name != "chess":
            raise ArgumentError(f"{batch.page.file} holds xiangqi, but {polyglot.ONLY_CHESS}")
        entries, bad = np.empty(len(batch.rows), ENTRY), batch.games[list(batch.errors_by_index())]
        size = list_entries[batch.spec](batch.games, batch.rows, batch.positions, batch.results(), most, entries)
        lost = len(batch.lost) + int((bad["rows_stop"] - bad["rows_start"] <= most).sum())
        counts = {"games": len(batch), "bad_games": len(bad), "lost": lost, "rows": len(batch.rows)}
        return shares_of(entries[:size]), counts, batch.cut_off_errors()

    def frequent(totals: Iterable[Entries]) -> Iterator[Entries]:
        for entries in totals:
            yield (kept := entries[entries["games"] >= min_games] if min_games > 1 else entries)
            found["moves"] += len(kept)

    with (
        guarded(output, pipeline.origins) as book,
        scratch_beside(output) as folder,
        closing(pipeline.run(entries_of)) as blocks,
        Workers(selection.threads) as workers,
    ):
        sums = EntrySums(Path(folder), workers, selection.threads)
        for results, fraction in blocks:
            for entries, counts, cut_off in results:
                sums.add(entries)
                found.update(counts)
                for error in cut_off:
                    warn(str(error), MissingInputWarning)
            if progress:
                progress(fraction, found["rows"])
        warn_of_lost_games(found["lost"])
        write(book.file, frequent(sums.totals()))
        book.is_empty = not found["moves"]
        if not found["games"] and not selection.is_empty:
            warn(pipeline.why_none_passed())
    return found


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
            is_parquet = file.read(len(MARK)) == MARK
            self._file = (parquet.ParquetFile if is_parquet else polyglot.PolyglotFile)(self._path)

    @classmethod
    @takes_choice
    def build(
        cls,
        inputs: Sources,
        output: str | os.PathLike[str],
        *,
        max_ply: int | None = None,
        min_games: int = 1,
        progress: RowProgress | None = None,
        **choice: Unpack[Choice],
    ) -> Self:
        """Make a book from game files, and open it. Options that are not listed here are those of `read_games`.

        Args:
            output: The file to write. It ends in .parquet, or in .bin for Polyglot, which is for chess only.
            max_ply: Count only this many plies of each game.
            min_games: Leave out a move that was played in fewer games.
            progress: As for `analyze`.

        Raises:
            FastgenError: An input cannot be read, an option is wrong, or an empty book would replace a file. A game
                with an error is counted up to there, with a `MissingInputWarning`.
        """
        build(inputs, output, max_ply, min_games, Selection(choice), progress)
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
