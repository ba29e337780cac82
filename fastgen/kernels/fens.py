"""One position from its FEN, and back."""

from fastgen.compiler import kernel
from fastgen.kernels import rules
from fastgen.spec.arrays import Bytes, Records, Text


@kernel
def read_fen(records: Records, text: Text, chess960: bool) -> tuple[int, int]:
    return rules.read_fen(records[0], text, chess960)


@kernel
def write_fen(records: Records, text: Bytes) -> int:
    return rules.write_fen(records[0], text)
