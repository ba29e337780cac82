"""The errors for the faults that the FEN readers report."""

import re

from fastgen.kernels.common.record import MAX_CLOCK
from fastgen.spec import faults
from fastgen.spec.errors import LONGEST_QUOTE, FenError, PositionError, quote
from fastgen.spec.games import CHESS, GameSpec, game_of_fen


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
        faults.TOO_MANY_PIECES: f"too many pieces like the one on {where}: a side has 5 soldiers and 2 of other kinds",
    }
    return "; ".join(cause for fault, cause in causes.items() if found & fault)


def fen_error(game: GameSpec, text: bytes, found: int, where: int) -> FenError | PositionError:
    """The error for what `read_fen` returned for this text."""
    fen = text.decode(errors="replace")
    if found & faults.MALFORMED:
        rest = text[where : where + LONGEST_QUOTE].decode(errors="replace")
        return FenError(f"bad {game.name} FEN {quote(fen)}: {_syntax_cause(game, fen, found, rest)}")
    return PositionError(f"bad {game.name} position {quote(fen)}: {_position_causes(game, found, where)}")
