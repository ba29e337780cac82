from xml.etree import ElementTree

import pytest

from fastgen.cli.options import play_moves
from tests.support import processes


def shown(*arguments, **options):
    result = processes.fastgen("show", *arguments, **options)
    assert result.returncode == 0, result.stderr
    return [" ".join(line.split()) for line in result.stdout.splitlines()]


def test_chess_with_numbered_moves():
    lines = shown("--moves", "1. e4 f5 2.Qh5+")
    assert lines[0] == "8 r n b q k b n r"
    assert lines[-5:] == [
        "Status: Black to move, in check",
        "",
        "1 legal move",
        "UCI SAN Long Figurine",
        "g7g6 g6 g7-g6 g6",
    ]


def test_xiangqi_is_recognised_and_printed_whatever_the_encoding():
    lines = shown("3k5/9/9/9/9/9/9/9/9/R3K4 w", env={"PYTHONIOENCODING": "ascii"})
    assert {"Status: Red to move", "a0a1 R9+1 车九进一 車九進一"} <= set(lines)


def test_a_finished_game_and_a_claim():
    assert shown("--moves", "f3 e5 g4 Qh4#")[-3:] == ["Status: 0-1 by checkmate", "", "0 legal moves"]
    assert "Status: White to move; a draw by fifty moves may be claimed" in shown("4k3/8/8/8/8/8/8/R3K3 w - - 100 90")


@pytest.mark.parametrize(
    ("pasted", "moves"),
    [
        ("1. e4 ... e5 2… 0-0 3.0-0-0 exd6 e.p. exd3 ep 1-0", "e4 e5 0-0 0-0-0 exd6 exd3"),
        ("e2e4,e7e5 ½-½", "e2e4 e7e5"),
        ("１．炮二平五，马８进７ 2.25=4 25.6 3.+C-2", "炮二平五 马8进7 25=4 25.6 +C-2"),  # noqa: RUF001
    ],
)
def test_moves_may_be_pasted_with_numbers_and_a_result(pasted, moves):
    played = []
    play_moves(pasted, played.append)
    assert played == moves.split()


def test_svg(game, tmp_path):
    assert shown("--game", game, "--svg", tmp_path / "board.svg") == []
    assert ElementTree.parse(tmp_path / "board.svg").getroot().tag.endswith("svg")
    assert shown("--game", game, "--svg", "-") == (tmp_path / "board.svg").read_text("utf-8").splitlines()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["8/8 w"], "bad chess FEN"),
        (["--moves", "e4 e5 Ke3"], "move 3 of --moves: 'Ke3' is illegal"),
        (["--moves", "炮二平五"], "looks like a xiangqi move"),
        (["--game", "xiangqi", "--chess960"], "form of chess"),
        (["--svg", "no/such/folder/board.svg"], "board.svg"),
    ],
)
def test_bad_input(arguments, cause):
    result = processes.fastgen("show", *arguments)
    assert result.returncode == 2
    assert result.stdout == ""
    assert cause in result.stderr
    assert "Traceback" not in result.stderr
