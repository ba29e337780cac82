"""Saying in words why a move is illegal, and what is special about a legal one."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from fastgen.board.base import Board
from fastgen.board.chess_board import ChessBoard
from fastgen.spec.chess import CHESS
from fastgen.spec.game import GameSpec
from fastgen.spec.pieces import Piece, PieceType, Side

_XIANGQI_NAMES = {
    PieceType.PAWN: "soldier",
    PieceType.KNIGHT: "horse",
    PieceType.ROOK: "chariot",
    PieceType.KING: "general",
}
_PALACE_FILES, _PALACE_RANKS, _BANK_RANKS = range(3, 6), 3, 5
Pieces = Mapping[int, Piece]
_CASTLED_FILES = {True: (6, 5), False: (2, 3)}  # of the king and the rook, on the short and on the long wing


@dataclass(frozen=True)
class Attempt:
    """A piece's attempt to go from one square to another."""

    game: GameSpec
    pieces: Mapping[int, Piece]
    origin: int
    target: int

    @property
    def piece(self) -> Piece:
        return self.pieces[self.origin]

    @property
    def name(self) -> str:
        return piece_name(self.game, self.piece)

    def own_rank(self, square: int) -> int:
        """Counted from the piece's own back rank."""
        rank = square // self.game.files
        return rank if self.piece.color else self.game.ranks - 1 - rank

    @property
    def across(self) -> int:
        return abs(self.target % self.game.files - self.origin % self.game.files)

    @property
    def ahead(self) -> int:
        return self.own_rank(self.target) - self.own_rank(self.origin)

    @property
    def shape(self) -> tuple[int, int]:
        return min(self.across, abs(self.ahead)), max(self.across, abs(self.ahead))

    def between(self) -> list[str]:
        """The occupied squares on the way along a line."""
        stride = (self.target - self.origin) // self.shape[1]
        squares = range(self.origin + stride, self.target, stride)
        return [self.game.square_name(square) for square in squares if square in self.pieces]

    def wrong_shape(self) -> str:
        return f"{'an' if self.name[0] in 'ae' else 'a'} {self.name} does not move that way"


def piece_name(game: GameSpec, piece: Piece) -> str:
    names = {} if game is CHESS else _XIANGQI_NAMES
    return names.get(piece.piece_type) or piece.piece_type.name.lower()


def _slider(step: Attempt) -> str | None:
    short, long = step.shape
    kinds = (PieceType.ROOK,) if short == 0 else (PieceType.BISHOP,) if short == long else None
    if kinds is None or step.piece.piece_type not in (*kinds, PieceType.QUEEN):
        return step.wrong_shape()
    return f"the {step.name}'s way is blocked on {blockers[0]}" if (blockers := step.between()) else None


def _pawn(step: Attempt) -> str | None:
    is_capture = step.target in step.pieces
    if (step.across, step.ahead) == (1, 1):
        return None if is_capture else "the pawn has nothing to capture there"
    if step.across or step.ahead not in (1, 2):
        return step.wrong_shape()
    if step.ahead == 2 and step.own_rank(step.origin) != 1:
        return "a pawn advances two squares only from its starting rank"
    if blockers := step.between():
        return f"the pawn's way is blocked on {blockers[0]}"
    return "a pawn cannot capture straight ahead" if is_capture else None


def _leaper(step: Attempt) -> str | None:
    shapes = [(1, 2)] if step.piece.piece_type == PieceType.KNIGHT else [(0, 1), (1, 1)]
    return None if step.shape in shapes else step.wrong_shape()


def _cannon(step: Attempt) -> str | None:
    if step.shape[0]:
        return step.wrong_shape()
    screens = step.between()
    if step.target not in step.pieces:
        return f"the cannon may jump over {screens[0]} only to capture" if screens else None
    has = f"has {len(screens)}: {', '.join(screens)}" if screens else "has none"
    return None if len(screens) == 1 else f"the cannon needs exactly one screen to capture, and {has}"


def _horse(step: Attempt) -> str | None:
    if step.shape != (1, 2):
        return step.wrong_shape()
    if step.across == 2:
        leg = step.origin + (1 if step.target % step.game.files > step.origin % step.game.files else -1)
    else:
        leg = step.origin + (step.game.files if step.target > step.origin else -step.game.files)
    return f"the horse's leg is blocked on {step.game.square_name(leg)}" if leg in step.pieces else None


def _elephant(step: Attempt) -> str | None:
    if step.shape != (2, 2):
        return step.wrong_shape()
    if step.own_rank(step.target) >= _BANK_RANKS:
        return "an elephant cannot cross the river"
    return f"the elephant's eye is blocked on {eye[0]}" if (eye := step.between()) else None


def _courtier(step: Attempt) -> str | None:
    if step.shape != ((0, 1) if step.piece.piece_type == PieceType.GENERAL else (1, 1)):
        return step.wrong_shape()
    is_inside = step.target % step.game.files in _PALACE_FILES and step.own_rank(step.target) < _PALACE_RANKS
    return None if is_inside else f"the {step.name} cannot leave the palace"


def _soldier(step: Attempt) -> str | None:
    if step.shape != (0, 1):
        return step.wrong_shape()
    if step.ahead < 0:
        return "a soldier cannot move backwards"
    is_early = step.across and step.own_rank(step.origin) < _BANK_RANKS
    return "a soldier moves sideways only beyond the river" if is_early else None


Rule = Callable[[Attempt], str | None]
_CHESS_RULES: dict[str, Rule] = {"p": _pawn, "n": _leaper, "k": _leaper}
_XIANGQI_RULES: dict[str, Rule] = {
    "p": _soldier,
    "n": _horse,
    "c": _cannon,
    "b": _elephant,
    "a": _courtier,
    "k": _courtier,
}


def obstacle(step: Attempt) -> str | None:
    """Why the piece cannot make this step to another square, or None if it can."""
    if step.target in step.pieces and step.pieces[step.target].color == step.piece.color:
        own = piece_name(step.game, step.pieces[step.target])
        return f"the mover's own {own} stands on {step.game.square_name(step.target)}"
    return (_CHESS_RULES if step.game is CHESS else _XIANGQI_RULES).get(step.piece.symbol().lower(), _slider)(step)


def _attackers(game: GameSpec, pieces: Pieces, square: int) -> str:
    """The pieces that attack the one on that square."""
    steps = (Attempt(game, pieces, origin, square) for origin in pieces if pieces[origin].color != pieces[square].color)
    return " and ".join(sorted(game.square_name(step.origin) for step in steps if obstacle(step) is None))


def _danger(board: Board, after: Pieces) -> str | None:
    game = board._game
    king = next(square for square, piece in after.items() if piece == (PieceType.KING, board.turn))
    if attackers := _attackers(game, after, king):
        return f"would leave the {game.king} in check from {attackers}"
    other = Attempt(game, after, king, board.king(not board.turn))
    return (
        "would leave the generals facing each other"
        if game is not CHESS and not other.across and not other.between()
        else None
    )


def _moved(pieces: Pieces, origin: int, target: int) -> dict[int, Piece]:
    return {square: piece for square, piece in pieces.items() if square != origin} | {target: pieces[origin]}


def _castling_fault(board: ChessBoard, is_short: bool) -> str | None:
    pieces, king, name = board.piece_map(), board.king(board.turn), CHESS.square_name
    rooks = [rook for rook in board.castling_rights if pieces[rook].color == board.turn and (rook > king) == is_short]
    if not rooks:
        return "castles, but that right has been lost"
    king_target, rook_target = (king - king % CHESS.files + file for file in _CASTLED_FILES[is_short])
    others, ends = {at: piece for at, piece in pieces.items() if at not in (king, rooks[0])}, (king, rooks[0])
    for square in range(min(*ends, king_target, rook_target), max(*ends, king_target, rook_target) + 1):
        if square in others:
            return f"castles, but a piece on {name(square)} is in the way"
    stride = 1 if king_target > king else -1
    for square in range(king, king_target + stride, stride):
        if attackers := _attackers(CHESS, _moved(pieces, king, square), square):
            where = (
                "out of check"
                if square == king
                else "into check"
                if square == king_target
                else f"through check on {name(square)}"
            )
            return f"castles {where}, from {attackers}"
    return _danger(board, others | {king_target: pieces[king], rook_target: pieces[rooks[0]]})


def _is_castling(board: ChessBoard, step: Attempt) -> bool:
    if step.piece.piece_type != PieceType.KING or step.ahead or step.own_rank(step.origin):
        return False
    is_usual_target = step.across > 1 and step.target % CHESS.files in (2, 6)
    return is_usual_target or step.pieces.get(step.target) == (PieceType.ROOK, board.turn)


def _en_passant_victim(board: ChessBoard, step: Attempt) -> int | None:
    """The pawn that the step would take en passant, or None if it is no such attempt."""
    victim = step.origin - step.origin % CHESS.files + step.target % CHESS.files
    is_attempt = step.piece.piece_type == PieceType.PAWN and (step.across, step.ahead) == (1, 1)
    if (
        not is_attempt
        or step.target in step.pieces
        or step.pieces.get(victim) != (PieceType.PAWN, Side(not board.turn))
    ):
        return None
    return victim


def _en_passant_fault(board: ChessBoard, step: Attempt, victim: int) -> str | None:
    if board._position().exact_fen().split()[3] != CHESS.square_name(step.target):
        return f"captures en passant, but the pawn on {CHESS.square_name(victim)} did not just move two squares"
    after = _moved(step.pieces, step.origin, step.target)
    del after[victim]
    return _danger(board, after)


def _promotion_fault(step: Attempt, letter: str) -> str | None:
    if (
        step.game is not CHESS
        or step.piece.piece_type != PieceType.PAWN
        or step.own_rank(step.target) < CHESS.ranks - 1
    ):
        return "is illegal: only a chess pawn on the last rank is promoted" if letter else None
    return None if letter and letter in "qrbn" else "is illegal: the pawn must become a queen, rook, bishop or knight"


def _fault(board: Board, move: str) -> str | None:
    game, pieces = board._game, board.piece_map()
    if isinstance(board, ChessBoard) and re.fullmatch(r"[o0]-[o0](-[o0])?", move):
        return _castling_fault(board, move.count("-") == 1)
    parts = re.fullmatch(r"([a-z]-?\d+)([a-z]-?\d+)([a-z]?)", move)
    if not parts or parts[1] == parts[2]:
        return "is not a move"
    if off_board := [name for name in parts.group(1, 2) if name not in game.squares]:
        return f"is illegal: {off_board[0]} is off the board"
    step = Attempt(game, pieces, game.squares[parts[1]], game.squares[parts[2]])
    if step.origin not in pieces:
        return f"is illegal: {parts[1]} is empty"
    if step.piece.color != board.turn:
        return f"is illegal: the {step.name} on {parts[1]} is the opponent's"
    if isinstance(board, ChessBoard) and not parts[3]:
        if _is_castling(board, step):
            return _castling_fault(board, step.target > step.origin) or "repeats a castling move in another notation"
        if (victim := _en_passant_victim(board, step)) is not None:
            return _en_passant_fault(board, step, victim)
    if fault := obstacle(step):
        return f"is illegal: {fault}"
    return _promotion_fault(step, parts[3]) or _danger(board, _moved(pieces, step.origin, step.target))


def why_extra(board: Board, move: str) -> str:
    """A sentence that begins with the move."""
    if any(legal.uci() == move for legal in board.legal_moves):
        return f"{move} is listed more than once"
    return f"{move} {_fault(board, move) or 'is illegal'}"


def why_missing(board: Board, text: str) -> str:
    """What a generator is likely to have overlooked."""
    game, pieces, move = board._game, board.piece_map(), board.parse_move(text)
    step, remarks = Attempt(game, pieces, move.from_square, move.to_square), []
    if isinstance(board, ChessBoard) and board.is_castling(move):
        return f"{text} is legal: the king castles {'short' if move.to_square > move.from_square else 'long'}"
    if move.to_square in pieces:
        action = f"captures the {piece_name(game, pieces[move.to_square])} on {text[2:4]}"
        action += f" over its screen on {step.between()[0]}" if step.piece.piece_type == PieceType.CANNON else ""
    elif board.is_capture(move):
        action = "captures en passant"
    elif step.piece.piece_type == PieceType.PAWN and (step.across or step.ahead > 1):
        action = "moves sideways, beyond the river" if step.across else "advances two squares"
    else:
        action = f"moves to {text[2:4]}"
    if move.promotion:
        action += f" and becomes a {move.promotion.name.lower()}"
    if board.is_check():
        remarks.append(f"this answers the check from {_attackers(game, pieces, board.king(board.turn))}")
    elif move.from_square in board.pinned(board.turn):
        remarks.append(f"it is pinned, but still shields the {game.king}")
    return "; ".join([f"{text} is legal: the {step.name} {action}", *remarks])
