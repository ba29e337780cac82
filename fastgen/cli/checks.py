"""`fastgen diff` and `fastgen verify`."""

import json
import time
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from fastgen.cli.options import (
    ENGINE_HELP,
    Chess960Option,
    DeviceOption,
    FenOption,
    GameOption,
    JsonOption,
    MovesOption,
    ThreadsOption,
    TimeoutOption,
    line_from,
    with_its_moves,
)
from fastgen.cli.terminal import progress_bar, say
from fastgen.runtime.processes import joined_words
from fastgen.spec.errors import plural, printable
from fastgen.spec.limits import MAX_DEPTH, MOST_RANDOM, checked_device, checked_threads, checked_timeout, whole_number

if TYPE_CHECKING:
    from fastgen.checking.verifying import Mismatch


def diff(
    depth: Annotated[int, typer.Argument(metavar="DEPTH", help="Compare the counts up to this many plies.")],
    command: Annotated[str, typer.Option("--engine", metavar="COMMAND", help=ENGINE_HELP)],
    game: GameOption = None,
    fen: FenOption = None,
    moves: MovesOption = "",
    chess960: Chess960Option = False,
    threads: ThreadsOption = None,
    timeout: TimeoutOption = None,
    as_json: JsonOption = False,
) -> None:
    """Find where your engine's moves are wrong, and say why.

    It compares perft counts at one depth after another, and follows a wrong count down to the position that causes it.
    The exit status is 1 if it finds one.
    """
    depth, threads = whole_number("depth", depth, 1, MAX_DEPTH), checked_threads(threads)
    from fastgen.board.position import Position
    from fastgen.checking.diff import Differ, json_of
    from fastgen.checking.program import Program
    from fastgen.counting.method import Method, load_parts
    from fastgen.runtime.parts.board import BOARD
    from fastgen.spec.games import game_meant

    fen, moves = with_its_moves(fen, moves)
    with Program(command, checked_timeout(timeout)) as engine:
        if game is None and fen in (None, "startpos") and not chess960:
            game = engine.games()[0].name
        load_parts([game_meant(fen, game)], Method(), BOARD)
        start = Position.from_fen(fen, game=game, chess960=chess960)
        opening = line_from(start, moves)[1]
        differ = Differ(engine, threads)
        found = differ.run(start, opening, depth, lambda plies, nodes: say(f"depth {plies}: both count {nodes}"))
    print(json.dumps(json_of(found)) if as_json else found or f"No difference up to depth {depth}.")
    if found:
        raise typer.Exit(1)


def _print(found: "Mismatch", command: str | None, timeout: int | None) -> None:
    right = "the suite says" if found.difference is None else "fastgen counts"
    print(f"{printable(found.source)}: depth {found.depth} is {found.nodes}, {right} {found.expected}: {found.fen}")
    if difference := found.difference:
        after = f"after {' '.join(difference.path)}, " * bool(difference.path)
        for move, reason in difference.reasons.items():
            print(f"    {after}{'missing' if move in difference.missing else 'extra'}: {reason}")
        if difference.note:
            print(f"    {difference.note}")
    if command is not None:
        words = ["fastgen", "diff", str(found.depth), "--engine", command, "--fen", found.fen]
        words += ["--chess960"] * found.chess960 + ["--timeout", str(timeout)] * bool(timeout)
        print(f"    {joined_words(words)}", flush=True)


def verify(
    suites: Annotated[
        list[Path] | None,
        typer.Argument(
            metavar="SUITE", help="Files of known counts, such as 'FEN ;D1 20 ;D2 400'. By default, the bundled ones."
        ),
    ] = None,
    command: Annotated[str | None, typer.Option("--engine", metavar="COMMAND", help=ENGINE_HELP)] = None,
    max_nodes: Annotated[
        int | None,
        typer.Option("--max-nodes", metavar="N", help="Skip larger counts. By default 10^9, or 10^7 with --engine."),
    ] = None,
    game: GameOption = None,
    chess960: Chess960Option = False,
    threads: ThreadsOption = None,
    device: DeviceOption = "cpu",
    timeout: TimeoutOption = None,
    random: Annotated[
        int,
        typer.Option(
            "--random", metavar="N", help="Test N random positions rich in rare moves, not the bundled suites."
        ),
    ] = 0,
    seed: Annotated[
        int, typer.Option("--seed", metavar="N", help="Another number gives other positions for --random.")
    ] = 0,
) -> None:
    """Check your engine on known counts or random positions.

    Without --engine, fastgen checks itself. The exit status is 1 if a count is wrong.
    """
    max_nodes = None if max_nodes is None else whole_number("--max-nodes", max_nodes, 0)
    random, seed = whole_number("--random", random, 0, MOST_RANDOM), whole_number("--seed", seed, 0)
    threads, device, timeout = checked_threads(threads), checked_device(device), checked_timeout(timeout)
    from fastgen.checking.program import Program
    from fastgen.checking.tools import check_counter
    from fastgen.checking.verifying import Verification
    from fastgen.counting.method import Method

    check_counter(command is not None, device)
    with nullcontext() if command is None else Program(command, timeout) as engine:
        check = Verification(engine, suites or [], max_nodes, random, game, chess960, Method(threads, device=device))
        began, wrong = time.perf_counter(), 0
        with progress_bar() as progress:
            for mismatch in check.in_suites(progress):
                wrong += 1
                _print(mismatch, command, timeout)
            failures = check.at_random(seed, progress)
    for mismatch in failures:
        _print(mismatch, command, timeout)
    if cases := len(check.cases):
        skipped = f"; {check.skipped:,} above {check.max_nodes:,} nodes skipped" * bool(check.skipped)
        print(f"{cases - wrong:,} of {plural(cases, 'count')} right, {wrong:,} wrong{skipped}", flush=True)
    if random:
        verdict = f"{plural(len(failures), 'failure')}, each reduced to its fewest pieces" if failures else "all right"
        print(f"{plural(check.positions, 'random position')} tried with seed {seed}: {verdict}", flush=True)
    counter = plural(threads, "thread") if device == "cpu" else device
    say(f"{time.perf_counter() - began:.1f} s ({engine.protocol if engine else f'{counter}, bulk counting, no hash'})")
    if wrong or failures:
        raise typer.Exit(1)
