"""numba-cuda, made ready for fastgen's kernels. Importing this raises ImportError where it is not installed."""

from importlib import import_module

import numpy as np

from fastgen.compiler.bitboard import WIDE, WORD, Bitboard, WideBitboard

# numba-cuda 0.30 looks for this alias, which NumPy 2.5 removed.
vars(np).setdefault("row_stack", np.vstack)

import_module("numba_cuda")  # without it, `numba.cuda` is an older target that numba itself carries
numba_cuda = import_module("numba.cuda")
IS_SIMULATED = bool(import_module("numba.cuda.core.config").ENABLE_CUDASIM)

if not IS_SIMULATED:
    # It has its own `typeof`, which would take a bitboard for an int.
    _typeof = import_module("numba.cuda.typing.typeof").typeof_impl
    _typeof.register(Bitboard, lambda *_: WORD)
    _typeof.register(WideBitboard, lambda *_: WIDE)
