"""`fastgen perft`."""

import json
import re
import time
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer.core import TyperCommand

from fastgen.cli.options import Chess960Option, GameOption, MovesOption, ThreadsOption, play_moves
from fastgen.cli.terminal import compiling, plural, progress_bar, say
from fastgen.limits import MAX_DEPTH, checked_depth, checked_hash, checked_threads

if TYPE_CHECKING:
    from fastgen.board.position import Position


class PerftCommand(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """Let a negative depth through, so that it is refused as a depth and not as an unknown option."""
        ctx.ignore_unknown_options = any(re.fullmatch(r"-\d+", argument) for argument in args)
        return super().parse_args(ctx, args)


def _prepare(fen: str | None, game: str | None, chess960: bool, moves: str, bulk: bool) -> tuple["Position", str]:
    from fastgen.board.position import Position
    from fastgen.counting.perft import warm_up

    line = [Position.from_fen(fen, game=game, chess960=chess960)]
    play_moves(moves, lambda move: line.append(line[-1].after(move)))
    root = line[-1]
    warm_up(root.game, bulk=bulk)
    return root, root.fen()


def perft(
    depth: Annotated[int, typer.Argument(metavar="DEPTH", help=f"Plies to count, from 0 to {MAX_DEPTH}.")],
    game: GameOption = None,
    fen: Annotated[str | None, typer.Option("--fen", metavar="FEN", help="By default, the start position.")] = None,
    moves: MovesOption = "",
    chess960: Chess960Option = False,
    divide: Annotated[bool, typer.Option("--divide", help="Give the count after each first move.")] = False,
    threads: ThreadsOption = None,
    hash_mb: Annotated[int | None, typer.Option("--hash", metavar="MB", help="Only 0: no hash table.")] = None,
    no_bulk: Annotated[bool, typer.Option("--no-bulk", help="Play every move, the last ply's too.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Count the legal move sequences of DEPTH plies."""
    depth, threads, hash_mb, bulk = checked_depth(depth), checked_threads(threads), checked_hash(hash_mb), not no_bulk
    from fastgen.compiler import BACKEND
    from fastgen.counting.perft import count_by_move, count_nodes

    root, root_fen = compiling(lambda: _prepare(fen, game, chess960, moves, bulk))
    with progress_bar() as progress:
        began = time.perf_counter()
        if divide and depth > 0:
            by_move = count_by_move(root, depth, threads=threads, bulk=bulk, progress=progress)
            nodes = sum(by_move.values())
        else:
            by_move, nodes = {}, count_nodes(root, depth, threads=threads, bulk=bulk, progress=progress)
        seconds = time.perf_counter() - began

    backend = BACKEND if bulk else "scalar"
    if as_json:
        result = {"nodes": nodes, "seconds": seconds, "game": root.game.name, "fen": root_fen, "depth": depth}
        method = {"threads": threads, "hash_mb": hash_mb, "bulk": bulk, "backend": backend}
        print(json.dumps(result | method | ({"divide": by_move} if divide else {})))
        return
    if divide:
        print("".join(f"{move}: {count}\n" for move, count in by_move.items()))
    print(f"Nodes searched: {nodes}" if divide else nodes, flush=True)
    counting = "bulk counting" if bulk else "every move played"
    rate = f"{nodes / seconds / 1e6:,.1f} Mnps"
    say(f"{seconds:.3f} s, {rate} ({plural(threads, 'thread')}, {counting}, no hash, {backend})")
