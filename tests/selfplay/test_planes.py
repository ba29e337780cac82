import numpy as np
import pytest

from fastgen import ArgumentError, Positions, Side
from tests.support.selfplay import some_positions, wrong_buffers


def expected_planes(board, side, flip):
    is_chess, viewer = board.game == "chess", board.turn if side is None else side
    order, files, ranks = ("pnbrqk", 8, 8) if is_chess else ("kabnrcp", 9, 10)
    planes = np.zeros((18 if is_chess else 15, ranks * files))
    for square, piece in board.piece_map().items():
        planes[order.index(piece.symbol().lower()) + len(order) * (piece.color != viewer), square] = 1
    if is_chess:
        for plane, whose in ((12, viewer), (14, not viewer)):
            planes[plane] = board.has_kingside_castling_rights(whose)
            planes[plane + 1] = board.has_queenside_castling_rights(whose)
        planes[16, [move.to_square for move in board.legal_moves if board.is_en_passant(move)]] = 1
    planes[-1] = board.turn
    planes = planes.reshape(-1, ranks, files)
    return planes if viewer or not flip else np.flip(planes, 1 if flip == "mirror" else (1, 2))


@pytest.mark.parametrize("side", [None, Side.WHITE, Side.BLACK])
@pytest.mark.parametrize("flip", [None, "mirror", "rotate"])
def test_planes_show_the_board(game, side, flip):
    positions = some_positions(game)
    expected = np.stack([expected_planes(board, side, flip) for board in positions])
    assert expected.any(axis=(0, 2, 3)).all()
    assert np.array_equal(positions.planes(side, flip=flip), expected)
    assert np.array_equal(positions.planes(side, flip=flip, channels_last=True), expected.transpose(0, 2, 3, 1))
    assert np.array_equal(positions.planes(side, flip=flip, state=False), expected[:, : 12 if game == "chess" else 14])


@pytest.mark.parametrize("dtype", [bool, np.uint8, np.int8, np.int64, np.float16, np.float32, np.float64])
def test_dtypes_buffers_and_threads(game, dtype):
    positions = some_positions(game)[np.arange(2500) % 300]
    plain = positions.planes(threads=1)
    out = np.full(plain.shape, 7, dtype)
    assert positions.planes(out=out, threads=2) is out
    assert np.array_equal(out, plain)
    assert plain.dtype == np.float32
    assert positions.planes(dtype=dtype).dtype == dtype


def test_bad_rows_and_bad_arguments():
    positions = Positions.from_fens(["x", "7k/8/8/8/8/8/8/K7 b"], errors="flag")
    assert positions.planes().sum(axis=(1, 2, 3)).tolist() == [0, 2]
    assert positions[:0].planes().shape == ((0, 18, 8, 8))
    for wrong, cause in wrong_buffers(positions.planes()):
        with pytest.raises(ArgumentError, match=cause):
            positions.planes(out=wrong)
    for options in (
        {"dtype": object},
        {"dtype": "nonsense"},
        {"dtype": bool, "out": positions.planes()},
        {"flip": "sideways"},
        {"side": "white"},
        {"channels_last": "no"},
    ):
        with pytest.raises(ArgumentError, match=next(iter(options))):
            positions.planes(**options)
