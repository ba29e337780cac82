"""How a game ended."""

from dataclasses import dataclass

from fastgen.spec.naming import public
from fastgen.spec.pieces import Side

_RESULTS = {Side.WHITE: "1-0", Side.BLACK: "0-1", None: "1/2-1/2"}


@public
@dataclass(frozen=True, repr=False)
class Outcome:
    """`winner` is None in a draw. `docs/rules.md` lists the reasons."""

    reason: str
    winner: Side | None

    @property
    def result(self) -> str:
        """As in PGN: "1-0", "0-1" or "1/2-1/2"."""
        return _RESULTS[self.winner]

    def __repr__(self) -> str:
        return f"<Outcome {self.result} {self.reason}>"
