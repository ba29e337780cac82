"""Matching the moves that an engine prints with the legal ones."""

import re

from fastgen.board.position import Position
from fastgen.checking.engine import Engine
from fastgen.counting.job import count
from fastgen.counting.method import Method
from fastgen.spec.chess import CASTLING, CHESS, FLAG_SHIFT
from fastgen.spec.game import GameSpec
from fastgen.spec.xiangqi import XIANGQI

_TWO_CHARIOTS, _EITHER_CHARIOT = "3k5/9/9/9/9/9/9/9/R8/R3K4 w - - 0 1", "a1b1"


def first_rank(engine: Engine, game: GameSpec) -> int:
    """What the engine calls the first rank, less what fastgen does: 1 if its xiangqi ranks are 1 to 10."""
    if game is CHESS:
        return 0
    moves = [move for move, _ in engine.divide(Position.from_fen(game=XIANGQI.name), [], 1, 1).counts]
    if not moves:  # it prints only totals, and this move is legal under either numbering
        root = Position.from_fen(_TWO_CHARIOTS)
        nodes = count(root.after(shifted(_EITHER_CHARIOT, -1)), 2, Method()).nodes
        return int(engine.divide(root, [_EITHER_CHARIOT], 2, nodes).total == nodes)
    ranks = [int(rank) for move in moves for rank in re.findall(r"(?<=[a-i])\d+", move)]
    return int(bool(ranks) and min(ranks) > 0)


def shifted(move: str, ranks: int) -> str:
    return re.sub(r"(?<=[a-z])\d+", lambda rank: str(int(rank[0]) + ranks), move)


def plain(move: str, first: int) -> str:
    """In fastgen's coordinates, if it has any."""
    return shifted(re.sub(r"(?<=\d)[-x=](?=[a-z])", "", move), -first)


def castling_spellings(position: Position) -> dict[str, str]:
    """From each way to write a legal castling to fastgen's."""
    spellings: dict[str, str] = {}
    for move, code in position.legal_moves().items():
        to_rook, to_square = position.game.move_text(code, True), position.game.move_text(code, False)
        if position.game is CHESS and code >> FLAG_SHIFT == CASTLING:
            wing = "o-o" if to_rook[2] > to_rook[0] else "o-o-o"
            spellings |= dict.fromkeys((to_rook, to_square, wing, wing.replace("o", "0")), move)
    return spellings


def meanings(position: Position, counts: list[tuple[str, int]], right: dict[str, int], first: int) -> list[str]:
    """fastgen's text for each line. The count decides where a text fits several moves.

    In Chess960 one can be a castling or a king's step, and some engines print promotions without their letter.
    """
    castlings, texts, found = castling_spellings(position), [plain(move, first) for move, _ in counts], list[str]()
    lines = [(text, nodes) for text, (_, nodes) in zip(texts, counts, strict=True)]
    for text, nodes in lines:
        options = [text, *({castlings.get(text, text)} - set(texts)), *(text + letter for letter in "qrbn")]
        unused = [move for move in options if move in right and move not in found]
        fitting = [move for move in unused if right[move] == nodes]
        unclaimed = [move for move in unused if (text, right[move]) not in lines]
        found.append((fitting or unclaimed or unused or [text])[0])
    return found
