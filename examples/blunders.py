"""How often players blunder, by rating and time left: python examples/blunders.py GAMES.pgn.zst [PLOT.png]

It needs Polars and matplotlib, and games with clocks and evaluations, as in the dumps of database.lichess.org.
"""

import sys

import polars as pl
from matplotlib.figure import Figure

import fastgen

BLUNDER = 0.15  # the winning chances that a move throws away
CLOCKS, RATING_STEP = [10, 30, 60, 180], 400
NEEDED = "eval", "eval_after", "clock_before", "white_rating", "black_rating"


def chances(pawns: pl.Expr) -> pl.Expr:
    """White's, by Lichess's formula. A mate is infinite, and gives 0 or 1."""
    return 1 / (1 + (-0.368208 * pawns).exp())


def blunder_rates(path: str) -> pl.DataFrame:
    is_white, parts = pl.col("white_to_move"), []
    gain = (chances(pl.col("eval_after")) - chances(pl.col("eval"))) * pl.when(is_white).then(1).otherwise(-1)
    rating = pl.when(is_white).then("white_rating").otherwise("black_rating") // RATING_STEP * RATING_STEP
    clock = pl.sum_horizontal(pl.col("clock_before") >= seconds for seconds in CLOCKS)
    for batch in fastgen.scan(path, columns="white_to_move,ratings,times,eval_after"):  # memory stays flat
        moves = pl.DataFrame(batch.table).drop_nulls(NEEDED)
        parts.append(moves.group_by(rating=rating, clock=clock).agg(moves=pl.len(), blunders=(gain <= -BLUNDER).sum()))
    totals = pl.concat(parts).group_by("rating", "clock").sum()
    return totals.with_columns(percent=100 * pl.col("blunders") / pl.col("moves")).sort("rating", "clock")


def plot(rates: pl.DataFrame, path: str) -> None:
    axes = Figure(layout="constrained").subplots()
    for (rating,), rows in rates.group_by("rating", maintain_order=True):
        axes.plot(rows["clock"], rows["percent"], marker="o", label=f"{rating} to {rating + RATING_STEP - 1}")
    axes.set_xticks(range(len(CLOCKS) + 1), [f"under {CLOCKS[0]}", *(f"{seconds} or more" for seconds in CLOCKS)])
    axes.set(xlabel="seconds on the clock", ylabel="blunders in 100 moves", ylim=(0, None))
    axes.legend(title="rating")
    axes.figure.savefig(path)


if __name__ == "__main__":
    table = blunder_rates(sys.argv[1])
    print(table.write_csv(float_precision=1), end="")
    plot(table, sys.argv[2] if sys.argv[2:] else "blunders.png")
