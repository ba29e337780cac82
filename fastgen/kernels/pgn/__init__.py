"""The compiled PGN reader: `scanner` finds games and their tokens, and `replay` plays their moves."""
