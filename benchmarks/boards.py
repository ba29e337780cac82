"""Boards from Python, beside python-chess and bulletchess where they are installed: python -m benchmarks.boards

The walk lists the moves at every inner node, and pushes and pops every one. bulletchess needs Python 3.13.
"""

import statistics
import sys
import time
import timeit
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

import fastgen
from benchmarks.positions import TASKS, Task
from benchmarks.timing import print_rates
from fastgen.runtime.target import cpu_description
from fastgen.spec.board import IS_FREE_THREADED

ROUNDS, MOST_NODES, CALLS_A_ROUND = 7, 700_000, 1000
_WALKS = 10  # for each thread
CALLS = {
    "legal_moves after push, then pop": "board.push(move); list(board.legal_moves); board.pop()",
    "turn": "board.turn",
    "occupied": "board.occupied",
    "occupied_co": "board.occupied_co",
    "is_check": "board.is_check()",
    "king": "board.king(white)",
    "piece_at": "board.piece_at(square)",
    "piece_type_at": "board.piece_type_at(square)",
    "piece_map": "board.piece_map()",
    "pieces": "board.pieces(knight, white)",
    "attacks": "board.attacks(square)",
    "attackers": "board.attackers(white, square)",
    "is_pinned": "board.is_pinned(white, square)",
    "is_capture": "board.is_capture(move)",
    "gives_check": "board.gives_check(move)",
    "outcome": "board.outcome()",
    "parse_san": "board.parse_san('Nxf7')",
    "san": "board.san(move)",
    "fen": "board.fen()",
    "copy": "board.copy()",
    "from a FEN": "type(board)(fen)",
}
ON_MASKS = {
    "and, or and xor": "a & b; a | b; a ^ b",
    "a bit-scan loop": "rest = b\nwhile rest: (rest & -rest).bit_length(); rest &= rest - 1",
}


class Library(NamedTuple):
    name: str
    game: str
    new_board: Callable[[str], Any]
    walk: Callable[[Any, int], int]


def _walk(board: Any, depth: int) -> int:
    if depth == 0:
        return 1
    nodes = 0
    for move in board.legal_moves:
        board.push(move)
        nodes += _walk(board, depth - 1)
        board.pop()
    return nodes


def _walk_bulletchess(board: Any, depth: int) -> int:
    if depth == 0:
        return 1
    nodes = 0
    for move in board.legal_moves():
        board.apply(move)
        nodes += _walk_bulletchess(board, depth - 1)
        board.undo()
    return nodes


def _own_copy(walk: Any) -> Callable[[Any, int], int]:
    """Python specialises a function's code for the types that it meets, so libraries must not share one."""
    scope = dict(walk.__globals__)
    scope[walk.__name__] = type(walk)(walk.__code__.replace(), scope)
    return scope[walk.__name__]


def _libraries() -> Iterator[Library]:
    with suppress(ImportError):
        import bulletchess

        yield Library("bulletchess", "chess", bulletchess.Board.from_fen, _walk_bulletchess)
    with suppress(ImportError):
        import chess

        yield Library(f"python-chess {chess.__version__}", "chess", chess.Board, _own_copy(_walk))
    yield Library("fastgen, chess", "chess", fastgen.ChessBoard, _own_copy(_walk))
    yield Library("fastgen, xiangqi", "xiangqi", fastgen.XiangqiBoard, _own_copy(_walk))


def _small(task: Task) -> Task:
    depth = max(depth for depth in range(1, task.depth) if fastgen.perft(task.fen, depth) <= MOST_NODES)
    return task._replace(depth=depth, nodes=fastgen.perft(task.fen, depth))


def _rate(library: Library, task: Task) -> float:
    board, began = library.new_board(task.fen), time.perf_counter()
    if library.walk(board, task.depth) != task.nodes:
        sys.exit(f"{library.name} miscounts {task.fen}")
    return task.nodes / (time.perf_counter() - began)


def _print_walks(libraries: list[Library]) -> None:
    tasks = {game: [_small(task) for task in tasks] for game, tasks in TASKS.items()}
    rounds = [
        [statistics.geometric_mean(_rate(each, task) for task in tasks[each.game]) for each in libraries]
        for _ in range(ROUNDS)
    ]
    print("| Tree walk | Mnps | ratio |\n| --- | --: | --: |")
    for index, library in enumerate(libraries):
        rate, ratio = (
            statistics.median(row[index] for row in rounds),
            statistics.median(row[index] / row[0] for row in rounds),
        )
        print(f"| {library.name} | {rate / 1e6:.2f} | {ratio:.2f} |")


def _print_calls(libraries: list[Library]) -> None:
    """On Kiwipete, for the libraries that have python-chess's names. The square is White's queen's."""
    fen, names = TASKS["chess"][1].fen, " | ".join(each.name for each in libraries)
    print(f"\n| Microseconds a call | {names} | ratio |\n| --- |{' --: |' * (len(libraries) + 1)}")
    for name, statement in CALLS.items():
        given = {"fen": fen, "square": 21, "white": True, "knight": 2}
        boards = [each.new_board(fen) for each in libraries]
        scopes = [{"board": board, "move": board.parse_san("Nxf7"), **given} for board in boards]
        timers = [timeit.Timer(statement, globals=scope) for scope in scopes]
        rounds = [[timer.timeit(CALLS_A_ROUND) / CALLS_A_ROUND for timer in timers] for _ in range(3 * ROUNDS)]
        times = " | ".join(f"{statistics.median(column) * 1e6:.3f}" for column in zip(*rounds, strict=True))
        print(f"| {name} | {times} | {statistics.median(row[0] / row[-1] for row in rounds):.1f} |")


def _print_fens(libraries: list[Library]) -> None:
    def list_moves(library: Library, fens: list[str]) -> None:
        if library.name == "bulletchess":
            for fen in fens:
                library.new_board(fen).legal_moves()
        else:
            for fen in fens:
                list(library.new_board(fen).legal_moves)

    fens = {game: [task.fen for task in tasks] * CALLS_A_ROUND for game, tasks in TASKS.items()}
    jobs = {each.name: (partial(list_moves, each, fens[each.game]), len(fens[each.game])) for each in libraries}
    print_rates("A board from each FEN, with its legal moves", "M/s", jobs)


def _print_masks() -> None:
    board = fastgen.ChessBoard(TASKS["chess"][1].fen)
    for name, statement in ON_MASKS.items():
        kinds = {"plain ints": int, "`SquareSet`": fastgen.SquareSet}
        scopes = {kind: {"a": make(board.occupied), "b": make(board.occupied_co[0])} for kind, make in kinds.items()}
        timers = {kind: timeit.Timer(statement, globals=scope) for kind, scope in scopes.items()}
        print_rates(name, "M/s", {kind: (partial(timer.timeit, 50_000), 50_000) for kind, timer in timers.items()})


def _print_threads(libraries: list[Library]) -> None:
    """Each thread walks a board of its own. Only free-threaded Python can gain."""
    print("\nTwo threads over one, walking from the start position:")
    for library in libraries:
        task = _small(TASKS[library.game][0])
        ratios = []
        for _ in range(ROUNDS):
            rates = []
            for threads in (1, 2):
                with ThreadPoolExecutor(threads) as pool:
                    began = time.perf_counter()
                    list(pool.map(_rate, [library] * _WALKS * threads, [task] * _WALKS * threads))
                    rates.append(threads / (time.perf_counter() - began))
            ratios.append(rates[1] / rates[0])
        print(f"{library.name:22}{statistics.median(ratios):6.2f}")


def main() -> None:
    print(f"{cpu_description()}, Python {sys.version.split()[0]}, one thread, no bulk counting, no hashing\n")
    libraries = list(_libraries())
    _print_walks(libraries)
    _print_calls([each for each in libraries if each.game == "chess" and each.name != "bulletchess"])
    _print_fens(libraries)
    _print_masks()
    if IS_FREE_THREADED:
        _print_threads([each for each in libraries if each.name.startswith("fastgen")])


if __name__ == "__main__":
    main()
