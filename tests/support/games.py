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


def random_tree(board, rng, nags=True, depth=0):
    """Alternatives to one move are siblings, and only the main line has a comment before its first move."""
    start = board.copy(stack=False)
    game = fastgen.Game(
        random_game(board.game, rng.random(), rng.randint(1, 9) if depth else 12, start.copy()).final_board()
    )
    game.comments = {ply: f"note {depth} {ply}" for ply in range(depth > 0, len(game.moves) + 1) if rng.random() < 0.3}
    game.nags = {ply: [rng.randrange(200)] for ply in range(1, len(game.moves) + 1) if nags and rng.random() < 0.2}
    for ply, move in enumerate(game.moves, start=1):
        if depth < 3 and rng.random() < 0.4 / (depth + 1) and (ply > 1 or not depth):
            game.variations[ply] = [random_tree(start, rng, nags, depth + 1) for _ in range(rng.randint(1, 3))]
        start.push(move)
    return game


def tree_of(game):
    variations = [(ply, list(map(tree_of, lines))) for ply, lines in sorted(game.variations.items())]
    return game.board().fen(), moves_of(game), game.comments, game.nags, variations


def entries(game, has_sibling=False):
    """Depth first, as in XQF and CCBridge: each move, its comment, and whether a next move and an alternative come."""
    for ply, move in enumerate(game.moves, start=1):
        yield (
            move,
            game.comments.get(ply, ""),
            ply < len(game.moves),
            ply in game.variations or has_sibling and ply == 1,
        )
    for _, lines in sorted(game.variations.items(), reverse=True):
        for line in lines:
            yield from entries(line, line is not lines[-1])


def digits(square):
    return f"{square % 9}{9 - square // 9}"


def dhtmlxq(game, **extra):
    points = piece_points(game.board())
    fields = {"binit": "".join(digits(9 * point[1] + point[0]) if point else "99" for point in points)}
    lines = [(game, 0, "movelist")]
    for number, (line, before, name) in enumerate(lines):
        fields[name] = "".join(digits(move.from_square) + digits(move.to_square) for move in line.moves)
        fields |= {f"comment{f'{number}_' * bool(number)}{before + ply}": text for ply, text in line.comments.items()}
        for ply, variations in line.variations.items():
            for each in variations:
                lines.append((each, before + ply - 1, f"move_{number}_{before + ply}_{len(lines)}"))
    fields |= extra
    return "\n".join(
        ["[DhtmlXQ]", *(f"[DhtmlXQ_{name}]{value}[/DhtmlXQ_{name}]" for name, value in fields.items()), "[/DhtmlXQ]\n"]
    )


def xqf(game, version, seed=0):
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
    body, root = bytearray(), (fastgen.Move.null(), game.comments.get(0, ""), bool(game.moves), False)
    for move, text, has_next, has_alternative in (root, *entries(game)):
        note = text.encode("gbk")
        flags = (
            0xF0 * has_next | 0x0F * has_alternative
            if version <= 10
            else 0x80 * has_next | 0x40 * has_alternative | 0x20 * bool(note) | 7
        )
        start, end = (10 * (square % 9) + square // 9 for square in (move.from_square, move.to_square))
        body += bytes([(start + 24 + origin) % 256, (end + 32 + target) % 256, flags, 0])
        body += (len(note) + comment).to_bytes(4, "little") + note if note or version <= 10 else b""
    return bytes(header) + bytes((byte + stream[index % 32]) % 256 for index, byte in enumerate(body))


def cbr(game):
    header = bytearray(2214)
    header[:20], header[2076], header[2112] = b"CCBridge Record\0\0\0\0\2", 2, 2 - game.board().turn
    header[1076:1088] = "许银川\0ab".encode("utf-16-le")
    for square, piece in game.board().piece_map().items():
        header[2120 + 9 * (9 - square // 9) + square % 9] = (
            0x21 - 0x10 * piece.color + "rnbakcp".index(str(piece).lower())
        )
    root = fastgen.Move.null(), game.comments.get(0, ""), bool(game.moves), False
    for move, text, has_next, has_alternative in (root, *entries(game)):
        squares = (9 * (9 - square // 9) + square % 9 for square in (move.from_square, move.to_square))
        header += bytes([(not has_next) | 2 * has_alternative | 4 * bool(text), 0, *squares])
        header += (2 * len(text)).to_bytes(4, "little") + text.encode("utf-16-le") if text else b""
    return bytes(header)


def cbl(games):
    records = (record + bytes(-len(record) % 4096) for record in map(cbr, games))
    return b"CCBridgeLibrary\0\3".ljust(101_952, b"\0") + b"".join(records)


def cbf(game):
    moves = [f'<Move value="00-00">{game.comments.get(0, "")}</Move>']
    for move, text, has_next, has_alternative in entries(game):
        flags = ' end="1"' * (not has_next) + ' var="1"' * has_alternative
        moves.append(
            f'<Move value="{digits(move.from_square)}-{digits(move.to_square)}"{flags}><![CDATA[{text}]]></Move>'
        )
    head = f"<Head><Red>许银川</Red><RecordResult>2</RecordResult><FEN>{game.board().fen()}</FEN></Head>"
    record = f"<ChineseChessRecord>{head}<MoveList>{''.join(moves)}</MoveList></ChineseChessRecord>"
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{record}'


def use_blocks_of(size, monkeypatch):
    """Have inputs cut into blocks of this many bytes, each of which goes to another thread."""
    monkeypatch.setattr("fastgen.games.pipeline.BLOCK_BYTES", size)
    monkeypatch.setattr("fastgen.games.pipeline.SMALL_BYTES", 0)
