"""Counting on an NVIDIA GPU, with the same set-wise rules. It needs the extra `cuda`."""
