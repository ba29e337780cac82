"""Variations: reading, changing, storing and writing them."""

import copy
import io
import pickle
import random

import chess.pgn
import pytest

import fastgen
from fastgen import ArgumentError, ChessBoard, Game, IllegalMoveError
from fastgen.spec.pgn import MAX_NESTING
from tests.support import processes
from tests.support.boards import BOARDS
from tests.support.games import cbf, cbr, dhtmlxq, moves_of, pgn, random_tree, read, tree_of, xqf

TEXT = "1. e4 {a} (1. d4! {[%eval 0.3]} d5 (1... Nf6 {b} {c}) (1... f5) 2. c4) ({d} 1. c4) {e} 1... e5 (1... c5) *"


def movetext(games, **options):
    return " ".join(pgn(games, **options).partition("\n\n")[2].split())


def test_a_variation_is_a_game_that_starts_before_its_move():
    (game,) = read(TEXT)
    queens, english = game.variations[1]
    assert moves_of(queens) == "d2d4 d7d5 c2c4"
    assert queens.nags == {1: [1]}
    assert queens.evals == {1: 0.3}
    assert queens.board() == ChessBoard()
    assert [(moves_of(each), each.comments) for each in queens.variations[2]] == [("g8f6", {1: "b c"}), ("f7f5", {})]
    assert english.comments == {0: "d"}
    assert english.variations == {}
    assert game.comments == {1: "a e"}
    assert game.variations[2][0].final_board() == ChessBoard("startpos moves e4 c5")


def test_what_is_written():
    assert movetext(read(TEXT)) == TEXT.replace("d4!", "d4 $1").replace("} d5", "} 1... d5")
    assert (
        movetext(read(TEXT), comments=False)
        == "1. e4 (1. d4 $1 1... d5 (1... Nf6) (1... f5) 2. c4) (1. c4) 1... e5 (1... c5) *"
    )
    assert movetext(read(TEXT), variations=False, notation="lan") == "1. e2-e4 {a} {e} 1... e7-e5 *"
    assert movetext(read(TEXT), variations=False, comments=False, notation="uci") == "1. e2e4 e7e5 *"


@pytest.mark.parametrize("seed", range(4))
def test_a_tree_survives_pgn_and_pickle(game, seed):
    made = random_tree(BOARDS[game](), random.Random(seed))
    assert str(tree_of(made)).count("[(") > 3
    for notation in ("uci", "wxf", "chinese"):
        (found,) = read(text := pgn(made, notation=notation))
        assert max(map(len, text.splitlines())) < 80
        assert pgn(read(text), notation=notation) == text  # straight from the text, this time
        assert tree_of(found) == tree_of(made)
    assert tree_of(pickle.loads(pickle.dumps(read(text)[0]))) == tree_of(copy.deepcopy(made)) == tree_of(made)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("save", [lambda game: xqf(game, 10), lambda game: xqf(game, 18), dhtmlxq, cbr, cbf])
def test_xiangqis_formats_hold_trees(save, seed):
    made = random_tree(BOARDS["xiangqi"](), random.Random(seed), nags=False)
    (found,) = read(save(made))
    assert tree_of(found) == tree_of(made)
    assert found.errors == []


def test_a_bad_move_ends_only_its_variation():
    (game,) = read("\n1. e4 (1. d4\nd4 2. c4 (2. Nf3) {lost?}) (see below) (1. c4) e5 *")
    first, prose, last = game.variations[1]
    assert moves_of(game) == "e2e4 e7e5"
    assert game.errors == []
    assert moves_of(first) == "d2d4"
    assert moves_of(prose) == ""
    assert last.errors == []
    assert [(error.line, error.game_number, error.token) for error in first.errors + prose.errors] == [
        (3, 1, "d4"),
        (3, 1, "see"),
    ]
    text = "1. e4 (1. d4 d4 2. c4 (2. Nf3) {lost?}) e5 *"
    assert text in pgn(read(text))


@pytest.mark.parametrize(
    ("text", "written"),
    [
        ("1. (1. d4) e4 *", "1. e4 (1. d4) *"),
        ("1. e4 ((1. d4) 1. c4) *", "1. e4 (1. c4 (1. d4)) *"),
        ("1. e4 ((1. d4)) ({a}) *", "1. e4 () (1. d4) ({a}) *"),
        ("1. e4 (1. d4 1-0) ; a}\n e5 (1... --) *", "1. e4 (1. d4) {a&#125;} 1... e5 (1... --) *"),
    ],
)
def test_odd_variations(text, written):
    assert movetext(read(text)) == written


def test_nesting_up_to_the_limit_and_past_it():
    deep, too_deep = (
        f"1. e4 {'(1. d4 ' * depth}{')' * depth} (1. c4) e5 *\n" for depth in (MAX_NESTING, MAX_NESTING + 1)
    )
    game, refused, following = read(deep + too_deep + "1. d4 *")
    line, depth = pickle.loads(pickle.dumps(game)), 0
    assert pgn(line) == pgn(read(deep))
    while line.variations:
        line, depth = line.variations[1][0], depth + 1
    assert depth == MAX_NESTING
    assert game.errors == []
    assert following.errors == []
    assert moves_of(refused) == "e2e4 e7e5"
    assert list(map(moves_of, refused.variations[1])) == ["c2c4"]
    assert "game 2: variations are nested deeper than the limit of 10,000" in str(refused.errors[0])


def test_changing_the_moves_drops_the_variations_that_no_longer_fit():
    (game,) = read("1. e4 (1. d4) e5 (1... c5) 2. Nf3 (2. f4) *")
    game.moves[1:] = ["d5", "exd5"]
    assert movetext(game) == "1. e4 (1. d4) 1... d5 (1... c5) 2. exd5 *"


def test_wrong_variations_are_refused():
    game, other = Game(ChessBoard("startpos moves e4 e5")), Game(ChessBoard("startpos moves d4"))
    for variations, error in (
        ({2: [other]}, IllegalMoveError),
        ({3: [other]}, ArgumentError),
        ({1: other}, ArgumentError),
        ({1: [game]}, ArgumentError),
    ):
        game.variations = variations
        with pytest.raises(error):
            pgn(game)


def test_the_stored_sample_of_version_2_opens():
    games = pickle.loads((processes.ROOT / "tests/data/games_v2.pickle").read_bytes())
    assert [tree_of(game) for game in games] == [tree_of(game) for game in read(f"{TEXT}\n\n1. C2=5 (1. P7+1) *")]


def theirs(text):
    def tree(node):
        comments = getattr(node, "comments", None), getattr(node, "starting_comments", None)
        words = [" ".join(each or ()).split() for each in comments]
        return node.move, words, node.nags, list(map(tree, node.variations))

    file = io.StringIO(text)
    return list(map(tree, iter(lambda: chess.pgn.read_game(file), None)))


@pytest.mark.parametrize("name", ["lichess_study.pgn", "linares_variations.pgn"])
def test_python_chess_sees_the_same_trees(oracle, name):
    path = oracle / "chess" / "files" / name
    expected, changed = theirs(path.read_text("utf-8-sig", "replace")), list(fastgen.read_games(path))
    assert sum(len(game.variations) for game in changed) > 100
    assert theirs(pgn(fastgen.read_games(path))) == expected
    assert theirs(pgn(changed)) == expected
    assert theirs(processes.fastgen("games", path).stdout) == expected


def test_a_copy_may_be_shortened_by_a_program_that_knows_no_variations():
    (game,) = read("1. e4 (1. d4) e5 (1... c5) 2. Nf3 *")
    for twin in (copy.copy(game), pickle.loads(pickle.dumps(game))):
        del twin.moves[1:]
        assert pgn([twin]).endswith("1. e4 (1. d4) *\n\n")
