"""What Python code and kernels agree on: squares, pieces, records, arrays, errors and limits. It needs no numba."""

import time

# Kernels built from a file that is edited after this might disagree with what Python has imported from it.
IMPORTED_AT = time.time()
