"""Choosing the machine code that this process runs: what came with the installation, or else the best for this CPU."""

import os
import platform
import re
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

import llvmlite.binding as llvm

from fastgen.runtime.cache import read_checked
from fastgen.runtime.processes import signals_deferred
from fastgen.runtime.snapshot import PACKAGE
from fastgen.spec.errors import ArgumentError, quote
from fastgen.spec.target import Target, chosen_lanes

PREBUILT = PACKAGE / "prebuilt"  # a folder of objects for each target, which its TARGET_FILE describes
TARGET_FILE = "target"
CPU_VARIABLES = "NUMBA_CPU_NAME", "NUMBA_CPU_FEATURES", "NUMBA_ENABLE_AVX"


def _number(name: str, default: int) -> int:
    """The number in an environment variable. As in numba, other text means the default."""
    text = os.environ.get(name, "")
    return int(text) if text.isdecimal() else default


class Host(NamedTuple):
    system: str  # the processor and the operating system, without its version
    cpu: str
    features: dict[str, bool]


@cache
def this_host() -> Host:
    with signals_deferred():  # llvmlite would free an object twice if it were interrupted
        features = {}
        with suppress(RuntimeError):  # LLVM cannot tell on this system
            features = dict(llvm.get_host_cpu_features())
        return Host(f"{llvm.get_process_triple().partition('-')[0]}-{sys.platform}", llvm.get_host_cpu_name(), features)


def native_target() -> Target:
    """All that this CPU offers, unless numba's variables ask for less."""
    host, named = this_host().features, os.environ.get("NUMBA_CPU_NAME")
    cpu = named or this_host().cpu  # LLVM calls a CPU that it does not know "generic", but still sees its features
    if not _number("NUMBA_ENABLE_AVX", 1):
        host = {name: has and not name.startswith("avx") for name, has in host.items()}
    everything = ",".join(f"+{name}" for name, has in sorted(host.items()) if has)
    wanted = os.environ.get("NUMBA_CPU_FEATURES", "" if named == "generic" else everything)
    # A CPU's name implies features too, so those that this CPU lacks are switched off by name.
    features = ",".join(filter(None, [wanted, *(f"-{name}" for name, has in sorted(host.items()) if not has)]))
    target = Target(cpu, features, chosen_lanes(), bool(_number("NUMBA_BOUNDSCHECK", 0)), _number("NUMBA_OPT", 3))
    if lacking := sorted(name for name in target.needs if not host.get(name, True)):
        raise ArgumentError(f"NUMBA_CPU_FEATURES asks for {quote(lacking[0])}, which this CPU lacks")
    return target


def _prebuilt_targets() -> dict[Target, Path]:
    found = {}
    for path in sorted(PREBUILT.glob(f"*/{TARGET_FILE}")):
        if description := read_checked(path):
            cpu, _, features = description.decode().partition(" ")
            found[Target(cpu, features)] = path.parent
    return found


def best_of(targets: list[Target], native: Target) -> Target | None:
    """The quickest that needs no feature beyond those of `native`. None has bounds checks or a chosen width."""
    usual = Target(native.cpu, native.features)
    runnable = [target for target in targets if target.needs <= native.needs and native == usual]
    return max(
        runnable,
        key=lambda target: (target.lanes, target.has_fast_pext == native.has_fast_pext, len(target.needs)),
        default=None,
    )


@cache
def _choice() -> tuple[Target, Path | None]:
    native, prebuilt = native_target(), _prebuilt_targets()
    best = best_of(list(prebuilt), native)
    return (native, None) if best is None else (best, prebuilt[best])


def chosen_target() -> Target:
    """The same for all parts, since Python lays out memory for its vector width."""
    return _choice()[0]


def prebuilt_folder() -> Path | None:
    return _choice()[1]


def cpu_description() -> str:
    name = platform.processor() or platform.machine()
    with suppress(OSError, IndexError):
        name = re.findall(r"model name\s*: (.+)", Path("/proc/cpuinfo").read_text())[0]
    return f"{name} ({chosen_target().cpu})"
