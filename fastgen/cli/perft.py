"""`fastgen perft`."""

import json
import re
import time
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer.core import TyperCommand

from fastgen.cli.options import (
    Chess960Option,
    DeviceOption,
    FenOption,
    GameOption,
    JsonOption,
    MovesOption,
    ThreadsOption,
    line_from,
    option,
    with_its_moves,
)
from fastgen.cli.terminal import progress_bar, say
from fastgen.spec.errors import ArgumentError, plural
from fastgen.spec.limits import (
    MAX_DEPTH,
    checked_depth,
    checked_device,
    checked_hash,
    checked_sampling_time,
    checked_threads,
    whole_number,
)

if TYPE_CHECKING:
    from fastgen.board.position import Position
    from fastgen.counting.method import Method

Report = dict[str, Any]
_ESTIMATE_SECONDS = 2.0


class PerftCommand(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """Let a negative depth through, so that it is refused as a depth and not as an unknown option."""
        ctx.ignore_unknown_options = any(re.fullmatch(r"-\d+", argument) for argument in args)
        return super().parse_args(ctx, args)


def _count(
    root: "Position",
    depth: int,
    method: "Method",
    hash_mb: int | None,
    divide: bool,
    checkpoint: Path | None,
    scheduler: str | None,
) -> Report:
    from fastgen.counting.job import count, warm_up_gpu, with_hash
    from fastgen.counting.method import named_statistics
    from fastgen.runtime.cluster import dask_client

    chosen = with_hash(method, root, depth, hash_mb)
    with nullcontext() if scheduler is None else dask_client(scheduler) as client:
        if client is None and chosen.device != "cpu":
            warm_up_gpu(root.game, chosen)
        elif client is not None:
            from fastgen.counting.cluster import fitted_to_workers

            chosen = fitted_to_workers(client, chosen, is_default=hash_mb is None)
        with progress_bar() as progress:
            began = time.perf_counter()
            result = count(root, depth, chosen, divide=divide, checkpoint=checkpoint, client=client, progress=progress)
            seconds = time.perf_counter() - began
    report: Report = {"nodes": result.nodes, "seconds": seconds, "threads": chosen.threads, "hash_mb": chosen.hash_mb}
    report |= {"bulk": chosen.bulk, "backend": chosen.backend if client is None else f"dask {chosen.device}"}
    report |= {"divide": result.by_move} if divide else {}
    report |= {"stats": named_statistics(root.game, result.totals)} if method.stats else {}
    return report | ({"resumed_units": result.resumed} if checkpoint else {})


def _count_distinct(root: "Position", depth: int, threads: int, megabytes: int | None) -> Report:
    from fastgen.counting.distinct import count_distinct

    with progress_bar() as progress:
        began = time.perf_counter()
        distinct = count_distinct(root, depth, threads, megabytes, progress)
        return {"distinct": distinct, "distinct_seconds": time.perf_counter() - began}


def _estimate(root: "Position", depth: int, seconds: float, seed: int | None, threads: int) -> Report:
    from fastgen.counting.perft import estimate

    began = time.perf_counter()
    mean, error = estimate(root, depth, seconds, seed, threads)
    return {"estimate": mean, "standard_error": error, "seconds": time.perf_counter() - began, "threads": threads}


def _figures(report: Report) -> Report:
    names = "nodes", "distinct", "estimate", "standard_error"
    return report.get("stats", {}) | {name: report[name] for name in names if name in report}


def _print_table(rows: list[Report]) -> None:
    cells = [[f"{value:.6g}" if isinstance(value, float) else str(value) for value in row.values()] for row in rows]
    lines = [list(rows[0]), *cells]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    print("\n".join("  ".join(map(str.rjust, line, widths)) for line in lines), flush=True)


def _print_result(report: Report) -> None:
    figures = _figures(report)
    if "each" in report:
        _print_table(report["each"])
        return
    if "estimate" in report:
        print(f"{figures.pop('estimate'):.6g} +/- {figures.pop('standard_error'):.2g}")
    elif "divide" in report:
        print("".join(f"{move}: {nodes}\n" for move, nodes in report["divide"].items()))
        print(f"Nodes searched: {figures.pop('nodes')}")
    elif len(figures) == 1:
        print(figures.pop("nodes"))
    print("".join(f"{name}: {number}\n" for name, number in figures.items()), end="", flush=True)


def _say_method(report: Report) -> None:
    if "estimate" in report:
        say(f"{report['seconds']:.3f} s of sampling ({plural(report['threads'], 'thread')}); +/- a standard error")
        return
    method = ["bulk counting" if report["bulk"] else "every move played"]
    if "cuda" in report["backend"]:
        method += ["equal positions merged" if report["hash_mb"] else "no merging"]
    else:
        table = f"{report['hash_mb']:,} MB hash, transpositions merged" if report["hash_mb"] else "no hash"
        method = [plural(report["threads"], "thread"), *method, table]
    millions = report["nodes"] / 10**6 / report["seconds"]
    rate = f"{millions:,.1f} Mnps" if millions < 10**9 else f"{millions:.2e} Mnps"
    if report.get("resumed_units"):
        rate = f"resumed with {plural(report['resumed_units'], 'work unit')} from the checkpoint"
    say(f"{report['seconds']:.3f} s, {rate} ({', '.join(method)}, {report['backend']})")
    if "distinct" in report:
        say(f"{report['distinct_seconds']:.3f} s for the distinct positions")


def perft(
    depth: Annotated[int, typer.Argument(metavar="DEPTH", help=f"Plies to count, from 0 to {MAX_DEPTH}.")],
    game: GameOption = None,
    fen: FenOption = None,
    moves: MovesOption = "",
    chess960: Chess960Option = False,
    divide: Annotated[
        bool, typer.Option("--divide", help="Give the count after each first move, as Stockfish does.")
    ] = False,
    stats: Annotated[bool, typer.Option("--stats", help="Also count captures, checks, checkmates and more.")] = False,
    distinct: Annotated[bool, typer.Option("--distinct", help="Also count the distinct positions.")] = False,
    each: Annotated[bool, typer.Option("--each", help="Print a table with a row for each depth up to DEPTH.")] = False,
    estimate: Annotated[
        bool, typer.Option("--estimate", help="Do not count, but estimate from random samples, with a standard error.")
    ] = False,
    seconds: Annotated[float | None, option("seconds", "S", "How long --estimate samples. By default, 2.")] = None,
    seed: Annotated[int | None, option("seed", "N", "Makes --estimate give the same result every time.")] = None,
    threads: ThreadsOption = None,
    hash_mb: Annotated[
        int | None,
        typer.Option(
            "--hash", metavar="MB", help="The hash table's size; 0 is none. By default, up to 1024 for a deep count."
        ),
    ] = None,
    no_bulk: Annotated[
        bool, typer.Option("--no-bulk", help="Play the last ply's moves too, as an engine would.")
    ] = False,
    checkpoint: Annotated[
        Path | None,
        typer.Option("--checkpoint", metavar="FILE", help="Save progress in this file, and resume from it."),
    ] = None,
    scheduler: Annotated[
        str | None,
        typer.Option("--scheduler", metavar="ADDRESS", help="Count on the Dask cluster that has this scheduler."),
    ] = None,
    device: DeviceOption = "cpu",
    as_json: JsonOption = False,
) -> None:
    """Count the legal move sequences of DEPTH plies."""
    depth, threads, device = checked_depth(depth), checked_threads(threads), checked_device(device)
    is_local = scheduler is None and device == "cpu"
    hash_mb = checked_hash(hash_mb, is_local=is_local)
    if distinct and (checkpoint or not is_local):
        raise ArgumentError("--distinct cannot be used with --checkpoint, --scheduler or --device cuda")
    if each and (divide or checkpoint):
        raise ArgumentError("--each cannot be used with --divide or --checkpoint, which are for one depth")
    if estimate and (divide or stats or distinct or no_bulk or checkpoint or hash_mb or not is_local):
        raise ArgumentError("--estimate counts nothing, so it takes no option that says what or how to count")
    if not estimate and (seconds is not None or seed is not None):
        raise ArgumentError("--seconds and --seed need --estimate")
    seconds = checked_sampling_time(_ESTIMATE_SECONDS if seconds is None else seconds)
    seed = None if seed is None else whole_number("--seed", seed, 0)
    from fastgen.board.position import Position
    from fastgen.counting.local import check_device
    from fastgen.counting.method import Method, load_parts
    from fastgen.runtime.parts.board import BOARD
    from fastgen.runtime.parts.counting import DISTINCT, SAMPLING, VECTOR_WALK
    from fastgen.spec.games import game_meant

    fen, moves = with_its_moves(fen, moves)
    method = Method(threads, not no_bulk, stats=stats, device=device)
    if scheduler is None:
        check_device(device)
    # The board reads moves, and the size of a table is found by counting in bulk.
    needs = {BOARD: moves, DISTINCT: distinct, SAMPLING: estimate, VECTOR_WALK.part: no_bulk and hash_mb}
    load_parts([game_meant(fen, game)], None if estimate else method, *filter(needs.get, needs))
    root, _ = line_from(Position.from_fen(fen, game=game, chess960=chess960), moves)
    report: Report = {"game": root.game.name, "fen": root.fen(), "depth": depth}
    report |= {"chess960": True} if root.chess960 else {}  # the FEN alone may not tell
    rows = []
    for plies in range(min(depth, 1) if each else depth, depth + 1):
        if estimate:
            report |= _estimate(root, plies, seconds / (max(depth, 1) if each else 1), seed, threads)
        else:
            report |= _count(root, plies, method, hash_mb, divide, checkpoint, scheduler)
            report |= _count_distinct(root, plies, threads, hash_mb) if distinct else {}
        rows.append({"depth": plies} | _figures(report) | ({"stats": report["stats"]} if stats and as_json else {}))
    report |= {"each": rows} if each else {}
    if as_json:
        print(json.dumps(report))
    else:
        _print_result(report)
        _say_method(report)
