"""GPU algorithms over types, iterators and operators that are known only at run time."""

from . import _algorithms, _native, types
from ._algorithms import *  # noqa: F403
from ._arrays import DeviceCount, ProxyArray
from ._calls import Algorithm, Plan, algorithm
from ._errors import ArgumentError, ArgumentTypeError, CompileError, Error, FaultError, NotFoundError, OutOfMemoryError
from ._iterators import (
    CacheModifiedInputIterator,
    ConstantIterator,
    CountingIterator,
    DiscardIterator,
    Iterator,
    PermutationIterator,
    ReverseIterator,
    ShuffleIterator,
    StridedIterator,
    TransformIterator,
    TransformOutputIterator,
    ZipIterator,
)
from ._operators import OpKind, RawOp, atomic, thread_safe, unchecked
from ._runtime import Counters, configure, counters, load_plugin
from ._sorts import DoubleBuffer, SortOrder, make_radix_sort, make_segmented_sort, radix_sort, segmented_sort
from ._structs import StructType, gpu_struct
from ._top_k import make_segmented_top_k, segmented_top_k

__version__ = _native.VERSION

__all__ = [
    "Algorithm",
    "ArgumentError",
    "ArgumentTypeError",
    "CacheModifiedInputIterator",
    "CompileError",
    "ConstantIterator",
    "Counters",
    "CountingIterator",
    "DeviceCount",
    "DiscardIterator",
    "DoubleBuffer",
    "Error",
    "FaultError",
    "Iterator",
    "NotFoundError",
    "OpKind",
    "OutOfMemoryError",
    "PermutationIterator",
    "Plan",
    "ProxyArray",
    "RawOp",
    "ReverseIterator",
    "ShuffleIterator",
    "SortOrder",
    "StridedIterator",
    "StructType",
    "TransformIterator",
    "TransformOutputIterator",
    "ZipIterator",
    "algorithm",
    "atomic",
    "configure",
    "counters",
    "gpu_struct",
    "load_plugin",
    "make_radix_sort",
    "make_segmented_sort",
    "make_segmented_top_k",
    "radix_sort",
    "segmented_sort",
    "segmented_top_k",
    "thread_safe",
    "types",
    "unchecked",
]
__all__ += _algorithms.__all__  # type: ignore[attr-defined]
