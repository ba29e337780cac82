"""Taking python-chess's moves and boards, and the methods that its users expect."""

import io
import operator
import pickle
import sys
from itertools import product
from types import SimpleNamespace
from xml.etree import ElementTree

import chess
import chess.variant
import numpy as np
import pytest

import fastgen
from fastgen import ArgumentError, Board, ChessBoard, IllegalMoveError, PieceType, PositionError, Side, XiangqiBoard
from fastgen.board.boards import board_at
from fastgen.spec.board import Quick, QuickProperty
from fastgen.spec.square_set import IN_PYTHON, OPERATORS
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
            assert board.san(move) == theirs.san(move)
            assert board.lan(move) == theirs.lan(move)
            assert board.is_capture(move) == theirs.is_capture(move)
            assert board.find_move(move.from_square, move.to_square, move.promotion) == move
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
    assert board.move_stack == theirs.move_stack
    assert board.fen() == theirs.fen()
    assert board.is_repetition(3)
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
    assert BOARDS[game](text) == played
    assert BOARDS[game](text).move_stack == played.move_stack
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
        assert board.mirror().mirror() == board
        assert fastgen.perft(board.mirror(), 2) == fastgen.perft(board, 2)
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
    assert board.replace(pieces, turn).fen() == fen
    assert board.fen() == CASTLING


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
    yield from (
        (name, (square,)) for name in ("piece_at", "piece_type_at", "color_at", "attacks") for square in squares
    )
    yield from (
        (name, (side, square))
        for name in ("attackers", "is_attacked_by", "is_pinned")
        for side in sides
        for square in squares[::3]
    )
    yield from (("pieces", (kind, side)) for kind in kinds for side in sides)
    yield from (("king", (side,)) for side in sides)
    moves = *board.legal_moves, *BOARDS[board.game]().legal_moves, "--", 5
    names = [method.name for method in Quick if hasattr(board, method.name)]
    about_moves = [name for name in ("is_capture", "gives_check", "is_castling", "is_en_passant") if name in names]
    yield from ((name, (move,)) for name in about_moves for move in moves)
    yield from ((name, (given,) * size) for name in names for size in range(4) for given in (1, moves[0]))


def result(method, *arguments):
    try:
        return repr(value := method(*arguments)), type(value)
    except (fastgen.FastgenError, TypeError) as error:
        return type(error), str(error)


def test_the_quick_methods_do_what_those_in_python_do(game):
    for board in map(board_at, random_positions(game, 12)):
        for name, arguments in calls(board):
            in_python = board._objects.in_python[Quick[name]]
            assert result(getattr(board, name), *arguments) == result(in_python, board, *arguments)
        for name in QuickProperty.__members__:
            assert result(getattr, board, name) == result(getattr(Board, name).fget, board)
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
    assert len(board.move_stack) == 2
    assert move not in board.legal_moves
    with pytest.raises(fastgen.InvalidMoveError, match="off the board"):
        board.push(move)


def test_values_mix_with_python_chess():
    ours, theirs = fastgen.ChessBoard("startpos moves e4 d5 exd5"), chess.Board()
    for move in ours.move_stack:
        assert move in theirs.legal_moves
        theirs.push(move)
    assert ours == theirs == ours
    assert ours.piece_map() == theirs.piece_map()
    assert {theirs.piece_at(0): "rook"}[ours.piece_at(0)] == "rook"
    assert ours.piece_at(0) != theirs.piece_at(1)
    assert ours.piece_at(0) == (PieceType.ROOK, Side.WHITE)
    assert list(ours.occupied & chess.SquareSet(chess.BB_FILE_E)) == [chess.E1, chess.E7, chess.E8]
    assert ours.board_fen() == theirs.board_fen()
    assert ours.epd() == theirs.epd()
    assert [theirs.san(move) for move in ours.legal_moves] == list(map(ours.san, ours.legal_moves))


@pytest.mark.parametrize(
    ("rest", "clocks"),
    [
        ('bm Qg6; id "x moves y";', "0 1"),
        ('c0 "a; hmvc 9"; hmvc 17; fmvn 54;', "17 54"),
        ("3 9 bm e4;", "3 9"),
        (";D1 20 ;D2 400", "0 1"),
    ],
)
def test_a_board_takes_a_line_of_epd(game, rest, clocks):
    epd = BOARDS[game]().epd()
    assert BOARDS[game](f"{epd} {rest}").fen() == f"{epd} {clocks}"


def test_the_squares_of_each_side_follow_the_moves(game):
    board = BOARDS[game]()
    for step in range(60):
        board.pop() if step % 3 == 2 else board.push(board.legal_moves[step % len(board.legal_moves)])
        if step % 4:
            assert board.occupied_co == board.copy().occupied_co == Board.occupied_co.fget(board)


@pytest.mark.parametrize("name", OPERATORS)
def test_the_compiled_operators_of_sets_are_those_in_python(name):
    class Own(fastgen.SquareSet):
        pass

    fastgen.ChessBoard()
    in_python, function = IN_PYTHON[list(OPERATORS).index(name)], getattr(operator, f"__{name}__")
    numbers = [0, 1, 256, 257, 1024, 1025, 1 << 62, (1 << 64) - 1, (1 << 90) - 7, 1 << 200, -1, -(1 << 70)]
    for first, second in product(numbers, repeat=2):
        for mine, other in product((fastgen.SquareSet, Own), (int, fastgen.SquareSet, Own)):
            assert result(function, mine(first), other(second)) == result(in_python, mine(first), other(second))
        assert function(first, fastgen.SquareSet(second)) == function(first, second)
        assert list(fastgen.SquareSet(first)) == [bit for bit in range(201) if first > 0 and first >> bit & 1]
    assert [type(number) for number in numbers] == [int] * len(numbers)
    with pytest.raises(TypeError):
        function(fastgen.SquareSet(1), "1")
    blocks = sys.getallocatedblocks()
    for _ in range(5000):
        list(fastgen.SquareSet(function(fastgen.SquareSet(1 << 70 | 5), 1 << 70 | 3)))
    assert sys.getallocatedblocks() - blocks < 200


def test_an_unknown_question_is_an_error():
    with pytest.raises(NotImplementedError, match="no answer"):
        fastgen.ChessBoard()._ask(99 << 32)
