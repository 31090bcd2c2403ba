"""Decides what a call means: one of the user's functions, a type, a function that Kiln has, or one of Numba's."""

import functools
import inspect
from collections.abc import Callable, Sequence
from typing import Any, Protocol

import numpy as np

from .._operators import Atomic
from .._structs import StructType
from . import arrays, math_module, python_builtins, ufuncs
from .attributes import NUMBER_METHODS, known
from .memory import as_dtype, by_value
from .promotion import convert
from .values import (
    COMPLEX128,
    Array,
    Closure,
    Message,
    Method,
    Number,
    Refusal,
    Static,
    Tuple,
    TupleClass,
    Value,
    describe,
    leaves,
)
from .writer import Writer

Keywords = dict[str, Value]

_FUNCTIONS = python_builtins.FUNCTIONS | math_module.FUNCTIONS
_EVALUATED_NOW = (np.dtype, np.iinfo, np.finfo)


class Callees(Protocol):
    """Makes the C++ functions that calls need."""

    def call_closure(self, out: Writer, closure: Closure, arguments: Sequence[Value], keywords: Keywords) -> Value: ...

    def call_library(self, out: Writer, function: Any, arguments: Sequence[Value], keywords: Keywords) -> Value: ...


def bind(
    function: str, names: Sequence[str], defaults: Sequence[Value], arguments: Sequence[Value], keywords: Keywords
) -> list[Value]:
    """The value of each parameter."""
    given = dict(zip(reversed(names), reversed(defaults), strict=False)) | dict(zip(names, arguments, strict=False))
    if (
        len(arguments) > len(names)
        or not keywords.keys() <= set(names[len(arguments) :])
        or (given.keys() | keywords.keys() != set(names))
    ):
        passed = ", ".join([*map(describe, arguments), *(f"{name}=..." for name in keywords)])
        raise Refusal(f"{function}({', '.join(names)}) cannot be called with ({passed})")
    return [(given | keywords)[name] for name in names]


def atomic_name(function: Any) -> str | None:
    """Which atomic update a function is, either Kiln's or that of Numba's CUDA targets."""
    is_atomic = isinstance(function, Atomic) or str(getattr(function, "__module__", "")).startswith("numba")
    _, marker, name = f".{getattr(function, '__qualname__', '')}".partition(".atomic.")
    return name if is_atomic and marker and name in arrays.ATOMICS else None


def _exception(kind: type, out: Writer, *arguments: Value) -> Message:
    parts = [each.text if isinstance(each, Message) else getattr(each, "value", None) for each in arguments]
    text = ", ".join(part if isinstance(part, str) else "{...}" for part in parts)
    return Message(f"{kind.__name__}: {text}" if text else kind.__name__, is_exception=True)


def _own_function(function: Any, arguments: Sequence[Value]) -> Callable[..., Value] | None:
    if isinstance(function, type) and issubclass(function, BaseException):
        return functools.partial(_exception, function)
    if isinstance(function, type) and issubclass(function, (np.number, np.bool_)):
        return functools.partial(ufuncs.to_scalar, np.dtype(function))
    if name := atomic_name(function):
        return functools.partial(arrays.atomic, name)
    if function in ufuncs.FUNCTIONS and arguments and isinstance(arguments[0], Number):
        return ufuncs.FUNCTIONS[function]
    if function in ufuncs.ARRAY_FUNCTIONS and arguments and isinstance(arguments[0], Array):
        return ufuncs.ARRAY_FUNCTIONS[function]
    return _FUNCTIONS.get(function)


def _invoke(
    name: str, function: Callable[..., Value], out: Writer, arguments: Sequence[Value], named: Keywords
) -> Value:
    try:
        inspect.signature(function).bind(out, *arguments, **named)
    except TypeError as error:
        raise Refusal(f"an operator cannot call {name} in this way: {error}") from None
    return function(out, *arguments, **named)


def _check_cmath(out: Writer, arguments: Sequence[Value], result: Value) -> None:
    """Python's `cmath` raises where finite arguments have no finite result, and Numba's does not."""

    def are_finite(values: Sequence[Value]) -> str:
        numbers = [convert(out, leaf, COMPLEX128) for leaf in leaves(Tuple(tuple(values))) if isinstance(leaf, Number)]
        return " && ".join(f"py::is_finite({z}.re) && py::is_finite({z}.im)" for z in numbers)

    out.fault_if(f"{are_finite(arguments)} && !({are_finite([result])})", "ValueError: math domain or range error")


def _call_static(callees: Callees, out: Writer, function: Any, arguments: Sequence[Value], named: Keywords) -> Value:
    name = describe(Static(function))
    if not callable(function):
        raise Refusal(f"{name} cannot be called")
    if isinstance(function, StructType):
        fields = bind(name, function.dtype.names or (), (), arguments, named)
        return as_dtype(out, Tuple(tuple(fields)), function.dtype)
    if own := _own_function(function, arguments):
        return _invoke(name, own, out, arguments, named)
    arguments = [by_value(out, argument) for argument in arguments]
    if function in _EVALUATED_NOW and len(arguments) == 1 and not named:
        given = arguments[0]
        return known(function(given.dtype if isinstance(given, Number) else getattr(given, "value", given)))
    if isinstance(function, np.ufunc):
        numbers = [argument for argument in arguments if isinstance(argument, Number)]
        if named or not len(arguments) == len(numbers) == function.nin:
            raise Refusal(f"in an operator, np.{name} takes {function.nin} numbers and nothing else")
        return ufuncs.apply(out, function, numbers, lambda typed: callees.call_library(out, function, typed, {}))
    result = callees.call_library(out, function, arguments, named)
    if getattr(function, "__module__", None) == "cmath":
        _check_cmath(out, arguments, result)
    return result


def call(callees: Callees, out: Writer, function: Value, arguments: Sequence[Value], keywords: Keywords) -> Value:
    match out.require(function):
        case Closure() as closure:
            return callees.call_closure(out, closure, arguments, keywords)
        case TupleClass(names, defaults):
            return Tuple(tuple(bind("the named tuple", names, defaults, arguments, keywords)), names)
        case Method(name, Number() as number) if name in NUMBER_METHODS:
            return _invoke(name, NUMBER_METHODS[name], out, [number, *arguments], keywords)
        case Method(name, Array() as array) if name in ufuncs.ARRAY_METHODS:
            return _invoke(name, ufuncs.ARRAY_METHODS[name], out, [array, *arguments], keywords)
        case Method(name, receiver):
            return callees.call_library(out, name, [receiver, *arguments], keywords)
        case Static(value):
            return _call_static(callees, out, value, arguments, keywords)
    raise Refusal(f"{describe(function)} cannot be called")
