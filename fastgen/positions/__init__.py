"""Many positions in one array."""
