"""Moves, clocks and keys, ply by ply."""

from hashlib import sha256

import pytest

from fastgen.board.position import Position
from fastgen.spec.errors import IllegalMoveError, InvalidMoveError
from tests.support import naive, probes
from tests.support.random_positions import random_positions


def key(position):
    return int(position.records[0]["key"])


def played(moves, fen=None, **options):
    position = Position.from_fen(fen, **options)
    for move in moves.split():
        position = position.after(move)
    return position


def test_a_played_position_equals_its_fen(game):
    for position in random_positions(game, 300):
        for move in position.legal_moves():
            child = position.after(move)
            reread = Position.from_fen(child.fen(), chess960=child.chess960)
            assert probes.identity(child.records[0], reread.records[0]) == (True, True), (position.fen(), move)
            assert probes.identity(child.records[0], position.records[0]) == (False, False)


def test_published_polyglot_keys():
    assert key(played("")) == 0x463B96181691FC9C
    assert key(played("e2e4 d7d5 e4e5 f7f5")) == 0x22A48B5A8E47FF78
    assert key(played("a2a4 b7b5 h2h4 b5b4 c2c4 b4c3 a1a3")) == 0x5C3F9B829B279560


def test_xiangqi_key_follows_its_definition():
    position = played("h2e2", game="xiangqi")
    names = [f"{piece}{'abcdefghi'[file]}{rank}" for (file, rank), piece in naive.read_board(position.fen()).items()]
    expected = 0
    for name in [*names, "black"]:
        expected ^= int(sha256(f"xiangqi {name}".encode()).hexdigest()[:16], 16)
    assert key(position) == expected


def test_identity_counts_en_passant_only_where_it_is_legal():
    pinned, plain = played("d7d5", "7k/3p4/8/K3P2r/8/8/8/8 b"), Position.from_fen("7k/8/8/K2pP2r/8/8/8/8 w - - 9 9")
    assert key(pinned) != key(plain)
    assert probes.identity(pinned.records[0], plain.records[0]) == (True, True)
    legal, plain = played("d7d5", "7k/3p4/8/K3P3/8/8/8/8 b"), Position.from_fen("7k/8/8/K2pP3/8/8/8/8 w")
    assert probes.identity(legal.records[0], plain.records[0]) == (False, False)


def test_clocks_pass_16_bits():
    assert played("e8e7", "4k3/8/8/8/8/8/8/4K3 b - - 65535 65535").fen().endswith(" 65536 65536")
    assert played("d9d8", "3k5/9/9/9/9/9/9/9/9/4K4 b - - 65535 65535").fen().endswith(" 65536 65536")


@pytest.mark.parametrize("chess960", [False, True])
@pytest.mark.parametrize("move", ["e1g1", "e1h1", "E1-G1"])
def test_both_castling_spellings(move, chess960):
    assert played(move, "4k3/8/8/8/8/8/8/4K2R w K", chess960=chess960).fen() == "4k3/8/8/8/8/8/8/5RK1 b - - 1 1"


def test_a_step_of_the_king_is_never_taken_for_castling():
    assert played("f1g1", "4k3/8/8/8/8/8/8/5K1R w H").fen() == "4k3/8/8/8/8/8/8/6KR b - - 1 1"


@pytest.mark.parametrize(
    ("move", "error"), [("e2e5", IllegalMoveError), ("e2e4q", IllegalMoveError), ("Nf9", InvalidMoveError)]
)
def test_bad_moves(move, error):
    with pytest.raises(error, match=move):
        played(move)
