"""Algorithms and plans. The extension makes the calls."""

import contextlib
import functools
import operator
import weakref
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Self

from . import _native
from ._errors import ArgumentTypeError, Error
from ._operators import ByValue
from ._settling import Inferred, settle
from ._tables import Declared, Interface, Role, Spelling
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
    on_device: bool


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
    if row.role == Role.FLAG or (row.role == Role.SIZE and row.optional and "on_device" not in row.traits):
        with contextlib.suppress(TypeError):  # A plan holds no array.
            return operator.index(argument)
    return argument if row.role == Role.OPERATOR else None


class _FromTable:
    """An attribute that each instance works out from its plugin when asked. The class itself has `of_class`."""

    def __init__(self, compute: Callable[[Any], Any], of_class: Any = None) -> None:
        self._compute, self._of_class = compute, of_class

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        return self._of_class if instance is None else self._compute(instance)


class Algorithm(_native.Algorithm):
    __signature__: Any = _FromTable(lambda self: self._peek().signature())
    __doc__: Any = _FromTable(
        lambda self: self._docstring(),
        "An algorithm of some plugin. Calling it runs it in one shot, and `make` returns a plan.",
    )

    def __init__(self, name: str, spelling: Spelling | None = None) -> None:
        """With no `spelling`, its name and keywords are the plugin's own."""
        super().__init__(name)
        self._spelling = spelling
        self._plans: weakref.WeakValueDictionary[Any, Plan] = weakref.WeakValueDictionary()
        self.__name__ = self.__qualname__ = spelling.function if spelling else name
        if spelling:
            self.__module__ = "kiln._algorithms"

    @functools.cached_property
    def _interface(self) -> Interface:
        return Interface(self.name, self._spelling, opens=True)

    def _peek(self) -> Interface:
        """For help, which must not keep `configure` from being called later."""
        return Interface(self.name, self._spelling, opens=False)

    def _docstring(self) -> str:
        try:
            return self._peek().docstring()
        except Error as error:  # Tools read the docstrings of whole modules, and expect no exception.
            return f"Its plugin cannot be read: {error}"

    def _load(self) -> None:
        interface = self._interface
        rows = [
            Row(
                row.name,
                interface.keyword(row.name),
                row.role,
                required=interface.is_required(row),
                converted=bool(row.type),
                preset=interface.spelling.presets.get(row.name),
                single=row.has_one_item or row.role in (Role.VALUE, Role.SIZE),
                on_device="on_device" in row.traits,
            )
            for row in interface.table
        ]
        index = {row.name: i for i, row in enumerate(rows)}
        slots = {"stream": _native.STREAM, "temp_storage": _native.SCRATCH} | ({} if self._spelling else index)
        for label, name in interface.spelling.keywords.items():
            slots[label] = _native.IGNORED if name is None else index[name]
        self._define(self.__name__, rows, slots)

    def _settle(self, arguments: list[Any]) -> list[Any]:
        return settle(self._interface.table, arguments, self._infer)

    def _infer(self, stand_ins: list[Any]) -> Inferred:
        try:
            return _native.infer_types(self.name, stand_ins)
        except Error as error:
            error.args = (self._reworded(str(error)),)
            raise

    def _new_plan(self, keywords: dict[str, Any]) -> "Plan":
        """A plan that is yet to be built for `keywords`, which a subclass may rewrite."""
        return Plan(self, [], False, ())

    @functools.cached_property
    def make(self) -> "Maker":
        """Builds a plan for the types of its arguments, which are those of a call."""
        return Maker(self)

    def __get__(self, instance: object, owner: type | None = None) -> Self:
        """With this method, `help` and `inspect` take it for a function."""
        return self

    def __reduce__(self) -> str | tuple[Any, ...]:
        return self.__name__ if self._spelling else (algorithm, (self.name,))

    def __repr__(self) -> str:
        return f"<kiln algorithm {self.__name__}>"


_MAKER_DOCSTRING = """Builds a plan of `{}` for the types of these arguments, which are those of a call.

Counts may be left out. With `compute_capability`, such as 90, (9, 0) or a list of those, it builds
into the cache and needs no GPU."""


class Maker:
    __signature__: Any = _FromTable(lambda self: self._algorithm._peek().maker_signature())
    __doc__: Any = _FromTable(lambda self: _MAKER_DOCSTRING.format(self._algorithm.__name__), "An algorithm's `make`.")

    def __init__(self, algorithm: Algorithm) -> None:
        self._algorithm = algorithm
        self.__name__ = self.__qualname__ = f"make_{algorithm.__name__}"

    def __call__(self, /, *arguments: Any, compute_capability: Any = None, **keywords: Any) -> "Plan":
        interface = self._algorithm._interface
        names = interface.spelling.keywords
        named = dict(zip(names, arguments, strict=False))
        if len(named) < len(arguments) or named.keys() & keywords.keys():
            raise ArgumentTypeError(f"the arguments are {', '.join(names)}, each given once")
        keywords |= named
        plan = self._algorithm._new_plan(keywords)
        given = {names.get(label, label): value for label, value in keywords.items()}
        for arch in _architectures(compute_capability):
            address = plan._build(tuple(keywords), tuple(keywords.values()), arch)
        plan._defaults = tuple(_default(row, given.get(row.name)) for row in interface.table)
        identities = (value if type(value) is int else id(value) for value in plan._defaults)
        return self._algorithm._plans.setdefault((address, *plan._types, *identities), plan)

    def __get__(self, instance: object, owner: type | None = None) -> Self:
        """See `Algorithm.__get__`."""
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return getattr, (self._algorithm, "make")

    def __repr__(self) -> str:
        return f"<kiln function {self.__name__}>"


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
        return type(self), (self._algorithm, dtypes, self._host, ByValue(self._defaults))


@functools.cache
def algorithm(name: str) -> Algorithm:
    """Any plugin's algorithm. Its keywords are its parameters' names, with `in_` for `in`, and `stream`."""
    found = Algorithm(name)
    found._peek()  # An unknown name raises here.
    return found
