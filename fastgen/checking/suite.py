"""Reading perft suites, in the layouts that `docs/perft.md` lists."""

import csv
import io
import json
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice, takewhile
from pathlib import Path
from typing import Any

from fastgen.board.position import Position
from fastgen.spec.chess import CHESS
from fastgen.spec.errors import FastgenError, SuiteError, quote
from fastgen.spec.games import game_meant, game_named
from fastgen.spec.limits import checked_depth

LONGEST_LINE = 4000
_LONGEST_JSON, _MOST_TITLE_LINES = 64 << 20, 20
_NUMBER = r"\d+|\d{1,3}(?:,\d{3})+"
_CELL_NUMBER = r"\d+(?:\.0)?|[1-9]\d{0,2}(?:[,' \xa0\u202f]\d{3})+"  # as spreadsheets write it
_TITLE = re.compile(r"\W*$|#|\W?(?!startpos|perft \d|(?:epd|fen) )[^\W\d][^/;]*;*\s*$", re.IGNORECASE)
_COUNT = re.compile(rf"D(\d+)\s+({_NUMBER})", re.IGNORECASE)
_KEYWORD_LINE = re.compile(r"(id|epd|fen|perft)\s+(.*)", re.IGNORECASE)
_SEPARATORS = ",;|\t"
_NAMES = {"fen": "fen", "epd": "fen", "position": "fen", "depth": "depth", "nodes": "nodes", "count": "nodes"}
_DEPTH_NAME = re.compile(r"(?:d|depth|perft)[ _(]?(\d+)\)?")
_MOST_REPLIES = 218  # the most moves that any position of a game has
_REMARK = re.compile(r'(?<![^\s;])(?:id|c\d)\s+"[^"]*"')  # EPD's names and comments
# As in plain EPD, the first count may follow without a semicolon. Lower case there is en passant.
_END_OF_FEN = re.compile(r";|\s(?=D\d+\s+[\d,]+\s*(?:;|$))")

Counts = tuple[Position | None, list[tuple[int, int]]]  # each depth with its count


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


def _number(name: str, value: Any) -> int:
    if isinstance(value, bool) or not re.fullmatch(_CELL_NUMBER, text := str(value).strip()):
        raise SuiteError(f"{name} must be a whole number, not {quote(value)}")
    return int(re.sub(r"\.0$|\D", "", text))


def _cells(line: str) -> list[str]:
    """Split at the first separator outside quotes. A tab may also be a space within a FEN, so it comes last."""
    bare = re.sub(r'"[^"]*"', "", line)
    separator = min((mark for mark in _SEPARATORS[:-1] if mark in bare), key=bare.index, default="\t")
    separator = "\t" if "\t" in bare.partition(separator)[0].strip() and separator == "," else separator
    cells = [cell.strip() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True))]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _is_header(cells: list[str]) -> bool:
    return len(cells) > 1 and any(_NAMES.get(cell.lower()) == "fen" for cell in cells)


class _Reader:
    """A line may depend on earlier ones: on a header, or on an `epd` line."""

    def __init__(self, game: str | None, chess960: bool) -> None:
        self._game, self._chess960 = game, chess960
        self._header: list[str] | None = None
        self._position: Position | None = None

    def _read_fen(self, fen: Any) -> Position:
        if not isinstance(fen, str):
            raise SuiteError(f"a FEN must be a text, not {quote(fen)}")
        is_chess = game_meant(fen, self._game) is CHESS
        return Position.from_fen(fen.strip(), game=self._game, chess960=self._chess960 and is_chess)

    def named(self, row: Any) -> Counts:
        """A JSON object, or a row under a header."""
        given = {str(key).lower(): value for key, value in row.items()} if isinstance(row, Mapping) else {}
        fields = {_NAMES[key]: value for key, value in given.items() if key in _NAMES}
        depths = ((_DEPTH_NAME.fullmatch(key), value) for key, value in given.items() if value not in ("", None))
        counts = [(int(name[1]), _number(name[0], value)) for name, value in depths if name]
        if "depth" in fields and "nodes" in fields:
            counts.append((_number("depth", fields["depth"]), _number("nodes", fields["nodes"])))
        if "fen" not in fields or not counts:
            raise SuiteError(f"{quote(row)} needs fen, depth and nodes, or fen, D1, D2 and so on")
        return self._read_fen(fields["fen"]), counts

    def _keyword(self, keyword: str, rest: str) -> Counts:
        if keyword in ("epd", "fen"):
            self._position = self._read_fen(rest)
        if keyword != "perft":
            return None, []
        if self._position is None or len(words := rest.split()) != 2:
            raise SuiteError("a line such as 'perft 2 400' must follow one with 'epd' and the FEN")
        return self._position, [(_number("the depth", words[0]), _number("the count", words[1]))]

    def _epd(self, line: str) -> Counts:
        fen, *rest = _END_OF_FEN.split(line, maxsplit=1)
        fields = [field.strip() for field in "".join(rest).split(";") if field.strip()]
        if not fields:
            raise SuiteError(f"{quote(line)} has no count; a line reads 'FEN ;D1 20 ;D2 400' or 'FEN,20,400'")
        position, counts = self._read_fen(fen), []
        for field in fields:
            if (parts := _COUNT.fullmatch(field)) is None:
                raise SuiteError(f"{quote(field)} is not a depth and a count such as 'D2 400'")
            counts.append((int(parts[1]), _number("a count", parts[2])))
        return position, counts

    def line(self, line: str) -> Counts:
        if (line := _content(line)).startswith("{"):
            return self.named(_parsed_json(line))
        if _is_header(cells := _cells(line)):
            self._header = cells
        if not cells or self._header is cells:
            return None, []
        if self._header:
            if len(cells) > len(self._header):
                raise SuiteError(f"the row has {len(cells)} values, but the header has {len(self._header)} names")
            return self.named(dict(zip(self._header, cells, strict=False)))
        if found := _KEYWORD_LINE.fullmatch(line):
            return self._keyword(found[1].lower(), found[2])
        if len(cells) < 2 or not cells[1][:1].isdigit() or re.search(r"\sD\d+\s", cells[0]):
            return self._epd(line)
        counts = [_number("a count", cell) for cell in cells[1:]]
        if len(counts) == 2 and counts[1] > _MOST_REPLIES * counts[0]:
            advice = "if the first is a depth, add the header fen,depth,nodes"
            raise SuiteError(f"these numbers cannot be the counts at depths 1 and 2; {advice}")
        return self._read_fen(cells[0]), list(enumerate(counts, start=1))


def _parsed_json(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise SuiteError(f"bad JSON: {error}") from None


def _content(line: str) -> str:
    if "\0" in line:
        raise SuiteError("this is not a text file in UTF-8 or UTF-16")
    if len(line.rstrip("\n")) > LONGEST_LINE:
        raise SuiteError(f"the line is longer than {LONGEST_LINE} characters")
    line = line.replace("\N{BYTE ORDER MARK}", "").strip()
    return line if line.startswith("{") else _REMARK.sub("", line).partition("#")[0].strip()


def _entries(path: Path, reader: _Reader) -> Iterator[tuple[str, int, Callable[[], Counts]]]:
    """What a part of the file is called, its number, and how to read it."""
    lines = _lines(path)
    start = list(islice(lines, _MOST_TITLE_LINES))
    if "".join(start).lstrip("\N{BYTE ORDER MARK} \t\n").startswith("["):
        if path.is_file() and path.stat().st_size > _LONGEST_JSON:
            raise SuiteError(f"{path}: a suite in JSON may have at most {_LONGEST_JSON >> 20} MiB")
        try:
            rows = _parsed_json("".join([*start, *lines]).lstrip("\N{BYTE ORDER MARK}"))
        except SuiteError as error:
            raise SuiteError(f"{path}: {error}") from None
        yield from (("entry", number, partial(reader.named, row)) for number, row in enumerate(rows, start=1))
        return
    above = takewhile(lambda line: line.count("/") < CHESS.ranks - 1 and "\0" not in line, start)
    title = next((index for index, line in enumerate(above) if _is_header(_cells(line.strip()))), None)
    if title is None:
        title = next((index for index, line in enumerate(start) if not _TITLE.match(line)), 0)
    for number, line in enumerate(chain(start[title:], lines), start=title + 1):
        yield "line", number, partial(reader.line, line)


def read_suite(path: Path, *, game: str | None = None, chess960: bool = False) -> list[Case]:
    """Every count in the file. `chess960` applies to its chess lines."""
    cases: list[Case] = []
    for part, number, read in _entries(path, _Reader(game, chess960)):
        try:
            position, counts = read()
            cases += [Case(f"{path}:{number}", position, checked_depth(depth), n) for depth, n in counts if position]
        except FastgenError as error:
            raise SuiteError(f"{path}, {part} {number}: {error}") from error
    if not cases:
        raise SuiteError(f"{path} holds no perft counts")
    return cases
