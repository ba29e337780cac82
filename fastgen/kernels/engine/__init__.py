"""The search of the reference engine. It uses only what `fastgen.jit` offers to every engine."""
