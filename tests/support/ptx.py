"""Run as a program: compile each GPU kernel to PTX, for the very arguments that a count gives it, and describe it."""

import gc
import json
import re
import sys
from types import SimpleNamespace

import numpy as np

from fastgen.board.position import Position
from fastgen.counting.gpu import card, levels
from fastgen.counting.units import WorkUnits
from fastgen.kernels import rules

gc.set_threshold(100_000)  # as in conftest.py

card.load_cuda()
cuda = card.cuda
cuda.dispatcher.get_current_device = lambda: SimpleNamespace(compute_capability=(9, 0))  # there may be no card
REPORT = {}


def scalar_walk(parents, children, moves):
    i = cuda.grid(1)
    for index in range(rules.legal_moves(parents[i], moves[i])):
        rules.play(parents[i], moves[i, index], children[i])


def describe(name, kernel, *arguments):
    if name not in REPORT:
        ptx, _ = cuda.compile_ptx(kernel.py_func, tuple(map(kernel.typeof_pyval, arguments)), cc=(9, 0))
        constant_bytes = sum(map(int, re.findall(r"\.const .*\[(\d+)\]", ptx)))
        REPORT[name] = {"popc": ptx.count("popc"), "externals": ptx.count(".extern"), "constant_bytes": constant_bytes}
        REPORT[name]["ptx"] = ptx


class CompilingCard(card.Card):
    """Its arrays are numba-cuda's, but hold nothing: each reads as ones."""

    def __init__(self):
        super().__init__(is_simulated=True)

    def empty(self, shape, dtype):
        ones = np.ones(shape, dtype)
        array = cuda.devicearray.DeviceNDArray(shape, ones.strides, ones.dtype, gpu_data=SimpleNamespace())
        array.copy_to_host = lambda: ones
        return array

    def upload(self, array):
        return self.empty(array.shape, array.dtype)

    def run(self, step, plan, field, most, arguments):
        describe(step.__name__, card.kernel_for(step), plan, field, arguments)


if __name__ == "__main__":
    root, fake = Position.from_fen(game=sys.argv[1]), CompilingCard()
    levels.open_card = lambda: fake
    list(levels.count_on_gpu(WorkUnits.whole(root, 3), merge=True))
    records = fake.upload(root.records)
    describe("scalar_walk", cuda.jit(scalar_walk), records, records, fake.empty((1, 1), np.uint16))
    print(json.dumps(REPORT))
