"""One position from its FEN, and back."""

from fastgen.compiler import kernel
from fastgen.kernels import rules
from fastgen.spec.arrays import Records, Text

# These take an array of one record, which numba's dispatcher passes six times as fast as a record.


@kernel
def read_fen_entry(records: Records, text: Text, chess960: bool) -> tuple[int, int]:
    return rules.read_fen(records[0], text, chess960)


@kernel
def write_fen_entry(records: Records, text: Text) -> int:
    return rules.write_fen(records[0], text)
