"""Import this before compiling for a GPU. numba-cuda has its own `typeof`, which would take a bitboard for an int."""

from numba.cuda.typing.typeof import typeof_impl

from fastgen.compiler.bitboard import WIDE, WORD, Bitboard, WideBitboard

typeof_impl.register(Bitboard, lambda *_: WORD)
typeof_impl.register(WideBitboard, lambda *_: WIDE)
