"""Small game files, made here."""

import io
import random

import fastgen
from tests.support.boards import BOARDS, random_plies

XQF_ORDER = "RNBAKABNRCCPPPPPrnbakabnrccppppp"


def read(data, **options):
    return list(fastgen.read_games(io.BytesIO(data.encode() if isinstance(data, str) else data), **options))


def moves_of(game):
    return " ".join(map(str, game.moves))


def summary(game):
    errors = [(type(error), error.line, error.game_number, error.token) for error in game.errors]
    return (
        game.game,
        game.headers,
        moves_of(game),
        game.result,
        game.comments,
        game.nags,
        game.clocks,
        game.evals,
        errors,
    )


def random_game(name, seed, plies=80, board=None, headers=None):
    board = board or BOARDS[name]()
    for _ in random_plies(board, seed, plies):
        pass
    return fastgen.Game(board, headers or {"Round": str(seed)})


def pgn(games, **options):
    fastgen.write_games(text := io.StringIO(), games, **options)
    return text.getvalue()


def piece_points(board):
    """File and rank of each piece in XQF's order, or None."""
    free = {square: piece.symbol() for square, piece in board.piece_map().items()}
    for letter in XQF_ORDER:
        square = next((square for square, symbol in free.items() if symbol == letter), None)
        free.pop(square, None)
        yield None if square is None else (square % 9, square // 9)


def dhtmlxq(game, **fields):
    def digits(point):
        return "99" if point is None else f"{point[0]}{9 - point[1]}"

    squares = [square for move in game.moves for square in (move.from_square, move.to_square)]
    fields = {
        "binit": "".join(map(digits, piece_points(game.board()))),
        "movelist": "".join(digits((square % 9, square // 9)) for square in squares),
        **fields,
    }
    return "\n".join(
        ["[DhtmlXQ]", *(f"[DhtmlXQ_{name}]{value}[/DhtmlXQ_{name}]" for name, value in fields.items()), "[/DhtmlXQ]\n"]
    )


def xqf(game, version, seed=0):
    """The main line with its comments, and an alternative to the first move."""
    rng, header = random.Random(seed), bytearray(1024)
    header[:3], header[51] = b"XQ%c" % version, 2
    header[304:311] = b"\6" + "许银川".encode("gbk")
    piece = origin = target = comment = 0
    stream = bytes(32)
    if version > 10:
        header[3], header[8:16] = rng.randrange(256), rng.randbytes(8)
        piece = (54 * header[13] ** 2 + 221) * header[13] % 256
        origin = (54 * header[14] ** 2 + 221) * piece % 256
        target, comment = (54 * header[15] ** 2 + 221) * origin % 256, (256 * header[12] + header[13]) % 32000 + 767
        text = b"[(C) Copyright Mr. Dong Shiwei.]"
        stream = [text[i] & (header[8 + i % 4] | header[12 + i % 4] & header[3]) for i in range(32)]
    points = list(piece_points(game.board()))
    for index in range(32):
        point = points[(index + piece + 1) % 32 if version >= 12 else index]
        header[16 + index] = ((255 if point is None else 10 * point[0] + point[1]) + piece) % 256
    body, line = bytearray(), [fastgen.Move.null(), *game.moves, *game.moves[:1]]
    for ply, move in enumerate(line):
        note = game.comments.get(ply, "").encode("gbk")
        has_next, has_alternative = ply < len(game.moves), ply == 1
        flags = (
            0xF0 * has_next | 0x0F * has_alternative
            if version <= 10
            else 0x80 * has_next | 0x40 * has_alternative | 0x20 * bool(note) | 7
        )
        start, end = (10 * (square % 9) + square // 9 for square in (move.from_square, move.to_square))
        body += bytes([(start + 24 + origin) % 256, (end + 32 + target) % 256, flags, 0])
        body += (len(note) + comment).to_bytes(4, "little") + note if note or version <= 10 else b""
    return bytes(header) + bytes((byte + stream[index % 32]) % 256 for index, byte in enumerate(body))
