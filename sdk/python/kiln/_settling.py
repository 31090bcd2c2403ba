"""Settles the arguments whose meaning depends on the types of a whole call: plain numbers, Python functions, and
iterators of tuples or with no type. The extension remembers the answers for each combination of types and operators."""

import enum
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from . import _native
from ._errors import ArgumentTypeError
from ._iterators import Iterator
from ._tables import Declared, Role
from ._types import DType, dtype_of, fields_of, intern, is_tuple, tuple_dtype, type_of

# How the items of an UPDATE parameter change: not at all, by C++ that may assign to them, or by a function's result.
Update = enum.IntEnum("Update", ["NONE", "BY_CPP", "BY_RESULT"], start=0)

# For each parameter: the type of its items or its result, an operator's arguments, and whether it updates the first.
Inferred = list[tuple[_native.Type | None, list[_native.Type], bool]]

_PLAIN = (int, float, complex, tuple)


def _stand_in(row: Declared, argument: Any) -> Any:
    if isinstance(argument, _native.Captures):
        return _native.Operator("expression", "x = x", type=argument.declared)
    if isinstance(argument, Iterator):
        return argument._items().type or argument._items().handle
    return None if isinstance(argument, _PLAIN) and row.optional else argument


def _struct_for(table: Sequence[Declared], index: int, types: Sequence[Any]) -> _native.Type | None:
    """The struct of another argument that the table ties to this one, if this one's items are tuples like it."""
    if not isinstance(types[index], _native.Type) or not is_tuple(own := dtype_of(types[index])):
        return None
    ties = {table[index].name, table[index].type} - {""}
    for row, other in zip(table, types, strict=True):
        if isinstance(other, _native.Type) and ties & {row.name, row.type}:
            dtype = dtype_of(other)
            if not is_tuple(dtype) and len(fields_of(dtype)) == len(fields_of(own)):
                return other
    return None


def _widened(own: DType, output: DType | None) -> DType:
    """The type in which a fold keeps one part of its tuples. `output` is None if it goes to an output transform."""
    if is_tuple(own) and own.subdtype is None:
        parts = [field for _, field, _ in fields_of(own)]
        outputs = [field for _, field, _ in fields_of(output)] if output is not None else [None] * len(parts)
        return tuple_dtype(map(_widened, parts, outputs)) if len(outputs) == len(parts) else own
    if output is not None:
        return output if own.kind in "biufc" and output.kind in "iufc" and np.can_cast(own, output) else own
    return (
        np.dtype(np.int64)
        if own.kind in "biu" and own.itemsize < 8
        else np.dtype(np.float32)
        if own == np.float16
        else own
    )


def _common_tuples(
    table: Sequence[Declared], arguments: Sequence[Any], types: Sequence[Any]
) -> dict[int, _native.Type]:
    """The type that each iterator of tuples must take on, where an output is tied to an input of other tuples."""
    names = {row.name: i for i, row in enumerate(table)}
    tuples = {
        i: dtype_of(native)
        for i, native in enumerate(types)
        if isinstance(arguments[i], Iterator) and isinstance(native, _native.Type) and is_tuple(dtype_of(native))
    }
    found: dict[int, _native.Type] = {}
    for i, output in enumerate(table):
        if output.role != Role.OUTPUT or output.type not in names or not isinstance(arguments[i], Iterator):
            continue
        is_open = arguments[i]._items().type is None and arguments[i]._items().stored is not None
        for source, own in tuples.items():
            if table[source].role != Role.INPUT or output.type not in (table[source].name, table[source].type):
                continue
            is_fold = table[names[output.type]].role == Role.OPERATOR
            common = type_of(_widened(own, tuples.get(i)) if is_fold and (is_open or i in tuples) else own)
            found |= {j: common for j in (source, i) if j in tuples and types[j] != common}
    return found


def _ends_as_float(table: Sequence[Declared], index: int, types: Sequence[Any], total: _native.Type | None) -> bool:
    """Whether the fold that this value starts is of 64-bit integers, and writes floats. Its output cannot widen it, so
    a Python float does."""
    outputs = (
        t for row, t in zip(table, types, strict=True) if (row.role, row.type) == (Role.OUTPUT, table[index].type)
    )
    is_whole = total is not None and dtype_of(total).kind in "iu"
    return is_whole and any(isinstance(t, _native.Type) and dtype_of(t).kind in "fc" for t in outputs)


def _takes_any_type(row: Declared, argument: Any) -> bool:
    """Whether this is an output transform whose type follows from the operator that feeds it."""
    items = argument._items() if isinstance(argument, Iterator) and not row.type else None
    return items is not None and items.type is None and items.stored is not None


def settle(table: Sequence[Declared], arguments: Sequence[Any], infer: Callable[[list[Any]], Inferred]) -> list[Any]:
    """For each parameter: a plain value's type, a function's compiled form, the type that an iterator must take on,
    an `Update`, or None."""
    stand_ins = [_stand_in(row, argument) for row, argument in zip(table, arguments, strict=True)]
    settled: list[Any] = [None] * len(arguments)
    structs = {
        i: struct
        for i, argument in enumerate(arguments)
        if isinstance(argument, Iterator) and (struct := _struct_for(table, i, stand_ins)) is not None
    }
    # Tuples take on a struct only if they must, and a wider tuple unless an operator has declared its type.
    choices = [{}, structs] if structs else [_common_tuples(table, arguments, stand_ins), {}]
    for choice in choices:
        try:
            types = infer([choice.get(i, stand_in) for i, stand_in in enumerate(stand_ins)])
            break
        except ArgumentTypeError:
            if choice is choices[-1]:
                raise
    for i, native in choice.items():
        settled[i] = stand_ins[i] = native

    for i, argument in enumerate(arguments):
        if isinstance(argument, float) and _ends_as_float(table, i, stand_ins, types[i][0]):
            stand_ins[i] = _native.Type.named("float64")
            types = infer(stand_ins)

    open_outputs = {row.name for row, argument in zip(table, arguments, strict=True) if _takes_any_type(row, argument)}
    functions = [i for i, argument in enumerate(arguments) if isinstance(argument, _native.Captures)]
    for i in functions:
        from ._functions import Signature

        result, taken, updates = types[i]
        infers = table[i].type in open_outputs
        wanted = None if result is None or infers else dtype_of(result)
        signature = Signature(tuple(map(dtype_of, taken)), wanted, infers=infers, updates=updates)
        settled[i] = stand_ins[i] = arguments[i].compile(signature)[0]
    if functions:
        types = infer(stand_ins)

    actions = [i for i, row in enumerate(table) if row.role == Role.OPERATOR and types[i][0] is None]
    updating = [Update.BY_RESULT if i in functions else Update.BY_CPP for i in actions if types[i][2]]
    for i, (argument, (result, _, _)) in enumerate(zip(arguments, types, strict=True)):
        waits = isinstance(argument, Iterator) and argument._items().waits_for_type
        if table[i].role == Role.UPDATE:
            settled[i] = int(max(updating, default=Update.NONE) if actions else Update.BY_CPP)
        elif result is not None and (waits or isinstance(argument, _PLAIN)):
            settled[i] = intern(result)
    return settled
