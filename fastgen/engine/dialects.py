"""What the engine says, in UCI and in UCCI."""

from importlib.metadata import PackageNotFoundError, version

from fastgen.engine.search import DEFAULT_HASH_MB, SearchResult
from fastgen.spec.limits import most_megabytes
from fastgen.spec.search import MATE

DEFAULT_OVERHEAD_MS, MOST_OVERHEAD_MS = 20, 10_000
_UCCI_MATE, _CENTIPAWNS_PER_UCCI_POINT = 10_000, 4  # there a horse is worth about 100


def _identity() -> list[str]:
    try:
        name = f"fastgen {version('fastgen')}"
    except PackageNotFoundError:
        name = "fastgen"
    return [f"id name {name}", "id author the fastgen project"]


class Uci:
    no_move = "bestmove (none)"
    farewell: tuple[str, ...] = ()

    def greeting(self, game: str | None) -> list[str]:
        options = [
            f"Hash type spin default {DEFAULT_HASH_MB} min 1 max {most_megabytes()}",
            "Clear Hash type button",
            "Threads type spin default 1 min 1 max 1",
            "Ponder type check default false",
            f"Move Overhead type spin default {DEFAULT_OVERHEAD_MS} min 0 max {MOST_OVERHEAD_MS}",
            *["UCI_Chess960 type check default false"] * (game != "xiangqi"),
            *["UCI_Variant type combo default chess var chess var xiangqi"] * (game is None),
        ]
        return [*_identity(), *(f"option name {option}" for option in options), "uciok"]

    def progress(self, result: SearchResult) -> list[str]:
        score = f"cp {result.score}" if result.mate is None else f"mate {result.mate}"
        rate = round(result.nodes / result.seconds) if result.seconds else 0
        effort = f"nodes {result.nodes} nps {rate} time {round(1000 * result.seconds)}"
        return [f"info depth {result.depth} score {score} {effort}{self._line(result)}"]

    def _line(self, result: SearchResult) -> str:
        return " ".join(["", "pv", *map(str, result.pv)]) if result.pv else ""

    def answer(self, result: SearchResult, offers_draw: bool) -> str:
        if result.move is None:
            return self.no_move
        return f"bestmove {result.move}" + "".join(f" ponder {reply}" for reply in result.pv[1:2])


class Ucci(Uci):
    no_move = "nobestmove"
    farewell = ("bye",)

    def greeting(self, game: str | None) -> list[str]:
        options = [
            f"hashsize type spin min 1 max {most_megabytes()} default {DEFAULT_HASH_MB}",
            "usemillisec type check default false",
            "ponder type check default false",
            "newgame type button",
        ]
        return [*_identity(), *(f"option {option}" for option in options), "ucciok"]

    def progress(self, result: SearchResult) -> list[str]:
        size = abs(result.score)
        size = size // _CENTIPAWNS_PER_UCCI_POINT if result.mate is None else size - MATE + _UCCI_MATE
        return [
            f"info time {round(1000 * result.seconds)} nodes {result.nodes}",
            f"info depth {result.depth} score {size if result.score > 0 else -size}{self._line(result)}",
        ]

    def answer(self, result: SearchResult, offers_draw: bool) -> str:
        """It takes a draw when it stands worse."""
        return super().answer(result, offers_draw) + " draw" * (offers_draw and bool(result.move) and result.score < 0)
