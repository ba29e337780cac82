"""Writing a move in SAN, long algebraic or UCI. It has at most eight characters, so it fits in a word."""

from fastgen.compiler import Bitboard, inline, signed
from fastgen.kernels.chess.attacks import attackers_of, bit
from fastgen.kernels.chess.movegen import is_legal
from fastgen.kernels.chess.play import effect_of
from fastgen.kernels.chess.position import FILE_A, decode, encode
from fastgen.kernels.chess.tables import RANK_LINES
from fastgen.kernels.common.fen import LOWER_CASE
from fastgen.kernels.common.placement import Effect, piece_of, squares_with
from fastgen.kernels.common.symbols import appended, letters_by_kind, spelled
from fastgen.spec.board import CHECK, LAN, MATE, UCI
from fastgen.spec.chess import CASTLING, FILES, KINDS, NORMAL, PAWN, ChessRecord

_LETTERS = letters_by_kind(KINDS)
_SHORT, _LONG = spelled("O-O"), spelled("O-O-O")
_FILE_A, _RANK_1, _TAKES, _GOES, _BECOMES, _CHECK_MARK, _MATE_MARK = b"a1x-=+#"


@inline
def _letter(kind: int) -> int:
    return signed(_LETTERS >> 8 * kind & 0xFF)


@inline
def _name(square: int) -> int:
    return _FILE_A + square % FILES | _RANK_1 + square // FILES << 8


@inline
def _shortest_origin(position: ChessRecord, effect: Effect) -> int:
    """As much of the origin's name as tells the piece from others of its kind that can go to the target."""
    side, origin, rivals = signed(position.turn), effect.origin, Bitboard(0)
    if effect.moved == PAWN:
        return _name(origin) & 0xFF if effect.captured else 0
    others = Bitboard(squares_with(position.layers, piece_of(effect.moved, side))) ^ bit(origin)
    for square in others & attackers_of(position, side, effect.target):
        if is_legal(position, encode(square, effect.target, NORMAL)):
            rivals |= bit(square)
    if not rivals & FILE_A << origin % FILES:
        return _name(origin) & 0xFF if rivals else 0
    return _name(origin) if rivals & RANK_LINES[origin] else _name(origin) >> 8


@inline
def move_text(position: ChessRecord, move: int, result: int, notation: int) -> Bitboard:
    effect, (king, rook, flag) = effect_of(position, move), decode(signed(move))
    promotion = _letter(effect.promotion)
    if notation == UCI:
        text = Bitboard(_name(effect.origin) | _name(effect.target) << 16)
        return appended(text, promotion | LOWER_CASE if promotion else 0)
    if flag == CASTLING:
        text = _SHORT if rook > king else _LONG
    else:
        text = Bitboard(0 if effect.moved == PAWN else _letter(effect.moved))
        text = appended(text, _name(effect.origin) if notation == LAN else _shortest_origin(position, effect))
        text = appended(text, _TAKES if effect.captured else _GOES if notation == LAN else 0)
        text = appended(text, _name(effect.target) | (_BECOMES | promotion << 8 if promotion else 0) << 16)
    return appended(text, _CHECK_MARK if result == CHECK else _MATE_MARK if result == MATE else 0)
