"""Python's built-in functions, and those of the module `operator`."""

import functools
import operator
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from . import floats, operators, sequences
from .memory import as_integer, as_number, by_value
from .operators import arithmetic, fold, is_true
from .promotion import convert, fitted, truncate
from .values import (
    COMPLEX128,
    FLOAT64,
    INT64,
    NONE,
    UINT64,
    Array,
    Lazy,
    Message,
    Number,
    Record,
    Refusal,
    Static,
    Tuple,
    Value,
    constant,
    describe,
    scalar,
)
from .writer import Writer

_ZERO, _ONE, _FALSE = constant(0), constant(1), constant(False)


def _text(value: Value) -> str | None:
    return value.value if isinstance(value, Static) and isinstance(value.value, str) else None


def to_int(out: Writer, value: Value = _ZERO, /) -> Number:
    number = as_number(out, value)
    if number.dtype.kind == "c":
        raise Refusal(f"{describe(number)} does not convert to int")
    if not number.is_integer:
        return truncate(out, number, INT64)
    return out.number(replace(number, dtype=UINT64 if number.dtype == UINT64 else INT64, weak=True), str(number))


def _float(out: Writer, value: Value = _ZERO, /) -> Number:
    if (text := _text(value)) is not None:
        return constant(float(text))
    return convert(out, as_number(out, value), FLOAT64, weak=True)


def _complex(out: Writer, real: Value = _ZERO, imag: Value | None = None) -> Number:
    if imag is None:
        return convert(out, as_number(out, real), COMPLEX128, weak=True)
    a, b = _float(out, real), _float(out, imag)
    return fold(complex, a, b) or out.number(scalar(COMPLEX128, weak=True), f"{a}, {b}")


def round_digits(out: Writer, number: Number, digits: Number) -> Number:
    """Rounds to a number of decimal digits, half to even, and keeps the type."""
    if number.dtype.kind == "c":
        real, imaginary = (round_digits(out, part, digits) for part in floats.parts(out, number))
        return out.number(number, f"{real}, {imaginary}")
    if not number.is_integer:
        digits = fitted(out, digits, INT64)
        return out.number(number, f"py::round_digits<{str(number.weak).lower()}>({number}, {digits})")
    if digits.low >= 0:
        return number
    places = as_number(out, operators.extreme(out, "max", operators.unary(out, "neg", to_int(out, digits)), _ZERO))
    unit = arithmetic(out, "pow", constant(10), places)
    whole, rest = (arithmetic(out, name, number, unit) for name in ("floordiv", "mod"))
    up = out.boolean(f"uint64({rest}) + (uint64({whole}) & 1) > {unit} - uint64({rest}) && {unit} > 1")
    return arithmetic(out, "mul", arithmetic(out, "add", whole, up), unit)


def _round(out: Writer, number: Value, ndigits: Value = NONE) -> Number:
    x = as_number(out, number)
    if ndigits != NONE:
        digits = as_integer(out, ndigits)
        return fold(round, x, digits) or round_digits(out, x, digits)
    if x.dtype.kind == "f":
        return fold(round, x) or to_int(out, out.number(x, floats.call("rint", x)))
    return to_int(out, x)


def _divmod(out: Writer, a: Value, b: Value, /) -> Tuple:
    return Tuple((operators.binary(out, "floordiv", a, b), operators.binary(out, "mod", a, b)))


def _extreme(name: str, out: Writer, first: Value, /, *others: Value) -> Value:
    def step(out: Writer, best: Value, item: Value) -> Value:
        return operators.extreme(out, name, best, item)

    sequence = Tuple((first, *others)) if others else by_value(out, first)
    if isinstance(sequence, Tuple) and sequence.items:
        return sequences.accumulate(out, Tuple(sequence.items[1:]), sequence.items[0], step)
    out.fault_if(f"{sequences.length(out, sequence)} == 0", f"ValueError: {name} of an empty sequence")
    return sequences.accumulate(out, sequence, sequences.item_at(out, sequence, _ZERO), step)


def _sum(out: Writer, sequence: Value, /, start: Value = _ZERO) -> Value:
    return sequences.accumulate(out, sequence, start, lambda out, total, x: operators.binary(out, "add", total, x))


def _any_or_all(symbol: str, out: Writer, sequence: Value, /) -> Value:
    def step(out: Writer, so_far: Value, item: Value) -> Value:
        return out.boolean(f"{so_far} {symbol} {is_true(out, item)}")

    return sequences.accumulate(out, sequence, constant(symbol == "&&"), step)


def _range(out: Writer, first: Value, second: Value | None = None, step: Value = _ONE, /) -> Lazy:
    given = (_ZERO, first, step) if second is None else (first, second, step)
    parts = tuple(fitted(out, to_int(out, as_integer(out, part)), INT64) for part in given)
    if parts[2].low <= 0 <= parts[2].high:
        out.fault_if(f"{parts[2]} == 0", "ValueError: the step of a range must not be zero")
    return Lazy("range", tuple(out.number(replace(part, dtype=INT64), str(part)) for part in parts))


def _slice(out: Writer, first: Value, second: Value | None = None, step: Value = NONE, /) -> Lazy:
    return Lazy("slice", (NONE, first, step) if second is None else (first, second, step))


def _enumerate(out: Writer, iterable: Value, start: Value = _ZERO) -> Lazy:
    return Lazy("enumerate", (iterable, to_int(out, as_integer(out, start))))


def _zip(out: Writer, *parts: Value, strict: Value = _FALSE) -> Lazy:
    first, *others = sequences.lengths(out, parts)
    for other in others if strict != _FALSE else ():
        out.fault_if(f"{is_true(out, strict)} && {first} != {other}", "ValueError: zip of different lengths")
    return Lazy("zip", parts)


def _tuple(out: Writer, sequence: Value, /) -> Tuple:
    wanted = sequences.length(out, sequence).constant
    if wanted is None:
        raise Refusal(f"a tuple needs a length that is known while compiling, which {describe(sequence)} lacks")
    operators.check_tuple_length(wanted)
    return sequences.unpack(out, sequence, wanted)


def _class_of(value: Value) -> type:
    if isinstance(value, Number):
        return type(value.dtype.type(0).item()) if value.weak else value.dtype.type
    if isinstance(value, Static):
        return type(value.value)
    classes: dict[type, type] = {Tuple: tuple, Array: np.ndarray, Record: np.void}
    if type(value) not in classes:
        raise Refusal(f"the class of {describe(value)} is not known while compiling")
    return classes[type(value)]


def _isinstance(out: Writer, value: Value, classes: Value, /) -> Number:
    if isinstance(classes, Tuple):
        return constant(any(_isinstance(out, value, each).constant for each in classes.items))
    if not isinstance(classes, Static) or not isinstance(classes.value, type):
        raise Refusal("isinstance takes the classes of Python's and NumPy's numbers, `tuple` and `np.ndarray`")
    return constant(issubclass(_class_of(value), classes.value))


def _binary(name: str, out: Writer, a: Value, b: Value, /) -> Value:
    return operators.binary(out, name, a, b)


def _unary(name: str, out: Writer, a: Value, /) -> Value:
    return operators.unary(out, name, a)


FUNCTIONS: dict[Any, Callable[..., Value]] = {
    abs: functools.partial(_unary, "abs"),
    all: functools.partial(_any_or_all, "&&"),
    any: functools.partial(_any_or_all, "||"),
    bool: lambda out, value=_FALSE, /: is_true(out, value),
    complex: _complex,
    divmod: _divmod,
    enumerate: _enumerate,
    float: _float,
    int: to_int,
    isinstance: _isinstance,
    len: sequences.length,
    max: functools.partial(_extreme, "max"),
    min: functools.partial(_extreme, "min"),
    pow: functools.partial(_binary, "pow"),
    range: _range,
    reversed: lambda out, sequence, /: Lazy("reversed", (sequence,)),
    round: _round,
    slice: _slice,
    str: lambda out, value, /: value if _text(value) is not None else Message("{...}"),
    sum: _sum,
    tuple: _tuple,
    type: lambda out, value, /: Static(_class_of(value)),
    zip: _zip,
    operator.contains: sequences.contains,
    operator.getitem: sequences.get_item,
    operator.index: lambda out, value, /: to_int(out, as_integer(out, value)),
    operator.is_: operators.is_same,
    operator.is_not: lambda out, a, b, /: operators.negate(out, operators.is_same(out, a, b)),
    operator.not_: lambda out, value, /: operators.negate(out, is_true(out, value)),
    operator.truth: is_true,
}
for _name in (*operators.ARITHMETIC, *operators.COMPARISONS):
    FUNCTIONS[getattr(operator, _name)] = functools.partial(_binary, _name)
for _name in operators.ARITHMETIC:
    FUNCTIONS[getattr(operator, f"i{_name.rstrip('_')}")] = functools.partial(_binary, _name)
for _name in operators.UNARY:
    FUNCTIONS[getattr(operator, _name)] = functools.partial(_unary, _name)
