"""`fastgen.diff` and `fastgen.verify`."""

import os
from collections.abc import Iterable, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any, TypeAlias

from fastgen.board.base import Board
from fastgen.board.boards import board_of, game_of, position_of
from fastgen.board.origins import split_line
from fastgen.checking.diff import Differ, Difference
from fastgen.checking.engine import Divide, Engine, FunctionEngine
from fastgen.checking.program import Program
from fastgen.checking.verifying import Mismatch, Verification
from fastgen.counting.local import check_device
from fastgen.counting.method import Method, load_parts
from fastgen.runtime.files import checked_path
from fastgen.runtime.parts.board import BOARD
from fastgen.spec.errors import ArgumentError, quote
from fastgen.spec.limits import (
    MAX_DEPTH,
    MOST_RANDOM,
    checked_device,
    checked_flag,
    checked_threads,
    checked_timeout,
    is_iterable,
    whole_number,
)

AnyPath: TypeAlias = str | os.PathLike[str]
AnyEngine: TypeAlias = AnyPath | Sequence[AnyPath] | Divide


def _engine(given: Any, timeout: int | None) -> Engine:
    timeout = checked_timeout(timeout, "timeout")
    if callable(given):
        return FunctionEngine(given)
    words = given if isinstance(given, list | tuple) else [given]
    if not all(isinstance(word, str | os.PathLike) for word in words):
        raise ArgumentError(f"engine must be a command, or a function (fen, moves, depth), not {quote(given)}")
    return Program(given if isinstance(given, str) else list(map(os.fspath, words)), timeout)


def diff(
    engine: AnyEngine,
    fen_or_board: str | Board | None,
    depth: int,
    *,
    game: str | None = None,
    chess960: bool = False,
    threads: int | None = None,
    timeout: int | None = None,
) -> Difference | None:
    """Find the first position in which an engine's moves are wrong. Returns None if it is right up to `depth`.

    >>> def stuck(fen, moves, depth):
    ...     return {"a1a2": 1, "a1b1": 1}
    >>> fastgen.diff(stuck, "7k/8/8/8/8/8/8/K7 w", 1).missing
    ['a1b2']

    Args:
        engine: The command that starts [a program](../perft.md#what-a-program-must-do), as text or a list of words.
            Or a function `(fen, moves, depth)`, which must play `moves` (coordinate strings) from `fen`, and return a
            dict of the perft count after each legal move, or only the total.
        fen_or_board: As for `perft`. The engine plays a board's moves itself.
        depth: The most plies to compare.
        game: As for `perft`.
        chess960: As for `perft`.
        threads: Those that fastgen counts with.
        timeout: The seconds that a program may be silent. By default they follow from its speed.

    Raises:
        FastgenError: An argument is wrong, or the program hangs, dies or cannot count. An exception in your function
            reaches you unchanged.
    """
    depth, threads = whole_number("depth", depth, 1, MAX_DEPTH), checked_threads(threads)
    with _engine(engine, timeout) as tested:
        if (
            game is None
            and isinstance(fen_or_board, str | None)
            and fen_or_board in (None, "startpos")
            and chess960 is False
        ):
            game = tested.games()[0].name
        load_parts([game_of(fen_or_board, game)], Method(), BOARD)
        board = board_of(fen_or_board, game=game, chess960=chess960)
        start = board._position(0)
        if isinstance(fen_or_board, str):  # the engine gets it as it was written
            start = position_of(split_line(fen_or_board)[0], game=game, chess960=chess960)
        return Differ(tested, threads).run(start, [move.uci() for move in board.move_stack], depth)


def verify(
    engine: AnyEngine | None = None,
    suites: AnyPath | Iterable[AnyPath] = (),
    *,
    max_nodes: int | None = None,
    random: int = 0,
    seed: int = 0,
    game: str | None = None,
    chess960: bool = False,
    threads: int | None = None,
    device: str = "cpu",
    timeout: int | None = None,
) -> list[Mismatch]:
    """Check an engine on known perft counts or random positions, and return the counts that it gets wrong.

    >>> fastgen.verify(max_nodes=1000)
    []

    Args:
        engine: As for `diff`. Without an engine, fastgen checks itself.
        suites: [Files of known counts](../perft.md#suites). Without them and without `random`, the bundled ones.
        max_nodes: Skip larger counts. By default 10⁹, or 10⁷ for an engine.
        random: Make up this many [positions with rare moves](../perft.md#random-positions) for each game.
        seed: Another number gives other random positions.
        game: By default, the games that a program seems to play. A function is taken to play chess.
        chess960: As for `perft`. With `random`, it varies the castling.
        threads: As for `perft`.
        device: As for `perft`. It must be "cpu" with an engine.
        timeout: As for `diff`.

    Raises:
        FastgenError: A suite cannot be read, or as for `diff`.
    """
    max_nodes = None if max_nodes is None else whole_number("max_nodes", max_nodes, 0)
    random, seed = whole_number("random", random, 0, MOST_RANDOM), whole_number("seed", seed, 0)
    chess960, method = (
        checked_flag("chess960", chess960),
        Method(checked_threads(threads), device=checked_device(device)),
    )
    paths: list[Path] = [
        checked_path("a suite", path)
        for path in (suites if is_iterable(suites) and not isinstance(suites, str | bytes) else [suites])
    ]
    check_counter(engine is not None, device)
    with nullcontext() if engine is None else _engine(engine, timeout) as tested:
        verification = Verification(tested, paths, max_nodes, random, game, chess960, method)
        return [*verification.in_suites(), *verification.at_random(seed)]


def check_counter(has_engine: bool, device: str) -> None:
    if has_engine and device != "cpu":
        raise ArgumentError("with --engine your engine does the counting, so --device cannot be used")
    check_device(device)
