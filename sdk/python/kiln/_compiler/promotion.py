"""NumPy 2's rules for the type in which numbers meet, and the conversions to that type."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from .._types import DType
from .values import (
    BOOL,
    COMPLEX128,
    FLOAT32,
    FLOAT64,
    INT64,
    UINT64,
    Number,
    Refusal,
    constant,
    cpp_type,
    describe,
    limits,
    literal,
    scalar,
)
from .writer import Writer

_PYTHON_SAMPLES: dict[str, Any] = {"b": False, "i": 0, "u": 0, "f": 0.0, "c": 0j}


def promote(*numbers: Number) -> DType:
    """The dtype of an operation on these numbers."""
    if not all(number.weak for number in numbers):
        return np.result_type(*(_PYTHON_SAMPLES[n.dtype.kind] if n.weak else n.dtype for n in numbers))
    dtypes = {number.dtype for number in numbers}
    return next(dtype for dtype in (COMPLEX128, FLOAT32, FLOAT64, UINT64, INT64, BOOL) if dtype in dtypes)


def part_dtype(dtype: DType) -> DType:
    """The dtype of a complex number's real part."""
    return FLOAT32 if dtype.itemsize == 8 else FLOAT64


def is_python_integer(number: Number) -> bool:
    """Whether Python would hold this integer as an `int`, which NumPy refuses to wrap into another type.

    A 64-bit integer passes its own limits only where such an `int` took its place, as in `min(x, -1)`.
    """
    return number.weak or (number.dtype.itemsize == 8 and not number.fits(number.dtype))


def within(out: Writer, number: Number, low: int, high: int, what: str) -> Number:
    """Faults unless an integer lies in a range, and returns it with that range."""
    if low <= number.low and number.high <= high:
        return number
    if number.high < low or high < number.low:
        out.fault(what)
        return replace(number, low=min(max(low, 1), high), high=min(max(low, 1), high))
    tests = [f"{number} < {literal(low, number.storage)}"] * (number.low < low)
    tests += [f"{number} > {literal(high, number.storage)}"] * (number.high > high)
    out.fault_if(" || ".join(tests), what)
    return out.number(replace(number, low=max(low, number.low), high=min(high, number.high)), str(number))


def fitted(out: Writer, number: Number, dtype: DType) -> Number:
    return within(out, number, *limits(dtype), f"OverflowError: an integer is out of bounds for {dtype.name}")


def truth(out: Writer, number: Number) -> Number:
    if number.constant is not None:
        return constant(bool(number.constant))
    if number.dtype == BOOL:
        return replace(number, weak=True)
    return out.boolean(f"!({number} == {literal(0, number.storage)})")


def truncate(out: Writer, number: Number, dtype: DType) -> Number:
    """Converts a float as Python's `int` does, and saturates at the limits of `dtype`."""
    if number.constant is not None and math.isfinite(number.constant):
        return constant(int(number.constant))
    out.fault_if(f"!py::is_finite({number})", "ValueError: cannot convert NaN or infinity to an integer")
    return out.number(scalar(dtype, weak=True), f"py::saturate<{cpp_type(dtype)}>({number})")


def _to_integer(out: Writer, number: Number, dtype: DType) -> Number:
    if not number.is_integer and not number.weak:
        return out.number(scalar(dtype), f"py::saturate<{cpp_type(dtype)}>({number})")
    if not number.is_integer:
        number = truncate(out, number, dtype if dtype.itemsize == 8 else INT64)
    if is_python_integer(number):
        number = fitted(out, number, dtype)
    if number.fits(dtype):
        return out.number(Number(dtype, False, number.low, number.high), str(number))
    return out.number(scalar(dtype), str(number))


def convert(out: Writer, number: Number, dtype: DType, weak: bool = False) -> Number:
    """Converts as NumPy's scalar types do. Where NumPy leaves the result open, a float saturates and NaN gives 0."""
    if dtype == BOOL:
        return replace(truth(out, number), weak=weak)
    if number.dtype.kind == "c" and dtype.kind != "c":
        raise Refusal(f"{describe(number)} does not convert to {dtype.name}")
    if dtype.kind in "iu":
        return replace(_to_integer(out, number, dtype), weak=weak)
    if number.constant is not None:
        with np.errstate(all="ignore"):
            return replace(constant(dtype.type(number.constant)), weak=weak)
    if number.dtype == dtype:
        return replace(number, weak=weak)
    return out.number(scalar(dtype, weak), str(number))
