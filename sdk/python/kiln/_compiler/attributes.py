"""Attributes and methods of numbers, arrays, structs and captured objects."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from .._types import DType, fields_of
from . import arrays, floats, sequences, ufuncs
from .operators import arithmetic
from .promotion import convert
from .python_builtins import to_int
from .values import (
    COMPLEX128,
    FLOAT64,
    Array,
    Attributes,
    Lazy,
    Method,
    Number,
    Record,
    Refusal,
    Static,
    Tuple,
    Value,
    constant,
    cpp_type,
    describe,
    scalar,
)
from .writer import Writer


def known(value: Any) -> Value:
    """The value of a Python object that is known while compiling."""
    if isinstance(value, (int, float, complex, np.number, np.bool_)):
        return constant(value)
    if isinstance(value, frozenset):
        return Lazy("set", tuple(map(known, sorted(value, key=repr))))
    return Tuple(tuple(map(known, value))) if type(value) is tuple else Static(value)


def _dtype(value: Value) -> DType:
    if not isinstance(value, Static) or value.value is None:
        raise Refusal(f"a dtype is needed here, not {describe(value)}")
    return np.dtype(value.value)


def _view(out: Writer, number: Number, dtype: Value) -> Value:
    wanted = _dtype(dtype)
    if number.weak or wanted.itemsize != number.dtype.itemsize or wanted.kind not in "iufc":
        raise Refusal(f"{describe(number)} cannot be viewed as {wanted}")
    bits = f"py::bits<{cpp_type(wanted)}>({convert(out, number, number.dtype)})"
    return out.number(scalar(np.dtype(np.float32) if wanted == np.float16 else wanted), bits)


def _item(out: Writer, number: Number) -> Value:
    if number.dtype.kind in "iu":
        return to_int(out, number)
    return convert(out, number, {"f": FLOAT64, "c": COMPLEX128}.get(number.dtype.kind, number.dtype), weak=True)


NUMBER_METHODS: dict[str, Callable[..., Value]] = {
    "astype": lambda out, number, dtype: ufuncs.to_scalar(_dtype(dtype), out, number),
    "conjugate": lambda out, z: out.number(z, f"conj({z})") if z.dtype.kind == "c" else z,
    "item": _item,
    "round": ufuncs.round_scalar,
    "view": _view,
}


def _of_number(out: Writer, number: Number, name: str) -> Value | None:
    if name in ("real", "imag") and number.dtype.kind == "c":
        return floats.parts(out, number)[name == "imag"]
    if name in ("real", "imag"):
        return number if name == "real" else convert(out, constant(0), number.dtype, number.weak)
    if name == "dtype" and not number.weak:
        return Static(number.dtype)
    return Method(name, number) if callable(getattr(number.dtype.type, name, None)) else None


def _of_array(out: Writer, array: Array, name: str) -> Value | None:
    match name:
        case "shape" | "strides":
            return Tuple(getattr(array, name))
        case "size":
            return sequences.size(out, array)
        case "ndim":
            return constant(len(array.shape))
        case "itemsize":
            return constant(array.dtype.itemsize)
        case "nbytes":
            return arithmetic(out, "mul", sequences.size(out, array), constant(array.dtype.itemsize))
        case "dtype":
            return Static(array.dtype)
        case "T":
            return replace(array, shape=array.shape[::-1], strides=array.strides[::-1])
        case "flat":
            return Lazy("flat", (array,))
        case "real" | "imag" if array.dtype.kind == "c":
            part = f"f{array.dtype.itemsize // 2}"
            return arrays.field(replace(array, dtype=np.dtype([("real", part), ("imag", part)])), name)
        case "real":
            return array
    return Method(name, array) if callable(getattr(np.ndarray, name, None)) else None


def _has_field(value: Value, name: str) -> bool:
    return isinstance(value, (Array, Record)) and any(label == name for label, _, _ in fields_of(value.dtype))


def get_attribute(out: Writer, value: Value, name: str) -> Value:
    value, found = out.require(value), None
    if isinstance(value, (Tuple, Attributes)) and name in value.names:
        found = value.items[value.names.index(name)]
    elif isinstance(value, Tuple) and name in ("index", "count"):
        found = Method(name, value)
    elif isinstance(value, Number):
        found = _of_number(out, value, name)
    elif isinstance(value, Array):
        found = _of_array(out, value, name)
    elif isinstance(value, Lazy) and value.name in ("range", "slice") and name in ("start", "stop", "step"):
        found = value.parts[("start", "stop", "step").index(name)]
    elif isinstance(value, Static) and isinstance(value.value, (np.dtype, np.iinfo, np.finfo)):
        found = known(getattr(value.value, name)) if hasattr(value.value, name) else None
    if found is None and isinstance(value, (Array, Record)) and _has_field(value, name):
        found = arrays.read(out, arrays.field(value, name))
    if found is None:
        raise Refusal(f"{describe(value)} has no attribute {name!r} that an operator can use")
    return found


def set_attribute(out: Writer, target: Value, name: str, value: Value) -> None:
    target = out.require(target)
    if not isinstance(target, (Array, Record)):
        raise Refusal(
            f"{name!r} of {describe(target)} cannot be assigned to; an operator can change only arrays' items"
        )
    arrays.write(out, arrays.field(target, name), value)
