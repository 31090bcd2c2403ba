"""Python's operators, under their names in the module `operator`."""

import contextlib
import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from . import floats, integers
from .joins import coerce, integer_between, join
from .memory import by_value
from .promotion import convert, promote, truth
from .values import (
    FLOAT32,
    FLOAT64,
    NONE,
    Array,
    Conflict,
    Maybe,
    Message,
    Number,
    Refusal,
    Static,
    Tuple,
    Value,
    constant,
    cpp_type,
    describe,
)
from .writer import Writer

ARITHMETIC = ("add", "sub", "mul", "truediv", "floordiv", "mod", "pow", "lshift", "rshift", "and_", "or_", "xor")
COMPARISONS = {"lt": "<", "le": "<=", "gt": ">", "ge": ">=", "eq": "==", "ne": "!="}
UNARY = ("neg", "pos", "invert", "abs")

MAX_TUPLE = 4096  # items, as many as the largest array field can have
_MAX_FOLDED_COUNT = 4096  # the greatest shift or power that is worked out while compiling


def fold(function: Callable[..., Any], *numbers: Number) -> Number | None:
    """The result of a function of Python constants. None if they are not, or if it raises and so must fault."""
    if all(number.weak and number.constant is not None and number.dtype != FLOAT32 for number in numbers):
        with contextlib.suppress(ArithmeticError, ValueError, TypeError), np.errstate(all="ignore"):
            result = function(*(number.constant for number in numbers))
            return constant(result) if isinstance(result, (int, float, complex, np.number, np.bool_)) else None
    return None


def is_true(out: Writer, value: Value) -> Number:
    """Python's `bool`."""
    match value:
        case Number():
            return truth(out, value)
        case Tuple():
            return constant(bool(value.items))
        case Static():
            return constant(bool(value.value))
        case Array(shape=()):
            return is_true(out, by_value(out, value))
        case Maybe():
            result = out.boolean("false")
            with out.scope(f"if ({value.present})"):
                out.add(f"{result} = {is_true(out, value.value)};")
            return result
    raise Refusal(f"{describe(out.require(value))} has no truth value in an operator")


def negate(out: Writer, condition: Number) -> Number:
    return out.boolean(f"!{condition}") if condition.constant is None else constant(not condition.constant)


def arithmetic(out: Writer, name: str, a: Number, b: Number) -> Number:
    is_huge = name in ("pow", "lshift") and b.is_integer and b.high > _MAX_FOLDED_COUNT
    if not is_huge and (known := fold(getattr(operator, name), a, b)):
        return known
    dtype = promote(a, b)
    gives_fraction = name == "truediv" or (name == "pow" and a.weak and b.weak and b.is_integer and b.high < 0)
    if dtype.kind in "biu" and not gives_fraction:
        return integers.binary(out, name, a, b, dtype)
    return floats.binary(out, name, a, b, FLOAT64 if dtype.kind in "biu" else dtype)


def _compare_numbers(out: Writer, name: str, a: Number, b: Number) -> Number:
    if known := fold(getattr(operator, name), a, b):
        return known
    symbol, weak = COMPARISONS[name], a.weak and b.weak
    if a.is_integer and b.is_integer:
        return out.boolean(integers.compare(symbol, a, b), weak)
    dtype = promote(a, b)
    if weak and dtype.kind == "c" and name not in ("eq", "ne"):
        raise Refusal("Python's complex numbers have no order")
    x, y = convert(out, a, dtype), convert(out, b, dtype)
    expression = f"!({x} == {y})" if name == "ne" else f"{x} {symbol} {y}"
    whole = a if a.is_integer else b
    if (
        weak
        and dtype == FLOAT64
        and whole.is_integer
        and whole.fits(whole.storage)
        and max(-whole.low, whole.high) > 2**53
    ):
        # Python compares an int with a float exactly. Where the int has rounded to the float, integers decide.
        back = f"py::saturate<{cpp_type(whole.storage)}>({x})"
        left, right = (whole, back) if whole is a else (back, whole)
        limit = 2.0 ** (63 if whole.storage.kind == "i" else 64)
        beyond = f"{0 if whole is a else 1} {symbol} {1 if whole is a else 0}"
        expression = f"{x} != {y} ? {expression} : {x} == {limit!r} ? {beyond} : {left} {symbol} {right}"
    return out.boolean(expression, weak)


def _compare_tuples(out: Writer, name: str, a: Tuple, b: Tuple) -> Number:
    """The first items that differ decide, or else the lengths."""
    result = constant(getattr(operator, name)(len(a.items), len(b.items)))
    for x, y in reversed(list(zip(a.items, b.items, strict=False))):
        decided = constant(name == "ne") if name in ("eq", "ne") else compare(out, name, x, y)
        result = out.boolean(f"{compare(out, 'eq', x, y)} ? {result} : {decided}")
    return result


def compare(out: Writer, name: str, a: Value, b: Value) -> Number:
    if name in ("eq", "ne"):
        maybe, other = (a, b) if isinstance(a, Maybe) else (b, a)
        if isinstance(maybe, Maybe):
            result = out.boolean(str(compare(out, name, NONE, other)))
            with out.scope(f"if ({maybe.present})"):
                out.add(f"{result} = {compare(out, name, maybe.value, other)};")
            return result
        if isinstance(a, Static) and isinstance(b, Static):
            return constant(bool(getattr(operator, name)(a.value, b.value)))
        if NONE in (a, b):
            return constant(name == "ne")
    a, b = by_value(out, a), by_value(out, b)
    if isinstance(a, Number) and isinstance(b, Number):
        return _compare_numbers(out, name, a, b)
    if isinstance(a, Tuple) and isinstance(b, Tuple):
        return _compare_tuples(out, name, a, b)
    raise Refusal(f"{describe(a)} cannot be compared with {describe(b)}")


def is_same(out: Writer, a: Value, b: Value) -> Number:
    """Python's `is`, for None, True, False and types."""
    if isinstance(a, Static) and isinstance(b, Static):
        return constant(a.value is b.value)
    if NONE in (a, b):
        other = b if a == NONE else a
        return negate(out, other.present) if isinstance(other, Maybe) else constant(out.require(other) == NONE)
    if all(isinstance(side, Number) and side.weak and side.dtype.kind == "b" for side in (a, b)):
        return compare(out, "eq", a, b)
    raise Refusal(f"`is` cannot compare {describe(a)} with {describe(b)}; use `==`")


def _sequence_arithmetic(name: str, a: Value, b: Value) -> Value | None:
    texts = [side.text if isinstance(side, Message) else getattr(side, "value", None) for side in (a, b)]
    if name == "add" and all(isinstance(text, str) for text in texts):
        joined = "".join(map(str, texts))
        return Static(joined) if isinstance(a, Static) and isinstance(b, Static) else Message(joined)
    if name == "mod" and isinstance(texts[0], str):
        return Message(texts[0])
    if name == "mul" and isinstance(b, Tuple):
        a, b = b, a
    if isinstance(a, Tuple) and a.dtype is None:
        if name == "add" and isinstance(b, Tuple) and b.dtype is None:
            check_tuple_length(len(a.items) + len(b.items))
            return Tuple(a.items + b.items)
        if name == "mul" and isinstance(b, Number) and b.is_integer and b.constant is not None:
            check_tuple_length(len(a.items) * b.constant)
            return Tuple(a.items * b.constant)
    return None


def check_tuple_length(length: int) -> None:
    if length > MAX_TUPLE:
        raise Refusal(f"a tuple of {length} items exceeds the limit of {MAX_TUPLE}; keep long tables in arrays")


def binary(out: Writer, name: str, a: Value, b: Value) -> Value:
    if name in COMPARISONS:
        return compare(out, name, a, b)
    a, b = by_value(out, a), by_value(out, b)
    if isinstance(a, Number) and isinstance(b, Number):
        return arithmetic(out, name, a, b)
    if result := _sequence_arithmetic(name, a, b):
        return result
    hint = "; an operator cannot allocate, so loop over the items" if Array in (type(a), type(b)) else ""
    raise Refusal(f"the operation `{name.rstrip('_')}` is not defined for {describe(a)} and {describe(b)}{hint}")


def unary(out: Writer, name: str, value: Value) -> Number:
    a = by_value(out, value)
    if not isinstance(a, Number):
        raise Refusal(f"the operation `{name}` is not defined for {describe(a)}")
    if a.dtype.kind != "b" and (known := fold(getattr(operator, name), a)):
        return known
    return integers.unary(out, name, a) if a.is_integer else floats.unary(out, name, a)


def choose(out: Writer, condition: str, a: Value, b: Value, kind: Value | None = None) -> Value:
    """`a if condition else b`, as `kind` or else in the type that holds both."""
    kind = kind or join(a, b)
    if isinstance(kind, Conflict):
        raise Refusal(kind.reason)
    result = out.declare(kind)
    for head, value in ((f"if ({condition})", a), ("else", b)):
        with out.scope(head):
            out.assign(result, coerce(out, value, kind))
    return result


def extreme(out: Writer, name: str, a: Value, b: Value) -> Value:
    """Python's `min` or `max`, which keeps `a` unless `b` is strictly beyond it."""
    a, b, pick = by_value(out, a), by_value(out, b), min if name == "min" else max
    if isinstance(a, Number) and isinstance(b, Number) and (known := fold(pick, a, b)):
        return known
    for side, other in ((a, b), (b, a)):
        is_endless = isinstance(other, Number) and other.constant == (math.inf if name == "min" else -math.inf)
        if is_endless and isinstance(side, Number) and side.is_integer:
            return side
    beyond = compare(out, "lt" if name == "min" else "gt", b, a)
    if isinstance(a, Number) and isinstance(b, Number) and a.is_integer and b.is_integer:
        kind = integer_between(a, b, pick(a.low, b.low), pick(a.high, b.high))
        assert kind is not None  # The lesser of two fits an int64 if it can be negative, and the greater a uint64.
        if all(side.fits(side.storage) for side in (a, b)):
            return out.number(kind, f"{beyond} ? {cpp_type(kind.storage)}({b}) : {cpp_type(kind.storage)}({a})")
        return choose(out, str(beyond), b, a, kind)
    return choose(out, str(beyond), b, a)
