"""The settings that restrict fastgen's code to part of the CPU's instruction set."""

from fastgen.runtime.target import native_target

_AVX2_FEATURES = "avx", "avx2", "bmi", "bmi2", "lzcnt", "popcnt", "sse4.2"
CODE_LEVELS = {
    "native": {},
    "avx2": {"NUMBA_CPU_NAME": "x86-64-v3", "NUMBA_CPU_FEATURES": ",".join(f"+{name}" for name in _AVX2_FEATURES)},
    "generic": {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": ""},
}


def can_run(level: str) -> bool:
    return level != "avx2" or native_target().needs.issuperset(_AVX2_FEATURES)
