"""Games: the one pipeline that reads and selects them, `Game`, and writing PGN."""
