"""Perft, divide and their statistics."""

from fastgen.board.base import Board
from fastgen.board.boards import game_of, position_of
from fastgen.board.position import Position
from fastgen.counting.estimate import estimate
from fastgen.counting.job import Progress, Result, count, load_parts, with_hash
from fastgen.counting.method import Method, named_statistics
from fastgen.runtime.loader import load
from fastgen.runtime.parts.counting import SAMPLING
from fastgen.runtime.parts.position import FENS, MOVES
from fastgen.spec.limits import (
    checked_depth,
    checked_device,
    checked_hash,
    checked_sampling_time,
    checked_threads,
    whole_number,
)


def count_nodes(
    root: Position, depth: int, *, threads: int | None = None, bulk: bool = True, progress: Progress | None = None
) -> int:
    """On the CPU, without a table."""
    return count(root, checked_depth(depth), Method(checked_threads(threads), bulk), progress=progress).nodes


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
