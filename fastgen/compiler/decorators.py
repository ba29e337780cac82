"""`@kernel` and `@inline`: the one place that sets compile options."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, TypeVar, cast

from llvmlite.binding import Linkage, parse_assembly
from numba.core import types
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.registry import CPUDispatcher

from fastgen.compiler.cache import KernelCache
from fastgen.spec.arrays import CACHE_LINE

Function = TypeVar("Function", bound=Callable[..., Any])

# Without the runtime there are no reference counts, which cost up to 20 times in a tree walk,
# and no allocation. NumPy's error model drops the test for zero before each division.
OPTIONS = {"nopython": True, "nogil": True, "_nrt": False, "error_model": "numpy"}


def _widened(kind: Any) -> Any:
    kind = types.unliteral(kind)
    return types.int64 if isinstance(kind, types.Integer) and kind.bitwidth < types.int64.bitwidth else kind


class Widening(CPUDispatcher):
    """Constants and small integers arrive as int64.

    numba would compile a version for each constant and each width, and a recursive call would not find its caller's.
    """

    def fold_argument_types(self, args: Any, kws: Any) -> Any:
        parameters, kinds = super().fold_argument_types(args, kws)
        return parameters, tuple(map(_widened, kinds))

    def get_call_template(self, args: Any, kws: Any) -> Any:
        return super().get_call_template(self.fold_argument_types(args, kws)[1], {})

    def typeof_pyval(self, value: Any) -> Any:
        return _widened(super().typeof_pyval(value))

    def add_overload(self, cres: Any) -> None:
        cres.library.is_kernel = True  # for `linking.py`
        super().add_overload(cres)


class InlineLibrary(JITCodeLibrary):
    """Holds LLVM code for callers to link. They optimise it and make the machine code, once."""

    def add_ir_module(self, ir_module: Any) -> None:
        for table in ir_module.global_values:
            if getattr(table, "global_constant", False) and table.align:  # a frozen array
                table.align = CACHE_LINE  # vectors are loaded from some, and those that straddle two lines are slow
        super().add_ir_module(ir_module)

    def _optimize_functions(self, ll_module: Any) -> None:
        ll_module.data_layout = self._codegen._data_layout

    def finalize(self) -> None:
        """Link nothing yet: each library would keep two copies of all that it calls."""
        self._finalized = True

    def _get_module_for_linking(self) -> Any:
        return self.joined(self._final_module, with_callees([self]))

    @staticmethod
    def joined(like: Any, libraries: Iterable[Any]) -> Any:
        """A module with the code of these libraries alone."""
        module = parse_assembly("")
        module.triple, module.data_layout = like.triple, like.data_layout
        _link(module, list(libraries))
        for function in module.functions:
            if not function.is_declaration and function.linkage == Linkage.external:
                function.linkage = Linkage.linkonce_odr  # other callees of the same kernel may bring it too
        return module


def with_callees(libraries: Iterable[Any], found: dict[Any, None] | None = None) -> dict[Any, None]:
    """These libraries and those that they call, each once."""
    found = {} if found is None else found
    for library in libraries:
        if library not in found:
            found[library] = None
            if isinstance(library, InlineLibrary):
                with_callees(library._linking_libraries, found)
    return found


def link_callees(module: Any, libraries: Iterable[Any]) -> None:
    """Add the LLVM code of these libraries and of all that they call."""
    _link(module, list(with_callees(libraries)))


def _link(module: Any, callees: list[Any]) -> None:
    for library in callees:
        if isinstance(library, InlineLibrary):
            module.link_in(library._final_module, preserve=True)
    # The linker takes from these only what is called by then.
    for library in callees:
        if not isinstance(library, InlineLibrary):
            module.link_in(library._get_module_for_linking(), preserve=True)


class InlineCompiler(Compiler):
    def __init__(self, *args: Any) -> None:
        super().__init__(*args)
        flags = self.state.flags
        flags.no_compile = flags.no_cpython_wrapper = flags.no_cfunc_wrapper = True
        self.state.library = InlineLibrary(self.state.targetctx.codegen(), "inline")


# Kernels therefore have no closures, comprehensions, `with` blocks, whole-array expressions or `literal_unroll`.
_NEEDLESS_PASSES = {
    "with_lifting",
    "inline_closure_likes",
    "rewrite_semantic_constants",
    "Rewrite dynamic raises",
    "make_function_op_code_to_jit_function",
    "inline_inlinables",
    "find_literally",
    "literal_unroll",
    "LiteralPropagation",
    "inline_overloads",
    "nopython_rewrites",
    "nopython_supported_feature_validation",
    "ir_legalization",  # it marks where references are dropped, and kernels count none
    "dump_parfor_diagnostics",
}


def _run_pass(pipeline: Any, index: int, step: Any, state: Any) -> None:
    """Run a pass without the timers, events and checks that numba wraps around it."""
    step.analysis = pipeline._analysis
    step.run_pass(state)


class _LeanCompiler(InlineCompiler):
    """The compiler for fastgen's own code, without the passes for features that it never uses."""

    def define_pipelines(self) -> Any:
        (pipeline,) = super().define_pipelines()
        pipeline.passes = [(step, name) for step, name in pipeline.passes if step.name() not in _NEEDLESS_PASSES]
        pipeline.finalize()
        pipeline._runPass = partial(_run_pass, pipeline)
        return [pipeline]


class Inline(Widening):
    """A function without machine code of its own. By default it is compiled into each caller."""

    def __init__(self, function: Callable[..., Any], options: Any = OPTIONS, compiler: type = _LeanCompiler) -> None:
        super().__init__(function, targetoptions={"forceinline": True, **options}, pipeline_class=compiler)

    def add_overload(self, cres: Any) -> None:
        # There is no machine code to enter; numba only needs the entry point as a key.
        cres = cres._replace(entry_point=object())
        self.targetctx.insert_user_function(cres.entry_point, cres.fndesc, [cres.library])
        self.overloads[tuple(cres.signature.args)] = cres

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        raise TypeError(f"{self.py_func.__name__} is @inline: only compiled code can call it")


_compiles_only_parts = False


def leave_out_machine_code() -> None:
    """The kernels that are defined from now on get machine code only within a part."""
    global _compiles_only_parts
    _compiles_only_parts = True


def kernel(function: Function) -> Function:
    """An entry point, or a function that is too large to copy into each caller. It may call itself.

    A kernel runs without the GIL, cannot allocate, and checks no bounds. In a part it is compiled once. Python can also
    call it directly, as tests and the GPU's simulator do: numba then compiles it in this process, and it is cached.
    """
    # Left unset, `forceinline` would be inherited from whichever caller happens to be compiled first.
    options = {**OPTIONS, "forceinline": False}
    if _compiles_only_parts:
        return cast(Function, Inline(function, options))
    compiled = Widening(function, targetoptions=options)
    compiled._cache = KernelCache(function)
    return cast(Function, compiled)


def inline(function: Function) -> Function:
    """A piece of a kernel: compiled into each caller, and not callable from Python."""
    return cast(Function, Inline(function))
