"""What the report adds up: positions by ply, and games by opening, rating, length and ending."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from fastgen.analysis.chunks import Chunk
from fastgen.analysis.columns import Features
from fastgen.analysis.played import Played
from fastgen.board.position import Position
from fastgen.spec import pgn
from fastgen.spec.endings import REASONS
from fastgen.spec.pieces import Side

CHARTED_PLIES, RATING_STEP, OPENING_PLIES = 300, 200, 4
_MOST_KEYS, _LONGEST_NAME = 50_000, 80  # of the counts by opening, of which the rarest are then forgotten
# A word of the Termination tag, and what it stands for.
_TERMINATIONS = {
    "time": "Time ran out",
    "resign": "Resignation",
    "abandon": "Abandoned",
    "adjudicat": "Adjudicated",
    "repetition": "Repetition",
    "agree": "Draw by agreement",
    "infraction": "Breach of the rules",
}
_BY_RESULT = dict.fromkeys(("1-0", "0-1"), "Won without a mate, as by resignation") | {
    "1/2-1/2": "Other draws",
    "*": "Unfinished",
}
_REPLAY_CAUSES = {
    pgn.BAD_MOVE: "a move is illegal or unreadable",
    pgn.BAD_FEN: "the FEN tag is broken",
    pgn.BAD_VARIANT: "the variant is not supported",
    pgn.TWO_READINGS: "it is unclear how the ranks are numbered",
}
_CAUSES = {
    pgn.BAD_TAG: "a tag is malformed",
    pgn.UNCLOSED_COMMENT: "a comment is never closed",
    pgn.UNCLOSED_VARIATION: "a variation is never closed",
    pgn.MORE_IN_CELL: "text follows the end of the game",
    pgn.TOO_DEEP: "variations are nested too deeply",
}


@dataclass
class Trends:
    """What the report counts, for chess or for xiangqi."""

    arrays: dict[str, Any] = field(default_factory=dict)
    openings: Counter[tuple[str, str]] = field(default_factory=Counter)  # by name, or first moves, and result
    lines: Counter[tuple[str, str]] = field(default_factory=Counter)  # by the same name, and first moves
    ratings: Counter[tuple[int, str]] = field(default_factory=Counter)  # by the players' mean, and result
    endings: Counter[str] = field(default_factory=Counter)
    causes: Counter[str] = field(default_factory=Counter)  # of the games with an error
    examples: dict[str, tuple[str, str | None]] = field(default_factory=dict)  # by cause: a message, and any FEN

    @classmethod
    def of(cls, chunk: Chunk, features: Features) -> Self:
        trends, valid = cls(), chunk.positions.valid
        if valid.any():
            trends._count_positions(chunk, features.counts[valid], valid)
        if chunk.played:
            trends._count_games(chunk.played)
            trends._count_errors(chunk.played)
        return trends

    def add(self, other: Self) -> None:
        self.arrays |= {name: self.arrays.get(name, 0) + array for name, array in other.arrays.items()}
        for name in ("openings", "lines", "ratings", "endings", "causes"):
            (counts := getattr(self, name)).update(getattr(other, name))
            if len(counts) > _MOST_KEYS:
                setattr(self, name, Counter(dict(counts.most_common(_MOST_KEYS // 2))))
        self.examples = other.examples | self.examples

    def _count_positions(self, chunk: Chunk, counts: Any, valid: Any) -> None:
        positions = chunk.positions[valid]
        if chunk.played:
            plies = chunk.played.plies[valid]
        else:
            plies = 2 * (positions._rows["fullmove_number"].astype(np.int64) - 1) + ~positions.turns()
        plies, pieces = plies.clip(max=CHARTED_PLIES), positions.pieces(threads=1)
        by_ply = {"rows": None, "moves": counts, "material": sum(positions.material(side, threads=1) for side in Side)}
        if chunk.played:
            spent = chunk.played.times[1].to_numpy(zero_copy_only=False)[valid]
            by_ply |= {"timed": ~np.isnan(spent), "seconds": np.nan_to_num(spent)}
        self.arrays |= {f"{name} by ply": np.bincount(plies, each, CHARTED_PLIES + 1) for name, each in by_ply.items()}
        self.arrays |= {
            "rows by count": np.bincount(counts, minlength=positions._game.max_moves),
            "occupancy": np.array([(pieces < 0).sum(axis=0), (pieces > 0).sum(axis=0)]),
            "attacks": np.array([positions.attacks(side, threads=1).sum(axis=0, dtype=np.int64) for side in Side]),
        }

    def _count_games(self, played: Played) -> None:
        games, results = played.batch.games, [str(pgn.RESULTS[index]) for index in played.results.tolist()]
        plies = games["rows_stop"] - games["rows_start"] - 1
        moves = (plies[plies >= 0].clip(max=CHARTED_PLIES) + 1) // 2
        self.arrays["games by length"] = np.bincount(moves, minlength=CHARTED_PLIES // 2 + 1)
        self.endings.update(_endings(played, results))
        for tag, line, result in zip(played.tag("Opening", "ECO", "ECCO"), _first_moves(played), results, strict=True):
            if name := (tag or "").partition(":")[0].strip(" ?")[:_LONGEST_NAME] or line:
                self.openings[name, result] += 1
                self.lines[name, line] += bool(line)
        for white, black, result in zip(played.ratings(True), played.ratings(False), results, strict=True):
            if white and black:
                self.ratings[(white + black) // (2 * RATING_STEP) * RATING_STEP, result] += 1

    def _count_errors(self, played: Played) -> None:
        batch = played.batch
        for index, errors in batch.errors_by_index().items():
            game = batch.games[index]
            cause = _REPLAY_CAUSES.get(game["replay_fault"]) or _CAUSES.get(game["fault"], "the game is cut off")
            self.causes[cause] += 1
            has_position = game["replay_fault"] in (pgn.BAD_MOVE, pgn.TWO_READINGS)
            last = Position(batch.spec, batch.positions[game["rows_stop"] - 1 :][:1])
            self.examples.setdefault(cause, (str(errors[0]), last.fen() if has_position else None))


def _first_moves(played: Played) -> Iterator[str]:
    """Each game's opening in coordinates. It is empty for a game that is shorter, or has its own start."""
    batch, usual = played.batch, Position.from_fen(game=played.batch.spec.name).records["key"][0]
    for start, stop in zip(batch.games["rows_start"].tolist(), batch.games["rows_stop"].tolist(), strict=True):
        codes = batch.rows["move"][start : start + OPENING_PLIES].tolist()
        is_usual = stop - start > OPENING_PLIES and all(codes) and batch.positions["key"][start] == usual
        yield " ".join(batch.spec.move_text(code, False) for code in codes) if is_usual else ""


def _endings(played: Played, results: list[str]) -> Iterator[str]:
    reasons = [REASONS[each] for each in played.endings[played.ends - 1].tolist()]
    is_whole = played.batch.games["replay_fault"] == 0
    for reason, whole, tag, result in zip(reasons, is_whole, played.tag("Termination"), results, strict=True):
        ending = (reason or "").replace("_", " ").capitalize() if whole else "The moves have an error"
        stated = (name for word, name in _TERMINATIONS.items() if word in (tag or "").lower().rpartition(" won ")[2])
        yield ending or next(stated, _BY_RESULT[result])
