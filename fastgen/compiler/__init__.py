"""Everything that touches the internals of numba or LLVM. Kernels import from here, or from `native`."""

from fastgen.compiler import internals as internals  # first, as it checks for all that the others import
from fastgen.compiler.bitboard import AnyMask, Bitboard, Mask, WideBitboard, wordwise
from fastgen.compiler.bits import (
    count,
    flip,
    highest,
    if_any,
    lowest,
    lowest_bit,
    pext,
    rarely,
    rotate,
    signed,
    times,
    unsigned,
)
from fastgen.compiler.decorators import inline, kernel
from fastgen.compiler.lanes import append, lane_flags, load, load_one, load_quad, store_quad, total, union
from fastgen.compiler.listing import BYTES_AT_ONCE, append_codes, bytes_between, copy_bytes, low_bits
from fastgen.compiler.memory import (
    atomic_add,
    atomic_load,
    call_export,
    copy_items,
    keep_stores,
    linked_table,
    local_array,
    prefetch,
)
from fastgen.compiler.slicing import Cell, Number, digits_of, transpose_bits, transpose_bytes, with_carry
from fastgen.compiler.structs import Struct, cells_in, get_eight, put_eight, words_in
from fastgen.compiler.switch import by_cpu, by_game, by_type
from fastgen.compiler.target import LANES, TARGET

__all__ = [
    "BYTES_AT_ONCE",
    "LANES",
    "TARGET",
    "AnyMask",
    "Bitboard",
    "Cell",
    "Mask",
    "Number",
    "Struct",
    "WideBitboard",
    "append",
    "append_codes",
    "atomic_add",
    "atomic_load",
    "by_cpu",
    "by_game",
    "by_type",
    "bytes_between",
    "call_export",
    "cells_in",
    "copy_bytes",
    "copy_items",
    "count",
    "digits_of",
    "flip",
    "get_eight",
    "highest",
    "if_any",
    "inline",
    "keep_stores",
    "kernel",
    "lane_flags",
    "linked_table",
    "load",
    "load_one",
    "load_quad",
    "local_array",
    "low_bits",
    "lowest",
    "lowest_bit",
    "pext",
    "prefetch",
    "put_eight",
    "rarely",
    "rotate",
    "signed",
    "store_quad",
    "times",
    "total",
    "transpose_bits",
    "transpose_bytes",
    "union",
    "unsigned",
    "with_carry",
    "words_in",
    "wordwise",
]
