"""`Positions`: the questions that it answers."""

from collections.abc import Iterable
from html import escape
from typing import Any, Self, TypeAlias, Unpack

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from fastgen.board.base import Board, kernel_side
from fastgen.counting.local import check_device, nodes_by_unit
from fastgen.counting.method import Method
from fastgen.counting.units import WorkUnits
from fastgen.formats.texts import arrow_of, game_of_column, move_strings, text_column
from fastgen.games.patterns import matching, pattern_terms
from fastgen.games.reading import each_batch
from fastgen.games.selection import Choice, Selection, takes_choice
from fastgen.positions import making
from fastgen.positions.array import PackedArray
from fastgen.positions.planes import checked_flip, features_of, pieces_by_plane, planes_of
from fastgen.positions.playing import played
from fastgen.positions.searching import best_moves, mates_in
from fastgen.runtime.loader import load
from fastgen.runtime.parts import positions as compiled
from fastgen.runtime.target import chosen_target
from fastgen.runtime.threads import BLOCK_ROWS, in_blocks
from fastgen.sources.inputs import Sources, inputs_of
from fastgen.spec import positions as questions
from fastgen.spec.arrays import Flags, Integers, Records, aligned_zeros
from fastgen.spec.chess import CHESS
from fastgen.spec.errors import public
from fastgen.spec.games import check_chess960, game_named
from fastgen.spec.limits import checked_depth, checked_device, checked_flag, checked_threads
from fastgen.spec.pieces import PIECE_VALUES, Side
from fastgen.spec.positions import ROWS_AT_ONCE, VALID, row_dtype
from fastgen.spec.records import BLACK_PIECE, MAX_FEN_BYTES, PIECE_CODES

Threads: TypeAlias = int | None
AnySide: TypeAlias = Side | int | None
_FULLEST, _FASTEST_GROWTH = 0.6, 16  # of the hash set of `distinct`
_GPU_BLOCK_ROWS, _SHOWN_BOARDS = 1 << 20, 12


def _whose(side: AnySide) -> int:
    return questions.TO_MOVE if side is None else kernel_side(side)


@public
class Positions(PackedArray):
    """An array of positions of one game, for asking about millions at once. It never changes.

    Make one with a `from_` method or `load`. `positions[i]` is a board. A slice, a mask or a list of numbers gives
    `Positions`. Unless it says otherwise, a method returns a NumPy array with a value for each row. `threads` is by
    default one for each core, and `side` is by default each row's side to move.

    With `errors="flag"`, a bad row keeps its place and is not `valid`. Its counts of moves are then -1, its FEN is
    None, and all else is 0 or False.

    >>> fens = ["7k/5Q2/6K1/8/8/8/8/8 b", "7k/8/8/8/8/8/8/K7 w", "nonsense"]
    >>> positions = fastgen.Positions.from_fens(fens, errors="flag")
    >>> positions.count_moves().tolist(), positions.is_stalemate().tolist()
    ([0, 3, -1], [True, False, False])
    """

    __slots__ = ()

    @classmethod
    def from_fens(
        cls,
        fens: Any,
        *,
        game: str | None = None,
        chess960: bool = False,
        errors: str = "raise",
        threads: Threads = None,
    ) -> Self:
        """Positions from FENs.

        Args:
            fens: A list, or a NumPy, Arrow, pandas or Polars column. Arrow's `string` and `large_string` are read
                without a copy.
            game: "chess" or "xiangqi". By default, the game that most of the first FENs have.
            chess960: As for `perft`.
            errors: "raise" at the first bad row, or "flag" it as not `valid`.

        Raises:
            FenError: A row is not a FEN. The message gives its number.
            PositionError: The rules do not allow a row's position.
        """
        flags, chess960, threads = (
            making.flags_errors(errors),
            checked_flag("chess960", chess960),
            checked_threads(threads),
        )
        column = text_column("fens", fens)
        chosen = game_of_column(column) if game is None else game_named(game)
        check_chess960(chosen, chess960)
        rows = making.rows_of_fens(column, chosen, chess960, threads)
        if not flags and rows["status"].any():
            raise making.fen_error(column, rows, int(rows["status"].astype(bool).argmax()), chosen, chess960)
        return cls._of(chosen, rows)

    @classmethod
    def from_boards(cls, boards: Iterable[Board], *, game: str | None = None) -> Self:
        """The positions of some boards. An iterator may yield one board again and again, between moves."""
        return cls._of(*making.rows_of_boards(boards, game))

    @classmethod
    def from_records(cls, records: Records, *, threads: Threads = None) -> Self:
        """Positions from a one-dimensional array of records, as `records`, `board.stack` and `jit.play` write them.

        Raises:
            PositionError: A record holds no valid position.
        """
        return cls._of(*making.rows_of_users_records(records, threads))

    @classmethod
    @takes_choice
    def from_games(cls, source: Sources, *, errors: str = "raise", **choice: Unpack[Choice]) -> Self:
        """Every position in the main lines of some games. The arguments are those of `read_games`.

        Raises:
            GameFileError: The file or a game has an error. With `errors="flag"`, a game's error instead becomes one bad
                row after its last good position.
        """
        inputs, selection, flags = inputs_of(source), Selection(choice), making.flags_errors(errors)
        parts = list(
            each_batch(
                inputs, selection, lambda each: cls._of(each.spec, making.rows_of_batch(each, flags)), compiled.ROWS
            )
        )
        empty = game_named(selection.reading.game or CHESS.name)
        return cls.concatenate([cls._of(empty, np.empty(0, row_dtype(empty))), *parts])

    def _numbers(self, question: int, dtype: Any, threads: Threads, side: AnySide = None) -> NDArray[Any]:
        game, rows, answers = self._game, self._rows, np.empty(len(self), dtype)
        whose = _whose(side)

        def ask(block: slice) -> None:
            words = np.zeros(block.stop - block.start, np.uint64)
            compiled.one_number[game](rows[block], question, whose, words)
            answers[block] = words

        in_blocks(ask, len(self), threads)
        return answers

    def _lines(self, question: int, threads: Threads, side: AnySide = None) -> NDArray[np.uint8]:
        width = questions.KIND_SLOTS if question == questions.KIND_COUNTS else len(self._game.squares)
        game, rows, lines = self._game, self._rows, np.zeros((len(self), width), np.uint8)
        whose = _whose(side)
        in_blocks(lambda block: compiled.one_line[game](rows[block], question, whose, lines[block]), len(self), threads)
        return lines

    def count_moves(self, *, threads: Threads = None, device: str = "cpu") -> NDArray[np.int16]:
        """The number of legal moves. With `device="cuda"`, a GPU counts them."""
        if checked_device(device) != "cpu":
            return self.perft(1, threads=threads, device=device).astype(np.int16)
        game, rows, counts = self._game, self._rows, np.empty(len(self), np.int16)

        def count(block: slice) -> None:
            words = aligned_zeros((self._game.view_words + 1, ROWS_AT_ONCE + chosen_target().lanes), np.uint64)
            compiled.count_moves[game](rows[block], words[1:], words[:1], counts[block])

        in_blocks(count, len(self), threads)
        return counts

    def turns(self) -> Flags:
        """True where White, or Red, is to move."""
        return self._rows["turn"].astype(bool)

    def is_check(self, *, threads: Threads = None) -> Flags:
        """Whether the side to move is in check."""
        return self._numbers(questions.IS_CHECK, bool, threads)

    def _is_stuck(self, in_check: bool, threads: Threads) -> Flags:
        found = self.count_moves(threads=threads) == 0
        found[found] = self[found].is_check(threads=threads) == in_check
        return found

    def is_checkmate(self, *, threads: Threads = None) -> Flags:
        """Whether the side to move is in check and has no legal move."""
        return self._is_stuck(True, threads)

    def is_stalemate(self, *, threads: Threads = None) -> Flags:
        """Whether the side to move has no legal move, but is not in check. In xiangqi that loses."""
        return self._is_stuck(False, threads)

    def is_insufficient_material(self, *, threads: Threads = None) -> Flags:
        """Whether the game is drawn for lack of pieces, as on a board."""
        return self._numbers(questions.LACKS_MATERIAL, bool, threads)

    def has_mate_in_one(self, *, threads: Threads = None) -> Flags:
        """Whether a legal move gives checkmate. Stalemate does not count, though in xiangqi it wins too."""
        return self._numbers(questions.MATES_IN_ONE, bool, threads)

    def mate_in(self, moves: int, *, threads: Threads = None) -> NDArray[np.int8]:
        """The fewest moves in which the side to move forces mate, up to `moves`; 0 if it cannot.

        It tries every line, so each further move takes some hundred times as long. In xiangqi a stalemate wins too.
        Draws by repetition or the clock are ignored. Ctrl-C stops it.

        >>> fastgen.Positions.from_fens(["7k/8/5K2/8/8/8/8/R7 w", "startpos"]).mate_in(2).tolist()
        [2, 0]
        """
        return mates_in(self, moves, threads)

    def search(
        self, *, depth: int | None = None, nodes: int | None = None, threads: Threads = None
    ) -> tuple[NDArray[np.uint16], NDArray[np.int32]]:
        """The move code and the score that `fastgen.search` finds for each row, as `moves, scores`.

        The result is the same for any number of threads. A row without a move has the code 0. Ctrl-C stops it.

        Args:
            depth: The plies to search.
            nodes: The most moves to play for each row.
        """
        return best_moves(self, depth, nodes, threads)

    def matches(self, pattern: str, *, threads: Threads = None) -> Flags:
        """Whether the position has all terms of [a pattern](../games.md#patterns).

        >>> fastgen.Positions.from_fens(["4k3/8/8/8/3P4/8/8/4K3 w", "startpos"]).matches("Pd? !Pc? !Pe?").tolist()
        [True, False]

        Raises:
            ArgumentError: A term is wrong. The message names it.
        """
        game, rows, terms = self._game, self._rows, [pattern_terms(pattern, self._game)]
        found = in_blocks(
            lambda block: matching(game, rows[block], terms) & (rows[block]["status"] == VALID), len(rows), threads
        )
        return np.concatenate(found) if found else np.zeros(0, bool)

    def keys(self, *, threads: Threads = None) -> NDArray[np.uint64]:
        """The 64-bit hash of each position, as `board.key`."""
        return self._numbers(questions.KEY, np.uint64, threads)

    def mobility(self, side: AnySide = None, *, threads: Threads = None) -> NDArray[np.int16]:
        """The number of legal moves that the side would have on its turn. Capturing a king is not counted."""
        return np.where(self.valid, self._numbers(questions.MOBILITY, np.int16, threads, side), np.int16(-1))

    def piece_counts(self, side: AnySide = None, *, threads: Threads = None) -> NDArray[np.uint8]:
        """How many pieces the side has, with a column for each type: `piece_counts()[:, PieceType.PAWN]`."""
        by_kind, counts = (
            self._lines(questions.KIND_COUNTS, threads, side),
            np.zeros((len(self), len(PIECE_VALUES[self.game])), np.uint8),
        )
        counts[:, list(self._game.kinds)] = by_kind[:, list(self._game.kinds.values())]
        return counts

    def material(self, side: AnySide = None, *, threads: Threads = None) -> NDArray[np.int32]:
        """The sum of the side's pieces in centipawns, by the default values of `jit.see`."""
        counts: Any = self.piece_counts(side, threads=threads)
        return counts @ np.array(PIECE_VALUES[self.game], np.int32)

    def pieces(self, *, threads: Threads = None) -> NDArray[np.int8]:
        """A column for each square: the `PieceType` there, negative for Black, or 0 if it is empty."""
        types = np.zeros(PIECE_CODES, np.int8)
        for code, piece in self._game.pieces.items():
            types[code] = -piece.piece_type if code & BLACK_PIECE else piece.piece_type
        return types[self._lines(questions.PIECES, threads)]

    def attacks(self, side: AnySide = None, *, threads: Threads = None) -> NDArray[np.uint8]:
        """A column for each square: the number of the side's pieces that attack it, as in `board.attackers`."""
        return self._lines(questions.ATTACKS, threads, side)

    def checkers(self, *, threads: Threads = None) -> Flags:
        """A column for each square: whether its piece gives check."""
        return self._lines(questions.CHECKERS, threads).view(bool)

    def pinned(self, side: AnySide = None, *, threads: Threads = None) -> Flags:
        """A column for each square: whether it is in `board.pinned(side)`."""
        return self._lines(questions.PINNED, threads, side).view(bool)

    def planes(
        self,
        side: AnySide = None,
        *,
        flip: str | None = "mirror",
        channels_last: bool = False,
        state: bool = True,
        dtype: Any = None,
        out: NDArray[Any] | None = None,
        threads: Threads = None,
    ) -> NDArray[Any]:
        """Input planes for your own network, with the axes row, plane, rank and file.

        The viewer's pieces come first, then the opponent's. [Self-play](../selfplay.md#planes-without-history) lists
        the planes.

        Args:
            side: The viewer, whose back rank is rank 0. `Side.WHITE` never turns the board.
            flip: How Black sees the board: "mirror" the ranks, "rotate" by 180°, or None. Pass your `encoding.flip`.
            channels_last: Put the plane axis last.
            state: Include castling, en passant and the turn. Without them there are 12 planes, or 14 in xiangqi.
            dtype: bool, or any integer or float type. By default that of `out`, or else float32.
            out: An array to fill.
        """
        whose = _whose(side)
        channels_last, state = checked_flag("channels_last", channels_last), checked_flag("state", state)
        return planes_of(self, whose, checked_flip(flip), channels_last, state, dtype, out, threads)

    def features(
        self, side: AnySide = None, *, flip: str | None = "mirror", threads: Threads = None
    ) -> tuple[NDArray[np.int32], Integers]:
        """The input of a sparse layer: where each row's flattened `planes(side, state=False)` is 1.

        Returns `indices, offsets`, where row i has `indices[offsets[i] : offsets[i + 1]]`. PyTorch's `EmbeddingBag`
        takes them with `include_last_offset=True`.
        """
        return features_of(self, _whose(side), checked_flip(flip), threads)

    def bitboards(self, *, threads: Threads = None) -> NDArray[np.uint64]:
        """A uint64 mask for each piece type, White's or Red's first and then Black's.

        The order is PNBRQK in chess. In xiangqi it is KABNRCP, and a mask is two words with the low one first.
        """
        game, rows, pieces = self._game, self._rows, pieces_by_plane(self._game)
        boards = np.empty((len(rows), len(pieces) * (1 if game is CHESS else 2)), np.uint64)
        in_blocks(lambda block: compiled.fill_bitboards[game](rows[block], pieces, boards[block]), len(rows), threads)
        return boards if game is CHESS else boards.reshape(len(rows), len(pieces), 2)

    def mirror(self, *, threads: Threads = None) -> Self:
        """New positions with the colours swapped and the ranks reversed, as `board.mirror()`."""
        game, rows, mirrored = self._game, self._rows, np.empty(len(self), self._raw.dtype)
        in_blocks(lambda block: compiled.mirror_rows[game](rows[block], mirrored[block]), len(rows), threads)
        return self._of(game, mirrored)

    def flip(self, *, threads: Threads = None) -> Self:
        """New positions with the files reversed, left to right. Castling rights are dropped."""
        game, rows, flipped = self._game, self._rows, np.empty(len(self), self._raw.dtype)
        in_blocks(lambda block: compiled.flip_rows[game](rows[block], flipped[block]), len(rows), threads)
        return self._of(game, flipped)

    def _repr_html_(self) -> str:
        """In a notebook, the first boards as a grid."""
        first = self[:_SHOWN_BOARDS]
        pictures = (
            first[row].svg(size=200) if error is None else escape(error) for row, error in enumerate(first.errors)
        )
        figures = "".join(
            f'<figure style="margin:4px">{each}<figcaption>{row}</figcaption></figure>'
            for row, each in enumerate(pictures)
        )
        return f'<div style="display:flex;flex-wrap:wrap">{figures}</div><p>{escape(repr(self))}</p>'

    def _fen_column(self, threads: Threads) -> Any:
        game, rows = self._game, self._rows

        def write(block: slice) -> Any:
            part = rows[block]
            data, offsets = np.empty(len(part) * MAX_FEN_BYTES, np.uint8), np.empty(len(part) + 1, np.int32)
            compiled.write_fens[game](part, data, offsets)
            return arrow_of(data, offsets, part["status"] == VALID)

        return pa.chunked_array(in_blocks(write, len(self), threads), pa.string())

    def fens(self, *, threads: Threads = None) -> NDArray[np.object_]:
        """The FEN of each position, as `board.fen()`."""
        return self._fen_column(threads).to_numpy()

    def legal_moves(self, *, uci: bool = False, threads: Threads = None) -> tuple[NDArray[Any], Integers]:
        """All legal moves, as move codes or with `uci` as text.

        Returns `moves, offsets`, where row i has `moves[offsets[i] : offsets[i + 1]]`.
        """
        load(self._game, compiled.FEATURES, compiled.CHILDREN)
        uci, counts = checked_flag("uci", uci), self.count_moves(threads=threads).clip(0)
        offsets = np.concatenate(([0], counts.cumsum(dtype=np.int64)))
        game, rows, codes = self._game, self._rows, np.zeros(offsets[-1], np.uint16)
        in_blocks(
            lambda block: compiled.list_moves[game](rows[block], offsets[block.start :], codes), len(self), threads
        )
        if not uci:
            return codes, offsets
        return move_strings(game, codes, rows["chess960"].repeat(counts)), offsets

    def children(self, *, threads: Threads = None) -> tuple[Self, Integers]:
        """The position after each of `legal_moves`, as `positions, offsets` with the same offsets."""
        codes, offsets = self.legal_moves(threads=threads)
        game, rows, children = self._game, self._rows, np.empty(len(codes), self._raw.dtype)
        in_blocks(
            lambda block: compiled.list_children[game](rows[block], offsets[block.start :], codes, children),
            len(self),
            threads,
        )
        return self._of(self._game, children), offsets

    def play(self, moves: Any, *, errors: str = "raise", threads: Threads = None) -> Self:
        """The positions after one move in each row. A row that is not `valid` stays as it is.

        >>> fastgen.Positions.from_fens(["6k1/5ppp/8/8/8/8/8/R3K3 w"]).play(["Ra8"]).is_checkmate().tolist()
        [True]

        Args:
            moves: One for each row: move codes, `Move`s, or text in any notation.
            errors: "raise" at the first bad move, as `board.push` would, or "flag" its row as not `valid`.
        """
        flags = making.flags_errors(errors)
        return self._of(self._game, played(self, moves, flags, checked_threads(threads))[0])

    def perft(self, depth: int, *, threads: Threads = None, device: str = "cpu") -> Integers:
        """The perft count of each row, without a hash table. With `device="cuda"`, a GPU counts."""
        depth, method = checked_depth(depth), Method(checked_threads(threads), device=checked_device(device))
        counts, block = np.full(len(self), -1, np.int64), BLOCK_ROWS if device == "cpu" else _GPU_BLOCK_ROWS
        check_device(device)
        if depth == 1 and device == "cpu":
            return self.count_moves(threads=threads).astype(np.int64)
        for start in range(0, len(self), block):
            chosen = start + self[start : start + block].valid.nonzero()[0]
            counts[chosen] = nodes_by_unit(
                WorkUnits.each(self._game, self[chosen].records(threads=threads), depth), method
            )
        return counts

    def distinct(self, *, threads: Threads = None, inverse: bool = False) -> tuple[Any, ...]:
        """Each position once, in the order of first occurrence, and how often it occurs: `positions, counts`.

        Positions are compared whole, as for a repetition, so clocks and an illegal en passant capture make no
        difference. Bad rows are grouped by their reason. With `inverse`, a third array has each row's index among the
        distinct ones.
        """
        checked_threads(threads)  # one is enough: the time goes to waiting for memory
        game, rows, size, slots = self._game, self._rows, 0, np.zeros(0, np.uint64)
        # Only the part that gets filled takes memory.
        distinct, counts = np.empty(len(rows), rows.dtype), np.zeros(len(rows), np.int64)
        places = np.empty(len(rows) * checked_flag("inverse", inverse), np.int64)
        for start in range(0, len(rows), BLOCK_ROWS):
            block = rows[start : start + BLOCK_ROWS]
            if _FULLEST * len(slots) < size + len(block):
                # Sized for the share of new rows so far, but in case that falls, for no more than a multiple of them.
                expected = min(size * len(rows) // max(start, 1), _FASTEST_GROWTH * size)
                slots = np.zeros(2 * (expected + len(block)), np.uint64)
                compiled.enter_distinct[game](distinct[:size], slots)
            size = compiled.collect_distinct[game](block, slots, size, distinct, counts, places[start:])
        for array in (distinct, counts):
            array.resize(size, refcheck=False)
        return self._of(game, distinct), counts, *[places] * bool(inverse)
