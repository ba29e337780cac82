"""Perft: work units, the tree walks, and the threads that run them."""
