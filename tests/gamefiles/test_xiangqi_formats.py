"""XQF, DhtmlXQ and WXF text."""

import io

import pytest

from fastgen import CutOffError, GameFileError, XiangqiBoard, read_games
from tests.support.games import dhtmlxq, moves_of, random_game, read, xqf

STARTS = [None, "4kab2/4a4/2R1b1P2/9/p3p4/5p3/P3P1c2/N2Cr4/4A4/3AK4 b"]
WXF = 'FORMAT  WXF\nRED     a "b" ; 1137 ;;\nBLACK   c ;;;\nRESULT  1-0\nSTART{\n 1. C8.5 c2.5\n 2. H8+7 }END\n'


@pytest.mark.parametrize("version", [1, *range(10, 19)])
@pytest.mark.parametrize("fen", STARTS)
def test_xqf(version, fen):
    game = random_game("xiangqi", version, 30, XiangqiBoard(fen))
    game.comments = {0: "开局 {a}", 3: "好棋\n%"}
    (found,) = read(xqf(game, version, seed=version))
    assert found.board() == game.board()
    assert found.moves == game.moves
    assert found.comments == game.comments
    assert found.errors == []
    assert found.headers["Red"] == "许银川"
    assert found.result == "0-1"


@pytest.mark.parametrize("version", [10, 18])
def test_xqf_cut_anywhere(version):
    game = random_game("xiangqi", 0, 6)
    game.comments = {2: "note"}
    data = xqf(game, version)
    for size in (3, 1023):
        with pytest.raises(CutOffError):
            read(data[:size])
    bare_root = 1032  # version 10 saves a position without moves so, and still says that a move follows
    for size in set(range(1024, len(data))) - ({bare_root} if version == 10 else set()):
        (found,) = read(data[:size])
        assert found.moves == game.moves[: len(found.moves)]
        assert list(map(type, found.errors)) == [CutOffError]


def test_xqf_with_a_bad_move_or_version():
    data = bytearray(xqf(random_game("xiangqi", 0, 6), 10))
    data[1024 + 3 * 8] = 200
    (found,) = read(bytes(data))
    assert len(found.moves) == 2
    assert found.errors[0].game_number == 1
    assert found.errors[0].line is None
    with pytest.raises(GameFileError, match="xiangqi format"):
        read(bytes(data), game="chess")
    data[2] = 19
    with pytest.raises(GameFileError, match="version 19"):
        read(bytes(data))


@pytest.mark.parametrize("fen", STARTS)
@pytest.mark.parametrize("encoding", ["utf-8", "gbk"])
def test_dhtmlxq_in_a_page(fen, encoding):
    game = random_game("xiangqi", 0, 30, XiangqiBoard(fen))
    text = dhtmlxq(
        game, red="许银川", result="红胜", comment0="a||b}", comment2="c", comment1_2="no", move_0_1_1="7747"
    )
    page = "<html>" + "<p>x</p>\n" * 100_000 + text.replace("[/DhtmlXQ_red]", "[/DhtmlXQ_r]").replace("\n", "<br>") * 2
    for found in (games := read(page.encode(encoding))):
        assert found.board() == game.board()
        assert found.moves == game.moves
        assert found.comments == {0: "a\nb}", 2: "c"}
        assert found.errors == []
        assert found.headers["Red"] == "许银川"
        assert found.result == "1-0"
    assert len(games) == 2


@pytest.mark.parametrize(
    ("fields", "plies", "cause"),
    [
        ({"binit": "", "movelist": "77477062"}, 2, None),
        ({"fen": "3k5/9/9/9/9/9/9/9/9/4K4 b", "movelist": "3031"}, 1, None),
        ({"movelist": "77477747"}, 1, "line 3, game 1: 'h2e2' is illegal"),
        ({"movelist": "7747706"}, 1, "706"),
        ({"movelist": "7747{*}1"}, 1, "not a xiangqi move"),
        ({"binit": "0919"}, 0, "binit"),
        ({"binit": "49" * 32}, 0, "game 1"),
    ],
)
def test_dhtmlxq_fields(fields, plies, cause):
    (game,) = read(dhtmlxq(random_game("xiangqi", 0, 0), **fields))
    assert len(game.moves) == plies
    assert [cause in str(error) for error in game.errors] == [True] * bool(cause)


def test_pgn_among_dhtmlxq_is_read():
    assert len(read(dhtmlxq(random_game("xiangqi", 0, 4)) + '\n[Event "a"]\n\n1. h2e2 *\n')) == 2


def test_a_cut_dhtmlxq_game_before_a_whole_one():
    text = dhtmlxq(random_game("xiangqi", 0, 10))
    assert [list(map(type, game.errors)) for game in read(text[:-44] + text)][1:] == [[]]
    assert type(read(text[:-44] + text)[0].errors[-1]) is CutOffError


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_wxf(line_end):
    first, second = read((WXF + "\n" + WXF.replace("H8+7", "H8+1")).replace("\n", line_end))
    assert moves_of(first) == "b2e2 b7e7 b0c2"
    assert first.result == "1-0"
    assert first.errors == []
    assert {"Red": 'a "b"', "RedElo": "1137", "Black": "c"}.items() <= first.headers.items()
    assert second.errors[0].line == 15
    assert second.errors[0].token == "H8+1"
    assert len(second.moves) == 2


@pytest.mark.parametrize("text", [WXF, dhtmlxq(random_game("xiangqi", 0, 0), movelist="7747")])
def test_a_cut_text_gives_its_whole_games(text):
    games = read_games(io.StringIO(text + text[:-12]))
    assert next(games).moves
    with pytest.raises(CutOffError):
        next(games)


@pytest.mark.parametrize("remark", ["/*Ten minutes.*/", "/* Ten\nminutes. */", "Ten minutes."])
def test_remarks_in_wxf(remark):
    text = WXF.replace("RESULT", f"{remark}\nRESULT").replace("c2.5", "/* {a} }END */ c2.5")
    games = read(text * 2)
    assert [(game.headers["Black"], game.result, len(game.moves), game.errors) for game in games] == [
        ("c", "1-0", 3, [])
    ] * 2
    assert games[1].comments == {0: "Ten minutes.", 1: "{a} }END"}
