"""Timing jobs side by side."""

import statistics
import time
from collections.abc import Callable, Mapping

ROUNDS = 5
Job = tuple[Callable[[], object], int]  # with the number of things that it does


def print_rates(title: str, unit: str, jobs: Mapping[str, Job], scale: float = 1e6) -> None:
    """The jobs take turns, so that a noisy spell hits them alike. Ratios are to the first job."""
    rates: dict[str, list[float]] = {name: [] for name in jobs}
    for _ in range(1 + ROUNDS):
        for name, (job, count) in jobs.items():
            began = time.perf_counter()
            job()
            rates[name].append(count / (time.perf_counter() - began))
    print(f"\n| {title} | {unit} | ratio |\n| --- | --: | --: |")
    for name, own in rates.items():  # the first round may compile
        ratio = statistics.median(a / b for a, b in zip(own[1:], next(iter(rates.values()))[1:], strict=True))
        print(f"| {name} | {statistics.median(own[1:]) / scale:.2f} | {ratio:.2f} |", flush=True)
