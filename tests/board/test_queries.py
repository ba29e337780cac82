"""Pieces, attacks and pins, and random games beside python-chess and pyffish."""

import numpy as np
import pytest

from fastgen import ChessBoard, FastgenError, Piece, PieceType, Side, SquareSet, XiangqiBoard
from tests.support import naive
from tests.support.boards import BOARDS, random_plies
from tests.support.random_positions import random_positions


def names(board, squares):
    return " ".join(map(board.square_name, squares))


def assert_same_position(ours, theirs, polyglot):
    outcome = theirs.outcome()
    assert ours.fen() == theirs.fen()
    assert ours.key == polyglot.zobrist_hash(theirs)
    assert ours.turn == theirs.turn
    assert ours.checkers() == theirs.checkers_mask()
    assert ours.occupied_co == tuple(theirs.occupied_co)
    assert sorted(map(str, ours.legal_captures)) == sorted(map(str, theirs.generate_legal_captures()))
    assert sorted(map(str, ours.legal_moves)) == sorted(map(str, theirs.legal_moves))
    assert ours.result() == theirs.result()
    assert (ours.outcome() and ours.outcome().reason) == (outcome and outcome.termination.name.lower())
    assert ours.castling_rights == theirs.clean_castling_rights()
    assert ours.ply() == theirs.ply()
    assert ours.en_passant_square == (theirs.ep_square if theirs.has_legal_en_passant() else None)
    for name in ("has_kingside_castling_rights", "has_queenside_castling_rights"):
        assert getattr(ours, name)(ours.turn) == getattr(theirs, name)(theirs.turn)
    assert ours.is_repetition(2) == theirs.is_repetition(2)


def assert_same_move(ours, theirs, move):
    twin = theirs.parse_uci(move.uci())
    assert move.from_square == twin.from_square
    assert move.to_square == twin.to_square
    assert move.promotion == twin.promotion
    for name in ("san", "lan", "is_capture", "gives_check", "is_castling", "is_en_passant"):
        assert getattr(ours, name)(move) == getattr(theirs, name)(twin), (ours.fen(), move, name)


@pytest.mark.parametrize("chess960", [False, True])
def test_random_games_against_python_chess(chess960):
    chess, polyglot, reasons = pytest.importorskip("chess"), pytest.importorskip("chess.polyglot"), set()
    for seed in range(25):
        ours = ChessBoard.from_chess960_pos(37 * seed) if chess960 else ChessBoard()
        theirs = chess.Board(ours.fen(), chess960=chess960)
        for move in random_plies(ours, seed, 450):
            assert_same_position(ours, theirs, polyglot)
            assert_same_move(ours, theirs, move)
            reasons.add(ours.outcome() and ours.outcome().reason)
            theirs.push_uci(move.uci())
        assert_same_position(ours, theirs, polyglot)
    assert "insufficient_material" in reasons


def test_every_square_and_move_of_odd_positions_against_python_chess():
    chess = pytest.importorskip("chess")
    for position in random_positions("chess", 150):
        ours, theirs = (
            ChessBoard(position.fen(), chess960=position.chess960),
            chess.Board(position.fen(), chess960=position.chess960),
        )
        assert {square: str(piece) for square, piece in ours.piece_map().items()} == {
            square: str(piece) for square, piece in theirs.piece_map().items()
        }
        assert [ours.attacks(square) for square in range(64)] == [theirs.attacks_mask(square) for square in range(64)]
        for side in chess.COLORS:
            assert [ours.attackers(side, square) for square in range(64)] == [
                theirs.attackers_mask(side, square) for square in range(64)
            ]
            assert [ours.pieces(kind, side) for kind in chess.PIECE_TYPES] == [
                theirs.pieces_mask(kind, side) for kind in chess.PIECE_TYPES
            ]
            assert list(ours.pinned(side)) == [
                square for square in ours.occupied_co[side] if theirs.is_pinned(side, square)
            ]
            assert ours.king(side) == theirs.king(side)
        if theirs.is_valid():
            for move in ours.legal_moves:
                assert_same_move(ours, theirs, move)


def test_all_chess960_numbers():
    chess = pytest.importorskip("chess")
    assert [ChessBoard.from_chess960_pos(n).fen() for n in range(960)] == [
        chess.Board.from_chess960_pos(n).fen() for n in range(960)
    ]
    with pytest.raises(FastgenError, match="0 to 959"):
        ChessBoard.from_chess960_pos(960)


@pytest.mark.slow
def test_random_games_against_pyffish():
    pyffish, stacked = pytest.importorskip("pyffish"), 0

    def from_rank_one(move):
        return "{}{}{}{}".format(*(int(mark) + 1 if mark.isdigit() else mark for mark in move.uci()))

    for seed in range(6):
        board = XiangqiBoard()
        for move in random_plies(board, seed, 120):
            fen, text, wxf = board.fen(), from_rank_one(move), board.wxf(move)
            assert sorted(map(from_rank_one, board.legal_moves)) == sorted(pyffish.legal_moves("xiangqi", fen, []))
            assert board.gives_check(move) == pyffish.gives_check("xiangqi", fen, [text])
            theirs = pyffish.get_san("xiangqi", fen, text, False, pyffish.NOTATION_XIANGQI_WXF)
            # pyffish names the file of a stacked piece if the other's like move would leave the board.
            assert theirs == wxf or wxf[1] in "+-" and theirs[1].isdigit() and theirs[2:] == wxf[2:]
            assert board.parse_move(theirs) is move
            stacked += theirs[1] in "+-"
            child = board.copy()
            child.push(move)
            assert child.fen() == pyffish.get_fen("xiangqi", fen, [text])
    assert stacked > 5


def test_xiangqi_attacks_agree_with_attackers_captures_and_checks():
    for position in random_positions("xiangqi", 150):
        board = XiangqiBoard(position.fen())
        us, them = board.turn, not board.turn
        points = {(square % 9, square // 9): piece.symbol() for square, piece in board.piece_map().items()}
        assert points == naive.read_board(board.fen())
        for side in (us, them):
            pairs = {(origin, target) for origin in board.occupied_co[side] for target in board.attacks(origin)}
            assert pairs == {(origin, target) for target in range(90) for origin in board.attackers(side, target)}
        assert board.checkers() == board.attackers(them, board.king(us))
        captures = [move for move in board.legal_moves if move.to_square in board.occupied_co[them]]
        assert board.legal_captures == captures == [move for move in board.legal_moves if board.is_capture(move)]
        assert all(move.to_square in board.attacks(move.from_square) for move in captures)


def test_what_xiangqi_pieces_attack():
    board = XiangqiBoard()
    attacks = {
        square: names(board, board.attacks(square)) for square in ("b2", "b0", "c0", "d0", "e0", "a0", "a6", "e4")
    }
    assert attacks == {
        "b2": "i2 b8 b9",
        "b0": "a2 c2",
        "c0": "a2 e2",
        "d0": "e1",
        "e0": "d0 f0 e1",
        "a0": "b0 a1 a2 a3",
        "a6": "a5",
        "e4": "",
    }


@pytest.mark.parametrize(
    ("fen", "pinned"),
    [
        ("4k4/9/9/9/9/9/9/4N4/9/4K4 w", "e2"),  # between the generals
        ("3k5/4c4/9/9/4P4/9/9/4B4/9/4K4 w", "e2 e5"),  # two screens
        ("3k5/9/9/9/9/9/9/5n3/5R3/4K4 w", "f1"),  # on a horse's leg
        ("3k5/4c4/9/9/9/9/9/4B4/9/r1B1K4 w", "c0"),  # the screen of a checking cannon is free to go
    ],
)
def test_xiangqi_pins(fen, pinned):
    board = XiangqiBoard(fen)
    assert names(board, board.pinned(Side.RED)) == pinned
    assert board.is_pinned(Side.RED, pinned[:2])


def test_sides_and_piece_types_have_the_names_of_both_games():
    board = XiangqiBoard()
    assert board.turn is Side.RED is Side.WHITE
    assert board.piece_at("B9") == Piece(PieceType.HORSE, Side.BLACK) == ChessBoard().piece_at(np.int8(57))
    assert names(board, board.pieces(PieceType.CANNON, not board.turn)) == "b7 h7"
    assert sorted(map(str, board.legal_moves_from("b0"))) == ["b0a2", "b0c2"]


def test_a_square_set_is_an_int():
    squares = SquareSet(1 << 89 | 5)
    assert list(squares) == [0, 2, 89]
    assert len(squares) == 3
    assert 2 in squares
    assert 1 not in squares
    assert -1 not in squares
    assert [list(each) for each in (squares & ~1, squares | 2, squares ^ 1 << 89)] == [[2, 89], [0, 1, 2, 89], [0, 2]]
    assert [list(each) for each in (squares - SquareSet(3), 0xFF & squares, squares & squares - 1)] == [
        [2, 89],
        [0, 2],
        [2, 89],
    ]
    assert type(squares | -2) is int
    with pytest.raises(FastgenError, match="parse_square"):
        squares.__contains__("e2")
    assert squares == 2**89 + 5
    assert f"{squares}" == str(2**89 + 5)


@pytest.mark.parametrize("square", [-1, 90, 2**70, "j1", "a10", "", 1.0, None, True, b"a1"], ids=str)
def test_a_bad_square(game, square):
    board = BOARDS[game]()
    for use in (board.piece_at, board.attacks, board.legal_moves_from, lambda at: board.attackers(Side.BLACK, at)):
        with pytest.raises(FastgenError, match="square"):
            use(square)


def test_a_bad_side_or_piece_type(game):
    board = BOARDS[game]()
    assert board.king(1) == board.king(Side.WHITE)
    assert board.king(np.int8(0)) == board.king(Side.BLACK)
    for side in (2, -1, 1.0, PieceType.PAWN, "white", None):
        with pytest.raises(FastgenError, match="a side is"):
            board.pinned(side)
    for kind in (PieceType.CANNON if game == "chess" else PieceType.QUEEN, "n", [], 0):
        with pytest.raises(FastgenError, match=f"not a PieceType of {game}"):
            board.pieces(kind, Side.WHITE)


def test_a_fen_of_the_other_game():
    with pytest.raises(FastgenError, match="looks like a xiangqi FEN"):
        ChessBoard(XiangqiBoard().fen())
