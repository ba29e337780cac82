"""`fastgen warmup`."""

from functools import partial
from typing import Annotated

import typer

from fastgen.cli.terminal import compiling
from fastgen.errors import FastgenError


def _compile_all(name: str) -> None:
    from fastgen import ChessBoard, XiangqiBoard
    from fastgen.board.game import GAMES
    from fastgen.board.position import Position
    from fastgen.counting.perft import warm_up

    start = Position.from_fen(game=name)
    start.after(next(iter(start.legal_moves()))).fen()
    board, there_and_back = (
        (ChessBoard(), "Nf3 Nf6 Ng1 Ng8") if name == "chess" else (XiangqiBoard(), "H2+3 H8+7 H3-2 H7-8")
    )
    for move in 2 * there_and_back.split():
        board.push(move)
    board.outcome()  # judging a repetition has a kernel of its own
    for bulk in (True, False):
        warm_up(GAMES[name], bulk=bulk)


def warmup(
    game: Annotated[
        str | None, typer.Option("--game", metavar="GAME", help="chess or xiangqi. By default, both.")
    ] = None,
) -> None:
    """Compile all kernels now, so that later runs start at once."""
    from fastgen.board.game import GAMES, game_named
    from fastgen.compiler import BACKEND, cache_directory, cache_problem

    names = list(GAMES) if game is None else [game_named(game).name]
    problem = cache_problem()
    if problem:
        raise FastgenError(f"compiled kernels cannot be kept: {problem}. Set FASTGEN_CACHE_DIR to a writable directory")
    for name in names:
        compiling(partial(_compile_all, name))
    print(f"The kernels for {' and '.join(names)} ({BACKEND}) are in {cache_directory()}")
