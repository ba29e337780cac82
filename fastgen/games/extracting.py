"""`fastgen games`: writing the games that a pipeline keeps as one PGN."""

from collections import Counter
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, field

from fastgen.games.batch import GameBatch
from fastgen.games.game import Game
from fastgen.games.pgn_text import batch_text, pgn_text
from fastgen.games.pipeline import Needs, Pipeline
from fastgen.games.selection import Selection
from fastgen.games.writing import writer
from fastgen.runtime.parts.gamefiles import EXPORT
from fastgen.sources.inputs import Input
from fastgen.spec.errors import ArgumentError, FastgenError, MissingInputWarning, plural, warn
from fastgen.spec.pgn import Style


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
