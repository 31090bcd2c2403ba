"""Moves values between memory and variables. Structs move field by field, so the bytes between fields stay as they are.

An address is a C++ expression of type `char*`. 16-bit floats are float32 while they are in variables.
"""

import numpy as np

from .._nodes import marks
from .._types import DType, dtype_of, fields_of, is_tuple, tuple_dtype, type_of
from .._types import describe as describe_type
from .promotion import convert
from .values import FLOAT32, FLOAT64, INT64, Array, Number, Record, Refusal, Tuple, Value, cpp_type, describe, scalar
from .writer import Writer

_HALVES = ("float16", "bfloat16")
_MAX_ALIGNMENT = 8  # NumPy aligns nothing further, nor does the operator's state.


def alignment_of(dtype: DType, limit: int = _MAX_ALIGNMENT) -> int:
    return min(limit, type_of(dtype).alignment)


def is_half(dtype: DType) -> bool:
    return type_of(dtype).name in _HALVES


def _number_dtype(dtype: DType) -> DType:
    if is_half(dtype):
        return FLOAT32
    if dtype.kind not in "biufc":
        raise Refusal(f"the dtype {dtype} has no fields for a Python operator to read")
    return np.dtype(dtype.name)


def _struct(dtype: DType, items: list[Value]) -> Tuple:
    if is_tuple(dtype):
        return Tuple(tuple(items))
    return Tuple(tuple(items), tuple(name for name, _, _ in fields_of(dtype)), dtype_of(type_of(dtype)))


def view(address: str, dtype: DType, alignment: int = _MAX_ALIGNMENT) -> Value:
    """The item at an address, as expressions that read it each time that they are used."""
    alignment = alignment_of(dtype, alignment)
    if fields := fields_of(dtype):
        return _struct(dtype, [view(f"{address} + {offset}", field, alignment) for _, field, offset in fields])
    kind = _number_dtype(dtype)
    if kind.kind == "b":
        return scalar(kind, code=f"(py::load<uint8, 1>({address}) != 0)")
    if is_half(dtype):
        return scalar(kind, code=f"float(py::load<{type_of(dtype).name}, {alignment}>({address}))")
    return scalar(kind, code=f"py::load<{cpp_type(kind)}, {alignment}>({address})")


def read_record(out: Writer, record: Array | Record) -> Value:
    out.add(marks("uses", record.sources))
    return out.copy(view(str(record.data), record.dtype, record.alignment))


def by_value(out: Writer, value: Value) -> Value:
    """An operand that is not None. A record, or an array with no axes, gives the item that it views."""
    value = out.require(value)
    is_item = isinstance(value, Record) or (isinstance(value, Array) and not value.shape)
    return read_record(out, value) if is_item and isinstance(value, (Array, Record)) else value


def as_number(out: Writer, value: Value) -> Number:
    value = by_value(out, value)
    if not isinstance(value, Number):
        raise Refusal(f"a number is needed here, not {describe(value)}")
    return value


def as_integer(out: Writer, value: Value) -> Number:
    number = as_number(out, value)
    if not number.is_integer:
        raise Refusal(f"an integer is needed here, not {describe(value)}")
    return number


def as_dtype(out: Writer, value: Value, dtype: DType) -> Value:
    """Converts a value to what an item of `dtype` would hold. A tuple becomes a struct field by field."""
    value, fields = by_value(out, value), fields_of(dtype)
    if isinstance(value, Number) and not fields:
        if not is_half(dtype):
            return convert(out, value, _number_dtype(dtype))
        # Rounding to the nearest float32 first could round a number twice.
        single = value.dtype == FLOAT32 or (value.is_integer and max(-value.low, value.high) <= 2**24)
        source = convert(out, value, FLOAT32) if single else f"py::round_to_odd({convert(out, value, FLOAT64)})"
        return out.number(scalar(FLOAT32), f"{type_of(dtype).name}({source})")
    names = () if is_tuple(dtype) else tuple(name for name, _, _ in fields)
    if not isinstance(value, Tuple) or len(value.items) != len(fields) or not fields:
        raise Refusal(f"{describe(value)} does not convert to {describe_type(type_of(dtype))}")
    if names and value.names and names != value.names:
        raise Refusal(f"{describe(value)} does not convert to {describe_type(type_of(dtype))}")
    return _struct(dtype, [as_dtype(out, item, field[1]) for item, field in zip(value.items, fields, strict=True)])


def _write(out: Writer, address: str, dtype: DType, value: Value, alignment: int) -> None:
    alignment = alignment_of(dtype, alignment)
    if isinstance(value, Tuple):
        for item, (_, field, offset) in zip(value.items, fields_of(dtype), strict=True):
            _write(out, f"{address} + {offset}", field, item, alignment)
    else:
        name = type_of(dtype).name if is_half(dtype) else cpp_type(_number_dtype(dtype))
        out.add(f"py::store<{name}, {alignment}>({address}, {value});")


def store(out: Writer, address: str, dtype: DType, value: Value, alignment: int = _MAX_ALIGNMENT) -> None:
    """Converts all of a value, and then writes it."""
    _write(out, address, dtype, as_dtype(out, value, dtype), alignment)


def natural_dtype(value: Value) -> DType:
    """The dtype of a result that nothing else decides."""
    if isinstance(value, Number):
        is_widened = value.dtype.itemsize < 8 and not value.weak
        if not is_widened or value.storage == value.dtype:
            return value.dtype
        return INT64 if value.is_integer and value.fits(INT64) else value.storage
    if isinstance(value, (Record, Tuple)) and value.dtype is not None:
        return value.dtype
    if isinstance(value, Tuple) and value.items:
        return tuple_dtype(map(natural_dtype, value.items))
    raise Refusal(f"it returns {describe(value)}, and must return a number, a tuple or a struct")
