"""The memory in which perft is counted."""

from typing import Annotated, NamedTuple, TypeAlias

import numpy as np

from fastgen.spec.arrays import GAME_RECORD, Array, Counter, Integers, Moves, Records, Words, WordTable

# A count of any size is an array of limbs, the lowest first.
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
COLUMNS = len(STATISTICS)
NODES, CAPTURES, EN_PASSANT, CASTLES, PROMOTIONS, FIRST_CHECK = range(6)


UnitCounts: TypeAlias = Annotated[Integers, Array(np.int64, 3)]  # by unit or ply, limb and statistic
_Queues: TypeAlias = Annotated[Words, Array(np.uint64, 3)]  # by plies to go, word of a view, and place in the queue
_MoveLists: TypeAlias = Annotated[Moves, Array(np.uint16, 2)]


class VectorSpace(NamedTuple):
    """One thread's memory for counting in bulk."""

    queues: _Queues  # a view, and then the number of the root that it stems from
    count_batch: int  # the address of the bit-sliced counter
    batch: Words  # its memory, of `batch_words`
    nodes: Integers  # by root
    spare: Words  # as long as a queue


BATCH_VECTORS = 64  # a batch has a position for each bit of a vector
RUN_VECTORS = 4  # of siblings, whose children are mixed in a batch


def batch_words(lanes: int) -> int:
    """Enough for either game. Most of it is for the longest possible lists of moves, and is never touched."""
    return 46_000 * lanes + 150_000


class ScalarSpace(NamedTuple):
    """One thread's memory for playing every move. The first three are indexed by the number of plies to go."""

    positions: Records
    moves: _MoveLists
    unplayed: Integers
    key_sum: Words  # over all leaves: the evidence that each was really played


class StatsSpace(NamedTuple):
    """One thread's memory for counting with statistics."""

    queues: _Queues  # a view, and room for a mask
    count_batch: int  # the address of `sift_batch`
    batch: Words
    counts: Annotated[Integers, Array(np.int64, least_length=COLUMNS)]


Space = VectorSpace | ScalarSpace | StatsSpace


class Claims(NamedTuple):
    """How threads share work units out among themselves."""

    at_once: int  # the number of units that a thread takes at a time
    claimed: Counter  # the number of units that are taken
    done: Integers  # for each unit: not zero once its count stands
    stop: Counter  # not zero to end the work early


WAYS = 5  # entries in a bucket of the table; those of a plain perft fill two cache lines
KEY_WORDS, LINE_WORDS = 2, 8
LEAF_DEPTH = 3  # the table's last ply. Two plies are counted as quickly as they would be looked up
MOST_LEAVES = 1024  # that are counted together


class TableSpace(NamedTuple):
    """The shared table, and one thread's memory for using it, which is indexed by the number of plies to go."""

    table: WordTable
    salt: Annotated[Words, Array(np.uint64, least_length=KEY_WORDS)]  # of its keys
    positions: Annotated[Records, Array(GAME_RECORD, 2)]  # the one at each depth, but several leaves
    moves: _MoveLists
    keys: Annotated[Words, Array(np.uint64, 3)]  # by half, and child
    counts: UnitCounts
    leaf_counts: UnitCounts  # by leaf instead, in one limb
    twigs: Integers  # by leaf: the number of its parent among those that wait
    twig_counts: UnitCounts  # in one limb


# For counting distinct positions.
RANGE_BITS = 40
CHUNK = 1 << 14  # the children that are made at once
AHEAD = 64  # the slots that are fetched at once
FULL = -1  # in place of the size of a set


class HashRange(NamedTuple):
    """The positions whose hash, of RANGE_BITS bits, lies in this range."""

    first: int
    stop: int
