import dataclasses
import multiprocessing
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import fastgen
from fastgen.board.position import Position
from fastgen.counting.local import nodes_by_unit, scalar_space
from fastgen.counting.method import Method
from fastgen.counting.units import MOST_UNITS, WorkUnits
from fastgen.runtime.parts.counting import SCALAR_WALK
from fastgen.spec.counting import Claims
from fastgen.spec.limits import MAX_DEPTH
from tests.support import processes
from tests.support.counting import nodes_of

START_COUNTS = {"chess": [1, 20, 400, 8902, 197281, 4865609], "xiangqi": [1, 44, 1920, 79666, 3290240, 133312995]}
ONE_MOVE_EACH = "2b5/kpPp4/1p1P4/1P6/6p1/4p1P1/4PpPK/5B2 w"
MATED = {"chess": "7k/6Q1/6K1/8/8/8/8/8 b", "xiangqi": "R2k5/R8/9/9/9/9/9/9/9/4K4 b"}


@pytest.mark.parametrize("threads", [None, 1, 3, 64])
def test_start_positions(game, threads):
    counts = [fastgen.perft(None, depth, game=game, threads=threads, hash_mb=0) for depth in range(6)]
    assert counts == START_COUNTS[game]
    assert {type(count) for count in counts} == {int}


@pytest.mark.parametrize("depth", [1, 2, 3, 6])
def test_divide_gives_the_count_after_each_move(game, depth):
    fen = {"chess": "r3k3/1P6/8/3pP3/8/8/8/4K2R w Kq d6", "xiangqi": "3k5/4a4/9/9/2p6/6N2/9/4C4/9/4K4 b"}[game]
    root, counts = Position.from_fen(fen), fastgen.divide(fen, depth)
    assert counts == {move: nodes_of(root.after(move), depth - 1) for move in root.legal_moves()}
    assert list(counts) == sorted(counts)
    assert sum(counts.values()) == fastgen.perft(fen, depth)


def test_divide_keeps_moves_whose_count_is_zero():
    assert fastgen.divide("7k/8/6K1/8/8/8/8/R7 w", 2)["a1a8"] == 0
    assert fastgen.divide("7k/8/6K1/8/8/8/8/R7 w", 7)["a1a8"] == 0


def test_games_that_are_over(game):
    assert [fastgen.perft(MATED[game], depth) for depth in (0, 1, 2, 9, MAX_DEPTH)] == [1, 0, 0, 0, 0]
    assert fastgen.divide(MATED[game], 3) == fastgen.divide(None, 0, game=game) == {}


@pytest.mark.parametrize("bulk", [True, False])
def test_the_greatest_depth_in_one_unit(bulk):
    units = WorkUnits.whole(Position.from_fen(ONE_MOVE_EACH), MAX_DEPTH)
    assert nodes_by_unit(units, Method(bulk=bulk)).tolist() == [1]


def test_rights_that_fit_only_chess960_mean_what_they_say():
    fen = "1r2k1r1/pppppppp/8/8/8/8/PPPPPPPP/1R2K1R1 w KQkq - 0 1"
    assert fastgen.perft(fen, 3) == 15131
    board = fastgen.ChessBoard(fen, chess960=True)
    assert fastgen.ChessBoard(board.fen()) == board


@pytest.mark.parametrize("function", [fastgen.perft, fastgen.divide])
@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        *(({"depth": depth}, "depth must be .* 0 to 128") for depth in (-1, 129, 2**64, 2.0, "3", None, True)),
        ({"depth": -(10**5000)}, "depth must be"),
        *(({"threads": threads}, "threads must be") for threads in (0, -1, 1.5, 10**6)),
        *(({"fen_or_board": fen}, "must be a str") for fen in (b"8/8", 3, ["x"])),
        *(({"game": game}, "game must be") for game in ("shogi", "", 1)),
        *(({"hash_mb": size}, "hash size") for size in (-1, 10**9, "0")),
        ({"device": "tpu"}, "device must be"),
        ({"chess960": "no"}, "True or False"),
        ({"chess960": True, "game": "xiangqi"}, "form of chess"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_arguments(function, arguments, cause):
    with pytest.raises(fastgen.FastgenError, match=cause):
        function(**{"fen_or_board": None, "depth": 0, **arguments})


def test_numpy_scalars_are_accepted():
    assert fastgen.perft(np.str_("startpos"), np.uint8(2), threads=np.int32(1), chess960=np.False_) == 400


def test_sums_are_exact_past_64_bits():
    units = WorkUnits.whole(Position.from_fen(), 2)
    units = dataclasses.replace(units, depth=5, multiplicities=np.array([2**64 - 1], object)).split()
    assert len(units) > 1
    counts = nodes_by_unit(units, Method(2)).astype(object)[:, None]
    assert units.subtotals(counts, 1).tolist() == [[4865609 * (2**64 - 1)]]


def test_a_deep_split_is_fine_but_bounded(game):
    units = WorkUnits.whole(Position.from_fen(game=game), MAX_DEPTH).split()
    assert 10_000 < len(units) <= MOST_UNITS
    assert len(units) == START_COUNTS[game][MAX_DEPTH - units.depth]


def test_no_bulk_plays_every_leaf(game):
    def leaves(position, depth):
        if depth == 0:
            return [position]
        return [leaf for move in position.legal_moves() for leaf in leaves(position.after(move), depth - 1)]

    root = Position.from_fen(game=game)
    space, expected = scalar_space(root.game, 2), leaves(root, 2)
    counts, claims = np.zeros((1, 1, 1), np.int64), Claims(1, *np.zeros((3, 1), np.int64))
    SCALAR_WALK.count_units[root.game](space, root.records, 2, counts, claims)
    assert int(space.key_sum[0]) == sum(int(leaf.records[0]["key"]) for leaf in expected) % 2**64
    assert Position(root.game, space.positions[:1]).fen() in {leaf.fen() for leaf in expected}


@pytest.mark.parametrize("bulk", [True, False])
def test_an_interrupt_stops_every_thread_of_an_endless_count(game, bulk):
    def interrupt(fraction):
        raise KeyboardInterrupt

    before = set(threading.enumerate())
    with pytest.raises(KeyboardInterrupt):
        nodes_of(Position.from_fen(game=game), 40, bulk=bulk, progress=interrupt)
    started = [thread for thread in set(threading.enumerate()) - before if thread.name.startswith("fastgen")]
    for thread in started:
        thread.join(processes.TIMEOUT)  # an idle one waits a moment for more work
    assert not [thread for thread in started if thread.is_alive()]


def test_progress_rises_to_one():
    fractions = []
    nodes_of(Position.from_fen(), 6, progress=fractions.append)
    assert fractions == sorted(fractions)
    assert fractions[-1] == 1


def test_calls_from_several_threads():
    with ThreadPoolExecutor(4) as pool:
        counts = list(pool.map(lambda game: fastgen.perft(None, 4, game=game), ["chess", "xiangqi"] * 8))
    assert counts == [197281, 3290240] * 8


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.parametrize("method", sorted({"fork", "spawn"} & set(multiprocessing.get_all_start_methods())))
def test_child_processes(method):
    assert fastgen.perft(None, 5) == 4865609
    with multiprocessing.get_context(method).Pool(1) as pool:
        assert pool.apply_async(fastgen.perft, (None, 5)).get(300) == 4865609
