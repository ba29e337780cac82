"""New positions from one that exists: with the colours swapped, or with other pieces. FEN text carries them."""

import re
from collections.abc import Mapping

from fastgen.board.position import Position
from fastgen.spec.chess import CHESS
from fastgen.spec.errors import ArgumentError, quote
from fastgen.spec.game import GameSpec
from fastgen.spec.xiangqi import WXF_KINDS

Letters = Mapping[int, str]  # the FEN letter on each occupied square


def placement(game: GameSpec, letters: Letters) -> str:
    """The first field of a FEN."""
    ranks = (range(rank * game.files, (rank + 1) * game.files) for rank in reversed(range(game.ranks)))
    text = "/".join("".join(letters.get(square, ".") for square in rank) for rank in ranks)
    return re.sub(r"\.+", lambda gap: str(len(gap[0])), text)


def letter_of(game: GameSpec, piece: object) -> str:
    """The FEN letter of a letter, a `Piece`, or python-chess's piece."""
    letter = piece.symbol() if hasattr(piece, "symbol") else piece
    known = set(game.codes)
    if not isinstance(letter, str) or letter not in known and (game is CHESS or letter.lower() not in WXF_KINDS):
        raise ArgumentError(f"a {game.name} piece is a Piece or one of {''.join(sorted(known))}, not {quote(piece)}")
    return letter


def mirrored(position: Position) -> Position:
    pieces, turn, rights, passant, *clocks = position.exact_fen().split()
    pieces, passant = "/".join(reversed(pieces.swapcase().split("/"))), passant.translate(str.maketrans("36", "63"))
    fen = " ".join([pieces, "b" if turn == "w" else "w", rights.swapcase(), passant, *clocks])
    return Position.from_fen(fen, game=position.game.name, chess960=position.chess960)


def _rights(before: Letters, after: Letters, rooks: list[int], chess960: bool) -> str:
    """The castling field for those rooks that stay in place, with their king."""
    rights = ""
    for rook in rooks:
        is_white = before[rook].isupper()
        king = next(square for square, letter in before.items() if letter == "kK"[is_white])
        if after.get(rook) == before[rook] and after.get(king) == before[king]:
            letter = CHESS.square_name(rook)[0] if chess960 else "qk"[rook > king]
            rights += letter.upper() if is_white else letter
    return rights or "-"


def edited(position: Position, before: Letters, after: Letters, rooks: list[int], is_white: bool) -> Position:
    """`rooks` may castle before the change. The FEN reader drops an en passant square that no longer holds."""
    _, turn, _, passant, *clocks = position.exact_fen().split()
    side, rights = "bw"[is_white], _rights(before, after, rooks, position.chess960)
    fen = " ".join([placement(position.game, after), side, rights, passant if side == turn else "-", *clocks])
    return Position.from_fen(fen, game=position.game.name, chess960=position.chess960)
