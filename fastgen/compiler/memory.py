"""Memory that kernels reach without allocating: the stack, linked tables, atomics, and other parts' code."""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numpy.typing import NDArray

from fastgen.compiler.bitboard import WORD, Bitboard
from fastgen.compiler.cache import LINKED_PREFIX, link_table
from fastgen.compiler.primitive import I32, I64, Definition, call_llvm, primitive
from fastgen.spec.arrays import Words
from fastgen.spec.records import QUAD_BYTES

_COUNTER = types.int64[::1]


def _local_array(like: Any, size: Any) -> Definition:
    if not isinstance(size, types.IntegerLiteral):
        return None
    kind = types.Array(types.unliteral(like), 1, "C")

    def emit(context: Any, builder: Any, *_: Any) -> Any:
        item = context.get_data_type(kind.dtype)
        stride = I64(context.get_abi_sizeof(item))
        array = context.make_array(kind)(context, builder)
        data = cgutils.alloca_once(builder, item, size=size.literal_value)
        if isinstance(kind.dtype, types.Record):
            data.align = QUAD_BYTES
        shape = [I64(size.literal_value)]
        context.populate_array(array, data=data, shape=shape, strides=[stride], itemsize=stride, meminfo=None)
        return array._getvalue()

    return kind, emit


@primitive(_local_array)
def local_array(like: object, size: int) -> Any:
    """An unfilled array on the stack, for items of the type of `like`. `size` is a constant."""


def _copy_items(source: Any, target: Any) -> Definition:
    def emit(context: Any, builder: Any, first: Any, second: Any) -> Any:
        given, taker = (
            context.make_array(kind)(context, builder, array) for kind, array in ((source, first), (target, second))
        )
        if context.enable_boundscheck:
            cgutils.do_boundscheck(context, builder, given.nitems, builder.add(taker.nitems, I64(1)))
        cgutils.raw_memcpy(
            builder, taker.data, given.data, given.nitems, context.get_abi_sizeof(given.data.type.pointee)
        )
        return context.get_dummy_value()

    is_row = all(isinstance(kind, types.Array) and (kind.ndim, kind.layout) == (1, "C") for kind in (source, target))
    return (types.none, emit) if is_row and source.dtype == target.dtype and target.mutable else None


@primitive(_copy_items)
def copy_items(source: NDArray[Any], target: NDArray[Any]) -> None:
    """Copy all of `source` to the start of `target`. They do not overlap."""


def linked_table(make: Callable[[], Words]) -> Callable[[int], Bitboard]:
    """A look-up in a table that is too large to freeze into each function. It works on the CPU only.

    `make` is at the top level of its module, and runs only if some code uses the table. A part holds one copy. Other
    code refers to it by name, so that it can be cached though the address changes.
    """
    symbol = f"{LINKED_PREFIX}{make.__module__}.{make.__name__}"

    def emit(context: Any, builder: Any, index: Any) -> Any:
        table = link_table(symbol)
        if context.enable_boundscheck:
            cgutils.do_boundscheck(context, builder, index, I64(len(table)))
        start = builder.module.globals.get(symbol) or ir.GlobalVariable(builder.module, I64, symbol)
        return builder.load(builder.gep(start, [index]))

    @primitive(lambda index: (WORD, emit) if index in (WORD, types.int64) else None)
    def look_up(index: int) -> Bitboard:
        """The entry at `index`."""

    return look_up


def _first_item(context: Any, builder: Any, array: Any) -> Any:
    return context.make_array(_COUNTER)(context, builder, array).data


def _atomic_load(counter: Any) -> Definition:
    def emit(context: Any, builder: Any, array: Any) -> Any:
        return builder.load_atomic(_first_item(context, builder, array), "monotonic", 8)

    return (types.int64, emit) if counter == _COUNTER else None


@primitive(_atomic_load)
def atomic_load(counter: NDArray[np.int64]) -> int:
    """`counter[0]`, read afresh. A plain read is moved out of its loop and never sees a change."""


def _atomic_add(counter: Any, amount: Any) -> Definition:
    def emit(context: Any, builder: Any, array: Any, value: Any) -> Any:
        return builder.atomic_rmw("add", _first_item(context, builder, array), value, "acq_rel")

    return (types.int64, emit) if (counter, amount) == (_COUNTER, types.int64) else None


@primitive(_atomic_add)
def atomic_add(counter: NDArray[np.int64], amount: int) -> int:
    """Add to `counter[0]` in one step that no other thread can split; return the old value."""


def _prefetch(words: Any, index: Any) -> Definition:
    def emit(context: Any, builder: Any, array: Any, offset: Any) -> Any:
        items = context.make_array(words)(context, builder, array)
        if (words.ndim, words.layout) == (1, "C"):
            address = builder.gep(items.data, [offset])
        else:
            distance = builder.mul(offset, builder.extract_value(items.strides, 0))
            address = cgutils.pointer_add(builder, items.data, distance)
        address = builder.bitcast(address, cgutils.voidptr_t)  # a module declares the function once, for all arrays
        for_reading, keep_close, is_data = I32(0), I32(3), I32(1)
        call_llvm(builder, "llvm.prefetch.p0", ir.VoidType(), address, for_reading, keep_close, is_data)
        return context.get_dummy_value()

    return (types.none, emit) if isinstance(words, types.Array) and index == types.int64 else None


@primitive(_prefetch)
def prefetch(words: NDArray[Any], index: int) -> None:
    """Start to bring an item, or the start of a row, into the CPU's cache. The index need not be in bounds."""


def _keep_stores() -> Definition:
    def emit(context: Any, builder: Any) -> Any:
        builder.fence("seq_cst", "singlethread")
        return context.get_dummy_value()

    return types.none, emit


@primitive(_keep_stores)
def keep_stores() -> None:
    """Stop the optimiser from dropping the stores so far as dead. It emits no instruction."""


def _call_export(address: Any, arguments: Any) -> Definition:
    def emit(context: Any, builder: Any, place: Any, values: Any) -> Any:
        function = builder.inttoptr(place, ir.FunctionType(I64, [I64]).as_pointer())
        has_failed = builder.call(function, [builder.ptrtoint(cgutils.alloca_once_value(builder, values), I64)])
        if context.enable_boundscheck:
            cgutils.do_boundscheck(context, builder, has_failed, I64(1))
        return context.get_dummy_value()

    return (types.none, emit) if address == types.int64 and isinstance(arguments, types.BaseTuple) else None


@primitive(_call_export)
def call_export(address: int, arguments: tuple[Any, ...]) -> None:
    """Call what another part exports. The arguments must have exactly the declared types."""
