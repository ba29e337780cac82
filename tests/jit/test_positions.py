"""fastgen.jit against the boards, from stock numba code and from Python."""

import numba
import numpy as np
import pytest

import fastgen
from fastgen import PieceType, Side, jit
from fastgen.board.boards import board_at
from tests.support.boards import BOARDS, random_plies
from tests.support.random_positions import random_positions

KIWIPETE = "r3k2r/p1ppqpb1/bn2pnp1/3PN3/1p2P3/2N2Q1p/PPPBBPPP/R3K2R w KQkq - 0 1"


def buffer(*plies):
    return np.empty((*plies, jit.MAX_MOVES), np.uint16)


def boards(game, number):
    yield from map(board_at, random_positions(game, number))
    board = BOARDS[game](KIWIPETE if game == "chess" else None)
    yield from (board.copy() for _ in random_plies(board, 0, number // 4))


@numba.njit
def walk(stack, moves, ply, depth):
    if depth == 0:
        return 1
    nodes = 0
    for i in range(jit.legal_moves(stack[ply], moves[ply])):
        jit.play(stack[ply], moves[ply, i], stack[ply + 1])
        nodes += walk(stack, moves, ply + 1, depth - 1)
    return nodes


def test_one_walk_serves_both_games(game):
    board = BOARDS[game]()
    assert walk(board.stack(64), buffer(64), 0, 4) == fastgen.perft(board, 4)


@pytest.mark.skipif(bool(numba.config.BOUNDSCHECK), reason="checks are paths for errors")
def test_the_walk_counts_no_references(game):
    """Any path for an error would keep them, at two thirds of the walk's time."""
    arguments = BOARDS[game]().stack(2), buffer(2), 0, 1
    walk(*arguments)
    code = walk.inspect_llvm(tuple(map(numba.typeof, arguments)))
    body = code[code.index("define") :].partition("\n}")[0]
    assert "legal_moves" in body
    assert "NRT_incref" not in body


@numba.njit(parallel=True)
def walk_each(stacks, moves, counts):
    for index in numba.prange(len(stacks)):
        counts[index] = walk(stacks[index], moves[index], 0, 2) + jit.count_moves(stacks[index, 0])


def test_under_prange(game):
    roots = list(boards(game, 20))
    stacks, counts = np.stack([board.stack(3) for board in roots]), np.zeros(len(roots), np.int64)
    walk_each(stacks, buffer(len(roots), 3), counts)
    assert counts.tolist() == [fastgen.perft(board, 2) + len(board.legal_moves) for board in roots]


@jit.kernel
def legal_codes(position, found):
    for code in range(-70_000, 140_000):
        if jit.is_legal(position, code):
            found[code] += 1


def test_is_legal_for_every_16_bit_value_and_beyond(game):
    for board in boards(game, 600):
        found = np.zeros(140_000, np.uint8)
        legal_codes(board.stack(1)[0], found)
        assert found.nonzero()[0].tolist() == sorted(move.code for move in board.legal_moves), board
        assert found.sum() == len(board.legal_moves)


@jit.kernel
def lists(position, moves):
    counts = jit.legal_moves(position, moves[0]), jit.legal_captures(position, moves[1])
    return *counts, jit.legal_quiets(position, moves[2]), jit.count_moves(position)


def test_captures_and_quiet_moves_make_up_the_legal_moves(game):
    moves = buffer(3)
    for board in boards(game, 2000):
        *counts, total = lists(board.stack(1)[0], moves)
        legal, captures = ({move.code for move in each} for each in (board.legal_moves, board.legal_captures))
        found = [sorted(row[:count].tolist()) for row, count in zip(moves, counts, strict=True)]
        assert found == [sorted(legal), sorted(captures), sorted(legal - captures)], board
        assert total == len(legal), board


def about_move(stack, move):
    position = stack[0]
    jit.play(position, move, stack[1])
    return (
        (jit.from_square(position, move), jit.to_square(position, move), jit.promotion(position, move)),
        (jit.moved_piece(position, move), jit.captured_piece(position, move), jit.gives_check(position, move)),
        (jit.is_castling(position, move), jit.is_en_passant(position, move)),
        (jit.key_after(position, move), jit.key(stack[1]), jit.halfmove_clock(stack[1]), jit.turn(stack[1])),
    )


def expected_about_move(board, move):
    special = (board.is_castling(move), board.is_en_passant(move)) if board.game == "chess" else (False, False)
    victim = 0 if not board.is_capture(move) else 1 if special[1] else board.piece_at(move.to_square).piece_type
    child = board.copy()
    child.push(move)
    return (
        (move.from_square, move.to_square, move.promotion or 0),
        (board.piece_at(move.from_square).piece_type, victim, child.is_check()),
        special,
        (child.key, child.key, child.halfmove_clock, child.turn),
    )


def about_square(position, square, side):
    return (
        (jit.piece_type_at(position, square), jit.side_at(position, square), square in jit.occupied(position)),
        (jit.attacks(position, square), jit.attackers(position, side, square), jit.mask(position, 1) << square),
        (jit.king(position, side), jit.occupied_by(position, side), jit.pinned(position, side)),
        (jit.checkers(position), jit.is_check(position), jit.is_insufficient_material(position)),
        (jit.pieces(position, square % 9 + 1, side), jit.is_xiangqi(position)),
    )


def expected_about_square(board, square, side):
    piece, kind = board.piece_at(square), PieceType(square % 9 + 1)
    return (
        (*(piece or (jit.NO_PIECE, jit.NO_SIDE)), bool(piece)),
        (board.attacks(square), board.attackers(side, square), 1 << square),
        (board.king(side), board.occupied_co[side], board.pinned(side)),
        (board.checkers(), board.is_check(), board.is_insufficient_material()),
        (board.pieces(kind, side) if kind in board._game.kinds else 0, board.game == "xiangqi"),
    )


@pytest.mark.parametrize(
    ("way", "number"), [(numba.njit, 400), (lambda function: function, 8)], ids=["numba", "python"]
)
def test_answers_equal_the_boards(game, way, number):
    of_move, of_square = way(about_move), way(about_square)
    for board in boards(game, number):
        stack = board.stack(2)
        for move in board.legal_moves:
            assert of_move(stack, np.uint16(move.code)) == expected_about_move(board, move), (board, move)
        for square in range(len(board._game.squares)):
            side = Side(square // 9 % 2)
            assert of_square(stack[0], square, side) == expected_about_square(board, square, side), (board, square)


def test_a_null_move(game):
    board = BOARDS[game]()
    stack = board.stack(1)
    jit.play_null(stack[0], stack[0])
    board.push("--")
    assert jit.key(stack[0]) == board.key
    assert jit.turn(stack[0]) == jit.BLACK


def test_a_stack_is_the_boards_copy_and_survives_numpy(game):
    board = BOARDS[game]()
    stack, key = board.stack(3), board.key
    board.push(board.legal_moves[0])
    for records in (stack, np.concatenate([stack, stack]), np.tile(stack, 2), stack[::2], stack.copy()):
        assert [jit.key(record) for record in records] == [key] * len(records)


@pytest.mark.parametrize(
    ("fen", "move", "gain"),
    [
        ("4k3/8/8/3p4/4P3/8/8/4K3 w", "e4d5", 100),
        ("4k3/8/2p5/3p4/8/8/8/3QK3 w", "d1d5", -800),
        ("3rk3/8/8/3p4/8/8/3R4/3RK3 w", "d2d5", 100),  # the rook behind joins in
        ("3rk3/3r4/8/3p4/8/8/3R4/3RK3 w", "d2d5", -400),
        ("8/8/4k3/3p4/8/8/8/3RK3 w", "d1d5", -400),
        ("8/8/4k3/3p4/8/8/6B1/3RK3 w", "d1d5", 100),  # the king may not take
        ("4k3/8/8/3pP3/8/8/3r4/7K w - d6", "e5d6", 0),  # the pawn that is taken uncovers the rook
        ("r3k3/1P6/8/8/8/8/8/4K3 w", "b7a8q", 1300),
        ("r3k3/1P6/8/8/8/8/8/4K3 w", "b7b8q", -100),
        ("4k3/8/8/8/8/8/8/4K2R w K", "e1g1", 0),
        ("4k3/8/2p5/8/8/8/8/3RK3 w", "d1d5", -500),
        ("3k5/9/9/c8/p8/n8/9/9/9/R3K4 w", "a0a4", -500),  # the cannon has a screen
        ("3k5/9/9/c8/9/n8/9/9/9/R3K4 w", "a0a4", 400),
        ("r2k5/9/9/9/9/n8/9/R8/9/C3K4 w", "a2a4", -500),  # the chariot that leaves was our cannon's screen
        ("2bk5/9/4n4/9/9/9/9/9/4R4/4K4 w", "e1e7", -500),
        ("2b2k3/3P5/4n4/9/9/9/9/9/4R4/4K4 w", "e1e7", 400),  # the elephant's eye is blocked
        ("3k5/3n5/9/9/9/9/9/9/3R5/4K4 w", "d1d8", -500),
        ("3k5/3n5/9/9/9/9/9/9/3R5/3K5 w", "d1d8", 400),  # the generals would face each other
    ],
)
def test_static_exchanges(fen, move, gain):
    board = BOARDS["chess" if fen.count("/") == 7 else "xiangqi"](fen)
    assert jit.see(board.stack(1)[0], board.parse_move(move).code) == gain


def test_static_exchanges_agree_with_trying_the_captures():
    """python-chess's attackers, on a board from which the pieces are really taken."""
    chess, values = pytest.importorskip("chess"), (0, 10, 31, 32, 50, 90, 1000, 0, 0, 0)

    def reply(board, side, target):
        if not (attackers := board.attackers(side, target)):
            return 0
        origin, victim = min(attackers, key=lambda square: values[board.piece_type_at(square)]), board.piece_at(target)
        board.set_piece_at(target, board.remove_piece_at(origin))
        if board.piece_type_at(target) == chess.KING and board.attackers(not side, target):
            return 0
        return max(0, values[victim.piece_type] - reply(board, not side, target))

    for board in boards("chess", 300):
        for move in (move for move in board.legal_captures if not move.promotion and not board.is_en_passant(move)):
            other = chess.BaseBoard(board.fen().split()[0])
            victim = other.piece_type_at(move.to_square)
            other.set_piece_at(move.to_square, other.remove_piece_at(move.from_square))
            expected = values[victim] - reply(other, not board.turn, move.to_square)
            assert jit.see(board.stack(1)[0], move.code, values) == expected, (board, move)
