"""`fastgen.write_games`, and `fastgen games`, which writes the games that a pipeline keeps."""

import io
import os
import sys
import zipfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, cast

from fastgen.board.base import Board
from fastgen.board.origins import is_board_like
from fastgen.games.batch import GameBatch
from fastgen.games.game import Game
from fastgen.games.pgn_text import batch_text, pgn_text, styles_for
from fastgen.games.pipeline import Needs, Pipeline
from fastgen.games.selection import Selection
from fastgen.runtime.files import checked_path
from fastgen.runtime.parts.gamefiles import EXPORT
from fastgen.sources.archives import COMPRESSIONS, INPUT_SUFFIXES, Source, compressing, inner_suffix
from fastgen.sources.guard import Origin, Output, guarded
from fastgen.sources.inputs import Input
from fastgen.spec.errors import ArgumentError, CutOffError, FastgenError, MissingInputWarning, plural, quote, warn
from fastgen.spec.limits import is_iterable
from fastgen.spec.pgn import Style

_NOT_PGN = {*INPUT_SUFFIXES, ".bin", ".html", ".svg", ".xlsx", ".7z", ".rar", ".tar"} - {".pgn"}


def _checked_target(target: Source) -> Any:
    """A Path, or an open file."""
    if isinstance(target, str | os.PathLike) and target != "-":
        path = checked_path("the target", target)
        if inner_suffix(path.name.lower().removesuffix(".zip")) in _NOT_PGN:
            raise ArgumentError(f"games are written as PGN only, so not to {quote(path.name)}; `analyze` makes tables")
        return path
    stream: Any = sys.stdout if isinstance(target, str) else target
    if (
        not hasattr(stream, "write")
        or getattr(stream, "closed", False)
        or isinstance(stream, io.IOBase)
        and not stream.writable()
    ):
        raise ArgumentError(f"the target must be a path, '-' or a file that is open for writing, not {quote(target)}")
    return stream


@contextmanager
def writer(
    target: Source, origins: Iterable[Origin], has_comments: bool
) -> Iterator[tuple[Output, Callable[[bytes], object]]]:
    """The guarded output, and a function that writes UTF-8 to it, compressed as its name says."""
    place = _checked_target(target)
    with guarded(place, origins, can_replace_input=True, has_comments=has_comments) as output, ExitStack() as cleanup:
        file, suffix = output.file, place.suffix.lower() if isinstance(place, Path) else ""
        if suffix in COMPRESSIONS:
            file = cleanup.enter_context(compressing(file, suffix))
        elif suffix == ".zip":
            archive = cleanup.enter_context(zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED))
            file = cleanup.enter_context(archive.open(f"{place.stem.removesuffix('.pgn')}.pgn", "w", force_zip64=True))
        is_text = isinstance(place, io.TextIOBase) or hasattr(place, "encoding")
        yield output, (lambda data: file.write(data.decode())) if is_text else file.write


def write_games(
    target: Source,
    games: Iterable[Game | Board] | Game | Board,
    *,
    notation: str | None = None,
    comments: bool = True,
    variations: bool = True,
) -> int:
    """Write games, or the moves of boards, as PGN in UTF-8. Returns their number.

    A game that could not be read whole is copied as its text stood.

    >>> import io
    >>> text = io.StringIO()
    >>> fastgen.write_games(text, [fastgen.ChessBoard("startpos moves e2e4")]), text.getvalue().split()[-3:]
    (1, ['1.', 'e4', '*'])

    Args:
        target: A path, an open file, or "-" for standard output. A path is compressed if it ends in .zst, .gz, .bz2,
            .xz or .zip. It [may be the file being read](../games.md#replacing-a-file).
        games: They are taken one at a time, so this may be `read_games` of a file of any size.
        notation: "san", "lan" or "uci" for chess; "iccs", "wxf" or "chinese" for xiangqi. By default, or if it does not
            fit a game, chess is written in SAN and xiangqi in ICCS.
        comments: If false, comments are left out, and so are the clocks and scores in them.
        variations: If false, only the main lines are written.

    Raises:
        FastgenError: The target cannot be written, or writing it would lose data. Or a game that you changed has an
            illegal move, or `errors`.
    """
    styles = styles_for(notation, comments, variations)
    if isinstance(games, Game) or is_board_like(games):
        games = [cast(Board, games)]
    if isinstance(games, str | bytes) or not is_iterable(games):
        raise ArgumentError(f"games must be Games or boards, not {quote(games)}; the target comes first")
    count = 0
    with writer(target, (), comments) as (output, write):
        for count, game in enumerate(games, start=1):
            try:
                whole = game if isinstance(game, Game) else Game(game)
                text = pgn_text(whole, styles[whole.game])
            except FastgenError as error:
                raise type(error)(f"game {count}: {error}") from error
            if whole._origin:
                output.take_from(whole._origin)
            for cut in (error for error in whole.errors if isinstance(error, CutOffError)):
                warn(str(cut), MissingInputWarning)
            output.is_empty = False
            try:
                write(text)
            except UnicodeEncodeError as error:
                raise ArgumentError(f"game {count}: {error}; open the file as UTF-8") from error
    return count


@dataclass
class _Written:
    batch: GameBatch
    counts: Counter[str]
    errors: list[FastgenError]
    texts: list[bytes] = field(default_factory=list)


def _written(batch: GameBatch, style: Style) -> _Written:
    errors: list[FastgenError] = [*batch.lost, *(found[0] for found in batch.errors_by_index().values())]
    written = _Written(batch, Counter(kept=len(batch), unreadable=len(errors), lost=len(batch.lost)), errors)
    for part in batch_text(batch, style) if len(batch) else ():
        if not isinstance(part, Game):
            written.texts.append(part)
            continue
        if style.has_variations and part._tree and part._tree.bad_words:
            written.counts["bad_variations"] += len(part._tree.bad_words)
            errors.append(part._variation(min(part._tree.bad_words)).errors[0])
        try:
            written.texts.append(pgn_text(part, style))
        except ArgumentError as error:
            written.counts.update(kept=-1, unreadable=1, lost=1)
            errors.append(ArgumentError(f"{part.file}, game {part.number}: {error}"))
    return written


def extract(
    inputs: list[Input],
    output: str,
    selection: Selection,
    styles: dict[str, Style],
    keeps_broken: bool,
    complain: Callable[[FastgenError], None],
    progress: Callable[[float], None],
) -> Counter[str]:
    """Returns the numbers of games read, kept, unreadable and lost; and of duplicates, bad_variations and cut_off."""
    _, has_comments, has_variations = next(iter(styles.values()))
    pipeline = Pipeline(inputs, selection, Needs((EXPORT,), has_variations, keeps_broken, after_cut=lambda *_: ()))
    counts = Counter[str]()
    with (
        writer(output, pipeline.origins, has_comments) as (guard, write),
        closing(pipeline.run(lambda batch: _written(batch, styles[batch.spec.name]))) as blocks,
    ):
        for results, fraction in blocks:
            for written in results:
                counts.update(written.counts)
                for error in written.errors:
                    complain(error)
                for text in written.texts:
                    write(text)
                origin = written.batch.page.origin
                if written.counts["lost"]:
                    origin.lose("a game in it could not be read (--keep-broken copies such games)")
                for error in written.batch.cut_off_errors():
                    origin.lose("part of it could not be read")
                    warn(str(error), MissingInputWarning)
            progress(fraction)
        guard.is_empty = not counts["kept"]
        if lost := counts["lost"]:
            advice = "; --keep-broken copies such games as they stand" * (not keeps_broken)
            warn(f"the result lacks {plural(lost, 'game')} that could not be read{advice}", MissingInputWarning)
        elif guard.is_empty and pipeline.games and not selection.is_empty:
            warn(pipeline.why_none_passed())
    counts.update(read=pipeline.games, duplicates=pipeline.duplicates, cut_off=pipeline.cut_files)
    return counts
