"""The module `math`. Its results are Python numbers, and it faults where Python raises.

A float32 argument is computed on in float32. A result that overflows only for that reason is infinite, and no fault.
"""

import functools
import math
from collections.abc import Callable
from typing import Any

from . import floats
from .memory import as_integer, as_number
from .operators import arithmetic, fold
from .promotion import convert, promote
from .python_builtins import to_int
from .values import FLOAT32, FLOAT64, INT64, UINT64, Number, Tuple, Value, constant, literal
from .writer import Writer

_DOMAIN, _RANGE = "ValueError: math domain error", "OverflowError: math range error"
_POLE = "{0} <= 0 && py::is_finite({0}) && {0} == floor({0})"

# The functions that the C library has too, each with the condition on its arguments for which Python raises ValueError.
_UNARY = dict.fromkeys(
    ("asinh", "atan", "cbrt", "cosh", "erf", "erfc", "exp", "exp2", "expm1", "fabs", "sinh", "tanh"), ""
)
_UNARY |= dict.fromkeys(("sin", "cos", "tan"), "py::is_infinite({0})")
_UNARY |= dict.fromkeys(("log", "log2", "log10"), "{0} <= 0")
_UNARY |= dict.fromkeys(("asin", "acos"), "{0} < -1 || {0} > 1")
_UNARY |= {"sqrt": "{0} < 0", "log1p": "{0} <= -1", "acosh": "{0} < 1", "atanh": "{0} <= -1 || {0} >= 1"}
_UNARY |= {"gamma": "{0} <= 0 && {0} == floor({0})", "lgamma": _POLE}
_BINARY = dict.fromkeys(("atan2", "copysign", "hypot", "nextafter"), "")
_BINARY |= {"fmod": "{0} == {0} && {1} == {1} && ({1} == 0 || py::is_infinite({0}))"}

# For these functions a finite argument can overflow a float64. It does from about this size on.
_OVERFLOWS = {"exp": 709.8, "expm1": 709.8, "exp2": 1023.9999, "sinh": 710.5, "cosh": 710.5, "gamma": 171.63}


def _reals(out: Writer, *values: Value) -> list[Number]:
    numbers = [as_number(out, value) for value in values]
    dtype = FLOAT32 if promote(*numbers) == FLOAT32 else FLOAT64
    return [convert(out, number, dtype, weak=True) for number in numbers]


def _in_c(name: str, out: Writer, *values: Value) -> Number:
    arguments = _reals(out, *values)
    if known := fold(getattr(math, name), *arguments):
        return known
    if undefined := (_UNARY | _BINARY)[name]:
        out.fault_if(undefined.format(*arguments), _DOMAIN)
    x = arguments[0]
    result = out.number(x, floats.call("tgamma" if name == "gamma" else name, *arguments))
    if x.dtype == FLOAT64 and (name in _OVERFLOWS or name == "lgamma"):
        out.fault_if(f"py::is_infinite({result}) && py::is_finite({x})", _RANGE)
    elif name in _OVERFLOWS:
        size = floats.call("fabs", x) if name in ("sinh", "cosh") else x
        out.fault_if(f"{size} > {literal(_OVERFLOWS[name], FLOAT32)} && py::is_finite({x})", _RANGE)
    return result


def _unary(name: str, out: Writer, x: Value, /) -> Number:
    return _in_c(name, out, x)


def _binary(name: str, out: Writer, x: Value, y: Value, /) -> Number:
    return _in_c(name, out, x, y)


def _log(out: Writer, x: Value, base: Value | None = None, /) -> Number:
    if base is None:
        return _in_c("log", out, x)
    return arithmetic(out, "truediv", *(_in_c("log", out, each) for each in _reals(out, x, base)))


def _hypot(out: Writer, first: Value, /, *others: Value) -> Number:
    x, *rest = _reals(out, first, *others)
    return functools.reduce(functools.partial(_in_c, "hypot", out), rest, x) if rest else _in_c("fabs", out, x)


def _to_whole(name: str, out: Writer, value: Value, /) -> Number:
    x = as_number(out, value)
    if x.dtype.kind == "f":
        return fold(getattr(math, name), x) or to_int(out, out.number(x, floats.call(name, x)))
    return to_int(out, x)


def _classify(test: str, out: Writer, value: Value, /) -> Number:
    return out.boolean(test.format(*_reals(out, value)))


def _scale(factor: float, out: Writer, value: Value, /) -> Number:
    return arithmetic(out, "mul", _reals(out, value)[0], constant(factor))


def _pow(out: Writer, x: Value, y: Value, /) -> Number:
    a, b = _reals(out, x, y)
    return fold(math.pow, a, b) or floats.power(out, a, b, weak=True)


def scale_by_power_of_two(out: Writer, x: Number, exponent: Number) -> Number:
    """C's `ldexp`, whose exponent is an `int`. Any beyond 100,000 gives what that does."""
    limited = f"py::magnitude({exponent}) < 100000 ? int({exponent}) : py::is_negative({exponent}) ? -100000 : 100000"
    return out.number(x, f"ldexp{'f' if x.dtype == FLOAT32 else ''}({x}, {limited})")


def _ldexp(out: Writer, value: Value, exponent: Value, /) -> Number:
    (x,) = _reals(out, value)
    result = scale_by_power_of_two(out, x, as_integer(out, exponent))
    if x.dtype == FLOAT64:
        out.fault_if(f"py::is_infinite({result}) && py::is_finite({x})", _RANGE)
    return result


def split_exponent(out: Writer, x: Number, exponent_type: Number) -> Tuple:
    """C's `frexp`, which leaves the exponent of infinity and NaN open."""
    exponent = out.variable("int")
    fraction = out.number(x, f"frexp{'f' if x.dtype == FLOAT32 else ''}({x}, &{exponent})")
    return Tuple((fraction, out.number(exponent_type, f"py::is_finite({x}) ? {exponent} : 0")))


def split_fraction(out: Writer, x: Number) -> Tuple:
    whole = out.number(x, floats.call("trunc", x))
    fraction = out.number(x, f"py::is_infinite({x}) ? 0 : {x} - {whole}")
    return Tuple((out.number(x, floats.call("copysign", fraction, x)), whole))


def _gcd(out: Writer, a: Value, b: Value, /) -> Number:
    x, y = as_integer(out, a), as_integer(out, b)
    kind = Number(UINT64 if UINT64 in (x.dtype, y.dtype) else INT64, True, 0, max(-x.low, x.high, -y.low, y.high))
    return fold(math.gcd, x, y) or out.number(kind, f"py::gcd(py::magnitude({x}), py::magnitude({y}))")


_RELATIVE, _ABSOLUTE = constant(1e-9), constant(0.0)


def _isclose(out: Writer, a: Value, b: Value, *, rel_tol: Value = _RELATIVE, abs_tol: Value = _ABSOLUTE) -> Number:
    x, y, relative, absolute = _reals(out, a, b, rel_tol, abs_tol)
    out.fault_if(f"{relative} < 0 || {absolute} < 0", "ValueError: tolerances must be non-negative")
    gap = out.number(x, f"fabs({x} - {y})")
    is_near = f"{gap} <= fabs({relative} * {x}) || {gap} <= fabs({relative} * {y}) || {gap} <= {absolute}"
    return out.boolean(f"{x} == {y} || (py::is_finite({x}) && py::is_finite({y}) && ({is_near}))")


FUNCTIONS: dict[Any, Callable[..., Value]] = {
    **{getattr(math, name): functools.partial(_unary, name) for name in _UNARY},
    **{getattr(math, name): functools.partial(_binary, name) for name in _BINARY},
    **{getattr(math, name): functools.partial(_to_whole, name) for name in ("floor", "ceil", "trunc")},
    math.degrees: functools.partial(_scale, 180 / math.pi),
    math.frexp: lambda out, x, /: split_exponent(out, _reals(out, x)[0], Number(INT64, True, -1100, 1100)),
    math.gcd: _gcd,
    math.hypot: _hypot,
    math.isclose: _isclose,
    math.isfinite: functools.partial(_classify, "py::is_finite({0})"),
    math.isinf: functools.partial(_classify, "py::is_infinite({0})"),
    math.isnan: functools.partial(_classify, "{0} != {0}"),
    math.ldexp: _ldexp,
    math.log: _log,
    math.modf: lambda out, x, /: split_fraction(out, _reals(out, x)[0]),
    math.pow: _pow,
    math.radians: functools.partial(_scale, math.pi / 180),
}
