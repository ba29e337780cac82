"""Taking python-chess's moves and boards, and the methods that its users expect."""

import io
import pickle
import sys
from types import SimpleNamespace
from xml.etree import ElementTree

import chess
import chess.variant
import numpy as np
import pytest

import fastgen
from fastgen import ArgumentError, Board, ChessBoard, IllegalMoveError, PieceType, PositionError, Side, XiangqiBoard
from fastgen.board.boards import board_at
from fastgen.spec.board import QUICK_METHODS
from tests.support import processes
from tests.support.boards import BOARDS, THERE_AND_BACK, board_after
from tests.support.random_positions import random_positions

CASTLING = "r3k2r/1P6/8/3pP3/8/8/8/R3K2R w KQkq d6 4 9"


def pairs(number=100):
    for position in random_positions("chess", number):
        yield board_at(position), chess.Board(position.exact_fen(), chess960=True)
    yield ChessBoard(CASTLING), chess.Board(CASTLING)


def test_its_moves_are_equal_to_ours_and_are_taken():
    for board, theirs in pairs():
        ours = board.legal_moves
        assert set(theirs.legal_moves) == set(ours)
        for move in theirs.legal_moves:
            assert move in ours
            assert (board.san(move), board.lan(move)) == (theirs.san(move), theirs.lan(move))
            assert (board.is_capture(move), board.find_move(move.from_square, move.to_square, move.promotion)) == (
                theirs.is_capture(move),
                move,
            )
    assert chess.Move.null() == fastgen.Move.null()


@pytest.mark.parametrize(
    ("text", "is_legal"),
    [("e1h1", True), ("b7b8", False), ("b7b8k", False), ("a1a2q", False), ("Q@e4", False), ("0000", False)],
)
def test_its_odd_moves(text, is_legal):
    assert ChessBoard(CASTLING).is_legal(chess.Move.from_uci(text)) == is_legal


def test_its_moves_are_not_xiangqi_moves():
    board, move = XiangqiBoard(), chess.Move.from_uci("a3a4")
    assert move not in board.legal_moves
    with pytest.raises(fastgen.InvalidMoveError, match="chess move"):
        board.push(move)


def test_its_boards_come_with_their_history():
    theirs = chess.Board()
    for move in THERE_AND_BACK["chess"] * 2:
        theirs.push_uci(move)
    board = ChessBoard(theirs)
    assert (board.move_stack, board.fen(), board.is_repetition(3)) == (theirs.move_stack, theirs.fen(), True)
    assert all(ChessBoard(other) == ours and ChessBoard(other).key == ours.key for ours, other in pairs())
    assert fastgen.perft(theirs, 2) == 400
    move = chess.Move.from_uci("e2e4")
    assert fastgen.search(theirs, depth=1, moves=[move]).move == move
    assert fastgen.Positions.from_boards([theirs]).play([move])[0].piece_type_at("e4") == PieceType.PAWN
    assert fastgen.Encoding("lc0").index(theirs, move) == 322
    assert fastgen.Environment("lc0", 1, starts=theirs).positions.fens()[0] == theirs.fen()
    assert fastgen.write_games(file := io.StringIO(), theirs) == 1
    assert "4. Ng1 Ng8" in file.getvalue()


def test_boards_that_cannot_be_taken():
    edited = chess.Board()
    edited.push_uci("g1f3")
    edited.turn = chess.WHITE
    with pytest.raises(PositionError, match="do not lead"):
        ChessBoard(edited)
    for make, cause in (
        (lambda: ChessBoard(chess.variant.AtomicBoard()), "atomic"),
        (lambda: XiangqiBoard(chess.Board()), "from a chess board"),
        (lambda: ChessBoard(chess.Board(), chess960=True), "not a Chess960 board"),
    ):
        with pytest.raises(ArgumentError, match=cause):
            make()


@pytest.mark.parametrize("form", ["{} moves {}", "position fen {} moves {}\n", " fen {}\tMOVES\n{}"])
def test_a_fen_with_moves(game, form):
    played = board_after(game, THERE_AND_BACK[game][:3])
    text = form.format(played.root().fen(), " ".join(THERE_AND_BACK[game][:3]))
    assert (BOARDS[game](text), BOARDS[game](text).move_stack) == (played, played.move_stack)
    assert fastgen.perft(text, 2) == fastgen.perft(played, 2)
    assert BOARDS[game](played).move_stack == played.move_stack
    with pytest.raises(IllegalMoveError, match="move 4: 'a1a8'"):
        BOARDS[game](f"{text} a1a8")


def test_a_fen_with_moves_as_xiangqi_programs_copy_it():
    text = "rnbakabnr/9/1c5c1/p1p1p1p1p/9/9/P1P1P1P1P/1C5C1/9/RNBAKABNR w moves h2e2 h9g7 h0g2"
    fen = "rnbakabr1/9/1c4nc1/p1p1p1p1p/9/9/P1P1P1P1P/1C2C1N2/9/RNBAKAB1R w - - 4 3"
    assert XiangqiBoard(f"{text} i9h9").fen() == fen
    assert fen in processes.fastgen("show", text, "--moves", "i9h9").stdout


def test_find_move():
    board = ChessBoard(CASTLING)
    found = [board.find_move(*given) for given in (("b7", "b8"), ("b7", "a8", chess.KNIGHT), (4, 7), ("e1", "c1"))]
    assert list(map(str, found)) == ["b7b8q", "b7a8n", "e1g1", "e1c1"]
    assert str(ChessBoard(CASTLING, chess960=True).find_move("e1", "g1")) == "e1h1"
    assert str(XiangqiBoard().find_move("h2", "e2")) == "h2e2"
    for given in (("a1", "b2"), ("a1", "a2", PieceType.QUEEN), ("b7", "b8", PieceType.KING)):
        with pytest.raises(IllegalMoveError):
            board.find_move(*given)


def test_mirror(game):
    for board in map(board_at, random_positions(game, 60)):
        assert (board.mirror().mirror(), fastgen.perft(board.mirror(), 2)) == (board, fastgen.perft(board, 2))
        assert board.mirror().turn != board.turn
    assert all(ours.mirror().fen() == theirs.mirror().fen() for ours, theirs in pairs())
    assert XiangqiBoard("startpos moves h2e2", no_capture_limit=9).mirror().no_capture_limit == 9


@pytest.mark.parametrize(
    ("pieces", "turn", "fen"),
    [
        ({"e4": "N", "h1": None}, None, "r3k2r/1P6/8/3pP3/4N3/8/8/R3K3 w Qkq d6 4 9"),
        ({"e8": None, 59: chess.Piece.from_symbol("k")}, None, "r2k3r/1P6/8/3pP3/8/8/8/R3K2R w KQ d6 4 9"),
        ({"d5": fastgen.Piece(PieceType.KNIGHT, Side.BLACK)}, None, "r3k2r/1P6/8/3nP3/8/8/8/R3K2R w KQkq - 4 9"),
        ({"d7": "p"}, None, "r3k2r/1P1p4/8/3pP3/8/8/8/R3K2R w KQkq - 4 9"),
        ({}, Side.BLACK, "r3k2r/1P6/8/3pP3/8/8/8/R3K2R b KQkq - 4 9"),
    ],
)
def test_replace(pieces, turn, fen):
    board = ChessBoard(CASTLING)
    assert (board.replace(pieces, turn).fen(), board.fen()) == (fen, CASTLING)


def test_replace_gives_no_right_to_another_rook():
    board = ChessBoard("4k3/8/8/8/8/8/8/1K3RR1 w F", chess960=True)
    assert board.replace({"h1": "R"}).castling_rights == board.castling_rights
    assert not board.replace({"f1": None}).castling_rights
    assert not board.replace({"b1": None, "c1": "K"}).castling_rights


def test_replace_validates(game):
    board = BOARDS[game]()
    assert board.replace({0: None, "e4": "R"}).piece_type_at("e4") == PieceType.ROOK
    with pytest.raises(PositionError, match="has no"):
        board.replace({board.king(True): None})
    for pieces in ({"e4": "x"}, {"e4": "RR"}, {"e4": 1}, {"z9": "R"}, ["e4"], {"e4": "C" if game == "chess" else "Q"}):
        with pytest.raises(ArgumentError):
            board.replace(pieces)


def test_arrows(game):
    board = BOARDS[game]()
    move = board.legal_moves[0]
    arrows = [move, move.uci(), ("a1", "c3", "#f00"), (9, 9), SimpleNamespace(tail=1, head=18, color="blue")]
    drawn = [each for each in ElementTree.fromstring(board.svg(arrows=arrows)).iter() if each.get("class") == "arrow"]
    assert [each.get("fill") for each in drawn] == ["green", "green", "#f00", "none", "blue"]
    assert drawn[2].get("transform").endswith("rotate(-45.0)")
    for wrong in ("e2e4", [("a1",)], [("a1", "a2", '"><script>')], [("a1", 99)]):
        with pytest.raises(ArgumentError):
            board.svg(arrows=wrong)


def calls(board):
    squares = [*range(len(board._game.squares)), "e4", np.int8(5), -1, 90, 2**70, True, 1.0, None]
    sides = [True, False, *Side, 0, 1, np.True_, 2, PieceType.PAWN]
    kinds = [*PieceType, *range(-1, 18), 2**70, None, Side.WHITE]
    yield from ((name, (square,)) for name in QUICK_METHODS[:4] for square in squares)
    yield from ((name, (side, square)) for name in QUICK_METHODS[7:10] for side in sides for square in squares[::3])
    yield from (("pieces", (kind, side)) for kind in kinds for side in sides)
    yield from (("king", (side,)) for side in sides)
    yield from (("is_capture", (move,)) for move in (*board.legal_moves, *BOARDS[board.game]().legal_moves, "--", 5))
    yield from ((name, (1,) * size) for name in QUICK_METHODS for size in range(4))


def result(method, *arguments):
    try:
        return repr(value := method(*arguments)), type(value)
    except (fastgen.FastgenError, TypeError) as error:
        return type(error), str(error)


def test_the_quick_methods_do_what_those_in_python_do(game):
    for board in map(board_at, random_positions(game, 12)):
        for name, arguments in calls(board):
            assert result(getattr(board, name), *arguments) == result(getattr(Board, name), board, *arguments)
    assert board.attackers(square="e4", color=True) == board.attackers(True, square="e4") == board.attackers(1, "e4")
    assert pickle.loads(pickle.dumps(board.piece_at))(4) == board.piece_at(4)


def test_the_quick_methods_leak_nothing(game):
    board = BOARDS[game]()
    piece, blocks = board.piece_at(0), sys.getallocatedblocks()
    counts = sys.getrefcount(piece), sys.getrefcount(board)
    for _ in range(20_000):
        board.piece_at(0), board.piece_at("a1"), board.piece_map(), board.attacks(1), board.pieces(1, False)
    assert (sys.getrefcount(piece), sys.getrefcount(board)) == counts
    assert sys.getallocatedblocks() - blocks < 500


def test_a_move_off_the_board():
    move, board = chess.Move(12, 99), fastgen.ChessBoard("startpos moves 1. d4 1...d5")
    assert (len(board.move_stack), move in board.legal_moves) == (2, False)
    with pytest.raises(fastgen.InvalidMoveError, match="off the board"):
        board.push(move)
