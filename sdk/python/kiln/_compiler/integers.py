"""Arithmetic on integers.

Each operation works out the range of its exact result, which decides what happens to it:

    int64 and uint64      wrap, as in NumPy
    narrower integers     keep their type if the range fits it, and otherwise widen to 64 bits
    Python's integers     take whichever 64-bit type fits, and fault if the result needs more
"""

import itertools
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from .._types import DType
from .promotion import fitted, is_python_integer, within
from .values import (
    BOOL,
    COUNT_MAX,
    INT64,
    INT64_MAX,
    INT64_MIN,
    UINT64,
    UINT64_MAX,
    Number,
    Refusal,
    constant,
    cpp_type,
    limits,
    scalar,
)
from .writer import Writer

Range = tuple[int, int]

_SYMBOLS = {"add": "+", "sub": "-", "mul": "*", "and_": "&", "or_": "|", "xor": "^"}
_OVERFLOW = "OverflowError: a Python integer needs more than 64 bits"
_SMALL_STEP = 256  # the most that can be added to a count without changing its bound
_HOLDERS = [np.dtype(name) for name in ("u4", "i4", "u8", "i8")]  # from the cheapest to divide


def _corners(function: Callable[[int, int], int], a: Range, b: Range) -> Range:
    results = list(itertools.starmap(function, itertools.product(a, b)))
    return min(results), max(results)


def _sum_range(a: Range, b: Range) -> Range:
    def add(x: int, y: int) -> int:
        larger, smaller = (x, y) if abs(x) > abs(y) else (y, x)
        return larger if abs(larger) == COUNT_MAX and abs(smaller) <= _SMALL_STEP else x + y

    return add(a[0], b[0]), add(a[1], b[1])


def _bitwise_range(name: str, a: Range, b: Range) -> Range:
    if name == "and_" and max(a[0], b[0]) >= 0:
        return 0, min(high for low, high in (a, b) if low >= 0)
    bits = max((~bound if bound < 0 else bound).bit_length() for bound in (*a, *b))
    return 0 if min(a[0], b[0]) >= 0 else -(2**bits), 2**bits - 1


def _range(name: str, a: Range, b: Range) -> Range:
    """Bounds on the exact result. They include the 0 that a division by zero or a shift past the width gives."""
    match name:
        case "add":
            return _sum_range(a, b)
        case "sub":
            return _sum_range(a, (-b[1], -b[0]))
        case "mul":
            return _corners(lambda x, y: x * y, a, b)
        case "floordiv":
            divisors = [y for y in (*b, -1, 1) if b[0] <= y <= b[1]]
            results = [x // y if y else 0 for x in a for y in divisors]
            return min(0, *results), max(0, *results)
        case "mod":
            return min(b[0] + 1, 0), max(b[1] - 1, 0)
        case "lshift":
            low, high = _corners(lambda x, y: x << min(y, 65) if y >= 0 else x << 65, a, b)
            return min(low, 0), max(high, 0)
        case "rshift":
            least = min(max(b[0], 0), 64)
            return min(a[0] >> least, 0), max(a[1] >> least, 0)
        case "pow":
            greatest = max(-a[0], a[1], 1) ** min(b[1], 65)
            return 0 if a[0] >= 0 or (b[0] == b[1] and b[0] % 2 == 0) else -greatest, greatest
    return _bitwise_range(name, a, b)


def _bounds(number: Number) -> Range:
    return number.low, number.high


def result_type(dtype: DType, weak: bool, exact: Range) -> tuple[Number, bool]:
    """The type for a result in the range `exact`, and whether the result can overflow it."""
    low, high = exact
    if weak and dtype == UINT64 and low < 0:
        dtype = INT64
    if dtype.itemsize == 8 and not weak:
        holder = dtype
    else:
        holder = UINT64 if low >= 0 and (weak or dtype.kind == "u") else INT64
    least, greatest = limits(holder)
    if least <= low and high <= greatest:
        return Number(dtype, weak, low, high), False
    if weak and max(low, least) < min(high, greatest):
        return Number(dtype, weak, max(low, least), min(high, greatest)), True
    return Number(dtype, weak, least, greatest), True


def _admit(out: Writer, name: str, a: Number, b: Number, dtype: DType) -> tuple[Number, Number]:
    """Makes operands fit the type in which a NumPy integer meets them."""

    def admit(number: Number, other: Number) -> Number:
        if not is_python_integer(number):
            wraps = dtype.itemsize == 8 and number.dtype.kind == "u" and number.low < 0 and dtype == UINT64
            return out.number(scalar(dtype), str(number)) if wraps else number
        if dtype.itemsize == 8:
            return fitted(out, number, dtype)
        if dtype.kind == "i":
            return fitted(out, number, INT64)
        # A product of two uint32 needs all of a uint64. NumPy, too, refuses a negative Python integer there.
        if other.low >= 0 and number.low < 0 and name in ("add", "mul", "or_", "xor"):
            low, high = _range(name, _bounds(other), _bounds(number))
            is_large = _range(name, _bounds(other), limits(dtype))[1] > INT64_MAX
            if is_large and (low < INT64_MIN or high > INT64_MAX) and number.constant is None:
                return within(out, number, 0, UINT64_MAX, f"OverflowError: an integer is out of bounds for {dtype}")
        return number

    return admit(a, b), admit(b, a)


def common_type(*numbers: Number) -> str | None:
    """A C++ type that holds all of these, if there is one."""
    return next((cpp_type(dtype) for dtype in _HOLDERS if all(number.fits(dtype) for number in numbers)), None)


def _expression(name: str, a: Number, b: Number, kind: Number) -> str:
    """Unsigned arithmetic gives the right lower bits, and never overflows in the sense of C++."""
    word = "uint64" if kind.storage.itemsize == 8 else "uint32"
    if name in _SYMBOLS:
        return f"{word}({a}) {_SYMBOLS[name]} {word}({b})"
    if name in ("floordiv", "mod"):
        function = "floor_divide" if name == "floordiv" else "modulo"
        holder = common_type(a, b, kind)
        return f"py::{function}<{holder}>({a}, {b})" if holder else f"py::mixed_{function}({a}, {b})"
    if name == "lshift":
        return f"py::shift_left<{word}>({a}, {b})"
    if name == "rshift":
        return f"py::shift_right<{common_type(a)}>({a}, {b})"
    if b.constant is not None and 1 <= b.constant <= 4:
        return " * ".join([f"{word}({a})"] * b.constant)
    return f"py::integer_power({a}, {b})"


def _check_python_rules(out: Writer, name: str, b: Number) -> Number:
    if name in ("floordiv", "mod") and b.low <= 0 <= b.high:
        out.fault_if(f"{b} == 0", "ZeroDivisionError: integer division or modulo by zero")
    if name in ("lshift", "rshift"):
        return within(out, b, 0, UINT64_MAX, "ValueError: negative shift count")
    return b


def _check_overflow(out: Writer, name: str, a: Number, b: Number, kind: Number) -> None:
    holder = cpp_type(kind.storage)
    if name in ("add", "sub", "mul", "lshift", "pow"):
        function = {"lshift": "shift", "pow": "power"}.get(name, name)
        out.fault_if(f"py::{function}_overflows<{holder}>({a}, {b})", _OVERFLOW)
        return
    # The other results have the sign that their operands' signs give, unless they have overflowed.
    result = out.variable(holder, f"{holder}({_expression(name, a, b, kind)})")
    sign = {"and_": "{} & {}", "or_": "{} | {}", "mod": "{1}"}.get(name, "{} != {}")
    expected = sign.format(f"py::is_negative({a})", f"py::is_negative({b})")
    may_be_zero = f"{result} != 0 && " if name in ("floordiv", "mod") else ""
    out.fault_if(f"{may_be_zero}py::is_negative({result}) != bool({expected})", _OVERFLOW)


def _booleans(out: Writer, name: str, a: Number, b: Number, weak: bool) -> Number | None:
    if name == "sub" and not weak:
        raise Refusal("NumPy does not subtract booleans; use `^`, or convert one with `int`")
    symbols = {"and_": "&", "or_": "|", "xor": "^"} | ({} if weak else {"add": "|", "mul": "&"})
    return out.boolean(f"{a} {symbols[name]} {b}", weak) if name in symbols else None


def binary(out: Writer, name: str, a: Number, b: Number, dtype: DType) -> Number:
    """The operation that the module `operator` calls `name`, in the dtype that the operands promote to."""
    weak = a.weak and b.weak
    if dtype == BOOL:
        if result := _booleans(out, name, a, b, weak):
            return result
        dtype = INT64 if weak else np.dtype(np.int8)
    if weak:
        b = _check_python_rules(out, name, b)
    else:
        a, b = _admit(out, name, a, b, dtype)
    if name == "pow":
        b = within(out, b, 0, UINT64_MAX, "ValueError: an integer to a negative integer power; make the base a float")
    low, high = _range(name, _bounds(a), _bounds(b))
    if weak and dtype == UINT64 and high > INT64_MAX and low < 0 and (name != "sub" or b.constant is not None):
        kind, overflows = scalar(UINT64, weak), True
    else:
        kind, overflows = result_type(dtype, weak, (low, high))
    if weak and overflows:
        _check_overflow(out, name, a, b, kind)
    return out.number(kind, _expression(name, a, b, kind))


def unary(out: Writer, name: str, a: Number) -> Number:
    if a.dtype == BOOL and not a.weak:
        if name in ("neg", "pos"):
            raise Refusal("NumPy gives booleans no sign; use `~`, or convert with `int`")
        return out.boolean(f"!{a}" if name == "invert" else str(a), weak=False)
    if a.dtype == BOOL:
        a = out.number(replace(a, dtype=INT64), str(a))
    if name == "pos" or (name == "abs" and a.low >= 0):
        return a
    if name == "abs":
        kind, _ = result_type(a.dtype, a.weak, (0, max(-a.low, a.high)))
        return out.number(kind, f"py::magnitude({a})")
    # Inverting subtracts from the number whose bits are all set.
    ones = limits(a.dtype)[1] if a.dtype.kind == "u" and not a.weak else -1
    minuend = replace(constant(0 if name == "neg" else ones), dtype=INT64 if a.weak else a.dtype, weak=a.weak)
    return binary(out, "sub", minuend, a, a.dtype)


def compare(symbol: str, a: Number, b: Number) -> str:
    """Compares by value, whatever the signs of the types."""
    if a.high < b.low or b.high < a.low:
        holds = ("<", "<=", "!=") if a.high < b.low else (">", ">=", "!=")
        return "true" if symbol in holds else "false"
    if holder := common_type(a, b):
        return f"{holder}({a}) {symbol} {holder}({b})"
    # One may be negative, and the other too large for an int64. The sign decides where it is negative.
    signed, holds = (a, ("<", "<=", "!=")) if a.low < 0 else (b, (">", ">=", "!="))
    return f"{signed} < 0 ? {'true' if symbol in holds else 'false'} : uint64({a}) {symbol} uint64({b})"
