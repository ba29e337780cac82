"""How a perft is to be counted, and what `--stats` counts."""

from collections.abc import Iterable
from dataclasses import dataclass

from fastgen.runtime.entries import Part
from fastgen.runtime.loader import load_all
from fastgen.runtime.parts.counting import SCALAR_WALK, SLICES, STATS_SLICES, STATS_WALK, VECTOR_WALK, Walk
from fastgen.runtime.parts.position import FENS, MOVES
from fastgen.runtime.target import chosen_target
from fastgen.spec.chess import CHESS
from fastgen.spec.counting import STATISTICS
from fastgen.spec.errors import ArgumentError
from fastgen.spec.game import GameSpec


@dataclass(frozen=True)
class Method:
    """The options of a count. Each has been checked alone; this checks how they combine."""

    threads: int = 1
    bulk: bool = True
    hash_mb: int = 0  # above 0, equal positions are merged too
    stats: bool = False
    device: str = "cpu"

    def __post_init__(self) -> None:
        if self.stats and not self.bulk:
            raise ArgumentError("--stats counts in bulk, so it cannot be used with --no-bulk")
        if self.device != "cpu" and (self.stats or not self.bulk):
            raise ArgumentError(f"{'--stats' if self.stats else '--no-bulk'} runs on the CPU only")

    @property
    def backend(self) -> str:
        return self.device if self.device != "cpu" else chosen_target().backend if self.bulk else "scalar"

    @property
    def walk(self) -> Walk:
        return STATS_WALK if self.stats else VECTOR_WALK if self.bulk else SCALAR_WALK

    @property
    def parts(self) -> list[Part]:
        """The compiled parts that a count on the CPU needs."""
        return [*[STATS_SLICES if self.stats else SLICES] * self.bulk, self.walk.part]

    @property
    def columns(self) -> int:
        return len(STATISTICS) if self.stats else 1


_CHESS_ONLY = ("en_passant", "castles", "promotions")


def named_statistics(game: GameSpec, counts: list[int]) -> dict[str, int]:
    pairs = zip(STATISTICS, counts, strict=True)
    return {name: number for name, number in pairs if game is CHESS or name not in _CHESS_ONLY}


def load_parts(games: Iterable[GameSpec], method: Method | None, *others: Part) -> None:
    """Load or compile, side by side, all that a count from a FEN needs on the CPU, so that no timing includes that."""
    walks = method.parts if method and method.device == "cpu" else []
    load_all((game, part) for game in games for part in (*walks, *others, FENS, MOVES))
