"""Types by name. The scalars are dtypes. The vectors, such as `float32x3` or CUDA's `float3`, are struct types with
the fields x, y, z and w."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ._errors import Error
from ._native import Type
from ._structs import StructType, gpu_struct
from ._types import DType, fields_of, named_dtype


def struct(fields: Mapping[str, Any], name: str = "AnonymousStruct") -> StructType:
    """The same as `gpu_struct`."""
    return gpu_struct(fields, name)


def from_numpy_dtype(dtype: Any) -> DType:
    """For code written for cuda.compute. Kiln takes dtypes as they are."""
    return np.dtype(dtype)


def __getattr__(name: str) -> Any:
    try:
        dtype = named_dtype(Type.named("bool" if name == "boolean" else name).name)
    except Error:
        raise AttributeError(f"module {__name__!r} has no type {name!r}") from None
    return globals().setdefault(name, StructType(dtype, name) if fields_of(dtype) else dtype)
