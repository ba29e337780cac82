"""What Python code and kernels agree on: squares, pieces, records, arrays, errors and limits. It needs no numba."""
