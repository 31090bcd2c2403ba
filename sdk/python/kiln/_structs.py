"""Struct and vector types that Python code can name, and call to make a value."""

import inspect
import weakref
from collections.abc import Mapping
from typing import Any

import numpy as np

from ._errors import ArgumentTypeError
from ._types import DType, describe, fields_of, has_only_padding, pack, padded_ids, struct_dtype, type_of


class StructType:
    """A struct or vector type. It serves as a dtype, and calling it makes a value, in an operator too."""

    def __init__(self, dtype: DType, name: str) -> None:
        if not dtype.names:
            raise ArgumentTypeError(f"struct {name} has no fields")
        type_of(dtype)
        self.dtype = dtype
        self.__name__ = name

    def __call__(self, *values: Any, **named: Any) -> Any:
        """Returns a `numpy.record`, whose fields are attributes."""
        names = [name for name, _, _ in fields_of(self.dtype)]
        first = values[0] if len(values) == 1 else None
        if isinstance(first, Mapping) and first.keys() == set(names):
            values, named = (), dict(first)
        if len(values) > len(names) or named.keys() != set(names[len(values) :]):
            raise ArgumentTypeError(f"{self.__name__}() takes each of these once: {', '.join(names)}")
        packed = pack(dict(zip(names, values, strict=False), **named), self.dtype)
        return np.frombuffer(bytearray(packed), self.dtype).view(np.recarray)[0]

    def __instancecheck__(self, value: object) -> bool:
        return isinstance(value, np.void) and value.dtype == self.dtype

    def __repr__(self) -> str:
        return f"<kiln type {self.__name__}: {describe(type_of(self.dtype))}>"


def _forget(dtype: DType) -> None:
    """Holding the dtype until here keeps its id from being reused while it is listed."""
    padded_ids.discard(id(dtype))


def gpu_struct(field_dict: Mapping[str, Any] | DType | type, name: str = "AnonymousStruct") -> StructType:
    """Makes a struct type from an annotated class, a structured dtype, or a mapping of names to dtypes."""
    if isinstance(field_dict, np.dtype):
        return StructType(field_dict, name)
    if isinstance(field_dict, type):
        return gpu_struct(inspect.get_annotations(field_dict, eval_str=True), field_dict.__name__)
    fields = {key: gpu_struct(field, key) if isinstance(field, Mapping) else field for key, field in field_dict.items()}
    dtypes = {key: np.dtype(field) for key, field in fields.items()}
    struct = StructType(struct_dtype(dtypes.items()), name)
    if all(map(has_only_padding, dtypes.values())):
        padded_ids.add(id(struct.dtype))
        weakref.finalize(struct, _forget, struct.dtype)
    return struct
