"""Users' text inside PGN.

PGN cannot hold a brace in a comment or a line end in a tag. These are written as HTML writes them, such as &#125;,
so that every reader takes them for text and fastgen gets them back.
"""

import re
from collections.abc import Iterator, Mapping

_CODES = "|".join(map(str, [*range(32), *b"%&[{}"]))
_ESCAPED = re.compile(rf"&#({_CODES});")
_IN_TAG = re.compile(rf"[\0-\x08\n-\x1f]|&(?=#(?:{_CODES});)")
_SPECIAL_IN_TAG = re.compile(r'[\0-\x1f&"\\]')
# At the start of a line, % hides the line from some readers, and a tag passes for the next game.
_IN_COMMENT = re.compile(rf"[{{}}\0-\x08\x0b-\x1f]|&(?=#(?:{_CODES});)|(?<=\n)(?:%|\[(?!%))")


def _escape(match: re.Match[str]) -> str:
    return f"&#{ord(match[0])};"


def unescaped(text: str) -> str:
    return _ESCAPED.sub(lambda match: chr(int(match[1])), text) if "&#" in text else text


def tag_text(name: str, value: str) -> str:
    value = _IN_TAG.sub(_escape, value).replace("\\", "\\\\").replace('"', '\\"')
    return f'[{name} "{value}"]'


def tags_text(headers: Mapping[str, str], separator: str = "\n") -> str:
    if not _SPECIAL_IN_TAG.search("".join(headers.values())):
        return separator.join([f'[{name} "{value}"]' for name, value in headers.items()])
    return separator.join(tag_text(name, value) for name, value in headers.items())


def comment_text(comment: str) -> str:
    return f"{{{_IN_COMMENT.sub(_escape, comment)}}}"


def read_tags(lines: bytes) -> Iterator[tuple[str, str]]:
    """The tags in the scanner's form, which is a line for each name and one for each value."""
    text = lines.decode(errors="replace")
    parts = iter(map(unescaped, text.split("\n")) if "&#" in text else text.split("\n"))
    return zip(parts, parts, strict=False)


def read_headers(lines: bytes) -> dict[str, str]:
    """The scanner's tags as a dict. If a tag is repeated, its last value counts."""
    return dict(read_tags(lines))


def read_comment(token: bytes) -> str:
    text = token[1 : -1 if token.startswith(b"{") else None].decode(errors="replace")
    return unescaped(text.strip().replace("\r\n", "\n").replace("\r", "\n"))
