"""Patterns, mates and searches over many rows, and mirrored positions."""

import io
import random

import numpy as np
import pyarrow as pa
import pytest

import fastgen
from fastgen import ArgumentError, Positions
from tests.support.games import pgn, random_game
from tests.support.random_positions import random_positions

SHUFFLES = {"chess": "Nf3 Nf6 Ng1 Ng8 ", "xiangqi": "h0g2 h9g7 g2h0 g7h9 "}


def positions_of(game, count):
    return Positions.from_fens([each.fen() for each in random_positions(game, count)], game=game)


def letters_by_square(board):
    rows = board.fen().split()[0].split("/")[::-1]
    spread = ("".join("." * int(each) if each.isdigit() else each for each in row) for row in rows)
    first = int(board.game == "chess")
    return {
        f"{'abcdefghi'[file]}{rank}": each for rank, row in enumerate(spread, first) for file, each in enumerate(row)
    }


def test_patterns_agree_with_a_look_at_each_square(game):
    positions, rng, matched = positions_of(game, 300), random.Random(0), 0
    boards = list(map(letters_by_square, positions))
    for _ in range(150):
        terms = []
        for square in rng.sample(sorted(boards[0]), rng.randint(1, 3)):
            letters = "".join(rng.sample("PRNBKprnbk", rng.randint(1, 3)))
            terms.append((rng.random() < 0.3, letters, rng.choice([square[0], "?"]), rng.choice([square[1], "?"])))
        expected = [
            all(
                is_negated
                != any(each in letters and file in ("?", at[0]) and rank in ("?", at[1]) for at, each in board.items())
                for is_negated, letters, file, rank in terms
            )
            for board in boards
        ]
        pattern = " ".join("!" * term[0] + "".join(term[1:]) for term in terms)
        assert positions.matches(pattern).tolist() == expected, pattern
        matched += sum(expected)
    assert matched > 3000


def test_a_board_as_a_pattern_and_a_bad_row():
    positions = Positions.from_fens(["startpos", "nonsense", "4k3/8/8/8/8/8/8/4K3 w"], errors="flag")
    assert positions.matches("8/pp3ppp/8/8/8/8/PP3PPP/8").tolist() == [True, False, False]
    assert positions.matches("!Qd1").tolist() == [False, False, True]
    with pytest.raises(ArgumentError, match="term 1"):
        positions.matches("Ce?")


def wins(board, moves):
    """By trying everything."""
    for move in board.legal_moves:
        board.push(move)
        is_won = (
            bool(replies := board.legal_moves)
            and moves > 1
            or not replies
            and (board.is_check() or board.game == "xiangqi")
        )
        for reply in replies:
            if is_won:
                board.push(reply)
                is_won = wins(board, moves - 1)
                board.pop()
        board.pop()
        if is_won:
            return True
    return False


def test_mates_agree_with_trying_everything(game):
    positions = positions_of(game, 1500)
    found = positions.mate_in(2)
    rows = sorted({*found.nonzero()[0][:150].tolist(), *range(0, len(positions), 10)})
    assert found[rows].tolist() == [next((n for n in (1, 2) if wins(positions[row], n)), 0) for row in rows]
    assert set(found.tolist()) == {0, 1, 2}


def test_a_stalemate_wins_only_in_xiangqi():
    assert Positions.from_fens(["3k5/9/9/9/9/9/9/9/R8/4K4 w"]).mate_in(3).tolist() == [1]
    assert Positions.from_fens(["k7/P7/8/1K6/8/8/8/8 w"]).mate_in(3).tolist() == [0]


@pytest.mark.parametrize("limit", [{"depth": 3}, {"nodes": 500}], ids=str)
def test_a_search_of_rows_is_that_of_each_board(game, limit):
    positions = Positions.from_games(io.StringIO(pgn(random_game(game, 0, 40))))
    moves, scores = positions.search(threads=3, **limit)
    results = [fastgen.search(board, **limit) for board in positions]
    assert moves.tolist() == [result.move.code if result.move else 0 for result in results]
    assert scores.tolist() == [result.score for result in results]
    assert np.array_equal(positions.search(threads=1, **limit), (moves, scores))


def test_flipping_mirrors_each_rank(game):
    positions = positions_of(game, 300)
    for fen, flipped in zip(positions.fens(), positions.flip().fens(), strict=True):
        board, turn, _, passed, *clocks = fen.split()
        passed = passed.translate(str.maketrans("abcdefgh", "hgfedcba"))
        assert flipped.split() == ["/".join(rank[::-1] for rank in board.split("/")), turn, "-", passed, *clocks]


def test_the_ending_of_each_row_is_the_boards_outcome(game):
    text = pgn(random_game(game, seed, 600) for seed in range(8)) + f'[Event "?"]\n\n{SHUFFLES[game] * 5}*'
    expected = []
    for each in fastgen.read_games(io.StringIO(text)):
        board = each.board()
        for move in [*each.moves, None]:
            outcome = board.outcome(claim_draw=True) if game == "chess" else board.outcome()
            expected.append(outcome and outcome.reason)
            if move:
                board.push(move)
    assert pa.table(fastgen.scan(io.StringIO(text), columns="ending"))["ending"].to_pylist() == expected
    assert len(set(expected)) > 2


def test_rows_of_a_batch_keep_their_history(game):
    (batch,) = fastgen.scan(io.StringIO(pgn(random_game(game, seed, 20) for seed in range(3))))
    encoding, rows = fastgen.Encoding("lc0" if game == "chess" else "px0"), [40, 3, 25]
    assert np.array_equal(encoding.observe(batch[rows]), encoding.observe(batch)[rows])
    assert batch[rows].table["ply"].to_pylist() == [19, 3, 4]


def test_pictures_in_a_notebook(game):
    assert positions_of(game, 3)._repr_html_().count("<svg") == 3
    played = random_game(game, 0, 5)
    assert played._repr_svg_().startswith("<svg")
    picture = played.final_board().svg(arrows=[played.moves[0]])
    assert picture._repr_svg_() == picture
