"""One valid position, with text in and out. Everything that reaches a kernel is checked here."""

import re
from dataclasses import dataclass
from typing import Self

import numpy as np

from fastgen.board.fen_errors import fen_error
from fastgen.board.move import Move, move_table
from fastgen.compiler import kernel
from fastgen.kernels import rules
from fastgen.kernels.common.fen_reading import Text
from fastgen.kernels.common.fen_writing import MAX_FEN_BYTES
from fastgen.kernels.common.record import Moves, Records
from fastgen.kernels.common.symbols import NOT_A_MOVE
from fastgen.spec.errors import AmbiguousMoveError, ArgumentError, IllegalMoveError, InvalidMoveError, quote
from fastgen.spec.games import CHESS, GameSpec, game_named, game_of_fen
from fastgen.spec.limits import checked_flag

_XIANGQI_MOVE = re.compile(r"[平进進退]|^[A-Z]\d[-+=.]\d$")

# These take an array of one record, which numba's dispatcher passes six times as fast as a record.


@kernel
def _read_fen(records: Records, text: Text, chess960: bool) -> tuple[int, int]:
    return rules.read_fen(records[0], text, chess960)


@kernel
def _write_fen(records: Records, text: Text) -> int:
    return rules.write_fen(records[0], text)


@kernel
def _legal_moves(records: Records, moves: Moves) -> int:
    return rules.legal_moves(records[0], moves)


@kernel
def _read_move(records: Records, text: Text, moves: Moves) -> int:
    return rules.read_move(records[0], text, moves)


@kernel
def _play(records: Records, move: int, children: Records) -> None:
    rules.play_or_pass(records[0], move, children[0])


@dataclass(frozen=True, eq=False)
class Position:
    game: GameSpec
    records: Records  # one record, which is never changed

    @classmethod
    def from_fen(cls, fen: str | None = None, *, game: str | None = None, chess960: bool = False) -> Self:
        """None and "startpos" mean the game's start position."""
        if not isinstance(fen, str | None):
            raise ArgumentError(f"a FEN must be a str, not {type(fen).__name__}: {quote(fen)}")
        chess960 = checked_flag("chess960", chess960)
        named = None if game is None else game_named(game)
        if fen is None or fen.strip() == "startpos":
            fen = (named or CHESS).start_fen
        chosen = named or game_of_fen(fen)
        if chess960 and chosen is not CHESS:
            raise ArgumentError(f"chess960 is a form of chess, but the game is {chosen.name}")
        text, records = fen.encode(errors="backslashreplace"), np.zeros(1, chosen.dtype)
        found, where = _read_fen(records, np.frombuffer(text, np.uint8), chess960)
        if found:
            raise fen_error(chosen, text, found, where)
        return cls(chosen, records)

    @property
    def chess960(self) -> bool:
        return self.game is CHESS and bool(self.records["chess960"][0])

    def fen(self) -> str:
        text = np.empty(MAX_FEN_BYTES, np.uint8)
        return text[: _write_fen(self.records, text)].tobytes().decode()

    def exact_fen(self) -> str:
        """With the en passant square even if the capture is illegal, since the Polyglot key counts it."""
        fields = self.fen().split()
        if self.game is CHESS and (passant := int(self.records["passant"][0])):
            fields[3] = self.game.square_name(passant)
        return " ".join(fields)

    def legal_moves(self) -> dict[str, int]:
        """The code of each move by its coordinates, in the generator's order."""
        moves = np.empty(self.game.max_moves, np.uint16)
        codes, chess960 = moves[: _legal_moves(self.records, moves)].tolist(), self.chess960
        return {self.game.move_text(code, chess960): code for code in codes}

    def illegal(self, move: str) -> IllegalMoveError:
        legal = sorted(self.legal_moves())
        choices = f"legal are {' '.join(legal)}" if legal else "the game is over"
        return IllegalMoveError(f"{quote(move)} is illegal in {quote(self.fen())}: {choices}")

    def parse_move(self, text: str) -> Move:
        """The one legal move that a text in any notation fits."""
        if not isinstance(text, str):
            raise InvalidMoveError(f"the text of a move must be a str, not {quote(text)}")
        codes = np.empty(self.game.max_moves, np.uint16)
        found = _read_move(self.records, np.frombuffer(text.encode(errors="backslashreplace"), np.uint8), codes)
        if found == NOT_A_MOVE:
            hint = "; it looks like a xiangqi move" * bool(self.game is CHESS and _XIANGQI_MOVE.search(text))
            raise InvalidMoveError(
                f"{quote(text)} is not a {self.game.name} move such as {self.game.move_example}{hint}"
            )
        if found == 0:
            raise self.illegal(text)
        table = move_table(self.game, self.chess960)
        moves = [move for code in codes[:found].tolist() if (move := table[code]) is not None]
        if found > 1:
            moves.sort(key=str)
            error = AmbiguousMoveError(
                f"{quote(text)} is ambiguous in {quote(self.fen())}: it fits {', '.join(map(str, moves))}"
            )
            error.candidates = moves
            raise error
        return moves[0]

    def after(self, text: str) -> Self:
        child = np.zeros_like(self.records)
        _play(self.records, self.parse_move(text).code, child)
        return type(self)(self.game, child)
