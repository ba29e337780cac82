"""Xiangqi as programs and sites save it, and engines' scores."""

import math

import pytest

import fastgen
from fastgen import CutOffError, GameFileError, XiangqiBoard
from tests.support.boards import random_plies
from tests.support.games import cbf, cbl, cbr, moves_of, pgn, random_game, read, tree_of

MOVES = "h2e2 h9g7 h0g2 i9h9 i0h0 c6c5 e2e6 g7e6 b2e2 b7e7 e2e6 d9e8"
TAG = '[Variant "xiangqi"]\n'
START = XiangqiBoard().fen()
DPXQ = """标题: 甲队 张三 对 乙队 李四
红方: 甲队 张三
黑方: 乙队 李四
结果: 红方胜
红方姓名: 张三
浏览次数: 7

　　第3局
【主变: 红方胜】
　　1.　炮二平五　　马８进７
好棋 {1. 炮二平五}
　　2.　马二进三　　车９平８

棋谱由 http://www.dpxq.com/ 生成
"""


@pytest.mark.parametrize(
    "text",
    [
        "1. Che3 Hg8 2. Hg3 Rh10 3. Rh1 Pc6 4. Cxe7 Hxe7 5. Ce3 Cbe8 6. Cxe7+ Ade9",
        "1. Che2 Hg7 2. Ng2 Rh9 3. Rh0 c5 4. Cxe6 Hxe6 5. Ce2 Cbe7 6. Cxe6+ Ade8",
        "1. h3e3 h10g8 2. h1g3 i10h10 3. i1h1 c7c6 4. e3e7 g8e7 5. b3e3 b8e8 6. e3e7 d10e9",
    ],
)
def test_either_numbering(text):
    (game,) = read(f"{TAG}{text} *")
    assert moves_of(game) == MOVES
    assert game.errors == []


def test_pyffishs_san_and_coordinates():
    pyffish = pytest.importorskip("pyffish")
    for seed in range(3):
        board = XiangqiBoard()
        moves = [f"{m[0]}{int(m[1]) + 1}{m[2]}{int(m[3]) + 1}" for m in map(str, random_plies(board, seed, 150))]
        for words in (moves, pyffish.get_san_moves("xiangqi", START, moves, False, pyffish.NOTATION_SAN)):
            (game,) = read(f"{TAG}1. {' '.join(words)} *")
            assert game.moves == board.move_stack
            assert game.errors == []


def test_two_readings_are_an_error_that_a_tag_settles():
    (game,) = read(f"{TAG}1. C2=5 Ra8 *")
    assert moves_of(game) == "h2e2"
    assert game.errors[0].token == "Ra8"
    assert '[Ranks "0-9"]' in str(game.errors[0])
    settled = read("".join(f'{TAG}[Ranks "{ranks}"]\n1. C2=5 Ra8 (1... Ri8) *\n' for ranks in ("0-9", "1-10")))
    assert [(moves_of(each), moves_of(each.variations[2][0])) for each in settled] == [
        ("h2e2 a9a8", "i9i8"),
        ("h2e2 a9a7", "i9i7"),
    ]
    assert "Ranks" not in pgn(settled)


def test_iccs_keeps_its_meaning():
    fen = '[FEN "3k5/9/9/9/9/9/9/9/R8/R3K4 w"]\n'
    both, stated = read(f'{fen}1. a1b1 *\n[Format "ICCS"]\n1. h3e3 *')
    assert moves_of(both) == "a1b1"
    assert both.errors == []
    assert moves_of(stated) == ""
    assert len(stated.errors) == 1


def test_a_bad_move_names_the_numbering():
    (game,) = read(f"{TAG}1. Che3 Hg8 2. Hg4 *")
    assert moves_of(game) == "h2e2 h9g7"
    assert "with ranks 1 to 10" in str(game.errors[0])


@pytest.mark.parametrize("encoding", ["utf-8-sig", "gbk", "utf-16"])
def test_dpxqs_text(encoding):
    first, second = read((DPXQ + DPXQ.replace("马二进三", "马二进五")).replace("\n", "\r\n").encode(encoding))
    assert moves_of(first) == MOVES[:19]
    assert first.result == "1-0"
    assert first.errors == []
    assert first.headers["Red"] == "张三"
    assert first.headers["Black"] == "乙队 李四"
    assert first.comments == {0: "第3局", 2: "好棋 {1. 炮二平五}"}
    assert [(error.line, error.token) for error in second.errors] == [(26, "马二进五")]


def test_lines_of_a_fen_and_moves():
    lines = [
        "# games",
        f"{START} moves {MOVES}",
        "",
        f"position fen {START[:-8]} moves h2e2 {{ 1-0",
        START,
        "startpos moves e2e4",
    ]
    games = read("\n".join(lines))
    assert [(game.game, moves_of(game), game.result) for game in games] == [
        ("xiangqi", MOVES, "*"),
        ("xiangqi", "h2e2", "1-0"),
        ("xiangqi", "", "*"),
        ("chess", "e2e4", "*"),
    ]
    assert [error.line for game in games for error in game.errors] == [4]


def black_first():
    return random_game("xiangqi", 1, 9, XiangqiBoard("4kab2/4a4/2R1b1P2/9/p3p4/5p3/P3P1c2/N2Cr4/4A4/3AK4 b"))


@pytest.mark.parametrize("save", [cbr, cbf, lambda game: cbl([game])])
def test_ccbridge(save):
    (found,) = read(save(game := black_first()))
    assert found.board() == game.board()
    assert found.moves == game.moves
    assert found.errors == []
    assert found.headers["Red"] == "许银川"
    assert found.result == "0-1"


def test_a_library_whose_records_span_blocks_and_chunks():
    games = [random_game("xiangqi", seed, 20) for seed in range(70)]
    for game in games:
        game.comments = {1: "注" * 3000}
    assert [(each.moves, each.comments) for each in read(cbl(games))] == [(each.moves, each.comments) for each in games]


def test_ccbridge_cut_anywhere():
    game = black_first()
    game.comments = {2: "note"}
    for data in (cbr(game)[:20], cbr(game)[:2213], cbf(game)[:-30]):
        with pytest.raises(CutOffError):
            read(data)
    for size in range(2214, len(cbr(game))):
        (found,) = read(cbr(game)[:size])
        assert found.moves == game.moves[: len(found.moves)]
        assert list(map(type, found.errors)) == [CutOffError]


def test_cbf_with_entities_is_refused():
    with pytest.raises(GameFileError, match="DOCTYPE"):
        read("<!DOCTYPE a><ChineseChessRecord/>")


@pytest.mark.parametrize("name", ["a.cbr", "a.cbl", "a.cbf", "dpxq.txt", "lines.txt", "san.pgn"])
def test_analyze_takes_each(name, tmp_path):
    game = fastgen.Game(XiangqiBoard(f"startpos moves {MOVES[:19]}"))
    texts = {"dpxq.txt": DPXQ, "lines.txt": f"{START} moves {MOVES[:19]}", "san.pgn": f"{TAG}1. Che3 Hg8 2. Hg3 Rh10 *"}
    data = texts.get(name) or {"a.cbr": cbr(game), "a.cbl": cbl([game]), "a.cbf": cbf(game)}[name]
    (tmp_path / name).write_bytes(data.encode() if isinstance(data, str) else data)
    for source in (tmp_path, tmp_path / name):
        summary = fastgen.analyze(source)
        assert summary.games == 1
        assert summary.rows == 5
        assert summary.bad_rows == 0


@pytest.mark.parametrize(
    ("comment", "for_white", "for_black", "mate"),
    [
        ("+0.25/14 0.41s", 0.25, -0.25, None),
        (" -1.30/9 2, White wins by adjudication", -1.3, 1.3, None),
        ("(Nf3) 0.00/22\n3s", 0, 0, None),
        ("+0,11/7 1,7", 0.11, -0.11, None),
        ("+M5/20 0.1s", math.inf, -math.inf, 3),
        ("-M4/20", -math.inf, math.inf, -2),
        ("+1000.02/245 0.4", math.inf, -math.inf, 2),
        ("d=29, sd=50, mt=1000, wv=-0.31, R50=49", -0.31, -0.31, None),
        ("d=29, pwv=9.99, wv=M7, ", math.inf, math.inf, 4),
        ("+0.25/14 [%eval 0.5]", 0.5, 0.5, None),
        *(
            (text, None, None, None)
            for text in ("book", "1/2", "+2 pawns", "10.05/2020", "+0.5/1", "a wv=0.31", "(", "")
        ),
    ],
)
def test_engines_scores(game, comment, for_white, for_black, mate):
    first, second = {"chess": ("e4", "e5"), "xiangqi": ("C2=5", "C8=5")}[game]
    (found,) = read(f"1. {first} {{{comment}}} {second} {{{comment}}} *")
    assert found.evals.get(1) == for_white
    assert found.evals.get(2) == for_black
    assert found.mates.get(1) == mate


@pytest.mark.parametrize(
    "body",
    [
        "1. C2=5 H8+7\n2. H2+3 R9=8",
        "1. h2e2 h9g7\nh0g2 i9h9 *\n1. c3c4 0-1",
        "1. 炮二平五 马8进7 (1... 炮8平5) 2. 马二进三 车9平8\n3. 兵七进一 卒7进1\n1-0",
        "1. 炮二平五 马8进7 {好棋} 2. 马二进三 {很\n好 (a)\n} 车9平8\n(2... 卒7进1\n) 1-0",
    ],
)
def test_chinese_headers_above_moves_in_pgns_form(body):
    def lines(games):
        return [(tree_of(game), game.result, game.errors) for game in games]

    games = read(f"红方: 甲\n黑方: 乙\n{body}")
    assert lines(games) == lines(read(body))
    assert games[0].headers["Red"] == "甲"


def test_dpxqs_headings_hide_no_moves():
    text = (
        DPXQ.replace("好棋", "【注】好棋").replace("【主变", "【说明】\n【主变").replace("车９平８", "车９平８ * (妙)")
    )
    games = read(text.replace("棋谱由", "【变1】\n2. 兵七进一\n") * 3)
    assert [(moves_of(game), game.errors) for game in games] == [(MOVES[:19], [])] * 3
    assert games[0].comments[4].startswith("(妙) 【变1】 2. 兵七进一")


def test_a_line_of_moves_in_a_comment_is_a_comment():
    assert list(map(moves_of, read("1. d4 {\nstartpos moves e2e4\n} d5 *"))) == ["d2d4 d7d5"]
