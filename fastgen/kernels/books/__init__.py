"""Kernels that make opening books."""
