"""Run as a program: compile each game's generator, counter and forecast for a GPU, and print the PTX's size."""

import re
from importlib import import_module
from types import SimpleNamespace

import numpy as np
from numba import cuda, from_dtype, types

from fastgen import rules
from fastgen.board.game import GAMES
from fastgen.common.groups import PLAIN, Group
from fastgen.compiler import local_array, lowest_bit, total
from fastgen.rules import MAX_GROUPS

np.row_stack = np.vstack  # numba-cuda 0.30 looks for this alias, which NumPy 2.5 removed
cuda.dispatcher.get_current_device = lambda: SimpleNamespace(compute_capability=(9, 0))  # there may be no card
import_module("fastgen.compiler.cuda")


def scalar_walk(parents, children, moves, counts):
    i = cuda.grid(1)
    for index in range(rules.legal_moves(parents[i], moves[i])):
        rules.play(parents[i], moves[i, index], children[i])
        counts[i] += total(rules.count_moves(rules.view_of(children[i])))


def setwise_walk(parents, children, moves, counts):
    i = cuda.grid(1)
    view = rules.view_of(parents[i])
    groups, forecast = local_array(Group(0, PLAIN, view.us, view.us), MAX_GROUPS), rules.forecast_of(view)
    for index in range(rules.list_groups(view, groups)):
        foreseen, gain = rules.foresee(view, forecast, groups[index])
        counts[i] += total(gain + rules.count_moves(rules.child_view(view, groups[index], lowest_bit(foreseen))))


if __name__ == "__main__":
    for game in GAMES.values():
        records = types.Array(from_dtype(game.dtype), 1, "C")
        for walk in (scalar_walk, setwise_walk):
            ptx, _ = cuda.compile_ptx(walk, (records, records, types.uint16[:, ::1], types.int64[::1]), cc=(9, 0))
            constant_bytes = sum(map(int, re.findall(r"\.const .*\[(\d+)\]", ptx)))
            print(game.name, walk.__name__, ptx.count("popc"), ptx.count(".extern"), constant_bytes)
