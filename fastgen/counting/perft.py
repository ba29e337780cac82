"""Perft, divide and their statistics."""

import itertools
import math
import secrets
import statistics
import threading
import time

import numpy as np

from fastgen.board.base import Board
from fastgen.board.boards import game_of, position_of
from fastgen.board.position import Position
from fastgen.counting.job import Result, count, with_hash
from fastgen.counting.method import Method, load_parts, named_statistics
from fastgen.runtime.loader import load
from fastgen.runtime.parts.counting import SAMPLING, sample_plies
from fastgen.runtime.parts.position import FENS, MOVES
from fastgen.runtime.threads import Workers, result_of
from fastgen.spec.errors import ArgumentError
from fastgen.spec.limits import (
    checked_depth,
    checked_device,
    checked_hash,
    checked_sampling_time,
    checked_threads,
    whole_number,
)

_SMALLEST_SAMPLE, _LARGEST_SAMPLE, _LEAST_PASSES = 256, 8192, 64
_POSITIONS_A_SECOND = 10_000_000  # a seed must give the same result on any machine, so it cannot go by the clock


def estimate(root: Position, depth: int, seconds: float, seed: int | None, threads: int) -> tuple[float, float]:
    """An estimate of a perft that is too deep to count, and its standard error.

    A *pass* goes down the plies with an even sample of each one's positions. The product of their mean numbers of moves
    is, on average, the perft count. Passes are independent, so their scatter gives the standard error.
    """
    deadline, a_ply = time.monotonic() + seconds, int(seconds * _POSITIONS_A_SECOND / max(depth, 1))
    size = min(max(a_ply // (2 * _LEAST_PASSES), _SMALLEST_SAMPLE), _LARGEST_SAMPLE)
    passes = max(_LEAST_PASSES, 0 if seed is None else a_ply // size)
    first = secrets.randbits(62) if seed is None else int(np.random.default_rng(seed).integers(1 << 62))
    numbers, stop, products = itertools.count(), threading.Event(), list[float]()

    def is_done(number: int) -> bool:
        return stop.is_set() or number >= passes and (seed is not None or time.monotonic() > deadline)

    def work() -> None:
        positions, moves = root.records.repeat(2 * size + 1), np.empty(size * root.game.max_moves, np.uint16)
        ends, growth = np.empty(size, np.int64), np.empty(depth)
        while not is_done(number := next(numbers)):
            sample_plies[root.game](positions, first + number, moves, ends, growth)
            products.append(math.prod(growth.tolist()))

    with Workers(threads, stop.set) as workers:
        for future in [workers.submit(work) for _ in range(threads)]:
            result_of(future)
    if not all(map(math.isfinite, products)):
        raise ArgumentError("the count is above 10^308, the limit for an estimate")
    return float(statistics.mean(products)), statistics.stdev(products) / math.sqrt(len(products))


def _count(
    source: str | Board | None,
    depth: int,
    game: str | None,
    chess960: bool,
    threads: int | None,
    hash_mb: int | None,
    device: str,
    *,
    divide: bool = False,
    stats: bool = False,
) -> Result:
    depth, method = checked_depth(depth), Method(checked_threads(threads), stats=stats, device=checked_device(device))
    hash_mb = checked_hash(hash_mb, is_local=device == "cpu")
    load_parts([game_of(source, game)], method)
    root = position_of(source, game=game, chess960=chess960)
    return count(root, depth, with_hash(method, root, depth, hash_mb), divide=divide)


def perft(
    fen_or_board: str | Board | None,
    depth: int,
    *,
    game: str | None = None,
    chess960: bool = False,
    threads: int | None = None,
    hash_mb: int | None = None,
    device: str = "cpu",
) -> int:
    """The number of legal move sequences of exactly `depth` plies. Repetition, clocks and material are ignored.

    The count is exact at any size. It releases the GIL, and Ctrl-C stops it.

    >>> fastgen.perft("startpos", 4)
    197281
    >>> fastgen.perft("3k5/9/9/9/9/9/9/9/9/4K4 w", 1)
    2

    Args:
        fen_or_board: A board, or a FEN of either game. "startpos" or None is the start position of `game`.
        depth: From 0 to 128.
        game: "chess" or "xiangqi". By default the FEN's shape decides.
        chess960: Play Chess960, even where the castling rights fit ordinary chess. [Other rights](../rules.md#fen) need
            no flag.
        threads: From 1 to 1,024. By default, one for each core.
        hash_mb: The size of [the hash table](../perft.md#the-hash-table) in MB, or 0 for none. By default a deep count
            gets up to 1,024.
        device: "cpu", or "cuda" for [an NVIDIA GPU](../perft.md#on-a-gpu).

    Raises:
        FenError: The text is not a FEN.
        PositionError: The rules do not allow the position.
        FastgenError: Another argument is wrong. This is also the base of the other two.
    """
    return _count(fen_or_board, depth, game, chess960, threads, hash_mb, device, divide=False).nodes


def divide(
    fen_or_board: str | Board | None,
    depth: int,
    *,
    game: str | None = None,
    chess960: bool = False,
    threads: int | None = None,
    hash_mb: int | None = None,
    device: str = "cpu",
) -> dict[str, int]:
    """The `perft` count after each first move, sorted by move. Arguments and errors are those of `perft`.

    Moves are UCI in chess (the king takes its rook to castle in Chess960) and ICCS in xiangqi.
    Depth 0 gives an empty dict.

    >>> fastgen.divide("3k5/9/9/9/9/9/9/9/9/4K4 w", 2)
    {'e0e1': 1, 'e0f0': 2}
    """
    return _count(fen_or_board, depth, game, chess960, threads, hash_mb, device, divide=True).by_move


def perft_stats(
    fen_or_board: str | Board | None,
    depth: int,
    *,
    game: str | None = None,
    chess960: bool = False,
    threads: int | None = None,
    hash_mb: int | None = None,
) -> dict[str, int]:
    """The `perft` count as "nodes", and how many of the last moves are captures, checks, checkmates and more.

    Arguments and errors are those of `perft`. [Perft](../perft.md#statistics-and-distinct-positions) defines the keys.

    >>> counts = fastgen.perft_stats("startpos", 4)
    >>> counts["nodes"], counts["captures"], counts["checks"], counts["checkmates"]
    (197281, 1576, 469, 8)
    """
    totals = _count(fen_or_board, depth, game, chess960, threads, hash_mb, "cpu", stats=True).totals
    return named_statistics(game_of(fen_or_board, game), totals)


def perft_estimate(
    fen_or_board: str | Board | None,
    depth: int,
    *,
    seconds: float = 1.0,
    seed: int | None = None,
    game: str | None = None,
    chess960: bool = False,
    threads: int | None = None,
) -> tuple[float, float]:
    """An estimate of `perft` from random samples, and its standard error. It is for depths that nobody can count.

    The other arguments and the errors are those of `perft`. [Perft](../perft.md#estimates) says how far to trust it.

    >>> estimate, standard_error = fastgen.perft_estimate("startpos", 15, seconds=0.2, seed=1)
    >>> f"{estimate:.1e}"
    '2.0e+21'

    Args:
        seconds: How long to sample. Four times as long halves the error.
        seed: Gives the same result every time. `seconds` then sets the number of samples, and is only roughly kept to.
    """
    depth, seconds, threads = checked_depth(depth), checked_sampling_time(seconds), checked_threads(threads)
    seed = None if seed is None else whole_number("seed", seed, 0)
    load(game_of(fen_or_board, game), SAMPLING, FENS, MOVES)
    return estimate(position_of(fen_or_board, game=game, chess960=chess960), depth, seconds, seed, threads)
