"""The GPU: its memory, and kernels that run one step of the count for each position."""

import os
import textwrap
import threading
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from fastgen.kernels.counting import gpu as work
from fastgen.runtime.notices import give_notice
from fastgen.spec.errors import FastgenError

Array = Any  # in the GPU's memory
_BLOCK, _BLOCKS_A_MULTIPROCESSOR = 128, 64
_LEAST_BLOCKS = 128  # numba-cuda warns of a smaller grid
_LONGEST_CAUSE = 160
_REGISTERS = 96  # a thread; more leave too few threads running, and fewer spill
_SIMULATED_BLOCK, _SIMULATED_BYTES = 4, 1 << 28  # the simulator starts a Python thread for each of the GPU's

cuda: Any = None  # numba-cuda. The simulator replaces it in the globals of a kernel, so it must be one.


def _for_each(step: Callable[..., None]) -> Callable[..., None]:
    def for_each(size: int, arguments: tuple[Any, ...]) -> None:
        for index in range(cuda.grid(1), size, cuda.gridsize(1)):
            step(index, *arguments)

    return for_each


def _find_twins(size: int, arguments: tuple[Any, ...]) -> None:
    """The first view to claim a slot stands for all that equal it, and takes the next place among the distinct."""
    views, slots, twins, places, found = arguments
    for index in range(cuda.grid(1), size, cuda.gridsize(1)):
        slot = work.first_slot(index, views, len(slots))
        owner = cuda.atomic.cas(slots, slot, -1, index)
        while owner >= 0 and not work.are_equal(index, owner, views):
            slot = (slot + 1) % len(slots)
            owner = cuda.atomic.cas(slots, slot, -1, index)
        twins[index] = index if owner < 0 else owner
        if owner < 0:
            places[index] = cuda.atomic.add(found, 0, 1)


@cache
def _announce() -> None:
    give_notice("Compiling kernels for the GPU, which takes some seconds in each process.")


@cache
def kernel_for(step: Callable[..., None], is_simulated: bool = False) -> Any:
    _announce()
    options = {} if is_simulated else {"max_registers": _REGISTERS}
    return cuda.jit(step if step is _find_twins else _for_each(step), **options)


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

    def run(self, step: Callable[..., None], size: int, *arguments: Any) -> None:
        """`step(index, *arguments)` for each index below `size`."""
        if self._is_simulated:  # compiled steps need the plain arrays behind the simulator's
            arguments = tuple(getattr(argument, "_ary", argument) for argument in arguments)
        if size:
            blocks = min(self._most_blocks, max(_LEAST_BLOCKS, -(-size // self._block)))
            kernel_for(step, self._is_simulated)[blocks, self._block](size, arguments)

    def find_twins(self, views: Array, slots: Array, twins: Array, places: Array) -> int:
        """The number of distinct views."""
        found = self.upload(np.zeros(1, np.int32))
        self.run(work.empty_slot, slots.shape[0], slots)
        self.run(_find_twins, views.shape[1], views, slots, twins, places, found)
        return int(found.copy_to_host()[0])


def one_line(error: Exception) -> str:
    return textwrap.shorten(str(error), _LONGEST_CAUSE) or type(error).__name__


def load_cuda() -> None:
    global cuda
    try:
        from fastgen.compiler.cuda import numba_cuda
    except ImportError:
        raise FastgenError(
            "the device 'cuda' needs numba-cuda: install fastgen with its extra `cuda`, as in pip install '.[cuda]'"
        ) from None
    cuda = cuda or numba_cuda  # the simulator may have replaced it for another thread's kernel


@cache
def _card_of(process: int) -> Card:
    from fastgen.compiler.cuda import IS_SIMULATED

    try:
        return Card(IS_SIMULATED)
    except Exception as error:  # each layer down to the driver has errors of its own
        advice = "the device 'cuda' needs an NVIDIA GPU: install its driver, for CUDA 12 or later"
        raise FastgenError(f"{advice} ({one_line(error).partition('. ')[0]})") from None


def open_card() -> Card:
    """The first that CUDA_VISIBLE_DEVICES allows."""
    load_cuda()
    return _card_of(os.getpid())
