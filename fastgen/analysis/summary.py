"""What is added up over all rows, for the summary and the report."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from fastgen.analysis.chunks import Chunk
from fastgen.analysis.columns import Features
from fastgen.analysis.trends import Trends
from fastgen.spec.errors import public
from fastgen.spec.pgn import RESULTS
from fastgen.spec.positions import STATUS_TEXTS

MOST_EXAMPLES = 20
_IN_GAME = "a game has an error"


@public
@dataclass(frozen=True)
class Summary:
    """What `analyze` found.

    Attributes:
        rows: The number of rows, bad ones included.
        bad_rows: The rows with an `error`: those with no valid position, and the last row of each game with an error.
        checks: The rows in which the side to move is in check.
        checkmates: The rows that are checkmate.
        stalemates: The rows that are stalemate.
        mean_move_count: The mean number of legal moves, or None if no row is valid.
        games: The number of games.
        bad_games: The games that have an error.
        results: The number of games with each result.
        errors: The number of bad rows for each reason.
        seconds: The time taken.
    """

    rows: int
    bad_rows: int
    checks: int
    checkmates: int
    stalemates: int
    mean_move_count: float | None
    games: int
    bad_games: int
    results: dict[str, int]
    errors: dict[str, int]
    seconds: float


@dataclass
class Totals:
    counts: Counter[str] = field(default_factory=Counter)
    results: Counter[str] = field(default_factory=Counter)
    reasons: Counter[str] = field(default_factory=Counter)
    headers: Counter[str] = field(default_factory=Counter)  # the rows that have each one that is to be copied
    examples: list[str] = field(default_factory=list)
    cut_off: list[str] = field(default_factory=list)
    trends: dict[str, Trends] = field(default_factory=dict)  # for the report, by game

    @classmethod
    def of(cls, chunk: Chunk, features: Features, has_report: bool) -> Self:
        status, is_stuck = chunk.positions._rows["status"].copy(), features.counts == 0
        valid = status == 0
        status[list(chunk.errors)] = 0
        reasons = Counter(
            {str(STATUS_TEXTS[code]): int(count) for code, count in enumerate(np.bincount(status)) if code and count}
        )
        reasons.update(_IN_GAME if chunk.played else error for error in chunk.errors.values())
        examples = [
            f"{chunk.file}: {error}" for error in chunk.errors.values() if not chunk.played and chunk.file not in error
        ]
        for row in status.nonzero()[0][:MOST_EXAMPLES].tolist():
            examples.append(f"{chunk.file}: {STATUS_TEXTS[status[row]]}: {(chunk.texts[row].as_py() or '')[:200]}")
        counts = {
            "rows": len(status),
            "valid": valid.sum(),
            "moves": features.counts.clip(0).sum(dtype=np.int64),
            "checks": features.checks.sum(),
            "checkmates": (is_stuck & features.checks).sum(),
            "stalemates": (is_stuck & ~features.checks).sum(),
            "bad_games": len(chunk.game_errors),
            "lost_games": chunk.lost_games,
        }
        trends = {chunk.positions.game: Trends.of(chunk, features)} if has_report else {}
        by_result = np.bincount(chunk.played.results).tolist() if chunk.played else []
        results = +Counter(dict(zip(map(str, RESULTS), by_result, strict=False)))
        whole = Counter({name: int(count) for name, count in counts.items()})
        examples = (chunk.game_errors + examples)[:MOST_EXAMPLES]
        return cls(whole, results, reasons, examples=examples, cut_off=chunk.cut_off, trends=trends)

    def add(self, other: Self) -> None:
        for name in ("counts", "results", "reasons", "headers"):
            getattr(self, name).update(getattr(other, name))
        self.examples = (self.examples + other.examples)[:MOST_EXAMPLES]
        self.cut_off += other.cut_off
        for game, trends in other.trends.items():
            self.trends.setdefault(game, Trends()).add(trends)

    def summary(self, seconds: float) -> Summary:
        counts = self.counts
        return Summary(
            rows=counts["rows"],
            bad_rows=self.reasons.total(),
            checks=counts["checks"],
            checkmates=counts["checkmates"],
            stalemates=counts["stalemates"],
            mean_move_count=counts["moves"] / counts["valid"] if counts["valid"] else None,
            games=self.results.total(),
            bad_games=counts["bad_games"],
            results=dict(self.results.most_common()),
            errors=dict(self.reasons.most_common()),
            seconds=seconds,
        )
