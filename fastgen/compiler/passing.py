"""Passing a tuple of arrays from one of a user's kernels to another by its address.

numba passes each array as seven words or more, so a search's state would be copied at every node. Here such an argument
has the type `TupleAddress`. That never leaves the function: it is only asked for a field, or handed on to another
kernel. For any other use the tuple is loaded.
"""

from collections.abc import Iterator
from typing import Any

from numba.core import cgutils, ir, types
from numba.core.imputils import impl_ret_borrowed, lower_cast, lower_getattr_generic
from numba.core.ir_utils import replace_vars_stmt
from numba.core.pythonapi import NativeValue, unbox
from numba.core.typeconv import Conversion
from numba.core.typing.templates import AttributeTemplate, infer_getattr
from numba.extending import models, register_model

from fastgen.compiler.primitive import Definition, primitive


class TupleAddress(types.Type):
    def __init__(self, target: Any) -> None:
        self.target = target
        super().__init__(f"address of {target}")

    @property
    def key(self) -> Any:
        return self.target

    def can_convert_from(self, _: Any, other: Any) -> Any:
        return Conversion.safe if types.unliteral(other) == self.target else None


@register_model(TupleAddress)
class _AddressModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: TupleAddress) -> None:
        super().__init__(manager, kind, manager[kind.target].get_value_type().as_pointer())


def _leaves(kind: Any) -> Iterator[Any]:
    for part in kind:
        yield from _leaves(part) if isinstance(part, types.BaseTuple) else [part]


def by_address(kind: Any) -> Any:
    """The type in which a kernel takes such an argument."""
    leaves = list(_leaves(kind)) if isinstance(kind, types.BaseTuple) else []
    is_large = sum(isinstance(leaf, types.Array) for leaf in leaves) > 1
    return TupleAddress(kind) if is_large and not any(leaf.reflected for leaf in leaves) else kind


def by_value(kind: Any) -> Any:
    return kind.target if isinstance(kind, TupleAddress) else kind


@lower_cast(types.BaseTuple, TupleAddress)
def _store(context: Any, builder: Any, given: Any, kind: TupleAddress, value: Any) -> Any:
    return cgutils.alloca_once_value(builder, context.cast(builder, value, given, kind.target))


@unbox(TupleAddress)
def _unbox(kind: TupleAddress, given: Any, c: Any) -> Any:
    native = c.unbox(kind.target, given)
    address = cgutils.alloca_once_value(c.builder, native.value)

    def release() -> None:
        c.context.nrt.decref(c.builder, kind.target, c.builder.load(address))
        if native.cleanup:
            native.cleanup()

    return NativeValue(address, native.is_error, release)


def _fields(kind: TupleAddress) -> tuple[str, ...]:
    return getattr(kind.target, "fields", ())


@infer_getattr
class _Fields(AttributeTemplate):
    key = TupleAddress

    def generic_resolve(self, kind: TupleAddress, name: str) -> Any:
        return kind.target[_fields(kind).index(name)] if name in _fields(kind) else None


@lower_getattr_generic(TupleAddress)
def _load_field(context: Any, builder: Any, kind: TupleAddress, address: Any, name: str) -> Any:
    index = _fields(kind).index(name)
    value = builder.load(cgutils.gep_inbounds(builder, address, 0, index))
    return impl_ret_borrowed(context, builder, kind.target[index], value)


def _loaded(kind: TupleAddress) -> Definition:
    return kind.target, lambda context, builder, at: impl_ret_borrowed(context, builder, kind.target, builder.load(at))


@primitive(_loaded)
def load_tuple(address: Any) -> Any:
    """The whole tuple."""


def _takes_address(step: Any, name: str, kind: TupleAddress, is_kernel: Any) -> bool:
    value = getattr(step, "value", None)
    if not isinstance(step, ir.Assign) or not isinstance(value, ir.Arg | ir.Expr):
        return False
    if isinstance(value, ir.Arg) or value.op == "getattr":
        return isinstance(value, ir.Arg) or value.attr in _fields(kind)
    if value.op == "binop":  # numba drops the dead branch of `if state is None` only if that names the argument
        return value.fn.__name__ in ("is_", "is_not")
    return value.op == "call" and getattr(value.vararg, "name", None) != name and is_kernel(value.func)


def load_where_needed(code: Any, addresses: dict[str, TupleAddress], is_kernel: Any) -> None:
    """Rewrite a function whose arguments of these names are addresses. It assigns to none of them."""
    for block in code.blocks.values():
        steps, block.body = block.body, []
        for step in steps:
            for given in {each for each in step.list_vars() if each.name in addresses}:
                if not _takes_address(step, given.name, addresses[given.name], is_kernel):
                    function, whole = (block.scope.make_temp(step.loc) for _ in range(2))
                    block.append(ir.Assign(ir.Global("load_tuple", load_tuple, step.loc), function, step.loc))
                    block.append(ir.Assign(ir.Expr.call(function, [given], (), step.loc), whole, step.loc))
                    replace_vars_stmt(step, {given.name: whole})
            block.append(step)
