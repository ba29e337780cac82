"""Following a random sample of each ply, from which a perft can be estimated."""

from fastgen.compiler import Bitboard, kernel, signed
from fastgen.kernels.counting.identity import stir
from fastgen.kernels.rules import legal_moves, play
from fastgen.spec.arrays import Floats, Integers, Moves, Records


@kernel
def sample_plies(positions: Records, seed: int, moves: Moves, ends: Integers, growth: Floats) -> None:
    most, state = len(ends), Bitboard(seed)
    parents, children, size = positions[1 : most + 1], positions[most + 1 :], 1
    parents[0] = positions[0]
    growth.fill(0)
    for ply in range(len(growth)):
        listed = 0
        for index in range(size):
            ends[index] = listed = listed + legal_moves(parents[index], moves[listed:])
        growth[ply] = listed / size
        if not listed or ply == len(growth) - 1:
            return
        # Moves at equal distances, from a random start: each is as likely as any other to be among them.
        size, state, parent = min(listed, most), stir(stir(state, ply), seed), 0
        start = signed(state >> 1) % listed
        for index in range(size):
            chosen = (start + index * listed) // size
            while ends[parent] <= chosen:
                parent += 1
            play(parents[parent], moves[chosen], children[index])
        parents, children = children, parents
