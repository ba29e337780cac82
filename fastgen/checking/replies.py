"""The lines in which engines print a perft. They are given in lower case."""

import re

_SQUARE = r"[a-z]\d{1,2}"
_PLAIN_NUMBER = r"-?\d[\d,]*"
_NUMBER = rf"[1-9]\d{{0,2}}(?:[._' \xa0\u202f]\d{{3}})+(?!\d)|{_PLAIN_NUMBER}"  # a locale may group the digits
_MOVE_LINE = re.compile(
    r"(?:info string |(?:move )?\d+ ?[.:)]\s*|move:?\s+)?"
    rf"({_SQUARE}[-x]?{_SQUARE}=?[a-z]?|[o0]-[o0](?:-[o0])?|0000)[+#]?"
    rf"(?:\s*[-:=]\s*|\s+)(?:nodes:?\s*)?({_NUMBER})(?: nodes?)?"
)
_TOTAL_LINE = re.compile(
    rf"({_PLAIN_NUMBER})|(?:test complete ?: )?({_NUMBER}) nodes\b.*|(?:info string )?"
    r"(?:total(?: nodes)?(?: searched)?|nodes(?: searched)?|leaf nodes|perft ?\(?\d+\)?(?= *[:=]))"
    rf"\s*[:=]?\s*({_NUMBER})\b.*"
)
_REFUSAL = re.compile(r"(unknown|unrecognized|invalid) command.*(perft|go\b)|bestmove\b|nobestmove\b")


def _number(text: str) -> int:
    return int(re.sub(r"[^-\d]", "", text))


def move_count(line: str) -> tuple[str, int] | None:
    found = _MOVE_LINE.fullmatch(line)
    return (found[1], _number(found[2])) if found else None


def total(line: str, expected: int) -> int | None:
    """In "nodes 400 123 ms" the space may group digits or end the number. The reading that is `expected` wins."""
    if not (found := _TOTAL_LINE.fullmatch(line)):
        return None
    text = found[1] or found[2] or found[3]
    return expected if expected == _number(text.rpartition(" ")[0] or text) else _number(text)


def is_refusal(line: str) -> bool:
    """Whether the engine takes `go perft` for something else."""
    return bool(_REFUSAL.match(line))
