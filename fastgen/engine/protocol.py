"""What each UCI and UCCI command does. `loop.py` decides when."""

import traceback
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from fastgen.board.base import Board
from fastgen.board.boards import board_of
from fastgen.board.move import Move
from fastgen.counting.method import Method, load_parts
from fastgen.engine.clock import Budget
from fastgen.engine.commands import Ucci, Uci, complaint, read_go, read_option, read_position
from fastgen.engine.options import HASH_SIZE, Option, key_of
from fastgen.engine.request import Request, Say, Thinker, answer_perft
from fastgen.engine.search import load_search, root_moves
from fastgen.engine.thinking import Limits, Think
from fastgen.runtime.entries import Part
from fastgen.runtime.notices import on_notice
from fastgen.spec.errors import ArgumentError, FastgenError, quote
from fastgen.spec.game import GameSpec
from fastgen.spec.games import GAMES, game_named
from fastgen.spec.limits import checked_depth

Words = Sequence[str]
_DEFAULT_OVERHEAD_MS, _MOST_OVERHEAD_MS = 20, 10_000


class Player(NamedTuple):
    """What differs from one engine to another."""

    name: str
    author: str
    think: Think
    options: list[Option]
    prepare: Callable[[Board], object]
    new_game: Callable[[], object]
    parts: tuple[Part, ...] = ()  # those that `think` needs
    commands: Mapping[str, Callable[[Board, list[str]], object]] = {}  # the author's own


def _call_users(name: str, function: Callable[..., object], *arguments: Any) -> None:
    try:
        function(*arguments)
    except FastgenError:
        raise
    except Exception as error:
        traceback.print_exc()
        raise FastgenError(f"{name} failed: {type(error).__name__}: {error}") from error


class Protocol:
    def __init__(self, player: Player, game: str | None, say: Say) -> None:
        self._player, self._say, self.dialect, self.thinker = player, say, Uci(), Thinker(player.think, say)
        self._only_game = self._given_game = None if game is None else game_named(game).name
        self._usual_game, self._banned = "chess", list[Move]()
        self._board: Board | None = None  # None: the start position
        self._position_is_bad, self._prepared = False, set[GameSpec]()
        shared = [
            Option("Ponder", False),
            Option("Move Overhead", _DEFAULT_OVERHEAD_MS, (0, _MOST_OVERHEAD_MS), is_in_ucci=False),
            Option("UCI_Chess960", False, is_in_ucci=False),
            Option("UCI_Variant", "chess", choices=tuple(GAMES), apply=self._set_variant, is_in_ucci=False),
            Option("usemillisec", False),
            Option("newgame", None, apply=lambda _: player.new_game()),
        ]
        self._options = {key_of(option.name): option for option in (*player.options, *shared)}
        if taken := [option.name for option in player.options if self._options[key_of(option.name)] is not option]:
            raise ArgumentError(f"every engine has the option {quote(taken[0])} already: leave it out")
        self._values = {each.name: each.default for each in self._options.values() if each.default is not None}
        self._handlers: dict[str, Callable[[Words], Request | None]] = {
            "uci": partial(self._greet, Uci()),
            "ucci": partial(self._greet, Ucci()),
            "isready": self._ready,
            "setoption": self._set_option,
            "ucinewgame": lambda _: self._set_option(["newgame"]),
            "position": self._position,
            # WinBoard's adapter leaves the word `position` out.
            "fen": lambda words: self._position(["fen", *words]),
            "startpos": lambda words: self._position(["startpos", *words]),
            "banmoves": self._ban,
            "go": self._go,
            **dict.fromkeys(("stop", "ponderhit", "debug", "register"), lambda _: None),
        }
        if taken := sorted(player.commands.keys() & {*self._handlers, "quit"}):
            raise ArgumentError(f"every engine has the command {quote(taken[0])} already: choose another name")
        self._handlers |= {name: partial(_call_users, name, self.run_command, name) for name in player.commands}

    def run_command(self, name: str, words: Words) -> None:
        """Run one of the author's own commands."""
        board = self._current_board()
        self._load([board._game])
        self._player.commands[name](board.copy(), list(words))

    def handle(self, command: str, words: Words) -> Request | None:
        try:
            if command not in self._handlers:
                raise FastgenError(f"unknown command {quote(command)}")
            with on_notice(lambda _: self._say("info string compiling for this CPU, which happens once")):
                return self._handlers[command](words)
        except FastgenError as error:
            self._say(complaint(error), *[self.dialect.no_move] * (command == "go" and "perft" not in words))
            return None

    def _load(self, games: Collection[GameSpec]) -> None:
        """Any failure is only reported: the client is waiting for its answer."""
        load_search(games, self._player.parts)
        for game in games:
            if game not in self._prepared:
                self._prepared.add(game)
                try:
                    _call_users("prepare", self._player.prepare, board_of(None, game=game.name))
                except FastgenError as error:
                    self._say(complaint(error))

    def _is_offered(self, option: Option) -> bool:
        if isinstance(self.dialect, Ucci):
            return option.is_in_ucci
        hidden = {"UCI_Chess960": self._only_game == "xiangqi", "UCI_Variant": self._only_game is not None}
        return option.name not in ("usemillisec", "newgame") and not hidden.get(option.name)

    def _greet(self, dialect: Uci, _: Words) -> None:
        is_ucci = isinstance(dialect, Ucci)
        if is_ucci and self._given_game == "chess":
            raise FastgenError("UCCI is for xiangqi, but the engine was started for chess")
        self.dialect, self._only_game = dialect, "xiangqi" if is_ucci else self._given_game
        self._board, self._position_is_bad, self._banned = None, False, []
        if is_ucci:  # its clients need not send isready, and the first `go` is on the clock
            self._load([GAMES["xiangqi"]])
        options = [
            f"option {each.description(ucci=is_ucci)}" for each in self._options.values() if self._is_offered(each)
        ]
        self._say(f"id name {self._player.name}", f"id author {self._player.author}", *options, dialect.greeted)

    def _ready(self, _: Words) -> None:
        self._load([GAMES[self._only_game]] if self._only_game else GAMES.values())  # a position may be of either
        self._say("readyok")

    def _set_variant(self, game: str) -> None:
        if self._only_game not in (None, game):
            raise FastgenError(f"this engine was started for {self._only_game}")
        self._usual_game, self._board, self._banned = game, None, []

    def _set_option(self, words: Words) -> None:
        name, text = read_option(words)
        if (option := self._options.get(key_of(name))) is None:
            raise FastgenError(f"unknown option {quote(name)}")
        if isinstance(self.dialect, Ucci) and (key_of(name), text) == (HASH_SIZE, "0"):
            text = str(option.default)
        value: Any = None if option.default is None else option.value_of(text)
        if option.apply:
            _call_users(option.name, option.apply, value)
        if option.default is not None:
            self._values[option.name] = value

    def _read_position(self, words: Words) -> Board:
        return read_position(words, self._only_game, self._usual_game, bool(self._values["UCI_Chess960"]))

    def _position(self, words: Words) -> None:
        self._position_is_bad, self._banned = True, []  # a move for the position before would be a wrong answer
        self._board = self._read_position(words)
        self._position_is_bad, self._usual_game = False, self._board.game

    def _current_board(self) -> Board:
        if self._position_is_bad:
            raise FastgenError("the last position was refused: send another")
        return self._board or self._read_position(["startpos"])

    def _moves(self, words: Words) -> list[Move]:
        """The legal moves that the words name. A bad word is reported, and does not spoil the others."""
        board, moves = self._current_board(), list[Move]()
        for word in dict.fromkeys(words):
            try:
                moves += root_moves(board, [word])
            except FastgenError as error:
                self._say(complaint(error))
        return moves

    def _ban(self, words: Words) -> None:
        self._banned = self._moves(words)

    def _go(self, words: Words) -> Request:
        go, board, values = read_go(words), self._current_board(), dict(self._values)
        dialect = replace(self.dialect, chess960=bool(values["UCI_Chess960"]))
        if go.unknown:
            self._say(f"info string ignored: {quote(' '.join(go.unknown))}")
        if "perft" in go.numbers:
            checked_depth(go.numbers["perft"])
            load_parts([board._game], Method())
            return Request(partial(answer_perft, board, dialect, self._say), go, Budget())
        self._load([board._game])
        moves = [
            move for move in (self._moves(go.moves) if go.moves else board.legal_moves) if move not in self._banned
        ]
        if isinstance(dialect, Ucci) and go.numbers.get("depth") == 0:  # it asks for the static score, and no move
            moves = []
        clock = go.clock(board.turn, 0.001 if values["usemillisec"] else 1.0)

        def work(request: Request) -> None:
            depth, nodes, mate = map(go.limit, ("depth", "nodes", "mate"))
            limits = Limits(request.clock, moves, depth, nodes, mate, values, *clock)
            self.thinker.answer(board, limits, dialect, request)

        return Request(work, go, go.budget(clock, int(values["Move Overhead"]) / 1000))
