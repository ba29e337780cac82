"""Making an edit to a user's kernel quick to compile: what it calls is neither typed nor optimised again."""

import pickle
from collections.abc import Iterable
from typing import Any

import llvmlite.binding as llvm
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import CR_FIELDS, CompileResult

from fastgen.compiler.cache import KernelCache
from fastgen.compiler.decorators import InlineLibrary, link_callees, with_callees

_NEVER_INLINED_BLOCKS = 40
_WRAPPERS = "_ZN7cpython", "cfunc."


class _Optimised:
    """The stored code of a kernel that is too large to inline, standing in for its library."""

    def __init__(self, bitcode: bytes) -> None:
        self._bitcode = bitcode

    def _get_module_for_linking(self) -> Any:
        return llvm.parse_bitcode(self._bitcode)


def _is_large(library: Any) -> bool:
    """Whether it is a kernel's that LLVM has optimised already, and would not inline."""
    if not getattr(library, "is_kernel", False):
        return isinstance(library, _Optimised)
    functions = (each for each in library._get_module_for_linking().functions if not each.name.startswith(_WRAPPERS))
    return any(len(list(each.blocks)) > _NEVER_INLINED_BLOCKS for each in functions)


def _small_and_large(libraries: Iterable[Any]) -> tuple[list[Any], list[Any]]:
    sizes = {library: _is_large(library) for library in with_callees(libraries)}
    return [each for each in sizes if not sizes[each]], [each for each in sizes if sizes[each]]


class UserLibrary(JITCodeLibrary):
    """Large callees join only after it has been optimised."""

    _linking_libraries: list[Any]

    def __init__(self, codegen: Any, name: str) -> None:
        super().__init__(codegen, name)
        self.enable_object_caching()

    def finalize(self) -> None:
        small, self._large = _small_and_large(self._linking_libraries)
        self._linking_libraries = [each for each in small if not isinstance(each, InlineLibrary)]
        inlined = [each for each in small if isinstance(each, InlineLibrary)]
        self._final_module.link_in(InlineLibrary.joined(self._final_module, inlined))
        super().finalize()

    def _optimize_final_module(self) -> None:
        super()._optimize_final_module()
        link_callees(self._final_module, self._large)


class InlineCache(KernelCache):
    """The cache for the functions of `fastgen.jit`, which have LLVM code but no machine code."""

    def _identity(self, signature: Any) -> object:
        return (identity := super()._identity(signature)) and ("inline", identity)

    def _entry(self, compiled: Any) -> tuple[Any, bytes]:
        small, large = _small_and_large([compiled.library])
        module = InlineLibrary.joined(compiled.library._final_module, small)
        # With its own callees inlined now, each caller has less to do.
        passes, builder = compiled.library._codegen._module_pass_manager(opt=1, loop_vectorize=False, cost="cheap")
        for function in module.functions:
            if function.name == compiled.fndesc.mangled_name:
                function.linkage = llvm.Linkage.external
        passes.run(module, builder)
        compiled.fndesc.typemap = compiled.fndesc.calltypes = None
        codes = [module.as_bitcode(), *(each._get_module_for_linking().as_bitcode() for each in large)]
        whole = module.clone()
        link_callees(whole, large)
        return whole, self._dumps((codes, compiled.fndesc, compiled.signature))

    def _rebuild(self, target_context: Any, payload: bytes) -> Any:
        (code, *large), description, signature = pickle.loads(payload)
        library = InlineLibrary(target_context.codegen(), "inline")
        library._final_module, library._linking_libraries = llvm.parse_bitcode(code), list(map(_Optimised, large))
        library.finalize()
        known = {"library": library, "fndesc": description, "signature": signature, "entry_point": object()}
        return CompileResult(**dict.fromkeys(CR_FIELDS) | known)
