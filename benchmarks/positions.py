"""The positions that speed is measured on."""

from pathlib import Path
from typing import NamedTuple

from fastgen.checking.suite import read_suite
from fastgen.spec.chess import CHESS
from fastgen.spec.xiangqi import XIANGQI


class Task(NamedTuple):
    name: str
    fen: str
    depth: int
    nodes: int


TASKS = {
    "chess": [
        Task("start", CHESS.start_fen, 7, 3_195_901_860),
        Task("kiwipete", "r3k2r/p1ppqpb1/bn2pnp1/3PN3/1p2P3/2N2Q1p/PPPBBPPP/R3K2R w KQkq - 0 1", 6, 8_031_647_685),
        Task("endgame", "8/2p5/3p4/KP5r/1R3p1k/8/4P1P1/8 w - - 0 1", 7, 178_633_661),
        Task("promotions", "r3k2r/Pppp1ppp/1b3nbN/nP6/BBP1P3/q4N2/Pp1P2PP/R2Q1RK1 w kq - 0 1", 6, 706_045_033),
        Task("middlegame", "r4rk1/1pp1qppp/p1np1n2/2b1p1B1/2B1P1b1/P1NP1N2/1PP1QPPP/R4RK1 w - - 0 1", 6, 6_923_051_137),
    ],
    "xiangqi": [
        Task("start", XIANGQI.start_fen, 6, 5_392_831_844),
        Task("middlegame", "r2akab1r/3n5/4b3n/p1p1pRp1p/9/2P3P2/P3P3c/N2C3C1/4A4/1RBAK1B2 w - - 0 1", 5, 140_822_416),
        Task("attack", "r1ba1a3/4kn3/2n1b4/pNp1p1p1p/4c4/6P2/P1P2R2P/1CcC5/9/2BAKAB2 w - - 0 1", 5, 53_112_976),
        Task("endgame", "1C2ka3/9/C1Nab1n2/p3p3p/6p2/9/P3P3P/3AB4/3p2c2/c1BAK4 w - - 0 1", 5, 17_920_736),
    ],
}


def read_tasks(path: Path) -> dict[str, list[Task]]:
    """By game, the deepest count on each line of a perft suite."""
    deepest = {case.source: case for case in sorted(read_suite(path), key=lambda case: case.depth)}
    tasks: dict[str, list[Task]] = {}
    for number, case in sorted((int(source.rpartition(":")[2]), case) for source, case in deepest.items()):
        task = Task(f"line {number}", case.position.fen(), case.depth, case.nodes)
        tasks.setdefault(case.position.game.name, []).append(task)
    return tasks
