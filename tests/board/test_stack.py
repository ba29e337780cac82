"""Playing and taking back, copies, pickles, and the Move objects."""

import copy
import gc
import pickle
import random
import sys
import threading
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest

import fastgen
from fastgen import ChessBoard, EmptyStackError, FastgenError, IllegalMoveError, InvalidMoveError, Move, XiangqiBoard
from tests.support.boards import BOARDS, THERE_AND_BACK, board_after, random_plies

PINNED_CAPTURER = "7k/8/8/K2pP2r/8/8/8/8 w - d6 0 2"


def state(board):
    return board.fen(), board.key, board.move_stack, board.legal_moves


def walk(board, depth):
    if depth == 0:
        return 1
    nodes = 0
    for move in board.legal_moves:
        board.push(move)
        nodes += walk(board, depth - 1)
        assert board.pop() is move
    return nodes


def test_a_walk_counts_what_perft_does(game):
    board = board_after(game, THERE_AND_BACK[game][:3])
    assert walk(board, 3) == fastgen.perft(board, 3) == sum(fastgen.divide(board, 3, game=game).values())
    assert fastgen.perft(board, 3) == fastgen.perft(board.fen(), 3)


def test_perft_keeps_a_boards_chess960_and_refuses_to_change_its_game():
    assert "f1b1" in fastgen.divide(ChessBoard("4k3/8/8/8/8/8/8/1R3K2 w Q", chess960=True), 1)
    for options in ({"game": "xiangqi"}, {"chess960": True}):
        with pytest.raises(FastgenError, match="but the board"):
            fastgen.perft(ChessBoard(), 1, **options)


def test_pushes_and_pops_in_any_order_never_use_a_stale_list(game):
    rng, board, history = random.Random(4), BOARDS[game](), []
    for _ in range(3000):
        if history and rng.random() < 0.12:
            for _ in range(min(len(history), rng.randrange(1, 12))):
                board.pop()
                fen, moves = history.pop()
            assert board.fen() == fen
            assert board.legal_moves == moves
        elif moves := board.legal_moves:
            assert moves == BOARDS[game](board.fen()).legal_moves
            history.append((board.fen(), moves))
            board.push(rng.choice(moves))


@pytest.mark.parametrize("thing", [None, 0, 796, 1.5, b"e2e4", ("e2", "e4"), object(), Move, np.uint16(1)])
def test_a_foreign_object_changes_nothing(game, thing):
    board = board_after(game, THERE_AND_BACK[game][:1])
    before = state(board)
    for method in (board.push, board.is_capture, board.gives_check, board.parse_move, board.is_legal):
        with pytest.raises(InvalidMoveError):
            method(thing)
    assert state(board) == before


def test_an_illegal_move_or_one_of_the_other_game_changes_nothing(game):
    board, other = BOARDS[game](), BOARDS["xiangqi" if game == "chess" else "chess"]()
    board.push(played := board.legal_moves[0])
    before = state(board)
    for move in (played, played.uci()):
        assert not board.is_legal(move)
        with pytest.raises(IllegalMoveError, match=played.uci()):
            board.push(move)
    for move in other.legal_moves:
        with pytest.raises(InvalidMoveError, match=f"is a {other.game} move"):
            board.push(move)
    assert state(board) == before


def test_pop_and_peek_on_a_fresh_board(game):
    board = BOARDS[game]()
    for method in (board.pop, board.peek):
        with pytest.raises(EmptyStackError, match="no move") as caught:
            method()
        assert isinstance(caught.value, IndexError)
    assert state(board) == state(BOARDS[game]())


def test_null_moves(game):
    board = BOARDS[game]()
    board.push(Move.null())
    passed = BOARDS[game](BOARDS[game]().fen().replace(" w ", " b ").replace(" 0 1", " 1 1"))
    assert board == passed
    assert board.key == passed.key
    assert board.peek() == Move.null()
    assert not bool(board.peek())
    assert not board.is_legal(Move.null())
    assert board.pop().uci() == "0000"
    assert board == BOARDS[game]()


def test_a_null_move_ends_en_passant_and_is_refused_in_check():
    assert (
        board_after("chess", "e4 a6 e5 d5 -- --").key
        == ChessBoard(board_after("chess", "e4 a6 e5 d5").fen().replace("d6", "-")).key
    )
    for board in (ChessBoard("4k3/8/8/8/8/8/8/r3K3 w"), XiangqiBoard("3k5/9/9/9/9/9/9/9/9/r3K4 w")):
        with pytest.raises(IllegalMoveError):
            board.push(Move.null())


def test_a_move_from_another_position_is_played_by_its_coordinates():
    of_rook, board = ChessBoard("k7/8/8/8/8/8/7K/4R3 w").parse_move("e1g1"), ChessBoard("k7/8/8/8/8/8/8/4K2R w K")
    assert of_rook == board.parse_move("O-O")
    assert hash(of_rook) == hash(board.parse_move("O-O"))
    board.push(of_rook)
    assert board.fen() == "k7/8/8/8/8/8/8/5RK1 b - - 1 1"
    assert ChessBoard("7k/8/8/8/8/8/8/R3K3 w").parse_move("a1a2") != XiangqiBoard(
        "3k5/9/9/9/9/9/9/9/R8/4K4 w"
    ).parse_move("a1a2")


def test_every_code_is_a_move_or_refused(game):
    board, known = BOARDS[game](), 0
    for code in range(1 << 16):
        with suppress(InvalidMoveError):
            assert board.move(code).code == code
            known += 1
    assert 2000 < known < 4000
    assert [board.move(np.uint16(move.code)) for move in board.legal_moves] == board.legal_moves
    for code in (-1, 1 << 16, "1", None):
        with pytest.raises(FastgenError, match="a move code"):
            board.move(code)


def test_the_documented_codes():
    board = ChessBoard("4k3/P7/8/3pP3/8/8/7P/4K2R w K d6")
    codes = {
        "h3": 15 | 23 << 6,
        "h4": 15 | 31 << 6 | 1 << 12,
        "exd6": 36 | 43 << 6 | 2 << 12,
        "O-O": 4 | 7 << 6 | 3 << 12,
    }
    codes |= {f"a8{letter}": 48 | 56 << 6 | flag << 12 for letter, flag in zip("BRQN", (9, 10, 11, 13), strict=True)}
    assert {text: board.parse_move(text).code for text in codes} == codes
    assert XiangqiBoard().parse_move("h2e2").code == 25 | 22 << 7


def test_a_move_tells_its_parts_and_cannot_be_changed_or_made():
    move = ChessBoard("4k3/P7/8/8/8/8/8/4K3 w").parse_move("a8N")
    assert move.from_square == 48
    assert move.to_square == 56
    assert move.promotion == fastgen.PieceType.KNIGHT
    assert str(move) == "a7a8n"
    with pytest.raises(AttributeError):
        move.code = 1
    with pytest.raises(FastgenError, match="comes from a board"):
        Move(12, 28)


def test_a_game_of_100_000_plies(game):
    board = BOARDS[game]()
    moves = board_after(game, THERE_AND_BACK[game]).move_stack * 25_000
    for move in moves:
        board.push(move)
    assert board.move_stack == moves
    assert board.halfmove_clock == 100_000
    assert board.fullmove_number == 50_001
    assert board.is_repetition(25_001)
    assert board.outcome().reason == {"chess": "seventyfive_moves", "xiangqi": "repetition"}[game]
    assert state(pickle.loads(pickle.dumps(board))) == state(board)
    assert [board.pop() for _ in moves] == moves[::-1]
    assert board == BOARDS[game]()


class Annotated(ChessBoard):
    def push(self, move):
        super().push(move)
        self.notes.append(str(move))


@pytest.mark.parametrize(
    "clone", [copy.copy, copy.deepcopy, lambda board: board.copy(), lambda board: pickle.loads(pickle.dumps(board))]
)
def test_copies_are_whole_and_independent(game, clone):
    board = BOARDS[game]() if game == "xiangqi" else ChessBoard.from_chess960_pos(7)
    list(random_plies(board, 1, 40))
    before, twin = state(board), clone(board)
    assert type(twin) is type(board)
    assert repr(twin) == repr(board)
    assert state(twin) == before
    while twin.move_stack:
        twin.pop()
    assert twin == board.root()
    assert state(board) == before


def test_a_subclass_keeps_its_methods_and_attributes():
    board = Annotated()
    board.notes = []
    board.push("e4")
    for twin in (copy.deepcopy(board), pickle.loads(pickle.dumps(board))):
        twin.push("e5")
        assert type(twin) is Annotated
        assert twin.notes == ["e4", "e5"]
        assert board.notes == ["e4"]


def test_a_pinned_capturer_counts_in_the_key_but_not_in_equality():
    board, plain = ChessBoard(PINNED_CAPTURER), ChessBoard(PINNED_CAPTURER.replace("d6", "-"))
    assert board == plain
    assert plain.key != board.key == pickle.loads(pickle.dumps(board)).key == board.copy(stack=False).key


def test_equality_counts_the_clocks_and_not_the_history():
    assert board_after("chess", "Nf3 Nf6 Nc3") == board_after("chess", "Nc3 Nf6 Nf3")
    assert board_after("chess", THERE_AND_BACK["chess"]) != ChessBoard()
    assert ChessBoard() not in (XiangqiBoard(), ChessBoard().fen(), None)
    with pytest.raises(TypeError, match="unhashable"):
        hash(ChessBoard())


def test_pickles_of_format_1_open():
    chess, xiangqi, move, side, piece, outcome, squares = pickle.loads(
        (Path(__file__).parent.parent / "data" / "boards_v1.pickle").read_bytes()
    )
    assert chess.chess960
    assert chess.fen() == "2kr2r1/p7/8/8/8/8/P5P1/R4RK1 b - - 3 2"
    assert len(chess.move_stack) == 3
    assert repr(xiangqi) == repr(board_after("xiangqi", "C2=5", no_capture_limit=100))
    assert xiangqi.pop().uci() == "h2e2"
    assert move.uci() == "b1g1"
    assert side == fastgen.Side.BLACK
    assert piece.symbol() == "k"
    assert outcome.result == "1-0"
    assert list(squares) == [0, 89]


def test_a_pickle_from_a_later_release_says_so():
    with pytest.raises(FastgenError, match=r"format 2.*upgrade"):
        ChessBoard().__setstate__({"version": 2})


def test_a_board_without_its_state_raises(game):
    board, move = object.__new__(BOARDS[game]), BOARDS[game]().legal_moves[0]
    for junk in (None, b"x" * 9999, bytearray(3)):
        for use in (
            lambda: board.legal_moves,
            lambda: board.push(move),
            board.pop,
            board.is_check,
            board.fen,
            board.copy,
        ):
            with pytest.raises(FastgenError, match="not initialised"):
                use()
        board._state = junk
    with pytest.raises(TypeError):
        BOARDS[game].push(object(), move)


def test_no_references_leak_in_a_million_calls(game):
    board = BOARDS[game]()
    move, stranger = board.legal_moves[0], object()

    def exercise(rounds):
        for _ in range(rounds):
            board.push(board.legal_moves[0])
            assert board.key + board.occupied_co[0] > len(board.legal_captures)
            board.pop()
        for _ in range(rounds // 100):
            for fail in (board.pop, lambda: board.push(stranger)):
                with suppress(FastgenError):
                    fail()
            board.push(Move.null())
            board.pop()
        gc.collect()
        return [
            sys.getrefcount(thing) for thing in (move, stranger, board, board._state, Move.null())
        ], sys.getrefcount(None)

    counts, nones = exercise(1000)
    blocks = sys.getallocatedblocks()
    later_counts, later_nones = exercise(200_000)
    assert later_counts == counts
    assert abs(later_nones - nones) < 500
    assert sys.getallocatedblocks() - blocks < 500


def test_threads_that_share_a_board_leave_it_a_legal_game(game):
    board, interval = BOARDS[game](), sys.getswitchinterval()

    def meddle(seed):
        rng = random.Random(seed)
        for _ in range(5000):
            with suppress(FastgenError):
                board.push(rng.choice(board.legal_moves or ["--"])) if rng.random() < 0.7 else board.pop()
                board.fen()

    threads = [threading.Thread(target=meddle, args=(seed,)) for seed in range(4)]
    sys.setswitchinterval(1e-6)
    try:
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
    finally:
        sys.setswitchinterval(interval)
    assert board.move_stack
    assert state(board_after(game, board.move_stack)) == state(board)


def test_a_move_travels_as_dask_sends_it(game):
    cloudpickle, move = pytest.importorskip("cloudpickle"), BOARDS[game]().legal_moves[0]
    assert pickle.loads(cloudpickle.dumps(move)) == move
    assert b"fastgen.board" not in pickle.dumps(move)


def test_a_board_takes_a_pasted_line_as_the_commands_do():
    board = ChessBoard("startpos moves 1.e4, a6 2. e5 d5 3. exd6 e.p. 1-0")
    assert [move.uci() for move in board.move_stack] == ["e2e4", "a7a6", "e4e5", "d7d5", "e5d6"]
