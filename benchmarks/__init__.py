"""Measurements of fastgen beside other programs. `docs/performance.md` says how to run them."""
