"""Seeded positions, with far more pins, checks, screens and castling than games have."""

import random
import re
from functools import cache

from fastgen.board.position import Position
from fastgen.spec.errors import PositionError


def placement(board, files, ranks):
    rows = ("".join(board.get((file, rank), ".") for file in range(files)) for rank in reversed(range(ranks)))
    return re.sub(r"\.+", lambda gap: str(len(gap[0])), "/".join(rows))


def chess_fen(rng):
    board, rights, side, passant = {}, "", rng.choice("wb"), "-"
    for king, rook, rank in (("K", "R", 0), ("k", "r", 7)):
        if rng.random() < 0.5:
            board[rng.randrange(8), rng.randrange(8)] = king
            continue
        king_file = rng.randrange(1, 7)
        for file in (rng.randrange(king_file), rng.randrange(king_file + 1, 8)):
            board[file, rank] = rook
            rights += ("ABCDEFGH" if rank == 0 else "abcdefgh")[file] * (rng.random() < 0.8)
        board[king_file, rank] = king
    if rng.random() < 0.3:
        file, rank = rng.randrange(1, 7), 4 if side == "w" else 3
        passant = f"{'abcdefgh'[file]}{6 if side == 'w' else 3}"
        for offset, pawn in ((0, "p"), (rng.choice((-1, 1)), "P"), (rng.choice((-1, 1)), "P")):
            board.setdefault((file + offset, rank), pawn if side == "w" else pawn.swapcase())
    letters = rng.choice(("pppnbrq", "pppppr", "nbrq", "ppbn", "p"))
    for _ in range(rng.choice((2, 5, 10, 20, 40))):
        letter, point = rng.choice(letters + letters.upper()), (rng.randrange(8), rng.randrange(8))
        if letter not in "pP" or 0 < point[1] < 7:
            board.setdefault(point, letter)
    return f"{placement(board, 8, 8)} {side} {rights or '-'} {passant}"


EVERY_POINT = [(file, rank) for file in range(9) for rank in range(10)]
RED_POINTS = {
    "K": [(file, rank) for file in (3, 4, 5) for rank in (0, 1, 2)],
    "A": [(3, 0), (5, 0), (4, 1), (3, 2), (5, 2)],
    "B": [(2, 0), (6, 0), (0, 2), (4, 2), (8, 2), (2, 4), (6, 4)],
    "P": [(file, rank) for file, rank in EVERY_POINT if rank > 4 or (rank > 2 and file % 2 == 0)],
}


def xiangqi_fen(rng):
    board, density, crowding = {}, rng.choice((0.25, 0.5, 1)), rng.choice((1, 2, 6))
    for letter in "KkAAaaBBbbRRrrCCccNNnnPPPPPppppp":
        points = RED_POINTS.get(letter.upper(), EVERY_POINT)
        generals = [point for point, piece in board.items() if piece in "Kk"]
        # Of a few points, take the one that is most nearly in line with a general.
        choices = [(x, y if letter.isupper() else 9 - y) for x, y in rng.choices(points, k=crowding)]
        point = min(choices, key=lambda p: min((abs(p[0] - x) * abs(p[1] - y) // 3 for x, y in generals), default=0))
        if letter in "Kk" or rng.random() < density:
            board.setdefault(point, letter)
    return f"{placement(board, 9, 10)} {rng.choice('wb')}"


@cache
def random_positions(game, number, seed=0):
    rng, found = random.Random(seed), []
    while len(found) < number:
        try:
            found.append(
                Position.from_fen(chess_fen(rng) if game == "chess" else xiangqi_fen(rng), chess960=game == "chess")
            )
        except PositionError:
            continue
    return found
