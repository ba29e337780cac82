"""`fastgen verify`."""

import shlex
import time
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from fastgen.cli.options import (
    ENGINE_HELP,
    Chess960Option,
    DeviceOption,
    GameOption,
    ThreadsOption,
    TimeoutOption,
    checked_timeout,
)
from fastgen.cli.terminal import plural, progress_bar, say
from fastgen.spec.errors import ArgumentError
from fastgen.spec.limits import checked_device, checked_threads, whole_number
from fastgen.spec.rights import DroppedRights

if TYPE_CHECKING:
    from fastgen.checking.engine import Engine
    from fastgen.checking.suite import Case
    from fastgen.counting.method import Method

DEFAULT_MAX_NODES, ENGINE_MAX_NODES = 1_000_000_000, 10_000_000


def _cases(paths: list[Path] | None, game: str | None, chess960: bool, engine: "Engine | None") -> list["Case"]:
    """A broken line is reported before anything runs. An engine gets those bundled suites that it can play."""
    from fastgen.checking.suite import bundled_suites, read_suite
    from fastgen.spec.games import game_named

    game = None if game is None else game_named(game).name
    if paths:
        return [case for path in paths for case in read_suite(path, game=game, chess960=chess960)]
    games = [each.name for each in engine.games()] if engine and game is None else [game]
    cases = [case for name in games for path in bundled_suites(name) for case in read_suite(path, chess960=chess960)]
    plays_chess960 = engine is None or chess960 or "UCI_Chess960" in engine.options
    return [case for case in cases if plays_chess960 or not case.position.chess960]


def _within(cases: list["Case"], max_nodes: int, method: "Method | None") -> list["Case"]:
    from fastgen.counting.job import load_parts, warm_up_gpu

    chosen = [case for case in cases if case.nodes <= max_nodes]
    if not chosen:
        smallest = min(case.nodes for case in cases)
        raise ArgumentError(f"nothing to check: the smallest count, {smallest}, is above --max-nodes {max_nodes}")
    if method is not None:
        load_parts(games := dict.fromkeys(case.position.game for case in chosen), method)
        for game in games if method.device != "cpu" else ():
            warm_up_gpu(game, method)
    return chosen


def _diff_command(case: "Case", command: str, timeout: int | None) -> str:
    words = ["fastgen", "diff", str(case.depth), "--engine", command, "--fen", case.position.written_fen()]
    return shlex.join(words + ["--chess960"] * case.position.chess960 + ["--timeout", str(timeout)] * bool(timeout))


def verify(
    suites: Annotated[
        list[Path] | None,
        typer.Argument(metavar="SUITE", help="Files of 'FEN ;D1 20 ;D2 400' lines. By default, the bundled ones."),
    ] = None,
    command: Annotated[str | None, typer.Option("--engine", metavar="COMMAND", help=ENGINE_HELP)] = None,
    max_nodes: Annotated[
        int | None, typer.Option("--max-nodes", metavar="N", help="Skip larger counts: 10^9, or 10^7 for an engine.")
    ] = None,
    game: GameOption = None,
    chess960: Chess960Option = False,
    threads: ThreadsOption = None,
    device: DeviceOption = "cpu",
    timeout: TimeoutOption = None,
) -> None:
    """Recount the known perft results in suite files, with fastgen or with your engine."""
    usual_limit = DEFAULT_MAX_NODES if command is None else ENGINE_MAX_NODES
    limit = usual_limit if max_nodes is None else whole_number("--max-nodes", max_nodes, 0)
    threads, device, timeout = checked_threads(threads), checked_device(device), checked_timeout(timeout)
    if command is not None and device != "cpu":
        raise ArgumentError("with --engine your engine counts, so --device cannot be used")
    from fastgen.checking.engine import Engine
    from fastgen.checking.suite import engines_count, mismatches, own_count
    from fastgen.counting.local import check_device
    from fastgen.counting.method import Method

    check_device(device)
    method, wrong = Method(threads, device=device), 0
    with nullcontext() if command is None else Engine(command, timeout) as engine:
        known = _cases(suites, game, chess960, engine)
        if dropped := sum({case.source: case.position.dropped for case in known}.values(), DroppedRights()):
            say(f"fastgen: {dropped.message(chess960)}")
        cases = _within(known, limit, None if engine else method)
        began, recount = time.perf_counter(), partial(engines_count, engine) if engine else partial(own_count, method)
        with progress_bar() as progress:
            for case, nodes in mismatches(cases, recount, progress):
                wrong += 1
                fen = case.position.written_fen()
                print(f"{case.source}: depth {case.depth} is {nodes}, the suite says {case.nodes}: {fen}")
                if command is not None:
                    print(f"    {_diff_command(case, command, timeout)}", flush=True)
    checked, skipped = (
        f"{len(cases) - wrong:,} of {plural(len(cases), 'count')} right, {wrong:,} wrong",
        len(known) - len(cases),
    )
    print(f"{checked}; {skipped:,} above {limit:,} nodes skipped" if skipped else checked, flush=True)
    counter = plural(threads, "thread") if device == "cpu" else device
    say(f"{time.perf_counter() - began:.1f} s ({engine.protocol if engine else f'{counter}, bulk counting, no hash'})")
    if wrong:
        raise typer.Exit(1)
