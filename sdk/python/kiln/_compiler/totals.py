"""Sums and statistics of captured arrays of single precision.

Numba keeps one running total in the array's own type, which drifts where NumPy's pairwise sum does not. These
functions, which Numba compiles in their place, keep it in double precision.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from .values import Array, Value


def _sum(array: Any) -> Any:
    total = 0.0
    for item in array.flat:
        total += item
    return total


def _mean(array: Any) -> Any:
    total = 0.0
    for item in array.flat:
        total += item
    return total / array.size


def _deviation_to(power: float) -> Callable[[Any], Any]:
    def deviation(array: Any) -> Any:
        total, squares = 0.0, 0.0
        for item in array.flat:
            total += item
        for item in array.flat:
            squares += abs(item - total / array.size) ** 2
        return (squares / array.size) ** power

    return deviation


_BY_NAME = {"sum": _sum, "mean": _mean, "var": _deviation_to(1.0), "std": _deviation_to(0.5)}


def accurate_form(function: Any, arguments: tuple[Value, ...]) -> Callable[[Any], Any] | None:
    """What to compile in place of this call, if anything. A string names a method."""
    array = arguments[0] if len(arguments) == 1 else None
    if not isinstance(array, Array) or array.dtype not in (np.float32, np.complex64):
        return None
    return next((form for name, form in _BY_NAME.items() if function == name or function is getattr(np, name)), None)
