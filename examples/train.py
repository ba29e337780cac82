"""Train a small network to predict results, in NumPy, for either game: python examples/train.py GAMES [EPOCHS]

Its first layer adds up a row of weights for each piece on the board, as PyTorch's EmbeddingBag would.
"""

import sys
from typing import Any

import numpy as np
import pyarrow.compute as pc

import fastgen

INPUTS, HIDDEN, BATCH, RATE = 14 * 90, 16, 256, 0.2  # xiangqi's planes have room for chess's
SCORES = {"0-1": 0.0, "1/2-1/2": 0.5, "1-0": 1.0}


class Network:
    def __init__(self, random: np.random.Generator) -> None:
        self.first, self.second = random.normal(0, 0.05, (INPUTS, HIDDEN)), random.normal(0, 0.3, HIDDEN)

    def learn(self, positions: fastgen.Positions, scores: Any) -> float:
        """One step of gradient descent. Returns the mean squared error before it."""
        indices, offsets = positions.features()  # as the side to move sees the board
        hidden = np.add.reduceat(self.first[indices], offsets[:-1]).clip(0)
        errors = 1 / (1 + np.exp(-hidden @ self.second)) - scores
        steps = np.outer(errors, self.second) * (hidden > 0)
        self.second -= RATE * errors @ hidden / len(positions)
        np.subtract.at(self.first, indices, RATE * steps.repeat(np.diff(offsets), axis=0) / len(positions))
        return float(np.mean(errors**2))


def epoch(network: Network, path: str, random: np.random.Generator) -> float:
    losses = []
    for batch in fastgen.scan(path, columns="result", min_ply=20):
        results = pc.index_in(batch.table["result"], value_set=pc.cast(list(SCORES), "string")).fill_null(-1).to_numpy()
        for_white = np.array(list(SCORES.values()))[results]
        scores = np.where(batch.positions.turns(), for_white, 1 - for_white)
        order = random.permutation(np.flatnonzero((results >= 0) & batch.positions.valid))  # mix the games
        for start in range(0, len(order), BATCH):
            rows = order[start : start + BATCH]
            losses.append(network.learn(batch.positions[rows], scores[rows]))
    return float(np.mean(losses))


if __name__ == "__main__":
    generator = np.random.default_rng(0)
    model = Network(generator)
    for number in range(1, 1 + (int(sys.argv[2]) if sys.argv[2:] else 5)):
        print(f"epoch {number}: mean squared error {epoch(model, sys.argv[1], generator):.4f}")
