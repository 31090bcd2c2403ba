"""Subscripts and iteration. Everything that an operator can loop over has a length, and items that can be indexed."""

import functools
from collections.abc import Callable
from dataclasses import replace

from .._types import fields_of
from . import arrays
from .joins import coerce, join, join_all, widen
from .memory import as_integer, as_number, by_value
from .operators import arithmetic, compare, extreme, is_true
from .values import (
    COUNT_MAX,
    INT64,
    NONE,
    Array,
    Conflict,
    Cursor,
    Lazy,
    Number,
    Record,
    Refusal,
    Static,
    Tuple,
    Value,
    constant,
    count,
    describe,
    scalar,
)
from .writer import Writer

_OUT_OF_RANGE = "IndexError: tuple index out of range"
ONE_PASS = ("enumerate", "zip", "reversed", "flat")  # In Python, a loop over one of these uses it up.


def _is_lazy(value: Value, name: str) -> bool:
    return isinstance(value, Lazy) and value.name == name


def _numbers(lazy: Lazy) -> list[Number]:
    return [part for part in lazy.parts if isinstance(part, Number)]


def size(out: Writer, array: Array) -> Number:
    return out.number(count(), " * ".join(map(str, array.shape))) if array.shape else constant(1)


def length(out: Writer, sequence: Value) -> Number:
    match out.require(sequence):
        case Tuple(items):
            return constant(len(items))
        case Record(dtype):
            return constant(len(fields_of(dtype)))
        case Array(shape=(first, *_)):
            return first
        case Lazy("range") as lazy:
            start, stop, step = _numbers(lazy)
            if step.constant and None not in (start.constant, stop.constant):
                return constant(min(max(0, -((start.low - stop.low) // step.low)), COUNT_MAX))
            exact = out.variable("uint64", f"py::range_length({start}, {stop}, {step})")
            return out.number(count(), f"{exact} < {COUNT_MAX}ULL ? {exact} : {COUNT_MAX}ULL")
        case Lazy("enumerate" | "reversed", (inner, *_)):
            return length(out, inner)
        case Lazy("zip", parts) if parts:
            return as_number(out, functools.reduce(functools.partial(extreme, out, "min"), lengths(out, parts)))
        case Lazy("flat", (Array() as array,)):
            return size(out, array)
    raise Refusal(f"{describe(sequence)} is not a sequence")


def lengths(out: Writer, sequences: tuple[Value, ...]) -> list[Value]:
    return [length(out, sequence) for sequence in sequences]


def _range_item_type(start: Number, stop: Number, step: Number) -> Number:
    low = start.low if step.low > 0 else min(start.low, stop.low + 1)
    high = start.high if step.high < 0 else max(start.high, stop.high - 1)
    return Number(INT64, True, low, high)


def _tuple_item(out: Writer, items: tuple[Value, ...], place: str) -> Value:
    kind = join_all(items) if items else constant(0)
    if isinstance(kind, Conflict):
        raise Refusal(f"a tuple's index must be a literal, because {kind.reason}")
    result = out.declare(kind)
    with out.scope(f"switch ({place})"):
        for i, item in enumerate(items):
            with out.scope(f"case {i}:"):
                out.assign(result, coerce(out, item, kind))
                out.add("break;")
    return result


def item_at(out: Writer, sequence: Value, index: Number) -> Value:
    """The item at an index that is known to be below the length, and not negative."""
    match by_value(out, sequence):
        case Tuple(items):
            is_known = index.constant is not None and 0 <= index.constant < len(items)
            return items[index.constant] if is_known else _tuple_item(out, items, str(index))
        case Array() as array:
            return arrays.read(out, arrays.select(out, array, index, checked=False))
        case Lazy("range") as lazy:
            start, stop, step = _numbers(lazy)
            if None not in (start.constant, step.constant, index.constant):
                return constant(start.low + index.low * step.low)
            return out.number(_range_item_type(start, stop, step), f"uint64({start}) + uint64({index}) * {step}")
        case Lazy("enumerate", (inner, Number() as start)):
            return Tuple((arithmetic(out, "add", start, index), item_at(out, inner, index)))
        case Lazy("zip", parts):
            return Tuple(tuple(item_at(out, part, index) for part in parts))
        case Lazy("reversed", (inner,)):
            end = length(out, inner)
            is_known = None not in (end.constant, index.constant)
            back = constant(end.low - 1 - index.low) if is_known else out.number(count(), f"{end} - 1 - {index}")
            return item_at(out, inner, back)
        case Lazy("flat", (Array(shape=(_,)) as array,)):
            return item_at(out, array, index)
        case Lazy("flat", (Array() as array,)):
            rest, indices = out.variable("uint64", str(index)), []
            for extent in reversed(array.shape):
                indices.append(out.number(count(), f"py::remainder<uint64>({rest}, {extent})"))
                out.add(f"{rest} = py::quotient<uint64>({rest}, {extent});")
            return arrays.read(out, arrays.select(out, array, Tuple(tuple(reversed(indices))), checked=False))
    raise Refusal(f"{describe(sequence)} is not a sequence")


def unpack(out: Writer, sequence: Value, wanted: int) -> Tuple:
    """The items of a sequence that is assigned to `wanted` variables."""
    sequence = by_value(out, sequence)
    actual = length(out, sequence)
    if actual.constant is None:
        out.fault_if(f"{actual} != {wanted}", f"ValueError: there are not {wanted} values to unpack")
    elif actual.constant != wanted:
        raise Refusal(f"{describe(sequence)} does not unpack into {wanted} values")
    return Tuple(tuple(item_at(out, sequence, constant(i)) for i in range(wanted)))


def _slice_tuple(whole: Tuple, key: Lazy) -> Tuple:
    bounds = [None if part == NONE else getattr(part, "constant", None) for part in key.parts]
    if bounds[2] == 0 or any(b is None and part != NONE for b, part in zip(bounds, key.parts, strict=True)):
        raise Refusal("a tuple's slice must have literal bounds, and a step that is not zero")
    return Tuple(whole.items[slice(*bounds)])


def _view(out: Writer, target: Value, key: Value) -> Value | None:
    """The view of memory that a subscript selects, if it does."""
    if isinstance(target, Record) and isinstance(key, Number) and key.constant is not None:
        names = [name for name, _, _ in fields_of(target.dtype)]
        key = Static(names[key.constant]) if key.is_integer and -len(names) <= key.constant < len(names) else key
    if isinstance(target, (Array, Record)) and isinstance(key, Static) and isinstance(key.value, str):
        return arrays.field(target, key.value)
    return arrays.select(out, target, key) if isinstance(target, Array) else None


def get_item(out: Writer, target: Value, key: Value) -> Value:
    target, key = out.require(target), out.require(key)
    if isinstance(selected := _view(out, target, key), Array):
        return arrays.read(out, selected)
    target = by_value(out, target)
    if isinstance(target, Tuple):
        if isinstance(key, Lazy) and key.name == "slice":
            return _slice_tuple(target, key)
        if isinstance(key, Static) and key.value in target.names:
            return target.items[target.names.index(key.value)]
    elif not _is_lazy(target, "range") and not _is_lazy(target, "flat"):
        raise Refusal(f"{describe(target)} cannot be indexed")
    index, extent = as_integer(out, key), length(out, target)
    if index.constant is not None and -extent.low <= index.low < extent.low == extent.high:
        return item_at(out, target, constant(index.low % extent.low))
    what = _OUT_OF_RANGE if isinstance(target, Tuple) else arrays.OUT_OF_RANGE
    place = arrays.position(out, index, extent, what, out.checked or index.constant is not None)
    if isinstance(target, Tuple) and index.constant is not None:
        return target.items[0] if target.items else index  # The check has failed, so any value will do.
    return item_at(out, target, out.number(count(), place))


def set_item(out: Writer, target: Value, key: Value, value: Value) -> None:
    selected = _view(out, out.require(target), out.require(key))
    if not isinstance(selected, Array):
        raise Refusal(f"an item of {describe(target)} cannot be assigned to; an operator can change only arrays' items")
    arrays.write(out, selected, value)


def accumulate(out: Writer, sequence: Value, total: Value, step: Callable[[Writer, Value, Value], Value]) -> Value:
    """Folds a sequence into `total`, from its first item to its last."""
    sequence = by_value(out, sequence)
    if isinstance(sequence, Tuple):
        return functools.reduce(functools.partial(step, out), sequence.items, total)
    end, index = length(out, sequence), count(out.name())
    trial, kind = Writer("", "", False), total
    while (wider := widen(kind, join(kind, step(trial, kind, item_at(trial, sequence, index))))) != kind:
        kind = wider
    result = out.copy(coerce(out, total, kind))
    with out.scope(f"for (int64 {index} = 0; {index} < {end}; ++{index})"):
        out.assign(result, out.copy(coerce(out, step(out, result, item_at(out, sequence, index)), kind)))
    return result


def contains(out: Writer, sequence: Value, needle: Value) -> Value:
    sequence = out.require(sequence)
    if isinstance(sequence, Lazy) and sequence.name == "set":
        sequence = Tuple(sequence.parts)
    if isinstance(sequence, Array):
        sequence = Lazy("flat", (sequence,))

    def step(out: Writer, found: Value, item: Value) -> Value:
        return out.boolean(f"{found} || {is_true(out, compare(out, 'eq', item, needle))}")

    return accumulate(out, sequence, constant(False), step)


def counts_up(sequence: Value) -> bool:
    """Whether a sequence is a range with a step of 1, whose cursor's position is the item itself."""
    return isinstance(sequence, Lazy) and sequence.name == "range" and _numbers(sequence)[2].constant == 1


def begin(out: Writer, sequence: Value, position: str) -> Cursor:
    """Starts a `for` loop, with `position` as the name of its C++ variable."""
    sequence = by_value(out, sequence)
    if isinstance(sequence, Lazy) and counts_up(sequence):
        start, end, _ = _numbers(sequence)
    else:
        start, end = constant(0), length(out, sequence)
    out.add(f"{position} = {start};")
    return Cursor(sequence, end, position)


def advance(out: Writer, cursor: Cursor) -> Value:
    """The next item of a loop that has one."""
    if isinstance(cursor.sequence, Lazy) and counts_up(cursor.sequence):
        item = out.number(_range_item_type(*_numbers(cursor.sequence)), cursor.position)
        out.add(f"++{cursor.position};")
        return replace(item, counts=None if out.hoisted is None else out.hoisted.loop)
    index = out.number(scalar(INT64), f"{cursor.position}++")
    return item_at(out, cursor.sequence, count(index.code))
