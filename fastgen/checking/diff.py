"""Descending to the first position in which an engine disagrees, however it spells its moves."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from typing import Any

from fastgen.board.boards import board_at
from fastgen.board.position import Position
from fastgen.checking.engine import Engine, position_command
from fastgen.checking.explain import why_extra, why_missing
from fastgen.counting.job import count
from fastgen.counting.method import Method
from fastgen.spec.chess import CASTLING, CHESS, FLAG_SHIFT
from fastgen.spec.game import GameSpec
from fastgen.spec.xiangqi import XIANGQI

_TWO_CHARIOTS, _EITHER_CHARIOT = "3k5/9/9/9/9/9/9/9/R8/R3K4 w - - 0 1", "a1b1"
_LOOK_AT_THE_SEARCH = (
    "So look at its recursion: undoing moves, the hash table, or a shortcut in the last plies (bulk counting)."
)
_LOOK_AT_THE_CONVERSATION = (
    "Most moves are missing, so the fault may be in the conversation and not in the generator: the engine may not have "
    "taken the position, or may print its moves in a way that fastgen cannot read."
)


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
    """An engine's move in fastgen's coordinates, if it has coordinates."""
    return shifted(re.sub(r"(?<=\d)[-x=](?=[a-z])", "", move), -first)


def castling_spellings(position: Position) -> dict[str, str]:
    """A map from each way to write a legal castling to fastgen's way."""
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


@dataclass(frozen=True)
class Difference:
    """Where an engine goes wrong, as `diff` returns it. It prints as the report of `fastgen diff`.

    Attributes:
        fen: The position in which the engine is wrong.
        path: The moves that lead there. These and all below are in fastgen's coordinates.
        missing: The legal moves that the engine lacks.
        extra: The illegal moves that it has.
        reasons: For each of those moves, why it is legal or illegal.
        note: Where to look for the fault. If no move is missing or extra, it says what is wrong instead.
        depth: The depth of the count that differs in this position.
        command: The line that sets up the position in the engine, in the engine's own coordinates.
        chess960: Whether the FEN is Chess960.
        agrees: Always False. It is there to match the command's JSON.
    """

    fen: str
    path: list[str]
    missing: list[str]
    extra: list[str]
    reasons: dict[str, str]
    note: str
    depth: int
    command: str
    chess960: bool
    _text: str = field(repr=False, compare=False)
    agrees = False

    def __str__(self) -> str:
        """As `fastgen diff` prints it."""
        return self._text


def json_of(found: Difference | None) -> dict[str, Any]:
    if found is None:
        return {"agrees": True, "fen": None, "path": [], "missing": [], "extra": []}
    names = "agrees", "fen", "path", "depth", *["chess960"] * found.chess960, "missing", "extra", "reasons", "note"
    return {name: getattr(found, name) for name in (*names, "command")}


@dataclass
class Comparison:
    total: int
    right_total: int
    missing: list[str] = field(default_factory=list)
    extra: list[str] = field(default_factory=list)
    # Each move, its spelling, the engine's count and the right one.
    wrong: list[tuple[str, str, int, int]] = field(default_factory=list)
    has_moves: bool = True  # false if the engine gave only the total
    words: str = ""  # what the engine printed, if its answer has so little to do with the position that this matters

    def agrees(self) -> bool:
        return not (self.missing or self.extra or self.wrong) and self.total == self.right_total


@dataclass(frozen=True)
class _Place:
    """A position, and how the engine gets there: from a FEN as it was written, by moves in its own spelling."""

    start: Position
    spelled: list[str]
    position: Position

    @classmethod
    def at(cls, position: Position) -> "_Place":
        return cls(position, [], position)

    def after(self, move: str, text: str) -> "_Place":
        return _Place(self.start, [*self.spelled, text], self.position.after(move))


class Differ:
    def __init__(self, engine: Engine, threads: int) -> None:
        self._engine, self._method, self._first_rank = engine, Method(threads), cache(partial(first_rank, engine))

    def _spelled(self, place: _Place, move: str) -> str:
        """Engines write a Chess960 castling in several ways, so ask."""
        position, first = place.position, self._first_rank(place.position.game)
        if position.chess960 and move in castling_spellings(position).values():
            counts = self._engine.divide(place.start, place.spelled, 1, 1).counts
            moves = meanings(position, counts, dict.fromkeys(position.legal_moves(), 1), first)
            return counts[moves.index(move)][0] if move in moves else move
        return shifted(move, first)

    def _compare(self, place: _Place, depth: int) -> Comparison:
        first, right = self._first_rank(place.position.game), count(place.position, depth, self._method, divide=True)
        reply = self._engine.divide(place.start, place.spelled, depth, right.nodes)
        if reply.total and not reply.counts:
            if reply.total != right.nodes and self._engine.learn_to_divide():
                return self._compare(place, depth)
            return Comparison(reply.total, right.nodes, has_moves=False)
        lines, extra = {}, []
        moves = meanings(place.position, reply.counts, right.by_move, first)
        for move, (text, nodes) in zip(moves, reply.counts, strict=True):
            if move in right.by_move and move not in lines and (nodes or depth > 1):
                lines[move] = move, text + move[len(text) :] * move.startswith(text), nodes, right.by_move[move]
            elif nodes:  # some engines list the moves that they have found illegal, with a count of 0
                extra.append(move)
        missing = [move for move, nodes in right.by_move.items() if move not in lines and nodes]
        wrong = sorted((line for line in lines.values() if line[2] != line[3]), key=lambda line: line[3])
        is_far_off = 2 * len(missing) > len(right.by_move) and not (lines and place.spelled)
        words = self._engine.last_words() if is_far_off else ""
        return Comparison(reply.total, right.nodes, missing, sorted(extra), wrong, words=words)

    def compare(self, position: Position, depth: int) -> Comparison:
        return self._compare(_Place.at(position), depth)

    def _wrong_child(self, place: _Place, depth: int) -> list[tuple[str, str, int, int]]:
        """For an engine that prints only totals: set up each child, until one has a wrong count."""
        right = count(place.position, depth, self._method, divide=True).by_move
        for move in sorted(right, key=right.__getitem__) if depth > 1 else ():
            text = self._spelled(place, move)
            if (nodes := self._engine.divide(place.start, [*place.spelled, text], depth - 1, right[move]).total) != (
                right[move]
            ):
                return [(move, text, nodes, right[move])]
        return []

    def _descend(self, place: _Place, found: Comparison, depth: int) -> Difference:
        path, notes = list[str](), list[str]()
        while not (found.missing or found.extra):
            if not (wrong := found.wrong if found.has_moves else self._wrong_child(place, depth)):
                notes.append(_note_on_total(place.position, found, depth))
                break
            move, text, theirs, right = wrong[0]
            deeper = self._compare(place.after(move, text), depth - 1) if depth > 1 else None
            if deeper is None or deeper.agrees():
                notes.append(f"The engine counts {theirs} for {move} at depth {depth}, not {right}.")
                notes += ["Started after that move, its perft is right.", _LOOK_AT_THE_SEARCH] * (depth > 1)
                break
            place, found, depth, path = place.after(move, text), deeper, depth - 1, [*path, move]
        is_about_moves = not notes or depth == 1 and not found.has_moves
        if place.spelled and is_about_moves and self.compare(place.position, depth).agrees():
            notes.append("Given this FEN directly, the engine is right. So look at how it plays the moves of the path.")
        notes += [_LOOK_AT_THE_CONVERSATION + found.words] * bool(found.words)
        return self._described(place, found, depth, path, " ".join(notes))

    def _described(self, place: _Place, found: Comparison, depth: int, path: list[str], note: str) -> Difference:
        position, board, first = place.position, board_at(place.position), self._first_rank(place.position.game)
        reasons = {move: why_missing(board, move) for move in found.missing}
        reasons |= {move: why_extra(board, move) for move in found.extra}
        lines = [str(board), "", f"FEN:     {position.written_fen()}", f"Path:    {' '.join(path) or '(none)'}"]
        lines += ["Variant: Chess960"] * position.chess960
        for move, reason in reasons.items():
            kind = "Missing:" if move in found.missing else "Extra:"
            lines.append(f"{kind:9}{reason}" + f" ({shifted(move, first)} in the engine's ranks)" * first)
        lines += [*[note] * bool(note), "", "To see it in the engine:"]
        text = "\n".join([*lines, *self._engine.instructions(place.start, place.spelled, depth)])
        fen, command = position.written_fen(), position_command(place.start, place.spelled)
        return Difference(fen, path, found.missing, found.extra, reasons, note, depth, command, position.chess960, text)

    def run(
        self,
        start: Position,
        opening: Sequence[str],
        deepest: int,
        agreed: Callable[[int, int], None] = lambda *_: None,
    ) -> Difference | None:
        """Compare after the opening, which the engine plays itself. `agreed` gets each depth and its count.

        It takes one depth after another, so that the path is the shortest.
        """
        place = _Place.at(start)
        for move in opening:
            is_null = move not in place.position.legal_moves()  # few engines can play that
            place = _Place.at(place.position.after(move)) if is_null else place.after(move, self._spelled(place, move))
        for depth in range(1, deepest + 1):
            found = self._compare(place, depth)
            if not found.agrees():
                return self._descend(place, found, depth)
            agreed(depth, found.total)
        return None


def _note_on_total(position: Position, found: Comparison, depth: int) -> str:
    if not found.has_moves and depth == 1:
        legal = " ".join(sorted(position.legal_moves())) or "none"
        counted = f"The engine counts {found.total} moves here, not {found.right_total}"
        return f"{counted}, and prints no list of them. Legal moves: {legal}."
    total = f"the engine's total is {found.total}, not {found.right_total}."
    if found.has_moves:
        return f"Each move's count is right, but {total}"
    return f"Started after each move, its perft is right, but {total} {_LOOK_AT_THE_SEARCH}"
