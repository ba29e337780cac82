"""Game files. Every format becomes PGN text, which kernels turn into arrays, and those into games."""
