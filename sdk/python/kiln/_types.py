"""NumPy dtypes describe every item in Python. This module maps them to core's types, and packs values."""

import copy
import numbers
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from ._errors import ArgumentError, ArgumentTypeError, from_status
from ._native import MAX_ITEM_SIZE, MAX_NESTING, Type, Value

DType = np.dtype[Any]

_LIMIT = "KILN_ERROR_LIMIT"

# A type that NumPy lacks is a struct whose first field has its name for a title, which keeps it apart from others.
_TITLE = "kiln:"
BFLOAT16: DType = np.dtype([((_TITLE + "bfloat16", "bits"), np.uint16)])

# The ids of the dtypes that `gpu_struct` has laid out, whose gaps are padding. An equal dtype from elsewhere may be a
# view of some fields, with the others in its gaps, which are then never written.
padded_ids: set[int] = set()

# The type of each dtype, and the same with its gaps taken for padding. The keys are private copies, since the fields of
# a dtype can be renamed in place.
_known: dict[DType, tuple[Type, Type]] = {}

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


def structs_in(dtype: DType) -> list[DType]:
    """The dtype and all those inside it, as far as they have named fields."""
    base = dtype.base
    return [base, *(inner for name in base.names for inner in structs_in(base[name]))] if base.names else []


def is_tuple(dtype: DType) -> bool:
    """Whether the dtype has fields known by position alone, as a zip's items do."""
    names = [name for name, _, _ in fields_of(dtype)]
    return bool(names) and all(name in ("", f"_{i}") for i, name in enumerate(names))


def has_only_padding(dtype: DType) -> bool:
    """Whether no gap of the dtype, at any depth, can hold data."""
    fields = fields_of(dtype.base)
    if not fields or id(dtype.base) in padded_ids:
        return True
    filled = sum(field.itemsize for _, field, _ in fields) == dtype.base.itemsize
    return filled and all(has_only_padding(field) for _, field, _ in fields)


def struct_dtype(fields: Iterable[tuple[Any, DType]]) -> DType:
    """Has core lay out the fields as CUDA C++ does, which aligns vectors more than NumPy would."""
    named = dict(fields)
    formats = list(named.values())
    offsets, size = Type.lay_out([type_of(field) for field in formats]) if formats else ([], 0)
    layout: Any = {"names": list(named), "formats": formats, "offsets": offsets, "itemsize": size}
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


def _check_limits(dtype: DType) -> None:
    """Refuses what core would, before anything lists the dtype's items or recurses into its fields."""
    if dtype.itemsize > MAX_ITEM_SIZE:
        raise from_status(_LIMIT, b"the dtype takes %d bytes, and the limit is %d" % (dtype.itemsize, MAX_ITEM_SIZE))
    level, depth = [dtype], 0
    while level and depth <= MAX_NESTING:
        depth += 1
        level = [part.base[name] for part in level for name in part.base.names or ()]
        if len(level) > MAX_ITEM_SIZE or any(0 in part.shape for part in level):
            raise ArgumentTypeError("a field of the dtype has no items")
    if level:
        raise from_status(_LIMIT, b"types nest more than %d deep" % MAX_NESTING)


def _translate(dtype: DType, padded: bool) -> Type:
    fields = fields_of(dtype)
    if dtype.subdtype is not None and fields:
        return Type.array(_types_of(fields[0][1])[padded], len(fields))
    for title in dtype.fields or ():
        if isinstance(title, str) and title.startswith(_TITLE):
            return Type.named(title.removeprefix(_TITLE))
    if fields and sorted(fields, key=lambda field: field[2]) == fields:
        rows = [(name, _types_of(field)[padded], offset) for name, field, offset in fields]
        natural = max(field.alignment for _, field, _ in rows)
        packed = dtype.itemsize % natural != 0 or any(offset % field.alignment for _, field, offset in rows)
        structure = Type.structure(rows, dtype.itemsize, 1 if packed else natural)
        return structure.padded() if padded else structure
    if dtype.isnative and (dtype.char in "?bBhHiIlLqQefdFD" or dtype.name == "bfloat16"):
        return Type.named(dtype.name)
    if not fields and issubclass(dtype.type, (np.bytes_, np.void)):
        return Type.opaque(dtype.itemsize, 1)
    raise ArgumentTypeError(f"the dtype {dtype} is not supported")


def _types_of(dtype: DType) -> tuple[Type, Type]:
    _check_limits(dtype)  # Hashing a dtype recurses too.
    if dtype not in _known:
        own = copy.deepcopy(dtype)
        native = intern(_translate(own, padded=False))
        if issubclass(own.type, (np.bytes_, np.void)):
            _dtypes.setdefault(native, np.dtype((np.void, own)) if own.type is np.record else own)
        return _known.setdefault(own, (native, _translate(own, padded=True)))
    return _known[dtype]


def type_of(dtype: DType) -> Type:
    return _types_of(dtype)[0]


def stored_type_of(dtype: DType) -> Type:
    """The type of a dtype's items in memory, which also knows whether their gaps are padding."""
    return _types_of(dtype)[id(dtype) in padded_ids]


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
