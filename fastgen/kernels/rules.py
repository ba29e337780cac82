"""The kernels of both games under one set of names, so that a driver is written once.

The type of the first argument picks the game when the caller is compiled.
"""

from collections.abc import Callable
from typing import Any, TypeVar

from fastgen.compiler import by_type, inline, lowest, unsigned
from fastgen.kernels.chess import attacks as chess_attacks
from fastgen.kernels.chess import fen as chess_fen
from fastgen.kernels.chess import keys as chess_keys
from fastgen.kernels.chess import legality as chess_legality
from fastgen.kernels.chess import movegen as chess_movegen
from fastgen.kernels.chess import notation as chess_notation
from fastgen.kernels.chess import notation as chess_quick_notation
from fastgen.kernels.chess import outcome as chess_outcome
from fastgen.kernels.chess import packing as chess_packing
from fastgen.kernels.chess import play as chess_play
from fastgen.kernels.chess import validate as chess_validate
from fastgen.kernels.chess.setwise import capture_forecast as chess_captures
from fastgen.kernels.chess.setwise import forecast as chess_forecast
from fastgen.kernels.chess.setwise import identity as chess_identity
from fastgen.kernels.chess.setwise import movegen as chess_setwise
from fastgen.kernels.chess.setwise import statistics as chess_statistics
from fastgen.kernels.chess.setwise import view as chess_view
from fastgen.kernels.common.placement import piece_of, squares_with
from fastgen.kernels.xiangqi import attacks as xiangqi_attacks
from fastgen.kernels.xiangqi import fen as xiangqi_fen
from fastgen.kernels.xiangqi import keys as xiangqi_keys
from fastgen.kernels.xiangqi import legality as xiangqi_legality
from fastgen.kernels.xiangqi import movegen as xiangqi_movegen
from fastgen.kernels.xiangqi import notation as xiangqi_notation
from fastgen.kernels.xiangqi import outcome as xiangqi_outcome
from fastgen.kernels.xiangqi import packing as xiangqi_packing
from fastgen.kernels.xiangqi import play as xiangqi_play
from fastgen.kernels.xiangqi import validate as xiangqi_validate
from fastgen.kernels.xiangqi.setwise import capture_forecast as xiangqi_captures
from fastgen.kernels.xiangqi.setwise import forecast as xiangqi_forecast
from fastgen.kernels.xiangqi.setwise import identity as xiangqi_identity
from fastgen.kernels.xiangqi.setwise import movegen as xiangqi_setwise
from fastgen.kernels.xiangqi.setwise import statistics as xiangqi_statistics
from fastgen.kernels.xiangqi.setwise import view as xiangqi_view
from fastgen.spec import chess as chess_move
from fastgen.spec import xiangqi as xiangqi_move
from fastgen.spec.arrays import Text
from fastgen.spec.chess import KING
from fastgen.spec.chess import RECORD as CHESS_RECORD
from fastgen.spec.records import LAYERS, NULL_MOVE, Record
from fastgen.spec.xiangqi import GENERAL
from fastgen.spec.xiangqi import RECORD as XIANGQI_RECORD

Result = TypeVar("Result")


def _by_record(chess: Callable[..., Result], xiangqi: Callable[..., Result]) -> Callable[..., Result]:
    return by_type({CHESS_RECORD: chess, XIANGQI_RECORD: xiangqi})


def _by_view(chess: Callable[..., Result], xiangqi: Callable[..., Result]) -> Callable[..., Result]:
    return by_type({chess_view.View: chess, xiangqi_view.View: xiangqi})


# Scalar: one position record.
position_faults = _by_record(chess_validate.position_faults, xiangqi_validate.position_faults)
read_fen_unkeyed = _by_record(chess_fen.read_fen_unkeyed, xiangqi_fen.read_fen_unkeyed)
full_key = _by_record(chess_keys.full_key, xiangqi_keys.full_key)
pack_rights = _by_record(chess_packing.pack_rights, xiangqi_packing.pack_rights)
unpack_rights = _by_record(chess_packing.unpack_rights, xiangqi_packing.unpack_rights)
legal_rights = _by_record(chess_packing.legal_rights, xiangqi_packing.legal_rights)
is_sound_row = _by_record(chess_packing.is_sound_row, xiangqi_packing.is_sound_row)
write_fen = _by_record(chess_fen.write_fen, xiangqi_fen.write_fen)
legal_moves = _by_record(chess_movegen.legal_moves, xiangqi_movegen.legal_moves)
some_moves = _by_record(chess_movegen.some_moves, xiangqi_movegen.some_moves)
is_legal = _by_record(chess_legality.is_legal, xiangqi_legality.is_legal)
play = _by_record(chess_play.play, xiangqi_play.play)
pass_turn = _by_record(chess_play.pass_turn, xiangqi_play.pass_turn)
key_after = _by_record(chess_play.key_after, xiangqi_play.key_after)
effect_of = _by_record(chess_play.effect_of, xiangqi_play.effect_of)
is_capture = _by_record(chess_play.is_capture, xiangqi_play.is_capture)
read_move = _by_record(chess_notation.read_move, xiangqi_notation.read_move)
quick_move = _by_record(chess_quick_notation.quick_move, xiangqi_notation.quick_move)
lacks_material = _by_record(chess_outcome.lacks_material, xiangqi_outcome.lacks_material)
judge_repetition = _by_record(chess_outcome.judge_repetition, xiangqi_outcome.judge_repetition)
as_mask: Callable[..., Any] = _by_record(chess_attacks.as_mask, xiangqi_attacks.as_mask)
occupied_by: Callable[..., Any] = _by_record(chess_attacks.occupied_by, xiangqi_attacks.occupied_by)
attackers_among: Callable[..., Any] = _by_record(chess_attacks.attackers_among, xiangqi_attacks.attackers_among)
checkers_among: Callable[..., Any] = _by_record(chess_attacks.attackers_among, xiangqi_attacks.checkers_among)
attacks_from: Callable[..., Any] = _by_record(chess_attacks.attacks_from, xiangqi_attacks.attacks_from)
attackers_of: Callable[..., Any] = _by_record(chess_attacks.attackers_of, xiangqi_attacks.attackers_of)
pinned: Callable[..., Any] = _by_record(chess_attacks.pinned, xiangqi_attacks.pinned)
checkers: Callable[..., Any] = _by_record(chess_attacks.checkers, xiangqi_attacks.checkers)
identity_key = _by_record(chess_keys.identity_key, xiangqi_keys.identity_key)
same_position = _by_record(chess_keys.same_position, xiangqi_keys.same_position)
view_of: Callable[..., Any] = _by_record(chess_view.view_of, xiangqi_view.view_of)
MAX_MOVES = max(chess_move.MAX_MOVES, xiangqi_move.MAX_MOVES)

# Set-wise: a view in each lane, or just one.
count_moves = _by_view(chess_setwise.count_moves, xiangqi_setwise.count_moves)
list_groups = _by_view(chess_setwise.list_groups, xiangqi_setwise.list_groups)
child_view: Callable[..., Any] = _by_view(chess_view.child_view, xiangqi_view.child_view)
forecast_of: Callable[..., Any] = _by_view(chess_forecast.forecast_of, xiangqi_forecast.forecast_of)
foresee: Callable[..., Any] = _by_view(chess_forecast.foresee, xiangqi_forecast.foresee)
capture_forecast: Callable[..., Any] = _by_view(chess_captures.capture_forecast, xiangqi_captures.capture_forecast)
passed: Callable[..., Any] = _by_view(chess_view.passed, xiangqi_view.passed)
words_in: Callable[..., Any] = _by_view(chess_identity.words_in, xiangqi_identity.words_in)
settled: Callable[..., Any] = _by_view(chess_identity.settled, xiangqi_identity.settled)
mirrored: Callable[..., Any] = _by_view(chess_identity.mirrored, xiangqi_identity.mirrored)
check_posts: Callable[..., Any] = _by_view(chess_statistics.check_posts, xiangqi_statistics.check_posts)
suspects: Callable[..., Any] = _by_view(chess_statistics.suspects, xiangqi_statistics.suspects)
count_kinds: Callable[..., Any] = _by_view(chess_statistics.count_kinds, xiangqi_statistics.count_kinds)
arrival: Callable[..., Any] = _by_view(chess_statistics.arrival, xiangqi_statistics.arrival)
checkers_and_mates: Callable[..., Any] = _by_view(
    chess_statistics.checkers_and_mates, xiangqi_statistics.checkers_and_mates
)
MAX_GROUPS = max(chess_setwise.MAX_GROUPS, xiangqi_setwise.MAX_GROUPS)
MAX_GROUPS_OF_ONE = max(chess_setwise.MAX_GROUPS_OF_ONE, xiangqi_setwise.MAX_GROUPS)


@inline
def is_xiangqi(position: Record) -> bool:
    """A constant to the optimiser, though both branches of an `if` on it must be well typed."""
    return len(position.layers) > LAYERS


@inline
def read_fen(position: Record, text: Text, chess960: bool) -> tuple[int, int]:
    fault, at = read_fen_unkeyed(position, text, chess960)
    if not fault:
        position.key = unsigned(full_key(position))
    return fault, at


@inline
def king_of(position: Record, side: int) -> int:
    return lowest(squares_with(position.layers, piece_of(GENERAL if is_xiangqi(position) else KING, side)))


@inline
def play_or_pass(position: Record, move: int, child: Record) -> None:
    if move == NULL_MOVE:
        pass_turn(position, child)
    else:
        play(position, move, child)
