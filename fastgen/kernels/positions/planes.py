"""Drawing rows as the input planes of a network."""

from fastgen.compiler import inline, kernel, local_array, signed
from fastgen.kernels import rules
from fastgen.kernels.common.placement import piece_at
from fastgen.kernels.positions.rows import unpack
from fastgen.spec.arrays import Bytes, Records
from fastgen.spec.positions import RIGHTS, RIGHTS_OF_A_SIDE, TO_MOVE, VALID, PlaneLayout, Rows
from fastgen.spec.records import FIRST, SECOND


@inline
def _mark(layout: PlaneLayout, cells: Bytes, start: int) -> None:
    for byte in range(len(layout.one)):
        cells[start + byte] = layout.one[byte]


@inline
def _fill_plane(layout: PlaneLayout, cells: Bytes, plane: int) -> None:
    for square in range(layout.square_starts.shape[1]):
        _mark(layout, cells, layout.state_starts[plane] + layout.square_starts[FIRST, square])


@kernel
def draw_planes(like: Records, rows: Rows, side: int, layout: PlaneLayout, planes: Bytes) -> None:
    position, states = local_array(like[0], 1)[0], len(layout.state_starts)
    for index in range(len(rows)):
        cells = planes[index]
        cells.fill(0)
        if rows[index].status != VALID:
            continue
        unpack(rows[index], position)
        viewer = signed(position.turn) if side == TO_MOVE else side
        for square in rules.occupied_by(position, FIRST) | rules.occupied_by(position, SECOND):
            start = layout.piece_starts[viewer, piece_at(position.layers, square)]
            _mark(layout, cells, start + layout.square_starts[viewer, square])
        if states == 0:
            continue
        castling, en_passant = rules.legal_rights(position)
        for right in range(RIGHTS):
            if castling >> right & 1:
                _fill_plane(layout, cells, right ^ viewer * RIGHTS_OF_A_SIDE)
        if en_passant:
            _mark(layout, cells, layout.state_starts[RIGHTS] + layout.square_starts[viewer, en_passant])
        if position.turn == FIRST:
            _fill_plane(layout, cells, states - 1)
