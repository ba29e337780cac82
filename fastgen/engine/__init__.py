"""The reference engine. Its compiled part uses `fastgen.jit` and nothing else of fastgen."""
