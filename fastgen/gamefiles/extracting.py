"""`fastgen games`: choosing games from any files, and writing them as one PGN."""

import re
import warnings
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from hashlib import blake2b
from pathlib import Path

import numpy as np

from fastgen.board.boards import position_of
from fastgen.board.origins import is_line
from fastgen.board.position import Position
from fastgen.gamefiles.batch import GameBatch
from fastgen.gamefiles.formats import WrongKindError
from fastgen.gamefiles.game import Game
from fastgen.gamefiles.inputs import Input
from fastgen.gamefiles.pgn_text import batch_text, pgn_text
from fastgen.gamefiles.reader import Reader, is_named_like_games
from fastgen.gamefiles.sources import file_members
from fastgen.gamefiles.writing import writer
from fastgen.runtime.parts.gamefiles import EXPORT, MATCHING, mark_material, mark_position
from fastgen.spec import pgn
from fastgen.spec.arrays import Flags, Integers
from fastgen.spec.errors import ArgumentError, CutOffError, FastgenError, quote
from fastgen.spec.game import GameSpec
from fastgen.spec.games import GAMES
from fastgen.spec.pgn import Style
from fastgen.spec.records import PIECE_CODES
from fastgen.spec.warnings import DroppedRights
from fastgen.spec.xiangqi import XIANGQI

_DIGEST_BYTES = 16
_WXF_LETTERS = str.maketrans("HEhe", "NBnb")


def wanted_positions(fen: str, game: str | None, chess960: bool) -> list[tuple[Position, int]]:
    """Each with the number of its fields that were given. `startpos` may be of either game."""
    fields = pgn.WITH_EN_PASSANT if is_line(fen) or "/" not in fen else len(re.split(r"[\s_]+", fen.strip()))
    readings = [(fen, game), (f"{fen} b", game)] if fields == 1 else [(fen, game)]  # Black may be in check
    readings += [(fen, XIANGQI.name)] * (game is None and "/" not in fen)
    found, errors = [], []
    for text, name in readings:
        try:
            found.append(position_of(text, game=name, chess960=chess960))
        except FastgenError as error:
            errors.append(error)
    if not found:
        raise errors[0]
    found[0].dropped.warn(found[0].chess960)
    return [(position, fields) for position in found]


def wanted_material(text: str) -> dict[GameSpec, list[Integers]]:
    """For each game that has those pieces, the number with each code. KRPvKR holds for either side, KRPkr for White."""
    sides = re.split(r"\s*(?:vs\.?|v|-|\s)\s*|(?<=.)(?=K)", text.strip().translate(_WXF_LETTERS))
    sides = [side for side in sides if side]
    spellings = [one.upper() + other.lower() for one, other in (sides, sides[::-1])] if len(sides) == 2 else sides[:1]
    found = {}
    for game in GAMES.values():
        codes = game.codes
        if len(sides) <= 2 and spellings and codes.keys() >= set(spellings[0]):
            found[game] = [
                np.bincount([codes[each] for each in letters], minlength=PIECE_CODES) for letters in spellings
            ]
    if not found or [spellings[0].count(king) for king in "Kk"] != [1, 1]:
        raise ArgumentError(f"material is the pieces of both sides, such as KRPvKR or KRPkr, not {quote(text)}")
    return found


def _variation_errors(game: Game) -> Iterator[FastgenError]:
    lines = [game]
    for line in lines:
        lines += (each for found in line._fitting_variations().values() for each in found)
        yield from () if line is game else line.errors


def _replaces_input(output: Path, sources: Sequence[Input]) -> bool:
    """Raises where that could lose games unasked."""
    same = [source for source in sources if source.is_file(output)]
    if any(source.is_in_folder for source in same):
        advice = "delete it first, or write to another file"
        raise ArgumentError(f"{output} exists in a folder of inputs, and would be replaced: {advice}")
    if same and output.suffix.lower() == ".zip":
        raise ArgumentError(f"{output} is also an input, and would lose its other files: write to another file")
    return bool(same)


@dataclass
class Extraction:
    """One run. A game is kept if it passes every kind of test, and any one test of each kind."""

    reader: Reader
    styles: dict[str, Style]
    positions: Sequence[tuple[Position, int]] = ()
    materials: Sequence[dict[GameSpec, list[Integers]]] = ()
    min_ply: int = 0
    max_ply: int | None = None
    distinct: bool = False
    keep_broken: bool = False
    complain: Callable[[FastgenError], None] = lambda _: None
    counts: Counter[str] = field(default_factory=Counter)  # kept, unreadable, bad_variations, duplicates, cut_off
    dropped: DroppedRights = field(default_factory=DroppedRights)
    _seen: set[bytes] = field(default_factory=set)

    def _matching(self, batch: GameBatch) -> Flags:
        games, spec, plies = batch.games, batch.spec, batch.games["rows_stop"] - batch.games["rows_start"] - 1
        reaches, has_material = np.full(len(games), not self.positions), np.full(len(games), not self.materials)
        for position, fields in self.positions:
            if position.game is spec:
                mark_position[spec](games, batch.positions, position.records, fields, reaches)
        for counts in (counts for material in self.materials for counts in material.get(spec, ())):
            mark_material[spec](games, batch.positions, counts, has_material)
        most = pgn.MAX_TOKENS if self.max_ply is None else min(self.max_ply, pgn.MAX_TOKENS)
        return reaches & has_material & (plies.clip(0) >= min(self.min_ply, pgn.MAX_TOKENS + 1)) & (plies <= most)

    def _are_new(self, batch: GameBatch) -> Iterator[bool]:
        """The same start and moves make a duplicate. Without moves, the tags must be the same too."""
        moves, keys = batch.rows["move"].tobytes(), batch.positions["key"]
        for _, entry in batch.entries():
            start, stop = entry.rows_start, entry.rows_stop
            line = moves[2 * start : 2 * stop] if stop - start > 1 else batch.header_lines(entry)
            digest = blake2b(keys[start : min(start + 1, stop)].tobytes() + line, digest_size=_DIGEST_BYTES).digest()
            yield digest not in self._seen
            self._seen.add(digest)

    def _chosen(self, batch: GameBatch) -> GameBatch:
        keep = self._matching(batch)
        for index, errors in batch.errors_by_index().items():
            self.counts["unreadable"] += 1
            self.complain(errors[0])
            keep[index] &= self.keep_broken
        if self.distinct and keep.any():
            is_new = np.array(list(self._are_new(batch.only(keep))))
            self.counts["duplicates"] += int((~is_new).sum())
            keep[keep] = is_new
        return batch.only(keep)

    def _batches(self, source: Input, show: Callable[[float], None]) -> Iterator[GameBatch]:
        try:
            with source.opened(only_once=True) as file:
                for batch in self.reader.members(file_members(source.name, file, source.path is not None)):
                    yield batch
                    show(file.tell() if source.path else 0)
        except WrongKindError as error:
            if not source.is_in_folder or is_named_like_games(source.name):
                raise
            warnings.warn(f"{error}; it is passed over", stacklevel=2)
        except CutOffError as error:
            self.counts["cut_off"] += 1
            self.complain(error)

    def _texts(self, batch: GameBatch) -> Iterator[bytes]:
        style = self.styles[batch.spec.name]
        for part in batch_text(batch, style):
            if isinstance(part, Game) and style.has_variations:
                for fault in _variation_errors(part):
                    self.counts["bad_variations"] += 1
                    self.complain(fault)
            try:
                yield pgn_text(part, style) if isinstance(part, Game) else part
            except ArgumentError as error:
                assert isinstance(part, Game)
                self.counts.update(kept=-1, unreadable=1)
                self.complain(ArgumentError(f"{part.file}, game {part.number}: {error}"))

    def run(self, sources: Sequence[Input], output: str, progress: Callable[[float], None]) -> None:
        self.reader.later_parts = EXPORT, *[MATCHING] * bool(self.positions or self.materials)
        self.reader.needs_variations = any(style.has_variations for style in self.styles.values())
        total, done = sum(source.size for source in sources) or 1, 0
        is_input = output != "-" and _replaces_input(Path(output), sources)
        with writer(output) as write:
            for source in sources:
                for batch in self._batches(source, lambda at, done=done: progress((done + at) / total)):  # type: ignore[misc]
                    self.dropped += batch.dropped_rights()
                    if len((chosen := self._chosen(batch)).games):
                        self.counts["kept"] += len(chosen.games)
                        for text in self._texts(chosen):
                            write(text)
                done += source.size
            has_losses = any(self.counts[name] for name in ("unreadable", "bad_variations", "cut_off"))
            if is_input and (has_losses or self.reader.with_strays):
                cause = "it is also an input, and part of the input could not be read"
                raise FastgenError(f"{output} is left as it was: {cause}. Write to another file")
