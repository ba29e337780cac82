"""`fastgen diff` and `fastgen verify --engine`, on engines that are broken on purpose and on real ones."""

import json
import os
import shlex
import shutil
import signal
import sys
import time
from contextlib import suppress

import psutil
import pytest

import fastgen
from fastgen.board.position import Position
from fastgen.checking import program
from tests.support import processes

CASTLING = "r3k2r/8/8/8/8/8/8/R3K2R w KQkq - 0 1"


def engine(options=""):
    return f"{shlex.quote(sys.executable)} -m tests.support.broken_engine {options}"


def real(name):
    return shutil.which(name, path=f"{os.environ['PATH']}{os.pathsep}/usr/games") or pytest.skip(f"needs {name}")


def diff(depth, command, *options):
    result = processes.fastgen("diff", depth, "--engine", command, "--json", *options)
    assert result.returncode in (0, 1), result.stderr
    report = json.loads(result.stdout)
    assert result.returncode == (not report["agrees"])
    return report


@pytest.mark.parametrize("protocol", ["uci", "perftree"])
def test_a_missing_move_is_found_by_the_shortest_path(protocol):
    report = diff(6, engine(f"--bug no-en-passant --protocol {protocol}"), "--fen", "7k/3p4/8/8/4P3/8/8/K7 w")
    assert report["path"] == ["e4e5", "d7d5"]
    assert report["missing"] == ["e5d6"]
    assert report["extra"] == []
    assert report["fen"] == "7k/8/8/3pP3/8/8/8/K7 w - d6 0 2"
    assert report["note"] == ""


@pytest.mark.parametrize("options", ["--ranks 1", "--protocol ucci"])
def test_an_extra_xiangqi_move_is_explained(options):
    command = engine(f"--game xiangqi --bug no-leg {options}")
    result = processes.fastgen("diff", 3, "--engine", command, "--fen", "3k5/9/9/9/9/9/9/9/R8/1N2K4 w")
    assert result.returncode == 1
    assert "Extra:   b0c2 is illegal: the horse's leg is blocked on b1" in result.stdout
    assert "Path:    a1b1 d9d8" in result.stdout
    assert f"moves {'a2b2 d10d9' if 'ranks' in options else 'a1b1 d9d8'}\ngo perft 1" in result.stdout
    assert "傌" in result.stdout or "馬" in result.stdout


def test_a_fault_in_playing_moves_is_told_from_one_in_listing_them():
    report = diff(5, engine("--bug stale-rights"), "--fen", "k7/p7/P7/8/8/8/7P/4K2R w K")
    assert report["path"][:3] == ["h1g1", "a8b8", "g1h1"]
    assert report["extra"] == ["e1g1"]
    assert "right has been lost" in report["reasons"]["e1g1"]
    assert "how it plays the moves" in report["note"]


@pytest.mark.parametrize(
    ("bug", "words"), [("hash", "hash table"), ("total", "total is 21, not 20"), ("twice", "more than once")]
)
def test_wrong_counts_of_right_moves(bug, words):
    assert words in json.dumps(diff(3, engine(f"--bug {bug}")))


@pytest.mark.parametrize("castling", ["rook", "square"])
@pytest.mark.parametrize("fen", [CASTLING, "rk5r/8/8/8/8/8/8/R4K1R w HAha", "6kr/8/8/8/8/8/8/1RK5 w Bh"])
def test_both_castling_spellings_come_out_clean(castling, fen):
    assert diff(2, engine(f"--castling {castling}"), "--fen", fen)["agrees"]


@pytest.mark.parametrize("options", ["", "--no-isready"])
def test_what_follows_a_total_is_not_the_next_answer(options):
    assert diff(3, engine(f"--epilogue {options}"))["agrees"]


@pytest.mark.parametrize(
    "line",
    [
        "e2e4: 8902",
        "e2e4 8,902",
        "e2e4 - 8.902",
        "e2e4: 8 902 nodes",
        "move 1 : e2e4 : 8902",
        "3. e2e4 8'902",
        "e2e4 -> 8902",
        "e2e4 (8902)",
        "move 7:  e2e4    nodes: 8902",
    ],
)
def test_spellings_of_a_count(line):
    assert program.move_count(line) == ("e2e4", 8902)


@pytest.mark.parametrize(
    ("line", "total"),
    [
        ("nodes searched: 8.902", 8902),
        ("total: 1\u202f008\u202f902", 1008902),
        ("nodes 400 123 ms", 400),
        ("nodes 401 123", 401123),
        ("test complete : 20 nodes visited", 20),
        ("1.234", None),
        ("info nodes 20", None),
    ],
)
def test_spellings_of_a_total(line, total):
    assert program.total(line, 400) == total


@pytest.mark.parametrize(
    "options",
    [
        *(f"--command perft --go {what}" for what in ("searches", "waits", "answers", "dies")),
        "--command divide --go answers --total ''",
        "--total 'depth {depth}: 12 ms, {total} leaf nodes'",
        "--total 'perft(0) = 1\nperft({depth}) = {total}'",
        "--command perft --go answers --divide divide",
    ],
)
def test_other_commands_and_totals(options):
    found = fastgen.diff(engine(f"--bug no-en-passant {options}"), "7k/3p4/8/8/4P3/8/8/K7 w", 4)
    assert found.path == ["e4e5", "d7d5"]
    assert found.missing == ["e5d6"]


@pytest.mark.parametrize(
    ("options", "fen", "path", "note"),
    [
        ("--bug no-en-passant", "7k/3p4/8/8/4P3/8/8/K7 w", ["e4e5", "d7d5"], "counts 4 moves here, not 5"),
        ("--bug no-leg --game xiangqi --ranks 1", "3k5/9/9/9/9/9/9/9/R8/1N2K4 w", ["a1b1", "d9d8"], "Legal moves"),
        ("--bug hash", "7k/8/8/8/8/8/8/K7 w", [], "hash table"),
    ],
)
def test_an_engine_that_prints_only_totals_is_set_up_after_each_move(options, fen, path, note):
    found = fastgen.diff(engine(f"{options} --divide never --total {{total}}"), fen, 4)
    assert found.path == path
    assert note in found.note


@pytest.mark.parametrize("what", ["searches", "waits"])
def test_an_engine_that_only_searches_is_named(what):
    with pytest.raises(fastgen.FastgenError, match="starts a search in place of counting") as raised:
        fastgen.diff(engine(f"--command never --go {what}"), None, 1)
    assert "--timeout" not in str(raised.value)


def test_the_way_to_see_it_is_complete():
    result = processes.fastgen("diff", 1, "--engine", engine("--bug twice"), "--chess960")
    assert "Variant: Chess960" in result.stdout
    assert "engine:\nsetoption name UCI_Chess960 value true\nposition fen" in result.stdout
    result = processes.fastgen("diff", 1, "--engine", engine("--bug twice --protocol perftree"))
    again = processes.python(*shlex.split(result.stdout.splitlines()[-1])[1:])
    assert again.split()[-1] == "21"


def is_running(process):
    """A process that was killed may take a moment to go."""
    with suppress(psutil.NoSuchProcess):
        for _ in range(200):
            if psutil.Process(int(process)).status() == psutil.STATUS_ZOMBIE:
                return False
            time.sleep(0.05)
        return True
    return False


@pytest.mark.parametrize(
    ("bug", "words"),
    [
        ("hang", "no total within 5 s"),
        ("die", "status 1 without a total\nOn standard error: 'stack overflow'"),
        ("flood", "without end"),
    ],
)
@pytest.mark.slow
def test_a_failing_engine_is_named_and_stopped_with_its_children(bug, words, tmp_path):
    diff(1, engine())  # compile first, which no short timeout would allow
    result = processes.fastgen("diff", 2, "--engine", engine(f"--bug {bug} --pid-file {tmp_path}/a"), "--timeout", 5)
    assert result.returncode == 2
    assert result.stdout == ""
    assert words in result.stderr
    assert not any(map(is_running, (tmp_path / "a").read_text().split()))


@pytest.mark.skipif(os.name != "posix", reason="Windows ends a process without telling it")
def test_the_engine_does_not_outlive_a_terminated_fastgen(tmp_path):
    process = processes.start("-m", "fastgen", "diff", 2, "--engine", engine(f"--bug hang --pid-file {tmp_path}/a"))
    while process.poll() is None and not ((tmp_path / "a").exists() and (tmp_path / "a").read_text()):
        time.sleep(0.05)
    process.terminate()
    assert processes.finish(process).returncode == 128 + signal.SIGTERM
    assert not any(map(is_running, (tmp_path / "a").read_text().split()))


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("no-such-engine", "cannot be started"),
        ("", "is empty"),
        ('"open', "cannot be read"),
        (f"{sys.executable} -c 'import time; time.sleep(99)'", "did not answer within 2 s"),
        (f"{sys.executable} -c \"print('hello')\"", "Its last output: 'hello'"),
    ],
)
def test_what_is_no_engine(command, words):
    result = processes.fastgen("diff", 1, "--engine", command, "--timeout", 2)
    assert result.returncode == 2
    assert words in result.stderr
    assert "Traceback" not in result.stderr


def test_verify_prints_a_diff_command_that_finds_the_bug(tmp_path):
    (suite := tmp_path / "a.epd").write_text("7k/3p4/8/4P3/8/8/8/K7 b ;D0 1 ;D1 5 ;D2 22\n")
    assert processes.fastgen("verify", suite, "--engine", engine()).returncode == 0
    result = processes.fastgen("verify", suite, "--engine", engine("--bug no-en-passant"))
    failure, command, summary = result.stdout.splitlines()
    assert result.returncode == 1
    assert summary == "2 of 3 counts right, 1 wrong"
    assert "depth 2 is 21, the suite says 22" in failure
    assert "Missing: e5d6 is legal: the pawn captures en passant" in processes.fastgen(*shlex.split(command)[1:]).stdout


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("stockfish", []),
        ("stockfish", ["--fen", "rk5r/8/8/8/8/8/8/R4K1R w HAha"]),
        ("fairy-stockfish", ["--fen", CASTLING]),
        ("fairy-stockfish", ["--game", "xiangqi"]),
    ],
)
def test_real_engines_come_out_clean(name, options):
    assert diff(4, real(name), *options)["agrees"]


@pytest.mark.parametrize("name", ["stockfish", "fairy-stockfish"])
def test_real_engines_pass_the_bundled_suites(name):
    result = processes.fastgen("verify", "--engine", real(name), "--max-nodes", 20_000)
    assert result.returncode == 0, result.stdout + result.stderr
    assert " 0 wrong" in result.stdout, result.stdout + result.stderr


PINNED_PAWN = "8/8/8/8/k2Pp2Q/8/8/3K4 b - d3"


@pytest.mark.parametrize("protocol", ["uci", "perftree"])
def test_an_engine_gets_an_en_passant_square_whose_capture_is_illegal(protocol, tmp_path):
    command = engine(f"--bug trusts-the-square --protocol {protocol}")
    report = diff(2, command, "--fen", PINNED_PAWN)
    assert report["extra"] == ["e4d3"]
    assert report["fen"] == f"{PINNED_PAWN} 0 1"
    (tmp_path / "suite.epd").write_text(f"{PINNED_PAWN} ;D1 6\n")
    result = processes.fastgen("verify", tmp_path / "suite.epd", "--engine", command)
    assert result.returncode == 1
    assert result.stdout.count(f"{PINNED_PAWN} 0 1") == 2


@pytest.mark.parametrize(
    ("written", "sent"),
    [
        ("4k3/8/8/8/4P3/8/8/4K3 b - E3 7 0", "4k3/8/8/8/4P3/8/8/4K3 b - e3 7 0"),
        ("4k3/8/8/8/8/8/8/4K2R_W_qKQ_\u2013", "4k3/8/8/8/8/8/8/4K2R w qKQ - 0 1"),
        ("1r2k3/8/8/8/8/8/8/4K2R w Hb 3", "1r2k3/8/8/8/8/8/8/4K2R w Hb - 3 1"),
        ("4k4/9/9/9/9/9/9/9/9/3K1H3 r 5 9", "4k4/9/9/9/9/9/9/9/9/3K1N3 w - - 5 9"),
    ],
)
def test_only_the_spelling_of_a_fen_changes_on_its_way_to_an_engine(written, sent):
    assert Position.from_fen(written).written_fen() == sent


def test_the_engine_plays_the_given_moves_itself():
    report = diff(1, engine("--bug stale-rights"), "--fen", CASTLING, "--moves", "Rg1 Kd8 Rh1 Ke8")
    assert report["extra"] == ["e1g1"]
    assert report["path"] == []
    assert report["command"] == f"position fen {CASTLING} moves h1g1 e8d8 g1h1 d8e8"
    assert "how it plays the moves" in report["note"]


@pytest.mark.parametrize(
    ("options", "arguments"),
    [
        ("--castling square", ["--fen", "rk5r/8/8/8/8/8/8/RK5R w HAha -", "--moves", "O-O Kc8"]),
        ("--game xiangqi --ranks 1", ["--game", "xiangqi", "--moves", "C2.5 h9g7"]),
        ("", ["--game", "chess", "--moves", "e4 -- d4"]),
    ],
)
def test_the_given_moves_are_in_the_engines_spelling(options, arguments):
    assert diff(2, engine(options), *arguments)["agrees"]


@pytest.mark.parametrize("lines", [("ply 1: nodes 6", "ply 2: nodes 80"), ("1 6 nodes", "2 80 nodes", "count 3")])
def test_a_line_for_each_depth(lines):
    heard = program.Heard(2, 80)
    for line in lines:
        heard.add(line)
    assert (heard.total or heard.loose_total) == 80
    assert heard.counts == []


def test_a_piece_before_the_move():
    assert [program.move_count(f"{move}: 1") for move in ("ke8d8", "bb4xc3")] == [("e8d8", 1), ("b4xc3", 1)]
