"""Estimate how fast this core could run perft with fastgen's method: python -m benchmarks.limit

The ceiling assumes that the vector units never rest, and that nothing costs time but the set-wise
count of the moves that the forecast cannot skip. It needs an x86 CPU with AVX2 or AVX-512.
"""

import re
import time
from collections.abc import Callable
from typing import Any

import numpy as np

from benchmarks.positions import TASKS, Task
from fastgen.board.position import Position
from fastgen.compiler import LANES, Bitboard, count, kernel, load, local_array, total
from fastgen.counting.perft import count_nodes
from fastgen.kernels import rules, setwise
from fastgen.kernels.common.groups import MAX_GROUPS, PLAIN, Group
from fastgen.runtime.target import chosen_target, cpu_description
from fastgen.spec.arrays import Moves, Words
from fastgen.spec.records import Record

ROUNDS, CHAINS, PATHS = 20_000_000, 12, 20_000


@kernel
def _spin(rows: Words) -> int:
    """Independent chains of two vector instructions a round: enough to keep every unit busy."""
    word = Bitboard(0)
    step, mask = load(rows, 0, LANES, (word, word))
    chains = local_array(step, CHAINS)
    for index in range(CHAINS):
        chains[index] = mask + index
    for _ in range(ROUNDS):
        for index in range(CHAINS):
            chains[index] = chains[index] + step ^ mask
    for index in range(CHAINS):
        mask |= chains[index]
    return total(mask)


def _count_a_vector(model: Record, rows: Words) -> int:
    return total(setwise.count_moves(load(rows, 0, LANES, setwise.view_of(model))))


@kernel
def _sample(root: Record, position: Record, moves: Moves, choices: Words) -> tuple[float, float]:
    """The sizes of the last ply but one, and of its part that must be played, estimated from random paths."""
    children = played = 0.0
    for path in choices:
        source, weight = root, 1.0
        for choice in path:
            size = rules.legal_moves(source, moves)
            weight *= size
            if size:
                rules.play(source, moves[np.int64(choice) % size], position)
                source = position
        view = setwise.view_of(source)
        groups, forecast = local_array(Group(0, PLAIN, view.us, view.us), MAX_GROUPS), setwise.forecast_of(view)
        for index in range(setwise.list_groups(view, groups)):
            children += weight * count(groups[index].targets)
            played += weight * count(groups[index].targets ^ setwise.foresee(view, forecast, groups[index])[0])
    return children / len(choices), played / len(choices)


def _best_seconds(function: Callable[..., Any], *arguments: Any, **options: Any) -> float:
    times = []
    for _ in range(15):
        began = time.perf_counter()
        function(*arguments, **options)
        times.append(time.perf_counter() - began)
    return min(times)


def _vector_instructions(root: Position) -> int:
    compiled: Any = kernel(_count_a_vector)
    compiled._cache.load_overload = lambda *_: None  # cached code has no assembly
    compiled(root.records[0], np.zeros((root.game.view_words, LANES), np.uint64))
    body = compiled.inspect_asm(compiled.signatures[0]).partition(".Lfunc_end0")[0]
    return len(re.findall(r"^\tv(?!mov|pbroadcast).*[yz]mm", body, re.MULTILINE))  # loads and stores have other units


def _row(task: Task, peak: float, instructions: int) -> str:
    root = Position.from_fen(task.fen)
    choices = np.random.default_rng(1).integers(1 << 32, size=(PATHS, task.depth - 2), dtype=np.uint64)
    moves = np.empty(root.game.max_moves, np.uint16)
    children, played = _sample(root.records[0], root.records.copy()[0], moves, choices)
    ceiling = task.nodes / (played / LANES * instructions / peak)
    rate = task.nodes / _best_seconds(count_nodes, root, task.depth, threads=1)
    return f"| {root.game.name}, {task.name} | {played / children:.0%} | {ceiling / 1e9:.1f} | {rate / ceiling:.0%} |"


def main() -> None:
    peak = 2 * CHAINS * ROUNDS / _best_seconds(_spin, np.ones((2, LANES), np.uint64))
    sizes = {game: _vector_instructions(Position.from_fen(game=game)) for game in TASKS}
    machine = f"{cpu_description()}, {chosen_target().backend}"
    print(f"{machine}: {peak / 1e9:.1f} G vector instructions a second; in one count: {sizes}\n")
    print("| Position | Moves played | Ceiling, Gnps | Reached |\n| --- | --: | --: | --: |")
    for game, tasks in TASKS.items():
        # With every kind of piece on the board, the counter skips next to none of its instructions.
        print(_row(next(task for task in tasks if task.name == "middlegame"), peak, sizes[game]), flush=True)


if __name__ == "__main__":
    main()
