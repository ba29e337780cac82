"""Bit-slicing: working on a whole batch of positions at once, a square at a time.

A *cell* is a vector that answers one question about one square, with a bit for each position of the batch. A *sheet* is
the cells of all squares. A move is an origin, a target, and the cell of the positions in which it is legal.

The positions of a batch are cousins, so each kind of piece stands on few squares in all of them together. Ordinary
masks of those squares, called `anywhere`, steer every loop. They may hold too many squares, which only costs time.
"""

from typing import Annotated, Any, TypeAlias

from fastgen.compiler import (
    LANES,
    Bitboard,
    Cell,
    Number,
    Struct,
    cells_in,
    get_eight,
    inline,
    kernel,
    local_array,
    put_eight,
    transpose_bits,
    transpose_bytes,
    union,
)
from fastgen.kernels.common.placement import layer_bit
from fastgen.spec.arrays import Words
from fastgen.spec.counting import BATCH_VECTORS, FIRST_CHECK
from fastgen.spec.records import KIND_BITS, LAYERS

BATCH = BATCH_VECTORS * LANES  # bit j of lane l is the position in column j * LANES + l
MOVER, REPLIER = 0, 1  # the side to move in the batch, which plays north, and its opponent
NOWHERE = Bitboard(0)  # the cell of no position
KIND_SLOTS = 1 << KIND_BITS
MOST_LISTED = 9000  # each game's tables show that all its moves from all squares are fewer
COUNT_DIGITS = 9  # no position has as many as 512 moves
CHANGE_DIGITS = 7  # of the change in that number which a foreseen move makes, from -64 to 63
TOTAL_DIGITS = 2 * COUNT_DIGITS

Sheet: TypeAlias = Annotated[list[Cell], 90]  # room for either board
Bits: TypeAlias = Annotated[list[Cell], BATCH_VECTORS]  # a cell for each bit of a word
Cells: TypeAlias = Annotated[list[Cell], MOST_LISTED + 16]  # a list, and room to fill it up with zeros
WEIGHT_DIGITS = 6
Weights: TypeAlias = Annotated[list[Annotated[Number, WEIGHT_DIGITS]], 90]
WEIGHT_BIAS = 16  # is added to each weight, so that none is negative. It cancels in a difference


class Move(Struct):
    where: Cell
    kind: int  # as in a `Group`: of the piece that stands on the target afterwards
    manner: int
    origin: int
    target: int


Moves: TypeAlias = Annotated[list[Move], MOST_LISTED]


class Batch(Struct):
    """What both games keep of a batch. Each adds its own fields, `anywhere` among them."""

    moves_left: int  # when a count is done, this many `moves` remain to be played
    totals: Annotated[Number, TOTAL_DIGITS]  # the replies to all the other moves
    kinds: Annotated[list[int], FIRST_CHECK]  # or, with statistics, the number of all moves by kind
    words: Annotated[list[Bits], 2 * LAYERS]  # the views, transposed. Playing a move leaves them as they are
    empty: Sheet
    sides: Annotated[list[Sheet], 2]
    layers: Annotated[list[Sheet], KIND_BITS]  # they mean nothing on an empty square
    allowed: Sheet  # where the pieces of the side last generated may go, as far as checks are concerned
    # The forecast. It does not hold for a move from `no_leaving`, to `no_landing`, or from or to a post of its kind.
    weights: Weights
    no_leaving: Sheet
    no_landing: Sheet
    posts: Annotated[list[Sheet], KIND_SLOTS]
    counted: Cells  # two lists for `add_up`
    carries: Cells
    moves: Moves


@kernel
def transpose(source: Bits, target: Bits) -> None:
    """In each lane, bit j of vector i becomes bit i of vector j."""
    for byte in range(8):
        put_eight(target, byte, 8, transpose_bytes(get_eight(source, byte, 8)))
    for start in range(0, BATCH_VECTORS, 8):
        put_eight(target, start, 1, transpose_bits(get_eight(target, start, 1)))


@inline
def of_kind(low: Bitboard, middle: Bitboard, high: Bitboard, kind: int) -> Bitboard:
    return (low ^ ~layer_bit(kind, 0)) & (middle ^ ~layer_bit(kind, 1)) & (high ^ ~layer_bit(kind, 2))


@inline
def find_pieces(views: Words, start: int, first_row: int, row_step: int, found: Any) -> None:
    """Fill `found`, by side and kind, with the bits that hold such a piece in any view. Four rows hold its layers."""
    ours = cells_in(views[first_row], start, BATCH_VECTORS)
    lows = cells_in(views[first_row + row_step], start, BATCH_VECTORS)
    middles = cells_in(views[first_row + 2 * row_step], start, BATCH_VECTORS)
    highs = cells_in(views[first_row + 3 * row_step], start, BATCH_VECTORS)
    movers, repliers = local_array(ours[0], KIND_SLOTS), local_array(ours[0], KIND_SLOTS)
    for kind in range(1, KIND_SLOTS):
        movers[kind] = repliers[kind] = ours[0] & 0
    for index in range(BATCH_VECTORS):
        for kind in range(1, KIND_SLOTS):
            pieces = of_kind(lows[index], middles[index], highs[index], kind)
            movers[kind] |= pieces & ours[index]
            repliers[kind] |= pieces & ~ours[index]
    for kind in range(1, KIND_SLOTS):
        found[MOVER][kind], found[REPLIER][kind] = union(movers[kind]), union(repliers[kind])


@inline
def set_square(batch: Batch, square: int, us: Cell, low: Cell, middle: Cell, high: Cell) -> None:
    occupied = low | middle | high
    batch.empty[square], batch.sides[MOVER][square], batch.sides[REPLIER][square] = ~occupied, us, occupied ^ us
    batch.layers[0][square], batch.layers[1][square], batch.layers[2][square] = low, middle, high


@inline
def pieces_on(batch: Batch, side: int, kind: int, square: int) -> Cell:
    layers = batch.layers
    return batch.sides[side][square] & of_kind(layers[0][square], layers[1][square], layers[2][square], kind)


@inline
def lift(batch: Batch, side: int, square: int, where: Cell) -> None:
    batch.sides[side][square] &= ~where
    batch.empty[square] |= where


@inline
def place(batch: Batch, kind: int, square: int, where: Cell) -> None:
    """Put one of the mover's pieces on a square, in place of any other."""
    batch.sides[MOVER][square] |= where
    batch.sides[REPLIER][square] &= ~where
    batch.empty[square] &= ~where
    for layer in range(KIND_BITS):
        batch.layers[layer][square] ^= (batch.layers[layer][square] ^ layer_bit(kind, layer)) & where


@inline
def mark(sheet: Sheet, squares: Any, where: Cell) -> None:
    for square in squares:
        sheet[square] |= where


@inline
def all_empty(batch: Batch, squares: Any, where: Cell) -> Cell:
    for square in squares:
        where &= batch.empty[square]
    return where


@inline
def count_on(sheet: Sheet, squares: Any, where: Cell) -> tuple[Cell, Cell, Cell, Cell]:
    """Of the positions `where`, those in which the sheet holds none of the squares, just one, two and three."""
    none, one = where, where & 0
    two = three = one
    for square in squares:
        held = sheet[square]
        three, two = three & ~held | two & held, two & ~held | one & held
        one, none = one & ~held | none & held, none & ~held
    return none, one, two, three


@inline
def add_move(moves: Moves, size: int, where: Cell, kind: int, manner: int, origin: int, target: int) -> int:
    """Keep the move if any position has it. Returns the new size."""
    move = moves[size]
    move.where, move.kind, move.manner, move.origin, move.target = where, kind, manner, origin, target
    return size + bool(where)


@inline
def note(batch: Batch, lists: bool, size: int, where: Cell, kind: int, manner: int, origin: int, target: int) -> int:
    """What a generator does with each move. It either lists them in `moves`, or leaves their cells in `counted`."""
    if lists:
        return add_move(batch.moves, size, where, kind, manner, origin, target)
    batch.counted[size] = where
    return size + 1


@kernel
def add_up(cells: Cells, size: int) -> Number:
    """For each position, how many of the first cells hold it."""
    for index in range(16):
        cells[size + index] = NOWHERE
    number = Number(0, COUNT_DIGITS)
    for start in range(0, size, 16):
        number += get_eight(cells, start, 1), get_eight(cells, start + 8, 1)
    return number


@inline
def clear_marks(batch: Batch, squares: int) -> None:
    for square in range(squares):
        batch.no_leaving[square] = batch.no_landing[square] = NOWHERE
        for kind in range(1, KIND_SLOTS):
            batch.posts[kind][square] = NOWHERE


@inline
def marks_on(batch: Batch, move: Move) -> Cell:
    origin, target, posts = move.origin, move.target, batch.posts[move.kind]
    return batch.no_leaving[origin] | batch.no_landing[target] | posts[origin] | posts[target]
