"""The memory in which perft is counted."""

from typing import NamedTuple

from fastgen.spec.arrays import Integers, Moves, Records, Words

LIMB_BITS = 48  # which leaves room to add up all children before carrying
LIMB_MASK = (1 << LIMB_BITS) - 1
_BITS_A_PLY = 9  # no position has more than 512 moves


def limbs_for(depth: int) -> int:
    return depth * _BITS_A_PLY // LIMB_BITS + 1


# Checkpoints hold them in this order.
STATISTICS = (
    "nodes",
    "captures",
    "en_passant",
    "castles",
    "promotions",
    "checks",
    "discovered_checks",
    "double_checks",
    "checkmates",
    "discovered_checks_with_mates",
    "double_checks_with_mates",
)
COLUMNS, FIRST_CHECK = len(STATISTICS), STATISTICS.index("checks")


class VectorSpace(NamedTuple):
    """One thread's memory."""

    queues: Words


class ScalarSpace(NamedTuple):
    """One thread's memory. The first three are indexed by the number of plies to go."""

    positions: Records
    moves: Moves
    unplayed: Integers
    key_sum: Words  # over all leaves: the evidence that each was really played


class StatsSpace(NamedTuple):
    """One thread's memory."""

    queues: Words
    suspects: Words


Space = VectorSpace | ScalarSpace | StatsSpace


_BATCH = 256  # so that a last, partly filled vector and the sums across lanes cost little


WAYS = 5  # entries in a bucket; those of a plain perft fill two cache lines
KEY_WORDS, LINE_WORDS = 2, 8


def words_in_bucket(columns: int) -> int:
    return -(-WAYS * (KEY_WORDS + columns) // LINE_WORDS) * LINE_WORDS


LEAF_DEPTH = 3  # the least at which a single position's tree fills the lanes


class TableSpace(NamedTuple):
    """The shared table, and one thread's memory. The last four are indexed by the number of plies to go."""

    table: Words
    leaves: Space
    positions: Records
    moves: Moves
    keys: Words
    counts: Integers


RANGE_BITS = 40
CHUNK = 1 << 14  # the children that are made at once
AHEAD = 64  # the slots that are fetched at once
FULL = -1


class HashRange(NamedTuple):
    first: int
    stop: int
