"""Serving a search function over UCI and UCCI, and the reference engine, whose kernels use only `fastgen.jit`."""
