"""The tree that describes what a Python operator refers to. The compiler reads it, and the cache's key is made of it.

Offsets count bytes in the operator's state, from where the state of the enclosing Helper starts. A Helper therefore
means the same wherever it is used, and is compiled once.
"""

import dataclasses
import functools
import hashlib
import re
import types
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from ._types import DType


class Scalar(NamedTuple):
    offset: int
    dtype: DType
    weak: bool  # whether it is a Python number, as opposed to a NumPy scalar


class Buffer(NamedTuple):
    offset: int
    dtype: DType
    rank: int
    readonly: bool
    source: int  # its offset from the start of the whole state, which tells it from the operator's other arrays


class Group(NamedTuple):
    """A tuple, with `names` if it is a named one."""

    items: tuple[Any, ...]
    names: tuple[str, ...]


class GroupClass(NamedTuple):
    """A named tuple's class."""

    names: tuple[str, ...]
    defaults: tuple[Any, ...]


class Namespace(NamedTuple):
    """A module or any other object, of which only these attributes are used."""

    attributes: dict[str, Any]


class Constant(NamedTuple):
    """Something that is compiled in. `name` identifies it in any process."""

    name: str
    value: Any


@dataclasses.dataclass(frozen=True, eq=False)
class Helper:
    """A Python function: the operator, or one that it calls."""

    code: types.CodeType
    places: tuple[int, ...]  # the numbers by which faults name this code and the code nested in it
    checked: bool
    globals: dict[str, Any]
    cells: dict[str, Any]
    defaults: tuple[Any, ...]

    @functools.cached_property
    def digest(self) -> str:
        parts = (self.code, self.places, self.checked, self.globals, self.cells, self.defaults)
        return hashlib.blake2b(fingerprint(parts).encode(), digest_size=16).hexdigest()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Helper) and self.digest == other.digest

    def __hash__(self) -> int:
        return hash(self.digest)


class Bound(NamedTuple):
    """A Helper, and where its state starts."""

    offset: int
    helper: Helper


class Signature(NamedTuple):
    """How an algorithm calls an operator."""

    arguments: tuple[DType, ...]
    result: DType | None  # None if there is none, or if it is to be inferred
    infers: bool = False
    updates: bool = False  # what the function returns, if anything, replaces its first argument


def marks(access: str, sources: Iterable[int]) -> str:
    """Comments by which translated code says which captured arrays it "uses" the items of, and which it "writes".
    Users' text cannot hold an `@`."""
    return " ".join(f"/*@{access} {source}*/" for source in sorted(sources))


def marked_sources(access: str, code: str) -> set[int]:
    return set(map(int, re.findall(rf"@{access} (\d+)", code)))


def fingerprint(node: Any) -> str:
    """All of a tree that affects its compiled form, and nothing that varies between processes.

    Lines count from the start of each function. Its name, file and first line are filled in after the cache is read.
    """
    if isinstance(node, types.CodeType):
        counts = (node.co_argcount, node.co_posonlyargcount, node.co_kwonlyargcount, node.co_flags)
        names = (node.co_names, node.co_varnames, node.co_freevars, node.co_cellvars)
        lines = [(start, line - node.co_firstlineno) for start, _, line in node.co_lines() if line is not None]
        return fingerprint((node.co_code.hex(), node.co_exceptiontable.hex(), node.co_consts, counts, names, lines))
    if isinstance(node, Helper):
        return node.digest
    if isinstance(node, Constant):
        return node.name
    if isinstance(node, np.dtype):
        return repr(np.lib.format.dtype_to_descr(node))
    if isinstance(node, (dict, frozenset)):
        return fingerprint(tuple(node.items() if isinstance(node, dict) else sorted(map(fingerprint, node))))
    if isinstance(node, tuple):
        return f"{type(node).__name__}({', '.join(map(fingerprint, node))})"
    return repr(node)
