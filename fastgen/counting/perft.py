"""Perft and divide."""

from fastgen.board.base import Board
from fastgen.board.boards import position_of
from fastgen.board.game import Game
from fastgen.board.position import Position
from fastgen.counting.threads import Progress, count_units
from fastgen.counting.units import WorkUnits
from fastgen.errors import ArgumentError, quote
from fastgen.limits import checked_depth, checked_hash, checked_threads


def _subtotals(roots: WorkUnits, threads: int | None, bulk: bool, progress: Progress | None) -> list[int]:
    workers = checked_threads(threads)
    units = roots.split()
    return units.subtotals(count_units(units, threads=workers, bulk=bulk, progress=progress), len(roots))


def count_nodes(
    root: Position, depth: int, *, threads: int | None = None, bulk: bool = True, progress: Progress | None = None
) -> int:
    return _subtotals(WorkUnits.whole(root, checked_depth(depth)), threads, bulk, progress)[0]


def count_by_move(
    root: Position, depth: int, *, threads: int | None = None, bulk: bool = True, progress: Progress | None = None
) -> dict[str, int]:
    """Sorted by move. At depth 0 no move is played, so it is empty."""
    depth, threads = checked_depth(depth), checked_threads(threads)
    if depth == 0:
        return {}
    counts = _subtotals(WorkUnits.by_move(root, depth), threads, bulk, progress)
    return dict(sorted(zip(root.legal_moves(), counts, strict=True)))


def warm_up(game: Game, *, bulk: bool) -> None:
    """Compile or load every kernel that counting needs, so that no timing includes that."""
    count_by_move(Position.from_fen(game=game.name), 2, threads=1, bulk=bulk)


def _check_method(hash_mb: int | None, device: str) -> None:
    checked_hash(hash_mb)
    if not isinstance(device, str) or device != "cpu":
        raise ArgumentError(f"device must be 'cpu', not {quote(device)}")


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
    """The number of legal move sequences of exactly `depth` plies. Draw rules are ignored.

    >>> perft("startpos", 4)
    197281
    >>> perft("3k5/9/9/9/9/9/9/9/9/4K4 w", 1)
    2

    Args:
        fen_or_board: A board, or a FEN of either game. "startpos" or None is the start position of `game`.
        depth: From 0 to 128.
        game: "chess" or "xiangqi". By default the FEN's shape decides.
        chess960: Read `KQkq` as Chess960 rights. File letters among the rights do so too.
        threads: By default, one for each core.
        hash_mb: 0 or None: there is no hash table.
        device: "cpu".

    Raises:
        FenError: The FEN is malformed.
        PositionError: The position is broken.
        FastgenError: Another argument is wrong. This is also the base of the other two.
    """
    _check_method(hash_mb, device)
    return count_nodes(position_of(fen_or_board, game=game, chess960=chess960), depth, threads=threads)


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
    """The `perft` count split by first move, sorted. Arguments and errors are those of `perft`.

    Moves are UCI in chess (the king takes its rook to castle in Chess960) and ICCS in xiangqi.
    Depth 0 gives an empty dict.

    >>> divide("3k5/9/9/9/9/9/9/9/9/4K4 w", 2)
    {'e0e1': 1, 'e0f0': 2}
    """
    _check_method(hash_mb, device)
    return count_by_move(position_of(fen_or_board, game=game, chess960=chess960), depth, threads=threads)
