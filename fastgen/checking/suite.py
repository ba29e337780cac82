"""Perft suites, with lines of the form `FEN ;D1 20 ;D2 400`: reading them, and recounting them."""

import io
import json
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from fastgen.board.position import Position
from fastgen.checking.engine import Engine
from fastgen.counting.job import Progress, count
from fastgen.counting.method import Method
from fastgen.spec.chess import CHESS
from fastgen.spec.errors import EngineError, FastgenError, SuiteError, quote
from fastgen.spec.games import game_named, game_of_fen
from fastgen.spec.limits import checked_depth

LONGEST_LINE = 4000
_COUNT = re.compile(r"D(\d+)\s+(\d+|\d{1,3}(?:,\d{3})+)", re.IGNORECASE)
_REMARK = re.compile(r'(?<![^\s;])(?:id|c\d)\s+"[^"]*"')  # EPD's names and comments
# As in plain EPD, the first count may follow without a semicolon. Lower case there is en passant.
_END_OF_FEN = re.compile(r";|\s(?=D\d+\s+[\d,]+\s*(?:;|$))")


@dataclass(frozen=True)
class Case:
    """One known count."""

    source: str  # file and line
    position: Position
    depth: int
    nodes: int


def bundled_suites(game: str | None = None) -> list[Path]:
    """`perft_data` lies inside an installed package, and beside the package in a checkout."""
    package = Path(__file__).parent.parent
    folder = package / "perft_data" if (package / "perft_data").is_dir() else package.parent / "perft_data"
    paths = sorted(folder.glob(f"{'*' if game is None else game_named(game).name}/*.epd"))
    if not paths:
        raise SuiteError(f"the bundled suites are missing from {folder}")
    return paths


def _lines(path: Path) -> Iterator[str]:
    try:
        # Bytes that are no UTF-8 do no harm in a comment, and are reported anywhere else.
        with path.open("rb") as file, io.TextIOWrapper(file, json.detect_encoding(file.peek(4)), "replace") as text:
            yield from iter(lambda: text.readline(LONGEST_LINE + 2), "")
    except OSError as error:
        raise SuiteError(f"cannot read {path}: {error.strerror}") from error


def _cases(source: str, line: str, game: str | None, chess960: bool) -> Iterator[Case]:
    if "\0" in line:
        raise SuiteError("this is not a text file in UTF-8 or UTF-16")
    if len(line.rstrip("\n")) > LONGEST_LINE:
        raise SuiteError(f"the line is longer than {LONGEST_LINE} characters")
    line = _REMARK.sub("", line).partition("#")[0].replace("\N{BYTE ORDER MARK}", "").strip()
    if not line:
        return
    fen, *rest = _END_OF_FEN.split(line, maxsplit=1)
    counts = [field.strip() for field in "".join(rest).split(";") if field.strip()]
    if not counts:
        raise SuiteError(f"{quote(line)} has no count; a line reads 'FEN ;D1 20 ;D2 400'")
    is_chess = (game_of_fen(fen) if game is None else game_named(game)) is CHESS
    position = Position.from_fen(fen.strip(), game=game, chess960=chess960 and is_chess)
    for field in counts:
        parts = _COUNT.fullmatch(field)
        if parts is None:
            raise SuiteError(f"{quote(field)} is not a depth and a count such as 'D2 400'")
        yield Case(source, position, checked_depth(int(parts[1])), int(parts[2].replace(",", "")))


def read_suite(path: Path, *, game: str | None = None, chess960: bool = False) -> list[Case]:
    """Every count in the file. `chess960` applies to its chess lines."""
    cases: list[Case] = []
    for number, line in enumerate(_lines(path), start=1):
        try:
            cases.extend(_cases(f"{path}:{number}", line, game, chess960))
        except FastgenError as error:
            raise SuiteError(f"{path}, line {number}: {error}") from error
    if not cases:
        raise SuiteError(f"{path} holds no perft counts")
    return cases


_OVERHEAD_NODES = 500_000  # starting a count takes about as long as this many nodes


class Mismatch(NamedTuple):
    case: Case
    nodes: int


def own_count(method: Method, case: Case, progress: Progress) -> int:
    return count(case.position, case.depth, method, progress=progress).nodes


def engines_count(engine: Engine, case: Case, progress: Progress) -> int:
    try:  # an engine takes depth 0 for a search
        nodes = engine.divide(case.position, [], case.depth, case.nodes).total if case.depth else 1
    except EngineError as error:
        raise EngineError(f"{case.source}: {error}") from None
    progress(1)
    return nodes


def mismatches(
    cases: Sequence[Case], recount: Callable[[Case, Progress], int], progress: Progress | None = None
) -> Iterator[Mismatch]:
    """The cases that are counted differently, as they are found."""
    work, finished = sum(case.nodes + _OVERHEAD_NODES for case in cases), 0

    def report(fraction: float) -> None:
        if progress is not None:
            progress(finished / work + fraction * (share / work))

    for case in cases:
        share = case.nodes + _OVERHEAD_NODES
        nodes = recount(case, report)
        finished += share
        if nodes != case.nodes:
            yield Mismatch(case, nodes)
