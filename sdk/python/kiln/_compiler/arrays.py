"""Indexes, slices and atomically updates captured arrays."""

from dataclasses import replace

import numpy as np

from .._nodes import marks
from .._types import DType, fields_of, is_tuple
from .memory import alignment_of, as_dtype, as_integer, as_number, is_half, store, view
from .promotion import convert, fitted
from .values import (
    INT64,
    INT64_MAX,
    NONE,
    Array,
    Lazy,
    Number,
    Pointer,
    Record,
    Refusal,
    Static,
    Tuple,
    Value,
    constant,
    count,
    cpp_type,
    describe,
    scalar,
)
from .writer import Writer

OUT_OF_RANGE = "IndexError: array index out of range"

# CUDA's function for each of `kiln.atomic`, and whether it takes floats.
ATOMICS = {
    "add": ("atomicAdd", True),
    "sub": ("atomicAdd", True),
    "exch": ("atomicExch", True),
    "min": ("atomicMin", False),
    "max": ("atomicMax", False),
    "and_": ("atomicAnd", False),
    "or_": ("atomicOr", False),
    "xor": ("atomicXor", False),
}


def position(out: Writer, index: Number, extent: Number, what: str, checked: bool = True) -> str:
    """The place that an index stands for among `extent` items. A negative index counts from the end."""
    if out.hoisted is not None and out.hoisted.covers(index, extent):
        return str(index)
    if not index.fits(index.storage):
        out.fault(what)
        return "0"
    place = out.variable("uint64", str(index))
    if index.low < 0:
        out.add(f"{place} += {index} < 0 ? {extent} : 0;")
    if checked and (index.low < -extent.low or index.high >= extent.low):
        out.fault_if(f"{place} >= uint64({extent})", what)
    return f"int64({place})"


def _clamped(out: Writer, value: Value) -> Number:
    """A slice's bound as an int64. All numbers past either end mean the same."""
    number = as_integer(out, value)
    if number.constant is not None:
        return constant(max(-INT64_MAX, min(int(number.constant), INT64_MAX)))
    if number.high > INT64_MAX:
        return out.number(scalar(INT64), f"{number} > {INT64_MAX} ? {INT64_MAX} : {number}")
    return number


def _slice(out: Writer, key: Lazy, extent: Number) -> tuple[Number, Number, Number]:
    """The start, length and step of a slice of `extent` items."""
    first, last, by = key.parts
    step = constant(1) if by == NONE else _clamped(out, by)
    if step.low <= 0 <= step.high:
        out.fault_if(f"{step} == 0", "ValueError: slice step cannot be zero")
    defaults = (f"{step} < 0 ? {extent} - 1 : 0", f"{step} < 0 ? -1 : {extent}")
    start, stop = (
        out.number(
            scalar(INT64), end if bound == NONE else f"py::slice_bound({_clamped(out, bound)}, {extent}, {step})"
        )
        for bound, end in zip((first, last), defaults, strict=True)
    )
    return start, out.number(count(), f"py::range_length({start}, {stop}, {step})"), step


def _axes(array: Array, key: Value) -> list[Value]:
    """The parts of an index, with a full slice for each axis that it leaves out."""
    keys = list(key.items) if isinstance(key, Tuple) else [key]
    ellipsis = Static(Ellipsis)
    missing = len(array.shape) - sum(part not in (NONE, ellipsis) for part in keys)
    if missing < 0 or keys.count(ellipsis) > 1:
        raise Refusal(f"there are too many indices for {describe(array)}")
    gap = keys.index(ellipsis) if ellipsis in keys else len(keys)
    return [*keys[:gap], *[ellipsis] * missing, *keys[gap + 1 :]]


def select(out: Writer, array: Array, key: Value, checked: bool = True) -> Array:
    """The view that an index selects. It has no axes if it is a single item."""
    out.add(marks("uses", array.sources))
    address, shape, strides = str(array.data), [], []
    axes = zip(array.shape, array.strides, strict=True)
    for part in _axes(array, out.require(key)):
        extent, stride = (constant(1), constant(0)) if part == NONE else next(axes)
        if isinstance(part, Lazy) and part.name == "slice":
            start, extent, step = _slice(out, part, extent)
            address += f" + {start} * {stride}"
            stride = out.number(scalar(INT64, weak=True), f"uint64({stride}) * uint64({step})")
        elif not isinstance(part, Static) or part.value not in (None, Ellipsis):
            index = as_integer(out, part)
            if index.dtype.kind == "b":
                raise Refusal("NumPy takes a boolean index as a mask; convert it with `int`")
            address += f" + {position(out, index, extent, OUT_OF_RANGE, checked and out.checked)} * {stride}"
            continue
        shape.append(extent)
        strides.append(stride)
    return replace(array, data=Pointer(out.variable("char*", address)), shape=tuple(shape), strides=tuple(strides))


def read(out: Writer, selected: Array) -> Value:
    """What an index that selects this view gives: the view itself, a record or a number."""
    if selected.shape:
        return selected
    if fields_of(selected.dtype):
        return Record(selected.dtype, selected.readonly, selected.alignment, selected.data, selected.sources)
    return out.copy(view(str(selected.data), selected.dtype, selected.alignment))


def field(whole: Array | Record, name: str) -> Array:
    """The view of one field of a record, or of each record in an array."""
    found = [(dtype, offset) for label, dtype, offset in fields_of(whole.dtype) if label == name]
    if not found:
        raise Refusal(f"{describe(whole)} has no field {name!r}")
    dtype, offset = found[0]
    shape, strides = (whole.shape, whole.strides) if isinstance(whole, Array) else ((), ())
    while dtype.subdtype is not None:
        rows = fields_of(dtype)
        dtype = rows[0][1]
        shape, strides = (*shape, constant(len(rows))), (*strides, constant(dtype.itemsize))
    data = Pointer(f"({whole.data} + {offset})")
    return Array(dtype, whole.readonly, alignment_of(dtype, whole.alignment), data, shape, strides, whole.sources)


def _fill(out: Writer, selected: Array, item: Value) -> None:
    if not selected.shape:
        store(out, str(selected.data), selected.dtype, item, selected.alignment)
        return
    index = count(out.name())
    with out.scope(f"for (int64 {index} = 0; {index} < {selected.shape[0]}; ++{index})"):
        _fill(out, select(out, selected, index, checked=False), item)


def _is_item(value: Value, dtype: DType) -> bool:
    return not isinstance(value, Tuple) or (bool(fields_of(dtype)) and (bool(value.names) or not is_tuple(dtype)))


def write(out: Writer, selected: Array, value: Value) -> None:
    """Assigns to a view: one value to all of its items, or a tuple along its last axis."""
    if selected.readonly:
        raise Refusal("it writes to a readonly array")
    out.add(marks("writes", selected.sources))
    value = out.require(value)
    if not selected.shape or _is_item(value, selected.dtype):
        _fill(out, selected, as_dtype(out, value, selected.dtype))
        return
    assert isinstance(value, Tuple)
    axis, inner = len(selected.shape) - 1, value.items[:1]
    while axis > 0 and inner and isinstance(inner[0], Tuple) and not _is_item(inner[0], selected.dtype):
        axis, inner = axis - 1, inner[0].items[:1]
    out.fault_if(f"{selected.shape[axis]} != {len(value.items)}", "ValueError: a tuple does not have the view's length")
    for i, item in enumerate(value.items):
        write(out, select(out, selected, Tuple((*[Lazy("slice", (NONE,) * 3)] * axis, constant(i))), False), item)


def atomic(name: str, out: Writer, array: Value, index: Value, value: Value) -> Number:
    array, operand = out.require(array), as_number(out, value)
    if not isinstance(array, Array):
        raise Refusal(f"atomic.{name} needs an array, not {describe(array)}")
    (function, takes_floats), dtype = ATOMICS[name], array.dtype
    if array.readonly:
        raise Refusal(f"atomic.{name} cannot update a readonly array")
    if is_half(dtype) or dtype.kind not in "iu" + "f" * takes_floats or not 4 <= dtype.itemsize <= array.alignment:
        raise Refusal(f"atomic.{name} cannot update {describe(array)}")
    out.add(marks("writes", array.sources))
    item = select(out, array, index)
    if item.shape:
        raise Refusal(f"atomic.{name} needs {len(array.shape)} integer indices for {describe(array)}")
    if dtype.kind != "f" and operand.is_integer:
        # A sum wraps like the item, so a negative number can be added to an unsigned one. An extreme must not wrap.
        is_extreme = name in ("min", "max")
        operand = fitted(out, operand, dtype) if is_extreme else out.number(scalar(dtype), str(operand))
    operand = convert(out, operand, dtype)
    # CUDA has most functions only for unsigned integers.
    keeps_type = name in ("min", "max") or (dtype.kind == "f" and name != "exch")
    word = cpp_type(dtype if keeps_type else np.dtype(f"u{dtype.itemsize}"))
    argument = f"{'-' if name == 'sub' else ''}py::bits<{word}>({operand})"
    return out.number(scalar(dtype), f"py::bits<{cpp_type(dtype)}>({function}(({word}*){item.data}, {argument}))")
