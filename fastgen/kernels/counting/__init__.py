"""The tree walks of perft."""
