"""Finds everything outside itself that a Python function uses, without running or compiling it.

The result is a tree of what was found, for the compiler and the cache's key, and a list of steps, which the extension
retraces at every call to check that the tree still holds and to read the numbers and arrays in it.
"""

import dis
import enum
import inspect
import types
from typing import Any, NamedTuple, cast

import numpy as np

from . import _native
from ._errors import ArgumentTypeError
from ._structs import StructType
from ._types import DType, dtype_of, intern

Route = enum.IntEnum("Route", ["ATTRIBUTE", "ITEM", "GLOBAL", "CELL", "LENGTH"], start=0)
Expect = enum.IntEnum("Expect", ["ANYTHING", "SAME", "SCALAR", "ARRAY"], start=0)

# Numba knows the functions of these packages, and they do not change under a running program.
_LIBRARIES = {"builtins", "math", "cmath", "operator", "_operator", "numpy", "numba", "numba_cuda_mlir", "kiln"}


class Step(NamedTuple):
    source: int
    route: Route
    key: Any
    expect: Expect = Expect.ANYTHING
    same: Any = None
    type: _native.Type | None = None
    rank: int = 0
    readonly: bool = False


class Scalar(NamedTuple):
    offset: int  # in the state
    dtype: DType


class Buffer(NamedTuple):
    offset: int
    dtype: DType
    rank: int
    readonly: bool


class Group(NamedTuple):
    """A tuple, with `names` if it is a named one."""

    items: tuple[Any, ...]
    names: tuple[str, ...]


class Namespace(NamedTuple):
    """A module or any other object, of which only these attributes are used."""

    attributes: dict[str, Any]


class Constant(NamedTuple):
    name: str
    value: Any


class Helper(NamedTuple):
    code: types.CodeType
    globals: dict[str, Any]
    cells: dict[str, Any]
    defaults: tuple[Any, ...]


# The attributes that are read from a value, and from those in turn. The key "" marks a use of the value itself.
Uses = dict[str, Any]


def _find_uses(code: types.CodeType, free: set[str], globals_: Uses, cells: Uses) -> None:
    chain: Uses | None = None
    for instruction in dis.get_instructions(code):
        name, argument = instruction.opname, instruction.argval
        if name == "RAISE_VARARGS":
            raise ArgumentTypeError(f"{code.co_name} has `raise` or `assert`, and an operator cannot fail")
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
        elif name == "STORE_GLOBAL" or (name == "STORE_DEREF" and argument in free):
            raise ArgumentTypeError(f"{code.co_name} assigns to {argument}; an operator can change only arrays' items")
    for inner in code.co_consts:
        if isinstance(inner, types.CodeType):
            _find_uses(inner, free & set(inner.co_freevars), globals_, cells)


def _constant_name(value: Any) -> str | None:
    if value is None or isinstance(value, np.dtype):
        return repr(value)
    if isinstance(value, StructType):
        return f"struct {fingerprint(value.dtype)}"
    if isinstance(value, type) and issubclass(value, tuple) and hasattr(value, "_fields"):
        return f"namedtuple {value._fields}"
    if isinstance(value, np.ufunc):
        name = value.__name__
        return f"numpy.{name}" if getattr(np, name, None) is value else None
    is_python = isinstance(value, types.FunctionType)  # whose __module__ may be borrowed
    module = str(value.__globals__.get("__name__") if is_python else getattr(value, "__module__", None))
    if callable(value) and module.partition(".")[0] in _LIBRARIES and hasattr(value, "__qualname__"):
        return f"{module}.{value.__qualname__}"
    return None


class Analysis:
    def __init__(self, function: Any) -> None:
        self.steps: list[Step] = []
        self.state_size = 0
        self.has_arrays = False
        self.result: DType | None = None
        self._active: list[Any] = []
        if hasattr(function, "py_func"):
            place, function = self._add(Step(0, Route.ATTRIBUTE, "py_func")), function.py_func
        else:
            place = 0
        if name := _constant_name(function):
            self.tree: Any = Constant(name, function)  # The extension files it under its address, which this keeps.
        elif isinstance(function, types.FunctionType):
            self.tree = self._helper(function, place)
            self._read_result(function, place)
        else:
            raise ArgumentTypeError(f"a {type(function).__name__} cannot be compiled; pass a function or a lambda")

    def _add(self, step: Step) -> int:
        self.steps.append(step)
        return len(self.steps)

    def _reserve(self, size: int) -> int:
        offset, self.state_size = self.state_size, self.state_size + size + -size % 8
        return offset

    def _visit(self, value: Any, step: Step, uses: Uses, label: str) -> Any:
        if (scalar := _native.scalar_type(value)) is not None:
            self._add(step._replace(expect=Expect.SCALAR, type=intern(scalar)))
            return Scalar(self._reserve(dtype_of(scalar).itemsize), dtype_of(scalar))
        if (array := _native.read_array(value)) is not None:
            rank, self.has_arrays = len(array.shape), True
            self._add(step._replace(expect=Expect.ARRAY, type=intern(array.type), rank=rank, readonly=array.readonly))
            return Buffer(self._reserve(8 + 16 * rank), dtype_of(array.type), rank, array.readonly)
        if isinstance(value, tuple):
            return self._group(value, self._add(step), label)
        if "" not in uses:
            place, missing = self._add(step), [name for name in uses if not hasattr(value, name)]
            if missing:
                raise ArgumentTypeError(f"the operator uses {label}.{missing[0]}, which does not exist")
            steps = {name: Step(place, Route.ATTRIBUTE, name) for name in uses}
            return Namespace({n: self._visit(getattr(value, n), steps[n], uses[n], f"{label}.{n}") for n in uses})
        if hasattr(value, "py_func"):  # Numba has wrapped it
            return self._visit(value.py_func, Step(self._add(step), Route.ATTRIBUTE, "py_func"), uses, label)
        if name := _constant_name(value):
            self._add(step._replace(expect=Expect.SAME, same=value))
            return Constant(name, value)
        if isinstance(value, types.FunctionType):
            return self._helper(value, self._add(step))
        raise ArgumentTypeError(
            f"the operator uses {label}, a {type(value).__name__}; "
            "it can use numbers, arrays, tuples, structs, functions, and attributes that are any of those"
        )

    def _group(self, value: tuple[Any, ...], place: int, label: str) -> Group:
        self._add(Step(place, Route.ATTRIBUTE, "__class__", Expect.SAME, type(value)))
        self._add(Step(place, Route.LENGTH, None, Expect.SAME, len(value)))
        items = [self._visit(x, Step(place, Route.ITEM, i), {"": None}, f"{label}[{i}]") for i, x in enumerate(value)]
        return Group(tuple(items), getattr(value, "_fields", ()))

    def _global(self, function: types.FunctionType, name: str) -> Any:
        for scope in (function.__globals__, cast(Any, function).__builtins__):
            if name in scope:
                return scope[name]
        raise ArgumentTypeError(f"{function.__name__} uses the name {name}, which is not defined")

    def _helper(self, function: types.FunctionType, place: int) -> Helper:
        if function in self._active:
            raise ArgumentTypeError(f"{function.__name__} calls itself, which an operator cannot do")
        if function.__code__.co_kwonlyargcount:
            raise ArgumentTypeError(f"{function.__name__} has keyword-only parameters, which Numba cannot compile")
        self._active.append(function)
        code = function.__code__
        self._add(Step(place, Route.ATTRIBUTE, "__code__", Expect.SAME, code))
        global_uses: Uses = {}
        cell_uses: Uses = {}
        _find_uses(code, set(code.co_freevars), global_uses, cell_uses)
        helper = Helper(code, {}, {}, ())
        for name, uses in global_uses.items():
            helper.globals[name] = self._visit(
                self._global(function, name), Step(place, Route.GLOBAL, name), uses, name
            )
        for name, uses in cell_uses.items():
            index = code.co_freevars.index(name)
            value = (function.__closure__ or ())[index].cell_contents
            helper.cells[name] = self._visit(value, Step(place, Route.CELL, index), uses, name)
        defaults = self._visit(
            function.__defaults__, Step(place, Route.ATTRIBUTE, "__defaults__"), {"": None}, "the defaults"
        )
        self._active.pop()
        return helper._replace(defaults=defaults.items if isinstance(defaults, Group) else ())

    def _read_result(self, function: types.FunctionType, place: int) -> None:
        """A return annotation that names a dtype declares the operator's type."""
        annotations = self._add(Step(place, Route.ATTRIBUTE, "__annotations__"))
        self._add(Step(annotations, Route.LENGTH, None, Expect.SAME, len(function.__annotations__)))
        if "return" not in function.__annotations__:
            return
        value = function.__annotations__["return"]
        self._add(Step(annotations, Route.ITEM, "return", Expect.SAME, value))
        if isinstance(value, str) and all(part.isidentifier() for part in value.split(".")) and value != "None":
            first, *rest = value.split(".")
            value, step = self._global(function, first), Step(place, Route.GLOBAL, first)
            for name in rest:
                value, step = getattr(value, name), Step(self._add(step), Route.ATTRIBUTE, name)
            self._add(step._replace(expect=Expect.SAME, same=value))
        self.result = declared_dtype(value)


def declared_dtype(annotation: Any) -> DType | None:
    """The dtype that an annotation names. Python's own `int` and `float` name none."""
    is_scalar_class = isinstance(annotation, type) and issubclass(annotation, np.generic)
    return np.dtype(annotation) if is_scalar_class or isinstance(annotation, (np.dtype, StructType)) else None


def parameter_dtype(function: Any) -> DType | None:
    """The dtype that the annotation of a function's first parameter names."""
    function = getattr(function, "py_func", function)
    if not isinstance(function, types.FunctionType) or not function.__code__.co_argcount:
        return None
    return declared_dtype(inspect.get_annotations(function, eval_str=True).get(function.__code__.co_varnames[0]))


def fingerprint(node: Any) -> str:
    """All of a tree that affects its compiled form, and nothing that varies between processes."""
    if isinstance(node, types.CodeType):
        counts = (node.co_argcount, node.co_posonlyargcount, node.co_kwonlyargcount, node.co_flags)
        names = (node.co_names, node.co_varnames, node.co_freevars, node.co_cellvars)
        return fingerprint((node.co_code.hex(), node.co_exceptiontable.hex(), node.co_consts, counts, names))
    if isinstance(node, Constant):
        return node.name
    if isinstance(node, np.dtype):
        return repr(np.lib.format.dtype_to_descr(node))
    if isinstance(node, (dict, frozenset)):
        return fingerprint(tuple(node.items() if isinstance(node, dict) else sorted(map(fingerprint, node))))
    if isinstance(node, tuple):
        return f"{type(node).__name__}({', '.join(map(fingerprint, node))})"
    return repr(node)
