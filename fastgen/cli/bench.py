"""`fastgen bench`."""

import json
import platform
import time
from typing import Any

import typer

from fastgen.cli.options import JsonOption, ThreadsOption
from fastgen.cli.terminal import say
from fastgen.spec.errors import plural
from fastgen.spec.limits import checked_threads

# Results are compared between machines and releases, so these never change.
_CASES = (
    ("chess", "start", None, 7, 3_195_901_860),
    ("chess", "Kiwipete", "r3k2r/p1ppqpb1/bn2pnp1/3PN3/1p2P3/2N2Q1p/PPPBBPPP/R3K2R w KQkq", 6, 8_031_647_685),
    ("xiangqi", "start", None, 6, 5_392_831_844),
)
_LEAST_SHARE = 0.8  # of the CPU time that a run's threads could have had
_FULLY_USED_THREADS = 4  # with more, a run is so short that its start leaves them idle


def _runs(threads: int) -> list[dict[str, Any]]:
    from fastgen.board.position import Position
    from fastgen.counting.job import count
    from fastgen.counting.method import Method, load_parts
    from fastgen.spec.games import GAMES

    load_parts(GAMES.values(), Method())
    runs = []
    for game, name, fen, depth, known in _CASES:
        for used in sorted({1, threads}):
            began, cpu_began = time.perf_counter(), time.process_time()
            nodes = count(Position.from_fen(fen, game=game), depth, Method(used)).nodes
            seconds = time.perf_counter() - began
            share = (time.process_time() - cpu_began) / (seconds * used)
            if nodes != known:
                say(f"fastgen: {game} {name} at depth {depth} gave {nodes}, not {known}")
                raise typer.Exit(1)
            case = {"game": game, "position": name, "depth": depth, "threads": used}
            runs.append(case | {"nodes": nodes, "seconds": seconds, "nps": nodes / seconds, "cpu_share": share})
    return runs


def bench(threads: ThreadsOption = None, as_json: JsonOption = False) -> None:
    """Measure perft's speed on this machine.

    It times three fixed counts without hashing, on one thread and on all, and prints them with the CPU's name.
    It says so if other work took too much of the machine for the figures to count.
    """
    threads = checked_threads(threads)
    from importlib.metadata import version

    from fastgen.runtime.target import chosen_target, cpu_description

    target = chosen_target()
    runs, software = _runs(threads), {name: version(name) for name in ("fastgen", "numba")}
    software |= {"python": platform.python_version(), "system": platform.system()}
    share = min(run["cpu_share"] for run in runs if run["threads"] <= _FULLY_USED_THREADS)
    if is_busy := share < _LEAST_SHARE:
        say(f"fastgen: the machine was too busy for these figures to count: a run got only {share:.0%} of its cores")
    if as_json:
        method = {"backend": target.backend, "lanes": target.lanes, "threads": threads, "bulk": True, "hash_mb": 0}
        print(json.dumps({"cpu": cpu_description(), **method, **software, "busy": is_busy, "runs": runs}))
        return
    print("fastgen {fastgen}, numba {numba}, Python {python}, {system}".format(**software))
    print(f"{cpu_description()}, {target.backend} ({64 * target.lanes}-bit vectors)")
    print("Perft with bulk counting and no hash\n")
    for run in runs:
        case = f"{run['game']:8}{run['position']:9}depth {run['depth']}{run['nodes']:16,} nodes"
        print(f"{case}{plural(run['threads'], 'thread'):>13}{run['seconds']:9.3f} s{run['nps'] / 1e6:11,.0f} Mnps")
