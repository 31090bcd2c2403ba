"""Lets one thread at a time translate a Python function, and keeps a fork from happening in the middle of that.

A child that was forked during a translation would inherit locks, and half-imported modules, that belong to a thread
that it does not have. So a fork waits for the translation to end.
"""

import _thread
import contextlib
import importlib
import os
import sys
from typing import Any

lock = _thread.RLock()
_held_for_fork = _thread._local()

# Numba needs the lock of `logging`, which that module holds during a fork. Fork handlers run in the reverse order of
# their registration, so its handler runs before ours if it is imported later. Importing it here would settle that, and
# take a good part of the time of `import kiln`.
_LOGGING_COMES_LATER = "logging" not in sys.modules


def _logging_lock() -> Any:
    return getattr(sys.modules.get("logging"), "_lock", None) if _LOGGING_COMES_LATER else None


def _before_fork() -> None:
    held: list[Any] = []
    _held_for_fork.locks = held
    had_pools = "concurrent.futures.thread" in sys.modules
    if taken := _logging_lock():
        with contextlib.suppress(RuntimeError):  # The module was imported after the fork began, and took no lock.
            taken.release()
    try:
        # The first Python operator imports this module. If another thread is doing so now, this waits for it.
        importlib.import_module("kiln._functions")
        # Numba's own lock is held while the user's Numba code compiles, and the child needs it for Numba's library.
        numba_lock = getattr(sys.modules.get("numba.core.compiler_lock"), "global_compiler_lock", None)
        for each in (lock, numba_lock):
            if each is not None:
                each.acquire()
                held.append(each)
    finally:
        # `logging` releases it after the fork, even if it was first imported during this wait.
        if taken := _logging_lock():
            taken.acquire()
        # So does the module of thread pools, which some of Numba's extensions import.
        if not had_pools and (pools := sys.modules.get("concurrent.futures.thread")):
            pools._global_shutdown_lock.acquire()


def _after_fork() -> None:
    for each in reversed(vars(_held_for_fork).pop("locks", [])):
        each.release()


os.register_at_fork(before=_before_fork, after_in_parent=_after_fork, after_in_child=_after_fork)
