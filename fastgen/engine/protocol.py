"""What each UCI and UCCI command does. `loop.py` decides when."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError
from contextlib import suppress
from functools import partial

from fastgen.board.base import Board
from fastgen.board.move import Move
from fastgen.counting.job import count
from fastgen.counting.job import load_parts as load_counting_parts
from fastgen.counting.method import Method
from fastgen.engine.clock import Budget, Clock
from fastgen.engine.commands import (
    DEFAULT_OVERHEAD_MS,
    MOST_OVERHEAD_MS,
    Go,
    Ucci,
    Uci,
    number_of,
    read_go,
    read_option,
    read_position,
)
from fastgen.engine.search import Limits, Searcher, SearchResult, load_parts, root_moves
from fastgen.runtime.notices import on_notice
from fastgen.spec.errors import FastgenError, quote
from fastgen.spec.games import GAMES, game_named
from fastgen.spec.limits import checked_depth, whole_number

Words = Sequence[str]
_TRUTHS = {"true": True, "on": True, "false": False, "off": False}


class Request:
    """What `go` started. Another thread calls `work`, which prints the answer."""

    def __init__(self, work: Callable[["Request"], None], go: Go, budget: Budget) -> None:
        self.work, self.go, self.clock = partial(work, self), go, Clock(budget)
        self._is_unlimited = budget == Budget() and not go.numbers.keys() & {"depth", "nodes", "mate", "perft"}
        self.may_answer = threading.Event()  # under `infinite` and `ponder` the answer has to wait
        self._is_pondering = True
        if "ponder" not in go.flags:
            self.ponderhit()

    @property
    def is_endless(self) -> bool:
        return self._is_unlimited or not self.may_answer.is_set()

    def ponderhit(self) -> None:
        if self._is_pondering:
            self._is_pondering = False
            self.clock.start()
            if "infinite" not in self.go.flags:
                self.may_answer.set()

    def stop(self) -> None:
        self.clock.stop()
        self.may_answer.set()


class Protocol:
    def __init__(self, game: str | None, say: Callable[..., None]) -> None:
        self._say, self.dialect = say, Uci()
        self._only_game = self._given_game = None if game is None else game_named(game).name
        self._usual_game, self._chess960, self._overhead_ms, self._ucci_unit = "chess", False, DEFAULT_OVERHEAD_MS, 1.0
        self._searcher, self._banned = Searcher(), list[Move]()
        self._board: Board | None = None  # None: the start position
        self._position_is_bad = False

    def handle(self, command: str, words: Words) -> Request | None:
        handlers: dict[str, Callable[[Words], Request | None]] = {
            "uci": partial(self._greet, Uci()),
            "ucci": partial(self._greet, Ucci()),
            "isready": self._ready,
            "setoption": self._set_option,
            "ucinewgame": self._new_game,
            "position": self._position,
            "banmoves": self._ban,
            "go": self._go,
            **dict.fromkeys(("stop", "ponderhit", "debug", "register"), lambda _: None),
        }
        try:
            if command not in handlers:
                raise FastgenError(f"unknown command {quote(command)}")
            with on_notice(lambda _: self._say("info string compiling for this CPU, which happens once")):
                return handlers[command](words)
        except FastgenError as error:
            self._say(
                f"info string error: {error}", *[self.dialect.no_move] * (command == "go" and "perft" not in words)
            )
            return None

    def _greet(self, dialect: Uci, _: Words) -> None:
        is_ucci = isinstance(dialect, Ucci)
        if is_ucci and self._given_game == "chess":
            raise FastgenError("UCCI is for xiangqi, but the engine was started with --game chess")
        self.dialect, self._only_game = dialect, "xiangqi" if is_ucci else self._given_game
        self._board, self._position_is_bad, self._banned = None, False, []
        if is_ucci:  # its clients need not send isready, and the first `go` is on the clock
            load_parts([GAMES["xiangqi"]])
        self._say(*dialect.greeting(self._only_game))

    def _ready(self, _: Words) -> None:
        load_parts([GAMES[self._only_game]] if self._only_game else GAMES.values())  # a position may be of either
        self._say("readyok")

    def _new_game(self, _: Words) -> None:
        self._searcher.clear()

    def _set_option(self, words: Words) -> None:
        name, value = read_option(words)
        if name in ("uci_chess960", "usemillisec", "ponder") and value.lower() not in _TRUTHS:
            raise FastgenError(f"{name} must be true or false, not {quote(value)}")
        if name in ("hash", "hashsize"):
            self._searcher = Searcher(number_of(name, value))
        elif name in ("clear hash", "clearhash", "newgame"):
            self._searcher.clear()
        elif name == "move overhead":
            self._overhead_ms = whole_number(name, number_of(name, value), 0, MOST_OVERHEAD_MS)
        elif name == "uci_chess960":
            self._chess960 = _TRUTHS[value.lower()]
        elif name == "usemillisec":
            self._ucci_unit = 0.001 if _TRUTHS[value.lower()] else 1.0
        elif name == "uci_variant":
            if self._only_game not in (None, game_named(value).name):
                raise FastgenError(f"this engine was started for {self._only_game}")
            self._usual_game, self._board, self._banned = game_named(value).name, None, []
        elif name == "threads":
            if number_of(name, value) != 1:
                raise FastgenError("the engine searches on one thread")
        elif name != "ponder":
            raise FastgenError(f"unknown option {quote(name)}")

    def _position(self, words: Words) -> None:
        self._position_is_bad, self._banned = True, []  # a move for the position before would be a wrong answer
        self._board = read_position(words, self._only_game, self._usual_game, self._chess960)
        self._position_is_bad = False

    def _current_board(self) -> Board:
        if self._position_is_bad:
            raise FastgenError("the last position was refused: send another")
        return self._board or read_position(["startpos"], self._only_game, self._usual_game, self._chess960)

    def _moves(self, words: Words) -> list[Move]:
        """One bad word does not spoil the others."""
        board, moves = self._current_board(), list[Move]()
        for word in dict.fromkeys(words):
            try:
                moves += root_moves(board, [word])
            except FastgenError as error:
                self._say(f"info string error: {error}")
        return moves

    def _ban(self, words: Words) -> None:
        self._banned = self._moves(words)

    def _go(self, words: Words) -> Request:
        go, board = read_go(words), self._current_board()
        if go.unknown:
            self._say(f"info string ignored: {quote(' '.join(go.unknown))}")
        if "perft" in go.numbers:
            checked_depth(go.numbers["perft"])
            load_counting_parts([board._game], Method())
            return Request(partial(self._count, board), go, Budget())
        load_parts([board._game])
        moves = [
            move for move in (self._moves(go.moves) if go.moves else board.legal_moves) if move not in self._banned
        ]
        limits = Limits(go.limit("depth"), go.limit("nodes"), go.limit("mate"), moves)
        budget = go.budget(board.turn, self._overhead_ms / 1000, self._ucci_unit)
        return Request(partial(self._think, board, limits), go, budget)

    def _report(self, result: SearchResult) -> None:
        self._say(*self.dialect.progress(result))

    def _think(self, board: Board, limits: Limits, request: Request) -> None:
        result = self._searcher.run(board, limits, request.clock, self._report)
        request.may_answer.wait()
        self._say(*self.dialect.progress(result), self.dialect.answer(result, "draw" in request.go.flags))

    def _count(self, board: Board, request: Request) -> None:
        def poll(_: float) -> None:
            if request.clock.flag[0]:
                self._say("info string perft stopped")
                raise CancelledError

        with suppress(CancelledError):
            depth = request.go.numbers["perft"]
            counts = count(board._position(), depth, Method(), divide=True, progress=poll).by_move
            total = sum(counts.values()) if depth else 1
            self._say(*(f"{move}: {nodes}" for move, nodes in counts.items()), "", f"Nodes searched: {total}", "")
