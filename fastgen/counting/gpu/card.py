"""The GPU: its memory, and kernels that run one step of the count for each position."""

import os
import textwrap
import threading
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from fastgen.kernels.counting import gpu as work
from fastgen.spec.errors import FastgenError

Array = Any  # in the GPU's memory
_BLOCK, _BLOCKS_A_MULTIPROCESSOR = 128, 64
_LEAST_BLOCKS = 128  # numba-cuda warns of a smaller grid
_LONGEST_CAUSE = 160
_SIMULATED_BLOCK, _SIMULATED_BYTES = 4, 1 << 28  # the simulator starts a Python thread for each of the GPU's

cuda: Any = None  # numba-cuda. The simulator replaces it in the globals of a kernel, so it must be one.


def _for_each(step: Callable[..., None]) -> Callable[..., None]:
    def for_each(plan: Array, field: int, arguments: tuple[Any, ...]) -> None:
        for index in range(cuda.grid(1), plan[field], cuda.gridsize(1)):
            step(index, *arguments)

    return for_each


def find_twins(plan: Array, field: int, arguments: tuple[Any, ...]) -> None:
    """The first view to claim a slot stands for all that equal it, and takes the next place among the distinct."""
    views, slots, twins, places = arguments
    for index in range(cuda.grid(1), plan[field], cuda.gridsize(1)):
        slot = work.first_slot(index, views, plan[work.SLOTS])
        owner = cuda.atomic.cas(slots, slot, -1, index)
        while owner >= 0 and not work.are_equal(index, owner, views):
            slot = (slot + 1) % plan[work.SLOTS]
            owner = cuda.atomic.cas(slots, slot, -1, index)
        twins[index] = index if owner < 0 else owner
        if owner < 0:
            places[index] = cuda.atomic.add(plan, work.NEW, 1)


@cache
def kernel_for(step: Callable[..., None], is_simulated: bool = False) -> Any:
    from fastgen.compiler.cuda import cached_kernel

    function = step if step is find_twins else _for_each(step)
    return cuda.jit(function) if is_simulated else cached_kernel(function, step.__name__)


class Card:
    lock = threading.Lock()  # a count plans with all the free memory, so one runs at a time

    def __init__(self, is_simulated: bool) -> None:
        self._is_simulated = is_simulated
        if is_simulated:
            self.name, self._block, self._most_blocks = "simulator", _SIMULATED_BLOCK, 1
        else:
            device = cuda.get_current_device()
            self.name = device.name if isinstance(device.name, str) else device.name.decode()
            self._block = _BLOCK
            self._most_blocks = max(_LEAST_BLOCKS, _BLOCKS_A_MULTIPROCESSOR * device.MULTIPROCESSOR_COUNT)

    def free_bytes(self) -> int:
        if self._is_simulated:
            return _SIMULATED_BYTES
        context = cuda.current_context()
        context.memory_manager.deallocations.clear()  # numba-cuda frees arrays late
        return int(context.get_memory_info().free)

    def empty(self, shape: tuple[int, ...], dtype: type) -> Array:
        return cuda.device_array(shape, dtype)

    def upload(self, array: Any) -> Array:
        return cuda.to_device(np.ascontiguousarray(array))

    def run(self, step: Callable[..., None], plan: Array, field: int, most: int, arguments: tuple[Any, ...]) -> None:
        """Queue `step(index, *arguments)` for each index below `plan[field]`, which is usually no more than `most`."""
        if self._is_simulated:  # compiled steps need the plain arrays behind the simulator's
            arguments = tuple(getattr(argument, "_ary", argument) for argument in arguments)
        blocks = min(self._most_blocks, max(_LEAST_BLOCKS, -(-most // self._block)))
        kernel_for(step, self._is_simulated)[blocks, self._block](plan, field, arguments)


def one_line(error: Exception) -> str:
    return textwrap.shorten(str(error), _LONGEST_CAUSE) or type(error).__name__


def load_cuda() -> None:
    global cuda
    try:
        from fastgen.compiler.cuda import numba_cuda
    except FastgenError:
        raise
    except Exception as error:  # a library of the wrong version can raise anything
        if isinstance(error, ModuleNotFoundError) and error.name == "numba_cuda":
            advice = 'install fastgen with its extra `cuda`, as in pip install ".[cuda]", or `cuda13` if using PyTorch'
            raise FastgenError(f"the device 'cuda' needs numba-cuda: {advice}") from None
        cause = f"{type(error).__name__}: {one_line(error)}"
        raise FastgenError(f"numba-cuda is installed, but cannot be imported ({cause})") from error
    cuda = cuda or numba_cuda  # the simulator may have replaced it for another thread's kernel


@cache
def _card_of(process: int) -> Card:
    from fastgen.compiler.cuda import IS_SIMULATED

    try:
        return Card(IS_SIMULATED)
    except Exception as error:  # each layer down to the driver has errors of its own
        advice = "the device 'cuda' needs an NVIDIA GPU: install a driver that supports the installed CUDA version"
        raise FastgenError(f"{advice} ({one_line(error).partition('. ')[0]})") from None


def open_card() -> Card:
    """The first that CUDA_VISIBLE_DEVICES allows."""
    load_cuda()
    return _card_of(os.getpid())
