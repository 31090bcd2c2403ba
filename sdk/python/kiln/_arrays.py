"""The slow paths of reading an array. The extension reads NumPy, CuPy and PyTorch arrays by itself."""

import math
import sys
from types import SimpleNamespace
from typing import Any, NamedTuple, cast

import numpy as np

from ._errors import ArgumentTypeError
from ._types import DType, named_dtype

_DLPACK_KINDS = {0: "int", 1: "uint", 2: "float", 4: "bfloat", 5: "complex"}
_DLPACK_BOOL = 6
_DLPACK_GPUS = (2, 13)
_LEGACY_STREAM = 1


class ProxyArray:
    """Stands for a GPU array of `dtype` when a plan is made. It has no items."""

    def __init__(self, dtype: Any) -> None:
        self.dtype = np.dtype(dtype)
        self.__cuda_array_interface__ = {"shape": (0,), "data": (0, False), "typestr": self.dtype.str, "version": 3}


class DeviceCount(NamedTuple):
    """A count that is the one integer in `array`, and is at most `bound`. The GPU reads it when the work runs.

    Given the array alone, a call takes the length of the shortest array that it counts for the bound.
    """

    array: Any
    bound: int


def _derives(kind: type, module: str, name: str) -> bool:
    return issubclass(kind, getattr(sys.modules.get(module), name, ()))


def library_of(kind: type) -> tuple[Any, bool, bool]:
    """CuPy's way to its current stream, whether the class is PyTorch's, and whether it is NumPy's."""
    if _derives(kind, "numpy.ma", "MaskedArray"):
        raise ArgumentTypeError("masked arrays are not supported")
    is_torch = _derives(kind, "torch", "Tensor")
    if is_torch and cast(Any, kind).__torch_dispatch__ is not sys.modules["torch"].Tensor.__torch_dispatch__:
        raise ArgumentTypeError(f"a {kind.__name__} does not keep its values in its own memory; pass a plain tensor")
    cupy_stream = sys.modules["cupy"].cuda.get_current_stream if _derives(kind, "cupy", "ndarray") else None
    return cupy_stream, is_torch, issubclass(kind, np.ndarray)


def dlpack_dtype(code: int, bits: int, lanes: int) -> DType:
    if code == _DLPACK_BOOL:
        return np.dtype(bool)
    if code not in _DLPACK_KINDS or bits < 8:
        raise ArgumentTypeError(f"DLPack's type {code} of {bits} bits is not supported")
    return named_dtype(f"{_DLPACK_KINDS[code]}{bits}" + (f"x{lanes}" if lanes > 1 else ""))


def dense_strides(shape: tuple[int, ...], item_size: int) -> tuple[int, ...]:
    return tuple(item_size * math.prod(shape[axis + 1 :]) for axis in range(len(shape)))


def _from_interface(array: Any, interface: dict[str, Any]) -> SimpleNamespace:
    if interface.get("mask") is not None:
        raise ArgumentTypeError("masked arrays are not supported")
    dtype = getattr(array, "dtype", None)
    if not isinstance(dtype, np.dtype):
        dtype = np.dtype(interface["typestr"])
        if dtype.kind == "V" and "descr" in interface:
            dtype = np.lib.format.descr_to_dtype(interface["descr"])
    shape = tuple(interface["shape"])
    strides = tuple(interface.get("strides") or dense_strides(shape, dtype.itemsize))
    if len(strides) != len(shape):
        raise ArgumentTypeError(f"the array has the shape {shape} and the strides {strides}")
    address, readonly = interface["data"]
    return SimpleNamespace(dtype=dtype, address=address or 0, readonly=bool(readonly), shape=shape, strides=strides)


def _capsule(array: Any, stream: int | None) -> Any:
    try:
        return array.__dlpack__(stream=stream, max_version=(1, 0))
    except TypeError:  # The protocol's way to tell a producer from before 1.0.
        return array.__dlpack__(stream=stream)


def export(array: Any, stream: int) -> tuple[Any, int | None, bool | None] | None:
    """A DLPack capsule or a layout, the stream on which the items are ready, and whether the array is read-only where
    a capsule cannot be relied on to say. None if `array` is no array."""
    if isinstance(array, type):
        return None
    if _derives(type(array), "torch", "Tensor"):  # from before DLPack's table; its interface names no stream
        current = sys.modules["torch"].cuda.current_stream(array.device).cuda_stream if array.is_cuda else None
        return _capsule(array.detach(), -1 if array.is_cuda else None), current, False
    # JAX's interface names no stream either, so only DLPack orders the call after its work.
    immutable = isinstance(array, getattr(sys.modules.get("jax"), "Array", ()))
    if not immutable and (interface := getattr(array, "__cuda_array_interface__", None)) is not None:
        return _from_interface(array, interface), interface.get("stream"), None
    if not hasattr(array, "__dlpack__"):
        return None
    if array.__dlpack_device__()[0] in _DLPACK_GPUS:
        return _capsule(array, stream or _LEGACY_STREAM), stream, immutable or None
    return _capsule(array, None), None, immutable or None
