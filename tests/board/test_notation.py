"""Reading and writing moves."""

import pickle
import random

import pytest

from fastgen import AmbiguousMoveError, ChessBoard, FastgenError, IllegalMoveError, InvalidMoveError, XiangqiBoard
from tests.support.boards import BOARDS
from tests.support.cases import cases
from tests.support.random_positions import random_positions

CASTLING = "r3k2r/8/8/8/8/8/8/R3K2R w KQkq"
B_PAWN_OR_BISHOP = "4k3/8/8/8/8/2n5/1P1B4/4K3 w"
PROMOTING = "3r4/4P3/8/8/8/8/k7/4K3 w"
STACKS = [
    "3k5/9/4P4/4P4/4P4/9/P8/9/9/4K4 w",
    "3k5/2P6/2P6/2P6/2P6/2P6/9/9/9/4K4 w",
    "4k4/9/9/9/9/3p5/1p1p1p3/5p3/9/3K5 b",
    "3k5/2P6/6P2/2P6/2P3P2/9/9/9/9/4K4 w",
]


def board_of(name, case):
    return BOARDS[name](case["fen"], **({"chess960": True} if case.get("chess960") else {}))


@pytest.mark.parametrize(("name", "case"), cases("moves"))
def test_known_move_lists(name, case):
    assert sorted(move.uci() for move in board_of(name, case).legal_moves) == sorted(case["moves"])


@pytest.mark.parametrize(("name", "case"), cases("parse"))
def test_known_readings(name, case):
    board = board_of(name, case)
    if case["move"] is None:
        with pytest.raises((InvalidMoveError, IllegalMoveError, AmbiguousMoveError)):
            board.parse_move(case["text"])
    else:
        assert board.parse_move(case["text"]).uci() == case["move"]


@pytest.mark.parametrize(("name", "case"), cases("san") + cases("write"))
def test_known_writings(name, case):
    board, notations = board_of(name, case), ["san"] if name == "chess" else ["wxf", "chinese"]
    assert [getattr(board, notation)(case["move"]) for notation in notations] == [case[each] for each in notations]


def spellings(board, move):
    if board.game == "chess":
        return [
            str(move),
            str(move).upper(),
            *(write(move, figurine=flag) for write in (board.san, board.lan) for flag in (False, True)),
        ]
    wxf = board.wxf(move)
    return [str(move), wxf, wxf.lower().replace("=", "."), board.chinese(move), board.chinese(move, traditional=True)]


def test_every_spelling_of_every_move_is_read_back(game):
    boards = [
        BOARDS[game](each.fen(), **({"chess960": True} if each.chess960 else {}))
        for each in random_positions(game, 250)
    ]
    for board in boards + [XiangqiBoard(fen) for fen in STACKS] * (game == "xiangqi"):
        for move in board.legal_moves:
            assert {board.parse_move(text) for text in spellings(board, move)} == {move}, (board.fen(), move)


@pytest.mark.parametrize(
    ("fen", "text", "move"),
    [
        (None, "nf3", "g1f3"),
        (None, "NF3", "g1f3"),
        (None, "B1C3", "b1c3"),
        (None, "B4", "b2b4"),
        (None, "e2 e4", "e2e4"),
        (None, "Ng1\N{EN DASH}f3\N{DOUBLE EXCLAMATION MARK}", "g1f3"),
        (None, "♟\N{VARIATION SELECTOR-16}e4\n", "e2e4"),
        (None, "--", "0000"),
        (None, "Z0", "0000"),
        (B_PAWN_OR_BISHOP, "be3", "d2e3"),
        (B_PAWN_OR_BISHOP, "bc3", "b2c3"),
        (B_PAWN_OR_BISHOP, "♗c3", "d2c3"),
        (B_PAWN_OR_BISHOP.replace("1P1B4", "1P6"), "BXC3", "b2c3"),
        (B_PAWN_OR_BISHOP, "B:c3", "d2c3"),
        (B_PAWN_OR_BISHOP, "B\N{MULTIPLICATION SIGN}c3", "d2c3"),
        (B_PAWN_OR_BISHOP, "xc3", "b2c3"),
        (CASTLING, "OO", "e1g1"),
        (CASTLING, "Ke1-c1", "e1c1"),
        (PROMOTING, "ed8=q", "e7d8q"),
        ("4k3/8/8/8/8/8/8/5K1R w H", "f1g1", "f1g1"),
        ("4k3/8/8/8/8/8/8/5K1R w H", "O-O", "f1h1"),
        ("4k3/8/8/8/8/8/8/4K2R w H", "e1g1", "e1h1"),
    ],
)
def test_chess_as_people_type_it(fen, text, move):
    assert ChessBoard(fen).parse_move(text).uci() == move


@pytest.mark.parametrize(
    ("fen", "text", "move"),
    [
        (None, "".join(chr(ord(mark) + 0xFEE0) for mark in "C2=5"), "h2e2"),
        (None, " 炮 二 平 五！", "h2e2"),  # noqa: RUF001
        (None, "包2平5", "h2e2"),
        (None, "h2xh9", "h2h9"),
        (None, "C2=5!+", "h2e2"),
        (None, "\N{KANGXI RADICAL CART}\N{KANGXI RADICAL ONE}進一", "i0i1"),
        (None, "\N{CJK COMPATIBILITY IDEOGRAPH-F902}一進一", "i0i1"),
        (STACKS[3], "前兵七平八", "c8b8"),
        (None, "0000", "0000"),
        (STACKS[0], "三兵平四", "e5f5"),
        (STACKS[0], "35=4", "e5f5"),
        (STACKS[1], "前兵平六", "c8d8"),
        (STACKS[1], "Pd=6", "c5d5"),
        (STACKS[2], "１卒平５", "d3e3"),
    ],
)
def test_xiangqi_as_people_type_it(fen, text, move):
    assert XiangqiBoard(fen).parse_move(text).uci() == move


@pytest.mark.parametrize(
    ("name", "text"),
    [
        *(
            ("chess", text)
            for text in (
                "",
                "N",
                "Nf9",
                "Sf3",
                "e4e",
                "-e4",
                "O",
                "O-O-O-O",
                "1.e4",
                "e4\0",
                "\ud800e4",
                "e4😀",
                "NNf3",
            )
        ),
        *(
            ("xiangqi", text)
            for text in ("", "h3h10", "j0j1", "C0=5", "C2*5", "炮二平", "炮二平五五", "炮二相五", "Nf3", "6P=5")
        ),
        *(("chess", text) for text in ("炮二平五", "♗4", "♗2-♗4", "e4\ud800")),
        pytest.param("chess", "e" * 10**6, id="long"),
    ],
)
def test_malformed_text(name, text):
    with pytest.raises(InvalidMoveError, match=f"is not a {name} move such as"):
        BOARDS[name]().parse_move(text)


@pytest.mark.parametrize(
    ("fen", "text"),
    [
        (None, "e5"),
        (None, "O-O"),
        (None, "Bf3"),
        (CASTLING, "Kg1"),
        (CASTLING, "Kxh1"),
        (PROMOTING, "e8=K"),
        ("4k3/8/8/8/8/8/8/r3K3 w", "--"),
        ("4k3/8/8/8/8/2p5/KP5r/4B3 w", "bxc3"),
    ],
)
def test_illegal_text(fen, text):
    with pytest.raises(IllegalMoveError, match=r"is illegal in .*: the legal moves are"):
        ChessBoard(fen).parse_move(text)


@pytest.mark.parametrize(
    ("name", "fen", "text", "candidates"),
    [
        ("chess", "4k3/8/8/8/8/2N5/8/4K1N1 w", "Ne2", ["c3e2", "g1e2"]),
        ("chess", B_PAWN_OR_BISHOP, "BXC3", ["b2c3", "d2c3"]),
        ("chess", PROMOTING, "e7e8", ["e7e8b", "e7e8n", "e7e8q", "e7e8r"]),
        ("xiangqi", STACKS[0], "兵五平四", ["e5f5", "e6f6", "e7f7"]),
    ],
)
def test_ambiguous_text_lists_the_candidates(name, fen, text, candidates):
    with pytest.raises(AmbiguousMoveError, match=", ".join(candidates)) as caught:
        BOARDS[name](fen).parse_move(text)
    assert [move.uci() for move in pickle.loads(pickle.dumps(caught.value)).candidates] == candidates


@pytest.mark.parametrize(
    ("fen", "move", "wxf", "chinese"),
    [
        (STACKS[0], "e6d6", "25=6", "中兵平六"),
        (STACKS[0], "a3a4", "P9+1", "兵九進一"),
        (STACKS[1], "c5d5", "47=6", "四兵平六"),
        (STACKS[2], "f2e2", "16=5", "三卒平５"),
        (STACKS[3], "c5b5", "37=8", "五兵平八"),
        ("3k5/9/9/1R7/9/9/9/1R7/9/4K4 w", "b2b3", "R-+1", "後車進一"),
    ],
)
def test_stacked_pieces_are_written_by_their_place(fen, move, wxf, chinese):
    board = XiangqiBoard(fen)
    assert board.wxf(move) == wxf
    assert board.chinese(move, traditional=True) == chinese


def test_figurines_and_long_algebraic():
    board = ChessBoard("1n2k3/P7/8/8/8/8/8/4K1N1 w")
    assert [board.san("Nf3", figurine=True), board.lan("Nf3"), board.lan("ab8Q", figurine=True)] == [
        "♘f3",
        "Ng1-f3",
        "a7xb8=♕+",
    ]


def test_any_text_gives_a_legal_move_or_one_of_the_three_errors(game):
    rng, board, read = random.Random(1), BOARDS[game](), 0
    texts = [text for move in board.legal_moves for text in spellings(board, move)]
    alphabet = "".join(texts) + "\0\x7f\x80\xff\u07ff\uffff\U0001f600()/:ep."
    for _ in range(20_000):
        text = list(rng.choice(texts))
        for _ in range(rng.randrange(4)):
            text[(at := rng.randrange(len(text) + 1)) : at + rng.randrange(2)] = rng.choices(
                alphabet, k=rng.randrange(3)
            )
        try:
            move = board.parse_move("".join(text))
        except FastgenError:
            continue
        read += 1
        assert not move or move in board.legal_moves
    assert 5000 < read < 15_000
