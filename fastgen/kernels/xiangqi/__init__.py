"""The rules of xiangqi, as kernels."""
