"""Finding the games whose main line reaches a position, or a balance of material."""

from typing import Any

from numpy.typing import NDArray

from fastgen.compiler import count, inline, kernel
from fastgen.kernels import rules
from fastgen.kernels.common.placement import same_layers, squares_with
from fastgen.spec.arrays import Flags, Integers, Records
from fastgen.spec.pgn import WITH_CASTLING, WITH_EN_PASSANT, WITH_TURN
from fastgen.spec.records import KIND_MASK, PIECE_CODES, Record


@inline
def _agrees(position: Record, wanted: Record, fields: int) -> bool:
    if not same_layers(position.layers, wanted.layers) or fields >= WITH_TURN and position.turn != wanted.turn:
        return False
    if fields >= WITH_EN_PASSANT:
        return rules.same_position(position, wanted)
    return fields < WITH_CASTLING or rules.castling_rooks(position) == rules.castling_rooks(wanted)


@kernel
def mark_position(games: NDArray[Any], positions: Records, wanted: Records, fields: int, found: Flags) -> None:
    for index in range(len(games)):
        for row in range(games[index].rows_start, games[index].rows_stop):
            if _agrees(positions[row], wanted[0], fields):
                found[index] = True
                break


@inline
def _has_material(position: Record, counts: Integers) -> bool:
    for piece in range(PIECE_CODES):
        if piece & KIND_MASK and count(squares_with(position.layers, piece)) != counts[piece]:
            return False
    return True


@kernel
def mark_material(games: NDArray[Any], positions: Records, counts: Integers, found: Flags) -> None:
    total = 0
    for number in counts:
        total += number
    for index in range(len(games)):
        for row in range(games[index].rows_stop - 1, games[index].rows_start - 1, -1):
            pieces = count(rules.occupied_by(positions[row], 0) | rules.occupied_by(positions[row], 1))
            if pieces > total or found[index]:  # pieces only ever become fewer
                break
            found[index] = pieces == total and _has_material(positions[row], counts)
