"""Correct engines that talk in unusual ways."""

import sys

import pytest

import fastgen

ENGINE = """
import sys, chess
def count(board, depth):
    return sum(nodes for _, nodes in split(board, depth)) if depth else 1
def split(board, depth):
    for move in list(board.legal_moves):
        board.push(move)
        yield move.uci(), count(board, depth - 1)
        board.pop()
is_new = False
for line in sys.stdin:
    word, *rest = line.split()
    is_new |= word == "ucinewgame"
    print({"uci": "uciok", "isready": "readyok"}.get(word, ""))
    if word == "position":
        fen, _, moves = " ".join(rest[1:]).partition(" moves ")
        board = chess.Board(fen or chess.STARTING_FEN)
        for move in moves.split():
            board.push_uci(move)
    elif word == "go":
        rows = list(split(board, int(rest[-1])))
        total = sum(nodes for _, nodes in rows)
        %s
    sys.stdout.flush()
"""
WAYS = {
    "needs ucinewgame": 'print("Nodes:", total * is_new)',
    "on standard error": 'print(*(f"{m}: {n}" for m, n in rows), f"Nodes: {total}", sep="\\n", file=sys.stderr)',
    "currmove": 'print(*(f"info currmove {m} nodes {n}" for m, n in rows), f"info nodes {total}", sep="\\n")',
    "running totals": 'print(*(f"{m} {sum(n for k, n in rows if k <= m)}" for m, _ in sorted(rows)), total, sep="\\n")',
    "no promotion letters": 'print(*(f"{m[:4]} {n}" for m, n in rows), f"Nodes: {total}", sep="\\n")',
}
FEN = "8/2P5/8/8/8/8/k7/4K3 w - - 0 1"


@pytest.mark.parametrize("way", WAYS)
def test_it_is_not_blamed(way):
    assert fastgen.diff([sys.executable, "-c", ENGINE % WAYS[way]], FEN, 3, timeout=5) is None


def test_its_own_hint_is_shown():
    found = fastgen.diff([sys.executable, "-c", ENGINE % 'print("load a net first\\nNodes: 0")'], FEN, 1)
    assert "in the conversation" in found.note
    assert "load a net first" in found.note
