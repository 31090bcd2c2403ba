"""The type that a variable has where paths meet, and the conversion of each path's value to it."""

import functools
from collections.abc import Iterable
from dataclasses import replace

from .memory import read_record
from .promotion import convert, promote, within
from .values import (
    BOOL,
    COUNT_MAX,
    INT64,
    INT64_MAX,
    INT64_MIN,
    NONE,
    UINT64,
    UINT64_MAX,
    Array,
    Closure,
    Conflict,
    Maybe,
    Number,
    Origin,
    Record,
    Static,
    Tuple,
    Value,
    constant,
    count,
    cpp_type,
    describe,
    limits,
    map_parts,
    scalar,
    slots,
)
from .writer import Writer

UNBOUND = Static(object())  # what a variable holds before it is assigned


def is_idle(value: Value) -> bool:
    """Whether this can be what an expression such as `x > 0 and atomic.add(...)` gives when it does nothing."""
    if not isinstance(value, Number):
        return value == NONE
    return value.origin in (Origin.ITEM, Origin.CONDITION) or value.dtype == BOOL or value.constant == 0


def _join_origins(a: Number, b: Number) -> Origin:
    origins = {a.origin, b.origin}
    if Origin.ATOMIC in origins:
        other = b if a.origin == Origin.ATOMIC else a
        return Origin.ATOMIC if other.origin == Origin.ATOMIC or is_idle(other) else Origin.MIXED
    if Origin.MIXED in origins:
        return Origin.MIXED
    return Origin.PLAIN if Origin.PLAIN in origins else Origin.CONDITION if Origin.CONDITION in origins else Origin.ITEM


def integer_between(a: Number, b: Number, low: int, high: int) -> Number | None:
    """The type of an integer in a range that is either `a` or `b`. None if it would need 65 bits."""
    dtype, weak = promote(a, b), a.weak and b.weak
    is_held = (low >= INT64_MIN and high <= INT64_MAX) or (low >= 0 and high <= UINT64_MAX)
    if dtype.kind == "f":  # One is a uint64 and the other is signed.
        return Number(UINT64 if low >= 0 else INT64, False, low, high) if is_held else None
    if not is_held:
        least, greatest = limits(UINT64 if dtype == UINT64 or low >= 0 else INT64)
        low, high = max(low, least), min(high, greatest)
    return Number(dtype, weak, low, high)


def _join_numbers(a: Number, b: Number) -> Value:
    if a.is_integer and b.is_integer:
        kind = integer_between(a, b, min(a.low, b.low), max(a.high, b.high))
        if kind is None:
            return Conflict(f"a value is {describe(a)} or {describe(b)}, and no integer type holds both; convert one")
    else:
        kind = scalar(promote(a, b), a.weak and b.weak)
    return replace(kind, origin=_join_origins(a, b), counts=a.counts if a.counts == b.counts else None)


def _parts(value: Value) -> tuple[Value, list[Value]]:
    """A value with placeholders for its parts, and those parts."""
    parts: list[Value] = []

    def take(part: Value) -> Value:
        parts.append(part)
        return NONE

    return map_parts(value, take), parts


def _record_type(value: Value) -> Value:
    return read_record(Writer("", "", False), value) if isinstance(value, Record) else value


def join(a: Value, b: Value) -> Value:
    """The type that holds both."""
    if a == b or isinstance(a, Conflict):
        return a
    if isinstance(b, Conflict):
        return b
    if isinstance(a, Number) and isinstance(b, Number):
        return _join_numbers(a, b)
    for unbound, absent in ((True, UNBOUND), (False, NONE)):
        sides = [side.value if isinstance(side, Maybe) and side.unbound == unbound else side for side in (a, b)]
        if absent in sides or sides != [a, b]:
            return Maybe(scalar(BOOL, True), join_all(side for side in sides if side != absent), unbound)
    if isinstance(a, (Array, Record)) and isinstance(b, (Array, Record)) and type(a) is type(b) and a.dtype == b.dtype:
        readonly, alignment = a.readonly or b.readonly, min(a.alignment, b.alignment)
        sources = a.sources | b.sources
        a, b = (replace(side, readonly=readonly, alignment=alignment, sources=sources) for side in (a, b))
    else:
        a, b = _record_type(a), _record_type(b)
    if isinstance(a, Tuple) and isinstance(b, Tuple) and (a.names == b.names or not a.names or not b.names):
        names, dtype = a.names or b.names, a.dtype if a.dtype is not None and a.dtype == b.dtype else None
        a, b = Tuple(a.items, names, dtype), Tuple(b.items, names, dtype)
    (shell, these), (other_shell, those) = _parts(a), _parts(b)
    if shell != other_shell:
        return Conflict(f"a value is {describe(a)} on one path and {describe(b)} on another")
    joined = map(join, these, those)
    return map_parts(shell, lambda _: next(joined))


def join_all(values: Iterable[Value]) -> Value:
    return functools.reduce(join, values)


def coerce(out: Writer, value: Value, kind: Value) -> Value:
    """Converts a value to a type that a join gave. An integer keeps its value, or faults."""
    if value == kind:
        return value
    if isinstance(kind, Number):
        assert isinstance(value, Number)
        if kind.is_integer:
            value = within(out, value, kind.low, kind.high, f"OverflowError: an integer does not fit in {kind.storage}")
        else:
            whole, value = value, convert(out, value, kind.dtype)
            if whole.is_integer and not whole.weak and kind.dtype.kind == "f" and max(-whole.low, whole.high) > 2**53:
                rounded = f"yields_integer && py::saturate<{cpp_type(whole.storage)}>({value}) != {whole}"
                out.fault_if(
                    rounded, "OverflowError: a variable that may be a float cannot hold an integer; use float()"
                )
        return replace(kind, code=str(value) if value.storage == kind.storage else out.number(kind, str(value)).code)
    if isinstance(kind, Maybe):
        result = out.declare(kind)
        is_alike = isinstance(value, Maybe) and value.unbound == kind.unbound
        present, value = (
            (value.present, value.value) if isinstance(value, Maybe) and is_alike else (constant(True), value)
        )
        if value != (UNBOUND if kind.unbound else NONE):
            with out.scope(f"if ({present})"):
                out.add(f"{result.present} = true;")
                out.assign(result.value, coerce(out, value, kind.value))
        return result
    if not slots(kind):
        return kind
    if isinstance(value, Record) and isinstance(kind, Tuple):
        value = read_record(out, value)
    parts = iter(_parts(value)[1])
    return map_parts(kind, lambda part: coerce(out, next(parts), part))


def _rounded_range(number: Number) -> Number:
    """Rounds an integer's range outwards to one of a few, so that only a few types can follow each other."""
    least, greatest = limits(number.dtype)
    low = max((bound for bound in (0, least, -COUNT_MAX, INT64_MIN) if bound <= number.low), default=number.low)
    high = min((bound for bound in (greatest, COUNT_MAX, INT64_MAX, UINT64_MAX) if bound >= number.high), default=0)
    return replace(number, low=low, high=high or number.high)


def widen(before: Value, after: Value) -> Value:
    """The type of a variable that was `before` at the top of a loop, and must now hold `after`."""
    if before == after:
        return after
    if isinstance(after, Number):
        return _rounded_range(after) if after.is_integer else after
    (shell, these), (other_shell, _) = _parts(before), _parts(after)
    earlier = iter(these)
    return map_parts(after, lambda part: widen(next(earlier) if shell == other_shell else NONE, part))


def _any_number(number: Number) -> Number:
    origin = number.origin if number.origin in (Origin.ATOMIC, Origin.MIXED) else Origin.PLAIN
    if not number.is_integer or number.fits(number.dtype):
        return replace(scalar(number.dtype, number.weak), origin=origin)
    if not number.fits(number.storage):
        return number  # a constant of more than 64 bits
    low, high = limits(number.storage)
    if number.dtype.kind == "u" and number.low >= 0 and number.high <= COUNT_MAX:
        high = COUNT_MAX  # It can still be negated, or subtracted from, without wrapping.
    return Number(number.dtype, number.weak, low, high, origin=origin)


def generalise(value: Value) -> Value:
    """The type of a helper's parameter. It forgets what differs between calls, so that one translation serves all."""
    if isinstance(value, Number):
        return _any_number(value)
    if isinstance(value, Array):
        shape, strides = (count(),) * len(value.shape), (scalar(INT64, weak=True),) * len(value.shape)
        return replace(value, shape=shape, strides=strides)
    return map_parts(replace(value, is_local=False) if isinstance(value, Closure) else value, generalise)


def detach(value: Value) -> Value:
    """The type of a helper's result. Closures in it no longer share variables with the function that is running."""
    if isinstance(value, Number):
        return replace(value, counts=None)
    return map_parts(replace(value, is_local=False) if isinstance(value, Closure) else value, detach)
