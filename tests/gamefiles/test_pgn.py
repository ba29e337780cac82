"""What PGN text means."""

import io
import math
import pickle
from pathlib import Path

import pytest

import fastgen
from fastgen import ChessBoard, CutOffError, GameFileError, XiangqiBoard
from fastgen.spec import pgn as layout
from tests.support.cases import cases
from tests.support.games import moves_of, read, summary

NEXT_GAME = '\n\n[Event "next"]\n\n1. d4 {fine} d5 *\n'


@pytest.mark.parametrize(("name", "case"), cases("pgn"))
def test_known_cases(name, case):
    games = read(case["text"])
    assert [{"plies": len(game.moves), "fen": game.final_board().fen()} for game in games] == case["games"]
    assert [game.errors for game in games] == [[]] * len(games)


def test_headers():
    (game,) = read(
        '[White "a \\"b\\" \\\\ c"]\n[ Black  "the "x" [1]" ]\n[Site "C:\\dir\\"]\n[棋手 ""]\n[A_1 "x"][A_1 "y"]\n*'
    )
    assert game.headers == {"White": 'a "b" \\ c', "Black": 'the "x" [1]', "Site": "C:\\dir\\", "棋手": "", "A_1": "y"}
    assert game.errors == []
    assert game.number == 1
    assert game.file == "<stream>"
    assert game.game == "chess"


def test_comments_and_nags_are_by_ply_and_variations_are_skipped():
    (game,) = read(
        "{a} 1. e4! $14 {b\r\n c} {d} (1. d4?? {no} 1-0 (1. c4)) e5?!+- ; rest } of line\n2. Nf3± N 1-0 {end}"
    )
    assert moves_of(game) == "e2e4 e7e5 g1f3"
    assert game.result == "1-0"
    assert game.errors == []
    assert game.comments == {0: "a", 1: "b\n c d", 2: "rest } of line", 3: "end"}
    assert game.nags == {1: [1, 14], 2: [6, 18], 3: [16, 146]}


@pytest.mark.parametrize(
    ("comment", "clock", "evaluation", "mate"),
    [
        ("[%clk 1:02:03]", 3723, None, None),
        (" [%eval -0.17] [%clk 0:00:30] ", 30, -0.17, None),
        ("[%clk 0:00:30] " + "long " * 20 + "[%eval +3.5,25]", 30, 3.5, None),
        ("[%eval 23,14] [%clk 0:00:01,5]", 1.5, 0.23, None),
        ("[%eval -150,9]", None, -1.5, None),
        ("[%eval 2]", None, 2, None),
        ("[%clk\n0:02:59.9][%eval #-4]", 179.9, -math.inf, -4),
        ("[%clkc 17990] [%eval #12]", 179.9, math.inf, 12),
        ("[%clk 10:05] [%eval .5]", 605, 0.5, None),
        ("[%clk 100:00:00] [%eval #0]", 360000, math.inf, 0),
        ("[%clk] [%eval x] [%emt 0:00:01] [%evaluation 3]", None, None, None),
        (f"[%clk 1:2:3:4] [%eval {'9' * 30}]", None, None, None),
    ],
)
def test_clocks_and_evaluations(comment, clock, evaluation, mate):
    (game,) = read(f"1. e4 {{{comment}}} (1. d4 {{[%clk 0:00:01]}}) e5 {{[%eval 9]}} *")
    assert game.clocks.get(1) == clock
    assert game.evals.get(1) == evaluation
    assert game.mates.get(1) == mate
    assert game.evals[2] == 9


@pytest.mark.parametrize(
    ("text", "result"),
    [
        ("1. e4 0-1", "0-1"),
        ("1. e4 1\u20130", "1-0"),
        ("1. e4 1/2", "1/2-1/2"),
        ("1. e4 1 - 0", "1-0"),
        ("1. e4 0 - 1", "0-1"),
        ("1. e4 1/2 - 1/2", "1/2-1/2"),
        ('[Result "1 - 0"] [Variant "Regular"] e4 *', "1-0"),
        ("1.e41-0", "1-0"),
        ('[Result "1-0"] e4 *', "1-0"),
        ("e4", "*"),
    ],
)
def test_results(text, result):
    assert [(game.result, len(game.moves), game.errors) for game in read(text)] == [(result, 1, [])]


def test_numbers_are_not_castling_and_castling_is_no_result():
    (game,) = read('[FEN "r3k2r/8/8/8/8/8/8/R3K2R w KQkq -"] 1.0-0 1...0-0-0 2 Kg2 2 ... Kb8 3.0000 3… Kb7 0-1')
    assert moves_of(game) == "e1g1 e8c8 g1g2 c8b8 0000 b8b7"
    assert game.errors == []


def test_games_without_tags_follow_each_other():
    assert list(map(moves_of, read("1. e4 e5 1-0 1. d4 *\n\nc4 c5 *\n----\n1.Nf3\n\nNf6"))) == [
        "e2e4 e7e5",
        "d2d4",
        "c2c4 c7c5",
        "g1f3 g8f6",
    ]


def test_text_between_games_is_reported_once():
    with pytest.warns(UserWarning, match="line 1: text outside any game is ignored: 'My games'") as caught:
        games = read('My games\n[Event "a"] 1. e4 *\n2024.08.01 more\n[Event "b"] *')
    assert len(caught) == 1
    assert [game.errors for game in games] == [[], []]


@pytest.mark.parametrize(
    "token",
    [
        "Ke3",
        "Sf3",
        "§Nf3",
        "Nf3§",
        "Ne",
        ")",
        "}",
        "]",
        "[",
        "$",
        "$1234",
        "\0",
        "é",
        "<x>",
        "Nf3,",
        "%",
        "resigns",
    ],
)
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_a_bad_move_spoils_its_own_game_only(token, line_end):
    text = f'[Event "a"]\n\n1. d4 *\n\n[Event "b"]\n\n1. e4 {{x\n}} e5\n2. {token} {{y}} Nc6 1-0{NEXT_GAME}'
    first, bad, last = read(text.replace("\n", line_end))
    (error,) = bad.errors
    assert error.file == "<stream>"
    assert error.line == 9
    assert error.game_number == 2
    assert error.token == token
    assert str(error).startswith(f"<stream>, line 9, game 2: {token!r}")
    assert moves_of(bad) == "e2e4 e7e5"
    assert bad.result == "1-0"
    assert bad.comments == {1: "x"}
    assert bad.final_board().ply() == 2
    assert first.errors == []
    assert last.errors == []
    assert moves_of(last) == "d2d4 d7d5"


@pytest.mark.parametrize(
    ("text", "cause", "moves"),
    [
        ('[Event "a"]\n1. e4 {lost e5 1-0', "comment is never closed", "e2e4"),
        ('[Event "a"]\n1. e4 (1. d4 d5 e5 1-0', "variation is never closed", "e2e4"),
        ('[Event "a"]\n[White "a]\n1. e4 *', "not of the form", "e2e4"),
        ("[Event a]\n1. e4 *", "not of the form", "e2e4"),
        ('[Event "a"]\n1. Nf3 a6 2. d3 a5 3. Nd2 *', "ambiguous", "g1f3 a7a6 d2d3 a6a5"),
        ('[Event "a"]\n1. e4 f6 2. Qh5+ -- *', "illegal", "e2e4 f7f6 d1h5"),
    ],
)
def test_other_faults(text, cause, moves):
    bad, last = read(text + NEXT_GAME)
    assert cause in str(*bad.errors)
    assert moves_of(bad) == moves
    assert last.errors == []
    assert moves_of(last) == "d2d4 d7d5"


@pytest.mark.parametrize(
    ("tag", "cause"),
    [
        *((f'[Variant "{name}"]', name) for name in ("Crazyhouse", "Atomic", "Atomic960", "Three-check", "Janggi")),
        ('[FEN "8/8/8/8/8/8/8/8 w"]', "king"),
        ('[FEN "nonsense"]', "nonsense"),
    ],
)
@pytest.mark.parametrize("game", [None, "chess"])
def test_a_game_that_cannot_be_set_up_has_no_board(tag, cause, game):
    bad, last = read(f'[Event "a"]\n{tag}\n1. e4 e5 1-0{NEXT_GAME}', game=game)
    assert bad.moves == []
    assert bad.result == "1-0"
    assert bad.errors[0].line == 2
    assert last.errors == []
    for each in (bad, pickle.loads(pickle.dumps(bad))):
        with pytest.raises(GameFileError, match=cause):
            each.final_board()


@pytest.mark.parametrize(
    "name",
    ["Chess960", "chess 960", "CHESS-960", "Fischerandom", "Fischer Random", "FRC", "Freestyle", "wild/fr", None],
)
def test_chess960(name):
    text = f'[FEN "rk4r1/pppppppp/8/8/8/8/PPPPPPPP/RK4R1 w KQkq - 0 1"]\n[variant "{name or ""}"]\n1. O-O O-O-O *'
    (game,) = read(text, chess960=name is None)
    assert moves_of(game) == "b1g1 b8a8"
    assert game.final_board().chess960


@pytest.mark.parametrize(
    "moves",
    [
        "1. 炮二平五 馬８進７\u30002. 马二进三",
        "1.炮2平5马8进72.马2进3",
        "1. C2=5 h8+7 2. H2+3!",
        "1.C2.5H8+72.H2+3",
        "1. Ｃ２＝５ Ｈ８＋７ ２．Ｈ２＋３",  # noqa: RUF001
        "1. H2-E2 H9-G7 2. H0-G2",
        "h2e2 h9g7 h0g2",
        "1、炮二平五 {1. 马二进三} (马二进三)\n1. 马８进７ 2. 马二进三 红胜\n====\n欢迎访问\nhttps://example.org/",
    ],
)
@pytest.mark.filterwarnings("error")
def test_xiangqi_is_recognised_by_its_moves(moves):
    assert [(game.game, moves_of(game), game.errors) for game in read(moves)] == [("xiangqi", "h2e2 h9g7 h0g2", [])]


def test_stacked_soldiers_are_no_move_numbers():
    text = '[FEN "3k5/9/4P4/4P4/4P4/9/9/9/9/5K3 w"] 1. 25.6 K4+1 2.前兵五平四 *'
    assert [(moves_of(game), game.errors) for game in read(text)] == [("e6d6 d9d8 e7f7", [])]


def test_both_games_in_one_file():
    text = '1. e2e4 * 1. c3c4 * 1. b2b4 * [Variant "Standard"] 1. b2b4 g8f6 3. Nf3 * [Red "a"] * 1. b2b4 b9c7 * 1. e4 *'
    games = read(text)
    assert "".join(game.game[0] for game in games) == "cxxcxxc"
    assert [type(game.board()) for game in games[:2]] == [ChessBoard, XiangqiBoard]
    assert not any(game.errors for game in games)
    assert [game.game for game in read("1. b2b4 *", game="xiangqi")] == ["xiangqi"]


def test_a_filter_skips_games_unplayed():
    text = "".join(f'[Round "{number}"]\n1. {"e4" if number % 3 == 0 else "bad"} *\n' for number in range(1, 8))
    games = read(text, where=lambda headers: int(headers["Round"]) % 3 == 0)
    assert [(game.number, moves_of(game), game.errors) for game in games] == [(3, "e2e4", []), (6, "e2e4", [])]


def test_plain_text_that_is_cut_off_says_so():
    whole = '[Event "a"]\n[Result "1-0"]\n\n1. e4 {one\ntwo} e5 (1... c5) 2. Nf3 1-0\n\n'
    for size in range(1, len(whole) - 2):
        first, last = read(whole + whole[:size])
        assert first.errors == [], whole[:size]
        assert type(last.errors[-1]) is CutOffError, whole[:size]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (lambda: '[Event "' + "x" * layout.MAX_TAG_BYTES + '"]', "longer than the limit"),
        (lambda: "".join(f'[T{number} ""]\n\n' for number in range(layout.MAX_TAGS + 1)), "1,000 tags"),
        (lambda: "1. e4 " + "()" * (layout.MAX_TOKENS + 1), "limit of 200,000"),
        (lambda: "1. " + "-- " * (layout.MAX_TOKENS + 1), "200,000 moves"),
        (lambda: "1. e4 {" + "x" * layout.MAX_GAME_BYTES + "} *", "16 MiB"),
    ],
)
def test_limits(text, cause):
    games = fastgen.read_games(io.StringIO("1. e4 *\n" + text()))
    assert moves_of(next(games)) == "e2e4"
    with pytest.raises(GameFileError, match=f"line .*, game 2: .*{cause}"):
        next(games)


def test_up_to_the_limits_all_is_read():
    deep = "(" * layout.MAX_NESTING + ")" * layout.MAX_NESTING
    games = read(f'[Event "{"x" * 60_000}"] 1. {deep} {"-- " * layout.MAX_TOKENS} *\n' * 3 + "1. e4 *\n" * 10_000)
    assert [len(game.moves) for game in games] == [layout.MAX_TOKENS] * 3 + [1] * 10_000


def test_a_game_pickles_and_its_moves_can_be_changed(game):
    text = {"chess": "1. e4! {[%clk 0:01:00]} e5 x", "xiangqi": "1. h2e2! {[%eval #3]} h9g7 x"}[game]
    (first,) = read(f'[Event "a"] {text} 0-1')
    assert summary(pickle.loads(pickle.dumps(first))) == summary(first)
    first.moves.pop()
    assert first.final_board().move_stack == first.moves != []


def test_the_first_pickle_format_opens():
    chess, xiangqi, atomic, result = pickle.loads(
        (Path(__file__).parent.parent / "data" / "games_v1.pickle").read_bytes()
    )
    assert summary(chess)[2:] == (
        "b1g1",
        "1-0",
        {1: "[%clk 0:01:00] [%eval #3]"},
        {1: [1]},
        {1: 60},
        {1: math.inf},
        [(GameFileError, 1, 1, "x")],
    )
    assert chess.headers["White"] == "a"
    assert chess.mates == {1: 3}
    assert chess.final_board().fen() == "rk6/8/8/8/8/8/8/R4RK1 b q - 1 1"
    assert moves_of(xiangqi) == "h2e2"
    assert xiangqi.result == "0-1"
    assert atomic.errors[0].token == "Atomic"
    assert result.mate == 2


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('[White "a"]\n1. e4 {oops 1-0\n\n [White "b"]\n1. d4 {x} d5 0-1', [("e2e4", 1), ("d2d4 d7d5", 0)]),
        ('[Event "a"]\n1. e4 {[%clk 0:0[Event "c"]\n[Site "c"]\n1. d4 {x} d5 0-1', [("e2e4", 1), ("d2d4 d7d5", 0)]),
        ('[Event "b"]\n[FEN "k7/8/8/8/8/8/8/K7 w"]\n[White "A[Event "c"]\n1. d4 *', [("", 1), ("d2d4", 0)]),
        ('[Event "a"]\n[White "A\nB"]\n\n1. e4 1-0', [("e2e4", 1)]),
        ('[Event "a"] x\r\n[Black "C"]\r\n\r\n1. e4 1-0', [("e2e4", 1)]),
        ('[White "a"]\n[Black "b"]\n[White "c"]\n1. e4 *', [("", 0), ("e2e4", 0)]),
        ('[Variant\xa0"Atomic"]\n1. e4 *', [("", 1)]),
        ("1. e4 e5\n\n1. d4 d5\n\n2. c4 *", [("e2e4 e7e5", 0), ("d2d4 d7d5 c2c4", 0)]),
        ("1 e4 e5 2 Nf3 0.5-0.5\n1 d4 *", [("e2e4 e7e5 g1f3", 0), ("d2d4", 0)]),
        ('[Result "0-0"] 1. e4 e5 2. Nf3 Nc6 3. Bc4 Bc5 0-0', [("e2e4 e7e5 g1f3 b8c6 f1c4 f8c5", 0)]),
        ('[pgn][Event "a"] 1. e4 *', [("e2e4", 0)]),
        ('[Format "ICCS"]\n1. H2-H4 H7-H5 2. B2-E2 *', [("h2h4 h7h5 b2e2", 0)]),
        ('[Event "a"] 1. e4 {from [DhtmlXQ]} *', [("e2e4", 0)]),
    ],
)
def test_untidy_files(text, expected):
    assert [(moves_of(game), len(game.errors)) for game in read(text)] == expected


def test_a_comment_below_the_result_is_its_games():
    assert [game.comments for game in read("1. e4 1-0\r\n{resigns}\n\n{intro} 1. d4 *")] == [
        {1: "resigns"},
        {0: "intro"},
    ]


def test_moves_are_no_advertisement():
    with pytest.warns(UserWarning, match="第二局"):
        read("1. 炮二平五 *\n第二局 1. 兵七进一 0-1")


def test_a_chess960_array_with_rights_needs_no_variant_tag():
    (game,) = read('[FEN "nrbbqkrn/pppppppp/8/8/8/8/PPPPPPPP/NRBBQKRN w KQkq - 0 1"] 1. O-O O-O *')
    assert game.errors == []
    assert game.board().chess960
    assert game.final_board().fen() == "nrbbqrkn/pppppppp/8/8/8/8/PPPPPPPP/NRBBQRKN w - - 2 2"


def test_rights_that_fit_only_chess960_need_no_tag():
    text = '[FEN "1r3kr1/8/8/8/8/8/8/1R3KR1 w KQkq - 0 1"] 1. O-O-O *'
    assert moves_of(read(text)[0]) == "f1b1"


@pytest.mark.parametrize("text", ["Dxc4", "Dc4", "Cxc4", "Fxc4", "Axc4", "Txc4", "Lxc4"])
def test_a_foreign_piece_letter_is_no_pawn(text):
    (game,) = read(f'[FEN "4k3/8/8/8/2r5/3P4/8/2Q1K3 w - - 0 1"] 1. {text} *')
    assert game.moves == []
    assert [error.token for error in game.errors] == [text]
