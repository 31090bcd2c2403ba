"""Reads from a function's bytecode which outside names it uses, and refuses statements that no operator can have."""

import dis
import inspect
import types
from collections.abc import Iterator
from typing import Any

from ._errors import ArgumentTypeError

# The attributes that are read from a value, and from those in turn. The key "" marks a use of the value itself.
Uses = dict[str, Any]

_SUSPENDS = inspect.CO_GENERATOR | inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR
_REFUSED = {
    "PUSH_EXC_INFO": "`try` or `with`; a fault ends the whole call and cannot be caught",
    "IMPORT_NAME": "`import`; import outside the function",
}


def nested_code(code: types.CodeType) -> Iterator[types.CodeType]:
    """A function's code, and that of every function that is defined inside it."""
    yield code
    for inner in code.co_consts:
        if isinstance(inner, types.CodeType):
            yield from nested_code(inner)


def _check(code: types.CodeType) -> None:
    if code.co_kwonlyargcount or code.co_flags & inspect.CO_VARKEYWORDS:
        raise ArgumentTypeError(f"{code.co_name} has keyword-only parameters or `**`, which an operator cannot have")
    if code.co_flags & _SUSPENDS:
        raise ArgumentTypeError(f"{code.co_name} is a generator or coroutine, which an operator cannot use")


def _find(code: types.CodeType, free: set[str], globals_: Uses, cells: Uses) -> None:
    _check(code)
    chain: Uses | None = None
    for instruction in dis.get_instructions(code):
        name, argument = instruction.opname, instruction.argval
        if name in _REFUSED:
            raise ArgumentTypeError(f"{code.co_name} has {_REFUSED[name]}")
        if chain is not None and not instruction.is_jump_target:
            if name in ("LOAD_ATTR", "LOAD_METHOD"):
                chain = chain.setdefault(argument, {})
            if name in ("LOAD_ATTR", "LOAD_METHOD", "EXTENDED_ARG"):
                continue
        if chain is not None:
            chain[""] = None
            chain = None
        if name == "LOAD_GLOBAL":
            chain = globals_.setdefault(argument, {})
        elif name == "LOAD_DEREF" and argument in free:
            chain = cells.setdefault(argument, {})
        elif name == "STORE_GLOBAL" or (name == "STORE_DEREF" and argument in code.co_freevars):
            raise ArgumentTypeError(f"{code.co_name} assigns to {argument}; an operator can change only arrays' items")
    for inner in code.co_consts:
        if isinstance(inner, types.CodeType):
            _find(inner, free & set(inner.co_freevars), globals_, cells)


def find_uses(code: types.CodeType) -> tuple[Uses, Uses]:
    """The uses of globals and of closure variables, by this code and by the functions that it defines."""
    globals_: Uses = {}
    cells: Uses = {}
    _find(code, set(code.co_freevars), globals_, cells)
    return globals_, cells
