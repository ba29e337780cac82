"""One position from its FEN and back, and listing and playing the moves of position records."""

from fastgen.compiler import kernel, unsigned
from fastgen.kernels import rules, setwise
from fastgen.kernels.counting.identity import canonical
from fastgen.spec.arrays import Bytes, Integers, Moves, Records, Text, Words


@kernel
def read_fen(records: Records, text: Text, chess960: bool) -> tuple[int, int]:
    return rules.read_fen(records[0], text, chess960)


@kernel
def write_fen(records: Records, text: Bytes) -> int:
    return rules.write_fen(records[0], text)


@kernel
def legal_moves(records: Records, moves: Moves) -> int:
    return rules.legal_moves(records[0], moves)


@kernel
def play(records: Records, move: int, children: Records) -> None:
    rules.play_or_pass(records[0], move, children[0])


@kernel
def count_children(parents: Records, moves: Moves, sizes: Integers) -> None:
    for index in range(len(parents)):
        sizes[index] = rules.legal_moves(parents[index], moves)


@kernel
def write_children(parents: Records, moves: Moves, children: Records) -> None:
    size = 0
    for parent in parents:
        for index in range(rules.legal_moves(parent, moves)):
            rules.play(parent, moves[index], children[size])
            size += 1


@kernel
def write_canonical(records: Records, rows: Words) -> None:
    for row in range(len(records)):
        for index, word in enumerate(setwise.words_in(canonical(setwise.view_of(records[row])))):
            rows[row, index] = unsigned(word)
