"""Sharing the GPU's memory with other libraries. None of this is on the path of a usual call."""

import concurrent.futures
import contextlib
import functools
import os
import sys
from collections.abc import Callable
from typing import Any


def release_cached() -> None:
    """Has PyTorch and CuPy give back the free memory that they keep for later."""
    if torch := sys.modules.get("torch"):
        torch.cuda.empty_cache()
    if cupy := sys.modules.get("cupy"):
        cupy.get_default_memory_pool().free_all_blocks()


def borrow(size: int, device: int) -> Any:
    """An array of `size` bytes from a library that still has room for it, or None."""
    if (torch := sys.modules.get("torch")) and torch.cuda.is_initialized():
        with contextlib.suppress(torch.cuda.OutOfMemoryError):
            return torch.empty(size, dtype=torch.uint8, device=f"cuda:{device}")
    if cupy := sys.modules.get("cupy"):
        with contextlib.suppress(MemoryError), cupy.cuda.Device(device):
            return cupy.empty(size, "u1")
    return None


@functools.cache
def _waiter(process: int) -> concurrent.futures.ThreadPoolExecutor:
    return concurrent.futures.ThreadPoolExecutor(1, f"kiln-{process}")


def hold_until(wait: Callable[[], None], owners: list[Any]) -> None:
    """Keeps `owners` alive until `wait` returns, without blocking the caller."""

    def wait_and_release() -> None:
        wait()
        owners.clear()

    try:
        _waiter(os.getpid()).submit(wait_and_release)
    except RuntimeError:  # No thread can start once the interpreter is exiting.
        wait_and_release()
