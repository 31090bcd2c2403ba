"""Turns a function's bytecode into blocks of simple statements. Numba's front end knows each version of Python.

Variables whose names start with "$" are temporaries. The last statement of a block says where it leads:

    jump      to its one successor
    branch    to its first successor if its operand is true, and else to the second
    loop      to its first successor if its operand, a cursor, has another item, and else to the second
    hoist     see `loops`
    return, raise
"""

import types
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from numba.core import bytecode, interpreter, ir

from .._uses import nested_code
from .values import Refusal

_FEATURES = {"build_list": "a list", "build_map": "a dict", "yield": "`yield`"}


@dataclass(frozen=True)
class Statement:
    op: str
    target: str | None
    operands: tuple[str, ...]
    line: int  # counted from the function's first
    data: Any = None


@dataclass
class Block:
    statements: list[Statement]
    successors: list[int] = field(default_factory=list)
    hoists: int | None = None  # the block that makes this one's index checks, before the loop that it is in


Blocks = dict[int, Block]


@dataclass(frozen=True)
class _Outside:
    """Stands for a global or closure variable, which tells it from the built-ins that Numba itself refers to."""

    name: str


class _Interpreter(interpreter.Interpreter):  # type: ignore[misc]
    def _remove_unused_temporaries(self) -> None:
        """Keeps them all. Numba's own version also removes some that are used, as in `(y := x + 1) * y`."""


def _expression(value: Any) -> tuple[str, list[Any], Any]:
    """The operation, operands and data for the right-hand side of an assignment."""
    if isinstance(value, ir.Var):
        return "copy", [value], None
    if isinstance(value, ir.Arg):
        return "parameter", [], value.index
    if isinstance(value, (ir.Const, ir.Global, ir.FreeVar)):
        if isinstance(value.value, _Outside):
            return "global" if isinstance(value, ir.Global) else "cell", [], value.value.name
        return "constant", [], value.value
    match getattr(value, "op", "yield"):
        case "binop" | "inplace_binop":
            return "operator", [value.lhs, value.rhs], value.fn
        case "unary":
            return "operator", [value.value], value.fn
        case "call" if value.varkwarg is None:
            starred = [] if value.vararg is None else [value.vararg]
            operands = [value.func, *value.args, *starred, *(operand for _, operand in value.kws)]
            return "call", operands, (bool(starred), tuple(name for name, _ in value.kws))
        case "build_tuple" | "build_set":
            return value.op.removeprefix("build_"), value.items, None
        case "getattr":
            return "attribute", [value.value], value.attr
        case "getitem":
            return "item", [value.value, value.index], None
        case "static_getitem":
            return "part", [value.value], value.index
        case "exhaust_iter":
            return "unpack", [value.value], value.count
        case "make_function":
            parts = {"cells": value.closure, "defaults": value.defaults}
            present = {name: part for name, part in parts.items() if part is not None}
            return "function", list(present.values()), (value.code, tuple(present))
        case "cast":
            return "copy", [value.value], None
        case "getiter" | "iternext" | "pair_first" | "pair_second":
            return value.op, [value.value], None
        case "null" | "undef":
            return "constant", [], None
    return "unsupported", [], _FEATURES.get(getattr(value, "op", "yield"), f"`{value}`")


def _statement(node: Any, first_line: int) -> tuple[Statement, list[int]]:
    target, data, successors = None, None, []
    if isinstance(node, ir.Assign):
        target, (op, operands, data) = node.target.name, _expression(node.value)
    elif isinstance(node, ir.SetItem):
        op, operands = "set_item", [node.target, node.index, node.value]
    elif isinstance(node, ir.SetAttr):
        op, operands, data = "set_attribute", [node.target, node.value], node.attr
    elif isinstance(node, ir.Jump):
        op, operands, successors = "jump", [], [node.target]
    elif isinstance(node, ir.Branch):
        op, operands, successors = "branch", [node.cond], [node.truebr, node.falsebr]
    elif isinstance(node, ir.Return):
        op, operands = "return", [node.value]
    elif isinstance(node, ir.Raise) and node.exception is not None:
        op, operands = "raise", [node.exception]
    else:
        op, operands, data = "unsupported", [], f"`{node}`"
    return Statement(
        op, target, tuple(operand.name for operand in operands), node.loc.line - first_line, data
    ), successors


def _add(blocks: Blocks, block: Block) -> int:
    label = max(blocks) + 1
    blocks[label] = block
    return label


def _split_loop_head(blocks: Blocks, head: Block) -> None:
    """Makes a `for` loop fetch its item only once it is known to have one."""
    at = next(i for i, statement in enumerate(head.statements) if statement.op == "iternext")
    advance, *rest, _ = head.statements[at:]
    jump = Statement("jump", None, (), advance.line)
    rest = [each for each in rest if each.op != "pair_second"]
    body = [replace(each, op="next", operands=advance.operands) if each.op == "pair_first" else each for each in rest]
    done = [replace(each, op="constant", operands=()) if each.op == "pair_first" else each for each in rest]
    head.statements[at:] = [Statement("loop", None, advance.operands, advance.line)]
    sides = zip((body, done), head.successors, strict=True)
    head.successors = [_add(blocks, Block([*statements, jump], [successor])) for statements, successor in sides]


def _mark_conditions(block: Block) -> None:
    """Marks the copy that `and` or `or` keeps of the operand that it tests."""
    sources: dict[str | None, str] = {}
    truth = {each.target for each in block.statements if each.op == "constant" and each.data is bool}
    for each in block.statements:
        if each.op == "copy" or (each.op == "call" and each.operands[0] in truth):
            sources[each.target] = sources.get(each.operands[-1], each.operands[-1])
    tested = sources.get(block.statements[-1].operands[0])
    for i, each in enumerate(block.statements):
        if each.op == "copy" and str(each.target).startswith("$phi") and sources[each.target] == tested:
            block.statements[i] = replace(each, op="condition")


def _only_returns(block: Block) -> bool:
    return block.statements[-1].op == "return" and all(each.op == "copy" for each in block.statements[:-1])


def _separate_returns(blocks: Blocks) -> None:
    """Gives each arm of `return a if c else b` its own return, so that the two need no common type."""
    for label in sorted(blocks, reverse=True):
        block = blocks[label]
        for i, successor in enumerate(block.successors):
            if _only_returns(blocks[successor]):
                block.successors[i] = _add(blocks, Block(list(blocks[successor].statements)))
        if block.statements[-1].op == "jump" and _only_returns(blocks[block.successors[0]]):
            block.statements[-1:] = blocks[block.successors.pop()].statements


def reverse_postorder(blocks: Blocks, first: int) -> list[int]:
    """The blocks that can be reached, each before its successors unless the edge closes a loop."""

    def successors(label: int) -> Iterator[int]:
        return iter(sorted(blocks[label].successors, reverse=True))

    finished, seen, stack = [], {first}, [(first, successors(first))]
    while stack:
        if (following := next((label for label in stack[-1][1] if label not in seen), None)) is None:
            finished.append(stack.pop()[0])
        else:
            seen.add(following)
            stack.append((following, successors(following)))
    return finished[::-1]


def read(code: types.CodeType) -> Blocks:
    """The function's blocks. It starts with the one that has the least label."""
    scope = {name: _Outside(name) for each in nested_code(code) for name in each.co_names} | {"__name__": __name__}
    cells = tuple(types.CellType(_Outside(name)) for name in code.co_freevars)
    try:
        identity = bytecode.FunctionIdentity.from_function(types.FunctionType(code, scope, None, None, cells))
        function = _Interpreter(identity).interpret(bytecode.ByteCode(identity))
    except Exception as error:  # Numba raises errors of many classes for bytecode that it does not know.
        raise Refusal(f"Numba cannot read {code.co_name}: {error}") from None
    blocks: Blocks = {}
    for label, block in function.blocks.items():
        read = [_statement(node, code.co_firstlineno) for node in block.body if not isinstance(node, ir.Del)]
        blocks[label] = Block([statement for statement, _ in read], read[-1][1])
    for block in list(blocks.values()):
        if any(statement.op == "iternext" for statement in block.statements):
            _split_loop_head(blocks, block)
        elif block.statements[-1].op == "branch":
            _mark_conditions(block)
    _separate_returns(blocks)
    return blocks
