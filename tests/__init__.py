"""A regular package, as pgx installs another one of this name."""
