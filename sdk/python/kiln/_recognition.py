"""Tells which Python objects an operator can use without losing any of their behaviour."""

import collections
import sys
import types
from typing import Any

import numpy as np

from ._errors import ArgumentTypeError
from ._nodes import fingerprint
from ._operators import Atomic
from ._structs import StructType

# The compiler knows the functions of these packages, and they do not change under a running program.
_LIBRARIES = {"builtins", "math", "cmath", "operator", "_operator", "numpy", "numba", "numba_cuda_mlir"}

# A subclass may define these, as no operator can observe them.
_UNOBSERVED = frozenset(
    """__module__ __doc__ __dict__ __weakref__ __slots__ __annotations__ __annotate_func__ __annotations_cache__
    __orig_bases__ __parameters__ __type_params__ __firstlineno__ __static_attributes__ __match_args__ __classcell__
    __repr__ __str__ __format__ __hash__ __dir__ __reduce__ __reduce_ex__ __getnewargs__ __copy__ __deepcopy__
    __replace__ __class_getitem__ __init_subclass__ __signature__ __new__ __init__ __name__ __qualname__
    __array_finalize__ __array_wrap__""".split()
)
_FIELD = type(vars(collections.namedtuple("Sample", "field"))["field"])


def _package(name: object) -> str:
    return str(name).partition(".")[0]


def is_library(value: Any) -> bool:
    """Whether this is a module such as `math`, whose numbers are constants."""
    return isinstance(value, types.ModuleType) and _package(value.__name__) in _LIBRARIES


def constant_name(value: Any) -> str | None:
    """The name of something that is compiled into an operator, or None if it is no such thing."""
    if value is None or isinstance(value, np.dtype) or type(value) is str:
        return repr(value)
    if isinstance(value, StructType):
        return f"struct {fingerprint(value.dtype)}"
    if isinstance(value, Atomic):
        return f"kiln.{value.__qualname__}"
    if isinstance(value, type) and issubclass(value, BaseException):
        return f"exception {value.__name__}"
    if isinstance(value, np.ufunc):
        name = value.__name__
        return f"numpy.{name}" if getattr(np, name, None) is value else None
    is_python = isinstance(value, types.FunctionType)  # whose __module__ may be borrowed
    module = str(value.__globals__.get("__name__") if is_python else getattr(value, "__module__", None))
    if not callable(value) or _package(module) not in _LIBRARIES or not hasattr(value, "__qualname__"):
        return None
    # A wrapper, such as np.vectorize(math.sin), borrows the name of a function that it is not.
    found: Any = sys.modules.get(module)
    for part in value.__qualname__.split("."):
        found = getattr(found, part, None)
    is_atomic = ".atomic." in f".{value.__qualname__}"
    return f"{module}.{value.__qualname__}" if found is value or is_atomic else None


def is_jitted(value: Any) -> bool:
    """Whether Numba has wrapped this function. Another decorator may merely have copied the attribute `py_func`."""
    return _package(type(value).__module__) in ("numba", "numba_cuda", "numba_cuda_mlir") and hasattr(value, "py_func")


def check_jit_options(dispatcher: Any) -> None:
    """Refuses the options with which Numba's version of a function computes something else than the function does."""
    if not getattr(dispatcher, "_can_compile", True) or getattr(dispatcher, "locals", None):
        raise ArgumentTypeError(
            f"{dispatcher.py_func.__name__} has a Numba signature or `locals`, which an operator would not follow; "
            "use its `py_func`, and convert values with NumPy's scalar types"
        )


def is_named_tuple(kind: type) -> bool:
    return issubclass(kind, tuple) and any("_fields" in vars(base) and "_make" in vars(base) for base in kind.__mro__)


def overridden(kind: type, constructs: bool = False) -> str | None:
    """The first method or attribute by which a subclass of a number, tuple or array differs from the built-in class.

    With `constructs`, the operator calls the class, so its constructor counts too.
    """
    builtin = next((base for base in kind.__mro__ if _package(base.__module__) in ("builtins", "numpy")), object)
    fields = getattr(kind, "_fields", ()) if is_named_tuple(kind) else ()
    for base in kind.__mro__:
        if base in builtin.__mro__:
            continue
        for name, member in vars(base).items():
            is_special = name.startswith("__") and name.endswith("__")
            if constructs and name in ("__new__", "__init__") and "_make" not in vars(base):
                return name
            if name in _UNOBSERVED or isinstance(member, _FIELD):
                continue
            if (is_special and callable(member)) or name in fields or hasattr(builtin, name):
                return name
    return None
