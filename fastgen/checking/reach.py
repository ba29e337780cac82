"""Why a piece cannot reach a square, in words. The king's safety is left aside."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from fastgen.spec.chess import CHESS
from fastgen.spec.game import GameSpec
from fastgen.spec.pieces import Piece, PieceType

_XIANGQI_NAMES = {
    PieceType.PAWN: "soldier",
    PieceType.KNIGHT: "horse",
    PieceType.ROOK: "chariot",
    PieceType.KING: "general",
}
_PALACE_FILES, _PALACE_RANKS, _BANK_RANKS = range(3, 6), 3, 5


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
    """None if the piece can go there. The squares differ."""
    if step.target in step.pieces and step.pieces[step.target].color == step.piece.color:
        own = piece_name(step.game, step.pieces[step.target])
        return f"the mover's own {own} stands on {step.game.square_name(step.target)}"
    return (_CHESS_RULES if step.game is CHESS else _XIANGQI_RULES).get(step.piece.symbol().lower(), _slider)(step)
