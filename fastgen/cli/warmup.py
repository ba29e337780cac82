"""`fastgen warmup`."""

import io
from functools import partial
from typing import Annotated

import typer

from fastgen.cli.terminal import compiling
from fastgen.spec.errors import FastgenError


def _compile_bulk(name: str) -> None:
    import pickle

    import pyarrow as pa

    from fastgen import Positions
    from fastgen.analysis import chunks, lines, options, tables
    from fastgen.gamefiles.reader import Reader
    from fastgen.gamefiles.stream import Stream

    made = Positions.from_games(io.StringIO("1. -- *"), game=name)
    positions = pickle.loads(pickle.dumps(Positions.from_fens(made.fens())))
    positions.children()[0].distinct()[0][:1].play([0]).play(["--"]).perft(2)
    positions.attacks()
    list(lines.blocks(Stream("", [b'""\n']), ","))
    layout, rows = tables.Layout("", tables.CSV, source="moves"), (pa.table({"moves": ["--"]}), dict[int, str]())
    list(chunks.chunks_of_movetext(layout, rows, options.Options(), Reader(name)))


def _compile_selfplay(name: str) -> None:
    import pickle

    from fastgen import Environment
    from fastgen.spec.selfplay import INDEX_TYPES

    games = pickle.loads(pickle.dumps(Environment("lc0" if name == "chess" else "px0", 1)))
    for dtype in INDEX_TYPES:
        games.indices(dtype=dtype)
    games.step(games.mask().argmax(axis=1))
    games.positions.planes()


def _compile_all(name: str) -> None:
    from fastgen import ChessBoard, XiangqiBoard, read_games
    from fastgen.board.position import Position
    from fastgen.counting.distinct import count_distinct
    from fastgen.counting.job import warm_up
    from fastgen.counting.method import Method
    from fastgen.engine import search as deepening
    from fastgen.spec.games import GAMES

    deepening.warm_up(name)
    _compile_bulk(name)
    _compile_selfplay(name)
    for game in read_games(io.StringIO("1. -- *"), game=name):
        game.final_board()
    start = Position.from_fen(game=name)
    start.after(next(iter(start.legal_moves()))).fen()
    if name == "chess":
        ChessBoard().has_kingside_castling_rights(True)
    else:
        board = XiangqiBoard()
        for _ in range(4):
            board.push("--")
        board.outcome()  # judging a repetition has a kernel of its own
    for hash_mb in (0, 1):
        for method in (
            Method(hash_mb=hash_mb),
            Method(hash_mb=hash_mb, bulk=False),
            Method(hash_mb=hash_mb, stats=True),
        ):
            warm_up(GAMES[name], method)
    count_distinct(start, 1, 1)


def warmup(
    game: Annotated[
        str | None, typer.Option("--game", metavar="GAME", help="chess or xiangqi. By default, both.")
    ] = None,
) -> None:
    """Compile all kernels now, so that later runs start at once."""
    from fastgen.compiler import BACKEND, cache_directory, cache_problem
    from fastgen.spec.games import GAMES, game_named

    names = list(GAMES) if game is None else [game_named(game).name]
    problem = cache_problem()
    if problem:
        raise FastgenError(f"compiled kernels cannot be kept: {problem}. Set FASTGEN_CACHE_DIR to a writable directory")
    for name in names:
        compiling(partial(_compile_all, name))
    print(f"The kernels for {' and '.join(names)} ({BACKEND}) are in {cache_directory()}")
