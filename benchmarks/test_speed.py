"""For pytest-benchmark: `pytest benchmarks`. Use it to compare two versions of fastgen on one machine."""

import numpy as np
import pytest

from benchmarks.positions import TASKS
from fastgen.board.position import Position
from fastgen.compiler import kernel
from fastgen.counting.job import count
from fastgen.counting.method import Method, load_parts
from fastgen.kernels.rules import read_fen, write_fen
from fastgen.runtime.target import chosen_target
from fastgen.spec.games import GAMES
from fastgen.spec.records import MAX_FEN_BYTES

FEN_REPEATS = 100_000
each_task = pytest.mark.parametrize(
    "task", [pytest.param(task, id=f"{game}-{task.name}") for game, tasks in TASKS.items() for task in tasks]
)


def measure_perft(benchmark, task, depth, bulk):
    root = Position.from_fen(task.fen)
    load_parts([root.game], Method(bulk=bulk))
    nodes = benchmark.pedantic(count, (root, depth, Method(bulk=bulk)), rounds=3).nodes
    benchmark.extra_info.update(
        nodes=nodes, depth=depth, threads=1, bulk=bulk, hash_mb=0, backend=chosen_target().backend
    )
    return nodes


@each_task
@pytest.mark.benchmark(group="perft, one thread, bulk counting")
def test_bulk(benchmark, task):
    assert measure_perft(benchmark, task, task.depth, bulk=True) == task.nodes


@each_task
@pytest.mark.benchmark(group="perft, one thread, one ply less, every move played")
def test_no_bulk(benchmark, task):
    expected = count(Position.from_fen(task.fen), task.depth - 1, Method()).nodes
    assert measure_perft(benchmark, task, task.depth - 1, bulk=False) == expected


@kernel
def round_trips(position, text, written):
    size = 0
    for _ in range(FEN_REPEATS):
        read_fen(position, text, False)
        size = write_fen(position, written)
    return size


@pytest.mark.parametrize("game", TASKS)
@pytest.mark.benchmark(group=f"{FEN_REPEATS:,} FENs read, validated and written")
def test_fen(benchmark, game):
    fen, written = TASKS[game][1].fen.encode(), np.empty(MAX_FEN_BYTES, np.uint8)
    arguments = np.zeros(1, GAMES[game].dtype)[0], np.frombuffer(fen, np.uint8), written
    size = benchmark.pedantic(round_trips, arguments, rounds=5, warmup_rounds=1)
    assert written[:size].tobytes() == fen
