import pickle
import re
from itertools import product

import numpy as np
import pytest

from fastgen import ArgumentError, ChessBoard, Encoding, IllegalMoveError, Positions, XiangqiBoard
from tests.support.selfplay import ENCODINGS, some_positions, wrong_buffers

SIZES = {"lc0": 1858, "pgx": 4672, "pettingzoo": 4672, "px0": 2062, "openspiel-xiangqi": 8100}
CHESS_FEN = "n7/1P6/8/2k5/8/8/4P3/R3K1NR w KQ - 0 1"
CHESS_VECTORS = {
    "pgx": [2426, 3572, 2367, 2364, 1038, 1028, 1024],
    "pettingzoo": [2421, 3563, 2350, 2345, 1026, 1089, 1088],
    "lc0": [322, 159, 103, 97, 1801, 1428, 1799],
}


def mirrored(fen):
    placement, _, rights, *_ = fen.split()
    return f"{'/'.join(reversed(placement.swapcase().split('/')))} b {rights.swapcase()}"


@pytest.mark.parametrize("name", CHESS_VECTORS)
def test_the_chess_vectors_for_both_sides(name):
    encoding = Encoding(name)
    moves = ["e2e4", "g1f3", "e1g1", "e1c1", "b7b8q", "b7b8n", "b7a8r"]
    for move, index in zip(moves, CHESS_VECTORS[name], strict=True):
        fen = CHESS_FEN.replace("K1NR", "K2R" if move == "e1g1" else "K1NR")
        for board, text in (
            (ChessBoard(fen), move),
            (ChessBoard(mirrored(fen)), move.translate(str.maketrans("12345678", "87654321"))),
        ):
            assert encoding.index(board, text) == index
            assert encoding.move(board, index).uci() == text


def labels_2086(by_file):
    """The published order of icyChessZero, or else of ChineseChess-AlphaZero, but for the order of the last 48."""
    jumps = [(-2, -1), (-1, -2), (-2, 1), (1, -2), (2, -1), (-1, 2), (2, 1), (1, 2)]
    points, labels = sorted(product(range(9), range(10)), key=lambda point: point[:: 1 if by_file else -1]), []
    for x, y in points:
        targets = [(file, y) for file in range(9)] + [(x, rank) for rank in range(10)]
        targets += [(x + jump[not by_file], y + jump[by_file]) for jump in jumps]
        labels += [f"{chr(97 + x)}{y}{chr(97 + f)}{r}" for f, r in targets if (f, r) in points and (f, r) != (x, y)]
    tail = sorted(set(Encoding("px0").labels) - set(labels))
    return labels + tail + [move.translate(str.maketrans("01234", "98765")) for move in tail]


def test_the_xiangqi_vectors_for_both_sides():
    red, black = XiangqiBoard(), XiangqiBoard(XiangqiBoard().fen().replace(" w ", " b "))
    for encoding, size, indices, replies in (
        (Encoding("px0"), 2062, [1681, 218], ["h7e7", "b9c7"]),
        (Encoding.from_labels(labels_2086(True), flip="mirror"), 2086, [1659, 223], ["h7e7", "b9c7"]),
        (Encoding.from_labels(labels_2086(False), flip="rotate"), 2086, [553, 37], ["b7e7", "h9g7"]),
    ):
        assert len(encoding) == size
        assert encoding.game == "xiangqi"
        assert [encoding.index(red, move) for move in ("h2e2", "b0c2")] == indices
        assert [encoding.move(black, index).uci() for index in indices] == replies
    openspiel = Encoding("openspiel-xiangqi")
    assert [openspiel.index(red, move) for move in ("h2e2", "b0c2")] == [6367, 7445]
    assert openspiel.index(black, "a9a8") == 9


@pytest.mark.parametrize("name", SIZES)
def test_every_form_agrees_and_is_one_to_one(name):
    encoding = pickle.loads(pickle.dumps(Encoding(name)))
    positions = some_positions(encoding.game)
    positions = np.concatenate(
        [positions, Positions.from_fens([CHESS_FEN, mirrored(CHESS_FEN)])][: 1 + (name in CHESS_VECTORS)]
    )
    mask, (indices, offsets) = encoding.mask(positions), encoding.indices(positions)
    assert mask.shape == ((len(positions), SIZES[name]))
    assert mask.dtype == bool
    assert indices.dtype == np.int32
    assert mask.sum(axis=1).tolist() == positions.count_moves().tolist()
    assert indices.tolist() == [encoding.index(board, move) for board in positions for move in board.legal_moves]
    rows = np.repeat(np.arange(len(positions)), np.diff(offsets))
    assert mask[rows, indices].all()
    for uci in (False, True):
        moves = positions.legal_moves(uci=uci)[0]
        assert encoding.decode(positions[rows], indices, uci=uci).tolist() == moves.tolist()
        assert encoding.encode(positions[rows], moves).tolist() == indices.tolist()


def test_chess960_castles_onto_the_rook():
    board, pgx = ChessBoard("4k3/8/8/8/8/8/8/5K1R w H", chess960=True), Encoding("pgx")
    assert [pgx.labels[pgx.index(board, move)] for move in ("O-O", "Kg1")] == ["f1h1", "f1g1"]


def test_threads_and_buffers(game):
    encoding, positions = Encoding(ENCODINGS[game]), some_positions(game)[np.arange(5000) % 300]
    positions = positions[positions.count_moves() > 0]
    mask, (indices, offsets) = encoding.mask(positions, threads=1), encoding.indices(positions, threads=1)
    out = np.ones_like(mask)
    assert encoding.mask(positions, out=out, threads=3) is out
    assert np.array_equal(out, mask)
    for dtype in (np.int16, np.int32, np.int64):
        pair = np.full(len(indices) + 5, -7, dtype), np.empty_like(offsets)
        filled = encoding.indices(positions, out=pair, threads=3)
        assert np.shares_memory(filled[0], pair[0])
        assert filled[1] is pair[1]
        assert filled[0].tolist() == indices.tolist()
        assert pair[1].tolist() == offsets.tolist()
        assert pair[0][-5:].tolist() == [-7] * 5
    first, codes = indices[offsets[:-1]].astype(np.int64), positions.legal_moves()[0][offsets[:-1]]
    for right, call in (
        (mask, lambda out: encoding.mask(positions, out=out)),
        (indices, lambda out: encoding.indices(positions, out=(out, offsets.copy()))[0]),
        (offsets, lambda out: encoding.indices(positions, out=(indices.copy(), out))[1]),
        (first, lambda out: encoding.encode(positions, codes, out=out)),
        (codes, lambda out: encoding.decode(positions, first, out=out)),
    ):
        call(out := np.zeros_like(right))
        assert np.array_equal(out, right)
        for wrong, cause in wrong_buffers(right):
            with pytest.raises(ArgumentError, match=cause):
                call(wrong)
    shared = np.zeros(len(indices), np.int64)
    with pytest.raises(ArgumentError, match="share memory"):
        encoding.indices(positions, out=(shared, shared[: len(offsets)]))


def test_rows_that_are_bad_or_absent():
    lc0, positions = Encoding("lc0"), Positions.from_fens(["x", ChessBoard().fen()], errors="flag")
    assert lc0.mask(positions).sum(axis=1).tolist() == [0, 20]
    assert lc0.indices(positions)[1].tolist() == [0, 0, 20]
    assert lc0.encode(positions, ["e4", "e4"]).tolist() == lc0.encode(positions, [1 << 20, 5900]).tolist() == [-1, 322]
    assert lc0.decode(positions, [-1, 322], uci=True).tolist() == [None, "e2e4"]
    none = positions[:0]
    assert lc0.mask(none).shape == ((0, 1858))
    assert lc0.indices(none)[1].tolist() == [0]
    assert lc0.encode(none, []).size == lc0.decode(none, []).size == 0


def test_what_is_illegal_or_has_no_label_is_named():
    lc0, positions = Encoding("lc0"), Positions.from_fens([ChessBoard().fen()] * 2)
    for index in (0, -1, 1858, 322 + (1 << 16), 322 + (1 << 32)):
        with pytest.raises(IllegalMoveError, match=f"row 1: index {index} "):
            lc0.decode(positions, [322, index])
    with pytest.raises(IllegalMoveError, match="row 1"):
        lc0.encode(positions, ["e4", "e5"])
    with pytest.raises(IllegalMoveError, match="a1b1"):
        lc0.move(ChessBoard(), 0)
    few = pickle.loads(pickle.dumps(Encoding.from_labels([None, "E2-E4"])))
    assert few.labels == ((None, "e2e4"))
    assert few.decode(positions, [1, 1], uci=True).tolist() == ["e2e4"] * 2
    for call in (
        few.mask,
        few.indices,
        lambda rows: few.encode(rows, ["d4", "d4"]),
        lambda rows: lc0.encode(rows, [0, 0]),
    ):
        with pytest.raises(ArgumentError, match=r"row 0: .* no label for"):
            call(positions)
    with pytest.raises(IllegalMoveError, match="index -1"):
        few.decode(positions, [1, -1])
    with pytest.raises(ArgumentError, match="is for xiangqi, not for chess"):
        Encoding("px0").mask(positions)


@pytest.mark.parametrize(
    ("labels", "options", "cause"),
    [
        ("e2e4", {}, "a list of moves"),
        ({"e2e4"}, {}, "in the order"),
        ([], {}, "from 1 to"),
        (["e2e4", "e2-e4"], {}, "labels 0 and 1"),
        (["e2e4", 7], {}, "label 1 is 7"),
        (["e2e4", "d7d8q", "i0i1"], {}, "no chess move"),
        (["e7e8q"], {"game": "xiangqi"}, "no xiangqi move"),
        (["e2e4"], {"flip": True}, "flip must be"),
        (["e2e4", *[None] * 40000], {}, "32,767"),
    ],
)
def test_bad_labels(labels, options, cause):
    with pytest.raises(ArgumentError, match=re.escape(cause)):
        Encoding.from_labels(labels, **options)


def test_an_ambiguous_name_is_refused():
    with pytest.raises(ArgumentError, match="'pgx', 'pettingzoo'"):
        Encoding("alphazero")


def test_encodings_that_number_moves_alike_are_equal():
    lc0 = Encoding("lc0")
    again = Encoding.from_labels(lc0.labels, flip=lc0.flip, king_takes_rook=lc0.king_takes_rook)
    assert len({lc0, again, Encoding("LC0")}) == 1
    assert lc0 not in (Encoding.from_labels(lc0.labels, flip=lc0.flip), Encoding("pgx"), "lc0")
