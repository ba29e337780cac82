"""Running compiled code without numba: its entry points, the cache, the loader and threads."""
