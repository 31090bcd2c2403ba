"""NumPy dtypes describe every item in Python. This module maps them to core's types, and packs values."""

import functools
import numbers
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from ._errors import ArgumentError, ArgumentTypeError
from ._native import Type, Value

DType = np.dtype[Any]

# A type that NumPy lacks is a struct whose first field has its name for a title, which keeps it apart from others.
_TITLE = "kiln:"
BFLOAT16: DType = np.dtype([((_TITLE + "bfloat16", "bits"), np.uint16)])

_interned: dict[Type, Type] = {}
_dtypes: dict[Type, DType] = {}


def intern(native: Type) -> Type:
    """The one object that stands for this type, for ever."""
    return _interned.setdefault(native, native)


def fields_of(dtype: DType) -> list[tuple[str, DType, int]]:
    """The name, dtype and offset of each field. bfloat16 has none, and an array's items are fields with no name."""
    if dtype.subdtype is not None:
        element, shape = dtype.subdtype
        row = np.dtype((element, shape[1:]))
        return [("", row, i * row.itemsize) for i in range(shape[0])]
    if dtype.fields is None or dtype == BFLOAT16:
        return []
    return [(name, dtype.fields[name][0], dtype.fields[name][1]) for name in dtype.names or ()]


def is_tuple(dtype: DType) -> bool:
    """Whether the dtype has fields known by position alone, as a zip's items do."""
    names = [name for name, _, _ in fields_of(dtype)]
    return bool(names) and all(name in ("", f"_{i}") for i, name in enumerate(names))


def struct_dtype(fields: Iterable[tuple[Any, DType]]) -> DType:
    """Lays out fields as CUDA C++ does, which aligns vectors more than NumPy would."""
    names, formats, offsets = [], [], []
    end, widest = 0, 1
    for name, field in fields:
        alignment = type_of(field).alignment
        names.append(name)
        formats.append(field)
        offsets.append(end + -end % alignment)
        end, widest = offsets[-1] + field.itemsize, max(widest, alignment)
    layout: Any = {"names": names, "formats": formats, "offsets": offsets, "itemsize": end + -end % widest}
    return np.dtype(layout)


def tuple_dtype(parts: Iterable[DType]) -> DType:
    return struct_dtype((f"_{i}", part) for i, part in enumerate(parts))


def named_dtype(name: str) -> DType:
    """A scalar or vector type by core's name for it: "int32", "bfloat16", "float32x3"."""
    lane, _, lanes = name.rpartition("x")
    if name.startswith("complex") or not lane:
        return BFLOAT16 if name == "bfloat16" else np.dtype(name)
    labels = [(_TITLE + name, "x"), "y", "z", "w"][: int(lanes)]
    return np.dtype([(label, named_dtype(lane)) for label in labels])


def _translate(dtype: DType) -> Type:
    fields = fields_of(dtype)
    if dtype.subdtype is not None and fields:
        return Type.array(type_of(fields[0][1]), len(fields))
    for title in dtype.fields or ():
        if isinstance(title, str) and title.startswith(_TITLE):
            return Type.named(title.removeprefix(_TITLE))
    if fields and sorted(fields, key=lambda field: field[2]) == fields:
        rows = [(name, type_of(field), offset) for name, field, offset in fields]
        natural = max(field.alignment for _, field, _ in rows)
        packed = dtype.itemsize % natural != 0 or any(offset % field.alignment for _, field, offset in rows)
        return Type.structure(rows, dtype.itemsize, 1 if packed else natural)
    if dtype.isnative and (dtype.char in "?bBhHiIlLqQefdFD" or dtype.name == "bfloat16"):
        return Type.named(dtype.name)
    if not fields and issubclass(dtype.type, (np.bytes_, np.void)):
        return Type.opaque(dtype.itemsize, 1)
    raise ArgumentTypeError(f"the dtype {dtype} is not supported")


@functools.cache
def type_of(dtype: DType) -> Type:
    native = intern(_translate(dtype))
    if issubclass(dtype.type, (np.bytes_, np.void)):
        _dtypes.setdefault(native, np.dtype((np.void, dtype)) if dtype.type is np.record else dtype)
    return native


def dtype_of(native: Type) -> DType:
    return _dtypes[native] if native in _dtypes else named_dtype(native.name)


def describe(native: Type) -> str:
    if native.name != "Struct":
        return native.name
    fields = ", ".join(f"{name}: {describe(type_of(field))}" for name, field, _ in fields_of(dtype_of(native)))
    return f"{{{fields}}} ({dtype_of(native).itemsize} bytes)"


def _pack_fields(value: Any, dtype: DType) -> bytes:
    fields = fields_of(dtype)
    if isinstance(value, Mapping) and value.keys() == {name for name, _, _ in fields}:
        value = [value[name] for name, _, _ in fields]
    elif isinstance(value, numbers.Number) and type_of(dtype).name != "Struct":
        value = [value] * len(fields)
    is_sequence = isinstance(value, (tuple, list, np.void, np.ndarray))
    if not is_sequence or len(value) != len(fields):
        raise ArgumentTypeError(f"{value!r} does not have the fields of {describe(type_of(dtype))}")
    packed = bytearray(dtype.itemsize)
    for i, (_, field, offset) in enumerate(fields):
        packed[offset : offset + field.itemsize] = pack(value[i], field)
    return bytes(packed)


def pack(value: Any, dtype: DType) -> bytes:
    """The bytes of `value` as `dtype`. Floats may round; integers must be exact."""
    if isinstance(value, np.generic) and type_of(value.dtype) is type_of(dtype):
        return np.asarray(value).tobytes()
    if fields_of(dtype):
        return _pack_fields(value, dtype)
    name = type_of(dtype).name
    if isinstance(value, np.generic):
        value = value.item()
    if not isinstance(value, numbers.Complex if dtype.kind == "c" else numbers.Real) or name.startswith("opaque"):
        raise ArgumentTypeError(f"{value!r} does not convert to {name}")
    number: Any = value
    if name == "bfloat16":
        bits = int(np.float32(number).view(np.uint32))
        return np.uint16(0x7FC0 if number != number else (bits + 0x7FFF + (bits >> 16 & 1)) >> 16).tobytes()
    if dtype.kind in "biu":
        low, high = (0, 1) if dtype.kind == "b" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
        if not (low <= number <= high and number == int(number)):
            raise ArgumentError(f"{value!r} does not fit in {name}")
    return np.array(number, dtype).tobytes()


def pack_as(value: Any, native: Type) -> bytes:
    return pack(value, dtype_of(native))


def value_of(value: Any, dtype: Any = None) -> Value:
    """A scalar, a struct's value or a one-item NumPy array, as `dtype` or as NumPy would take it."""
    if dtype is None or isinstance(value, np.ndarray):
        array = np.asarray(value)
        if array.size != 1:
            raise ArgumentError(f"one value is needed here, and {array.size} were given")
        value, dtype = array.flat[0], array.dtype if dtype is None else dtype
    return Value(type_of(np.dtype(dtype)), pack(value, np.dtype(dtype)))
