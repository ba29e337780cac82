"""Batched self-play with a stand-in for a network, written out as training arrays.

python examples/selfplay.py games.npz --encoding px0 --games 256 --steps 400
"""

import argparse
from typing import Any

import numpy as np
from numpy.typing import NDArray

import fastgen

Array = NDArray[Any]


class StandInNetwork:
    """Random weights. A real network takes the same planes and gives a logit for each index."""

    def __init__(self, inputs: int, outputs: int, rng: np.random.Generator) -> None:
        self.first = rng.standard_normal((inputs, 16), np.float32) / 8
        self.second = rng.standard_normal((16, outputs), np.float32) / 4

    def __call__(self, planes: Array) -> Array:
        return np.tanh(planes.reshape(len(planes), -1) @ self.first) @ self.second


def sample(logits: Array, indices: Array, offsets: Array, rng: np.random.Generator) -> Array:
    """One legal action a game, drawn from the softmax: the largest logit after adding Gumbel noise."""
    games = np.repeat(np.arange(len(logits)), np.diff(offsets))
    noisy = logits[games, indices] + rng.gumbel(size=len(indices))
    return indices[np.lexsort((-noisy, games))[offsets[:-1]]]


def play(games: fastgen.Environment, steps: int, rng: np.random.Generator) -> dict[str, Array]:
    """A sample for each move of each game that ended."""
    planes = games.positions.planes()  # with PyTorch: torch.empty(shape, pin_memory=True).numpy()
    network = StandInNetwork(planes[0].size, len(games.encoding), rng)
    seen, chosen, reports = [], [], []
    for _ in range(steps):
        seen.append(games.positions)  # packed, and so about a hundredth of the size of its planes
        seen[-1].planes(flip=games.encoding.flip, out=planes)
        chosen.append(sample(network(planes), *games.indices(), rng))
        reports.append(games.step(chosen[-1]))

    # Walk back from each end, so that every move learns the result of its game, from the mover's side.
    values, is_known = np.zeros((steps, len(games)), np.float32), np.zeros((steps, len(games)), bool)
    value, known = np.zeros(len(games), np.float32), np.zeros(len(games), bool)
    for time, report in reversed(list(enumerate(reports))):
        ended = report.terminated | report.truncated
        value, known = np.where(ended, report.rewards, -value), known | ended
        values[time], is_known[time] = value, known

    keep = is_known.ravel()
    positions = fastgen.Positions.concatenate(seen)[keep]
    legal, offsets = games.encoding.indices(positions, dtype=np.int16)
    return {
        "planes": np.packbits(positions.planes(flip=games.encoding.flip, dtype=bool), axis=1),
        "legal": legal,
        "offsets": offsets,
        "actions": np.concatenate(chosen)[keep],
        "values": values.ravel()[keep],
        "fens": positions.fens().astype(bytes),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", help="an .npz file")
    parser.add_argument("--encoding", default="lc0")
    parser.add_argument("--games", type=int, default=256)
    parser.add_argument("--steps", type=int, default=400)
    parser.add_argument("--max-plies", type=int, default=300)
    options = parser.parse_args()
    games = fastgen.Environment(options.encoding, options.games, max_plies=options.max_plies)
    arrays: dict[str, Any] = play(games, options.steps, np.random.default_rng(0))
    np.savez_compressed(options.output, **arrays)
    print(f"{len(arrays['actions']):,} samples, {np.count_nonzero(arrays['values']):,} from decided games")


if __name__ == "__main__":
    main()
