"""What a compiled method may do with Python's objects, which it gets as their addresses."""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import models, register_model
from numpy.typing import NDArray

from fastgen.compiler.bitboard import WIDE, WideBitboard
from fastgen.compiler.decorators import inline
from fastgen.compiler.operators import machine_words
from fastgen.compiler.primitive import I32, I64, Definition, call_llvm, primitive
from fastgen.runtime.entries import OBJECT_PREFIX
from fastgen.spec.board import Address, Native

# An object's head ends with its type. After it come the slots of a Native, or a bytearray's size.
HEAD_BYTES, WORD_BYTES = object.__basicsize__, 8
TYPE_OFFSET = HEAD_BYTES - WORD_BYTES
_DATA_FIELD = 4  # of numba's arrays


class OwnerType(types.Type):
    """The address of a `Native`. The layout of its state is part of the type, and so picks the game."""

    def __init__(self, header: Any, entry: Any) -> None:
        self.header, self.entry = header, entry
        super().__init__(f"Native({header}, {entry})")


@register_model(OwnerType)
class _OwnerModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: OwnerType) -> None:
        super().__init__(manager, kind, I64)


def word_at(builder: Any, address: Any, offset: int) -> Any:
    return builder.load(builder.inttoptr(builder.add(address, I64(offset)), I64.as_pointer()))


def _array(context: Any, builder: Any, item: Any, start: Any, size: Any) -> Any:
    array = context.make_array(item[::1])(context, builder)
    data, stride = builder.inttoptr(start, array.data.type), I64(context.get_abi_sizeof(context.get_data_type(item)))
    context.populate_array(array, data=data, shape=[size], strides=[stride], itemsize=stride, meminfo=None)
    return array._getvalue()


def _state_of(owner: Any) -> Definition:
    if not isinstance(owner, OwnerType):
        return None
    result = types.Tuple([owner.header[::1], owner.entry[::1]])

    def emit(context: Any, builder: Any, address: Any) -> Any:
        bytearray_type = builder.ptrtoint(context.get_python_api(builder).get_c_object("PyByteArray_Type"), I64)
        state = word_at(builder, address, HEAD_BYTES)
        start, size = (cgutils.alloca_once_value(builder, I64(0)) for _ in range(2))
        with builder.if_then(cgutils.is_not_null(builder, state), likely=True):
            is_bytearray = builder.icmp_unsigned("==", word_at(builder, state, TYPE_OFFSET), bytearray_type)
            with builder.if_then(is_bytearray, likely=True):
                builder.store(call_llvm(builder, "PyByteArray_AsString", I64, state), start)
                builder.store(word_at(builder, state, HEAD_BYTES), size)
        start, rest = builder.load(start), builder.sub(builder.load(size), I64(owner.header.size))
        has_header = builder.icmp_signed(">=", rest, I64(0))
        entries = builder.select(has_header, builder.udiv(rest, I64(owner.entry.size)), I64(0))
        parts = (
            _array(context, builder, owner.header, start, builder.zext(has_header, I64)),
            _array(context, builder, owner.entry, builder.add(start, I64(owner.header.size)), entries),
        )
        return context.make_tuple(builder, result, parts)

    return result, emit


@primitive(_state_of)
def state_of(owner: Native) -> tuple[NDArray[Any], NDArray[Any]]:
    """The header, as an array of one, and the items. Both are empty if the state is missing.

    They are void once a list was made or Python was called: either can let other code move the state.
    """


@inline
def is_sound(headers: NDArray[Any], items: NDArray[Any]) -> bool:
    """Whether `state_of` has found a state. It has not in a board that was never initialised."""
    return len(headers) == 1 and 0 <= headers[0].ply < len(items)


def _text_of(text: Any) -> Definition:
    def emit(context: Any, builder: Any, address: Any) -> Any:
        api = context.get_python_api(builder)
        is_text, start, size = api.string_as_string_and_size(_object(api, address))
        with builder.if_then(builder.not_(is_text)):
            api.err_clear()
        return _array(
            context, builder, types.uint8, builder.ptrtoint(start, I64), builder.select(is_text, size, I64(0))
        )

    return types.Array(types.uint8, 1, "C", readonly=True), emit


@primitive(_text_of)
def text_of(text: Address) -> NDArray[np.uint8]:
    """A str in UTF-8, to be read only. Anything else gives no bytes. This counts as calling Python."""


def _python(emit: Callable[..., Any]) -> Callable[..., Definition]:
    """Define a primitive by `emit(api, *values)`, which has numba's wrapper of CPython's API."""

    def lower(context: Any, builder: Any, *values: Any) -> Any:
        result = emit(context.get_python_api(builder), *values)
        return result if result.type == I64 else builder.ptrtoint(result, I64)

    return lambda *_: (types.int64, lower)


def _object(api: Any, address: Any) -> Any:
    return api.builder.inttoptr(address, api.pyobj)


def _keep(api: Any, address: Any) -> Any:
    api.incref(_object(api, address))
    return address


@primitive(_python(_keep))
def new_reference(item: Address) -> Address:
    """The same object, to be returned or stored."""


@primitive(_python(lambda api: api.make_none()))
def new_none() -> Address:
    """None, to be returned."""


@primitive(_python(lambda api, value: api.bool_from_bool(value)))
def new_bool(value: bool) -> Address:
    """True or False, to be returned."""


@primitive(_python(lambda api, size: api.list_new(size)))
def new_list(size: int) -> Address:
    """A list to fill before it is returned, or 0 if memory is short."""


def _fill(api: Any, items: Any, index: Any, item: Any) -> Any:
    api.list_setitem(_object(api, items), index, _object(api, _keep(api, item)))
    return items


@primitive(_python(_fill))
def set_list_item(items: Address, index: int, item: Address) -> Address:
    """The list gets a reference of its own."""


def _word(builder: Any, address: Any, index: Any) -> Any:
    return builder.add(address, builder.mul(index, I64(WORD_BYTES)))


def _item(api: Any, items: Any, index: Any) -> Any:
    return word_at(api.builder, _word(api.builder, items, index), tuple.__basicsize__)


@primitive(_python(_item))
def tuple_item(items: Address, index: int) -> Address:
    """A borrowed reference. Neither argument is checked."""


@primitive(_python(lambda api, number: api.long_as_longlong(_object(api, number))))
def int_value(number: Address) -> int:
    """An int's value; or -1, with an exception set, if it is no int of 64 bits."""


def _small_int(api: Any, number: Any) -> Any:
    overflow = cgutils.alloca_once(api.builder, I32)
    value = call_llvm(api.builder, "PyLong_AsLongLongAndOverflow", I64, number, overflow)
    is_large = api.builder.icmp_signed(">", api.builder.load(overflow), I32(0))
    return api.builder.select(is_large, I64(np.iinfo(np.int64).max), value)


@primitive(_python(_small_int))
def small_int(number: Address) -> int:
    """The value of what is known to be an int. Beyond 64 bits it is -1, or the largest that fits."""


@primitive(_python(lambda api, item: word_at(api.builder, item, TYPE_OFFSET)))
def class_of(item: Address) -> Address:
    """A borrowed reference."""


@primitive(_python(lambda api, given, index: word_at(api.builder, _word(api.builder, given, index), 0)))
def argument_at(arguments: Address, index: int) -> Address:
    """A borrowed reference. The index is not checked."""


@primitive(_python(lambda api, *items: api.tuple_pack([_object(api, each) for each in items])))
def new_pair(first: Address, second: Address) -> Address:
    """A tuple with references of its own, or 0 if memory is short."""


@primitive(_python(lambda api: api.dict_new()))
def new_dict() -> Address:
    """An empty dict, or 0 if memory is short."""


def _set_entry(api: Any, items: Any, number: Any, value: Any) -> Any:
    status = api.dict_setitem(_object(api, items), key := api.long_from_longlong(number), _object(api, value))
    api.decref(key)
    return api.builder.sext(status, I64)


@primitive(_python(_set_entry))
def set_dict_item(items: Address, key: int, value: Address) -> int:
    """Set an item, or return -1 if memory is short. The key is from 0 to 256: CPython has those ready."""


def _release(api: Any, item: Any) -> Any:
    api.decref(_object(api, item))
    return I64(0)


@primitive(_python(_release))
def release(item: Address) -> Address:
    """Give up a reference. Returns 0."""


def _call_with(api: Any, function: Any, *arguments: Any) -> Any:
    return api.call_function_objargs(_object(api, function), [_object(api, each) for each in arguments])


@primitive(_python(_call_with))
def call_with(function: Address, first: Address, second: Address) -> Address:
    """`function(first, second)`. A `second` of 0 is left out."""


def _call_c(api: Any, function: Any, arguments: Any) -> Any:
    values = cgutils.unpack_tuple(api.builder, arguments)
    return api.builder.call(
        api.builder.inttoptr(function, ir.FunctionType(I64, [I64] * len(values)).as_pointer()), values
    )


@primitive(_python(_call_c))
def call_c(function: int, arguments: tuple[int, ...]) -> int:
    """Call the C function at an address. Its arguments and its result each fill a word."""


def _named(emit: Callable[..., Any]) -> Callable[..., Definition]:
    """Define a primitive as `_python` does, whose first argument is a constant text."""

    def define(name: Any, *_: Any) -> Definition:
        if not isinstance(name, types.StringLiteral):
            return None
        return _python(lambda api, _, *values: emit(api, name.literal_value, *values))()

    return define


@primitive(
    _named(lambda api, name, words: call_llvm(api.builder, name, I64, *cgutils.unpack_tuple(api.builder, words)))
)
def c_api(name: str, arguments: tuple[int, ...]) -> int:
    """Call a function of CPython's whose arguments each fill a word. Mask a result that is narrower."""


@primitive(_named(lambda api, name: api.get_c_object(OBJECT_PREFIX + name)))
def python_object(name: str) -> Address:
    """A borrowed reference to the global "module:name", which the loader looks up."""


def _set_word(builder: Any, address: Any, offset: Any, value: Any) -> Any:
    builder.store(value, builder.inttoptr(builder.add(address, offset), I64.as_pointer()))
    return address


@primitive(_python(lambda api, item, kind: _set_word(api.builder, item, I64(TYPE_OFFSET), kind)))
def set_class(item: Address, kind: Address) -> Address:
    """Give a new object of a built-in class a subclass that is laid out and freed in the same way."""


@primitive(_python(lambda api, owner, slot: word_at(api.builder, _word(api.builder, owner, slot), HEAD_BYTES)))
def get_slot(owner: Native, slot: int) -> Address:
    """A borrowed reference, or 0."""


def _set_slot(api: Any, owner: Any, slot: Any, item: Any) -> Any:
    old = word_at(api.builder, address := _word(api.builder, owner, slot), HEAD_BYTES)
    _set_word(api.builder, address, I64(HEAD_BYTES), item)
    api.decref(_object(api, old))  # it may be 0
    return item


@primitive(_python(_set_slot))
def set_slot(owner: Native, slot: int, item: Address) -> Address:
    """The slot takes over the reference."""


@primitive(_python(lambda api, text: api.builder.ptrtoint(api.builder.extract_value(text, _DATA_FIELD), I64)))
def address_of(text: NDArray[np.uint8]) -> int:
    """The address of a text's first byte."""


def _forward(api: Any, function: Any, owner: Any, *call: Any) -> Any:
    builder, result = api.builder, cgutils.alloca_once_value(api.builder, I64(0))
    method = call_llvm(builder, "PyMethod_New", I64, function, owner)
    with builder.if_then(cgutils.is_not_null(builder, method)):
        builder.store(call_llvm(builder, "PyObject_Vectorcall", I64, method, *call), result)
        api.decref(_object(api, method))
    return builder.load(result)


@primitive(_python(_forward))
def forward(function: Address, owner: Native, arguments: Address, size: int, keywords: Address) -> Address:
    """Hand a call, as it came, to a method written in Python."""


def _new_int(api: Any, value: Any) -> Any:
    builder, (low, high) = api.builder, machine_words(api.builder, value)
    result = cgutils.alloca_once(builder, api.pyobj)
    with builder.if_else(builder.icmp_unsigned("==", high, I64(0))) as (narrow, wide):
        with narrow:
            builder.store(api.long_from_ulonglong(low), result)
        with wide:
            builder.store(api.from_native_value(WIDE, value), result)
    return builder.load(result)


@primitive(lambda value: _python(_new_int)() if value == WIDE else None)
def new_int(value: WideBitboard) -> Address:
    """A Python int, to be returned."""


def _call_method(api: Any, name: str, owner: Any, argument: Any) -> Any:
    text = api.context.insert_const_string(api.module, name)
    result = cgutils.alloca_once_value(api.builder, api.get_null_object())
    method = call_llvm(api.builder, "PyObject_GetAttrString", api.pyobj, _object(api, owner), text)
    with api.builder.if_then(cgutils.is_not_null(api.builder, method)):
        api.builder.store(api.call_function_objargs(method, [_object(api, argument)]), result)  # a null ends the list
        api.decref(method)
    return api.builder.load(result)


@primitive(_named(_call_method))
def call_method(name: str, owner: Native, argument: Address) -> Address:
    """Leave a case to a method written in Python. An `argument` of 0 is left out."""


def _raise_later(message: Any) -> Definition:
    def emit(context: Any, builder: Any, _: Any) -> Any:
        python = context.get_python_api(builder)
        gil = python.gil_ensure()
        python.err_set_string("PyExc_ValueError", message.literal_value)
        python.gil_release(gil)
        return context.get_dummy_value()

    return (types.none, emit) if isinstance(message, types.StringLiteral) else None


@primitive(_raise_later)
def raise_later(message: str) -> None:
    """Go on, but fail on the return to Python, with a SystemError whose cause has this message.

    A `raise` in reach makes a recursive `numba.njit` function count references, which triples the time of a walk.
    """
