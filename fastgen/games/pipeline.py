"""`fastgen.read_games`: from a source to batches of arrays, and those to games."""

import codecs
import io
import os
import re
import sys
from collections.abc import Callable, Generator, Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastgen.formats import ccbridge, dhtmlxq, pasted, wxf, xqf
from fastgen.formats import registry as formats
from fastgen.formats.escapes import read_headers
from fastgen.formats.translation import EmbeddedPgn, Translation
from fastgen.games.batch import Entry, GameBatch, Page
from fastgen.games.game import Game
from fastgen.runtime.entries import ANY_GAME, Part
from fastgen.runtime.forks import across_forks
from fastgen.runtime.loader import load
from fastgen.runtime.parts.gamefiles import REPLAY, SCANNER, replay, scan, scan_cells
from fastgen.runtime.sharing import in_turns
from fastgen.sources.archives import GAME_SUFFIXES, Member, Source, check_source, inner_suffix, members
from fastgen.sources.decoding import as_utf8, checked_encoding
from fastgen.sources.guard import Origin, identity_of
from fastgen.sources.stream import CHUNK_BYTES, HEAD_BYTES, Problem, Stream, located
from fastgen.spec import pgn
from fastgen.spec.chess import CHESS
from fastgen.spec.errors import ArgumentError, CutOffError, GameFileError, quote, warn
from fastgen.spec.games import check_chess960, game_named
from fastgen.spec.limits import checked_flag
from fastgen.spec.pgn import Games, Tokens
from fastgen.spec.xiangqi import XIANGQI

_SPECS = {pgn.CHESS: CHESS, pgn.XIANGQI: XIANGQI}
_AS_STREAMS = {
    formats.WXF: wxf.translate,
    formats.DPXQ: pasted.translate_dpxq,
    formats.MOVE_LINES: pasted.translate_lines,
}
_BY_GAME: dict[str, Callable[[Stream], Iterator[Translation | EmbeddedPgn]]] = {
    formats.DHTMLXQ: dhtmlxq.translate,
    formats.CCBRIDGE: ccbridge.translate,
    formats.CBF: ccbridge.translate_xml,
}
_OF_BOTH_GAMES = formats.PGN, formats.MOVE_LINES
_XIANGQI_MOVE = re.compile(r"[平进進退][\d一二三四五六七八九]|\b[a-iA-I]\d-?[a-iA-I]\d\b|\b[A-Za-z]\d[-+=.]\d\b")
_MOST_GAMES, _LEAST_BYTES_A_GAME = 4096, 256
_MAY_BE_CUT = CutOffError, "the file ends before the game's result, so it is probably cut off"


def is_named_like_games(name: str) -> bool:
    return inner_suffix(name) in GAME_SUFFIXES


def may_be_anything(member: Member) -> bool:
    return member.is_in_archive and not is_named_like_games(member.stream.name)


class Mark(NamedTuple):
    """A place in the UTF-8 text after a game's result, or at the end."""

    offset: int
    line: int
    games: int
    game_code: int


@dataclass
class Reader:
    """Reads one source. The arguments are those of `read_games`, and have been checked."""

    game: str | None = None
    chess960: bool = False
    encoding: str | None = None
    where: Callable[[dict[str, str]], object] | None = None
    chunk_bytes: int = CHUNK_BYTES
    count: int = 0  # of the games so far
    marks: list[Mark] | None = None  # if a list, PGN adds one for each chunk
    later_parts: tuple[Part, ...] = ()  # those that the batches are meant for, to be compiled beside the reader's own
    needs_variations: bool = False  # in each batch's text, where a Game would ask for them later
    origin: Origin = field(default_factory=Origin)  # of the source that is being read
    _game_code: int = pgn.CHESS  # of the last game, which also goes for one that shows none
    _had_result: bool = False
    _stray_warnings: set[tuple[str, bool]] = field(default_factory=set)  # one of each kind for a file
    _tokens: Tokens = field(default_factory=lambda: np.empty(pgn.GAME_TOKENS + pgn.MAX_TOKENS, pgn.TOKEN))

    def batches(self, source: Source) -> Iterator[GameBatch]:
        self.origin = Origin(identity_of(sys.stdin if source == "-" else source))
        return self.members(members(source))

    def members(self, found: Iterable[Member]) -> Iterator[GameBatch]:
        """An archive's other files, such as a README, are passed over."""
        refusals, has_read = list[formats.WrongKindError](), False
        for member in found:
            if refusals or has_read:
                self.origin.lose("would lose its other files")
            try:
                yield from self.member(member)
                has_read = True
            except formats.WrongKindError as error:
                if not may_be_anything(member):
                    raise
                refusals.append(error)
        if refusals and not has_read:
            raise refusals[0]
        for refusal in refusals:
            if refusal.may_hold_games:
                self.origin.miss(f"{refusal}; it is passed over")
        self.origin.is_read = True

    def member(self, member: Member) -> Iterator[GameBatch]:
        stream, offset, self._had_result = member.stream, 0, False
        if (file_format := formats.binary_format(stream)) is None:
            stream = Stream(stream.name, as_utf8(stream, "utf-8" if member.is_decoded else self.encoding, self.origin))
            if stream.peek(len(codecs.BOM_UTF8)) == codecs.BOM_UTF8:
                offset = len(stream.read(len(codecs.BOM_UTF8)))
            file_format = formats.text_format(stream, may_be_anything(member))
        self._load_for(stream, file_format)
        if file_format == formats.PGN:
            yield from self._pgn(stream, offset, 1)
            return
        self.origin.lose(f"PGN cannot hold all of its {file_format}")
        if file_format in _AS_STREAMS:
            self._refuse_as_chess(stream.name, file_format)
            yield from self._pgn(Stream(stream.name, _AS_STREAMS[file_format](stream)), None, 1)
            return
        is_xqf = file_format == formats.XQF  # its text is found only once it is unscrambled
        for part in xqf.translate(stream, self.encoding, self.origin) if is_xqf else _BY_GAME[file_format](stream):
            if isinstance(part, EmbeddedPgn):
                yield from self._pgn(part.stream, None, part.line)
            else:
                self._refuse_as_chess(stream.name, file_format)
                yield from self._translated(stream.name, part)

    def _load_for(self, stream: Stream, file_format: str) -> None:
        """Only the scanner can tell the game. A guess lets that game's parts be compiled meanwhile."""
        if ANY_GAME not in scan:
            is_xiangqi = file_format not in _OF_BOTH_GAMES or formats.SIGNS_OF_XIANGQI.search(stream.peek(HEAD_BYTES))
            game = game_named(self.game) if self.game else XIANGQI if is_xiangqi else CHESS
            load(game, REPLAY, SCANNER, *self.later_parts)

    def _refuse_as_chess(self, file: str, file_format: str) -> None:
        if file_format not in _OF_BOTH_GAMES and self.game == CHESS.name:
            raise located(GameFileError, file, f"{file_format} is a xiangqi format, but the game is given as chess")

    def _scan(self, page: Page, is_final: bool) -> tuple[NDArray[Any], NDArray[Any]]:
        size = len(page.text) - len(pgn.PADDING)
        games, headers = (
            np.zeros(min(size // _LEAST_BYTES_A_GAME + 2, _MOST_GAMES), pgn.GAME),
            np.empty(len(page.text), np.uint8),
        )
        return games[
            : scan[ANY_GAME](np.frombuffer(page.text, np.uint8), size, is_final, games, self._tokens, headers)
        ], headers

    def _translated(self, file: str, translation: Translation) -> Iterator[GameBatch]:
        text, line, _, with_variations = translation

        def again() -> GameBatch:
            return next(Reader(XIANGQI.name, needs_variations=True)._translated(file, translation))

        if with_variations and self.needs_variations:
            text, with_variations = with_variations(), None
        page = Page(file, self.origin, text + pgn.PADDING, line, False, again if with_variations else None)
        games, headers = self._scan(page, True)
        games["stated_ranks"] = 0
        yield from self._replay(page, games, headers, translation.problem)

    def resume(self, stream: Stream, mark: Mark) -> Iterator[GameBatch]:
        """Read UTF-8 PGN that begins at a mark."""
        self.count, self._game_code, self._had_result = self.count + mark.games, mark.game_code, True
        return self._pgn(stream, mark.offset, mark.line)

    def cells(self, file: str, text: bytes, bounds: NDArray[np.int64]) -> Iterator[GameBatch]:
        """A game from each cell of a table, as `scan_cells` wants them."""
        page = Page(file, self.origin, text + pgn.PADDING, None, counts_lines=False)
        while len(bounds) > 1:
            games, headers = np.zeros(len(bounds) - 1, pgn.GAME), np.empty(len(page.text), np.uint8)
            found = scan_cells[ANY_GAME](np.frombuffer(page.text, np.uint8), bounds, games, self._tokens, headers)
            yield from self._replay(page, games[:found], headers, None)
            bounds = bounds[found:]

    def _pgn(self, stream: Stream, offset: int | None, line: int) -> Iterator[GameBatch]:
        """A translation has no `offset` in its file, and so gets no marks."""
        rest, wanted, is_final = b"", self.chunk_bytes, False
        while rest or not is_final:
            data = stream.read(wanted) if stream.peek(wanted) else b""
            is_final |= len(data) < wanted
            page = Page(stream.name, self.origin, b"".join((rest, data, pgn.PADDING)), line, counts_lines=True)
            games, headers = self._scan(page, is_final)
            size, used = len(page.text) - len(pgn.PADDING), int(games["stop"][-1]) if len(games) else 0
            problem = None
            if is_final and used == size > 0 and games["start"][-1] != pgn.NOWHERE and not games["result"][-1]:
                if stream.error and games["fault"][-1] < pgn.TOO_LARGE:
                    games = games[:-1]
                elif self._looks_cut(page.text[size - 1], games):
                    problem = _MAY_BE_CUT
            yield from self._replay(page, games, headers, problem)
            rest, offset, line = (
                page.text[used:size],
                None if offset is None else offset + used,
                page.line_at(used) or line,
            )
            if self.marks is not None and offset is not None and (used and self._had_result or is_final and not rest):
                self.marks.append(Mark(offset, line, self.count, self._game_code))
            # Doubling keeps a long game from being scanned too often. Where games are left, nothing is read.
            wanted = 0 if used and len(rest) > self.chunk_bytes else max(self.chunk_bytes, len(rest))
        if stream.error:
            raise stream.error

    def _looks_cut(self, last_byte: int, games: Games) -> bool:
        """Many files have no results at all, so it takes two signs."""
        last = games[-1]
        had_result = games["result"][-2] != pgn.NO_RESULT if len(games) > 1 else self._had_result
        signs = bool(had_result), bool(last["has_result_tag"]) or last["words"] == 0, last_byte not in b"\r\n"
        return sum(signs) > 1 or last["fault"] in (pgn.UNCLOSED_COMMENT, pgn.UNCLOSED_VARIATION)

    def _game_codes(self, games: Games) -> NDArray[Any]:
        """The game of the record before the first, and then of each."""
        if self.game:
            return np.full(len(games) + 1, pgn.CHESS if self.game == CHESS.name else pgn.XIANGQI)
        codes = np.concatenate(([self._game_code], games["game"]))
        return codes[np.maximum.accumulate(np.arange(len(codes)) * (codes != pgn.UNDECIDED))]

    def _note_strays(self, page: Page, games: Games, codes_before: NDArray[Any]) -> None:
        """Text outside any game is mostly a title, or in xiangqi an advertisement. With moves, it is a lost game."""
        for at in games["aside_at"][games["aside_at"] != pgn.NOWHERE][: self.origin.lost_comment is None].tolist():
            self.origin.lost_comment = f"no game keeps the remark on line {page.line_at(at)}"
        for index in (games["stray_at"] != pgn.NOWHERE).nonzero()[0].tolist():
            at, start, stop = (int(games[name][index]) for name in ("stray_at", "start", "stop"))
            stray = page.text[at : stop if start == pgn.NOWHERE else start].decode(errors="ignore")
            is_xiangqi = codes_before[index] == pgn.XIANGQI
            has_moves = bool(formats.NUMBERED_MOVE.search(stray) or is_xiangqi and _XIANGQI_MOVE.search(stray))
            self.origin.lose("it has text outside any game")
            if (page.file, has_moves) not in self._stray_warnings and (has_moves or not is_xiangqi):
                self._stray_warnings.add((page.file, has_moves))
                place = f"{page.file}, line {page.line_at(at)}"
                report = self.origin.miss if has_moves else warn
                report(f"{place}: text outside any game is ignored: {quote(page.excerpt(at))}")

    def _replay(self, page: Page, games: Games, headers: NDArray[Any], problem: Problem | None) -> Iterator[GameBatch]:
        """`problem` belongs to the last game."""
        if len(games) == 0:
            return
        last: Any = Entry._make(games[-1].tolist())
        codes = self._game_codes(games)
        self._note_strays(page, games, codes[:-1])
        is_refused = last.fault >= pgn.TOO_LARGE
        count = len(games) - (is_refused or last.start == pgn.NOWHERE)
        chosen, first_number = np.arange(count), self.count + 1
        self.count, self._game_code, self._had_result = self.count + count, int(codes[-1]), bool(last.result)
        if self.where:
            spans = zip(games["headers_start"][:count].tolist(), games["headers_stop"].tolist(), strict=False)
            chosen = chosen[[bool(self.where(read_headers(headers[start:stop].tobytes()))) for start, stop in spans]]
        for run in np.split(chosen, np.diff(codes[chosen + 1]).nonzero()[0] + 1) if len(chosen) else ():
            spec, entries = _SPECS[codes[run[0] + 1]], games[run]
            room = int(entries["words"].sum()) + len(run)
            rows, positions = np.empty(room, pgn.ROW), np.empty(room, spec.dtype)
            text, fen = np.frombuffer(page.text, np.uint8), np.frombuffer(spec.start_fen.encode(), np.uint8)
            load(spec, REPLAY, *self.later_parts)
            size = replay[spec](text, headers, fen, self.chess960, entries, self._tokens, rows, positions)
            problems = {self.count: problem} if problem else {}
            yield GameBatch(
                spec, page, entries, run + first_number, headers, self._tokens, rows[:size], positions[:size], problems
            )
        if is_refused:
            raise page.fault(last, self.count + 1)


def checked_reader(game: str | None, chess960: bool, where: Any, encoding: str | None) -> Reader:
    name, chess960 = None if game is None else game_named(game).name, checked_flag("chess960", chess960)
    check_chess960(game_named(name or CHESS.name), chess960)
    if where is not None and not callable(where):
        raise ArgumentError(f"where must be a function of the headers, not {quote(where)}")
    return Reader(name, chess960, checked_encoding(encoding), where)


def read_games(
    source: Source,
    *,
    game: str | None = None,
    chess960: bool = False,
    where: Callable[[dict[str, str]], object] | None = None,
    encoding: str | None = None,
) -> Iterator[Game]:
    """Read the games of a file one by one, in PGN or [one of xiangqi's formats](../games.md#what-it-reads).

    The file may be compressed, and of any size. What is wrong with one game goes to its `errors`, and reading goes on.

    >>> import io
    >>> [game.final_board().is_checkmate() for game in fastgen.read_games(io.StringIO("1. f3 e5 2. g4 Qh4# 0-1"))]
    [True]

    Args:
        source: A path, an open file, or "-" for standard input. Its content tells the format, not its name.
        game: "chess" or "xiangqi". By default each game's tags decide, else the look of its moves, else the game
            before it.
        chess960: Read every chess game as Chess960. Its `Variant` tag or its castling rights nearly always tell.
        where: A function of a game's headers. If it returns false, the game is skipped and its moves are not played.
        encoding: Such as "cp1250". [The usual ones](../games.md#text-encodings) are recognised without it.

    Raises:
        CutOffError: A compressed file ends too early. Its whole games come first.
        GameFileError: The file is missing, damaged, of another kind, or past a limit.
    """
    check_source(source)
    reader = checked_reader(game, chess960, where, encoding)
    is_path = isinstance(source, str | os.PathLike) and source != "-"
    name = os.fsdecode(source) if is_path else "the open file"  # type: ignore[arg-type]

    def games() -> Generator[Game]:
        return (each for batch in replace(reader).batches(source) for each in Game._of_batch(batch))

    if isinstance(source, io.BytesIO | io.StringIO):  # a fork copies it
        return in_turns(games())
    return in_turns(across_forks(games, None if is_path and Path(name).is_file() else name))
