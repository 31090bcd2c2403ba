"""How Numba sees Kiln's items: numbers as numbers, 16-bit floats as float32, and structs as named tuples."""

import collections
import functools
from typing import Any

import llvmlite.binding
import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.np import numpy_support
from numba.np.arrayobj import populate_array

from .._captures import Buffer, Group, Scalar
from .._types import DType, describe, dtype_of, fields_of, is_tuple, tuple_dtype, type_of

POINTER = ir.IntType(8).as_pointer()
_HALVES = ("float16", "bfloat16")


@functools.cache
def _named_tuple(name: str, fields: tuple[str, ...], dtype: DType | None = None) -> type:
    return type(name, (collections.namedtuple(name, fields, rename=True),), {"kiln_dtype": dtype})


def numba_type(dtype: DType) -> Any:
    native, fields = type_of(dtype), fields_of(dtype)
    if fields:
        name = "Struct" if native.name == "Struct" else native.name
        kind = tuple if is_tuple(dtype) else _named_tuple(name, dtype.names, dtype_of(native))
        return types.BaseTuple.from_types([numba_type(field) for _, field, _ in fields], kind)
    if native.name.startswith("opaque"):
        raise TypeError(f"the dtype {dtype} has no fields for a Python operator to read")
    return types.float32 if native.name in _HALVES else numpy_support.from_dtype(dtype)


def dtype_for(kind: Any) -> DType:
    """The dtype of a result that nothing else decides."""
    kind = types.unliteral(kind)
    if isinstance(kind, types.BaseTuple):
        own: DType | None = getattr(getattr(kind, "instance_class", None), "kiln_dtype", None)
        return tuple_dtype(map(dtype_for, kind.types)) if own is None else own
    if isinstance(kind, (types.Number, types.Boolean, types.Record)):
        return np.dtype(numpy_support.as_dtype(kind))
    raise TypeError(f"it returns {kind}, and must return a number, a tuple or a struct")


def captured_type(node: Any) -> Any:
    if isinstance(node, Scalar):
        return numba_type(node.dtype)
    if isinstance(node, Buffer):
        if type_of(node.dtype).name in _HALVES:
            raise TypeError("a captured array cannot hold 16-bit floats; pass it through an iterator")
        return types.Array(numpy_support.from_dtype(node.dtype), node.rank, "A", readonly=node.readonly)
    if isinstance(node, Group):
        kind = _named_tuple("Tuple", node.names) if node.names else tuple
        return types.BaseTuple.from_types([captured_type(item) for item in node.items], kind)
    raise TypeError("a tuple or a default argument can hold numbers, arrays, structs and tuples, but no function")


class Values:
    """Emits the IR that moves values between memory and Numba."""

    def __init__(self, context: Any, builder: Any) -> None:
        self.context, self.builder = context, builder

    def external(self, name: str, result: Any, *arguments: Any) -> Any:
        """Calls something that only the C++ defines. Numba wants an address for it, though it never runs the code."""
        llvmlite.binding.add_symbol(name, 1)
        kind = ir.FunctionType(result, [argument.type for argument in arguments])
        return self.builder.call(cgutils.get_or_insert_function(self.builder.module, kind, name), arguments)

    def at(self, pointer: Any, offset: int, kind: Any = POINTER.pointee) -> Any:
        moved = self.builder.gep(self.builder.bitcast(pointer, POINTER), [ir.IntType(64)(offset)])
        return self.builder.bitcast(moved, kind.as_pointer())

    def load(self, pointer: Any, dtype: DType, alignment: int = 8) -> Any:
        native, kind = type_of(dtype), numba_type(dtype)
        alignment = min(alignment, native.alignment)
        if fields := fields_of(dtype):
            parts = [self.load(self.at(pointer, offset), field, alignment) for _, field, offset in fields]
            return self.context.make_tuple(self.builder, kind, parts)
        if native.name in _HALVES:
            bits = self.builder.load(self.at(pointer, 0, ir.IntType(16)), align=alignment)
            return self.external(f"kiln_from_{native.name}", ir.FloatType(), bits)
        place = self.at(pointer, 0, self.context.get_data_type(kind))
        return self.context.unpack_value(self.builder, kind, place, align=alignment)

    def store(self, pointer: Any, dtype: DType, value: Any, alignment: int = 8) -> None:
        """`value` has the type numba_type(dtype)."""
        native, kind = type_of(dtype), numba_type(dtype)
        alignment = min(alignment, native.alignment)
        if fields := fields_of(dtype):
            for i, (_, field, offset) in enumerate(fields):
                self.store(self.at(pointer, offset), field, self.builder.extract_value(value, i), alignment)
        elif native.name in _HALVES:
            bits = self.external(f"kiln_to_{native.name}", ir.IntType(16), value)
            self.builder.store(bits, self.at(pointer, 0, ir.IntType(16)), align=alignment)
        else:
            place = self.at(pointer, 0, self.context.get_data_type(kind))
            self.context.pack_value(self.builder, kind, value, place, align=alignment)

    def convert(self, value: Any, kind: Any, dtype: DType) -> Any:
        """Gives a value the type numba_type(dtype). A tuple becomes a struct field by field."""
        if isinstance(kind, types.Record):
            own = dtype_for(kind)
            value, kind = self.load(value, own), numba_type(own)
        fields, wanted = fields_of(dtype), numba_type(dtype)
        if isinstance(kind, (types.Number, types.Boolean)) and not fields:
            return self.context.cast(self.builder, value, kind, wanted)
        names = {getattr(side, "fields", None) for side in (kind, wanted)} - {None}
        if not isinstance(kind, types.BaseTuple) or len(kind) != len(fields) or len(names) > 1:
            raise TypeError(f"{kind} does not convert to {describe(type_of(dtype))}")
        parts = [self.convert(self.builder.extract_value(value, i), kind[i], f[1]) for i, f in enumerate(fields)]
        return self.context.make_tuple(self.builder, wanted, parts)

    def captured(self, node: Any) -> Any:
        """Reads a captured value from the state."""
        kind = captured_type(node)
        if isinstance(node, Group):
            return self.context.make_tuple(self.builder, kind, [self.captured(item) for item in node.items])
        place = self.at(self.external("kiln_state", POINTER), node.offset)
        if isinstance(node, Scalar):
            return self.load(place, node.dtype)
        array = self.context.make_array(kind)(self.context, self.builder)
        words = [self.load(self.at(place, 8 + 8 * i), np.dtype(np.int64)) for i in range(2 * node.rank)]
        data = self.builder.load(self.at(place, 0, array.data.type))
        populate_array(array, data, words[: node.rank], words[node.rank :], node.dtype.itemsize, None)
        return array._getvalue()
