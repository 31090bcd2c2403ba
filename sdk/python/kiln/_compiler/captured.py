"""The values of what a function captures, as reads of the operator's state."""

from dataclasses import replace
from typing import Any

from .._nodes import Bound, Buffer, Group, GroupClass, Namespace, Scalar
from .attributes import known
from .memory import alignment_of, view
from .values import INT64, Array, Attributes, Closure, Number, Pointer, Tuple, TupleClass, Value, count, scalar


def _array(node: Buffer, address: str) -> Array:
    """The state holds an array's address, then its shape, and then its strides in bytes."""
    words = [f"py::load<int64, 8>({address} + {8 + 8 * i})" for i in range(2 * node.rank)]
    shape = tuple(map(count, words[: node.rank]))
    strides = tuple(scalar(INT64, True, word) for word in words[node.rank :])
    data = Pointer(f"py::load<char*, 8>({address})")
    return Array(node.dtype, node.readonly, alignment_of(node.dtype), data, shape, strides, frozenset([node.source]))


def captured(node: Any, state: Pointer) -> Value:
    def each(nodes: Any) -> tuple[Value, ...]:
        return tuple(captured(part, state) for part in nodes)

    match node:
        case Scalar():
            value = view(f"{state} + {node.offset}", node.dtype)
            if not node.weak or not isinstance(value, Number):
                return value
            # The extension passes a Python integer as a uint64 only if it is too large for an int64.
            return replace(value, weak=True, low=2**63 if node.dtype.kind == "u" else value.low)
        case Buffer():
            return _array(node, f"{state} + {node.offset}")
        case Group():
            return Tuple(each(node.items), node.names)
        case GroupClass():
            return TupleClass(node.names, each(node.defaults))
        case Namespace():
            return Attributes(tuple(node.attributes), each(node.attributes.values()))
        case Bound():
            own = Pointer(f"({state} + {node.offset})") if node.offset else state
            return Closure(node.helper, 0, own, code=node.helper.code)
    return known(node.value)
