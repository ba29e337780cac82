"""Slow, obvious move generators: try every move on a dict of pieces, and see if the king can be taken.

They share nothing with fastgen. A board maps (file, rank) to a FEN letter.
"""

STRAIGHT = [(0, 1), (0, -1), (1, 0), (-1, 0)]
DIAGONAL = [(1, 1), (1, -1), (-1, 1), (-1, -1)]
JUMPS = [(1, 2), (-1, 2), (1, -2), (-1, -2), (2, 1), (-2, 1), (2, -1), (-2, -1)]
FILE_NAMES = "abcdefghi"


def read_board(fen):
    board = {}
    for rank, row in enumerate(reversed(fen.split()[0].split("/"))):
        cells = "".join("." * int(mark) if mark.isdigit() else mark for mark in row)
        board.update({(file, rank): piece for file, piece in enumerate(cells) if piece != "."})
    return board


def ray(point, step, files, ranks):
    x, y = point[0] + step[0], point[1] + step[1]
    while 0 <= x < files and 0 <= y < ranks:
        yield x, y
        x, y = x + step[0], y + step[1]


def moved(board, origin, target):
    return {**{point: piece for point, piece in board.items() if point != origin}, target: board[origin]}


def pieces_of(board, white):
    return [point for point, piece in board.items() if piece.isupper() == white]


def king_of(board, white):
    return next(point for point, piece in board.items() if piece == "kK"[white])


def chess_attacks(board, point):
    kind, forward = board[point].lower(), 1 if board[point].isupper() else -1
    steps = {"p": [(1, forward), (-1, forward)], "n": JUMPS, "b": DIAGONAL, "r": STRAIGHT}.get(
        kind, STRAIGHT + DIAGONAL
    )
    for step in steps:
        for target in ray(point, step, 8, 8):
            yield target
            if kind in "pnk" or target in board:
                break


def chess_is_attacked(board, point, by_white):
    return any(point in chess_attacks(board, attacker) for attacker in pieces_of(board, by_white))


def chess_name(point):
    return f"{FILE_NAMES[point[0]]}{point[1] + 1}"


def chess_tries(board, white, passant):
    """Every move but castling, with the board after it."""
    forward = 1 if white else -1
    for origin in pieces_of(board, white):
        targets = [point for point in chess_attacks(board, origin) if point not in pieces_of(board, white)]
        if board[origin].lower() == "p":
            targets = [point for point in targets if point in board or chess_name(point) == passant]
            for point in list(ray(origin, (0, forward), 8, 8))[: 2 if origin[1] == (1 if white else 6) else 1]:
                if point in board:
                    break
                targets.append(point)
        for target in targets:
            after, is_pawn = moved(board, origin, target), board[origin].lower() == "p"
            if is_pawn and target[0] != origin[0] and target not in board:
                del after[target[0], origin[1]]
            for promotion in "qrbn" if is_pawn and target[1] in (0, 7) else [""]:
                yield chess_name(origin) + chess_name(target) + promotion, after


def chess_castlings(board, white, rights):
    king = king_of(board, white)
    for letter in (letter.lower() for letter in rights if letter.isalpha() and letter.isupper() == white):
        rooks = sorted(point for point in pieces_of(board, white) if board[point] in "Rr" and point[1] == king[1])
        rook = {"k": rooks[-1], "q": rooks[0]}.get(letter) or (FILE_NAMES.index(letter), king[1])
        king_file, rook_file = (6, 5) if rook > king else (2, 3)
        king_path = [(file, king[1]) for file in range(min(king[0], king_file), max(king[0], king_file) + 1)]
        rook_path = [(file, king[1]) for file in range(min(rook[0], rook_file), max(rook[0], rook_file) + 1)]
        others = {point: piece for point, piece in board.items() if point not in (king, rook)}
        is_blocked = any(point in others for point in king_path + rook_path)
        if not is_blocked and not any(chess_is_attacked(board, point, not white) for point in king_path):
            after = {**others, (king_file, king[1]): board[king], (rook_file, king[1]): board[rook]}
            yield chess_name(king) + chess_name(rook), after


def chess_moves(fen):
    """For a normal FEN. Castling is written as the king taking its rook."""
    board, (side, rights, passant) = read_board(fen), fen.split()[1:4]
    white = side == "w"
    tries = [*chess_tries(board, white, passant), *chess_castlings(board, white, rights)]
    return sorted(move for move, after in tries if not chess_is_attacked(after, king_of(after, white), not white))


def xiangqi_targets(board, point):
    kind, red, (x, y) = board[point].lower(), board[point].isupper(), point

    def at_home(target):
        return (target[1] < 5) == red

    def in_palace(target):
        return 3 <= target[0] <= 5 and target[1] in ((0, 1, 2) if red else (7, 8, 9))

    if kind in "rc":
        for step in STRAIGHT:
            screens = 0
            for target in ray(point, step, 9, 10):
                if screens == (kind == "c" and target in board):
                    yield target
                screens += target in board
    elif kind == "n":
        yield from ((x + dx, y + dy) for dx, dy in JUMPS if (x + int(dx / 2), y + int(dy / 2)) not in board)
    elif kind == "b":
        yield from filter(at_home, [(x + 2 * dx, y + 2 * dy) for dx, dy in DIAGONAL if (x + dx, y + dy) not in board])
    elif kind in "ka":
        yield from filter(in_palace, [(x + dx, y + dy) for dx, dy in (STRAIGHT if kind == "k" else DIAGONAL)])
    else:
        yield x, y + (1 if red else -1)
        yield from [] if at_home(point) else [(x - 1, y), (x + 1, y)]


def xiangqi_is_exposed(board, red):
    general = king_of(board, red)
    ahead = [board[point] for point in ray(general, (0, 1 if red else -1), 9, 10) if point in board]
    is_facing = ahead[:1] in (["k"], ["K"])
    return is_facing or any(general in xiangqi_targets(board, point) for point in pieces_of(board, not red))


def xiangqi_moves(fen):
    board, red = read_board(fen), fen.split()[1] == "w"
    own = pieces_of(board, red)
    return sorted(
        f"{FILE_NAMES[origin[0]]}{origin[1]}{FILE_NAMES[target[0]]}{target[1]}"
        for origin in own
        for target in xiangqi_targets(board, origin)
        if 0 <= target[0] < 9 and 0 <= target[1] < 10 and target not in own
        if not xiangqi_is_exposed(moved(board, origin, target), red)
    )


MOVES = {"chess": chess_moves, "xiangqi": xiangqi_moves}
