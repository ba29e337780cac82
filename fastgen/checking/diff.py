"""Descending to the first position in which an engine disagrees."""

from collections.abc import Callable
from dataclasses import dataclass, field

from fastgen.board.position import Position
from fastgen.checking.engine import Engine, position_command
from fastgen.checking.spelling import castling_spellings, first_rank, meanings, shifted
from fastgen.counting.job import count
from fastgen.counting.method import Method
from fastgen.spec.errors import EngineError


@dataclass
class Difference:
    """Moves are in fastgen's coordinates. If none is missing or extra, `note` tells what is wrong."""

    position: Position
    depth: int
    path: list[str]
    command: str  # that sets the position up in the engine
    instructions: list[str]  # all that it takes to see the difference there
    missing: list[str] = field(default_factory=list)
    extra: list[str] = field(default_factory=list)
    note: str = ""


@dataclass
class _Comparison:
    missing: list[str]
    extra: list[str]
    wrong: list[tuple[str, str, int, int]]  # each move, its spelling, the engine's count and the right one
    total: int
    right_total: int

    def agrees(self) -> bool:
        return not (self.missing or self.extra or self.wrong) and self.total == self.right_total


class Differ:
    """It compares from the position after `opening`. The engine gets `start` as it was written, and plays those."""

    def __init__(self, engine: Engine, start: Position, opening: list[str], threads: int) -> None:
        self._engine, self._method, self.first_rank = engine, Method(threads), first_rank(engine, start)
        self._start, self._root, self._opening = start, start, list[str]()
        for move in opening:
            is_null, position = move not in self._root.legal_moves(), self._root.after(move)
            if is_null:  # few engines can play that
                self._start, self._opening = position, []
            else:
                self._opening.append(self._spelled(move))
            self._root = position

    def _spelled(self, move: str) -> str:
        """The next move of the opening. Engines write a Chess960 castling in several ways, so ask."""
        if self._root.chess960 and move in castling_spellings(self._root).values():
            counts = self._engine.divide(self._start, self._opening, 1, 1).counts
            moves = meanings(self._root, counts, dict.fromkeys(self._root.legal_moves(), 1), self.first_rank)
            return counts[moves.index(move)][0] if move in moves else move
        return shifted(move, self.first_rank)

    def _compare(self, start: Position, spelled: list[str], position: Position, depth: int) -> _Comparison:
        right = count(position, depth, self._method, divide=True)
        reply = self._engine.divide(start, spelled, depth, right.nodes)
        if reply.total and not reply.counts:
            fault = f"gave a total of {reply.total}, but no line such as 'e2e4: 20' for each move"
            raise EngineError(f"the engine {fault}{self._engine.last_words()}")
        lines, extra = {}, []
        moves = meanings(position, reply.counts, right.by_move, self.first_rank)
        for move, (text, nodes) in zip(moves, reply.counts, strict=True):
            if move in right.by_move and move not in lines and (nodes or depth > 1):
                lines[move] = move, text, nodes, right.by_move[move]
            elif nodes:  # some engines list the moves that they have found illegal, with a count of 0
                extra.append(move)
        missing = [move for move, nodes in right.by_move.items() if move not in lines and nodes]
        wrong = [line for line in lines.values() if line[2] != line[3]]
        return _Comparison(missing, sorted(extra), sorted(wrong, key=lambda line: line[3]), reply.total, right.nodes)

    def _descend(self, found: _Comparison, depth: int) -> Difference:
        position, path, spelled, note = self._root, list[str](), self._opening, ""
        while not (found.missing or found.extra):
            if not found.wrong:
                note = f"Each move's count is right, but the engine's total is {found.total}, not {found.right_total}."
                break
            move, text, theirs, right = found.wrong[0]
            if depth > 1:
                found = self._compare(self._start, [*spelled, text], position.after(move), depth - 1)
            if depth == 1 or found.agrees():
                note = f"The engine counts {theirs} for {move} at depth {depth}, not {right}." + (depth > 1) * (
                    " Set up after that move, it counts right. So look at what its search keeps or skips:"
                    " undoing moves, the hash table, or a shortcut in the last plies."
                )
                break
            position, depth, path, spelled = position.after(move), depth - 1, [*path, move], [*spelled, text]
        if spelled and not note and self._compare(position, [], position, depth).agrees():
            note = "Given this FEN directly, the engine is right. So look at how it plays the moves of the path."
        command, steps = position_command(self._start, spelled), self._engine.instructions(self._start, spelled, depth)
        return Difference(position, depth, path, command, steps, found.missing, found.extra, note)

    def run(self, deepest: int, agreed: Callable[[int, int], None]) -> Difference | None:
        """One depth after another, so that the path is the shortest. `agreed` gets each depth and its count."""
        for depth in range(1, deepest + 1):
            found = self._compare(self._start, self._opening, self._root, depth)
            if not found.agrees():
                return self._descend(found, depth)
            agreed(depth, found.total)
        return None
