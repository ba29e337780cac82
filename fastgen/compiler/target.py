"""What the code generator may use, and the vector width that follows from it."""

import os
import platform
import re
from contextlib import suppress
from pathlib import Path

from numba.core.registry import cpu_target

from fastgen.spec.errors import ArgumentError, quote

# Ask the code generator, not the host: under NUMBA_CPU_NAME=generic the host still reports BMI2,
# and LLVM aborts the process on an instruction that it may not select.
TRIPLE, CPU_NAME, _FEATURE_LIST = cpu_target.target_context.codegen().magic_tuple()
FEATURES = frozenset(name[1:] for name in _FEATURE_LIST.split(",") if name.startswith("+"))

# These run pext in microcode, many times slower than a multiplication.
_SLOW_PEXT_CPUS = ("bdver4", "znver1", "znver2")
FAST_PEXT = "bmi2" in FEATURES and CPU_NAME not in _SLOW_PEXT_CPUS

# One register's worth. Wider spills: eight lanes are slower than four on AVX2.
if {"avx512f", "avx512bw"} <= FEATURES:
    _LEVEL, _NATURAL_LANES = "avx512", 8
elif "avx2" in FEATURES:
    _LEVEL, _NATURAL_LANES = "avx2", 4
else:
    _LEVEL, _NATURAL_LANES = "generic", 2


def _chosen_lanes() -> int:
    text = os.environ.get("FASTGEN_LANES") or str(_NATURAL_LANES)
    if text not in ("1", "2", "4", "8"):
        raise ArgumentError(f"FASTGEN_LANES must be 1, 2, 4 or 8, not {quote(text)}")
    return int(text)


LANES = _chosen_lanes()
BACKEND = f"{_LEVEL} x{LANES}"


def cpu_description() -> str:
    name = platform.processor() or platform.machine()
    with suppress(OSError, IndexError):
        name = re.findall(r"model name\s*: (.+)", Path("/proc/cpuinfo").read_text())[0]
    return f"{name} ({CPU_NAME})"
