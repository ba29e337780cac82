"""The report: one HTML page that needs no other file."""

import base64
import io
from collections.abc import Iterable, Iterator
from html import escape
from typing import Any

import numpy as np

from fastgen.analysis.summary import CHARTED_PLIES, Summary, Totals
from fastgen.spec.errors import FastgenError
from fastgen.spec.game import GameSpec
from fastgen.spec.games import GAMES
from fastgen.spec.pieces import Side

_COLOUR, _MOST_NAMES = "#2b6cb0", 10
_STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; color: #1a202c; background: #fff; }
body { max-width: 62rem; margin: 2rem auto; padding: 0 1rem }
h2 { margin-top: 2rem; border-bottom: 1px solid #cbd5e0 }
td { padding: .15rem 1.5rem .15rem 0; overflow-wrap: anywhere } td + td { text-align: right; white-space: nowrap }
img { max-width: 100% } li, p { overflow-wrap: anywhere }
"""


def new_figure(width: float, height: float) -> Any:
    try:
        from matplotlib.figure import Figure
    except ImportError:
        raise FastgenError("a report needs matplotlib: install fastgen with its extra `plot`") from None
    return Figure((width, height), layout="constrained")


def _image(figure: Any, description: str) -> str:
    figure.savefig(buffer := io.BytesIO(), format="png", dpi=144)
    return f'<img alt="{description}" src="data:image/png;base64,{base64.b64encode(buffer.getvalue()).decode()}">'


def _move_charts(arrays: dict[str, Any]) -> str:
    figure = new_figure(10, 3.4)
    by_ply, by_count = figure.subplots(1, 2)
    rows, counts = arrays["rows by ply"][:CHARTED_PLIES], np.trim_zeros(arrays["rows by count"], "b")
    plies = rows.nonzero()[0]
    by_ply.plot(
        plies, arrays["moves by ply"][plies] / rows[plies], color=_COLOUR, marker=".", markersize=3, linewidth=1
    )
    by_ply.set(title="Branching factor by ply", xlabel="ply", ylabel="mean legal moves", ylim=(0, None))
    by_count.bar(np.arange(len(counts)), counts, color=_COLOUR, width=1)
    by_count.set(title="Move-count distribution", xlabel="legal moves", ylabel="positions")
    for axes in (by_ply, by_count):
        axes.spines[["top", "right"]].set_visible(False)
    return _image(figure, "Branching factor by ply, and the distribution of move counts")


def _heat_maps(game: GameSpec, sums: Any, title: str, unit: str) -> str:
    figure = new_figure(10, 4.4)
    panels, names = figure.subplots(1, 2), list(game.squares)
    for axes, side, name in zip(panels, (Side.WHITE, Side.BLACK), (game.first_side, "Black"), strict=True):
        image = axes.imshow(
            sums[side].reshape(game.ranks, game.files), origin="lower", cmap="Blues", vmin=0, vmax=sums.max()
        )
        axes.set_title(f"{title}: {name}")
        axes.set_xticks(range(game.files), [square[0] for square in names[: game.files]])
        axes.set_yticks(range(game.ranks), [square[1] for square in names[:: game.files]])
    figure.colorbar(image, ax=panels, label=unit, shrink=0.9)
    return _image(figure, f"{title} of each square, for each side")


def _table(rows: Iterable[tuple[str, object]]) -> str:
    cells = (f"<tr><td>{escape(name)}</td><td>{value:,}</td></tr>" for name, value in rows)
    return f"<table>{''.join(cells)}</table>"


def overview(summary: Summary) -> list[tuple[str, int | float]]:
    rows: list[tuple[str, int | float]] = [("Rows", summary.rows), ("Bad rows", summary.bad_rows)]
    rows += [("Games", summary.games), ("Games with an error", summary.bad_games)] * bool(summary.games)
    rows += [("Checks", summary.checks), ("Checkmates", summary.checkmates), ("Stalemates", summary.stalemates)]
    return rows + ([] if summary.mean_move_count is None else [("Mean legal moves", round(summary.mean_move_count, 2))])


def _sections(names: list[str], totals: Totals, summary: Summary) -> Iterator[str]:
    more = f" and {len(names) - _MOST_NAMES:,} more" * (len(names) > _MOST_NAMES)
    yield f"<h1>fastgen report</h1><p>{escape(', '.join(names[:_MOST_NAMES]))}{more}</p>{_table(overview(summary))}"
    for game in GAMES.values():
        if arrays := {name: array for (owner, name), array in totals.arrays.items() if owner == game.name}:
            rows = arrays["rows by ply"].sum()
            yield f"<h2>{game.name.capitalize()}: {rows:,} positions</h2>{_move_charts(arrays)}"
            yield _heat_maps(game, 100 * arrays["occupancy"] / rows, "Occupancy", "% of positions")
            yield _heat_maps(game, arrays["attacks"] / rows, "Attacks", "mean attackers")
    yield f"<h2>Results</h2>{_table(summary.results.items()) if summary.games else '<p>The input has no games.</p>'}"
    yield f"<h2>Errors</h2>{_table(summary.errors.items()) if summary.errors or totals.examples else '<p>None.</p>'}"
    if totals.examples:
        yield f"<p>The first ones:</p><ul>{''.join(f'<li>{escape(each)}</li>' for each in totals.examples)}</ul>"


def report_page(names: list[str], totals: Totals, summary: Summary) -> bytes:
    head = '<meta charset="utf-8"><meta name="viewport" content="width=device-width"><title>fastgen report</title>'
    body = "\n".join(_sections(names, totals, summary))
    page = f'<html lang="en"><head>{head}<style>{_STYLE}</style></head><body>\n{body}\n</body></html>'
    return f"<!DOCTYPE html>\n{page}\n".encode(errors="replace")
