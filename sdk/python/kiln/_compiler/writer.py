"""Collects the C++ statements of one block."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import TypeVar

from .._faults import string_literal
from .values import BOOL, Conflict, Maybe, Number, Refusal, Value, cpp_type, scalar, slot_type, slots, with_slots

_V = TypeVar("_V", bound=Value)


class Unreachable(Exception):
    """The statement always faults, so nothing after it runs."""


@dataclass
class HoistedChecks:
    """The index checks that a loop over a range makes once, before it starts."""

    loop: int
    invariants: set[str]  # the C++ variables that do not change in the loop
    extents: set[str] = field(default_factory=set)  # the counter must stay below each of these

    def covers(self, index: Number, extent: Number) -> bool:
        """Takes over the check of `index` against `extent`, if it can."""
        # Whatever is not a variable is a literal or a read of the state, and so never changes.
        if index.counts != self.loop or (str(extent).isidentifier() and str(extent) not in self.invariants):
            return False
        self.extents.add(str(extent))
        return True


class Writer:
    """The names that it makes up start with `prefix`. `location` says where a fault is reported."""

    def __init__(self, prefix: str, location: str, checked: bool, hoisted: HoistedChecks | None = None) -> None:
        self.lines: list[str] = []
        self.location = location
        self.checked = checked  # whether indices into arrays are checked
        self.hoisted = hoisted
        self.callees: list[str] = []  # the generated functions that the lines call
        self._prefix = prefix
        self._names = 0

    def add(self, line: str) -> None:
        self.lines.append(line)

    def name(self) -> str:
        self._names += 1
        return f"{self._prefix}{self._names}"

    def variable(self, kind: str, expression: str = "") -> str:
        name = self.name()
        self.add(f"{kind} {name} = {expression};" if expression else f"{kind} {name}{{}};")
        return name

    def number(self, kind: Number, expression: str) -> Number:
        """Evaluates an expression as a new number of the same type and range as `kind`."""
        kind = Number(kind.dtype, kind.weak, kind.low, kind.high)
        if kind.constant is not None:
            return kind
        name = cpp_type(kind.storage)
        return replace(kind, code=self.variable(name, f"{name}({expression})"))

    def boolean(self, expression: str, weak: bool = True) -> Number:
        return self.number(scalar(BOOL, weak), expression)

    def copy(self, value: _V) -> _V:
        """Evaluates a value into new variables, which later stores to memory do not change."""
        return with_slots(value, [self.variable(slot_type(slot), slot.code) for slot in slots(value)])

    def declare(self, kind: _V) -> _V:
        """New variables that can hold a value of this type, and start as zero."""
        return with_slots(kind, [self.variable(slot_type(slot)) for slot in slots(kind)])

    def assign(self, target: Value, source: Value) -> None:
        """Copies between values of the same type."""
        for to, origin in zip(slots(target), slots(source), strict=True):
            self.add(f"{to} = {origin};")

    @contextlib.contextmanager
    def scope(self, head: str) -> Iterator[None]:
        self.add(f"{head} {{")
        yield
        self.add("}")

    def fault(self, what: str) -> None:
        self.add(f"::kiln::jit::fault({string_literal(what)}, {self.location});")

    def fault_if(self, condition: str, what: str) -> None:
        self.add(f"if (__builtin_expect({condition}, 0)) ::kiln::jit::fault({string_literal(what)}, {self.location});")

    def require(self, value: Value) -> Value:
        """The value of an operand, which must not be None."""
        if isinstance(value, Maybe):
            self.fault_if(f"!{value.present}", "TypeError: a value is None")
            return self.require(value.value)
        if isinstance(value, Conflict):
            raise Refusal(value.reason)
        return value
