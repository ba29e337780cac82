"""Every entry point that Python calls, with its signature, grouped in parts.

The wrapper of an entry point checks each argument by itself. How the lengths and contents of several arrays must fit
together is stated in the docstrings, and is the caller's duty.
"""

import fastgen.runtime.loader  # noqa: F401 (it loads an entry point on first use)
