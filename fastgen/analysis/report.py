"""The report: one HTML page with tables, diagrams and charts.

Each chart is a small picture of its own, so that a phone can show them one below another.
"""

import base64
import io
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from html import escape
from typing import Any

import numpy as np

from fastgen.analysis.summary import Summary, Totals
from fastgen.analysis.trends import CHARTED_PLIES, OPENING_PLIES, RATING_STEP, Trends
from fastgen.board.boards import board_of
from fastgen.board.chess_board import ChessBoard
from fastgen.spec.errors import FastgenError, plural
from fastgen.spec.game import GameSpec
from fastgen.spec.games import GAMES
from fastgen.spec.pieces import Side

_COLOUR, _LEAST_SHARE = "#2b6cb0", 0.01  # a mean over fewer of the games would be noise
_MOST_NAMES, _MOST_OPENINGS, _MOST_DIAGRAMS, _LEAST_LABELLED = 10, 15, 4, 0.16
_SHARES = {"1-0": "first", "1/2-1/2": "draw", "0-1": "second"}  # and their classes
_STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; color: #1a202c; background: #fff; }
body { max-width: 62rem; margin: 2rem auto; padding: 0 1rem }
h2 { margin-top: 2.5rem; border-bottom: 1px solid #cbd5e0 } h3 { margin-bottom: .4rem }
table { border-collapse: collapse } th { text-align: left; font-weight: 400; color: #4a5568; font-size: .85rem }
td, th { padding: .15rem .8rem .15rem 0 } td { overflow-wrap: anywhere }
td + td, th + th { text-align: right } td + td { white-space: nowrap }
.results { width: 100% } .results td:last-child { width: 48%; padding-right: 0 }
.bar { display: flex; font-size: .75rem; text-align: center; border: 1px solid #a0aec0 } .bar span { overflow: hidden }
.first { background: #fff } .xiangqi .first { background: #c53030; color: #fff }
.draw { background: #a0aec0 } .second { background: #2d3748; color: #fff }
.grid { display: grid; gap: 1rem 2rem; grid-template-columns: repeat(auto-fill, minmax(min(100%, 18rem), 1fr)) }
.pairs { grid-template-columns: repeat(auto-fill, minmax(min(100%, 26rem), 1fr)) }
.boards { gap: 1rem; margin-top: 1rem; grid-template-columns: repeat(auto-fill, minmax(min(45%, 13rem), 1fr)) }
figure { margin: 0 } figcaption, .note { font-size: .85rem; color: #4a5568 }
@media (max-width: 30rem) { .results { font-size: .85rem } .results td:last-child { width: 40% } }
img, svg { max-width: 100%; height: auto } li, p, figcaption { overflow-wrap: anywhere }
"""


def new_axes(title: str, size: tuple[float, float] = (4.4, 2.9)) -> Any:
    try:
        from matplotlib.figure import Figure
    except ImportError:
        raise FastgenError("a report needs matplotlib: install fastgen with its extra `plot`") from None
    axes = Figure(size, layout="constrained").subplots()
    axes.set_title(title, loc="left", fontsize=12)
    return axes


def _image(axes: Any) -> str:
    axes.figure.savefig(buffer := io.BytesIO(), format="png", dpi=160)
    data = base64.b64encode(buffer.getvalue()).decode()
    return f'<img alt="{axes.get_title("left")}" src="data:image/png;base64,{data}">'


def _chart(axes: Any, across: str, up: str) -> str:
    axes.set(xlabel=across, ylabel=up, ylim=(0, None))
    axes.spines[["top", "right"]].set_visible(False)
    axes.xaxis.get_major_locator().set_params(integer=True)
    return _image(axes)


def _bars(title: str, counts: Any, across: str, up: str) -> str:
    axes, counts = new_axes(title), np.trim_zeros(counts, "b")
    axes.bar(np.arange(len(counts)), counts, color=_COLOUR, width=1)
    return _chart(axes, across, up)


def _means(title: str, sums: Any, rows: Any, up: str) -> str:
    """A chart of means by move number, for both sides together."""
    sums, rows = (each[:CHARTED_PLIES].reshape(-1, 2).sum(axis=1) for each in (sums, rows))
    axes, moves = new_axes(title), (rows > _LEAST_SHARE * rows.max()).nonzero()[0]
    axes.plot(moves + 1, sums[moves] / rows[moves], color=_COLOUR, marker=".", markersize=3, linewidth=1.2)
    return _chart(axes, "move", up)


def over_the_game(arrays: dict[str, Any]) -> Iterator[str]:
    if (lengths := arrays.get("games by length")) is not None and lengths.any():
        across = f"moves (the last bar is {len(lengths) - 1} or more)" if lengths[-1] else "moves"
        yield _bars("Length of the games", lengths, across, "games")
    if (rows := arrays.get("rows by ply")) is None:
        return
    yield _means("Material on the board", arrays["material by ply"] / 100, rows, "mean of both sides' total, in pawns")
    if np.any(arrays.get("timed by ply")):
        yield _means("Time spent on a move", arrays["seconds by ply"], arrays["timed by ply"], "mean seconds")
    yield _means("Branching factor", arrays["moves by ply"], rows, "mean legal moves")
    yield _bars("Legal moves in a position", arrays["rows by count"], "legal moves", "positions")


def heat_maps(game: GameSpec, arrays: dict[str, Any]) -> Iterator[str]:
    names, rows = list(game.squares), arrays["rows by ply"].sum()
    for title, unit, scale in (("Occupancy", "% of positions", 100), ("Attacks", "mean attackers", 1)):
        sums = scale * arrays[title.lower()] / rows
        for side, name in ((Side.WHITE, game.first_side), (Side.BLACK, "Black")):
            axes, squares = new_axes(f"{title}: {name}", (3.0, 2.6)), sums[side].reshape(game.ranks, game.files)
            image = axes.imshow(squares, origin="lower", cmap="Blues", vmin=0, vmax=sums.max())
            axes.figure.colorbar(image, label=unit, shrink=0.9)
            axes.set_xticks(range(game.files), [square[0] for square in names[: game.files]])
            axes.set_yticks(range(game.ranks), [square[1] for square in names[:: game.files]])
            yield _image(axes)


def _table(rows: Iterable[tuple[str, object]]) -> str:
    cells = (f"<tr><td>{escape(name)}</td><td>{value:,}</td></tr>" for name, value in rows)
    return f"<table>{''.join(cells)}</table>"


def _grid(parts: Iterable[str], kind: str = "") -> str:
    return f'<div class="grid {kind}">{"".join(parts)}</div>'


def _bar(counts: Mapping[str, int]) -> str:
    """The shares of the finished games."""
    finished = sum(counts.get(result, 0) for result in _SHARES)
    shares = ((kind, counts[result] / finished) for result, kind in _SHARES.items() if counts.get(result))
    spans = []
    for kind, share in shares:
        label = f"{share:.0%}" if share >= _LEAST_LABELLED else "&nbsp;"
        spans.append(f'<span class="{kind}" style="width:{share:.1%}" title="{share:.0%}">{label}</span>')
    return f'<div class="bar">{"".join(spans)}</div>' if finished else ""


def _results(game: GameSpec, title: str, groups: Iterable[tuple[str, Mapping[str, int]]]) -> str:
    rows = (
        f"<tr><td>{escape(name)}</td><td>{sum(counts.values()):,}</td><td>{_bar(counts)}</td></tr>"
        for name, counts in groups
    )
    head = f"<tr><th>{title}</th><th>Games</th><th>{game.first_side} / draw / Black</th></tr>"
    return f'<table class="results {game.name}">{head}{"".join(rows)}</table>'


def _grouped(counts: Mapping[tuple[Any, str], int]) -> dict[Any, Counter[str]]:
    groups: dict[Any, Counter[str]] = {}
    for (group, kind), count in counts.items():
        groups.setdefault(group, Counter())[kind] += count
    return groups


def _diagram(game: GameSpec, fen: str, caption: str) -> str:
    return f"<figure>{board_of(fen, game=game.name).svg(size=260)}<figcaption>{escape(caption)}</figcaption></figure>"


def _in_notation(game: GameSpec, line: str) -> str:
    board, words = board_of(None, game=game.name), []
    for move in line.split():
        text = board.san(move) if isinstance(board, ChessBoard) else board.chinese(move)  # type: ignore[attr-defined]
        words.append(f"{board.fullmove_number}. {text}" if board.turn else text)
        board.push(move)
    return " ".join(words)


def _openings(game: GameSpec, trends: Trends) -> Iterator[str]:
    groups = sorted(_grouped(trends.openings).items(), key=lambda group: -group[1].total())
    lines, rows, diagrams = _grouped(+trends.lines), [], list[str]()
    for name, results in groups[:_MOST_OPENINGS]:
        line = lines[name].most_common(1)[0][0] if name in lines else ""
        moves = _in_notation(game, line)
        rows.append((moves if name == line else name, results))
        if line and len(diagrams) < _MOST_DIAGRAMS:
            caption = moves if name == line else f"{name}: most often {moves}"
            diagrams.append(_diagram(game, f"startpos moves {line}", caption))
    yield f"<h3>Results by opening</h3>{_results(game, 'Opening', rows)}"
    yield f'<p class="note">The most common openings, named by PGN tag or by the first {OPENING_PLIES} plies.</p>'
    yield _grid(diagrams, "boards")


def _about_games(game: GameSpec, trends: Trends) -> Iterator[str]:
    if trends.openings:
        yield from _openings(game, trends)
    parts = [f"<div><h3>How the games end</h3>{_table(trends.endings.most_common())}</div>"]
    if trends.ratings:
        groups = ((f"{low} to {low + RATING_STEP - 1}", each) for low, each in sorted(_grouped(trends.ratings).items()))
        parts.insert(0, f"<div><h3>Results by rating</h3>{_results(game, 'Mean rating of players', groups)}</div>")
    yield _grid(parts, "pairs")


def _about_one_game(game: GameSpec, trends: Trends) -> Iterator[str]:
    rows, games = int(sum(trends.arrays.get("rows by ply", ()))), trends.endings.total()
    origin = f" from {plural(games, 'game')}" if games else ""
    yield f"<h2>{game.name.capitalize()}: {plural(rows, 'position')}{origin}</h2>"
    if games:
        yield from _about_games(game, trends)
    if drawn := list(over_the_game(trends.arrays)):
        yield f"<h3>Length and phases of the game</h3>{_grid(drawn)}"
    if rows:
        yield f"<h3>Heat maps</h3>{_grid(heat_maps(game, trends.arrays), 'boards')}"


def _errors(totals: Totals, summary: Summary) -> Iterator[str]:
    yield "<h2>Errors</h2>"
    yield f"<h3>Bad rows by cause</h3>{_table(summary.errors.items())}" * bool(summary.errors)
    if causes := sum((trends.causes for trends in totals.trends.values()), Counter[str]()):
        yield f"<h3>Games with an error, by cause</h3>{_table(causes.most_common())}"
        found = ((GAMES[name], *each) for name, trends in totals.trends.items() for each in trends.examples.values())
        yield _grid(_diagram(game, fen, message) for game, message, fen in found if fen)
    yield f"<p>First errors:</p><ul>{''.join(f'<li>{escape(each)}</li>' for each in totals.examples)}</ul>"


def overview(summary: Summary) -> list[tuple[str, int | float]]:
    rows: list[tuple[str, int | float]] = [("Rows", summary.rows), ("Bad rows", summary.bad_rows)]
    rows += [("Games", summary.games), ("Games with an error", summary.bad_games)] * bool(summary.games)
    rows += [("Checks", summary.checks), ("Checkmates", summary.checkmates), ("Stalemates", summary.stalemates)]
    return rows + ([] if summary.mean_move_count is None else [("Mean legal moves", round(summary.mean_move_count, 2))])


def _sections(names: list[str], totals: Totals, summary: Summary) -> Iterator[str]:
    more = f" and {len(names) - _MOST_NAMES:,} more" * (len(names) > _MOST_NAMES)
    yield f"<h1>fastgen report</h1><p>{escape(', '.join(names[:_MOST_NAMES]))}{more}</p>"
    results = f"<div><h3>Results</h3>{_table(summary.results.items())}</div>" * bool(summary.games)
    yield _grid([f"<div><h3>Overview</h3>{_table(overview(summary))}</div>{results}"])
    for name, game in GAMES.items():
        if name in totals.trends and totals.trends[name].arrays:
            yield from _about_one_game(game, totals.trends[name])
    if summary.errors or totals.examples:
        yield from _errors(totals, summary)


def report_page(names: list[str], totals: Totals, summary: Summary) -> bytes:
    head = '<meta charset="utf-8"><meta name="viewport" content="width=device-width"><title>fastgen report</title>'
    body = "\n".join(_sections(names, totals, summary))
    page = f'<html lang="en"><head>{head}<style>{_STYLE}</style></head><body>\n{body}\n</body></html>'
    return f"<!DOCTYPE html>\n{page}\n".encode(errors="replace")
