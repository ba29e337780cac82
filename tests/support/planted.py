"""Move generators as functions for `diff` and `verify`, each with one classic bug."""

import chess

from tests.support import naive


def generator(new_board, moves_of, after):
    def count(board, depth):
        moves = moves_of(board)
        return len(moves) if depth == 1 else sum(count(after(board, move), depth - 1) for move in moves)

    def divide(fen, moves, depth):
        board = new_board(fen)
        for move in moves:
            board = after(board, move)
        return {move: count(after(board, move), depth - 1) if depth > 1 else 1 for move in moves_of(board)}

    return divide


def _is_attacked_by(board, squares, kinds):
    return {board.piece_type_at(each) for square in squares for each in board.attackers(not board.turn, square)} & kinds


def _castlings(board):
    """Those with the right and an empty path, and the squares that the king stands on or crosses."""
    king = board.king(board.turn)
    for rook in chess.SquareSet(board.clean_castling_rights() & board.occupied_co[board.turn]):
        if not chess.between(king, rook) & board.occupied:
            step = 1 if rook > king else -1
            yield chess.Move(king, king + 2 * step), [king, king + step, king + 2 * step]


def _chess_moves(bug, board):
    legal, every = list(board.legal_moves), set(chess.PIECE_TYPES)
    passants = [move for move in board.generate_pseudo_legal_ep() if move not in legal]
    pinned = (
        [move for move in board.pseudo_legal_moves if board.is_pinned(board.turn, move.from_square)]
        if "pinned" in bug
        else []
    )
    extra = {
        "en passant uncovers a rank": lambda: [
            m for m in passants if not board.is_check() and not board.is_pinned(board.turn, m.from_square)
        ],
        "en passant ignores a check": lambda: passants * board.is_check(),
        "castles through an attack": lambda: [
            m for m, path in _castlings(board) if not _is_attacked_by(board, path[::2], every)
        ],
        "castles out of check": lambda: [
            m for m, path in _castlings(board) if not _is_attacked_by(board, path[1:], every)
        ],
        "castles past a pawn": lambda: [
            m for m, path in _castlings(board) if not _is_attacked_by(board, path, every - {chess.PAWN})
        ],
        "takes one of two checkers": lambda: [
            m
            for m in board.pseudo_legal_moves
            if len(board.checkers()) > 1 and m.to_square in board.checkers() and m.from_square != board.king(board.turn)
        ],
        "a pinned pawn promotes": lambda: [move for move in pinned if move.promotion],
    }.get(bug, list)()
    is_missing = {
        "no en passant in check": lambda move: board.is_en_passant(move) and board.is_check(),
        "no pinned en passant": lambda move: board.is_en_passant(move) and move in pinned,
        "no pinned promotion": lambda move: move.promotion and move in pinned,
        "b1 must be safe": lambda move: (
            board.is_queenside_castling(move) and _is_attacked_by(board, [move.to_square - 1], every)
        ),
    }.get(bug, lambda _: False)
    return [move.uci() for move in dict.fromkeys(legal + extra) if not is_missing(move)]


def _chess_after(bug, board, text):
    child, move = board.copy(stack=False), chess.Move.from_uci(text)
    child.push(move)
    if bug == "a promoting capture leaves the right" and move.promotion:
        lost = board.castling_rights & ~child.castling_rights
        child.clean_castling_rights = lambda: child.castling_rights | lost
    return child


CHESS_BUGS = (
    "en passant uncovers a rank",
    "en passant ignores a check",
    "no en passant in check",
    "no pinned en passant",
    "castles through an attack",
    "castles out of check",
    "castles past a pawn",
    "b1 must be safe",
    "takes one of two checkers",
    "a pinned pawn promotes",
    "no pinned promotion",
    "a promoting capture leaves the right",
)


def chess_generator(bug=""):
    return generator(chess.Board, lambda board: _chess_moves(bug, board), lambda *given: _chess_after(bug, *given))


def _point(name):
    return naive.FILE_NAMES.index(name[0]), int(name[1])


def _name(point):
    return f"{naive.FILE_NAMES[point[0]]}{point[1]}"


def _attacks_general(bug, before, board, point, general):
    kind, (x, y) = board[point].lower(), (general[0] - point[0], general[1] - point[1])
    if kind == "n" and bug == "a horse's leg is next to the general":
        return (x, y) in naive.JUMPS and (general[0] - int(x / 2), general[1] - int(y / 2)) not in board
    if kind == "p" and y == 0 and bug == "no soldier checks sideways":
        return False
    screens = {"becomes a screen": "c", "uncovers a horse": "n"}.get(bug) == kind and before.get(general) == board[
        general
    ]
    return general in naive.xiangqi_targets(board, point) and not (
        screens and general not in naive.xiangqi_targets(before, point)
    )


def _xiangqi_moves(bug, state):
    (board, red), moves = state, []
    for origin in naive.pieces_of(board, red):
        is_blind = bug == "an elephant has no eye" and board[origin] in "Bb"
        for target in naive.xiangqi_targets({origin: board[origin]} if is_blind else board, origin):
            if not (0 <= target[0] < 9 and 0 <= target[1] < 10) or target in board and board[target].isupper() == red:
                continue
            after = naive.moved(board, origin, target)
            general = naive.king_of(after, red)
            ahead = [after[point] for point in naive.ray(general, (0, 1 if red else -1), 9, 10) if point in after]
            faces = ahead[:1] in (["k"], ["K"]) and (bug != "uncovers the generals" or target == general)
            near = (point for point in naive.pieces_of(after, not red) if after[point] in "RNCPrncp")
            if not faces and not any(_attacks_general(bug, board, after, point, general) for point in near):
                moves.append(_name(origin) + _name(target))
    return moves


XIANGQI_BUGS = (
    "a horse's leg is next to the general",
    "no soldier checks sideways",
    "becomes a screen",
    "uncovers a horse",
    "uncovers the generals",
    "an elephant has no eye",
)


def xiangqi_generator(bug=""):
    return generator(
        lambda fen: (naive.read_board(fen), fen.split()[1] == "w"),
        lambda state: _xiangqi_moves(bug, state),
        lambda state, move: (naive.moved(state[0], _point(move[:2]), _point(move[2:])), not state[1]),
    )


GENERATORS = {"chess": chess_generator, "xiangqi": xiangqi_generator}
