"""The names of what `--stats` counts."""

from fastgen.spec.games import CHESS, GameSpec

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
_CHESS_ONLY = ("en_passant", "castles", "promotions")


def named_statistics(game: GameSpec, counts: list[int]) -> dict[str, int]:
    pairs = zip(STATISTICS, counts, strict=True)
    return {name: number for name, number in pairs if game is CHESS or name not in _CHESS_ONLY}
