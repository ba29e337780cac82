from fastgen.counting.job import count
from fastgen.counting.method import Method


def nodes_of(root, depth, threads=2, bulk=True, progress=None):
    """Without a table."""
    return count(root, depth, Method(threads, bulk), progress=progress).nodes
