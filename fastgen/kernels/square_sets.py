"""The operators of `SquareSet`, as quick as an int's.

A SquareSet is laid out as an int. So each operator is the int's own, whose new result then only gets another class.
"""

from fastgen.compiler import Bitboard, WideBitboard, count, inline, kernel
from fastgen.compiler.native import (
    c_api,
    call_c,
    call_with,
    class_of,
    new_int,
    new_list,
    new_reference,
    python_object,
    release,
    set_class,
    set_list_item,
    small_int,
    tuple_item,
)
from fastgen.spec.board import Address
from fastgen.spec.square_set import IN_PYTHON, OPERATORS, SMALL_SETS

_SET, _INT = "fastgen.spec.square_set:SquareSet", "builtins:int"
_SMALL, _IN_PYTHON = "fastgen.spec.square_set:SMALL_SETS", "fastgen.spec.square_set:IN_PYTHON"
_SLOTS, _SUBTRACT, _ITERATE = tuple(OPERATORS.values()), list(OPERATORS).index("sub"), len(IN_PYTHON) - 1
_SMALL_SETS, _WORD_BITS = len(SMALL_SETS), 64


@inline
def _as_set(number: Address, value: int) -> Address:
    """Takes over the reference to an int that nobody else holds, unless it is small. `value` is from `small_int`."""
    if value < 0:
        return number
    if value < _SMALL_SETS:
        release(number)
        return new_reference(tuple_item(python_object(_SMALL), value))
    return set_class(number, python_object(_SET))


@kernel
def new_square_set(mask: WideBitboard) -> Address:
    number = new_int(mask)
    return number and _as_set(number, small_int(number))


@inline
def _is_usual(operand: Address) -> bool:
    return class_of(operand) in (python_object(_SET), python_object(_INT))


@inline
def _as_ints(operator: int, first: Address, second: Address) -> Address:
    return call_c(c_api("PyType_GetSlot", (python_object(_INT), _SLOTS[operator])), (first, second))


@inline
def _call_python(operator: int, first: Address, second: Address) -> Address:
    return call_with(tuple_item(python_object(_IN_PYTHON), operator), first, second)


@kernel
def combine(first: Address, operator: int, second: Address) -> Address:
    """Apply one of the OPERATORS. As for any of CPython's binary operators, the set may be either operand."""
    if _is_usual(first) and _is_usual(second) and (operator != _SUBTRACT or class_of(first) != class_of(second)):
        result = _as_ints(operator, first, second)
        return _as_set(result, small_int(result)) if result and operator != _SUBTRACT else result
    if c_api("PyType_IsSubtype", (class_of(first), python_object(_SET))) & 1:
        return _call_python(operator, first, second)
    return _as_ints(operator, first, second) if operator == _SUBTRACT else _call_python(operator, second, first)


@kernel
def iterate(squares: Address, _: Address) -> Address:
    upper = c_api("PyNumber_Rshift", (squares, tuple_item(python_object(_SMALL), _WORD_BITS)))
    if not upper:
        return 0
    high = small_int(upper)
    release(upper)
    if not 0 <= high < 1 << 32:
        return _call_python(_ITERATE, squares, 0)
    low = Bitboard(c_api("PyLong_AsUnsignedLongLongMask", (squares,)))
    mask = WideBitboard(high) << _WORD_BITS | WideBitboard(low)
    listed = new_list(count(mask))
    if not listed:
        return 0
    for index, square in enumerate(mask):
        number = new_int(WideBitboard(square))  # one of CPython's small ints, so this cannot fail
        set_list_item(listed, index, number)
        release(number)
    iterator = c_api("PyObject_GetIter", (listed,))
    release(listed)
    return iterator
