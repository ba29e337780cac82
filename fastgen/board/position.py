"""One valid position, with text in and out. Everything that reaches a kernel is checked here."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from fastgen import rules
from fastgen.board.fen_errors import fen_error
from fastgen.board.game import CHESS, Game, game_named, game_of_fen
from fastgen.common.fen_writing import MAX_FEN_BYTES
from fastgen.common.record import Moves, Record, Records
from fastgen.compiler import kernel
from fastgen.errors import ArgumentError, IllegalMoveError, InvalidMoveError, quote

_CLASSIC_CASTLINGS = "e1g1", "e1c1", "e8g8", "e8c8"


@kernel
def _legal_moves(position: Record, moves: Moves) -> int:
    return rules.legal_moves(position, moves)


@kernel
def _play(position: Record, move: int, child: Record) -> None:
    rules.play(position, move, child)


@dataclass(frozen=True, eq=False)
class Position:
    game: Game
    records: Records  # one record, which is never changed

    @classmethod
    def from_fen(cls, fen: str | None = None, *, game: str | None = None, chess960: bool = False) -> Self:
        """None and "startpos" mean the game's start position."""
        if not isinstance(fen, str | None):
            raise ArgumentError(f"a FEN must be a str, not {type(fen).__name__}: {quote(fen)}")
        if not isinstance(chess960, bool | np.bool_):
            raise ArgumentError(f"chess960 must be True or False, not {quote(chess960)}")
        named = None if game is None else game_named(game)
        if fen is None or fen.strip() == "startpos":
            fen = (named or CHESS).start_fen
        chosen = named or game_of_fen(fen)
        if chess960 and chosen is not CHESS:
            raise ArgumentError(f"chess960 is a form of chess, but the game is {chosen.name}")
        text, records = fen.encode(errors="backslashreplace"), np.zeros(1, chosen.dtype)
        found, where = chosen.read_fen(records[0], np.frombuffer(text, np.uint8), bool(chess960))
        if found:
            raise fen_error(chosen, text, found, where)
        return cls(chosen, records)

    @property
    def chess960(self) -> bool:
        return self.game is CHESS and bool(self.records[0]["chess960"])

    def fen(self) -> str:
        text = np.empty(MAX_FEN_BYTES, np.uint8)
        return text[: self.game.write_fen(self.records[0], text)].tobytes().decode()

    def legal_moves(self) -> dict[str, int]:
        """The code of each move by its coordinates, in the generator's order."""
        moves = np.empty(self.game.max_moves, np.uint16)
        codes, chess960 = moves[: _legal_moves(self.records[0], moves)].tolist(), self.chess960
        return {self.game.move_text(code, chess960): code for code in codes}

    def after(self, move: str) -> Self:
        """The position after a move in coordinates. Castling may be spelt either way."""
        parts = self.game.move_form.fullmatch(move.lower())
        if parts is None:
            raise InvalidMoveError(f"{quote(move)} is not a {self.game.name} move such as {self.game.move_example}")
        legal = self.legal_moves()
        other_spellings = {self.game.move_text(code, not self.chess960): code for code in legal.values()}
        # In Chess960 a step of the king, legal or not, must never be taken for castling.
        if self.chess960:
            other_spellings = {text: code for text, code in other_spellings.items() if text in _CLASSIC_CASTLINGS}
        code = (other_spellings | legal).get("".join(parts.groups()))
        if code is None:
            choices = f"legal are {' '.join(sorted(legal))}" if legal else "the game is over"
            raise IllegalMoveError(f"{quote(move)} is illegal in {quote(self.fen())}: {choices}")
        child = np.zeros_like(self.records)
        _play(self.records[0], code, child[0])
        return type(self)(self.game, child)
