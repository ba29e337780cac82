"""The parts of numba that fastgen uses and numba does not promise. Importing this checks that they are there."""

from functools import reduce
from importlib import import_module

from fastgen.spec.errors import ToolchainError

TESTED_SERIES = "0.68"
INTERNALS = {
    "numba.core": "cgutils config entrypoints.init_all errors event ir serialize types",
    "numba.core.base": "BaseContext.get_abi_sizeof",
    "numba.core.bytecode": "FunctionIdentity._unique_ids",
    "numba.core.caching": "NullCache",
    "numba.core.codegen": (
        "JITCodeLibrary._get_module_for_linking JITCodeLibrary._optimize_functions RuntimeLinker.PREFIX"
    ),
    "numba.core.compiler": "CompileResult._rebuild CompileResult._reduce Compiler",
    "numba.core.compiler_lock": "global_compiler_lock",
    "numba.core.compiler_machinery": "register_pass",
    "numba.core.datamodel": "default_manager",
    "numba.core.dispatcher": "Dispatcher.add_overload Dispatcher.get_call_template",
    "numba.core.imputils": "lower_constant",
    "numba.core.registry": "CPUDispatcher cpu_target",
    "numba.core.typeconv": "Conversion",
    "numba.core.typed_passes": "NativeLowering",
    "numba.core.typing": "signature",
    "numba.core.typing.builtins": "NumberClassAttribute",
    "numba.core.typing.templates": (
        "AbstractTemplate builtin_registry infer infer_getattr infer_global make_callable_template"
    ),
    "numba.np.numpy_support": "as_dtype from_dtype",
}


def _check() -> None:
    advice = f"fastgen was tested with numba {TESTED_SERIES}: pip install 'numba=={TESTED_SERIES}.*'"
    try:
        numba = import_module("numba")
    except ImportError as error:
        raise ToolchainError(f"numba cannot be imported ({error}). {advice}") from error
    for module, names in INTERNALS.items():
        for name in names.split():
            try:
                reduce(getattr, name.split("."), import_module(module))
            except (ImportError, AttributeError) as error:
                raise ToolchainError(f"numba {numba.__version__} lacks {module}.{name}. {advice}") from error


_check()
