import unicodedata
from collections import Counter
from xml.etree import ElementTree

import pytest

from fastgen import FastgenError, XiangqiBoard
from tests.support.boards import BOARDS, board_after

CHECKS = {"chess": "e4 f5 Qh5", "xiangqi": "C2=5 C8=5 C5+4"}


def marked(svg, name):
    return [part.attrib for part in ElementTree.fromstring(svg).iter() if name in part.get("class", "").split()]


def test_the_chess_diagram():
    assert str(board_after("chess", "e4")).splitlines()[4:] == [
        "4 . . . . P . . .",
        "3 . . . . . . . .",
        "2 P P P P . P P P",
        "1 R N B Q K B N R",
        "  a b c d e f g h",
    ]


def test_the_xiangqi_diagram_has_aligned_columns_a_river_and_palaces():
    blacks_files, *lines, reds_files = str(XiangqiBoard()).splitlines()
    assert unicodedata.normalize("NFKC", blacks_files[2::2]) == "123456789"
    assert reds_files[2::2] == "九八七六五四三二一"
    assert {len(line) for line in lines} == {19}
    assert {unicodedata.east_asian_width(mark) for line in lines for mark in line} == {"W", "F"}
    assert lines[0][2::2] == "車馬象士將士象馬車"
    assert lines[-2][2::2] == "俥傌相仕帥仕相傌俥"
    plain = [unicodedata.normalize("NFKC", line) for line in lines]
    assert plain[9].split() == ["|", "楚河", "漢界", "|"]
    assert [plain[row][8:13] for row in (1, 3, 15, 17)] == ["|\\|/|", "|/|\\|"] * 2


def test_the_svg_marks_the_last_move_a_check_and_a_mask(game):
    fresh, board = BOARDS[game]()._repr_svg_(), board_after(game, CHECKS[game])
    svg = board.svg(highlight=0b1011)
    assert [len(marked(fresh, name)) for name in ("piece", "last-move", "check", "highlight")] == [32, 0, 0, 0]
    assert [len(marked(svg, name)) for name in ("last-move", "check", "highlight")] == [2, 1, 3]
    assert Counter(piece["class"][-1] for piece in marked(svg, "piece")) == Counter(
        map(str, board.piece_map().values())
    )


def test_flipping_puts_the_first_square_where_the_last_was(game):
    board, last = BOARDS[game](), {"chess": 63, "xiangqi": 89}[game]
    first_square = marked(board.svg(highlight=1), "highlight")
    assert first_square == marked(board.svg(highlight=1 << last, flipped=True), "highlight")
    assert first_square != marked(board.svg(highlight=1 << last), "highlight")


@pytest.mark.parametrize(
    "options", [{"highlight": -1}, {"highlight": 1 << 90}, {"size": '1"><'}, {"flipped": "no"}], ids=str
)
def test_bad_options(game, options):
    with pytest.raises(FastgenError, match=next(iter(options))):
        BOARDS[game]().svg(**options)
