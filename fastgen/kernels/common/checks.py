"""Which moves may give check. Those are played to find out, so marking too many only costs time."""

from typing import Generic, NamedTuple

from fastgen.compiler import AnyMask, if_any, inline
from fastgen.kernels.common.groups import Group


class Posts(NamedTuple, Generic[AnyMask]):
    landing: tuple[AnyMask, ...]  # by kind of piece: where its arrival may give check
    leaving: AnyMask  # where any piece's departure may


@inline
def suspects_of_piece(posts: Posts[AnyMask], group: Group[AnyMask]) -> AnyMask:
    return group.targets & (posts.landing[group.kind] | if_any(group.origins & posts.leaving))
