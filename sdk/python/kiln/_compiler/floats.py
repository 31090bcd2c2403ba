"""Arithmetic on floats and complex numbers.

NumPy's scalars give infinity or NaN where Python's own numbers raise. So only an operation on two Python numbers
can fault.
"""

from .._types import DType
from .promotion import convert, part_dtype
from .values import FLOAT32, FLOAT64, Number, Refusal, literal, scalar
from .writer import Writer

_COMMON = {"add": "{} + {}", "sub": "{} - {}", "mul": "{} * {}"}
_REAL = _COMMON | {
    "truediv": "{} / {}",
    "floordiv": "py::float_floor_divide({}, {})",
    "mod": "py::float_modulo({}, {})",
}
_COMPLEX = _COMMON | {"truediv": "py::complex_divide({}, {})", "pow": "py::complex_power({}, {})"}

# These powers cost a fraction of `pow`, and differ from it by a rounding at most.
_POWERS = {-1: "1 / {0}", 1: "{0}", 2: "{0} * {0}", 3: "{0} * {0} * {0}", 4: "({0} * {0}) * ({0} * {0})"}


def call(function: str, *arguments: Number) -> str:
    """A call of the C library's function for the type of the first argument."""
    return f"{function}{'f' if arguments[0].dtype == FLOAT32 else ''}({', '.join(map(str, arguments))})"


def power(out: Writer, a: Number, b: Number, weak: bool) -> Number:
    """Raises a real number to a power of the same type."""
    is_whole = b.constant is not None and b.constant.is_integer()
    if weak and (b.constant is None or b.constant < 0):
        out.fault_if(f"{a} == 0 && {b} < 0 && py::is_finite({b})", "ZeroDivisionError: zero to a negative power")
    expression = _POWERS[b.constant].format(a) if b.constant in _POWERS else call("pow", a, b)
    result = out.number(scalar(a.dtype, weak), expression)
    finite = f"py::is_finite({a}) && py::is_finite({b})"
    if weak and not is_whole:
        out.fault_if(f"{result} != {result} && {finite}", "ValueError: a negative number to a fractional power")
    if weak and a.dtype == FLOAT64:
        out.fault_if(f"py::is_infinite({result}) && {finite}", "OverflowError: a power is out of range")
    return result


def binary(out: Writer, name: str, a: Number, b: Number, dtype: DType) -> Number:
    """The operation that the module `operator` calls `name`, in the dtype that the operands promote to."""
    weak = a.weak and b.weak
    if weak and name in ("truediv", "floordiv", "mod") and not b.constant:
        out.fault_if(f"{b} == {literal(0, b.storage)}", "ZeroDivisionError: division by zero")
    a, b = convert(out, a, dtype), convert(out, b, dtype)
    if name == "pow" and dtype.kind == "f":
        return power(out, a, b, weak)
    forms = _COMPLEX if dtype.kind == "c" else _REAL
    if name not in forms:
        raise Refusal(f"the operation `{name.rstrip('_')}` is not defined for {dtype.name}")
    if weak and name == "pow":
        condition = f"{a} == {literal(0, dtype)} && ({b}.re < 0 || {b}.im != 0)"
        out.fault_if(condition, "ZeroDivisionError: zero to a negative or complex power")
    return out.number(scalar(dtype, weak), forms[name].format(a, b))


def unary(out: Writer, name: str, a: Number) -> Number:
    if name == "invert":
        raise Refusal(f"the operation `~` is not defined for {a.dtype.name}")
    if name != "abs":
        return a if name == "pos" else out.number(a, f"-{a}")
    if a.dtype.kind == "c":
        real, imaginary = parts(out, a)
        return out.number(real, call("hypot", real, imaginary))
    return out.number(a, call("fabs", a))


def parts(out: Writer, a: Number) -> tuple[Number, Number]:
    """The real and imaginary parts of a complex number."""
    kind = scalar(part_dtype(a.dtype), a.weak)
    return out.number(kind, f"{a}.re"), out.number(kind, f"{a}.im")
