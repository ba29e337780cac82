"""Perft as an engine would walk the tree: every move, the last ply's too, is listed and played."""

from fastgen.compiler import Bitboard, atomic_load, inline, keep_stores, local_array, unsigned
from fastgen.kernels.rules import legal_moves, play
from fastgen.spec.arrays import Integers, Moves
from fastgen.spec.counting import ScalarSpace
from fastgen.spec.records import Record


@inline
def _play_leaves(parent: Record, moves: Moves, size: int, leaf: Record) -> Bitboard:
    key_sum, copy = Bitboard(0), local_array(parent, 1)
    copy[0] = parent  # no store can change a local copy, so its fields stay in registers
    while size:
        size -= 1
        play(copy[0], moves[unsigned(size)], leaf)
        keep_stores()  # the next leaf overwrites this one, which would make it dead code
        key_sum += leaf.key
    return key_sum


@inline
def walk_each_move(space: ScalarSpace, root: Record, depth: int, stop: Integers, counts: Integers) -> None:
    positions, moves, unplayed, _ = space
    positions[depth] = root
    unplayed[depth] = legal_moves(root, moves[depth])
    nodes, plies, key_sum = 0, depth, Bitboard(space.key_sum[0])
    while plies <= depth and not atomic_load(stop):
        if plies == 1:
            key_sum += _play_leaves(positions[1], moves[1], unplayed[1], positions[0])
            nodes += unplayed[1]
            plies += 1
        elif unplayed[plies] == 0:
            plies += 1
        else:
            unplayed[plies] -= 1
            play(positions[plies], moves[plies, unplayed[plies]], positions[plies - 1])
            plies -= 1
            unplayed[plies] = legal_moves(positions[plies], moves[plies])
    space.key_sum[0], counts[0] = unsigned(key_sum), nodes
