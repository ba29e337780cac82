"""The results of a race as a Markdown table and as a chart."""

from collections.abc import Sequence
from pathlib import Path
from statistics import geometric_mean
from typing import NamedTuple

from benchmarks.positions import Task

MOST_COLUMNS = 8  # more positions are only summed up
OUR_COLOUR, PEER_COLOUR = "#1f6fb2", "#9aa0a6"


class Result(NamedTuple):
    game: str
    tasks: list[Task]
    names: list[str]
    rates: list[Sequence[float]]  # nodes a second, by runner and then by task

    def ratios(self, runner: int) -> list[float]:
        """For each task, the speed as a multiple of the first runner's."""
        return [rate / first for rate, first in zip(self.rates[runner], self.rates[0], strict=True)]


def _millions(rate: float) -> str:
    return f"{rate / 1e6:,.{0 if rate >= 1e8 else 1}f}"


def _times(ratio: float) -> str:
    return f"{ratio:.{0 if ratio >= 100 else 1 if ratio >= 10 else 2}f}"


def table(result: Result) -> str:
    shown = result.tasks if len(result.tasks) <= MOST_COLUMNS else []
    columns = [f"{task.name} {task.depth}" for task in shown]
    rows = [[f"{result.game}, Mnps", *columns, f"mean of {len(result.tasks)}", "ratio", "worst ratio"]]
    rows.append(["---"] + ["--:"] * (len(rows[0]) - 1))
    for runner, (name, rates) in enumerate(zip(result.names, result.rates, strict=True)):
        figures, ratios = [*rates[: len(shown)], geometric_mean(rates)], result.ratios(runner)
        rows.append([name, *map(_millions, figures), _times(geometric_mean(ratios)), _times(min(ratios))])
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def draw_chart(results: list[Result], method: str, path: Path) -> None:
    import matplotlib
    from matplotlib.figure import Figure

    heights = [len(result.names) + 1 for result in results]
    figure = Figure(figsize=(8, 0.6 + 0.38 * sum(heights)), layout="constrained")
    for axes, result in zip(
        figure.subplots(len(results), squeeze=False, height_ratios=heights).flat, results, strict=True
    ):
        places, means = range(len(result.names)), [geometric_mean(rates) for rates in result.rates]
        colours = [OUR_COLOUR if name.startswith("fastgen") else PEER_COLOUR for name in result.names]
        bars = axes.barh(places, [mean / 1e6 for mean in means], color=colours, tick_label=result.names)
        axes.bar_label(bars, [f"{_millions(mean)} ({_times(mean / means[0])}x)" for mean in means], padding=4)
        axes.set_title(
            f"{result.game}: million nodes a second, geometric mean of {len(result.tasks)} positions",
            loc="left",
            size=10,
        )
        axes.margins(x=0.18)
        axes.invert_yaxis()
        axes.spines[["top", "right"]].set_visible(False)
    figure.supxlabel(method, size=9)
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "fastgen"}):
        figure.savefig(path, metadata={"Date": None} if path.suffix == ".svg" else None)
