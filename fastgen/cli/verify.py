"""`fastgen verify`."""

import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from fastgen.cli.options import Chess960Option, GameOption, ThreadsOption
from fastgen.cli.terminal import compiling, plural, progress_bar, say
from fastgen.errors import ArgumentError
from fastgen.limits import checked_threads, whole_number

if TYPE_CHECKING:
    from fastgen.checking.suite import Case

DEFAULT_MAX_NODES = 1_000_000_000


def _prepare(paths: list[Path] | None, game: str | None, chess960: bool, max_nodes: int) -> tuple[list["Case"], int]:
    """The cases to run, and how many are too large. A broken line is reported before anything runs."""
    from fastgen.board.game import game_named
    from fastgen.checking.suite import bundled_suites, read_suite
    from fastgen.counting.perft import warm_up

    game = None if game is None else game_named(game).name
    cases = [case for path in paths or bundled_suites(game) for case in read_suite(path, game=game, chess960=chess960)]
    chosen = [case for case in cases if case.nodes <= max_nodes]
    if not chosen:
        smallest = min(case.nodes for case in cases)
        raise ArgumentError(f"nothing to check: the smallest count, {smallest}, is above --max-nodes {max_nodes}")
    for used in {case.position.game: case.position for case in chosen}.values():
        warm_up(used.game, bulk=True)
        used.fen()
    return chosen, len(cases) - len(chosen)


def verify(
    suites: Annotated[
        list[Path] | None,
        typer.Argument(metavar="SUITE", help="Files of 'FEN ;D1 20 ;D2 400' lines. By default, the bundled ones."),
    ] = None,
    max_nodes: Annotated[int, typer.Option("--max-nodes", metavar="N", help="Skip larger counts.")] = DEFAULT_MAX_NODES,
    game: GameOption = None,
    chess960: Chess960Option = False,
    threads: ThreadsOption = None,
) -> None:
    """Recount the known perft results in suite files."""
    max_nodes, threads = whole_number("--max-nodes", max_nodes, 0), checked_threads(threads)
    from fastgen.checking.verify import mismatches

    cases, skipped = compiling(lambda: _prepare(suites, game, chess960, max_nodes))
    began, wrong = time.perf_counter(), 0
    with progress_bar() as progress:
        for case, nodes in mismatches(cases, threads=threads, progress=progress):
            wrong += 1
            print(f"{case.source}: depth {case.depth} is {nodes}, the suite says {case.nodes}: {case.position.fen()}")
    checked = f"{len(cases) - wrong:,} of {plural(len(cases), 'count')} right, {wrong:,} wrong"
    print(f"{checked}; {skipped:,} above {max_nodes:,} nodes skipped" if skipped else checked, flush=True)
    say(f"{time.perf_counter() - began:.1f} s ({plural(threads, 'thread')}, bulk counting, no hash)")
    if wrong:
        raise typer.Exit(1)
