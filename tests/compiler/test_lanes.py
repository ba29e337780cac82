import numpy as np

from fastgen.compiler import LANES, Bitboard, append, count, kernel, load, total


@kernel
def copy_chosen(source, filled, target):
    values, choices = load(source, 0, filled, (Bitboard(0), Bitboard(0)))
    return append(target, 1, (values, Bitboard(7)), choices), total(count(values) + 0), bool(choices)


def test_append_keeps_exactly_the_chosen_lanes_in_order():
    values = [2**63 + 2**lane for lane in range(LANES)]
    for choice in range(2**LANES):
        kept = [value for lane, value in enumerate(values) if choice >> lane & 1]
        source = np.array([values, [(choice >> lane & 1) << 40 for lane in range(LANES)]], np.uint64)
        target = np.zeros((2, LANES + 1), np.uint64)
        assert copy_chosen(source, LANES, target) == (1 + len(kept), 2 * LANES, bool(kept))
        assert target[:, : 1 + len(kept)].tolist() == [[0, *kept], [0] + [7] * len(kept)]


def test_load_clears_the_unused_lanes():
    for filled in range(LANES + 1):
        result = copy_chosen(np.ones((2, LANES), np.uint64), filled, np.zeros((2, LANES + 1), np.uint64))
        assert result == (1 + filled, filled, filled > 0)
