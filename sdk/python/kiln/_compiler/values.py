"""What a variable of a Python operator can hold.

A value is a tree whose leaves name the C++ expressions that hold it at run time. Those names take no part in
comparisons, so two values are equal when the same C++ code can handle both: a value also serves as its own type.
"""

import enum
import functools
import math
import struct
import types
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

import numpy as np

from .._nodes import Helper
from .._types import DType

BOOL, INT64, UINT64, FLOAT32, FLOAT64, COMPLEX128 = (np.dtype(name) for name in ("?", "i8", "u8", "f4", "f8", "c16"))
INT64_MIN, INT64_MAX, UINT64_MAX = -(2**63), 2**63 - 1, 2**64 - 1

# The bound of a length, or of a count that grows in a loop. No program runs long enough to climb from there to 2^63
# in small steps, so adding a small number keeps the bound and needs no check for overflow.
COUNT_MAX = 2**62 + 2**31 - 19


class Refusal(Exception):
    """The function does something that an operator cannot do."""


class Origin(enum.Enum):
    """Where a number comes from, which decides whether `for_each` writes it to the item."""

    PLAIN = enum.auto()
    ITEM = enum.auto()  # the item itself
    CONDITION = enum.auto()  # the operand that cut an `and` or `or` short
    ATOMIC = enum.auto()  # the result of an atomic update
    MIXED = enum.auto()  # computed from such a result, or one only on some paths


class Value:
    """The base of the dataclasses below."""


@functools.cache
def limits(dtype: DType) -> tuple[int, int]:
    """The least and greatest value of an integer or boolean dtype."""
    return (0, 1) if dtype.kind == "b" else (int(np.iinfo(dtype).min), int(np.iinfo(dtype).max))


@functools.cache
def cpp_type(dtype: DType) -> str:
    return {"float32": "float", "float64": "double"}.get(dtype.name, dtype.name)


def literal(value: Any, dtype: DType) -> str:
    """A C++ expression for a Python number as `dtype`."""
    name = cpp_type(dtype)
    if dtype.kind == "c":
        part = FLOAT32 if dtype.itemsize == 8 else FLOAT64
        return f"{name}({literal(value.real, part)}, {literal(value.imag, part)})"
    if dtype.kind == "b":
        return "true" if value else "false"
    if dtype.kind in "iu":
        return f"{name}({value})" if abs(value) < 2**31 else f"{name}({value % 2**64}ULL)"
    if math.isfinite(value):
        return f"({float(value)!r}{'f' if dtype == FLOAT32 else ''})"
    bits = int.from_bytes(struct.pack("<f" if dtype == FLOAT32 else "<d", value), "little")
    return f"py::bits<{name}>({bits}U{'' if dtype == FLOAT32 else 'LL'})"


@dataclass(frozen=True)
class Number(Value):
    """A NumPy scalar of `dtype`, or with `weak` a Python number, which takes the type of a NumPy scalar that it meets.

    An integer lies between `low` and `high`. They may pass the limits of `dtype`: the integer has then been widened to
    64 bits, and `dtype` only says how it mixes with others. A weak float32 is what `math` returns for a float32.
    """

    dtype: DType
    weak: bool = False
    low: int = 0
    high: int = 0
    exact: str = ""  # the repr of a float or complex number that is known
    origin: Origin = Origin.PLAIN
    counts: int | None = None  # the label of the loop whose counter this is, if that loop checks its indices up front
    code: str = field(default="", compare=False)

    @property
    def is_integer(self) -> bool:
        return self.dtype.kind in "biu"

    @property
    def constant(self) -> Any:
        """The value as a Python number, or None if it is known only at run time."""
        if self.is_integer:
            return None if self.low != self.high else bool(self.low) if self.dtype == BOOL else self.low
        return None if not self.exact else complex(self.exact) if self.dtype.kind == "c" else float(self.exact)

    def fits(self, dtype: DType) -> bool:
        least, greatest = limits(dtype)
        return least <= self.low and self.high <= greatest

    @property
    def storage(self) -> DType:
        """The type of the C++ expression."""
        if not self.is_integer or self.fits(self.dtype):
            return self.dtype
        return UINT64 if self.low >= 0 and (self.dtype.kind == "u" or self.high > INT64_MAX) else INT64

    def __str__(self) -> str:
        if self.constant is None:
            return self.code
        if self.is_integer and not self.fits(self.storage):
            raise Refusal(f"the integer {self.low} does not fit in 64 bits")
        return literal(self.constant, self.storage)


@dataclass(frozen=True)
class Pointer(Value):
    code: str = field(default="", compare=False)

    def __str__(self) -> str:
        return self.code


@dataclass(frozen=True)
class Tuple(Value):
    """A tuple, a named tuple, or with `dtype` the value of a struct or vector."""

    items: tuple[Value, ...]
    names: tuple[str, ...] = ()
    dtype: DType | None = None


@dataclass(frozen=True)
class Array(Value):
    """A captured array or a view of one. Strides count bytes, and each item's address is a multiple of `alignment`."""

    dtype: DType
    readonly: bool
    alignment: int
    data: Pointer
    shape: tuple[Number, ...]
    strides: tuple[Number, ...]
    sources: frozenset[int] = frozenset()  # those of the captured arrays that it may lie in


@dataclass(frozen=True)
class Record(Value):
    """An item of a structured array. As in NumPy it is a view, so assigning to a field changes the array."""

    dtype: DType
    readonly: bool
    alignment: int
    data: Pointer
    sources: frozenset[int]


@dataclass(frozen=True, eq=False)
class Static(Value):
    """A Python object that is known while compiling, such as None, a dtype or a library function."""

    value: Any

    def __eq__(self, other: object) -> bool:
        # A dtype equals whatever converts to it, which for float64 includes None.
        return isinstance(other, Static) and type(self.value) is type(other.value) and self.value == other.value

    def __hash__(self) -> int:
        return hash(type(self.value))


@dataclass(frozen=True)
class Message(Value):
    """An exception, or text that is formatted at run time. It serves only to describe a fault."""

    text: str
    is_exception: bool = False


@dataclass(frozen=True)
class Attributes(Value):
    """A captured module or object."""

    names: tuple[str, ...]
    items: tuple[Value, ...]


@dataclass(frozen=True)
class TupleClass(Value):
    names: tuple[str, ...]
    defaults: tuple[Value, ...]


@dataclass(frozen=True)
class Closure(Value):
    """A Python function: `helper` itself, or the one defined inside it whose code is number `nested` of its code."""

    helper: Helper
    nested: int
    state: Pointer
    cells: tuple[Value, ...] = ()  # of a nested function, in the order of co_freevars
    defaults: tuple[Value, ...] = ()  # of a nested function
    is_local: bool = False  # whether its cells are variables of the function that is being compiled
    code: types.CodeType = field(compare=False, kw_only=True)


@dataclass(frozen=True)
class Method(Value):
    name: str
    receiver: Value


@dataclass(frozen=True)
class Lazy(Value):
    """A slice, a set, or a sequence whose items are computed: range, enumerate, zip, reversed or `array.flat`."""

    name: str
    parts: tuple[Value, ...]


@dataclass(frozen=True)
class Cursor(Value):
    """The iterator of a `for` loop. The C++ variable `position` runs up to `end`."""

    sequence: Value
    end: Number
    position: str


@dataclass(frozen=True)
class Maybe(Value):
    """A value that on some paths is None, or with `unbound` has not been assigned."""

    present: Number
    value: Value
    unbound: bool = False


@dataclass(frozen=True)
class Conflict(Value):
    """A variable that holds values of no common type on different paths. It is an error only to use it."""

    reason: str


NONE = Static(None)
Leaf = Number | Pointer
_V = TypeVar("_V", bound=Value)


def scalar(dtype: DType, weak: bool = False, code: str = "") -> Number:
    """Any value of a dtype."""
    low, high = limits(dtype) if dtype.kind in "biu" else (0, 0)
    return Number(dtype, weak, low, high, code=code)


def count(code: str = "") -> Number:
    """A Python integer that is a length."""
    return Number(INT64, True, 0, COUNT_MAX, code=code)


def constant(value: Any) -> Number:
    """A known Python number or NumPy scalar."""
    if isinstance(value, np.generic):
        dtype = FLOAT32 if value.dtype == np.float16 else value.dtype
        return replace(constant(value.item()), dtype=dtype, weak=False)
    if isinstance(value, int):
        dtype = BOOL if isinstance(value, bool) else UINT64 if value > INT64_MAX else INT64
        return Number(dtype, True, int(value), int(value))
    return Number(COMPLEX128 if isinstance(value, complex) else FLOAT64, True, exact=repr(value))


def map_parts(value: _V, change: Callable[[Any], Value]) -> _V:
    """Applies `change` to the values directly inside `value`."""
    if isinstance(value, (Number, Pointer, Static)):
        return value
    parts = dict(vars(value))
    for name, part in parts.items():
        if isinstance(part, Value):
            parts[name] = change(part)
        elif isinstance(part, tuple) and name != "names":
            parts[name] = tuple(map(change, part))
    return type(value)(**parts)


def map_leaves(value: _V, change: Callable[[Any], Any]) -> _V:
    """Applies `change` to each number and pointer in `value`."""
    if isinstance(value, (Number, Pointer)):
        return change(value)
    return map_parts(value, lambda part: map_leaves(part, change))


def leaves(value: Value) -> list[Leaf]:
    found: list[Leaf] = []

    def note(leaf: Leaf) -> Leaf:
        found.append(leaf)
        return leaf

    map_leaves(value, note)
    return found


def is_slot(leaf: Leaf) -> bool:
    return isinstance(leaf, Pointer) or leaf.constant is None


def slots(value: Value) -> list[Leaf]:
    """The leaves that are known only at run time, each of which needs a C++ variable."""
    return [leaf for leaf in leaves(value) if is_slot(leaf)]


def slot_type(leaf: Leaf) -> str:
    return "char*" if isinstance(leaf, Pointer) else cpp_type(leaf.storage)


def with_slots(value: _V, names: Iterable[str]) -> _V:
    """The same kind of value, held in other C++ expressions."""
    remaining = iter(names)
    return map_leaves(value, lambda leaf: replace(leaf, code=next(remaining)) if is_slot(leaf) else leaf)


def describe(value: Value) -> str:
    """What an error message calls a value's type."""
    match value:
        case Number():
            python = {"b": "bool", "i": "int", "u": "int", "f": "float", "c": "complex"}
            return python[value.dtype.kind] if value.weak else value.dtype.name
        case Tuple():
            labels = [f"{name}: " for name in value.names] or [""] * len(value.items)
            return f"({', '.join(label + describe(item) for label, item in zip(labels, value.items, strict=True))})"
        case Array():
            return f"a {len(value.shape)}-dimensional array of {value.dtype}"
        case Record():
            return f"a record of {value.dtype}"
        case Static():
            return str(getattr(value.value, "__name__", repr(value.value)))
        case Maybe():
            return f"{describe(value.value)} or None"
        case Lazy():
            return value.name
        case Closure() | Method() | TupleClass():
            return "a function"
        case Message():
            return "an exception" if value.is_exception else "a string"
    return "an object"
