"""Perft programs, driven from outside."""

import os
import re
import shlex
import shutil
import subprocess
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Protocol

from benchmarks.positions import Task

# Debian installs games outside root's PATH.
SEARCH_PATH = os.pathsep.join([os.environ.get("PATH", ""), "/usr/games"])
DEFAULT_ENGINES = {"chess": "stockfish", "xiangqi": "fairy-stockfish"}


class PeerError(Exception):
    pass


class Runner(Protocol):
    name: str

    def seconds(self, task: Task) -> float:
        """The time of one count. A wrong count raises PeerError."""

    def close(self) -> None: ...


def default_engine(game: str) -> str | None:
    return shutil.which(DEFAULT_ENGINES[game], path=SEARCH_PATH)


class UciEngine:
    """An engine with `go perft`. The clock runs from that command to its answer."""

    def __init__(self, command: str, game: str, *, chess960: bool = False, env: Mapping[str, str] = {}) -> None:
        self.name = command
        self._process = subprocess.Popen(
            shlex.split(command), stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, env={**os.environ, **env}
        )
        greeting = "".join(self._ask("uci", "uciok"))
        found = re.search(r"id name (fastgen.*|\S+(?: [\d.]+\b)?)", greeting)
        self.name = found[1].strip() if found else command
        if "UCI_Variant" in greeting:
            self._ask(f"setoption name UCI_Variant value {game}\nisready", "readyok")
        if chess960:
            self._ask("setoption name UCI_Chess960 value true\nisready", "readyok")

    def _ask(self, command: str, answer: str) -> list[str]:
        assert self._process.stdin is not None
        assert self._process.stdout is not None
        print(command, file=self._process.stdin, flush=True)
        lines = []
        for line in self._process.stdout:
            lines.append(line)
            if line.startswith(answer):
                return lines
        raise PeerError(f"{self.name} ended without answering {command!r}")

    def perft(self, fen: str, depth: int) -> tuple[str, float]:
        """What the engine prints, and the seconds that it took."""
        self._ask(f"position fen {fen}\nisready", "readyok")
        began = time.perf_counter()
        return "".join(self._ask(f"go perft {depth}", "Nodes searched")), time.perf_counter() - began

    def seconds(self, task: Task) -> float:
        output, seconds = self.perft(task.fen, task.depth)
        _check(self.name, task, output.split()[-1])
        return seconds

    def close(self) -> None:
        self._process.kill()
        self._process.communicate()


class PerftProgram:
    """A command with {fen} and {depth} in it, run once for each count.

    The time of a run at depth 1 is taken off, so that start-up does not count against it.
    """

    def __init__(self, template: str) -> None:
        if "{fen}" not in template or "{depth}" not in template:
            raise PeerError(f"{template!r} must contain {{fen}} and {{depth}}")
        self._words = shlex.split(template)
        self.name = Path(self._words[0]).name

    def _run(self, fen: str, depth: int) -> tuple[str, float]:
        began = time.perf_counter()
        words = [word.replace("{fen}", fen).replace("{depth}", str(depth)) for word in self._words]
        return subprocess.run(words, capture_output=True, text=True).stdout, time.perf_counter() - began

    def seconds(self, task: Task) -> float:
        start_up, (output, seconds) = self._run(task.fen, 1)[1], self._run(task.fen, task.depth)
        _check(self.name, task, output)
        if seconds < 2 * start_up:
            raise PeerError(f"depth {task.depth} of {task.fen} is too quick to time {self.name} by")
        return seconds - start_up

    def close(self) -> None:
        pass


def _check(name: str, task: Task, output: str) -> None:
    if str(task.nodes) not in re.findall(r"\d+", output.replace(",", "")):
        raise PeerError(f"{name} did not count {task.nodes} at depth {task.depth} of {task.fen}")
