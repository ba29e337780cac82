"""Race fastgen against other perft programs: python -m benchmarks.race

Stockfish and Fairy-Stockfish join if they are installed. Nobody hashes, and every count is checked.
"""

import argparse
import shlex
import statistics
import sys
from collections.abc import Iterator
from contextlib import ExitStack, closing
from pathlib import Path

import fastgen
from benchmarks.machine import CODE_LEVELS, can_run
from benchmarks.peers import DEFAULT_ENGINES, PeerError, PerftProgram, Runner, UciEngine, default_engine
from benchmarks.positions import TASKS, Task, read_tasks
from benchmarks.report import Result, draw_chart, table
from fastgen.runtime.target import cpu_description


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.race", description=__doc__)
    add = parser.add_argument
    add("--game", choices=list(TASKS), help="by default, both")
    add("--engine", action="append", default=[], metavar="[GAME=]COMMAND", help="another UCI engine with 'go perft'")
    add("--program", action="append", default=[], metavar="[GAME=]COMMAND", help="a command with {fen} and {depth}")
    add("--only-given", action="store_true", help="leave Stockfish and Fairy-Stockfish out")
    add("--code", nargs="+", default=["native"], choices=list(CODE_LEVELS), help="what fastgen's code may use")
    add("--threads", nargs="+", default=[1], type=int, metavar="N", help="fastgen's threads; the others have one")
    add("--no-bulk", action="store_true", help="fastgen plays every move; 'go perft' never does")
    add("--positions", type=Path, metavar="SUITE", help="race on the deepest count of each line")
    add("--fewer-plies", type=int, default=0, metavar="N", help="for a quicker run")
    add("--seconds", type=float, default=2.0, help="repeat a count for this long, and take the median")
    add("--chart", type=Path, metavar="FILE.svg", help="needs matplotlib")
    return parser


def _commands(given: list[str], game: str) -> Iterator[str]:
    for text in given:
        prefix, _, command = text.partition("=")
        if prefix not in TASKS:
            yield text
        elif prefix == game:
            yield command


def _runners(options: argparse.Namespace, game: str) -> Iterator[Runner]:
    """The peers come first."""
    if not options.only_given:
        if engine := default_engine(game):
            yield UciEngine(shlex.quote(engine), game)
        else:
            print(f"{DEFAULT_ENGINES[game]} is not installed", file=sys.stderr)
    yield from (UciEngine(command, game) for command in _commands(options.engine, game))
    yield from map(PerftProgram, _commands(options.program, game))
    for level in options.code:
        if not can_run(level):
            raise PeerError(f"this CPU cannot run {level} code")
        for threads in options.threads:
            env = CODE_LEVELS[level] | {"PYTHONPATH": str(Path(__file__).parent.parent)}
            arguments = f"-P -m benchmarks.uci_perft --threads {threads}{' --no-bulk' * options.no_bulk}"
            runner = UciEngine(f"{shlex.quote(sys.executable)} {arguments}", game, env=env)
            runner.name += f" ({level})" * options.no_bulk + f", {threads} threads" * (threads > 1)
            yield runner


def _shallower(task: Task, plies: int) -> Task:
    depth = max(task.depth - plies, 1)
    return task._replace(depth=depth, nodes=fastgen.perft(task.fen, depth)) if plies else task


def _race(runners: list[Runner], task: Task, seconds: float) -> list[float]:
    """Nodes a second. Runners take turns, so that a noisy spell hits them alike."""
    times: list[list[float]] = [[] for _ in runners]
    while unfinished := [index for index, spent in enumerate(times) if not spent or sum(spent) < seconds]:
        for index in unfinished:
            times[index].append(runners[index].seconds(task))
    return [task.nodes / statistics.median(spent) for spent in times]


def _results(options: argparse.Namespace) -> Iterator[Result]:
    for game, all_tasks in (read_tasks(options.positions) if options.positions else TASKS).items():
        if options.game not in (None, game):
            continue
        tasks, rates = [_shallower(task, options.fewer_plies) for task in all_tasks], []
        with ExitStack() as cleanup:
            runners = [cleanup.enter_context(closing(runner)) for runner in _runners(options, game)]
            for task in tasks:
                print(f"{game}, {task.name}, depth {task.depth} ...", file=sys.stderr)
                rates.append(_race(runners, task, options.seconds))
        rows = list(zip((runner.name for runner in runners), zip(*rates, strict=True), strict=True))
        # The ratios are to the first row, so that is the fastest peer.
        rows.sort(key=lambda row: 0 if row[0].startswith("fastgen") else -statistics.geometric_mean(row[1]))
        yield Result(game, tasks, [name for name, _ in rows], [own for _, own in rows])


def main() -> None:
    options = _parser().parse_args()
    counting = "fastgen plays every move" if options.no_bulk else "bulk counting"
    method = f"{cpu_description()}; one thread unless stated, no hashing, {counting}"
    print(method)
    results = []
    try:
        for result in _results(options):
            print(f"\n{table(result)}", flush=True)
            results.append(result)
    except (PeerError, fastgen.FastgenError, OSError) as error:
        sys.exit(f"race: {error}")
    if options.chart:
        draw_chart(results, method, options.chart)


if __name__ == "__main__":
    main()
