"""Lets one thread at a time translate a Python function, and keeps a fork from happening in the middle of that.

A child that was forked during a translation would inherit locks, and half-imported modules, that belong to a thread
that it does not have. So a fork waits for the translation to end.
"""

import importlib
import logging  # noqa: F401 - Its fork handler takes a lock that Numba needs, so it must be registered before ours.
import os
import sys
import threading
from typing import Any

lock = threading.RLock()
_held_for_fork = threading.local()


def _before_fork() -> None:
    # The first Python operator imports this module. If another thread is doing so now, this waits for it.
    importlib.import_module("kiln._functions")
    # Numba's own lock is held while the user's Numba code compiles, and the child needs it for Numba's library.
    numba_lock = getattr(sys.modules.get("numba.core.compiler_lock"), "global_compiler_lock", None)
    held: list[Any] = []
    _held_for_fork.locks = held
    for each in (lock, numba_lock):
        if each is not None:
            each.acquire()
            held.append(each)


def _after_fork() -> None:
    for each in reversed(vars(_held_for_fork).pop("locks", [])):
        each.release()


os.register_at_fork(before=_before_fork, after_in_parent=_after_fork, after_in_child=_after_fork)
