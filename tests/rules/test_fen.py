import random

import pytest

from fastgen import FastgenError, FenError, PositionError
from fastgen.board.position import Position
from fastgen.spec.records import MAX_CLOCK
from tests.support import naive
from tests.support.cases import cases
from tests.support.random_positions import random_positions

KINGS, GENERALS = "4k3/8/8/8/8/8/8/4K3", "3k5/9/9/9/9/9/9/9/9/4K4"


@pytest.mark.parametrize(("name", "case"), cases("fen"))
def test_normal_form(name, case):
    for game in (name, None):
        assert Position.from_fen(case["input"], game=game, chess960=case.get("chess960", False)).fen() == case["fen"]


@pytest.mark.parametrize(("name", "case"), cases("reject"))
def test_refused(name, case):
    for game in (name, None):
        with pytest.raises((FenError, PositionError)):
            Position.from_fen(case["input"], game=game)


@pytest.mark.parametrize(
    ("text", "normal"),
    [
        (f"\ufeff{KINGS} B \u2013 \u2014 3 4\r\n", f"{KINGS} b - - 3 4"),
        (f"{KINGS} w 7 30", f"{KINGS} w - - 7 30"),
        (f"{KINGS} w - - {MAX_CLOCK} 00{MAX_CLOCK}", f"{KINGS} w - - {MAX_CLOCK} {MAX_CLOCK}"),
        ("1111k111/8/8/8/8/8/44/4K3", f"{KINGS} w - - 0 1"),
        ("4k3/8/8/3pP3/8/8/8/4K3 w - D6", "4k3/8/8/3pP3/8/8/8/4K3 w - d6 0 1"),
        ("4k3/8/8/3pP3/8/8/8/4K3 b - d6", "4k3/8/8/3pP3/8/8/8/4K3 b - - 0 1"),
        ("4k3/8/8/3nP3/8/8/8/4K3 w - d6", "4k3/8/8/3nP3/8/8/8/4K3 w - - 0 1"),
        ("4k3/8/3n4/3pP3/8/8/8/4K3 w - d6", "4k3/8/3n4/3pP3/8/8/8/4K3 w - - 0 1"),
        ("4k3/3n4/8/3pP3/8/8/8/4K3 w - d6", "4k3/3n4/8/3pP3/8/8/8/4K3 w - - 0 1"),
        ("4k3/8/8/8/8/8/8/Q3K2R w qQKK", "4k3/8/8/8/8/8/8/Q3K2R w K - 0 1"),
        (f"{GENERALS}[]\u3000b\u3000-\u3000-\u30005\u30006", f"{GENERALS} b - - 5 6"),
    ],
)
def test_as_people_type_it(text, normal):
    assert Position.from_fen(text).fen() == normal


@pytest.mark.parametrize(
    ("text", "error", "cause"),
    [
        ("", FenError, "empty"),
        ("4k3/8/8/8/8/8/4K3", FenError, "chess FEN .* needs 8 ranks.* has 7"),
        ("3k5/9/9/9/9/9/9/9/4K4", FenError, "xiangqi FEN .* needs 10 ranks.* has 9"),
        ("4k3/8/8/7/8/8/8/4K3", FenError, "'7' has fewer than 8"),
        ("4k3/8/8/8/8/8/8/4K4 w", FenError, "'4K4' has more than 8"),
        ("4k3/8/8/3\u265e4/8/8/8/4K3", FenError, "'\u265e' is neither a piece"),
        (f"{KINGS}[Qn] w", FenError, "pieces in hand"),
        (f"{KINGS} white", FenError, "w or b, not 'white'"),
        (f"{KINGS} r", FenError, "w or b, not 'r'"),
        (f"{KINGS} w KX", FenError, "castling field .* 'KX'"),
        ("4k3/8/8/8/8/8/8/4K1RR w HG", FenError, "two rooks"),
        (f"{KINGS} w - e4", FenError, "en passant .* 'e4'"),
        (f"{GENERALS} w KQ", FenError, "castling field must be '-'"),
        (f"{KINGS} w - - 1.5", FenError, "whole number .* '1.5'"),
        (f"{KINGS} w - - 0 {MAX_CLOCK + 1}", FenError, f"at most {MAX_CLOCK}"),
        (f"{KINGS} w - - {2**64}", FenError, f"at most {MAX_CLOCK}"),
        (f"{KINGS} w - - 0 1 moves e2e4", FenError, "'moves' follows"),
        (f"{KINGS} w - - 0 1\0", FenError, "whole number"),
        (f"{KINGS} \ud800", FenError, "side to move"),
        ("8/8/8/8/8/8/8/K6K", PositionError, "Black has no king; White has more than one king"),
        ("8/8/8/3kK3/8/8/8/8", PositionError, "kings touch"),
        ("4k2P/8/8/8/8/8/8/4K3", PositionError, "pawn stands on h8"),
        ("4k3/8/8/8/8/8/4R3/4K3 w", PositionError, "not to move is in check"),
        ("4k4/9/9/9/9/9/9/9/9/4K4", PositionError, "generals face each other"),
        ("3k5/9/9/9/9/9/9/9/9/9", PositionError, "Red has no general"),
        ("3k5/9/9/9/9/9/9/9/3A5/4K4", PositionError, "d1 can never reach"),
        ("3k5/9/9/9/9/9/9/9/NNN6/4K4", PositionError, "too many pieces like the one on c1"),
    ],
)
def test_the_error_names_the_cause(text, error, cause):
    with pytest.raises(error, match=cause):
        Position.from_fen(text)


def test_a_fen_of_the_other_game_is_named_as_such():
    with pytest.raises(FenError, match="looks like a xiangqi FEN"):
        Position.from_fen(GENERALS, game="chess")
    with pytest.raises(FenError, match="looks like a chess FEN"):
        Position.from_fen(KINGS, game="xiangqi")


@pytest.mark.parametrize(
    "text", ["8/" * 10**6, "p" * 10**6, f"{KINGS} w {'K' * 10**5}x"], ids=["ranks", "rank", "rights"]
)
def test_huge_text_gets_a_short_error(text):
    with pytest.raises(FenError) as caught:
        Position.from_fen(text)
    assert len(str(caught.value)) < 400


def test_file_letters_switch_chess960_on():
    assert "e1h1" in Position.from_fen("4k3/8/8/8/8/8/8/4K2R w H").legal_moves()
    assert "e1g1" in Position.from_fen("4k3/8/8/8/8/8/8/4K2R w K").legal_moves()


def test_the_longest_fen_fits():
    fen = f"rrrrkrrr/pppppppp/{'nnnnnnnn/' * 2}{'NNNNNNNN/' * 2}PPPPPPPP/RRRRKRRR w GBgb - {MAX_CLOCK} {MAX_CLOCK}"
    assert Position.from_fen(fen).fen() == fen


def test_round_trip(game):
    for position in random_positions(game, 1500):
        assert Position.from_fen(position.fen(), chess960=position.chess960).fen() == position.fen()


def test_mutated_fens_are_refused_or_give_the_right_moves(game):
    rng, accepted = random.Random(1), 0
    for position in random_positions(game, 1500) * 4:
        marks = list(position.fen())
        for _ in range(rng.randint(1, 2)):
            at = rng.randrange(len(marks))
            marks[at : at + rng.randint(0, 1)] = rng.choice(
                [*"0123456789/ -_[]kKqQrRpPnNcCaAbBhHw\0\xa0\u2013\u5c06", ""]
            )
        try:
            mutant = Position.from_fen("".join(marks), game=game, chess960=position.chess960)
        except FastgenError:
            continue
        accepted += 1
        assert sorted(mutant.legal_moves()) == naive.MOVES[game](mutant.fen()), "".join(marks)
    assert accepted > 200
