"""AlphaZero in small, in NumPy, for both games: self-play with a batched tree search, training, and a match.

python examples/alphazero.py --encoding lc0    (chess; px0 is xiangqi)

The network knows nothing at first, and learns from the results of its own games alone.
"""

import argparse
import copy
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastgen import Environment

Array = NDArray[Any]
WIDTH = 128  # a node has a slot for each legal move; real games have fewer
HIDDEN, BATCH, RATE, DECAY = 32, 256, 0.001, 0.99
EXPLORATION, NOISE, RANDOM_PLIES = 1.5, 0.25, 8


class Samples(NamedTuple):
    planes: Array  # as bits
    actions: Array  # by slot, or -1
    policies: Array  # by slot: the share of the search's visits
    values: Array  # the game's result for the side to move


def legal_actions(games: Environment) -> Array:
    indices, offsets = games.indices()
    places = offsets[:-1, None] + np.arange(WIDTH)
    return np.append(indices, -1)[np.where(places < offsets[1:, None], places, -1)]


def input_of(games: Environment) -> Array:
    """Zeros and ones, so the clock says only whether it runs. With PyTorch, pass out= a pinned tensor's .numpy()."""
    planes = games.observe()
    return planes.clip(max=1, out=planes).reshape(*planes.shape[:2], -1)


class Network:
    """A hidden layer gives the policy. The value needs less: how many squares of each plane are set."""

    def __init__(self, games: Environment, rng: np.random.Generator) -> None:
        planes, squares = input_of(games).shape[1:]
        shapes = (planes * squares, HIDDEN), (HIDDEN, len(games.encoding)), (planes,)
        self.weights = [rng.standard_normal(shape, np.float32) * 0.002 for shape in shapes]
        self.mean_squares = [np.full(shape, 1e-4, np.float32) for shape in shapes]

    def __call__(self, planes: Array, actions: Array) -> tuple[Array, Array]:
        """The probability of each slot's move, and the value for the side to move."""
        first, policy, value = self.weights
        self.inputs, self.counts = planes.reshape(len(planes), -1), np.einsum("ijk->ij", planes).clip(max=8)
        self.hidden = np.tanh(self.inputs @ first)
        logits = np.where(actions >= 0, np.take_along_axis(self.hidden @ policy, actions, axis=1), -1e9)
        odds = np.exp(logits - logits.max(axis=1, keepdims=True))
        return odds / odds.sum(axis=1, keepdims=True), np.tanh(self.counts @ value)

    def learn(self, batch: Samples) -> float:
        """One step of RMSProp on the policy's cross-entropy and the value's squared error. Returns the latter."""
        planes = np.unpackbits(batch.planes, axis=2, count=len(self.weights[0]) // len(self.weights[2]))
        policies, values = self(planes.astype(np.float32), batch.actions)
        by_logit = np.zeros((len(planes), self.weights[1].shape[1]), np.float32)
        rows, slots = (batch.actions >= 0).nonzero()
        by_logit[rows, batch.actions[rows, slots]] = (policies - batch.policies)[rows, slots]
        by_hidden, errors = by_logit @ self.weights[1].T * (1 - self.hidden**2), values - batch.values
        gradients = self.inputs.T @ by_hidden, self.hidden.T @ by_logit, self.counts.T @ (errors * (1 - values**2))
        for weights, mean_square, gradient in zip(self.weights, self.mean_squares, gradients, strict=True):
            mean_square += (1 - DECAY) * (gradient**2 - mean_square)
            weights -= RATE * gradient / np.sqrt(mean_square + 1e-4)
        return float(np.mean(errors**2))


class Search:
    """A tree for each game. Every node is a game in one environment, so it has its history and sees repetitions."""

    def __init__(self, games: Environment, network: Network, simulations: int, rng: np.random.Generator) -> None:
        """`games` has auto_reset=False, and none of them is finished."""
        self.network, self.roots = network, np.arange(len(games))
        self.nodes = games.take(np.tile(self.roots, simulations + 1))
        shape = len(self.nodes), WIDTH
        self.actions, self.children = np.zeros((2, *shape), np.int32)  # no root is a child, so 0 means none yet
        self.priors, self.visits, self.totals = np.zeros((3, *shape), np.float32)
        self.values = np.zeros(len(self.nodes), np.float32)  # for the side to move
        self.evaluate(self.roots, games)
        noise = rng.gamma(0.3, size=(len(games), WIDTH)) * (self.actions[self.roots] >= 0) + 1e-20
        self.priors[self.roots] += NOISE * (noise / noise.sum(axis=1, keepdims=True) - self.priors[self.roots])
        for number in range(1, simulations + 1):
            self.simulate(self.roots + number * len(games))

    def evaluate(self, nodes: Array, games: Environment) -> None:
        self.actions[nodes] = actions = legal_actions(games)
        self.priors[nodes], self.values[nodes] = self.network(input_of(games), actions)

    def scores(self, nodes: Array) -> Array:
        """Each move's mean value. One that has not been tried counts as its node does."""
        visits = self.visits[nodes]
        means = np.where(visits > 0, self.totals[nodes] / visits.clip(1), self.values[nodes, None])
        return np.where(self.actions[nodes] >= 0, means, -np.inf)

    def select(self, nodes: Array) -> Array:
        visits = self.visits[nodes]
        bonus = EXPLORATION * self.priors[nodes] * np.sqrt(1 + visits.sum(axis=1, keepdims=True)) / (1 + visits)
        return (self.scores(nodes) + bonus).argmax(axis=1)

    def simulate(self, fresh: Array) -> None:
        """Walk down each tree, play one new move, and carry its value back. `fresh` are the nodes to use."""
        path, trees, nodes = [], self.roots, self.roots
        parents, moves = np.zeros((2, len(trees)), np.int64)
        while len(trees):
            slots = self.select(nodes)
            path.append((trees, nodes, slots))
            parents[trees], moves[trees], children = nodes, slots, self.children[nodes, slots]
            trees, nodes = trees[children > 0], children[children > 0]

        leaves = self.nodes.take(parents)
        step = leaves.step(self.actions[parents, moves])
        self.nodes.put(fresh, leaves)
        self.evaluate(fresh, leaves)
        has_ended = step.terminated | step.truncated
        self.children[parents, moves] = np.where(has_ended, 0, fresh)
        values = np.where(has_ended, step.rewards, -self.values[fresh])  # for the side that moved

        for trees, nodes, slots in reversed(path):
            self.visits[nodes, slots] += 1
            self.totals[nodes, slots] += values[trees]
            values[trees] *= -1

    def best(self) -> Array:
        """The slot with the most visits. Scores break ties, which are common in a small search."""
        return (self.visits[self.roots] + self.scores(self.roots) / 2).argmax(axis=1)


def play(
    games: Environment, players: list[Network], simulations: int, rng: np.random.Generator
) -> tuple[Samples, Array]:
    """A game in each row, with the players taking turns. Gives a sample for each move, and the first one's results."""
    games.reset()
    rows, results, seen = np.arange(len(games)), np.zeros(len(games), np.float32), []
    while len(rows):
        live, ply = games.take(rows), len(seen)
        search = Search(live, players[ply % len(players)], simulations, rng)
        actions, visits = search.actions[search.roots], search.visits[search.roots]
        seen.append((rows, np.packbits(input_of(live) > 0, axis=2), actions, visits / simulations))
        slots = rng.integers((actions >= 0).sum(axis=1)) if ply < RANDOM_PLIES else search.best()
        step = live.step(actions[search.roots, slots])
        games.put(rows, live)
        results[rows], rows = step.rewards * (-1) ** ply, rows[~(step.terminated | step.truncated)]
    by_ply = [Samples(*arrays, results[rows] * (-1) ** ply) for ply, (rows, *arrays) in enumerate(seen)]
    return Samples(*map(np.concatenate, zip(*by_ply, strict=True))), results


def batches(samples: Samples, rng: np.random.Generator) -> Iterator[Samples]:
    order = rng.permutation(len(samples.values))
    for start in range(0, len(order), BATCH):
        yield Samples(*(array[order[start : start + BATCH]] for array in samples))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--encoding", choices=["lc0", "px0"], default="lc0")
    for name, default in (("rounds", 4), ("games", 128), ("simulations", 24), ("max-plies", 200), ("seed", 0)):
        parser.add_argument(f"--{name}", type=int, default=default)
    options = parser.parse_args()
    games = Environment(options.encoding, options.games, max_plies=options.max_plies, auto_reset=False)
    rng = np.random.default_rng(options.seed)
    network = Network(games, rng)
    untrained = copy.deepcopy(network)
    for number in range(1, options.rounds + 1):
        samples, results = play(games, [network], options.simulations, rng)
        error = np.mean([network.learn(batch) for batch in batches(samples, rng)])
        print(f"round {number}: {np.count_nonzero(results)} games decided, value error {error:.3f}", flush=True)
    first = play(games, [network, untrained], options.simulations, rng)[1]
    second = play(games, [untrained, network], options.simulations, rng)[1]
    wins, draws, losses = (np.count_nonzero(np.append(first, -second) == result) for result in (1, 0, -1))
    print(f"against its untrained self: {wins} wins, {draws} draws, {losses} losses")


if __name__ == "__main__":
    main()
