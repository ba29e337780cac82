"""Other perft programs, driven from outside."""

import os
import re
import shlex
import shutil
import subprocess
import time
from pathlib import Path
from typing import NamedTuple, Protocol

# Debian installs games outside root's PATH.
_SEARCH_PATH = os.pathsep.join([os.environ.get("PATH", ""), "/usr/games"])
DEFAULT_ENGINES = {"chess": "stockfish", "xiangqi": "fairy-stockfish"}


class PeerError(Exception):
    pass


class Timing(NamedTuple):
    nodes: int
    seconds: float


class Counter(Protocol):
    name: str

    def perft(self, fen: str, depth: int) -> Timing: ...


def default_engine(game: str) -> str | None:
    return shutil.which(DEFAULT_ENGINES[game], path=_SEARCH_PATH)


class UciEngine:
    """An engine with `go perft`. The clock runs from that command to its answer."""

    def __init__(self, command: str, game: str, *, chess960: bool = False) -> None:
        self.name = command
        self._process = subprocess.Popen(shlex.split(command), stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        greeting = "".join(self._ask("uci", "uciok"))
        found = re.search(r"id name (\S+(?: [\d.]+\b)?)", greeting)
        self.name = found[1] if found else command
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

    def perft(self, fen: str, depth: int) -> Timing:
        self._ask(f"position fen {fen}\nisready", "readyok")
        began = time.perf_counter()
        answer = self._ask(f"go perft {depth}", "Nodes searched")[-1]
        return Timing(int(answer.split()[-1]), time.perf_counter() - began)

    def close(self) -> None:
        self._process.kill()
        self._process.communicate()


class PerftProgram:
    """A command with {fen} and {depth} in it, run once for each count.

    The count is the number in its output that equals `expected`. The time of a run at depth 1 is
    taken off, so that start-up does not count against it.
    """

    def __init__(self, template: str, expected: dict[tuple[str, int], int]) -> None:
        if "{fen}" not in template or "{depth}" not in template:
            raise PeerError(f"{template!r} must contain {{fen}} and {{depth}}")
        self._words, self._expected = shlex.split(template), expected
        self.name = Path(self._words[0]).name

    def _run(self, fen: str, depth: int) -> tuple[str, float]:
        began = time.perf_counter()
        words = [word.format(fen=fen, depth=depth) for word in self._words]
        return subprocess.run(words, capture_output=True, text=True).stdout, time.perf_counter() - began

    def perft(self, fen: str, depth: int) -> Timing:
        start_up, (output, seconds) = self._run(fen, 1)[1], self._run(fen, depth)
        nodes = self._expected[fen, depth]
        if str(nodes) not in re.findall(r"\d+", output.replace(",", "")):
            raise PeerError(f"{self.name} did not print {nodes} for depth {depth} of {fen}")
        if seconds < 2 * start_up:
            raise PeerError(f"depth {depth} of {fen} is too quick to time {self.name} by")
        return Timing(nodes, seconds - start_up)
