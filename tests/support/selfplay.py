import numpy as np

from fastgen import Positions
from tests.support.random_positions import random_positions

ENCODINGS = {"chess": "lc0", "xiangqi": "px0"}


def some_positions(game, number=300):
    fens = [position.exact_fen() for position in random_positions(game, number)]
    return Positions.from_fens(fens, chess960=game == "chess")


def random_actions(games, rng):
    indices, offsets = games.indices()
    return indices[rng.integers(offsets[:-1], offsets[1:])]


def wrong_buffers(right):
    """Each with a word of its error."""
    read_only = right.copy()
    read_only.flags.writeable = False
    yield read_only, "read-only"
    yield right[1:].copy(), "shape"
    yield right[None].copy(), "shape"
    yield right.astype(np.complex64), "dtype"
    yield np.repeat(right, 2, axis=0)[::2], "contiguous"
    yield right.tolist(), "NumPy array"
    if right.itemsize > 1:
        yield right.astype(right.dtype.newbyteorder()), "dtype"
        yield np.zeros(right.nbytes + 1, np.uint8)[1:].view(right.dtype).reshape(right.shape), "aligned"
