"""Run as a program on a cold cache: compile perft without running it, and describe the result as JSON."""

import json
import operator
import re

import numpy as np
from numba import typeof, types
from numba.core import event

from fastgen.board.position import _read_fen, _write_fen
from fastgen.compiler import BACKEND
from fastgen.counting.local import scalar_space, vector_space
from fastgen.kernels.counting.walks import walk
from fastgen.spec.games import GAMES

SIGN_MATTERS = operator.add, operator.sub, operator.mul, operator.rshift, operator.eq, operator.ne, operator.lt


def compiled(function, *arguments):
    signature = tuple(map(typeof, arguments))
    function.compile(signature)
    return function.inspect_asm(signature)


def instructions(game):
    records, integers, text = np.zeros(1, game.dtype), np.zeros(1, np.int64), np.zeros(1, np.uint8)
    assembly = compiled(_read_fen, records, text, False) + compiled(_write_fen, records, text)
    for space in (vector_space(game, 1), scalar_space(game, 1)):
        assembly += compiled(walk, space, records[0], 1, integers, integers)
    found = re.findall(r"^\t([a-z]\w+)(.*)", assembly, re.MULTILINE)
    return sorted({f"{name} zmm" if "zmm" in operands else name for name, operands in found})


def unsafe_operations(annotation):
    """Floats anywhere, and arithmetic on a bare uint64, which numba may turn signed."""
    yield from (name for name, kind in annotation.typemap.items() if isinstance(kind, types.Float))
    for expression, signature in annotation.calltypes.items():
        is_bare = signature is not None and all(isinstance(kind, types.Integer) for kind in signature.args)
        if is_bare and vars(expression).get("_kws", {}).get("fn") in SIGN_MATTERS:
            operands = annotation.typemap[expression.lhs.name], annotation.typemap[expression.rhs.name]
            if types.uint64 in operands and operands[0] != operands[1]:
                yield str(expression.loc.short())


if __name__ == "__main__":
    with event.install_recorder("numba:compile") as recorder:
        report = {name: instructions(game) for name, game in GAMES.items()}
    functions = {event.data["dispatcher"] for _, event in recorder.buffer}
    ours = [function for function in functions if function.py_func.__module__.startswith("fastgen.")]
    annotations = [result.type_annotation for function in ours for result in function.overloads.values()]
    unsafe = [found for annotation in annotations for found in unsafe_operations(annotation)]
    print(json.dumps({**report, "backend": BACKEND, "functions": len(ours), "unsafe_operations": unsafe}))
