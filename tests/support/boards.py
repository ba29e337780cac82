import random

import fastgen

BOARDS = {"chess": fastgen.ChessBoard, "xiangqi": fastgen.XiangqiBoard}
THERE_AND_BACK = {"chess": ["g1f3", "g8f6", "f3g1", "f6g8"], "xiangqi": ["h0g2", "h9g7", "g2h0", "g7h9"]}


def board_after(game, moves, fen=None, **options):
    board = BOARDS[game](fen, **options)
    for move in moves.split() if isinstance(moves, str) else moves:
        board.push(move)
    return board


def random_plies(board, seed, plies):
    """Each move just before it is played, until the game has no more."""
    rng = random.Random(seed)
    for _ in range(plies):
        if not (moves := sorted(board.legal_moves, key=str)):
            return
        yield (move := rng.choice(moves))
        board.push(move)
