"""Xiangqi on a bit-sliced batch of positions. `common/slices.py` explains the idea."""
