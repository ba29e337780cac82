"""The parts of numba that fastgen uses and numba does not promise. Importing this checks that they are there."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import reduce
from importlib import import_module
from textwrap import shorten

from fastgen.spec.errors import ToolchainError

OLDEST_SERIES, NEWEST_SERIES = (0, 62), (0, 68)  # that pass the tests
REQUIREMENT = f"numba>=0.{OLDEST_SERIES[1]},<0.{NEWEST_SERIES[1] + 1}"
_ADVICE = f'Install a version that fastgen was tested with: pip install "{REQUIREMENT}"'
_LONGEST_CAUSE = 200
INTERNALS = {
    "numba.core": "cgutils config entrypoints.init_all errors event ir serialize types.Function.get_call_type",
    "numba.core.base": "BaseContext.get_abi_sizeof",
    "numba.core.bytecode": "FunctionIdentity._unique_ids",
    "numba.core.caching": "NullCache",
    "numba.core.codegen": (
        "JITCodeLibrary._get_module_for_linking JITCodeLibrary._optimize_functions "
        "JITCodeLibrary._optimize_final_module RuntimeLinker.PREFIX"
    ),
    "numba.core.compiler": "CompileResult._rebuild CompileResult._reduce CR_FIELDS Compiler",
    "numba.core.compiler_lock": "global_compiler_lock",
    "numba.core.compiler_machinery": "FunctionPass PassManager._runPass register_pass",
    "numba.core.datamodel": "default_manager",
    "numba.core.dispatcher": "Dispatcher.add_overload Dispatcher.get_call_template",
    "numba.core.environment": "Environment._memo lookup_environment",
    "numba.core.imputils": "impl_ret_borrowed lower_cast lower_constant lower_getattr_generic lower_setattr_generic",
    "numba.core.ir_utils": "build_definitions get_definition guard replace_vars_stmt",
    "numba.core.pythonapi": "NativeValue unbox",
    "numba.core.registry": "CPUDispatcher cpu_target",
    "numba.core.typeconv": "Conversion",
    "numba.core.typed_passes": "NativeLowering",
    "numba.core.typing": "signature",
    "numba.core.typing.builtins": "NumberClassAttribute",
    "numba.core.typing.ctypes_utils": "is_ctypes_funcptr make_function_type",
    "numba.core.typing.templates": (
        "AbstractTemplate AttributeTemplate builtin_registry infer infer_getattr infer_global make_callable_template"
    ),
    "numba.core.untyped_passes": "IRProcessing",
    "numba.np.numpy_support": "as_dtype from_dtype",
}


def _check() -> None:
    try:
        numba = import_module("numba")
    except ImportError as error:
        raise ToolchainError(f"numba cannot be imported ({error}). {_ADVICE}") from error
    for module, names in INTERNALS.items():
        for name in names.split():
            try:
                reduce(getattr, name.split("."), import_module(module))
            except (ImportError, AttributeError) as error:
                raise ToolchainError(f"numba {numba.__version__} lacks {module}.{name}. {_ADVICE}") from error


@contextmanager
def naming_an_untested_numba() -> Iterator[None]:
    """An internal can keep its name and change its arguments or its results. That shows only when it is used."""
    try:
        yield
    except Exception as error:
        version = import_module("numba").__version__
        if OLDEST_SERIES <= tuple(map(int, re.findall(r"\d+", version)[:2])) <= NEWEST_SERIES:
            raise
        cause = f"{type(error).__name__}: {shorten(str(error), _LONGEST_CAUSE)}"
        raise ToolchainError(f"numba {version} cannot compile fastgen's kernels ({cause}). {_ADVICE}") from error


_check()
