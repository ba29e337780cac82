"""Telling the user of castling rights that a FEN gives and its position cannot have."""

import warnings
from dataclasses import dataclass
from typing import Self


@dataclass(frozen=True)
class DroppedRights:
    rights: int = 0
    positions: int = 0

    def __add__(self, other: Self) -> "DroppedRights":
        return DroppedRights(self.rights + other.rights, self.positions + other.positions)

    def __bool__(self) -> bool:
        return bool(self.rights)

    def message(self, chess960: bool) -> str:
        """`chess960` is whether the user has given that option."""
        rights = f"{self.rights:,} castling right{'s' * (self.rights > 1)}"
        where = f" of {self.positions:,} positions" * (self.positions > 1)
        cause = f"{rights}{where} {'were' if self.rights > 1 else 'was'} dropped: the king or the rook is not in place"
        return cause + ". If this is Chess960, give --chess960 (in Python, chess960=True)" * (not chess960)

    def warn(self, chess960: bool) -> None:
        """For a public function to call, if any were dropped."""
        if self:
            warnings.warn(self.message(chess960), stacklevel=3)
