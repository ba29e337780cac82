"""Arrays for learning, against boards and planes."""

import numpy as np
import pytest

from fastgen import Positions
from tests.positions.test_questions import sample, small_blocks  # noqa: F401
from tests.support.boards import BOARDS


def with_bad_row(game):
    parts = Positions.from_boards(sample(game)), Positions.from_fens([None], game=game, errors="flag")
    return Positions.concatenate(parts)


def test_bitboards(game):
    letters, found = "PNBRQK" if game == "chess" else "KABNRCP", with_bad_row(game).bitboards()
    assert found.dtype == np.uint64
    assert found.shape[1:] == ((12,) if game == "chess" else (14, 2))
    assert not found[-1].any()
    for board, row in zip(sample(game), found[:-1], strict=True):
        expected = dict.fromkeys(letters + letters.lower(), 0)
        for square, piece in board.piece_map().items():
            expected[piece.symbol()] |= 1 << square
        assert [int.from_bytes(mask.tobytes(), "little") for mask in row] == list(expected.values())


@pytest.mark.parametrize("side", [None, True, False])
@pytest.mark.parametrize("flip", ["mirror", "rotate", None])
def test_features_are_the_ones_of_the_planes(game, side, flip):
    positions = with_bad_row(game)
    indices, offsets = positions.features(side, flip=flip)
    rows, expected = positions.planes(side, flip=flip, state=False).reshape(len(positions), -1).nonzero()
    assert indices.tolist() == expected.tolist()
    assert offsets.tolist() == rows.searchsorted(range(len(positions) + 1)).tolist()


def test_mirror(game):
    positions = with_bad_row(game)
    mirrored, expected = positions.mirror(), Positions.from_boards([board.mirror() for board in sample(game)])
    assert mirrored.fens().tolist() == [*expected.fens(), None]
    assert mirrored[:-1].keys().tolist() == expected.keys().tolist()
    assert np.asarray(mirrored.mirror()).tobytes() == np.asarray(positions).tobytes()


def test_distinct_with_its_inverse(game):
    positions = with_bad_row(game)
    positions = positions[np.random.default_rng(0).integers(len(positions), size=200_000)]
    distinct, counts, inverse = positions.distinct(inverse=True)
    assert np.array_equal(distinct[inverse].keys(), positions.keys())
    assert np.array_equal(np.bincount(inverse), counts)
    assert np.array_equal(positions.distinct()[1], counts)


def test_no_rows(game):
    none = Positions.from_boards([BOARDS[game]()])[:0]
    assert [len(each) for each in (none.bitboards(), *none.features(), none.mirror())] == [0, 0, 1, 0]
    assert [len(each) for each in none.distinct(inverse=True)] == [0, 0, 0]
