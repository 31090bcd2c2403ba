"""Evaluates the statements inside a block."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from .._uses import nested_code
from . import calls, python_builtins, sequences
from .attributes import get_attribute, known, set_attribute
from .bytecode import Statement
from .captured import captured
from .joins import UNBOUND
from .memory import by_value
from .operators import check_tuple_length
from .values import (
    NONE,
    Closure,
    Cursor,
    Lazy,
    Maybe,
    Number,
    Origin,
    Refusal,
    Static,
    Tuple,
    Value,
    constant,
    describe,
    leaves,
    map_leaves,
    map_parts,
)
from .writer import Unreachable, Writer

Variables = dict[str, Value]


@dataclass
class Frame:
    """One call of a function. With `traces_atomics`, numbers remember whether they come from an atomic update."""

    callees: calls.Callees
    closure: Closure
    parameters: Sequence[Value]
    traces_atomics: bool
    positions: dict[Statement, str]  # the C++ variable of each `for` loop


def read(out: Writer, variables: Variables, name: str) -> Value:
    value = variables.get(name, UNBOUND)
    what = f"UnboundLocalError: the variable {name.partition('.')[0]} has no value"
    if name.startswith("$"):
        return value
    if value == UNBOUND:
        out.fault(what)
        raise Unreachable
    if isinstance(value, Maybe) and value.unbound:
        out.fault_if(f"!{value.present}", what)
        return value.value
    return value


def _with_origin(value: Value, origin: Origin) -> Value:
    return map_leaves(value, lambda leaf: replace(leaf, origin=origin) if isinstance(leaf, Number) else leaf)


def _computed(frame: Frame, function: Value, operands: Sequence[Value], result: Value) -> Value:
    """Gives the result of an operator or library function its origin."""
    if not frame.traces_atomics or not isinstance(function, Static):
        return result
    if calls.atomic_name(function.value):
        return _with_origin(result, Origin.ATOMIC)
    origins = {leaf.origin for operand in operands for leaf in leaves(operand) if isinstance(leaf, Number)}
    return _with_origin(result, Origin.MIXED if origins & {Origin.ATOMIC, Origin.MIXED} else Origin.PLAIN)


def _call(frame: Frame, out: Writer, statement: Statement, operands: list[Value]) -> Value:
    is_starred, names = statement.data
    function, *arguments = operands[: len(operands) - len(names)]
    if is_starred:
        starred = python_builtins.FUNCTIONS[tuple](out, arguments.pop())
        assert isinstance(starred, Tuple)
        arguments += starred.items
    keywords = dict(zip(names, operands[len(operands) - len(names) :], strict=True))
    return _computed(frame, function, operands, calls.call(frame.callees, out, function, arguments, keywords))


def _nested_function(frame: Frame, statement: Statement, operands: list[Value]) -> Closure:
    code, given = statement.data
    parts = {name: value.items for name, value in zip(given, operands, strict=True) if isinstance(value, Tuple)}
    outer = frame.closure
    number = next(i for i, each in enumerate(nested_code(outer.helper.code)) if each is code)
    cells, defaults = parts.get("cells", ()), parts.get("defaults", ())
    return Closure(outer.helper, number, outer.state, cells, defaults, is_local=True, code=code)


def _cell(closure: Closure, name: str) -> Value:
    if closure.nested:
        return closure.cells[closure.code.co_freevars.index(name)]
    return captured(closure.helper.cells[name], closure.state) if name in closure.helper.cells else NONE


def _evaluate(frame: Frame, out: Writer, statement: Statement, operands: list[Value]) -> Value:
    data = statement.data
    match statement.op, operands:
        case "copy", [value]:
            return value
        case "condition", [value]:
            is_marked = frame.traces_atomics and isinstance(value, Number) and value.origin == Origin.PLAIN
            return _with_origin(value, Origin.CONDITION) if is_marked else value
        case "constant", _:
            check_tuple_length(len(data) if isinstance(data, (tuple, frozenset)) else 0)
            return known(data)
        case "parameter", _:
            return frame.parameters[data]
        case "global", _:
            return captured(frame.closure.helper.globals[data], frame.closure.state)
        case "cell", _:
            return _cell(frame.closure, data)
        case "operator", _ if data in python_builtins.FUNCTIONS:
            return _computed(frame, Static(data), operands, python_builtins.FUNCTIONS[data](out, *operands))
        case "call", _:
            return _call(frame, out, statement, operands)
        case "tuple", _:
            return Tuple(tuple(operands))
        case "set", _:
            return Lazy("set", tuple(operands))
        case "attribute", [value]:
            return get_attribute(out, value, data)
        case "item", [value, key]:
            return sequences.get_item(out, value, key)
        case "part", [value]:
            return sequences.get_item(out, by_value(out, value), constant(data))
        case "unpack", [value]:
            return sequences.unpack(out, value, data)
        case "function", _:
            return _nested_function(frame, statement, operands)
        case "getiter", [value]:
            return sequences.begin(out, value, frame.positions.setdefault(statement, f"i{len(frame.positions)}"))
        case "next", [Cursor() as cursor]:
            return sequences.advance(out, cursor)
        case "set_item", [target, key, value]:
            sequences.set_item(out, target, key, value)
            return NONE
        case "set_attribute", [target, value]:
            set_attribute(out, target, data, value)
            return NONE
    raise Refusal(f"an operator cannot use {data if isinstance(data, str) else describe(Static(data))}")


def _rebind(value: Value, name: str, new: Value) -> Value:
    """A closure sees later assignments to the variables that it shares with the function that defined it."""
    value = map_parts(value, lambda part: _rebind(part, name, new))
    if isinstance(value, Closure) and value.is_local and name in value.code.co_freevars:
        cells = zip(value.code.co_freevars, value.cells, strict=True)
        return replace(value, cells=tuple(new if label == name else cell for label, cell in cells))
    return value


def check_reusable(value: Value) -> None:
    if isinstance(value, Lazy) and value.name in sequences.ONE_PASS:
        raise Refusal(f"an operator cannot keep the iterator `{value.name}` in a variable; loop over it directly")


def execute(frame: Frame, out: Writer, statement: Statement, variables: Variables) -> None:
    value = _evaluate(frame, out, statement, [read(out, variables, name) for name in statement.operands])
    if (target := statement.target) is None:
        return
    if not target.startswith("$"):
        check_reusable(value)
        if isinstance(value, Number) and value.origin == Origin.CONDITION:
            value = replace(value, origin=Origin.PLAIN)  # With a name of its own, it is meant as a value.
    if target in frame.closure.code.co_cellvars:
        variables.update({name: _rebind(old, target, value) for name, old in variables.items()})
    variables[target] = value
