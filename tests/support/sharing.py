"""Run as a program: threads use one object of each kind at once. That may raise, but must not end the process."""

import copy
import pickle
import random
import sys
import tempfile
import threading
from collections import Counter
from pathlib import Path

import fastgen
from tests.support.boards import BOARDS
from tests.support.games import pgn, random_game

THREADS = 4
game, rounds = sys.argv[1], int(sys.argv[2])
sys.setswitchinterval(1e-6)


def share(*actions, rounds=rounds):
    """Each thread takes random actions. Some of each must have succeeded."""
    start, done = threading.Barrier(THREADS), [Counter() for _ in range(THREADS)]

    def work(number):
        rng = random.Random(number)
        start.wait()
        for index in [*range(len(actions)), *(rng.randrange(len(actions)) for _ in range(rounds))]:
            try:
                actions[index](rng)
                done[number][index] += 1
            except Exception:
                pass

    threads = [threading.Thread(target=work, args=(number,)) for number in range(THREADS)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert len(sum(done, Counter())) == len(actions), done


def play(rng):
    board.push(rng.choice(board.legal_moves))


board = BOARDS[game]()
fastgen.perft(board, 2), board.outcome()
share(
    *[play] * 8,
    *[lambda rng: (play(rng), board.pop())] * 8,
    lambda rng: board.__init__() if rng.random() < 0.05 else None,
    lambda rng: (board.fen(), board.piece_map(), board.attackers(True, 9), board.legal_captures, board.outcome()),
    lambda rng: board.parse_move(str(rng.choice(board.legal_moves))),
    lambda rng: fastgen.perft(board.copy(), 1),
    lambda rng: (board.history_keys(), board.stack(2), board.root()),
    rounds=20 * rounds,
)
again = BOARDS[game]()
for move in board.move_stack:
    again.push(move)
assert again.fen() == board.fen()
assert again.key == board.key
assert set(again.legal_moves) == set(board.legal_moves)

with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:  # Windows cannot delete an open book
    text = pgn(random_game(game, seed) for seed in range(4))
    (path := Path(folder, "a.pgn")).write_text(text * rounds, "utf-8")
    games, taken = fastgen.read_games(path), []
    share(lambda rng: taken.append(next(games).number), rounds=10 * rounds)
    assert sorted([*taken, *(each.number for each in games)]) == list(range(1, 4 * rounds + 1))

    path.write_text(text, "utf-8")
    whole, batches, sizes = fastgen.Positions.from_games(path), fastgen.scan(path, rows=1), []
    share(lambda rng: sizes.append(len(next(batches))))
    assert sum(sizes) + sum(map(len, batches)) == len(whole)

    played = next(fastgen.read_games(path))
    share(lambda rng: played.final_board(), lambda rng: played.variations, lambda rng: copy.deepcopy(played))

    book = fastgen.Book.build(path, Path(folder, "book.parquet"))
    share(lambda rng: book.moves(BOARDS[game]())[0], rounds=rounds // 4)

positions = pickle.loads(pickle.dumps(whole))
share(lambda rng: positions.count_moves(), lambda rng: positions[::2].fens(), lambda rng: positions[3].fen())

environment = fastgen.Environment("lc0" if game == "chess" else "px0", 8)
share(
    lambda rng: environment.step(environment.mask().argmax(axis=1)),
    lambda rng: environment.put([0, 1], environment.take([2, 3])),
    lambda rng: (environment.observe(), environment.board(0)),
    lambda rng: environment.reset(rng.randrange(8)),
)
print("sound")
