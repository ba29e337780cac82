"""The lines in which engines print a perft. They are given in lower case."""

import re
from dataclasses import dataclass, field

_SQUARE = r"[a-z]\d{1,2}"
_PLAIN_NUMBER = r"-?\d[\d,]*"
_NUMBER = rf"[1-9]\d{{0,2}}(?:[._' \xa0\u202f]\d{{3}})+(?!\d)|{_PLAIN_NUMBER}"  # a locale may group the digits
_MOVE_LINE = re.compile(
    r"(?:info string |(?:move )?\d+ ?[.:)]?\s+|(?:move )?\d+[.:)]|move:?\s+)?"
    rf"[kqrbnpache]?({_SQUARE}[-x]?{_SQUARE}=?[a-z]?|[o0]-[o0](?:-[o0])?|0000)[+#]?"
    rf"(?:\s*(?:[-=]>|[-:=,|(])\s*|\s+)(?:(?:nodes|count)\s*[:=]?\s*)?({_NUMBER})(?: nodes?)?\)?"
)
_INFO_LINE = re.compile(rf"info(?!.* (?:score|pv)\b).* currmove ({_SQUARE}{_SQUARE}[a-z]?)\b.* nodes (\d+)\b.*")
_TOTAL_LINE = re.compile(
    rf"({_PLAIN_NUMBER})|(?:test complete ?: )?({_NUMBER}) nodes\b.*|(?:info string )?"
    r"(?:total(?: nodes)?(?: searched)?|nodes(?: searched)?|(?:perft \d+ )?leaf nodes|perft ?\(? ?\d+\)?(?= *[:=]))"
    rf"\s*[:=]?\s*({_NUMBER})\b.*"
)
_COUNTED = r"nodes?|leaves|positions"
_LOOSE_TOTALS = (
    re.compile(rf"\b(?:{_COUNTED}|count|result)\b(?: [a-z]+)?[\s:=]+({_PLAIN_NUMBER})(?![\d.]| ?ms\b)"),
    re.compile(rf"({_PLAIN_NUMBER}) (?:leaf )?(?:{_COUNTED})\b(?!/| per)"),
)
_DEPTH = re.compile(r"\b(?:(?:depth|ply)[\s:=]*|perft ?\(? ?)(\d+)")
_SEARCH = re.compile(r"(?:no)?bestmove\b|info\b(?! string).* (?:score|pv|currmove|seldepth)\b")
_UNKNOWN_COMMAND = re.compile(r"(?:info string )?(?:unknown|unrecognized|invalid) command.*(?:perft|divide|go\b)")


def _number(text: str) -> int:
    return int(re.sub(r"[^-\d]", "", text))


def move_count(line: str) -> tuple[str, int] | None:
    found = _MOVE_LINE.fullmatch(line) or _INFO_LINE.fullmatch(line)
    return (found[1], _number(found[2])) if found else None


def total(line: str, expected: int) -> int | None:
    """In "nodes 400 123 ms" the space may group digits or end the number. The reading that is `expected` wins."""
    if not (found := _TOTAL_LINE.fullmatch(line)):
        return None
    text = found[1] or found[2] or found[3]
    return expected if expected == _number(text.rpartition(" ")[0] or text) else _number(text)


def loose_total(line: str) -> int | None:
    """Any mention of a number of nodes. In an engine that also prints a `total`, it is a report of progress."""
    return next((_number(found[1]) for shape in _LOOSE_TOTALS if (found := shape.search(line))), None)


@dataclass
class Heard:
    """What an engine has printed since it was asked for a count."""

    depth: int
    nodes: int  # the right total
    counts: list[tuple[str, int]] = field(default_factory=list)
    total: int | None = None
    loose_total: int | None = None
    is_ready: bool = False
    refusal: str = ""  # what it did in place of counting
    other_lines: int = 0

    @property
    def summed(self) -> int:
        return sum(nodes for _, nodes in self.counts)

    def counts_by_move(self, total: int) -> list[tuple[str, int]]:
        """Some engines print the running total after each move."""
        sums = [0, *(nodes for _, nodes in self.counts)]
        if self.summed == total or sums[-1] != total or sums != sorted(sums):
            return self.counts
        return [(move, nodes - before) for (move, nodes), before in zip(self.counts, sums, strict=False)]

    def add(self, line: str) -> None:
        if found := move_count(line):
            return self.counts.append(found)
        self.other_lines += line != "readyok"
        named = _DEPTH.search(line)
        if line == "readyok":
            self.is_ready = True
        elif _SEARCH.match(line):
            self.refusal = "starts a search in place of counting"
        elif _UNKNOWN_COMMAND.match(line):
            self.refusal = "does not know that command"
        elif not named or int(named[1]) == self.depth:  # some count each lesser depth first
            self.total = total(line, self.summed or self.nodes) if self.total is None else self.total
            if self.loose_total is None or loose_total(line) == self.nodes:
                self.loose_total = loose_total(line)
