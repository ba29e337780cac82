"""One valid position, with text in and out. Everything that reaches a kernel is checked here."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np

from fastgen.board.move import Move, move_table
from fastgen.runtime.parts import position as compiled
from fastgen.runtime.parts.board import list_choices, read_move
from fastgen.spec import faults
from fastgen.spec.arrays import Moves, Records
from fastgen.spec.chess import CHESS
from fastgen.spec.errors import (
    LONGEST_QUOTE,
    AmbiguousMoveError,
    FenError,
    IllegalMoveError,
    InvalidMoveError,
    PositionError,
    quote,
)
from fastgen.spec.game import GameSpec
from fastgen.spec.games import check_chess960, game_meant, game_of_fen
from fastgen.spec.limits import checked_flag
from fastgen.spec.records import FEN_DASH, FEN_SPACE, MAX_CLOCK, MAX_FEN_BYTES, NOT_A_MOVE

_CHESS_HINTS = {
    r"[平进進退]|^[A-Z]\d[-+=.]\d$": "it looks like a xiangqi move",
    r"^\s*[AC-JLMS-Z][a-h]?[1-8]?[x:]?[a-h][1-8]": "piece letters must be the English K, Q, R, B and N",
}


@dataclass(frozen=True, eq=False)
class Position:
    game: GameSpec
    records: Records  # one record, which is never changed
    source: str | None = None  # the FEN that it was read from

    @classmethod
    def from_fen(cls, fen: str | None = None, *, game: str | None = None, chess960: bool = False) -> Self:
        """None and "startpos" mean the game's start position."""
        chess960 = checked_flag("chess960", chess960)
        chosen = game_meant(fen, game)
        if fen is None or fen.strip() == "startpos":
            fen = chosen.start_fen
        check_chess960(chosen, chess960)
        text, records = fen.encode(errors="backslashreplace"), np.zeros(1, chosen.dtype)
        found, where = compiled.read_fen[chosen](records, np.frombuffer(text, np.uint8), chess960)
        if found:
            raise fen_error(chosen, text, found, where)
        return cls(chosen, records, fen)

    @property
    def chess960(self) -> bool:
        return self.game is CHESS and bool(self.records["chess960"][0])

    def fen(self) -> str:
        text = np.empty(MAX_FEN_BYTES, np.uint8)
        return text[: compiled.write_fen[self.game](self.records, text)].tobytes().decode()

    def exact_fen(self) -> str:
        """The FEN with the en passant square even if the capture is illegal, since the Polyglot key counts it."""
        fields = self.fen().split()
        if self.game is CHESS and (passant := int(self.records["passant"][0])):
            fields[3] = self.game.square_name(passant)
        return " ".join(fields)

    def written_fen(self) -> str:
        """The FEN for an engine under test, with rights, en passant square and counters as the user wrote them.

        Only the spelling is the standard one, and fields that were left out are filled in.
        """
        fields = self.exact_fen().split()
        written = [re.sub(FEN_DASH, "-", field) for field in re.split(FEN_SPACE, self.source or "") if field][2:]
        names, counters = [field for field in written if not field.isdigit()], list(filter(str.isdigit, written))
        fields[2 : 2 + len(names)] = [*names[:1], *map(str.lower, names[1:])]
        fields[4 : 4 + len(counters)] = counters
        return " ".join(fields)

    def legal_moves(self) -> dict[str, int]:
        """The code of each move by its coordinates, in the generator's order."""
        return self._listed(compiled.legal_moves[self.game])

    def _listed(self, list_moves: Callable[[Records, Moves], int]) -> dict[str, int]:
        moves = np.empty(self.game.max_moves, np.uint16)
        codes, chess960 = moves[: list_moves(self.records, moves)].tolist(), self.chess960
        return {self.game.move_text(code, chess960): code for code in codes}

    def illegal(self, move: str) -> IllegalMoveError:
        legal = sorted(self._listed(list_choices[self.game]))
        choices = f"the legal moves are {' '.join(legal)}" if legal else "the game is over"
        return IllegalMoveError(f"{quote(move)} is illegal in {quote(self.fen())}: {choices}")

    def parse_move(self, text: str) -> Move:
        """The one legal move that a text in any notation fits."""
        if not isinstance(text, str):
            raise InvalidMoveError(f"the text of a move must be a str, not {quote(text)}")
        codes = np.empty(self.game.max_moves, np.uint16)
        found = read_move[self.game](
            self.records, np.frombuffer(text.encode(errors="backslashreplace"), np.uint8), codes
        )
        if found == NOT_A_MOVE:
            hints = [hint for shape, hint in _CHESS_HINTS.items() if self.game is CHESS and re.search(shape, text)]
            hint = f"; {hints[0]}" if hints else ""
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
        compiled.play[self.game](self.records, self.parse_move(text).code, child)
        return type(self)(self.game, child)


def _syntax_cause(game: GameSpec, fen: str, fault: int, rest: str) -> str:
    """`rest` is the text from the fault on."""
    ranks = fen.count("/") + 1
    if ranks != game.ranks and game_of_fen(fen) is not game:
        return f"it looks like a {game_of_fen(fen).name} FEN"
    field = quote(re.split(r"[\s_]", rest, maxsplit=1)[0])
    rank = quote(re.split(r"[\s_/]", rest, maxsplit=1)[0])
    is_chess = game is CHESS
    return {
        faults.EMPTY_TEXT: "it is empty",
        faults.RANK_COUNT: f"the board needs {game.ranks} ranks, with slashes and no spaces between them"
        + (f", but has {ranks}" if ranks != game.ranks else ""),
        faults.RANK_TOO_SHORT: f"the rank {rank} has fewer than {game.files} squares",
        faults.RANK_TOO_LONG: f"the rank {rank} has more than {game.files} squares",
        faults.UNKNOWN_PIECE: f"{quote(rest[:1])} is neither a piece nor a number of empty squares",
        faults.PIECES_IN_HAND: f"{field} lists pieces in hand, which belong to another variant",
        faults.UNKNOWN_SIDE: f"the side to move must be {'w or b' if is_chess else 'w, r or b'}, not {field}",
        faults.BAD_CASTLING: f"the castling field must be {'KQkq, file letters or ' * is_chess}'-', not {field}",
        faults.DOUBLE_CASTLING: f"the castling field {field} names two rooks on the same side of a king",
        faults.BAD_EN_PASSANT: f"the en passant field must be {'on rank 3 or 6, or ' * is_chess}'-', not {field}",
        faults.BAD_CLOCK: f"a move counter must be a whole number of at least 0, not {field}",
        faults.CLOCK_TOO_LARGE: f"a move counter may be at most {MAX_CLOCK}, not {field}",
        faults.EXTRA_TEXT: f"{field} follows the last field",
    }[fault]


def _position_causes(game: GameSpec, found: int, square: int) -> str:
    first, king, where, is_chess = game.first_side, game.king, game.square_name(square), game is CHESS
    causes = {
        faults.NO_WHITE_KING: f"{first} has no {king}",
        faults.NO_BLACK_KING: f"Black has no {king}",
        faults.SEVERAL_WHITE_KINGS: f"{first} has more than one {king}",
        faults.SEVERAL_BLACK_KINGS: f"Black has more than one {king}",
        faults.KINGS_MEET: "the kings touch" if is_chess else "the generals face each other",
        faults.OPPONENT_IN_CHECK: "the side that is not to move is in check",
        faults.MISPLACED_PIECE: f"a pawn stands on {where}, on a back rank"
        if is_chess
        else f"the piece on {where} can never reach that point",
        faults.TOO_MANY_PIECES: f"too many pieces like the one on {where}: the limit is 5 soldiers, 2 of other kinds",
    }
    return "; ".join(cause for fault, cause in causes.items() if found & fault)


def fen_error(game: GameSpec, text: bytes, found: int, where: int) -> FenError | PositionError:
    """The error for what `read_fen` returned for this text."""
    fen = text.decode(errors="replace")
    if found & faults.MALFORMED:
        rest = text[where : where + LONGEST_QUOTE].decode(errors="replace")
        return FenError(f"bad {game.name} FEN {quote(fen)}: {_syntax_cause(game, fen, found, rest)}")
    return PositionError(f"bad {game.name} position {quote(fen)}: {_position_causes(game, found, where)}")
