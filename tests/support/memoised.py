"""A perft in Python's own integers, which shares nothing with fastgen's counting."""

from collections import Counter
from functools import cache

from tests.support.boards import BOARDS

SMALL = {"chess": "7k/8/8/8/8/8/8/K7 w", "xiangqi": "3k5/4a4/9/9/9/9/9/9/4A4/4K4 w"}


@cache
def children(game, fen):
    board, found = BOARDS[game](fen), []
    for move in list(board.legal_moves):
        board.push(move)
        found.append(board.fen().rsplit(" ", 2)[0])
        board.pop()
    return found


@cache
def paths(game, fen, depth):
    """The number of ways to each position."""
    ways = Counter({fen: 1})
    for _ in range(depth):
        earlier, ways = ways, Counter()
        for parent, number in earlier.items():
            for child in children(game, parent):
                ways[child] += number
    return ways


def deep_case(game):
    """A position and a depth whose count is far past 64 bits, and that count."""
    fen, depth = SMALL[game], 40 if game == "chess" else 100
    nodes = paths(game, fen, depth).total()
    assert nodes > 2**100
    return fen, depth, nodes
