"""NumPy's functions of scalars. Their results are NumPy scalars, and where NumPy warns they give its value."""

import functools
import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from .._types import DType
from . import floats, integers, math_module, operators, sequences
from .joins import join
from .memory import as_dtype, as_integer, as_number
from .promotion import convert, promote, truth
from .python_builtins import round_digits
from .values import FLOAT32, INT64_MAX, NONE, Lazy, Number, Refusal, Static, Tuple, Value, constant, describe, scalar
from .writer import Writer

_ARITHMETIC = {"add": "add", "subtract": "sub", "multiply": "mul", "divide": "truediv", "floor_divide": "floordiv"}
_ARITHMETIC |= {"remainder": "mod", "power": "pow", "left_shift": "lshift", "right_shift": "rshift"}
_ARITHMETIC |= {"bitwise_and": "and_", "bitwise_or": "or_", "bitwise_xor": "xor"}
_COMPARISONS = {"less": "lt", "less_equal": "le", "greater": "gt", "greater_equal": "ge", "equal": "eq"}
_COMPARISONS |= {"not_equal": "ne"}
_UNARY = {"negative": "neg", "positive": "pos", "absolute": "abs", "invert": "invert"}
_LOGICAL = {"logical_and": "{} && {}", "logical_or": "{} || {}", "logical_xor": "{} != {}", "logical_not": "!{}"}

# What the C library calls NumPy's functions of real numbers.
_IN_C = {name: name for name in """
    cbrt ceil copysign cos cosh exp exp2 expm1 fabs floor fmax fmin fmod hypot log log10 log1p log2 nextafter rint sin
    sinh sqrt tan tanh trunc""".split()}  # fmt: skip
_IN_C |= {f"arc{name}": f"a{name}" for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh", "tan2")}
_IN_C |= {"float_power": "pow"}
_FORMULAS = {
    "minimum": "{0} != {0} || {0} < {1} ? {0} : {1}",
    "maximum": "{0} != {0} || {0} > {1} ? {0} : {1}",
    "sign": "{0} != {0} ? {0} : ({0} > 0) - ({0} < 0)",
    "reciprocal": "1 / {0}",
    "heaviside": "{0} != {0} ? {0} : {0} == 0 ? {1} : {0} > 0",
    "conjugate": "{0}",
}
_TESTS = {"isnan": "{0} != {0}", "isinf": "py::is_infinite({0})", "isfinite": "py::is_finite({0})"}
_TESTS |= {"signbit": "signbit({0})"}
_SCALES = dict.fromkeys(("degrees", "rad2deg"), 180 / math.pi) | dict.fromkeys(("radians", "deg2rad"), math.pi / 180)

_PYTHON_TYPES = {"b": np.dtype(bool), "i": int, "u": int, "f": float, "c": complex}
_ZERO = constant(0)


def _strengthen(out: Writer, numbers: list[Number]) -> list[Number]:
    """If all are Python numbers, NumPy makes them its own first."""
    if not all(number.weak for number in numbers):
        return numbers
    dtype = promote(*numbers)
    return [convert(out, number, dtype) for number in numbers]


def _loop_dtypes(ufunc: Any, numbers: list[Number]) -> list[DType]:
    """The dtypes of the inputs and outputs in which NumPy would compute, with float32 in place of float16."""
    given = [_PYTHON_TYPES[n.dtype.kind] if n.weak and n.dtype != FLOAT32 else n.dtype for n in numbers]
    if not all(number.weak for number in numbers):
        given = [_PYTHON_TYPES[n.dtype.kind] if n.weak else n.dtype for n in numbers]
    try:
        dtypes = ufunc.resolve_dtypes((*given, *[None] * ufunc.nout))
    except TypeError:
        raise Refusal(f"np.{ufunc.__name__} is not defined for {', '.join(map(describe, numbers))}") from None
    return [FLOAT32 if dtype == np.float16 else np.dtype(dtype.name) for dtype in dtypes]


def _of_integers(out: Writer, name: str, numbers: list[Number], dtype: DType) -> Value | None:
    a, b = numbers[0], numbers[-1]
    if name in ("minimum", "maximum", "fmin", "fmax"):
        return operators.extreme(out, "min" if "min" in name else "max", a, b)
    if name in ("floor", "ceil", "trunc", "conjugate"):
        return a if a.dtype == dtype else convert(out, a, dtype)
    if name == "sign":
        return out.number(Number(dtype, False, -(a.low < 0), 1), f"({a} > 0) - py::is_negative({a})")
    if name == "reciprocal":
        return out.number(Number(dtype, False, -(a.low < 0), 1), f"py::magnitude({a}) == 1 ? {a} : 0")
    x, y = f"py::magnitude({a})", f"py::magnitude({b})"
    if name == "fmod":
        rest = out.variable("uint64", f"py::remainder({x}, {y})")
        kind, _ = integers.result_type(dtype, False, (min(a.low, 0), max(a.high, 0)))
        return out.number(kind, f"py::is_negative({a}) ? 0 - {rest} : {rest}")
    sizes = max(-a.low, a.high), max(-b.low, b.high)
    if name == "gcd":
        return out.number(integers.result_type(dtype, False, (0, max(sizes)))[0], f"py::gcd({x}, {y})")
    if name == "lcm":
        kind, _ = integers.result_type(dtype, False, (0, sizes[0] * sizes[1]))
        return out.number(kind, f"py::quotient({x}, py::gcd({x}, {y})) * {y}")
    if name == "bitwise_count":
        return out.number(Number(np.dtype(np.uint8), False, 0, 64), f"__popcll({x})")
    return None


def _of_reals(out: Writer, name: str, numbers: list[Number], result: DType) -> Value | None:
    x = numbers[0]
    if name in _IN_C:
        return out.number(x, floats.call(_IN_C[name], *numbers))
    if name in _FORMULAS | _TESTS:
        return out.number(scalar(result), (_FORMULAS | _TESTS)[name].format(*numbers))
    if name in _SCALES:
        return operators.arithmetic(out, "mul", x, constant(_SCALES[name]))
    if name == "frexp":
        return math_module.split_exponent(out, x, scalar(np.dtype(np.int32)))
    return math_module.split_fraction(out, x) if name == "modf" else None


def apply(out: Writer, ufunc: Any, numbers: list[Number], fallback: Callable[[list[Number]], Value]) -> Value:
    """Calls a ufunc. `fallback` computes the rarer ones, from arguments that have NumPy's types for it."""
    name = ufunc.__name__
    if name in _COMPARISONS:
        return replace(operators.compare(out, _COMPARISONS[name], *numbers), weak=False)
    if name in _LOGICAL:
        return out.boolean(_LOGICAL[name].format(*(truth(out, number) for number in numbers)), weak=False)
    dtypes = _loop_dtypes(ufunc, numbers)
    if name == "ldexp":
        return math_module.scale_by_power_of_two(out, convert(out, numbers[0], dtypes[0]), numbers[1])
    numbers = _strengthen(out, numbers)
    if name in _ARITHMETIC:
        return operators.arithmetic(out, _ARITHMETIC[name], *numbers)
    if name in _UNARY:
        return operators.unary(out, _UNARY[name], numbers[0])
    if name == "divmod":
        return Tuple(tuple(operators.arithmetic(out, part, *numbers) for part in ("floordiv", "mod")))
    if name == "square":
        x = convert(out, numbers[0], dtypes[0]) if numbers[0].dtype.kind == "b" else numbers[0]
        return operators.arithmetic(out, "mul", x, x)
    if dtypes[0].kind in "biu":
        if name in _TESTS:
            return constant(np.bool_(name == "isfinite"))
        if result := _of_integers(out, name, numbers, dtypes[0]):
            return result
    numbers = [convert(out, number, dtype) for number, dtype in zip(numbers, dtypes, strict=False)]
    return (_of_reals(out, name, numbers, dtypes[-1]) if dtypes[0].kind == "f" else None) or fallback(numbers)


def to_scalar(dtype: DType, out: Writer, value: Value = _ZERO, /) -> Value:
    """Calls a scalar type, such as np.float32."""
    if isinstance(value, Static) and isinstance(value.value, str):
        return constant(dtype.type(value.value))
    return as_dtype(out, as_number(out, value), dtype)


def _numpy_scalar(out: Writer, value: Value) -> Number:
    return _strengthen(out, [as_number(out, value)])[0]


def _bound(ufunc: Any, out: Writer, a: Value, b: Value) -> Value:
    """np.minimum or np.maximum."""

    def refuse(numbers: list[Number]) -> Value:
        raise Refusal("real numbers are needed here")

    return apply(out, ufunc, [as_number(out, a), as_number(out, b)], refuse)


def _clip(out: Writer, a: Value, a_min: Value, a_max: Value) -> Value:
    result: Value = _numpy_scalar(out, a)
    for ufunc, bound in ((np.maximum, a_min), (np.minimum, a_max)):
        if bound != NONE:
            result = _bound(ufunc, out, result, bound)
    return result


def _array_extreme(ufunc: Any, out: Writer, array: Value, /) -> Value:
    items = Lazy("flat", (array,))
    out.fault_if(f"{sequences.length(out, items)} == 0", f"ValueError: the {ufunc.__name__} of a zero-size array")
    return sequences.accumulate(out, items, sequences.item_at(out, items, _ZERO), functools.partial(_bound, ufunc))


def _where(out: Writer, condition: Value, x: Value, y: Value, /) -> Value:
    a, b = _strengthen(out, [as_number(out, x), as_number(out, y)])
    kind = join(a, b)
    if promote(a, b).kind == "f" and max(a.high, b.high) > INT64_MAX:
        kind = scalar(promote(a, b))
    return operators.choose(out, str(operators.is_true(out, condition)), a, b, kind)


def round_scalar(out: Writer, a: Value, decimals: Value = _ZERO) -> Value:
    return round_digits(out, _numpy_scalar(out, a), as_integer(out, decimals))


# These take arrays too, and are used only where the first argument is a number.
FUNCTIONS: dict[Any, Callable[..., Value]] = {np.clip: _clip, np.where: _where, np.round: round_scalar}
FUNCTIONS[np.around] = round_scalar

# Numba's versions of these need a function that only its run-time library has.
ARRAY_METHODS: dict[str, Callable[..., Value]] = {
    "min": functools.partial(_array_extreme, np.minimum),
    "max": functools.partial(_array_extreme, np.maximum),
}
ARRAY_FUNCTIONS = {getattr(np, prefix + name): ARRAY_METHODS[name] for name in ARRAY_METHODS for prefix in ("", "a")}
