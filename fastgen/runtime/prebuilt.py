"""Compiling every part into a folder, for a wheel: python -m fastgen.runtime.prebuilt native|all FOLDER"""

import os
import platform
import sys
from pathlib import Path

from fastgen.runtime.building import build
from fastgen.runtime.cache import read_object, write_checked, write_object
from fastgen.runtime.jobs import all_jobs
from fastgen.runtime.loader import cache_path
from fastgen.runtime.target import CPU_VARIABLES, TARGET_FILE, native_target
from fastgen.spec.errors import ArgumentError, FastgenError, quote
from fastgen.spec.games import GAMES
from fastgen.spec.target import Target

# Each list has all that the CPU's name implies, since it is what a host is checked against.
_AVX2 = "avx avx2 bmi bmi2 crc32 cx16 f16c fma lzcnt movbe popcnt sahf sse3 sse4.1 sse4.2 ssse3 xsave"
_AVX512 = f"{_AVX2} avx512bw avx512cd avx512dq avx512f avx512vl"
_X86_LEVELS = {
    "generic": ("x86-64", ""),
    "avx2-without-pext": ("x86-64-v3", _AVX2.replace(" bmi2", "") + " -bmi2"),  # AMD before Zen 3
    "avx2": ("x86-64-v3", _AVX2),
    "avx512": ("x86-64-v4", _AVX512),
    "avx512-popcount": ("x86-64-v4", f"{_AVX512} avx512vbmi avx512vbmi2 avx512vpopcntdq"),  # from Ice Lake and Zen 4
}


def targets_for(choice: str, machine: str = platform.machine()) -> dict[str, Target]:
    """The targets to compile for, by the name of their folder."""
    if choice == "native":
        native = native_target()
        # The name of a CPU implies features, which a restricted list would hide from the check against a host.
        if native.cpu != "generic" and (given := [name for name in CPU_VARIABLES if name in os.environ]):
            raise ArgumentError(
                f"FASTGEN_PREBUILD=native uses all of this CPU's features: unset {given[0]}, or use 'all'"
            )
        return {choice: Target(native.cpu, native.features)}
    if choice != "all":
        raise ArgumentError(f"FASTGEN_PREBUILD must be native or all, not {quote(choice)}")
    levels = _X86_LEVELS if machine.lower() in ("x86_64", "amd64") else {"generic": ("generic", "")}
    return {
        name: Target(cpu, ",".join(each if each[0] == "-" else f"+{each}" for each in features.split()))
        for name, (cpu, features) in levels.items()
    }


def prebuild(target: Target, folder: Path) -> None:
    """Objects that the cache already has for this target are copied."""
    folder.mkdir(parents=True, exist_ok=True)
    jobs = all_jobs(list(GAMES.values()), target)
    paths = [folder / job.file_name(is_prebuilt=True) for job in jobs]
    cached = [read_object(path) if (path := cache_path(job)) else None for job in jobs]
    built = iter(build([(job, None) for job, compiled in zip(jobs, cached, strict=True) if not compiled]))
    for path, compiled in zip(paths, cached, strict=True):
        write_object(path, compiled or next(built))
    write_checked(folder / TARGET_FILE, f"{target.cpu} {target.features}".encode())


if __name__ == "__main__":
    try:
        for name, target in targets_for(sys.argv[1]).items():
            print(f"Compiling fastgen's kernels: {name}", flush=True)
            prebuild(target, Path(sys.argv[2], name))
    except FastgenError as error:
        sys.exit(f"fastgen: {error}")
