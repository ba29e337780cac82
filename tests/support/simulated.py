"""Run as a program, under the simulator or on a card: compare the GPU's counts with the CPU's, in tiny chunks."""

import gc
import sys
from collections import Counter

import numpy as np

import fastgen
from fastgen.board.position import Position
from fastgen.counting.gpu import card, levels
from fastgen.counting.units import WorkUnits, as_ints
from tests.support.memoised import deep_case
from tests.support.random_positions import random_positions

gc.set_threshold(100_000)  # as in conftest.py

game, launches, run = sys.argv[1], Counter(), card.Card.run


def counted_run(self, step, plan, field, most, arguments):
    size = int(plan.copy_to_host()[field])
    launches[step.__name__] += size > 0
    launches[f"{step.__name__} positions"] += size
    if size:  # an empty launch is slow on the simulator
        run(self, step, plan, field, most, arguments)


def counted_wait(level):
    launches["waits"] += 1
    return is_counted(level)


is_counted, levels._Level.is_counted, card.Card.run = levels._Level.is_counted, counted_wait, counted_run
fens = [position.exact_fen() for position in random_positions(game, 80)]
positions = fastgen.Positions.from_fens(["x", *fens], chess960=game == "chess", errors="flag")
assert np.array_equal(positions.count_moves(device="cuda"), positions.count_moves())
assert positions[:0].perft(3, device="cuda").size == 0
for depth in (0, 2, 3):
    assert np.array_equal(positions.perft(depth, device="cuda"), positions.perft(depth))

fen, depth, nodes = deep_case(game)
assert fastgen.perft(fen, depth, device="cuda", hash_mb=1) == nodes
depth = 10 if game == "chess" else depth  # chess has too many positions for the simulator, and the limbs are the same
(batch,) = levels.count_on_gpu(WorkUnits.whole(Position.from_fen(fen), depth), merge=True)
assert as_ints(batch.counts).tolist() == [[fastgen.perft(fen, depth)]]

root, leaves = Position.from_fen(None if game == "chess" else "3k5/4a4/9/9/2p6/6N2/9/4C4/9/4K4 b"), []
for hash_mb in (0, 1):
    launches.clear()
    assert fastgen.divide(root.fen(), 5, device="cuda", hash_mb=hash_mb) == fastgen.divide(root.fen(), 5)
    assert launches["waits"] == launches["count_two_plies"], launches  # and not one for each level
    leaves.append(launches["count_two_plies positions"])
assert leaves[1] < leaves[0]

root, card.Card.free_bytes = Position.from_fen(game=game), lambda self: 2_000_000
levels.LARGEST_CHUNK, depth = (600, 5) if game == "chess" else (150, 4)
for hash_mb in (0, 1):
    launches.clear()
    (batch,) = levels.count_on_gpu(WorkUnits.whole(root, depth), merge=bool(hash_mb))
    assert as_ints(batch.counts).tolist() == [[fastgen.perft(root.fen(), depth)]]
    assert launches["write_children"] > 2 * depth, launches
card.Card.free_bytes = lambda self: 1000
try:
    fastgen.perft(root.fen(), 3, device="cuda")
except fastgen.FastgenError as error:
    print(error)
