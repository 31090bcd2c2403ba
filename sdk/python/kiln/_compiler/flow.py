"""Translates the body of one function, for one set of argument types.

Each block is translated with the types that its variables have on entry. If that changes what a successor receives,
the successor is translated again, until nothing changes. So in `total = 0.0; for x in items: total += x`, the loop is
first translated with a Python float and then with the float32 that comes round, and only the last version is kept.

A block becomes a label and a C++ scope. Values pass between blocks in variables that are declared at the top.
"""

import contextlib
import heapq
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace

from .._faults import placeholder
from . import calls, sequences, statements
from .bytecode import Statement
from .joins import UNBOUND, coerce, join_all, widen
from .loops import Graph
from .operators import is_true
from .statements import Frame, Variables
from .values import (
    Cursor,
    Message,
    Number,
    Refusal,
    Static,
    Value,
    describe,
    is_slot,
    leaves,
    map_leaves,
    slot_type,
    slots,
    with_slots,
)
from .writer import HoistedChecks, Unreachable, Writer

_MAX_UNROLLED_LINES = 150  # of a loop's body. For a longer one, the C++ compiler decides.


class LocatedRefusal(Exception):
    """A Refusal, with the line at which it happened, and those of the calls that led there."""


@dataclass
class _Translated:
    """The latest translation of a block. It leads to the first of `targets` if `condition` holds."""

    out: Writer
    variables: Variables
    targets: list[int] = field(default_factory=list)
    condition: str = ""
    returned: Value | None = None
    refusal: LocatedRefusal | None = None


class Body:
    def __init__(self, frame: Frame, graph: Graph, checked: bool) -> None:
        self._frame, self._graph, self._checked = frame, graph, checked
        self._entries: dict[int, Variables] = {}
        self._blocks: dict[int, _Translated] = {}
        self._hoisted: dict[int, HoistedChecks] = {}
        self._names: dict[tuple[str, int, str], str] = {}  # by Python variable, leaf and C++ type
        self._sources: dict[int, set[int]] = {}
        self._line = 0
        self._settle()
        for _, block in sorted(self._blocks.items()):
            if block.refusal is not None:
                raise block.refusal

    @property
    def returned(self) -> list[Value]:
        return [block.returned for block in self._blocks.values() if block.returned is not None]

    @contextlib.contextmanager
    def _locating_refusals(self) -> Iterator[None]:
        code = self._frame.closure.code
        try:
            yield
        except (Refusal, LocatedRefusal, ArithmeticError, TypeError, ValueError) as error:
            # The built-in errors come from what is worked out while compiling, such as `np.iinfo(float)`.
            place = f"{code.co_name} ({code.co_filename}:{code.co_firstlineno + self._line})"
            raise LocatedRefusal(f"{error}\n  in {place}") from None

    def _settle(self) -> None:
        pending = [0]
        while pending:
            label = heapq.heappop(pending)
            entry = self._entry(label)
            if entry == self._entries.get(label):
                continue
            self._entries[label] = entry
            self._blocks[label] = self._translate(label, dict(entry))
            for target in self._blocks[label].targets:
                self._sources.setdefault(target, set()).add(label)
                if target not in pending:
                    heapq.heappush(pending, target)

    def _slot(self, variable: str, index: int, kind: str) -> str:
        return self._names.setdefault((variable, index, kind), f"v{len(self._names)}")

    def _entry(self, label: int) -> Variables:
        """The type of each live variable, over all the edges that are known so far."""
        sources = sorted(self._sources.get(label, ()))
        earlier = self._entries.get(label) if any(source >= label for source in sources) else None
        entry = {}
        for name in sorted(self._graph.live[label]) if sources else ():
            kind = join_all(self._blocks[source].variables.get(name, UNBOUND) for source in sources)
            if earlier is not None:
                kind = widen(earlier[name], join_all((earlier[name], kind)))
            if self._graph.blocks[label].hoists is None:
                kind = map_leaves(kind, lambda leaf: replace(leaf, counts=None) if isinstance(leaf, Number) else leaf)
            entry[name] = with_slots(
                kind, [self._slot(name, i, slot_type(x)) for i, x in enumerate(leaves(kind)) if is_slot(x)]
            )
        return entry

    def _locate(self, out: Writer, statement: Statement) -> None:
        closure, self._line = self._frame.closure, statement.line
        out.location = placeholder(closure.helper.places[closure.nested], statement.line)

    def _translate(self, label: int, variables: Variables) -> _Translated:
        block = self._graph.blocks[label]
        hoisted = None if block.hoists is None else self._hoisted[block.hoists]
        result = _Translated(Writer("t", "", self._checked, hoisted), variables)
        try:
            with self._locating_refusals():
                for statement in block.statements:
                    self._locate(result.out, statement)
                    if statement is block.statements[-1]:
                        self._leave(label, result, statement)
                    else:
                        statements.execute(self._frame, result.out, statement, variables)
        except Unreachable:
            result.targets = []
        except LocatedRefusal as refusal:
            # It may yet go away, as when a variable is None until another path has been round the loop.
            result.targets, result.refusal = [], refusal
        return result

    def _leave(self, label: int, block: _Translated, statement: Statement) -> None:
        out, block.targets = block.out, self._graph.blocks[label].successors
        match statement.op, [statements.read(out, block.variables, name) for name in statement.operands]:
            case "branch", [value]:
                condition = is_true(out, value)
                block.condition = str(condition)
                if condition.constant is not None:
                    block.targets = [block.targets[not condition.constant]]
            case "loop", [Cursor() as cursor]:
                block.condition = f"{cursor.position} < {cursor.end}"
                if cursor.end.constant == 0 and not sequences.counts_up(cursor.sequence):
                    block.targets = block.targets[1:]
            case "hoist", [Cursor() as cursor]:
                unchanged = [value for name, value in block.variables.items() if name not in statement.data]
                invariants = {slot.code for value in unchanged for slot in slots(value)}
                self._hoisted.setdefault(label, HoistedChecks(label, invariants)).invariants = invariants
                if not sequences.counts_up(cursor.sequence):
                    block.targets = block.targets[1:]
            case "return", [value]:
                statements.check_reusable(value)
                block.returned = value
            case "raise", [value]:
                raised = calls.call(self._frame.callees, out, value, (), {}) if isinstance(value, Static) else value
                if not isinstance(raised, Message) or not raised.is_exception:
                    raise Refusal(f"{describe(raised)} cannot be raised")
                out.fault(raised.text)

    def _hoisted_condition(self, label: int, block: _Translated) -> None:
        """Chooses between the two copies of a loop, now that it is known which checks the first leaves out."""
        statement = self._graph.blocks[label].statements[-1]
        if statement.op == "hoist" and len(block.targets) == 2:
            cursor, extents = block.variables[statement.operands[0]], sorted(self._hoisted[label].extents)
            assert isinstance(cursor, Cursor)
            tests = [f"{cursor.position} >= 0", *(f"{cursor.end} <= {extent}" for extent in extents)]
            block.condition = f"__builtin_expect({' && '.join(tests)}, 1)"
            block.targets = block.targets if extents else block.targets[1:]

    def _jump(self, label: int, target: int) -> None:
        """Hands the variables on. All are read before any is written, as they may swap."""
        block, moves = self._blocks[label], []
        for name, wanted in self._entries[target].items():
            value = coerce(block.out, block.variables.get(name, UNBOUND), wanted)
            for to, source in zip(slots(wanted), slots(value), strict=True):
                if to.code != source.code:
                    moves.append(f"{to} = {block.out.variable(slot_type(to), source.code)};")
        repeats_copy = target <= label and self._is_head_of_copy(target)
        block.out.lines += [*moves, "continue;" if repeats_copy else f"goto block{target};"]

    def _is_head_of_copy(self, label: int) -> bool:
        hoist = self._graph.blocks[label].hoists
        return hoist is not None and self._graph.blocks[hoist].successors[0] == label

    def _close_blocks(self, on_return: Callable[[Writer, Value], None]) -> list[int]:
        """Ends each block that can be reached with its jumps or its return, and lists those blocks."""
        reached = {0}
        for label, block in sorted(self._blocks.items()):
            if label not in reached:
                continue
            self._locate(block.out, self._graph.blocks[label].statements[-1])
            self._hoisted_condition(label, block)
            reached.update(block.targets)
            if len(block.targets) == 2:
                with block.out.scope(f"if ({block.condition})"):
                    self._jump(label, block.targets[0])
            if block.targets:
                self._jump(label, block.targets[-1])
                continue
            if block.returned is not None:
                on_return(block.out, block.returned)
            block.out.add("return;")
        return sorted(reached)

    def _lines(self, label: int) -> list[str]:
        return [f"block{label}: {{", *self._blocks[label].out.lines, "}"]

    def _copy_lines(self, head: int, others: list[int]) -> list[str]:
        """The copy of a loop is a C++ loop, as only that can be told how far to unroll."""
        body = ["{", *self._blocks[head].out.lines, "}", *(line for label in others for line in self._lines(label))]
        cursor = self._entries[head][self._graph.blocks[head].statements[-1].operands[0]]
        unrolls = isinstance(cursor, Cursor) and cursor.end.constant is None and len(body) <= _MAX_UNROLLED_LINES
        return [f"block{head}:;", *["KILN_PYTHON_UNROLL"] * unrolls, "for (;;) {", *body, "}"]

    def finish(self, on_return: Callable[[Writer, Value], None]) -> tuple[list[str], list[str]]:
        """The lines of the body, and the generated functions that they call. `on_return` stores a result."""
        with self._locating_refusals():
            reached = self._close_blocks(on_return)
        lines = [f"{kind} {name}{{}};" for (_, _, kind), name in self._names.items()]
        lines += [f"int64 {name} = 0;" for name in self._frame.positions.values()]
        for label in reached:
            hoist = self._graph.blocks[label].hoists
            if hoist is None:
                lines += self._lines(label)
            elif self._is_head_of_copy(label):
                others = [other for other in reached if other != label and self._graph.blocks[other].hoists == hoist]
                lines += self._copy_lines(label, others)
        return lines, [callee for label in reached for callee in self._blocks[label].out.callees]
