"""Whether any number is the code of a legal move, without listing the moves."""

from fastgen.compiler import kernel, lowest, signed
from fastgen.kernels.common.placement import piece_at
from fastgen.kernels.xiangqi.attacks import attackers, bit, cannon_attacks, piece_attacks
from fastgen.kernels.xiangqi.position import decode, encode, pieces_for
from fastgen.spec.records import KIND_MASK, Record
from fastgen.spec.xiangqi import CANNON, SQUARES


@kernel
def is_legal(position: Record, move: int) -> bool:
    (origin, target), side = decode(move), signed(position.turn)
    pieces = pieces_for(position, side)
    if move != encode(origin, target) or max(origin, target) >= SQUARES or not bit(origin) & pieces.us:
        return False
    piece, occupied = piece_at(position.layers, origin), pieces.us | pieces.them
    reach = cannon_attacks(origin, occupied) if piece & KIND_MASK == CANNON else piece_attacks(piece, origin, occupied)
    if not bit(target) & reach & ~pieces.us:
        return False
    general = target if bit(origin) & pieces.generals else lowest(pieces.generals & pieces.us)
    return not attackers(pieces, side, general, occupied ^ bit(origin) | bit(target), pieces.them & ~bit(target))
