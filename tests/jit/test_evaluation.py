"""What an evaluation asks of `jit`, against python-chess and the naive generator."""

import chess
import numba
import numpy as np
import pytest

from fastgen import ArgumentError, ChessBoard, Encoding, PositionError, Positions, XiangqiBoard, jit
from fastgen.board.boards import board_at
from tests.support import naive
from tests.support.boards import BOARDS
from tests.support.random_positions import random_positions

ENCODINGS = {"chess": "lc0", "xiangqi": "px0"}


def boards(game, number=150):
    return map(board_at, random_positions(game, number))


@numba.njit
def state(position):
    rights = jit.castling_rights(position), jit.en_passant_square(position), jit.fullmove_number(position)
    return rights, jit.attacked(position, jit.BLACK), jit.attacked(position, jit.WHITE)


def test_rights_and_attacked_squares(game):
    passants = 0
    for board in boards(game, 400):
        square, points = getattr(board, "en_passant_square", None), range(len(board._game.squares))
        rights = getattr(board, "castling_rights", 0), jit.NO_SQUARE if square is None else square, 1
        attacked = [sum(1 << point for point in points if board.is_attacked_by(side, point)) for side in (0, 1)]
        assert state(board.stack(1)[0]) == (rights, *attacked)
        passants += square is not None
    assert (passants > 20) == (game == "chess")
    assert state(BOARDS[game]("startpos moves -- -- --").stack(1)[0])[0][2] == 2


@numba.njit
def attacks_of(position, piece_type, side, square, high, low):
    return jit.piece_attacks(position, piece_type, side, square, jit.mask(position, high) << 64 | low)


def test_any_piece_on_any_occupancy(game):
    record = BOARDS[game]().stack(1)[0]
    for board in boards(game):
        high, low = map(np.uint64, divmod(board.occupied, 1 << 64))
        for square, (piece_type, side) in board.piece_map().items():
            assert attacks_of(record, int(piece_type), int(side), square, high, low) == board.attacks(square)
    foreign = jit.CANNON if game == "chess" else jit.QUEEN
    assert attacks_of(record, foreign, jit.BLACK, 40, np.uint64(0), np.uint64(0)) == 0


def test_from_python_an_occupancy_may_be_wide():
    board = XiangqiBoard()
    assert jit.piece_attacks(board.stack(1)[0], jit.CANNON, jit.RED, 25, board.occupied) == board.attacks(25)


@numba.njit
def lines(position, a, b):
    return jit.line(position, a, b), jit.between(position, a, b)


def test_lines_in_chess():
    record = ChessBoard().stack(1)[0]
    for a, b in np.ndindex(64, 64):
        assert lines(record, a, b) == (chess.ray(a, b), chess.between(a, b))


def test_lines_in_xiangqi():
    record = XiangqiBoard().stack(1)[0]
    for a, b in np.ndindex(90, 90):
        rays = [[9 * y + x for x, y in naive.ray((a % 9, a // 9), step, 9, 10)] for step in naive.STRAIGHT]
        towards = next((index for index, ray in enumerate(rays) if b in ray), None)
        line = [] if towards is None else [a, *rays[towards], *rays[towards ^ 1]]
        between = [] if towards is None else rays[towards][: rays[towards].index(b)]
        assert lines(record, a, b) == tuple(sum(1 << point for point in points) for points in (line, between))


@numba.njit
def changes(position, move, out):
    return jit.changes(position, move, out)


def test_changes_are_the_difference_between_the_boards(game):
    out, sizes = np.empty((jit.MAX_CHANGES, 4), np.int64), set()
    for board in boards(game):
        record, before = board.stack(1)[0], set(board.piece_map().items())
        for move in board.legal_moves:
            rows = out[: changes(record, move.code, out)].tolist()
            board.push(move)
            after = set(board.piece_map().items())
            board.pop()
            expected = [
                [*piece, square, sign]
                for sign, part in ((-1, before - after), (1, after - before))
                for square, piece in part
            ]
            assert sorted(rows) == sorted(expected)
            assert [row[3] for row in rows] == sorted(row[3] for row in rows)
            sizes.add(len(rows))
    assert sizes == ({2, 3, 4} if game == "chess" else {2, 3})


def test_changes_need_room():
    record, move = ChessBoard().stack(1)[0], ChessBoard().parse_move("e4").code
    with pytest.raises(ArgumentError, match="MAX_CHANGES"):
        jit.changes(record, move, np.zeros((3, 4), np.int64))
    with pytest.raises(SystemError) as raised:
        changes(record, move, np.zeros((4, 3), np.int64))
    assert "MAX_CHANGES" in str(raised.value.__cause__)


@numba.njit
def index_of(position, move, table):
    jit.prefetch(table, 10**12)
    jit.prefetch(table[0], jit.key(position) & 0xFFFF)
    return jit.move_index(position, move, table)


def test_a_moves_index(game):
    encoding, other = (Encoding(name) for name in sorted(ENCODINGS.values(), key=ENCODINGS[game].__ne__))
    for board in (BOARDS[game](), *boards(game, 60)):
        for move in board.legal_moves:
            assert index_of(board.stack(1)[0], move.code, encoding.table) == encoding.index(board, move)
    with pytest.raises(ArgumentError, match="for this game"):
        index_of(board.stack(1)[0], move.code, other.table)


@numba.njit
def first_children(records, children):
    for row in range(len(records)):
        moves = np.empty(jit.MAX_MOVES, np.uint16)
        jit.legal_moves(records[row], moves)
        jit.play(records[row], moves[0], children[row])


def test_records_go_to_and_from_positions(game):
    positions = Positions.from_boards(board for board in boards(game) if board.legal_moves)
    records, (codes, offsets) = positions.records(), positions.legal_moves()
    assert [int(jit.key(record)) for record in records[:5]] == positions.keys()[:5].tolist()
    assert Positions.from_records(records[::-2]).fens().tolist() == positions.fens()[::-2].tolist()
    first_children(records, children := records.copy())
    assert Positions.from_records(children).fens().tolist() == positions.play(codes[offsets[:-1]]).fens().tolist()
    assert Positions.from_records(records[:0]).game == game


def test_what_is_no_record_is_refused(game):
    records = BOARDS[game]().stack(3)
    for damage in (
        np.zeros(records.itemsize, np.uint8),
        *np.random.default_rng(0).integers(0, 256, (200, records.itemsize)),
    ):
        records[2:].view(np.uint8)[:] = damage
        with pytest.raises(PositionError, match="record 2"):
            Positions.from_records(records)
    for wrong in (records[0], records[None], np.zeros(3), [records[0]]):
        with pytest.raises(ArgumentError, match="1-D array of position records"):
            Positions.from_records(wrong)
    with pytest.raises(PositionError, match="row 1 has no record"):
        Positions.from_fens([BOARDS[game]().fen(), "x"], errors="flag").records()
