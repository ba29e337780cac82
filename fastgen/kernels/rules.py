"""The rules for one position record, under the same names in both games, so that a driver is written once.

`@by_game("movegen")` stands for the function of the same name in `chess/movegen.py` or `xiangqi/movegen.py`. The type
of the first argument picks the game when the caller is compiled. A mask is a `Bitboard` in chess and a `WideBitboard`
in xiangqi. A side is FIRST or SECOND.
"""

from fastgen.compiler import Bitboard, by_game, inline, lowest, signed, unsigned
from fastgen.kernels.common.placement import Effect, Facts, Past, piece_of, squares_with
from fastgen.spec.arrays import Bytes, Moves, Text
from fastgen.spec.positions import Row
from fastgen.spec.records import LAYERS, NULL_MOVE, Record


@by_game("position")
def facts(position: Record) -> Facts:
    """Numbers that describe the game. They are constants to the optimiser."""


@by_game("fen")
def position_faults(position: Record) -> tuple[int, int]:
    """The flags of `spec/faults.py`, and the square of a misplaced or surplus piece if that is one of them."""


@by_game("fen")
def read_fen_unkeyed(position: Record, text: Text, chess960: bool) -> tuple[int, int]:
    """Fill the record, less its key. Returns the faults, and where the first lies; use the record only without any."""


@by_game("fen")
def starts_chess960(position: Record) -> bool:
    """Whether the FEN just read is a Chess960 array with castling rights, and not the usual one."""


@by_game("fen")
def write_fen(position: Record, text: Bytes) -> int:
    """Fill `text`, which has room for MAX_FEN_BYTES, and return the length."""


@by_game("keys")
def full_key(position: Record) -> Bitboard:
    """The key from scratch. `play` keeps it up to date afterwards."""


@by_game("keys")
def identity_key(position: Record) -> Bitboard:
    """A key that is equal wherever `same_position` holds."""


@by_game("keys")
def same_position(first: Record, second: Record) -> bool:
    """The same pieces, turn and legal rights. Clocks do not count."""


@by_game("movegen")
def legal_moves(position: Record, moves: Moves) -> int:
    """Fill `moves`, which has room for the game's `max_moves`, and return their number."""


@by_game("movegen")
def some_moves(position: Record, moves: Moves, captures: bool) -> int:
    """As `legal_moves`, for the captures alone or for the other moves."""


@by_game("movegen")
def is_legal(position: Record, move: int) -> bool:
    """Whether `legal_moves` would list it. Any number is safe."""


@by_game("play")
def play(position: Record, move: int, child: Record) -> None:
    """Write the position after a legal move to `child`, which may be the same record."""


@by_game("play")
def pass_turn(position: Record, child: Record) -> None:
    """The null move, for a side that is not in check."""


@by_game("play")
def key_after(position: Record, move: int) -> Bitboard:
    """The key that `play` would give the child."""


@by_game("play")
def effect_of(position: Record, move: int) -> Effect:
    """The squares and pieces of a legal move."""


@by_game("play")
def is_capture(position: Record, move: int) -> bool:
    """Whether a legal move takes a piece."""


@by_game("play")
def is_castling(position: Record, move: int) -> bool:
    """Whether a legal move castles. In xiangqi none does."""


@by_game("play")
def castling_targets(position: Record, move: int) -> tuple[int, int]:
    """Where a castling puts the king and the rook."""


@by_game("play")
def is_en_passant(position: Record, move: int) -> bool:
    """Whether a legal move takes en passant. In xiangqi none does."""


@by_game("notation")
def read_move(position: Record, text: Text, moves: Moves) -> int:
    """Fill `moves` with the legal moves that a text in any notation fits; return their number, or NOT_A_MOVE."""


@by_game("notation")
def quick_move(position: Record, text: Text, start: int, stop: int) -> int:
    """The legal move that a word in everyday notation names. NULL_MOVE leaves the word to `read_move`."""


@by_game("algebraic")
def read_ranked_move(position: Record, text: Text, first_rank: int) -> int:
    """The move that xiangqi's SAN or coordinates name if the first rank has that number; or ILLEGAL, or NOT_A_MOVE."""


@by_game("writing")
def move_text(position: Record, move: int, result: int, notation: int) -> Bitboard:
    """A legal move in a notation of `spec/board.py`, from the lowest byte on. Its `result` is QUIET, CHECK or MATE."""


@by_game("attacks")
def as_mask(position: Record, bits: int) -> Bitboard:
    """An integer as a mask of this game's width."""


@by_game("attacks")
def occupied_by(position: Record, side: int) -> Bitboard:
    """That side's pieces."""


@by_game("attacks")
def attacks_from(position: Record, square: int) -> Bitboard:
    """Where the piece on the square could capture if an enemy stood there, pins aside."""


@by_game("attacks")
def attacks_with(position: Record, piece: int, square: int, occupied: Bitboard) -> Bitboard:
    """As `attacks_from`, for any piece among any others."""


@by_game("attacks")
def attacked_by(position: Record, side: int) -> Bitboard:
    """The union of `attacks_from` over that side's pieces."""


@by_game("attacks")
def line_through(position: Record, first: int, second: int) -> Bitboard:
    """The whole rank, file or, in chess, diagonal that two different squares share, if there is one."""


@by_game("attacks")
def attackers_of(position: Record, side: int, square: int) -> Bitboard:
    """That side's pieces which attack the square, pinned or not."""


@by_game("attacks")
def attackers_among(position: Record, side: int, square: int, occupied: Bitboard) -> Bitboard:
    """As `attackers_of`, once all pieces outside `occupied` are gone."""


@by_game("attacks")
def checkers_among(position: Record, side: int, square: int, occupied: Bitboard) -> Bitboard:
    """As `attackers_among`, if the other side's king stood on the square. In xiangqi the facing general counts."""


@by_game("attacks")
def checkers(position: Record) -> Bitboard:
    """The pieces that give check."""


@by_game("attacks")
def pinned(position: Record, side: int) -> Bitboard:
    """That side's pieces whose leaving would uncover an attack on their king."""


@by_game("outcome")
def lacks_material(position: Record) -> bool:
    """Whether the pieces that are left draw the game."""


@by_game("outcome")
def keep_possible_wins(position: Record, moves: Moves, size: int) -> int:
    """Of some legal moves, keep at least those that win at once. Returns their number."""


@by_game("outcome")
def judge_repetition(position: Record, line: Past, plies: int) -> tuple[int, int]:
    """The conduct of the side to move and of the other. The position ends the line, and also stood `plies` ago."""


@by_game("packing")
def castling_rooks(position: Record) -> Bitboard:
    """The rooks that may still castle."""


@by_game("packing")
def is_chess960(position: Record) -> bool:
    """Whether castling is written as the king taking its rook."""


@by_game("packing")
def legal_rights(position: Record) -> tuple[int, int]:
    """A bit for each of K, Q, k and q, and the square of a legal en passant capture or 0."""


@by_game("packing")
def pack_rights(position: Record, row: Row) -> None:
    """Copy castling and en passant to a packed row."""


@by_game("packing")
def unpack_rights(position: Record, row: Row) -> None:
    """The reverse of `pack_rights`."""


@by_game("packing")
def is_sound_row(position: Record, row: Row) -> bool:
    """What `position_faults` takes for granted. The row has been unpacked into the position."""


@inline
def is_xiangqi(position: Record) -> bool:
    """A constant to the optimiser, though both branches of an `if` on it must be well typed."""
    return len(position.layers) > LAYERS


@inline
def read_fen(position: Record, text: Text, chess960: bool) -> tuple[int, int]:
    """As `read_fen_unkeyed`, with the key."""
    fault, at = read_fen_unkeyed(position, text, chess960)
    if not fault:
        position.key = unsigned(full_key(position))
    return fault, at


@inline
def king_of(position: Record, side: int) -> int:
    """The square of that side's king or general."""
    return lowest(squares_with(position.layers, piece_of(facts(position).king, side)))


@inline
def play_or_pass(position: Record, move: int, child: Record) -> None:
    """As `play`, for NULL_MOVE too."""
    if move == NULL_MOVE:
        pass_turn(position, child)
    else:
        play(position, move, child)


@inline
def encoding_case(position: Record) -> int:
    """Which row of an encoding's table holds its moves. Their indices depend on the side to move and on Chess960."""
    return 2 * is_chess960(position) + signed(position.turn)
