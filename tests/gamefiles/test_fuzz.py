"""Seeded damage to every format. `test_targets.py` runs this again with bounds checks on."""

import bz2
import gzip
import io
import random
from contextlib import suppress

import numpy as np
import pytest

from fastgen import Game, GameFileError
from fastgen.board.boards import board_at
from fastgen.compiler import kernel
from fastgen.games.pgn_text import batch_text, styles_for
from fastgen.games.reading import each_batch
from fastgen.games.selection import Selection
from fastgen.kernels import rules
from fastgen.sources.inputs import inputs_of
from tests.gamefiles.test_as_saved import DPXQ, MOVES, START, TAG
from tests.gamefiles.test_sources import AWKWARD, zipped
from tests.gamefiles.test_variations import TEXT
from tests.gamefiles.test_xiangqi_formats import WXF
from tests.support.fuzzing import ROUNDS, damaged
from tests.support.games import cbf, cbl, cbr, dhtmlxq, pgn, random_game, random_tree, read, summary, tree_of, xqf
from tests.support.random_positions import random_positions

PIECES = [
    *(bytes([byte]) for byte in b'{}()[]";%$\\\n\r .-*019\0\xff\xe2'),
    b"[%clk ",
    b"[%eval #",
    b'\n[Event "',
    b'[FEN "',
    "平½".encode(),
]


def original(name):
    chess, xiangqi = (
        random_game("chess", 0, 30),
        random_game("xiangqi", 0, 20, board_at(random_positions("xiangqi", 1)[0])),
    )
    chess.comments = xiangqi.comments = {0: "[%eval -1.5] [%clk 0:01:02]"}
    xiangqi.variations = {1: [random_tree(xiangqi.board(), random.Random(1), depth=1)]}
    return {
        "chess": lambda: (pgn(chess) + AWKWARD).encode(),
        "variations": lambda: TEXT.replace("{a}", "{(e5) +M3/9 d=1, wv=0.25}").encode(),
        "san": lambda: f"{TAG}1. Che3 Hg8 (1... Rii9) 2. Hg3 Rh10 3. i1h1 Pc6 4. Cxe7+ *".encode(),
        "cbr": lambda: cbr(xiangqi),
        "cbl": lambda: (lambda data: data[:40] + data[101_952:])(cbl([xiangqi] * 2)),
        "cbf": lambda: cbf(xiangqi).encode(),
        "dpxq": DPXQ.encode,
        "lines": f"{START} moves {MOVES}\nstartpos moves e4".encode,
        "chinese": lambda: pgn(xiangqi, notation="chinese").encode("gbk"),
        "wxf": lambda: (WXF + pgn(xiangqi, notation="wxf")).encode(),
        "dhtmlxq": lambda: dhtmlxq(xiangqi, comment1="a").encode(),
        "xqf10": lambda: xqf(xiangqi, 10),
        "xqf18": lambda: xqf(xiangqi, 18),
        "gzip": lambda: gzip.compress(pgn(chess).encode(), mtime=0),
        "bz2": lambda: bz2.compress(b"1. e4 *\n") * 2,
        "zip": lambda: zipped({"a.pgn": "1. e4 *", "b.pgn": "1. d4 *"}),
    }[name]()


@pytest.mark.parametrize(
    "name",
    [
        "chess",
        "chinese",
        "wxf",
        "dhtmlxq",
        "xqf10",
        "xqf18",
        "gzip",
        "bz2",
        "zip",
        "variations",
        "san",
        "cbr",
        "cbl",
        "cbf",
        "dpxq",
        "lines",
    ],
)
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_damage_gives_legal_games_or_fastgens_errors(name):
    rng, data, games = random.Random(name), original(name), 0
    for _ in range(ROUNDS):
        given = damaged(data, rng, PIECES)
        with suppress(GameFileError):
            for game in read(given):
                fast = game.final_board()
                assert summary(game)[0] == fast.game
                assert game.final_board() == fast  # now each move is checked
                tree_of(game)
                games += 1
        with suppress(GameFileError):
            for batch in each_batch(inputs_of(io.BytesIO(given)), Selection({}), lambda batch: batch):
                parts = list(batch_text(batch, styles_for("chinese", True, True)[batch.spec.name]))
                if len(parts) == 1:
                    assert parts[0].decode() == pgn(list(Game._of_batch(batch)), notation="chinese")
    assert games > 0


@kernel
def quick_move(records, text):
    return rules.quick_move(records[0], text, 0, len(text))


def test_the_quick_reader_of_moves_agrees_with_the_full_one(game):
    rng, agreed = random.Random(0), 0
    for position in random_positions(game, 300):
        board = board_at(position)
        for move in board.legal_moves:
            text = board.san(move) if game == "chess" else move.uci()
            at = rng.randrange(len(text))
            for each in (
                text,
                text[:at] + rng.choice("abcdefghx1245678NBRQKO+-") + text[at + rng.randrange(2) :],
                text[:at] + text[at + 1 :],
            ):
                if code := quick_move(position.records, np.frombuffer(each.encode(), np.uint8)):
                    assert board.parse_move(each).code == code, (board, each)
                    agreed += 1
    assert agreed > 3000
