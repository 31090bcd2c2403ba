"""The function that Kiln calls. It takes pointers to the state, to each argument and to the result."""

import functools
import pathlib
from collections.abc import Callable, Sequence
from dataclasses import replace

from .._errors import CompileError
from .._faults import location
from .._nodes import Bound, Constant, Signature
from .._types import DType, fields_of
from . import calls
from .captured import captured
from .flow import LocatedRefusal
from .joins import join_all
from .memory import natural_dtype, store, view
from .operators import is_true
from .program import Program
from .updates import writes_item
from .values import BOOL, NONE, Closure, Conflict, Maybe, Number, Origin, Pointer, Refusal, Value
from .writer import Writer

OnReturn = Callable[[Writer, Value], None]


@functools.cache
def _prelude() -> str:
    lines = pathlib.Path(__file__).with_name("prelude.hpp").read_text().splitlines()
    return "\n".join(line for line in lines if line and not line.lstrip().startswith("//"))


def _inferred_dtype(returned: Sequence[Value], signature: Signature) -> DType:
    if not returned:  # It always faults, so any type will do.
        return signature.arguments[0]
    kind = join_all(returned)
    if isinstance(kind, Conflict):
        raise Refusal(kind.reason)
    return natural_dtype(kind)


def _store_result(dtype: DType, out: Writer, value: Value) -> None:
    """Each return converts its own value, so that nothing passes through a type that they have in common."""
    if fields_of(dtype):
        out.add(f"memset(result, 0, {dtype.itemsize});")  # The result is a temporary, and its padding needs a value.
    if dtype == BOOL and (value == NONE or isinstance(value, Maybe)):
        value = is_true(out, value)
    if value == NONE:
        out.fault("TypeError: the operator returned None")
    else:
        store(out, "(char*)result", dtype, value)


def _store_item(dtype: DType, out: Writer, value: Value) -> None:
    if isinstance(value, Maybe):
        with out.scope(f"if ({value.present})"):
            _store_item(dtype, out, value.value)
    elif value != NONE:
        store(out, "(char*)a0", dtype, value)


def _outcome(returned: Sequence[Value], signature: Signature) -> tuple[DType | None, bool, OnReturn]:
    """The result's dtype, whether the item is written, and what each return must do."""
    if signature.updates and writes_item(returned):
        return None, True, functools.partial(_store_item, signature.arguments[0])
    dtype = _inferred_dtype(returned, signature) if signature.infers else signature.result
    if dtype is None:
        return None, False, lambda out, value: None
    if returned and all(value == NONE for value in returned):
        raise Refusal("it returns None, and must return a number, a tuple or a struct")
    return dtype, False, functools.partial(_store_result, dtype)


def _translate(tree: Bound | Constant, signature: Signature, has_state: bool) -> tuple[str, DType | None, bool]:
    program = Program(traces_atomics=signature.updates)
    out = Writer("x", location("<library>", 0, tree.name) if isinstance(tree, Constant) else "", checked=True)
    out.add(f"char* const captures = {'(char*)state' if has_state else 'nullptr'};")
    arguments = [out.copy(view(f"(char*)a{i}", dtype)) for i, dtype in enumerate(signature.arguments)]
    if signature.updates and isinstance(arguments[0], Number):
        arguments[0] = replace(arguments[0], origin=Origin.ITEM)
    function = captured(tree, Pointer("captures"))
    if isinstance(function, Closure):
        body = program.body(function, program.parameters(function, arguments, {}), checked=True)
        result, writes, on_return = _outcome(body.returned, signature)
        lines, out.callees = body.finish(on_return)
        out.lines += lines
    else:
        value = calls.call(program, out, function, arguments, {})
        result, writes, on_return = _outcome([value], signature)
        on_return(out, value)
    names = ["state"] * has_state + [f"a{i}" for i in range(len(arguments))] + ["result"] * (result is not None)
    head = f"__forceinline__ void python({', '.join(f'void* {name}' for name in names)}) {{"
    # Where a variable rounds a 64-bit integer to a float, that is a fault only if the result is an integer.
    stored = signature.arguments[0] if writes else result
    exact = f"constexpr bool yields_integer = {int(stored is not None and stored.kind in 'iu')};"
    return "\n".join([_prelude(), exact, program.source(out.callees), head, *out.lines, "}\n"]), result, writes


def translate(tree: Bound | Constant, signature: Signature, has_state: bool) -> tuple[str, DType | None, bool]:
    """The source of a function `python`, the dtype of its result, and whether it writes to its first argument."""
    try:
        return _translate(tree, signature, has_state)
    except (Refusal, LocatedRefusal) as error:
        reason = str(error)
    except RecursionError:
        reason = "its calls, tuples or types nest past Python's recursion limit"
    if isinstance(tree, Constant):
        name = tree.name
    else:
        name = f"{tree.helper.code.co_name} ({tree.helper.code.co_filename}:{tree.helper.code.co_firstlineno})"
    types = ", ".join(map(str, signature.arguments))
    raise CompileError(f"the Python operator {name} does not compile for ({types}):\n{reason}")
