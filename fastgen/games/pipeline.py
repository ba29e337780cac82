"""The one way from any source to games or rows, on all cores. Every entry differs only in its own last step.

    source -> bytes -> format -> blocks -> scan -> number -> replay, select -> (distinct, limit) -> the entry's step

Cutting blocks, numbering them, and `distinct` and `limit` need the order, and run on the calling thread. The other
steps run on any thread. Results, errors and warnings come in the order of the input, however many threads there are.
"""

from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Protocol, Self, TypeVar

import numpy as np

from fastgen.formats import registry
from fastgen.formats.layout import Layout, PgnBlock, RowsBlock, WrongKindError
from fastgen.formats.translation import Translation
from fastgen.games import blocks, tags
from fastgen.games.selection import Selection
from fastgen.runtime.entries import ANY_GAME, Part
from fastgen.runtime.loader import load
from fastgen.runtime.parts.gamefiles import MATCHING, REPLAY, SCANNER, scan
from fastgen.runtime.threads import Workers
from fastgen.sources.archives import INPUT_SUFFIXES, Member, inner_suffix
from fastgen.sources.guard import Origin
from fastgen.sources.inputs import Input
from fastgen.spec.arrays import Flags
from fastgen.spec.errors import CutOffError, MissingInputWarning, plural, warn
from fastgen.spec.games import game_named

BLOCK_BYTES = 2 << 20  # smaller ones spend more time in Python, and larger ones leave the cache
SMALL_BYTES = 1 << 15  # a block of fewer is done sooner than another thread wakes
_MOST_AHEAD = 16  # blocks in each step
Result = TypeVar("Result")
RowProgress = Callable[[float, int], None]  # the fraction done, or 0 if it is unknown; and the rows


class Items(Protocol):
    """Games, or rows of positions."""

    def __len__(self) -> int: ...
    def only(self, chosen: Flags) -> Self: ...
    def identities(self) -> Iterable[bytes]: ...


@dataclass
class Piece:
    """A block on its way. `content` changes from step to step, and is None if there is only news."""

    file: str
    origin: Origin
    content: Any
    size: int = 0
    fraction: float = 0.0
    notices: list[Callable[[], object]] = field(default_factory=list)  # to give when its turn has come
    guess: Any = None  # what scanning it alone has found


@dataclass
class Needs:
    """What an entry wants of the pipeline."""

    parts: tuple[Part, ...] = ()  # those of its own step, to be compiled beside the pipeline's
    variations: bool = False  # in each batch's text, where a Game would ask for them later
    broken_games: bool = True
    by_row: bool = False  # a position filter picks rows
    # For a file that is cut off. By default it raises.
    after_cut: Callable[[str, CutOffError], Iterable[Any]] | None = None
    # For a table of positions: from its layout, its rows and their numbers to `Items`.
    positions: Callable[[Layout, Any, Any], Any] | None = None


def passed_over(error: WrongKindError, member: Member, source: Input, origin: Origin) -> None:
    """Raise, unless the file is only one of many. An archive's other files, such as a README, need no word."""
    if not (source.is_in_folder or member.is_in_archive) or inner_suffix(member.stream.name) in INPUT_SUFFIXES:
        raise error
    if error.may_hold_games or not member.is_in_archive:
        origin.miss(f"{error}; it is passed over")


def _given(items: list[Any]) -> list[Any]:
    return items


def _replay(scanned: blocks.Scanned, selection: Selection, needs: Needs) -> list[Any]:
    found = blocks.replayed(scanned, selection)
    return [blocks.chosen_by_moves(batch, selection, needs.by_row, needs.broken_games) for batch in found]


def _make_positions(needs: Needs, layout: Layout, rows: Any, keep: Flags) -> list[Any]:
    assert needs.positions is not None
    return [needs.positions(layout, rows, keep)]


class Pipeline:
    """One pass over some inputs. `layouts` are those that a survey has found for each input's files."""

    def __init__(
        self, inputs: list[Input], selection: Selection, needs: Needs, layouts: list[list[Layout | None]] | None = None
    ) -> None:
        self._inputs, self._selection, self._needs, self._layouts = inputs, selection, needs, layouts
        self._numbering, self._seen_tags = blocks.Numbering(selection), set[str]()
        self.origins = [source.origin() for source in inputs]
        self.duplicates = self.cut_files = 0

    @property
    def games(self) -> int:
        """The number that have been read, kept or not."""
        return self._numbering.count

    def why_none_passed(self) -> str:
        return f"no game passed the filters{tags.missing_tag(self._selection.tag_tests, self._seen_tags)}"

    def _load(self, game: str, has_games: bool) -> None:
        reading = [REPLAY, SCANNER] * has_games
        load(game_named(game), *reading, *self._needs.parts, *[MATCHING] * self._selection.looks_at_positions)

    def _blocks(self, number: int, refusals: list[WrongKindError]) -> Iterator[tuple[str, Any, float]]:
        """An input's blocks, each with the name of its file and the share of the input that has been read."""
        source, origin = self._inputs[number], self.origins[number]
        with source.members(is_last_look=True) as (members, share):
            for index, member in enumerate(members):
                if index:
                    origin.lose("would lose its other files")
                known = self._layouts and self._layouts[number][index:][:1]
                if self._layouts and not any(known or ()):
                    continue
                try:
                    opened = registry.opened(member, source, self._selection.reading, origin, BLOCK_BYTES)
                    layout = known[0] if known and known[0] else registry.layout_of(opened)
                    if ANY_GAME not in scan or not layout.has_games:
                        self._load(registry.likely_game(opened, layout), layout.has_games)
                    for block in registry.blocks(opened, layout):
                        yield layout.name, block, share() if opened.fraction is None else opened.fraction
                except WrongKindError as error:
                    refusals.append(error)
                    passed_over(error, member, source, origin)
                    yield member.stream.name, None, share()
        origin.is_read = True

    def _cut(self) -> Generator[Piece]:
        total = sum(source.size for source in self._inputs) * (not any(source.is_pipe for source in self._inputs))
        done, has_read, refusals = 0, False, list[WrongKindError]()
        for number, (source, origin) in enumerate(zip(self._inputs, self.origins, strict=True)):
            try:
                for file, block, share in self._blocks(number, refusals):
                    has_read |= block is not None
                    fraction = (done + source.size * share) / total if total else 0.0
                    yield Piece(file, origin, block, registry.size_of(block), fraction, origin.take_notices())
            except CutOffError as error:
                if self._needs.after_cut is None:
                    yield Piece(source.name, origin, None, notices=origin.take_notices())
                    raise
                self.cut_files, has_read = self.cut_files + 1, True
                origin.miss(str(error))
                fraction = (done + source.size) / total if total else 0.0
                yield Piece(source.name, origin, error, 0, fraction, origin.take_notices())
            done += source.size
        if refusals and not has_read:
            raise refusals[0]

    def _scan(self, piece: Piece) -> Piece:
        block, selection = piece.content, self._selection
        if isinstance(block, PgnBlock) and block.may_begin_game:
            piece.guess = blocks.scan_pgn(piece.file, piece.origin, block, selection)
        elif isinstance(block, Translation):
            piece.guess = blocks.scan_translation(piece.file, piece.origin, block, selection, self._needs.variations)
        elif isinstance(block, RowsBlock):
            piece.guess = blocks.scan_rows(piece.origin, block, selection) if block.layout.has_games else block.parse()
        return piece

    def _number(self, pieces: Iterable[Piece]) -> Generator[Piece]:
        """Number the games, and make each piece's content the work that gives its items, which can be pickled."""
        selection, needs, rows = self._selection, self._needs, 0
        for piece in pieces:
            block, found, piece.guess = piece.content, piece.guess, None
            piece.content, refusal = partial(_given, []), None
            if isinstance(block, PgnBlock):
                found = self._numbering.confirmed(piece.file, piece.origin, block, found)
            if isinstance(found, blocks.Scanned):
                self._seen_tags |= self._numbering.numbered(found).seen
                for code in set(found.codes.tolist()):
                    self._load(blocks.SPECS[code].name, True)
                if len(found.games):
                    piece.content = partial(_replay, found, selection, needs)
                piece.size, refusal = piece.size * bool(len(found.games)), found.refusal
                piece.notices += piece.origin.take_notices()
            elif isinstance(block, RowsBlock):
                keep, rows = selection.by_number(np.arange(len(found[0])) + rows + 1), rows + len(found[0])
                piece.content = partial(_make_positions, needs, block.layout, found, keep)
            elif isinstance(block, CutOffError) and needs.after_cut:
                piece.content = partial(_given, list(needs.after_cut(piece.file, block)))
            yield piece
            if refusal:
                raise refusal
            if selection.numbers is not None and self.games >= selection.numbers.max(initial=0):
                return

    def _thin(self, pieces: Iterable[Piece]) -> Generator[Piece]:
        """Apply `distinct` and `limit` to pieces whose content is their items."""
        left, seen = self._selection.limit, set[bytes]()
        for piece in pieces if left != 0 else ():
            kept = []
            for items in piece.content:
                keep = np.ones(len(items), bool)
                for index, identity in enumerate(items.identities()) if self._selection.distinct else ():
                    keep[index] = identity not in seen
                    seen.add(identity)
                is_in_time = np.ones(len(keep), bool) if left is None else keep.cumsum() - keep < left
                self.duplicates += int((is_in_time & ~keep).sum())
                keep &= is_in_time
                left = None if left is None else left - int(keep.sum())
                kept.append(items if keep.all() else items.only(keep))
            piece.content = partial(_given, kept)
            yield piece
            if left == 0:
                return

    def _on_threads(self, step: Callable[[Piece], Any], pieces: Iterable[Piece], workers: Workers) -> Iterator[Any]:
        threads = self._selection.threads
        ahead = min(2 * threads, _MOST_AHEAD) if threads > 1 else 0
        return workers.in_order(step, pieces, ahead, lambda piece: piece.size < SMALL_BYTES)

    def pieces(self, step: Callable[[Piece], Piece]) -> Generator[Piece]:
        """The pieces in order, after `step` has had each with its work. Closing this stops the threads."""

        def make_items(piece: Piece) -> Piece:
            piece.content = piece.content()
            return piece

        with ExitStack() as cleanup:
            cut = cleanup.enter_context(closing(self._cut()))
            workers = cleanup.enter_context(Workers(min(self._selection.threads, _MOST_AHEAD)))
            pieces: Iterable[Piece] = self._number(self._on_threads(self._scan, cut, workers))
            if self._selection.distinct or self._selection.limit is not None:
                pieces = self._thin(self._on_threads(make_items, pieces, workers))
            for piece in self._on_threads(step, pieces, workers):
                for notice in piece.notices:
                    notice()
                yield piece

    def run(self, step: Callable[[Any], Result]) -> Generator[tuple[list[Result], float]]:
        """For each block, what `step` makes of each of its batches, and the fraction of the input that is done."""

        def finish(piece: Piece) -> Piece:
            piece.content = list(map(step, piece.content()))
            return piece

        with closing(self.pieces(finish)) as pieces:
            yield from ((piece.content, piece.fraction) for piece in pieces)


def warn_of_lost_games(games: int) -> None:
    if games:
        warn(f"the result lacks all that follows an error in {plural(games, 'game')}", MissingInputWarning)
