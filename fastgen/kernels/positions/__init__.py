"""The kernels behind `Positions`."""
