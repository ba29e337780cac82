"""What machine code is made for: a CPU, the instructions that it may use, and the vector width that follows."""

import os
from functools import cache
from typing import NamedTuple

from fastgen.spec.errors import ArgumentError, quote

# These run pext in microcode, many times slower than a multiplication.
_SLOW_PEXT_CPUS = ("bdver4", "znver1", "znver2")
# One register's worth. Wider spills: eight lanes are slower than four on AVX2.
_LANES = {"avx512": 8, "avx2": 4, "generic": 2}


@cache
def _switched_on(features: str) -> frozenset[str]:
    return frozenset(name[1:] for name in features.split(",") if name.startswith("+"))


class Target(NamedTuple):
    cpu: str  # as LLVM names it
    features: str  # as LLVM lists them: "+avx2,-avx512f"
    chosen_lanes: int | None = None
    checks_bounds: bool = False
    optimisation: int = 3

    @property
    def needs(self) -> frozenset[str]:
        """The features that a CPU must have to run the code."""
        return _switched_on(self.features)

    @property
    def instruction_set(self) -> str:
        return "avx512" if {"avx512f", "avx512bw"} <= self.needs else "avx2" if "avx2" in self.needs else "generic"

    @property
    def lanes(self) -> int:
        return self.chosen_lanes or _LANES[self.instruction_set]

    @property
    def has_fast_pext(self) -> bool:
        return "bmi2" in self.needs and self.cpu not in _SLOW_PEXT_CPUS

    @property
    def backend(self) -> str:
        """The instruction set and the lanes, as commands report them."""
        return f"{self.instruction_set} x{self.lanes}"


def chosen_lanes() -> int | None:
    text = os.environ.get("FASTGEN_LANES")
    if text and text not in ("1", "2", "4", "8"):
        raise ArgumentError(f"FASTGEN_LANES must be 1, 2, 4 or 8, not {quote(text)}")
    return int(text) if text else None
