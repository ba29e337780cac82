"""`fastgen games`: choosing games from any files, and writing them as one PGN."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from hashlib import blake2b

import numpy as np

from fastgen.board.boards import position_of
from fastgen.board.origins import is_line
from fastgen.board.position import Position
from fastgen.formats.registry import WrongKindError
from fastgen.games.batch import GameBatch
from fastgen.games.game import Game
from fastgen.games.pgn_text import batch_text, pgn_text
from fastgen.games.pipeline import Reader, is_named_like_games
from fastgen.games.selection import GameFilter
from fastgen.games.writing import writer
from fastgen.runtime.parts.gamefiles import EXPORT, MATCHING, mark_material, mark_position
from fastgen.sources.archives import file_members
from fastgen.sources.inputs import Input
from fastgen.spec import pgn
from fastgen.spec.arrays import Flags, Integers
from fastgen.spec.errors import ArgumentError, CutOffError, FastgenError, MissingInputWarning, plural, quote, warn
from fastgen.spec.game import GameSpec
from fastgen.spec.games import GAMES
from fastgen.spec.pgn import Style
from fastgen.spec.records import PIECE_CODES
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
    counts: Counter[str] = field(default_factory=Counter)  # kept, unreadable, lost, bad_variations, duplicates, cut_off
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
        """The same start and moves make a duplicate. Without moves, the tags must be the same too.

        A game with an error may differ in what was not read, so all its text must be the same.
        """
        moves, keys = batch.rows["move"].tobytes(), batch.positions["key"]
        for _, entry in batch.entries():
            start, stop = entry.rows_start, entry.rows_stop
            line = moves[2 * start : 2 * stop] if stop - start > 1 else batch.header_lines(entry)
            line = batch.page.text[entry.start : entry.stop] if entry.fault or entry.replay_fault else line
            digest = blake2b(keys[start : min(start + 1, stop)].tobytes() + line, digest_size=_DIGEST_BYTES).digest()
            yield digest not in self._seen
            self._seen.add(digest)

    def _lose_game(self) -> None:
        self.counts["lost"] += 1
        self.reader.origin.lose("a game in it could not be read (--keep-broken copies such games)")

    def _chosen(self, batch: GameBatch) -> GameBatch:
        keep = self._matching(batch)
        for index, errors in batch.errors_by_index().items():
            self.counts["unreadable"] += 1
            self.complain(errors[0])
            keep[index] &= self.keep_broken
            if not keep[index]:
                self._lose_game()
        for error in batch.cut_off_errors()[: self.keep_broken]:
            self.reader.origin.miss(str(error))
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
            self.reader.origin.miss(f"{error}; it is passed over")
        except CutOffError as error:
            self.counts["cut_off"] += 1
            self.reader.origin.miss(str(error))

    def _texts(self, batch: GameBatch) -> Iterator[bytes]:
        style = self.styles[batch.spec.name]
        for part in batch_text(batch, style):
            if isinstance(part, Game) and style.has_variations and part._tree and part._tree.bad_words:
                self.counts["bad_variations"] += len(part._tree.bad_words)
                self.complain(part._variation(min(part._tree.bad_words)).errors[0])
            try:
                yield pgn_text(part, style) if isinstance(part, Game) else part
            except ArgumentError as error:
                assert isinstance(part, Game)
                self.counts.update(kept=-1, unreadable=1)
                self._lose_game()
                self.complain(ArgumentError(f"{part.file}, game {part.number}: {error}"))

    def run(self, sources: Sequence[Input], output: str, progress: Callable[[float], None]) -> None:
        self.reader.later_parts = EXPORT, *[MATCHING] * bool(self.positions or self.materials)
        self.reader.needs_variations = any(style.has_variations for style in self.styles.values())
        total, done = sum(source.size for source in sources) or 1, 0
        origins = [source.origin() for source in sources]
        with writer(output, origins, any(style.has_comments for style in self.styles.values())) as (guard, write):
            for source, origin in zip(sources, origins, strict=True):
                self.reader.origin = origin
                for batch in self._batches(source, lambda at, done=done: progress((done + at) / total)):  # type: ignore[misc]
                    if len((chosen := self._chosen(batch)).games):
                        self.counts["kept"] += len(chosen.games)
                        for text in self._texts(chosen):
                            write(text)
                done += source.size
            guard.is_empty = not self.counts["kept"]
            if lost := self.counts["lost"]:
                advice = "; --keep-broken copies such games as they stand" * (not self.keep_broken)
                warn(f"the result lacks {plural(lost, 'game')} that could not be read{advice}", MissingInputWarning)
            elif guard.is_empty and self.reader.count and isinstance(self.reader.where, GameFilter):
                warn(self.reader.where.why_none_passed())
