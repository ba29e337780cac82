"""Leaving out numba's reference counts where a user's function only borrows arrays.

They can cost more than a node of a search. Turning them off by numba's own option is unsafe here: helpers
would inherit it, and then free or leak the arrays that they return.
"""

from typing import Any

from numba.core import ir, types
from numba.core.compiler_machinery import register_pass
from numba.core.datamodel import default_manager
from numba.core.typed_passes import NativeLowering

from fastgen.compiler.passing import TupleAddress, load_tuple

_REARRANGING = "build_tuple", "cast", "getiter", "iternext", "pair_first", "exhaust_iter", "phi"
_SUBSCRIPTS = "getitem", "static_getitem"


def _is_counted(kind: Any) -> bool:
    return bool(default_manager[kind].contains_nrt_meminfo())


def _is_plain_index(kind: Any) -> bool:
    is_tuple = isinstance(kind, types.BaseTuple) and all(map(_is_plain_index, kind))
    return is_tuple or not _is_counted(kind) and not isinstance(kind, types.Boolean | types.BaseTuple)


def _is_borrowed(value: Any, kind: Any, typemap: Any) -> bool:
    """Whether it is a view of what the function was given, or of a constant."""
    owners = [part for part in default_manager[kind].traverse_models() if part.has_nrt_meminfo()]
    if not all(
        isinstance(getattr(owner.fe_type, "dtype", None), types.Number | types.Boolean | types.Record)
        for owner in owners
    ):
        return False
    if not isinstance(value, ir.Expr) or value.op in _REARRANGING:
        return True
    if value.op == "call":
        callee = typemap[value.func.name]
        is_view = getattr(callee, "typing_key", None) in (enumerate, zip, load_tuple)
        return is_view or isinstance(callee, types.NamedTupleClass)
    if value.op == "getattr":
        return isinstance(kind, types.BoundFunction) or isinstance(
            typemap[value.value.name], types.BaseTuple | types.Record | TupleAddress
        )
    if value.op in _SUBSCRIPTS:
        index = value.index if value.op == "getitem" else value.index_var
        is_view = isinstance(typemap[value.value.name], types.Array | types.BaseTuple | types.Record)
        return is_view and (index is None or _is_plain_index(typemap[index.name]))
    return False


def _reaches_python(state: Any) -> bool:
    """Whether arrays go to Python, where a view without reference counts would become its whole array."""
    steps = (step for block in state.func_ir.blocks.values() for step in block.body)
    has_object_mode = any(isinstance(kind, types.ObjModeDispatcher) for kind in state.typemap.values())
    return has_object_mode or any(isinstance(step, ir.Print | ir.DynamicRaise) for step in steps)


def _only_borrows(state: Any) -> bool:
    assignments = (step for block in state.func_ir.blocks.values() for step in block.find_insts(ir.Assign))
    counted = ((step.value, kind) for step in assignments if _is_counted(kind := state.typemap[step.target.name]))
    return not (state.func_ir.is_generator or _reaches_python(state) or _is_counted(state.return_type)) and all(
        _is_borrowed(value, kind, state.typemap) for value, kind in counted
    )


@register_pass(mutates_CFG=True, analysis_only=False)
class BorrowingLowering(NativeLowering):
    _name = "fastgen_lowering"

    def run_pass(self, state: Any) -> Any:
        context, library = state.targetctx, state.library
        if _only_borrows(state):
            state.targetctx = context.subtarget(enable_nrt=False)
            vars(state.targetctx).pop("nrt", None)
            try:
                return super().run_pass(state)
            except Exception:  # it does allocate, as `a[:] = b` may; any other error comes again
                state.targetctx, state.library = context, library and type(library)(context.codegen(), library.name)
        return super().run_pass(state)
