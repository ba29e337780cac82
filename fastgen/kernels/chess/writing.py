"""Writing a move in SAN. It has at most seven characters, so it fits in a word."""

from fastgen.compiler import Bitboard, inline, signed
from fastgen.kernels.chess.play import effect_of
from fastgen.kernels.chess.position import decode
from fastgen.kernels.common.placement import piece_at
from fastgen.kernels.common.symbols import appended, letters_by_kind, packed
from fastgen.spec.arrays import Moves
from fastgen.spec.board import CHECK, MATE
from fastgen.spec.chess import CASTLING, FILES, KINDS, PAWN, ChessRecord
from fastgen.spec.records import KIND_MASK

_LETTERS = letters_by_kind(KINDS)
_SHORT, _LONG = packed("O-O"), packed("O-O-O")
_FILE_A, _RANK_1, _TAKES, _BECOMES, _CHECK_MARK, _MATE_MARK = b"a1x=+#"


@inline
def _shortest_origin(position: ChessRecord, origin: int, target: int, kind: int, legal: Moves) -> tuple[bool, bool]:
    """Whether the file and the rank are needed to tell the piece from others of its kind that can go there."""
    has_rival = shares_file = shares_rank = False
    for move in legal:
        other, other_target, _ = decode(signed(move))
        if other_target == target and other != origin and piece_at(position.layers, other) & KIND_MASK == kind:
            has_rival = True
            shares_file |= other % FILES == origin % FILES
            shares_rank |= other // FILES == origin // FILES
    return has_rival and (shares_rank or not shares_file), shares_file


@inline
def _unmarked(position: ChessRecord, move: int, legal: Moves) -> Bitboard:
    origin, target, flag = decode(move)
    if flag == CASTLING:
        return _SHORT if target > origin else _LONG
    effect, text = effect_of(position, move), Bitboard(0)
    names_file, names_rank = effect.captured != 0, False
    if effect.moved != PAWN:
        text = _LETTERS >> 8 * effect.moved & 0xFF
        names_file, names_rank = _shortest_origin(position, origin, target, effect.moved, legal)
    text = appended(text, _FILE_A + origin % FILES if names_file else 0)
    text = appended(text, _RANK_1 + origin // FILES if names_rank else 0)
    text = appended(text, _TAKES if effect.captured else 0)
    text = appended(text, _FILE_A + target % FILES | _RANK_1 + target // FILES << 8)
    return appended(text, _BECOMES | signed(_LETTERS >> 8 * effect.promotion & 0xFF) << 8 if effect.promotion else 0)


@inline
def move_text(position: ChessRecord, move: int, legal: Moves, effect: int) -> Bitboard:
    mark = _CHECK_MARK if effect == CHECK else _MATE_MARK if effect == MATE else 0
    return appended(_unmarked(position, signed(move), legal), mark)
