"""The C functions through which CPython calls entry points.

A wrapper checks each argument against its declaration, so that a wrong one is a TypeError and never a wild read. It
reads NumPy's array object directly, as NumPy's own C macros do, since the buffer protocol cannot tell dtypes apart
quickly.
"""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from itertools import count
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.np.numpy_support import from_dtype

from fastgen.compiler.native import HEAD_BYTES, TYPE_OFFSET, WORD_BYTES, word_at
from fastgen.compiler.primitive import I1, I32, I64, call_llvm
from fastgen.runtime.entries import EntryPoint, Fields, Kind
from fastgen.spec.arrays import Array
from fastgen.spec.board import IS_FREE_THREADED
from fastgen.spec.game import GameSpec

_VOID = ir.VoidType()
# The fields of an array object, a word each. The number of dimensions and the flags are C ints.
_DATA, _DIMENSIONS, _SHAPE, _, _, _DTYPE, _FLAGS = range(HEAD_BYTES, HEAD_BYTES + 7 * WORD_BYTES, WORD_BYTES)
_CONTIGUOUS, _ALIGNED, _WRITABLE = 0x1, 0x100, 0x400
_EQUAL = 2  # CPython's Py_EQ
_SECTION_WORDS = 4  # room for CPython's PyCriticalSection, which has two


def numba_type(kind: Kind) -> Any:
    if isinstance(kind, Array):
        return types.Array(from_dtype(kind.dtype), kind.dimensions, "C", readonly=not kind.is_written)
    if isinstance(kind, Fields):
        return types.BaseTuple.from_types([numba_type(field) for field in kind.kinds.values()], kind.cls)
    return types.boolean if kind is bool else types.int64


def _description(array: Array) -> str:
    dtype = np.dtype(array.dtype)  # type: ignore[arg-type]
    items = f"records with the fields {', '.join(dtype.names)}" if dtype.names else dtype.name
    length = f", at least {array.least_length} long" * bool(array.least_length)
    return f"a {'writable, ' * array.is_written}contiguous {array.dimensions}-dimensional array of {items}{length}"


def _array_check(module: Any) -> Any:
    """`(expected, which, object, dimensions, flags, least length)`. One copy serves all wrappers of a part."""
    function = cgutils.get_or_insert_function(module, ir.FunctionType(I1, [I64] * 6), "is_array")
    if function.blocks:
        return function
    function.attributes.add("noinline")
    builder, (expected, which, array, dimensions, flags, least) = (
        ir.IRBuilder(function.append_basic_block()),
        function.args,
    )

    def require(condition: Any) -> None:
        with cgutils.if_unlikely(builder, builder.not_(condition)):
            builder.ret(I1(0))

    def item(index: Any) -> Any:
        return word_at(builder, builder.add(expected, builder.mul(index, I64(WORD_BYTES))), tuple.__basicsize__)

    def c_int(offset: int) -> Any:
        return builder.sext(builder.load(builder.inttoptr(builder.add(array, I64(offset)), I32.as_pointer())), I64)

    kind, dtype = word_at(builder, array, TYPE_OFFSET), item(which)
    with cgutils.if_unlikely(builder, builder.icmp_unsigned("!=", kind, item(I64(0)))):
        require(builder.icmp_signed("!=", call_llvm(builder, "PyType_IsSubtype", I32, kind, item(I64(0))), I32(0)))
    with builder.if_then(builder.icmp_unsigned("!=", word_at(builder, array, _DTYPE), dtype)):
        given = word_at(builder, array, _DTYPE)
        is_equal = call_llvm(builder, "PyObject_RichCompareBool", I32, given, dtype, I32(_EQUAL))
        require(builder.icmp_signed("==", is_equal, I32(1)))
    require(builder.icmp_signed("==", c_int(_DIMENSIONS), dimensions))
    require(builder.icmp_signed("==", builder.and_(c_int(_FLAGS), flags), flags))
    builder.ret(builder.icmp_signed(">=", word_at(builder, word_at(builder, array, _SHAPE), 0), least))
    return function


class _Wrapper:
    """Python objects are held as their addresses, and 0 is the result that reports an exception."""

    def __init__(self, context: Any, module: Any, entry: EntryPoint[Any], parameters: int) -> None:
        self.context, self.name = context, entry.name
        self.function = ir.Function(module, ir.FunctionType(I64, [I64] * parameters), entry.symbol)
        self.builder = ir.IRBuilder(self.function.append_basic_block())
        self._arrays = count(1)  # in `self`, the dtypes follow the class `ndarray`

    def _python(self, name: str, result: Any, *values: Any) -> Any:
        return call_llvm(self.builder, name, result, *values)

    def _global(self, name: str) -> Any:
        return self.builder.ptrtoint(self.context.get_python_api(self.builder).get_c_object(name), I64)

    def require(self, condition: Any, message: str, error: str = "TypeError") -> None:
        with cgutils.if_unlikely(self.builder, self.builder.not_(condition)):
            api = self.context.get_python_api(self.builder)
            api.err_set_string(f"PyExc_{error}", f"{self.name}: {message}")
            self.builder.ret(I64(0))

    def _integer(self, name: str, given: Any) -> Any:
        builder, api = self.builder, self.context.get_python_api(self.builder)
        value = api.long_as_longlong(builder.inttoptr(given, api.pyobj))
        with cgutils.if_unlikely(builder, builder.icmp_signed("==", value, I64(-1))):
            self.require(cgutils.is_null(builder, api.err_occurred()), f"{name} must be an integer of 64 bits")
        return value

    def _flag(self, name: str, given: Any) -> Any:
        builder = self.builder
        is_true, is_false = (
            builder.icmp_unsigned("==", given, self._global(f"_Py_{value}Struct")) for value in (True, False)
        )
        self.require(builder.or_(is_true, is_false), f"{name} must be True or False")
        return is_true

    def _array(self, kind: Any, data: Any, shape: list[Any]) -> Any:
        builder, array = self.builder, self.context.make_array(kind)(self.context, self.builder)
        strides = [item_size := I64(self.context.get_abi_sizeof(self.context.get_data_type(kind.dtype)))]
        for length in reversed(shape[1:]):
            strides.insert(0, builder.mul(strides[0], length))
        data = builder.inttoptr(data, array.data.type)
        self.context.populate_array(array, data=data, shape=shape, strides=strides, itemsize=item_size, meminfo=None)
        return array._getvalue()

    def _checked_array(self, name: str, kind: Array, given: Any) -> Any:
        builder, flags = self.builder, _CONTIGUOUS | _ALIGNED | _WRITABLE * kind.is_written
        wanted = map(I64, (kind.dimensions, flags, kind.least_length))
        arguments = self.function.args[0], I64(next(self._arrays)), given, *wanted
        self.require(builder.call(_array_check(builder.module), arguments), f"{name} must be {_description(kind)}")
        shape = [
            word_at(builder, word_at(builder, given, _SHAPE), WORD_BYTES * axis) for axis in range(kind.dimensions)
        ]
        return self._array(numba_type(kind), word_at(builder, given, _DATA), shape)

    def _fields(self, name: str, kind: Fields, given: Any) -> Any:
        size = self._python("PyTuple_Size", I64, given)  # -1 if it is no tuple
        self.require(
            self.builder.icmp_signed("==", size, I64(len(kind.kinds))), f"{name} must be a {kind.cls.__name__}"
        )
        values = [
            self.argument(f"{name}.{field}", each, word_at(self.builder, given, tuple.__basicsize__ + WORD_BYTES * at))
            for at, (field, each) in enumerate(kind.kinds.items())
        ]
        return self.context.make_tuple(self.builder, numba_type(kind), values)

    def argument(self, name: str, kind: Kind, given: Any) -> Any:
        if isinstance(kind, Array):
            return self._checked_array(name, kind, given)
        if isinstance(kind, Fields):
            return self._fields(name, kind, given)
        return self._flag(name, given) if kind is bool else self._integer(name, given)

    def zeroed_record(self, kind: Any) -> Any:
        words = ir.ArrayType(I64, kind.dtype.size // WORD_BYTES)
        record = cgutils.alloca_once_value(self.builder, words(None))
        return self._array(kind, self.builder.ptrtoint(record, I64), [I64(1)])

    @contextmanager
    def without_gil(self) -> Iterator[None]:
        thread = self._python("PyEval_SaveThread", I64)
        yield
        self._python("PyEval_RestoreThread", _VOID, thread)

    @contextmanager
    def locking(self, owner: Any) -> Iterator[None]:
        """Hold the critical section of a `Native`'s state. Like the GIL, it lets others in while Python code waits."""
        builder = self.builder
        section = builder.ptrtoint(cgutils.alloca_once(builder, I64, _SECTION_WORDS), I64)
        state = word_at(builder, owner, HEAD_BYTES)
        locked = builder.select(cgutils.is_null(builder, state), owner, state)
        self._python("PyCriticalSection_Begin", _VOID, section, locked)
        yield
        self._python("PyCriticalSection_End", _VOID, section)

    def invoke(self, compiled: Any, values: list[Any]) -> tuple[Any, Any]:
        """The kernel's status and result."""
        callee, signature = self.context.declare_function(self.builder.module, compiled.fndesc), compiled.signature
        return self.context.call_conv.call_function(self.builder, callee, signature.return_type, signature.args, values)

    def check(self, status: Any) -> None:
        """Kernels do not raise, unless they are compiled with bounds checks or have a fault."""
        self.require(status.is_ok, "an index is out of bounds", "IndexError")

    def boxed(self, kind: Any, value: Any) -> Any:
        builder, api = self.builder, self.context.get_python_api(self.builder)
        if kind == types.none:
            return builder.ptrtoint(api.make_none(), I64)
        several = isinstance(kind, types.BaseTuple)
        pairs = zip(cgutils.unpack_tuple(builder, value), kind, strict=True) if several else [(value, kind)]
        numbers = [self.context.cast(builder, number, each, types.int64) for number, each in pairs]
        if not several:
            return builder.ptrtoint(api.long_from_longlong(numbers[0]), I64)
        form = self.context.insert_const_string(builder.module, f"({'L' * len(numbers)})")
        build = ir.FunctionType(I64, [form.type], var_arg=True)
        return builder.call(cgutils.get_or_insert_function(builder.module, build, "Py_BuildValue"), [form, *numbers])


def add_function(context: Any, module: Any, entry: EntryPoint[Any], game: GameSpec | None, compiled: Any) -> None:
    """`(self, arguments, their number)`, which is CPython's METH_FASTCALL."""
    wrapper, parameters = _Wrapper(context, module, entry, 3), entry.parameters(game)
    builder, (_, arguments, size) = wrapper.builder, wrapper.function.args
    wrapper.require(builder.icmp_signed("==", size, I64(len(parameters))), f"it takes {', '.join(parameters)}")
    values = [
        wrapper.argument(name, kind, word_at(builder, arguments, WORD_BYTES * at))
        for at, (name, kind) in enumerate(parameters.items())
    ]
    if len(values) < len(compiled.signature.args):
        values.insert(0, wrapper.zeroed_record(compiled.signature.args[0]))
    with wrapper.without_gil():
        status, result = wrapper.invoke(compiled, values)
    wrapper.check(status)
    builder.ret(wrapper.boxed(compiled.signature.return_type, result))


def add_method(context: Any, module: Any, entry: EntryPoint[Any], compiled: Any) -> None:
    """`(self, argument)`, or `(self, arguments, their number, keywords)`. CPython has checked the type of `self`."""
    wrapper = _Wrapper(context, module, entry, len(entry.c_parameters))
    owner, *others = wrapper.function.args
    number = [] if entry.number is None else [I64(entry.number)]
    with wrapper.locking(owner) if IS_FREE_THREADED and entry.takes_native else nullcontext():
        status, result = wrapper.invoke(compiled, [owner, *number, *others])
    wrapper.check(status)
    wrapper.builder.ret(result)


def add_export(context: Any, module: Any, entry: EntryPoint[Any], game: GameSpec | None, compiled: Any) -> None:
    """`(the address of a tuple of the arguments)`, which returns 1 if an index was out of bounds."""
    wrapper, kinds = _Wrapper(context, module, entry, 1), list(map(numba_type, entry.parameters(game).values()))
    builder, signature, layout = wrapper.builder, compiled.signature, context.get_value_type(types.Tuple(kinds))
    values = cgutils.unpack_tuple(
        builder, builder.load(builder.inttoptr(wrapper.function.args[0], layout.as_pointer()))
    )
    if len(values) < len(signature.args):
        values.insert(0, wrapper.zeroed_record(signature.args[0]))
    status, _ = wrapper.invoke(compiled, values)
    builder.ret(builder.zext(status.is_error, I64))
