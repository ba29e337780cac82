"""The three walks of a whole tree under one name. The type of a thread's memory picks one."""

from fastgen.compiler import by_type, kernel
from fastgen.counting.limbs import Integers
from fastgen.counting.method import Method
from fastgen.kernels.common.record import Record
from fastgen.kernels.counting.scalar_walk import ScalarSpace, scalar_space, walk_each_move
from fastgen.kernels.counting.stats_walk import StatsSpace, stats_space, walk_with_stats
from fastgen.kernels.counting.vector_walk import VectorSpace, vector_space, walk_in_lanes
from fastgen.spec.games import GameSpec

Space = VectorSpace | ScalarSpace | StatsSpace
_walk = by_type({VectorSpace: walk_in_lanes, ScalarSpace: walk_each_move, StatsSpace: walk_with_stats})


def new_space(game: GameSpec, depth: int, method: Method) -> Space:
    return (stats_space if method.stats else vector_space if method.bulk else scalar_space)(game, depth)


@kernel
def walk(space: Space, root: Record, depth: int, stop: Integers, counts: Integers) -> None:
    """For a depth from 1 to MAX_DEPTH. The counts mean nothing once `stop[0]` is set.

    They are single words: a tree would have to be walked for decades to overflow one.
    """
    _walk(space, root, depth, stop, counts)
