"""The slow paths of reading an array. The extension reads NumPy, CuPy and PyTorch arrays by itself."""

import math
import sys
from types import SimpleNamespace
from typing import Any

import numpy as np

from ._errors import ArgumentTypeError
from ._native import Array
from ._types import DType, dtype_of, named_dtype

_DLPACK_KINDS = {0: "int", 1: "uint", 2: "float", 4: "bfloat", 5: "complex"}
_DLPACK_BOOL = 6
_DLPACK_GPUS = (2, 13)
_LEGACY_STREAM = 1


class ProxyArray:
    """Stands for a GPU array of `dtype` when a plan is made. It has no items."""

    def __init__(self, dtype: Any) -> None:
        self.dtype = np.dtype(dtype)
        self.__cuda_array_interface__ = {"shape": (0,), "data": (0, False), "typestr": self.dtype.str, "version": 3}


def _derives(kind: type, module: str, name: str) -> bool:
    return issubclass(kind, getattr(sys.modules.get(module), name, ()))


def library_of(kind: type) -> tuple[Any, Any, bool]:
    """CuPy's way to its current stream, DLPack's table of C functions, and whether the class is PyTorch's."""
    if _derives(kind, "numpy.ma", "MaskedArray"):
        raise ArgumentTypeError("masked arrays are not supported")
    cupy_stream = sys.modules["cupy"].cuda.get_current_stream if _derives(kind, "cupy", "ndarray") else None
    return cupy_stream, getattr(kind, "__dlpack_c_exchange_api__", None), _derives(kind, "torch", "Tensor")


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


def export(array: Any, stream: int) -> tuple[Any, int | None] | None:
    """A DLPack capsule or a layout, and the stream on which the items are ready. None if `array` is no array."""
    if isinstance(array, type):
        return None
    if _derives(type(array), "torch", "Tensor"):  # from before DLPack's table; its interface names no stream
        current = sys.modules["torch"].cuda.current_stream(array.device).cuda_stream if array.is_cuda else None
        return _capsule(array.detach(), -1 if array.is_cuda else None), current
    if (interface := getattr(array, "__cuda_array_interface__", None)) is not None:
        return _from_interface(array, interface), interface.get("stream")
    if not hasattr(array, "__dlpack__"):
        return None
    if array.__dlpack_device__()[0] in _DLPACK_GPUS:
        return _capsule(array, stream or _LEGACY_STREAM), stream
    return _capsule(array, None), None


def collide(a: Array, b: Array, in_place: bool) -> bool:
    """Whether two views share memory, other than by being the same items of an algorithm that works in place."""
    layouts = [
        {
            "data": (view.address, True),
            "typestr": f"|V{dtype_of(view.type).itemsize}",
            "shape": tuple(view.shape),
            "strides": tuple(view.strides),
            "version": 3,
        }
        for view in (a, b)
    ]
    if in_place and layouts[0] == layouts[1]:
        return False
    # NumPy works this out from the addresses alone, so they may be the GPU's.
    first, second = (np.asarray(SimpleNamespace(__array_interface__=layout)) for layout in layouts)
    effort: Any = 100_000  # after which it assumes that they do
    return np.may_share_memory(first, second, max_work=effort)
