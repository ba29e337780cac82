"""Compiling parts side by side, in processes of their own.

The processes are started afresh, not by `multiprocessing`, so they neither run the user's script again nor mind being
started from a notebook or a daemonic worker. `fastgen/worker.py` is the other end.
"""

import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

import llvmlite

from fastgen.runtime.cache import ObjectCode, cache_problem
from fastgen.runtime.entries import ANY_GAME
from fastgen.runtime.jobs import COMPILER, Job
from fastgen.runtime.notices import give_notice
from fastgen.runtime.processes import start_apart
from fastgen.runtime.snapshot import PACKAGE
from fastgen.runtime.threads import Workers, result_of
from fastgen.spec.errors import ToolchainError
from fastgen.spec.game import GameSpec
from fastgen.spec.limits import checked_threads, most_megabytes
from fastgen.spec.target import Target

GREETING = b"fastgen compiler\n"
_MOST_PROCESSES = 8  # each compiles the shared rules for itself, so more gain little
_MEGABYTES_A_PROCESS = 400
_PROGRAM = "import sys; sys.path[:] = sys.argv[1:]; from fastgen.worker import serve; serve()"


class Order(NamedTuple):
    """Built-in types only, since the other process replaces its own copy of fastgen."""

    declared_in: str
    part: str
    game: str | None
    sources: dict[str, tuple[str, bytes]]  # the path and the text of each module
    path: Path | None  # where to keep the object


def _environment(target: Target) -> dict[str, str]:
    """numba reads the target from here. Its other variables would change the code behind the cache's back."""
    kept = {name: value for name, value in os.environ.items() if not name.startswith("NUMBA_")}
    return kept | {
        "NUMBA_CPU_NAME": target.cpu,
        "NUMBA_CPU_FEATURES": target.features,
        "NUMBA_BOUNDSCHECK": str(int(target.checks_bounds)),
        "NUMBA_OPT": str(target.optimisation),
        "FASTGEN_LANES": str(target.lanes),
        "OPENBLAS_NUM_THREADS": "1",  # NumPy would start a thread for each core
    }


def _search_path() -> list[str]:
    """This process's, with this fastgen before any other. Relative entries may since have changed meaning."""
    paths = [path for path in sys.path if isinstance(path, str) and Path(path).is_absolute()]
    place = next((at for at, path in enumerate(paths) if Path(path, PACKAGE.name).exists()), len(paths))
    return [*paths[:place], str(PACKAGE.parent), *paths[place:], str(Path(llvmlite.__file__).parent.parent)]


def _compile_here(job: Job) -> ObjectCode:
    """The result is not kept, since nothing proves which text this process has imported."""
    return ObjectCode(*import_module(COMPILER).compile_part(job.part, job.game, job.target.lanes))


class _Compiler:
    """One process. It keeps the functions that it has compiled, so a game's later parts take it less time."""

    def __init__(self, target: Target) -> None:
        self._target, self._lock, self._is_stopped = target, threading.Lock(), False
        self._has_greeted = False
        self._process: subprocess.Popen[bytes] | None = None

    def _start(self) -> subprocess.Popen[bytes]:
        with self._lock:
            if self._is_stopped:
                raise EOFError
            # It does not hear Ctrl-C. This process stops it then, without a traceback.
            words = [sys.executable, "-W", "ignore", "-c", _PROGRAM, *_search_path()]
            self._process = process = start_apart(words, env=_environment(self._target))
        assert process.stdout is not None
        if GREETING not in process.stdout:  # Python's start-up may print other lines first
            raise EOFError
        self._has_greeted = True
        return process

    def _ask(self, order: Order) -> ObjectCode | str:
        process = self._process or self._start()
        assert process.stdin is not None
        assert process.stdout is not None
        pickle.dump(tuple(order), process.stdin)
        process.stdin.flush()
        answer = pickle.load(process.stdout)
        return answer if isinstance(answer, str) else ObjectCode(*answer)

    def compile(self, job: Job, path: Path | None) -> ObjectCode:
        assert job.sources is not None
        sources = {module: (source.path, source.text) for module, source in job.sources.items()}
        order = Order(job.part.declared_in, job.part.name, job.game.name if job.game else None, sources, path)
        for _ in range(2):  # someone may have killed the process
            try:
                answer = self._ask(order)
                break
            except (EOFError, OSError, pickle.UnpicklingError):
                answer = f"the compiler of {job} ended with status {self.close()}"
        if not (self._has_greeted or self._is_stopped):  # no process can be started here
            return _compile_here(job)
        if isinstance(answer, str):
            raise ToolchainError(answer)
        return answer

    def stop(self) -> None:
        """End the compiler's processes. Any thread may call this."""
        with self._lock:
            self._is_stopped = True
            if self._process:
                self._process.kill()

    def close(self) -> int | None:
        with self._lock:
            process, self._process = self._process, None
        if process is None:
            return None
        with suppress(OSError), process:
            process.kill()
        return process.wait()


def _can_start_python() -> bool:
    """Whether `sys.executable` is Python. In a frozen program, or embedded in a server, it is not."""
    return not getattr(sys, "frozen", False) and "python" in Path(sys.executable or "").name.lower()


def announce(jobs: list[Job]) -> None:
    games = " and ".join(dict.fromkeys(job.game.name for job in jobs if job.game))
    problem = cache_problem()
    outlook = f"They cannot be kept: {problem}. Set FASTGEN_CACHE_DIR." if problem else "Later runs reuse them."
    outlook = outlook if _can_start_python() else "They cannot be kept, since this program cannot start Python."
    give_notice(f"Compiling {games}{' ' * bool(games)}kernels for this CPU, which takes some seconds. {outlook}")


def build(wanted: Sequence[tuple[Job, Path | None]]) -> list[ObjectCode]:
    """The object for each job, which is also saved under its path if that can be done. All have one target."""
    jobs = [job for job, _ in wanted]
    if not jobs:
        return []
    if not (_can_start_python() and all(job.sources for job in jobs)):
        return list(map(_compile_here, jobs))

    size = max(1, min(len(jobs), checked_threads(None), _MOST_PROCESSES, most_megabytes() // _MEGABYTES_A_PROCESS))
    compilers = [_Compiler(jobs[0].target) for _ in range(size)]
    games: list[GameSpec | None] = [*dict.fromkeys(job.game for job in jobs if job.game)] or [ANY_GAME]
    waiting, found, choosing = list(range(len(jobs))), dict[int, ObjectCode](), threading.Lock()

    def stop() -> None:
        for compiler in compilers:
            compiler.stop()

    def work(number: int) -> None:
        """Keep to one game while it has parts left."""
        own_games = ANY_GAME, games[number % len(games)]
        try:
            while True:
                with choosing:
                    if not waiting:
                        return
                    index = min(waiting, key=lambda index: jobs[index].game not in own_games)
                    waiting.remove(index)
                found[index] = compilers[number].compile(*wanted[index])
        finally:
            compilers[number].close()

    with Workers(size, stop) as workers:
        for future in [workers.submit(work, number) for number in range(size)]:
            result_of(future)
    return [found[index] for index in range(len(jobs))]
