"""The report's charts. Each is a small picture of its own, so that a phone can show them one below another."""

import base64
import io
from collections.abc import Iterator
from typing import Any

import numpy as np

from fastgen.analysis.trends import CHARTED_PLIES
from fastgen.spec.errors import FastgenError
from fastgen.spec.game import GameSpec
from fastgen.spec.pieces import Side

_COLOUR, _LEAST_SHARE = "#2b6cb0", 0.01  # a mean over fewer of the games would be noise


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
    """By move, for both sides together."""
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
