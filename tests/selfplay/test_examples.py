import re

import numpy as np
import pytest

from examples import alphazero
from fastgen import Environment
from tests.support import processes
from tests.support.boards import THERE_AND_BACK
from tests.support.networks import NAMES
from tests.support.selfplay import ENCODINGS

MATES = {"chess": ("7k/8/6K1/8/8/8/8/R7 w", "a1a8"), "xiangqi": ("4k4/R8/9/9/9/9/9/9/9/1R1K5 w", "b0b9")}


def search_of(games, simulations):
    rng = np.random.default_rng(0)
    return alphazero.Search(games, alphazero.Network(games, rng), simulations, rng)


def test_alphazero_runs(game):
    options = f"--encoding {ENCODINGS[game]} --rounds 1 --games 4 --simulations 4 --max-plies 20"
    last = processes.python("examples/alphazero.py", *options.split()).splitlines()[-1]
    assert sum(map(int, re.findall(r"\d+", last))) == 8


def test_the_search_finds_a_win(game):
    games = Environment(ENCODINGS[game], 3, starts=MATES[game][0], auto_reset=False)
    search = search_of(games, 100)
    assert search.visits[search.roots].sum(axis=1).tolist() == [100] * 3
    assert games.step(search.actions[search.roots, search.best()]).rewards.tolist() == [1, 1, 1]


def test_the_search_sees_a_repetition_that_began_before_it(game):
    games = Environment(ENCODINGS[game], 1, auto_reset=False)
    *moves, last = THERE_AND_BACK[game] * 2
    for move in moves:
        games.step(games.encoding.encode(games.positions, [move]))
    search = search_of(games, 150)
    ends = (search.visits[0] > 0) & (search.children[0] == 0)
    assert search.actions[0, ends].tolist() == games.encoding.encode(games.positions, [last]).tolist()


def test_the_network_learns_the_results_and_the_visits(game, monkeypatch):
    monkeypatch.setattr(alphazero, "RANDOM_PLIES", 0)
    games, rng = Environment(ENCODINGS[game], 4, starts=MATES[game][0], auto_reset=False), np.random.default_rng(0)
    network = alphazero.Network(games, rng)
    samples, results = alphazero.play(games, [network], 100, rng)
    assert results.tolist() == samples.values.tolist() == [1] * 4
    errors = [network.learn(samples) for _ in range(60)]
    games.reset()
    actions = alphazero.legal_actions(games)
    assert errors[-1] < errors[0] / 10
    assert games.step(actions[0, network(alphazero.input_of(games), actions)[0].argmax(axis=1)]).rewards.all()


@pytest.mark.filterwarnings("ignore::UserWarning")  # its advice on styles of observation
@pytest.mark.parametrize("name", NAMES)
def test_the_adapter_passes_pettingzoos_test(name):
    api_test = pytest.importorskip("pettingzoo.test").api_test
    from examples.pettingzoo_adapter import BoardGame

    api_test(BoardGame(name, max_plies=60), num_cycles=100)
    fen, mate = MATES[BoardGame(name).game.encoding.game]
    env = BoardGame(name, starts=fen)
    env.reset()
    assert not env.observe("player_1")["action_mask"].any()
    env.step(env.game.encoding.index(env.game.board(0), mate))
    assert env.rewards == {"player_0": 1, "player_1": -1}
    assert env.last()[1:3] == ((-1, True))
