"""The rules of chess and Chess960, as kernels."""
