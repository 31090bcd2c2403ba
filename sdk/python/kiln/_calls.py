"""Algorithms and plans: how a plugin's parameter table becomes keywords. The extension makes the calls."""

import functools
import inspect
import keyword
import operator
import weakref
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, TypeVar, cast

from . import _native
from ._errors import ArgumentTypeError, Error
from ._operators import ByValue
from ._settling import Declared, Inferred, Role, settle
from ._types import DType, dtype_of, type_of


class Row(NamedTuple):
    """A `Parameter` of the extension."""

    name: str
    keyword: str
    role: int
    required: bool
    converted: bool
    preset: Any
    single: bool
    extent: list[int]
    in_place: int


def _architectures(capability: Any) -> list[int]:
    """0 stands for the GPU that the arrays are on."""
    if isinstance(capability, list) and capability:
        return [arch for one in capability for arch in _architectures(one)]
    digits = "".join(map(str, capability)) if isinstance(capability, tuple) else str(capability).replace(".", "")
    if capability is not None and not digits.isdecimal():
        raise ArgumentTypeError(f"compute_capability is like 90, (9, 0) or '9.0', not {capability!r}")
    return [0 if capability is None else int(digits)]


def _default(row: Declared, argument: Any) -> Any:
    """What a plan keeps of an argument, for launches that leave it out."""
    if argument is not None and (row.role == Role.FLAG or (row.role == Role.SIZE and row.optional)):
        return operator.index(argument)
    return argument if row.role == Role.OPERATOR else None


class Algorithm(_native.Algorithm):
    """An algorithm of some plugin. Calling it runs it in one shot, and `make` returns a plan."""

    def __init__(
        self,
        name: str,
        function: Callable[..., None] | None = None,
        renamed: Mapping[str, str | None] | None = None,
        presets: Mapping[str, Any] | None = None,
    ) -> None:
        """`function` lends its name and keywords. `renamed` maps them to the table's, or to None to ignore one."""
        super().__init__(name)
        self._function, self._renamed, self._presets = function, renamed or {}, presets or {}
        self._plans: weakref.WeakValueDictionary[Any, Plan] = weakref.WeakValueDictionary()
        if function is not None:
            functools.update_wrapper(self, function)

    @functools.cached_property
    def _table(self) -> list[Declared]:
        return [Declared(*row) for row in _native.parameters(self.name)]

    @functools.cached_property
    def _keywords(self) -> dict[str, str | None]:
        if self._function is None:
            return {row.name + "_" * keyword.iskeyword(row.name): row.name for row in self._table}
        names = [name for name in inspect.signature(self._function).parameters if name != "stream"]
        return {name: self._renamed.get(name, name) for name in names}

    def _load(self) -> None:
        index = {row.name: i for i, row in enumerate(self._table)}
        labels = {name: label for label, name in self._keywords.items()}
        signature = inspect.signature(self._function).parameters if self._function else {}
        rows = []
        for row in self._table:
            label = labels.get(row.name, row.name)
            demanded = label in signature and signature[label].default is inspect.Parameter.empty
            required = demanded or not (row.optional or row.role == Role.FLAG)
            extent = [index[size] for size in row.extent.split("*") if size in index]
            single = row.extent == "1" or row.role == Role.VALUE
            preset, in_place = self._presets.get(row.name), index.get(row.in_place, -1)
            rows.append(Row(row.name, label, row.role, required, bool(row.type), preset, single, extent, in_place))
        slots = {"stream": _native.STREAM, "temp_storage": _native.SCRATCH} | ({} if self._function else index)
        slots |= {label: _native.IGNORED if name is None else index[name] for label, name in self._keywords.items()}
        self._define(getattr(self, "__name__", self.name), rows, slots)

    def _settle(self, arguments: list[Any]) -> list[Any]:
        return settle(self._table, arguments, self._infer)

    def _infer(self, stand_ins: list[Any]) -> Inferred:
        try:
            return _native.infer_types(self.name, stand_ins)
        except Error as error:
            error.args = (self._reworded(str(error)),)
            raise

    def make(self, *arguments: Any, compute_capability: Any = None, **keywords: Any) -> "Plan":
        """Builds a plan for the types of these arguments, which are those of a call. Counts may be left out.

        With `compute_capability`, such as 90, (9, 0) or a list of those, it builds into the cache and needs no GPU.
        """
        named = dict(zip(self._keywords, arguments, strict=False))
        if len(named) < len(arguments) or named.keys() & keywords.keys():
            raise ArgumentTypeError(f"the arguments are {', '.join(self._keywords)}, each given once")
        keywords |= named
        given = {self._keywords.get(label, label): value for label, value in keywords.items()}
        plan = Plan(self, [], False, ())
        for arch in _architectures(compute_capability):
            address = plan._build(tuple(keywords), tuple(keywords.values()), arch)
        plan._defaults = tuple(_default(row, given.get(row.name)) for row in self._table)
        identities = (value if type(value) is int else id(value) for value in plan._defaults)
        return self._plans.setdefault((address, *plan._types, *identities), plan)

    def __reduce__(self) -> str | tuple[Any, ...]:
        return self._function.__name__ if self._function else (algorithm, (self.name,))

    def __repr__(self) -> str:
        return f"<kiln algorithm {getattr(self, '__name__', self.name)}>"


class Plan(_native.Plan):
    """A built algorithm, for any number of calls and threads. It holds no array.

    It takes the algorithm's keywords and `temp_storage`: an array of scratch, or None to return the number of bytes
    that the call needs. With no `temp_storage`, scratch comes from Kiln's pool. Operators, flags and optional sizes
    that are left out are those that the plan was made with.
    """

    def __init__(
        self, algorithm: Algorithm, dtypes: Sequence[DType | None], host: bool, defaults: tuple[Any, ...]
    ) -> None:
        super().__init__(algorithm, [None if dtype is None else type_of(dtype) for dtype in dtypes], host)
        self._algorithm, self._defaults = algorithm, defaults

    def __reduce__(self) -> tuple[Any, ...]:
        dtypes = [None if native is None else dtype_of(native) for native in self._types]
        return Plan, (self._algorithm, dtypes, self._host, ByValue(self._defaults))


@functools.cache
def algorithm(name: str) -> Algorithm:
    """Any plugin's algorithm. Its keywords are its parameters' names, with `in_` for `in`, and `stream`."""
    found = Algorithm(name)
    found._load()
    return found


_Signature = TypeVar("_Signature", bound=Callable[..., None])


def runs(
    name: str, presets: Mapping[str, Any] | None = None, /, **renamed: str | None
) -> Callable[[_Signature], _Signature]:
    """Makes a function's signature and docstring those of the algorithm `name`."""

    def decorate(function: _Signature) -> _Signature:
        return cast(_Signature, Algorithm(name, function, renamed, presets))

    return decorate


def maker(function: Callable[..., None]) -> Callable[..., Plan]:
    return cast(Algorithm, function).make
