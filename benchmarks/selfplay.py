"""Steps a second of the vectorised environment, in random games: `python -m benchmarks.selfplay`."""

import argparse
import time
from importlib.util import find_spec
from typing import Any

import numpy as np

import fastgen
from fastgen.runtime.target import chosen_target, cpu_description
from fastgen.spec.limits import checked_threads

MAX_PLIES = 512


def fastgen_rate(encoding: str, size: int, threads: int, work: str, steps: int) -> float:
    """The choice of a random legal action, in NumPy, is timed too."""
    games, rng = fastgen.Environment(encoding, size, max_plies=MAX_PLIES, threads=threads), np.random.default_rng(0)
    mask, planes = games.mask(), games.positions.planes()
    buffers = np.empty(size * 128, np.int16), np.empty(size + 1, np.int64)
    draws = rng.integers(0, 1 << 32, size + MAX_PLIES + steps)
    for step in range(MAX_PLIES + steps):
        if step == MAX_PLIES:  # by now the games are in all their phases
            start = time.perf_counter()
        indices, offsets = games.indices(out=buffers)
        if step >= MAX_PLIES and "mask" in work:
            games.mask(out=mask)
        if step >= MAX_PLIES and "planes" in work:
            games.positions.planes(out=planes, threads=threads)
        games.step(indices[offsets[:-1] + (draws[step:][:size] * np.diff(offsets) >> 32)])
    return size * steps / (time.perf_counter() - start)


def pgx_rate(size: int = 1024, steps: int = 20) -> float:
    """Each step gives a dense mask and 119 planes. JAX uses every core that the process may."""
    import jax
    import pgx

    env, keys = pgx.make("chess"), jax.random.split(jax.random.PRNGKey(0), size)

    @jax.jit
    def step(state: Any, key: Any) -> Any:
        return jax.vmap(env.step)(state, jax.random.categorical(key, jax.numpy.log(state.legal_action_mask)))

    state = jax.block_until_ready(step(jax.vmap(env.init)(keys), keys[0]))
    start = time.perf_counter()
    for key in keys[:steps]:
        state = jax.block_until_ready(step(state, key))
    return size * steps / (time.perf_counter() - start)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--games", type=int, default=8192)
    parser.add_argument("--steps", type=int, default=500)
    options = parser.parse_args()
    print(f"{cpu_description()}, {chosen_target().backend}, {options.games:,} games")
    for encoding in ("lc0", "px0"):
        for work in ("indices", "indices, mask", "indices, mask, planes"):
            for threads in sorted({1, checked_threads(None)}):
                rate = fastgen_rate(encoding, options.games, threads, work, options.steps)
                print(f"{encoding}  {work:22} {threads:3} threads  {rate / 1e6:6.2f} M steps/s", flush=True)
    if find_spec("pgx"):
        print(f"pgx  mask, planes           {checked_threads(None):3} threads  {pgx_rate():,.0f} steps/s")


if __name__ == "__main__":
    main()
