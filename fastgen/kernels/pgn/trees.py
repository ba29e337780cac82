"""A game with its variations as one list of items, in the order of its text. `spec/pgn.py` describes the items."""

from typing import Any

from numpy.typing import NDArray

from fastgen.compiler import inline, kernel, signed
from fastgen.kernels import rules
from fastgen.kernels.pgn.lexer import next_token
from fastgen.kernels.pgn.replay import move_of
from fastgen.kernels.pgn.text import byte_of, is_space
from fastgen.spec.arrays import Records, Text
from fastgen.spec.pgn import (
    BAD_WORD,
    CLOSE,
    COMMENT,
    NAG,
    NOTHING,
    NUMBER,
    OPEN,
    RESULT,
    VARIATION,
    WORD,
    Style,
    Tokens,
    Tree,
)
from fastgen.spec.records import NOT_A_MOVE, Record

# A stack has two positions for each line that is open: the one before its last move, and the present one.
BEFORE, NOW = 0, 1


@inline
def start_line(stack: Records, depth: int, position: Record) -> None:
    stack[2 * depth + BEFORE] = position
    stack[2 * depth + NOW] = position


@kernel
def play_in_line(stack: Records, depth: int, move: int) -> None:
    stack[2 * depth + BEFORE] = stack[2 * depth + NOW]
    rules.play_or_pass(stack[2 * depth + BEFORE], move, stack[2 * depth + NOW])


@inline
def _add(items: NDArray[Any], size: int, kind: int, start: int, stop: int, value: int) -> int:
    item = items[size]
    item.kind, item.start, item.stop, item.value = kind, start, stop, value
    return size + 1


@kernel
def _add_variation(text: Text, at: int, stop: int, first_rank: int, style: Style, tree: Tree, size: int) -> int:
    """List a variation from its opening bracket on. After a bad word, the rest of that line is passed over."""
    items, stack, depth, skipped = tree.items, tree.stack, 0, 0
    while at < stop and size + depth + 2 < len(items):
        if is_space(byte_of(text, at)):
            at += 1
            continue
        kind, end, value = next_token(text, stop, 0, at)
        if skipped and (kind != CLOSE or skipped > 1):
            skipped += (kind == OPEN) - (kind == CLOSE)
            items[size - 1].value = end
        elif kind == CLOSE:
            size, depth, skipped = _add(items, size, CLOSE, at, end, 0), depth - 1, 0
            if depth <= 0:
                break
        elif kind == OPEN and 2 * (depth + 1) + NOW < len(stack):
            size, depth = _add(items, size, OPEN, at, end, 0), depth + 1
            start_line(stack, depth, stack[2 * (depth - 1) + BEFORE])
        elif kind == NAG or kind == COMMENT and style.has_comments:
            size = _add(items, size, kind, at, end, value)
        elif kind not in (COMMENT, NUMBER, RESULT, NOTHING):
            move = move_of(stack[2 * depth + NOW], text, at, end, first_rank) if kind == WORD else NOT_A_MOVE
            if move == NOT_A_MOVE:
                size, skipped = _add(items, size, BAD_WORD, at, end, end), 1 + (kind == OPEN)
            else:
                size = _add(items, size, WORD, at, end, move)
                play_in_line(stack, depth, move)
        at = end
    for _ in range(depth):
        size = _add(items, size, CLOSE, at, at, 0)
    return size


@kernel
def list_items(
    text: Text,
    offset: int,
    tokens: Tokens,
    rows: NDArray[Any],
    root: Records,
    first_rank: int,
    style: Style,
    tree: Tree,
) -> int:
    size = ply = played = 0
    start_line(tree.stack, 0, root[0])
    for token in tokens:
        kind, start, stop, value = signed(token.kind), token.start - offset, token.stop - offset, signed(token.value)
        if kind == WORD:
            if ply + 1 >= len(rows):
                break
            value, ply = signed(rows[ply].move), ply + 1
        if kind == VARIATION:
            for row in rows[played:ply]:  # only a variation needs the position
                play_in_line(tree.stack, 0, signed(row.move))
            played = ply
            size = _add_variation(text, start, stop, first_rank, style, tree, size) if style.has_variations else size
        elif (kind != COMMENT or style.has_comments) and size < len(tree.items):
            size = _add(tree.items, size, kind, start, stop, value)
    return size
