"""The vectorised environment, in random games: python -m benchmarks.selfplay

Each piece of work takes turns with its yardstick, and the best time of each counts. All runs on one core, JAX too.
"""

import argparse
import os
import time
import warnings
from collections.abc import Callable
from functools import partial
from importlib.util import find_spec
from typing import Any

import numpy as np

import fastgen
from fastgen.runtime.target import chosen_target, cpu_description

NAMES = "lc0", "pgx", "pettingzoo", "px0", "openspiel-xiangqi"
MAX_PLIES, TAKEN_PLY, PGX_ROUNDS = 512, 80, 4


class RandomGames:
    def __init__(self, name: str, size: int, plies: int) -> None:
        self.games = fastgen.Environment(name, size, max_plies=MAX_PLIES, threads=1)
        self.rng, self.lists = np.random.default_rng(0), (np.empty(size * 128, np.int16), np.empty(size + 1, np.int64))
        for _ in range(plies):
            self.step()
        self.mask, self.planes = self.games.mask(), self.games.observe()

    def step(self) -> None:
        """With the choice of a legal action, in NumPy."""
        indices, offsets = self.games.indices(out=self.lists)
        self.games.step(indices[offsets[:-1] + (self.rng.random(len(self.games)) * np.diff(offsets)).astype(int)])

    def step_and_look(self) -> None:
        self.step()
        self.games.mask(out=self.mask)
        self.games.observe(out=self.planes)


def best_times(rounds: int, *works: Callable[[], object]) -> list[float]:
    def seconds(work: Callable[[], object]) -> float:
        began = time.perf_counter()
        work()
        return time.perf_counter() - began

    return np.min([list(map(seconds, works)) for _ in range(rounds)], axis=0).tolist()


def pgx_stepper(size: int) -> Callable[[], object]:
    """Each step gives a dense mask and 119 planes."""
    import jax
    import pgx

    env, key = pgx.make("chess"), jax.random.key(0)
    states = [jax.vmap(env.init)(jax.random.split(key, size))]

    @jax.jit
    def step(state: Any) -> Any:
        return jax.vmap(env.step)(state, jax.random.categorical(key, jax.numpy.log(state.legal_action_mask)))

    return lambda: states.append(jax.block_until_ready(step(states.pop())))


def print_row(name: str, size: int, rounds: int) -> None:
    mixed = RandomGames(name, size, MAX_PLIES + MAX_PLIES // 2)  # by now the games are in all their phases
    cells = [size / seconds / 1e6 for seconds in best_times(rounds, mixed.step, mixed.step_and_look)]
    for dtype in (mixed.planes.dtype, np.uint8):
        source, out = (np.ones(mixed.planes.shape, dtype) for _ in range(2))
        works = mixed.step, partial(mixed.games.observe, out=out), partial(np.copyto, out, source)
        _, observing, copying = best_times(rounds, *works)
        cells.append(copying / observing)
    games, rows = RandomGames(name, size, TAKEN_PLY).games, np.random.default_rng(0).integers(size, size=size)
    works = partial(games.take, rows), lambda: games.take(rows).indices()
    cells += [size / seconds / 1e6 for seconds in best_times(rounds, *works)]
    print(f"| `{name}` | " + " | ".join(f"{cell:.2f}" for cell in cells) + " |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--games", type=int, default=8192)
    parser.add_argument("--rounds", type=int, default=15)
    options = parser.parse_args()
    warnings.filterwarnings("ignore", "uint8 cannot hold")
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    print(f"{cpu_description()}, {chosen_target().backend}, {options.games:,} games\n")
    print("| Encoding | Step, M/s | With mask and input, M/s | `observe` over `copyto` | In uint8 ", end="")
    print("| `take`, M/s | With `indices`, M/s |\n| --- |" + " --: |" * 6)
    for name in NAMES:
        print_row(name, options.games, options.rounds)
    if find_spec("pgx"):
        games = RandomGames("pgx", options.games, TAKEN_PLY)
        ours, theirs = best_times(PGX_ROUNDS, games.step_and_look, pgx_stepper(options.games))
        print(f"\npgx makes {options.games / theirs:,.0f} steps a second; fastgen is {theirs / ours:.0f} times as fast")


if __name__ == "__main__":
    main()
