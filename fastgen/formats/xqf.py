"""XQF, the binary format of XQStudio: a header, then a tree of moves, depth first. Versions past 10 are scrambled."""

import codecs
from collections.abc import Iterator
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from fastgen.formats.translation import PIECES, Translation, TreeBuilder, fen_of, move_word, pgn_of
from fastgen.sources.decoding import CHINESE, encoding_of
from fastgen.sources.guard import Origin
from fastgen.sources.stream import TOO_LARGE, Stream, cut_off, located
from fastgen.spec.errors import CutOffError, GameFileError
from fastgen.spec.pgn import MAX_GAME_BYTES
from fastgen.spec.xiangqi import RANKS, SQUARES, Point

_HEADER_BYTES, _NODE_BYTES, _LENGTH_BYTES = 1024, 4, 4
_LAST_PLAIN, _FIRST_ROTATED, _NEWEST = 10, 12, 18
_VERSION, _MASK, _OR_BYTES, _KEY_BYTES, _SQUARES, _TURN, _RESULT = 2, 3, 8, 12, 16, 50, 51
_ORIGIN_BIAS, _TARGET_BIAS = 24, 32
_STREAM_TEXT = b"[(C) Copyright Mr. Dong Shiwei.]"
_RESULTS = {1: "1-0", 2: "0-1", 3: "1/2-1/2", 4: "1/2-1/2"}
# Offset and room. A length byte comes first.
_TEXTS = {
    "Title": (80, 64),
    "Event": (208, 64),
    "Date": (272, 16),
    "Site": (288, 16),
    "Red": (304, 16),
    "Black": (320, 16),
    "TimeRule": (336, 64),
    "RedTime": (400, 16),
    "BlackTime": (416, 16),
    "Annotator": (464, 16),
    "Author": (480, 16),
}


class _Keys(NamedTuple):
    piece: int = 0
    origin: int = 0
    target: int = 0
    comment: int = 0
    stream: bytes = bytes(len(_STREAM_TEXT))


class _Node(NamedTuple):
    origin: int
    target: int
    has_next: bool
    has_alternative: bool
    comment: bytes


def _keys(header: bytes) -> _Keys:
    if header[_VERSION] <= _LAST_PLAIN:
        return _Keys()
    seeds = header[_KEY_BYTES : _KEY_BYTES + 4]
    piece = (54 * seeds[1] ** 2 + 221) * seeds[1] % 256
    origin = (54 * seeds[2] ** 2 + 221) * piece % 256
    target = (54 * seeds[3] ** 2 + 221) * origin % 256
    masks = [header[_OR_BYTES + index] | seed & header[_MASK] for index, seed in enumerate(seeds)]
    stream = bytes(letter & masks[index % 4] for index, letter in enumerate(_STREAM_TEXT))
    return _Keys(piece, origin, target, (256 * seeds[0] + seeds[1]) % 32000 + 767, stream)


def _text(data: bytes, encoding: str) -> str:
    """A field of fixed size may end in half a character, which is left out."""
    return codecs.getincrementaldecoder(encoding)().decode(data.replace(b"\0", b"")).strip()


def _points(header: bytes, keys: _Keys) -> list[Point | None]:
    turns = keys.piece + 1 if header[_VERSION] >= _FIRST_ROTATED else 0
    squares = [(header[_SQUARES + (piece - turns) % len(PIECES)] - keys.piece) % 256 for piece in range(len(PIECES))]
    return [divmod(square, RANKS) if square < SQUARES else None for square in squares]


def _nodes(data: bytes, keys: _Keys) -> Iterator[_Node]:
    """The whole tree. Raises EOFError if the file ends first, or if a length is impossible."""
    scrambled = np.frombuffer(data, np.uint8, offset=_HEADER_BYTES)
    body = (scrambled - np.resize(np.frombuffer(keys.stream, np.uint8), len(scrambled))).tobytes()
    is_plain, at, unread = data[_VERSION] <= _LAST_PLAIN, 0, 1
    next_flag, alternative_flag = (0xF0, 0x0F) if is_plain else (0x80, 0x40)
    is_bare = False
    while unread:
        is_root = at == 0
        if is_bare:  # version 10 says that a move follows the root, even where none does
            return
        if at + _NODE_BYTES > len(body):
            raise EOFError
        origin, target, flags = body[at : at + 3]
        unread += bool(flags & next_flag) + bool(flags & alternative_flag and at > 0) - 1
        at, length = at + _NODE_BYTES, 0
        if is_plain or flags & 0x20:
            length, at = int.from_bytes(body[at : at + _LENGTH_BYTES], "little") - keys.comment, at + _LENGTH_BYTES
        is_whole = length >= 0 and at + length <= len(body)
        origin, target = (origin - _ORIGIN_BIAS - keys.origin) % 256, (target - _TARGET_BIAS - keys.target) % 256
        yield _Node(
            origin,
            target,
            bool(flags & next_flag),
            bool(flags & alternative_flag),
            body[at : at + length] if is_whole else b"",
        )
        if not is_whole:
            raise EOFError
        is_bare, at = is_plain and is_root and at + length == len(body), at + length


@cache
def _word(origin: int, target: int) -> str:
    return move_word(divmod(origin, RANKS), divmod(target, RANKS), f"{origin:02}to{target:02}")


def _pgn(headers: dict[str, str | None], nodes: list[_Node], comments: list[str]) -> bytes:
    tree = TreeBuilder()
    tree.main.comments[0] = comments[0] if nodes else ""  # the root has no move
    for (origin, target, has_next, has_alternative, _), comment in zip(nodes[1:], comments[1:], strict=False):
        tree.add(_word(origin, target), comment, has_next, has_alternative)
    return pgn_of(headers, tree.main)


def _texts(name: str, fields: list[bytes], encoding: str | None, origin: Origin) -> list[str]:
    """XQStudio writes in the encoding of the user's Windows, which nearly always is GBK or Big5."""
    if encoding is None:
        encoding = "cp950" if encoding_of(b" ".join(fields)) == "cp950" else CHINESE
        if encoding != CHINESE:
            origin.guess(name, encoding)
    try:
        return [_text(field, encoding) if field else "" for field in fields]
    except UnicodeError:
        cause = f"its text is not {encoding}: name the right encoding with --encoding (in Python, encoding=)"
        raise located(GameFileError, name, cause) from None


def translate(stream: Stream, encoding: str | None, origin: Origin) -> Iterator[Translation]:
    data = stream.read(MAX_GAME_BYTES + 1)
    if len(data) > MAX_GAME_BYTES:
        raise located(GameFileError, stream.name, TOO_LARGE)
    if data[_VERSION] > _NEWEST:
        raise located(GameFileError, stream.name, f"XQF version {data[_VERSION]} is unknown: the newest is {_NEWEST}")
    if len(data) < _HEADER_BYTES:
        raise stream.error or cut_off(stream.name)
    keys, nodes, problem = _keys(data), list[_Node](), None
    try:
        nodes.extend(_nodes(data, keys))
    except EOFError:
        problem = CutOffError, "the file is cut off or damaged inside its tree of moves"
    fields = [data[at + 1 : at + 1 + min(data[at], room - 1)] for at, room in _TEXTS.values()]
    texts = _texts(stream.name, fields + [node.comment for node in nodes], encoding, origin)
    fen = fen_of(_points(data, keys), divmod(nodes[1].origin, RANKS) if nodes[1:] else None, data[_TURN] == 1)
    headers = dict(zip(_TEXTS, texts, strict=False)) | {"Result": _RESULTS.get(data[_RESULT]), "FEN": fen}
    end = next((index + 1 for index, node in enumerate(nodes) if not node.has_next), len(nodes))
    whole = partial(_pgn, headers, nodes, comments := texts[len(fields) :])
    yield Translation(_pgn(headers, nodes[:end], comments), None, problem, whole if nodes[end:] else None)
    stream.read()  # any error of the archive around it
