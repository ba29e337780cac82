"""The target that numba's code generator is set to in this process."""

from numba.core import config
from numba.core.registry import cpu_target

from fastgen.spec.target import Target, chosen_lanes

# Ask the code generator, not the host: under NUMBA_CPU_NAME=generic the host still reports BMI2,
# and LLVM aborts the process on an instruction that it may not select.
TRIPLE, _CPU, _FEATURES = cpu_target.target_context.codegen().magic_tuple()
TARGET = Target(_CPU, _FEATURES, chosen_lanes(), bool(config.BOUNDSCHECK), int(config.OPT))
LANES = TARGET.lanes
