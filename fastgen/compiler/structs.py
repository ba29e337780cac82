"""Named fields laid over plain memory, as in a C struct. NumPy's records cannot hold vectors.

A field is an `int`, a bitboard, a `Cell`, `Annotated[Number, digits]`, another struct, or a *row*:
`Annotated[list[item], length]`. A struct or a row is only an address, so it costs nothing to pass.
"""

import operator
from functools import cache
from typing import Annotated, Any, get_args, get_origin, get_type_hints

from llvmlite import ir
from numba.core import cgutils, types
from numba.core.imputils import lower_getattr_generic, lower_setattr_generic
from numba.core.typing.templates import AttributeTemplate, infer_getattr
from numba.extending import lower_builtin, models, register_model, type_callable

from fastgen.compiler.bitboard import WORD_BITS, Bitboard
from fastgen.compiler.lanes import VECTOR, is_words
from fastgen.compiler.primitive import I64, Definition, primitive
from fastgen.compiler.slicing import Number, NumberType
from fastgen.spec.arrays import Words

_WORD_BYTES = WORD_BITS // 8


class _Place(types.Type):
    words: int


class _RowType(_Place):
    def __init__(self, item: Any, length: int) -> None:
        self.item, self.length, self.words = item, length, length * _words_in(item)
        super().__init__(f"Row{length}({item})")


class _StructType(_Place):
    def __init__(self, cls: type) -> None:
        self.instance_class, self.words = cls, 0
        self.fields: dict[str, tuple[int, Any]] = {}  # the offset in words, and the type
        for name, annotation in get_type_hints(cls, include_extras=True).items():
            kind = _type_of(annotation)
            if _words_in(kind) >= VECTOR.lanes:
                self.words += -self.words % VECTOR.lanes  # a vector must not straddle two cache lines
            self.fields[name] = self.words, kind
            self.words += _words_in(kind)
        self.words += -self.words % VECTOR.lanes
        super().__init__(f"Struct({cls.__module__}.{cls.__name__})")

    def __reduce__(self) -> tuple[Any, ...]:
        return _StructType, (self.instance_class,)


@register_model(_RowType)
@register_model(_StructType)
class _PlaceModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _Place) -> None:
        super().__init__(manager, kind, I64.as_pointer())


@cache
def _type_of(annotation: Any) -> Any:
    if get_origin(annotation) is Annotated:
        base, detail = get_args(annotation)
        if get_origin(base) is list:
            return _RowType(_type_of(*get_args(base)), detail)
        return NumberType(detail) if base is Number else detail
    if issubclass(annotation, Struct):
        return _StructType(annotation)
    return types.int64 if annotation is int else annotation._numba_type_


def _words_in(kind: Any) -> int:
    if isinstance(kind, _Place):
        return kind.words
    if isinstance(kind, NumberType):
        return kind.digits * VECTOR.lanes
    return 1 if kind == types.int64 else int(kind.bits * kind.lanes // WORD_BITS)


def _start_of(context: Any, builder: Any, kind: Any, array: Any, start: Any, words: int) -> Any:
    view = context.make_array(kind)(context, builder, array)
    if context.enable_boundscheck:
        cgutils.do_boundscheck(context, builder, builder.add(start, I64(words - 1)), view.nitems)
    return builder.gep(view.data, [start], inbounds=True)


class Struct:
    """In a kernel, `SomeStruct(memory)` gives the fields in that memory. A subclass adds its own after them."""

    def __init__(self, memory: Words) -> None: ...

    def __init_subclass__(cls) -> None:
        struct: Any = cls

        def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            return _start_of(context, builder, signature.args[0], values[0], I64(0), words_in(cls))

        type_callable(cls)(lambda _: lambda memory: _type_of(struct) if is_words(memory, 1) else None)
        lower_builtin(cls, types.Array)(lower)


def words_in(struct: Any) -> int:
    return _words_in(_type_of(struct))


def _read(context: Any, builder: Any, kind: Any, address: Any) -> Any:
    if isinstance(kind, _Place):
        return address
    return builder.load(builder.bitcast(address, context.get_value_type(kind).as_pointer()), align=_WORD_BYTES)


def _write(context: Any, builder: Any, kind: Any, address: Any, value: Any, given: Any) -> Any:
    if isinstance(kind, _Place):
        raise TypeError(f"a whole {kind} cannot be assigned")
    value = context.cast(builder, value, given, kind)
    builder.store(value, builder.bitcast(address, value.type.as_pointer()), align=_WORD_BYTES)
    return context.get_dummy_value()


@infer_getattr
class _Fields(AttributeTemplate):
    key = _StructType

    def generic_resolve(self, struct: _StructType, name: str) -> Any:
        return struct.fields[name][1] if name in struct.fields else None


@lower_getattr_generic(_StructType)
def _get_field(context: Any, builder: Any, struct: _StructType, address: Any, name: str) -> Any:
    offset, kind = struct.fields[name]
    return _read(context, builder, kind, builder.gep(address, [I64(offset)], inbounds=True))


@lower_setattr_generic(_StructType)
def _set_field(context: Any, builder: Any, signature: Any, values: Any, name: str) -> Any:
    (struct, given), (address, value) = signature.args, values
    offset, kind = struct.fields[name]
    return _write(context, builder, kind, builder.gep(address, [I64(offset)], inbounds=True), value, given)


def _item_at(context: Any, builder: Any, row: _RowType, address: Any, index: Any) -> Any:
    if context.enable_boundscheck:
        cgutils.do_boundscheck(context, builder, index, I64(row.length))
    item = builder.bitcast(address, ir.ArrayType(I64, _words_in(row.item)).as_pointer())
    return builder.gep(item, [index, I64(0)], inbounds=True)


def _is_item(row: Any, index: Any) -> bool:
    return isinstance(row, _RowType) and types.unliteral(index) == types.int64


type_callable(operator.getitem)(lambda _: lambda row, index: row.item if _is_item(row, index) else None)
type_callable(operator.setitem)(lambda _: lambda row, index, value: types.none if _is_item(row, index) else None)


@lower_builtin(operator.getitem, _RowType, types.Integer)
def _get_item(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    row = signature.args[0]
    return _read(context, builder, row.item, _item_at(context, builder, row, *values))


@lower_builtin(operator.setitem, _RowType, types.Integer, types.Any)
def _set_item(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    (row, _, given), (address, index, value) = signature.args, values
    return _write(context, builder, row.item, _item_at(context, builder, row, address, index), value, given)


def _cells_in(words: Any, start: Any, length: Any) -> Definition:
    if not (is_words(words, 1) and types.unliteral(start) == types.int64 and isinstance(length, types.IntegerLiteral)):
        return None
    row = _RowType(VECTOR, length.literal_value)
    return row, lambda context, builder, array, at, _: _start_of(context, builder, words, array, at, row.words)


@primitive(_cells_in)
def cells_in(words: Words, start: int, length: int) -> list[Bitboard]:
    """A row of vectors that begins at a word of an array. `length` is a constant."""


def _places(context: Any, builder: Any, row: _RowType, address: Any, start: Any, stride: Any) -> list[Any]:
    return [_item_at(context, builder, row, address, builder.add(start, builder.mul(stride, I64(n)))) for n in range(8)]


def _get_eight(row: Any, start: Any, stride: Any) -> Definition:
    def emit(context: Any, builder: Any, *values: Any) -> Any:
        items = [_read(context, builder, row.item, place) for place in _places(context, builder, row, *values)]
        return context.make_tuple(builder, types.UniTuple(row.item, 8), items)

    return (types.UniTuple(row.item, 8), emit) if _is_item(row, start) and stride == types.int64 else None


@primitive(_get_eight)
def get_eight(row: list[Bitboard], start: int, stride: int) -> tuple[Bitboard, ...]:
    """Items that lie `stride` apart."""


def _put_eight(row: Any, start: Any, stride: Any, items: Any) -> Definition:
    def emit(context: Any, builder: Any, address: Any, first: Any, step: Any, eight: Any) -> Any:
        for index, place in enumerate(_places(context, builder, row, address, first, step)):
            _write(context, builder, row.item, place, builder.extract_value(eight, index), items[index])
        return context.get_dummy_value()

    return (types.none, emit) if _is_item(row, start) and stride == types.int64 else None


@primitive(_put_eight)
def put_eight(row: list[Bitboard], start: int, stride: int, items: tuple[Bitboard, ...]) -> None:
    """The reverse of `get_eight`."""
