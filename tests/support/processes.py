"""Running Python and the fastgen command in a fresh process."""

import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parent.parent.parent
TIMEOUT = 600
GENERIC = {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": ""}
# Eight lanes are the LLVM code of AVX-512 on any CPU, and reach furthest past the end of a queue.
BOUNDS_CHECKED = {"NUMBA_BOUNDSCHECK": 1, "FASTGEN_LANES": 8, "NUMBA_OPT": 1}


def start(*arguments, env=None, cwd=ROOT, **options):
    environment = {**os.environ, "PYTHONPATH": str(ROOT), **{name: str(value) for name, value in (env or {}).items()}}
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
    command = [sys.executable, *map(str, arguments)]
    process = subprocess.Popen(command, env=environment, cwd=cwd, encoding="utf-8", **streams)
    if environment.get("NUMBA_ENABLE_CUDASIM") == "1" and hasattr(os, "sched_setaffinity"):
        cores = sorted(os.sched_getaffinity(0))  # its threads pass the GIL around, ten times as fast on one core
        os.sched_setaffinity(process.pid, [cores[int(os.environ.get("PYTEST_XDIST_WORKER", "gw0")[2:]) % len(cores)]])
    return process


def finish(process):
    try:
        stdout, stderr = process.communicate(timeout=TIMEOUT)
    finally:
        process.kill()
    return subprocess.CompletedProcess(process.args, process.returncode, stdout, stderr)


def python(*arguments, **options):
    """The standard output of a run that must succeed."""
    result = finish(start(*arguments, **options))
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout.strip()


def fastgen(*arguments, **options):
    return finish(start("-m", "fastgen", *arguments, **options))
