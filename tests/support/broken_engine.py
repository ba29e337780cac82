"""Run as a program: an engine whose perft has a chosen bug, in a chosen protocol."""

import argparse
import os
import re
import subprocess
import sys
import time

import fastgen

parser = argparse.ArgumentParser()
parser.add_argument("--protocol", default="uci")
parser.add_argument("--game", default="chess")
parser.add_argument("--bug")
parser.add_argument("--ranks", type=int, default=0)
parser.add_argument("--castling", choices=["rook", "square"])
parser.add_argument("--pid-file")
parser.add_argument("--epilogue", action="store_true")
parser.add_argument("--no-isready", action="store_true")
parser.add_argument("--command", default="go perft")
parser.add_argument("--divide", help="the command that lists the moves, if --command prints only the total")
parser.add_argument("--go", choices=["searches", "waits", "answers", "dies"], help="what it does for a go")
parser.add_argument("--total", default="Nodes searched: {total}")
parser.add_argument("script_arguments", nargs="*")
options = parser.parse_args()


def spelled(board, move):
    text = move.uci()
    if options.castling and board.is_castling(move):
        is_short = "-O-O" not in board.san(move)
        rooks = [rook for rook in board.castling_rights if rook // 8 == move.from_square // 8]
        file = "abcdefgh"[rooks[-is_short] % 8] if options.castling == "rook" else "cg"[is_short]
        text = text[:2] + file + text[3]
    return re.sub(r"\d", lambda rank: str(int(rank[0]) + options.ranks), text)


def moves_of(board):
    """The text of each move, and the move or None if it is illegal."""
    moves = [(spelled(board, move), move) for move in board.legal_moves]
    if options.bug == "trusts-the-square" and not board.move_stack and (square := given_fen.split()[3]) != "-":
        return moves + [(f"e4{square}", None)] * (not any(map(board.is_en_passant, board.legal_moves)))
    if options.bug == "no-en-passant":
        return [each for each in moves if not board.is_en_passant(each[1])]
    if options.bug == "stale-rights" and board.move_stack and board.move_stack[0].uci() == "h1g1" and board.turn:
        return moves + [("e1g1", None)] * (board.piece_at(7) is not None)
    if options.bug == "no-leg" and board.turn and str(board.piece_at(1)) == "N" and board.piece_at(10):
        return [*moves, (f"b{options.ranks}c{2 + options.ranks}", None)]
    return moves + moves[:1] * (options.bug == "twice")


def divide(board, depth):
    for text, move in moves_of(board):
        if depth == 1 or move is None:
            yield text, 1
            continue
        board.push(move)
        yield text, sum(nodes for _, nodes in divide(board, depth - 1)) + (options.bug == "hash" and depth == 3)
        board.pop()


def board_at(fen, path, chess960):
    global given_fen
    given_fen = fen
    board = fastgen.ChessBoard(fen, chess960=chess960) if options.game == "chess" else fastgen.XiangqiBoard(fen)
    for text in path:
        board.push(next(move for spelling, move in moves_of(board) if spelling == text))
    return board


def misbehave():
    if options.pid_file:
        child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(100)"])
        with open(options.pid_file, "w") as file:  # noqa: PTH123
            file.write(f"{os.getpid()} {child.pid}")
    if options.bug == "hang":
        time.sleep(100)
    if options.bug == "die":
        sys.exit("stack overflow")
    while options.bug == "flood":
        os.write(1, b"\xff\xfe what\n" * 1000)


if options.protocol == "perftree":
    depth, fen, *path = options.script_arguments
    lines = list(divide(board_at(fen, "".join(path).split(), False), int(depth)))
    print(*(f"{text} {nodes}" for text, nodes in lines), "", sum(nodes for _, nodes in lines), sep="\n")
    sys.exit()

chess960 = False
fastgen.ChessBoard() if options.game == "chess" else fastgen.XiangqiBoard()  # so that its first count is not late
for line in sys.stdin:
    if line.strip() == options.protocol:
        print(f"id name Broken\n{options.protocol}ok", flush=True)
    elif line.strip() == "isready" and not options.no_isready:
        print("readyok", flush=True)
    elif line.startswith("setoption name UCI_Chess960"):
        chess960 = "true" in line
    elif line.startswith("position"):
        fen, _, path = line.removeprefix("position ").removeprefix("fen ").partition(" moves ")
        board = board_at(fen.strip(), path.split(), chess960)
    elif line.startswith("go") and options.go:
        while options.go == "searches":
            print("info depth 1 score cp 20 nodes 20 pv e2e4", flush=True)
            time.sleep(0.01)
        if options.go == "dies":
            sys.exit(1)
        print("bestmove e2e4" * (options.go == "answers"), flush=True)
    elif line.startswith("stop") and options.go:
        print("bestmove e2e4", flush=True)
    elif line.startswith((options.command, options.divide or options.command)):
        misbehave()
        lines = list(divide(board, depth := int(line.split()[-1])))
        if line.startswith(options.divide or ""):
            print("info string counting", *(f"{text}: {nodes}" for text, nodes in lines), sep="\n")
        total = sum(nodes for _, nodes in lines) + (options.bug == "total")
        print(
            f"\n{options.total.format(total=total, depth=depth)}",
            f"\n{total} nodes in 3 ms\nbestmove 0000" * options.epilogue,
            flush=True,
        )
