"""A plugin's parameter table, and the keywords, signature and docstring that follow from it."""

import enum
import inspect
import keyword
import re
from collections.abc import Collection, Mapping
from typing import Any, NamedTuple, cast

from . import _native

Role = cast(Any, enum.IntEnum)("Role", [name.upper() for name in _native.ROLES], start=0)

_KINDS = {
    Role.INPUT: "array or iterator",
    Role.OUTPUT: "array or iterator, written",
    Role.UPDATE: "array or iterator, read and written",
    Role.POINTER: "contiguous array, written",
    Role.VALUE: "value or one-item array",
    Role.OPERATOR: "operator",
    Role.SIZE: "int",
    Role.FLAG: "int",
}
_DEMANDS = {
    "integers": "Its dtype must be an integer type.",
    "sorted": "Its items must be sorted.",
    "distinct": "Its items must be distinct.",
    "numeric": "It must be the built-in less or greater.",
}


class Declared(NamedTuple):
    """A row of the plugin's table."""

    name: str
    role: int
    traits: tuple[str, ...]
    type: str
    extent: str
    has_one_item: bool
    can_be_inferred: bool
    in_place: str
    description: str

    @property
    def optional(self) -> bool:
        return "optional" in self.traits


class Spelling(NamedTuple):
    """How one Python function presents an algorithm."""

    function: str
    keywords: Mapping[str, str | None]  # the parameter of each, or None if it is ignored, in the order of `make`
    presets: Mapping[str, Any] = {}  # the argument of a parameter that is left out or has no keyword
    required: Collection[str] = ()  # parameters that the plugin can do without, and this function cannot


def _paragraph(text: str, indent: str = "") -> str:
    import textwrap

    return textwrap.fill(text, 100, initial_indent=indent, subsequent_indent=indent, break_on_hyphens=False)


class Interface:
    """An algorithm's table under one spelling. Unless `opens` is set, reading it leaves the runtime unopened."""

    def __init__(self, name: str, spelling: Spelling | None, opens: bool) -> None:
        self._description, rows = _native.table(name, opens)
        self.table = [Declared(*row) for row in rows]
        self._rows = {row.name: row for row in self.table}
        spelling = spelling or Spelling(name, {own + "_" * keyword.iskeyword(own): own for own in self._rows})
        # A plugin that replaces one of Kiln's own may have been written before a later parameter was added.
        offered = {label: own for label, own in spelling.keywords.items() if own is None or own in self._rows}
        self.spelling = spelling._replace(keywords=offered)
        self._labels = {own: label for label, own in self.spelling.keywords.items()}

    def keyword(self, name: str) -> str:
        return self._labels.get(name, name)

    def is_required(self, row: Declared) -> bool:
        """Whether core needs an argument for it, which may be a preset or an inferred size."""
        return row.name in self.spelling.required or not (row.optional or row.role == Role.FLAG)

    def _has_default(self, name: str | None) -> bool:
        if name is None or name in self.spelling.presets:
            return True
        return not self.is_required(self._rows[name]) or self._rows[name].can_be_inferred

    def signature(self) -> inspect.Signature:
        only, empty = inspect.Parameter.KEYWORD_ONLY, inspect.Parameter.empty
        keywords = {**self.spelling.keywords, "stream": None}
        parameters = [
            inspect.Parameter(label, only, default=None if self._has_default(name) else empty)
            for label, name in keywords.items()
        ]
        return inspect.Signature(parameters, return_annotation=None)

    def maker_signature(self) -> inspect.Signature:
        """Once one parameter has a default, Python demands one of all that follow. A plan needs no sizes."""
        parameters: list[inspect.Parameter] = []
        default: Any = inspect.Parameter.empty
        for label, name in self.spelling.keywords.items():
            if name is None or self._has_default(name) or self._rows[name].role == Role.SIZE:
                default = None
            parameters.append(inspect.Parameter(label, inspect.Parameter.POSITIONAL_OR_KEYWORD, default=default))
        parameters.append(inspect.Parameter("compute_capability", inspect.Parameter.KEYWORD_ONLY, default=None))
        return inspect.Signature(parameters, return_annotation="Plan")

    def _renamed(self, text: str) -> str:
        """Puts keywords in place of the parameters' names between backticks, as in `out[i]` or `rows*columns`."""
        return re.sub("`[^`]*`", lambda code: re.sub(r"\w+", lambda word: self.keyword(word[0]), code[0]), text)

    def _entry(self, label: str, name: str | None) -> str:
        if name is None:
            return f"{label} : optional\n    It is accepted, and has no effect."
        row = self._rows[name]
        kind = _KINDS[row.role] + ", one-item array or DeviceCount" * ("on_device" in row.traits)
        notes = [row.description, *(_DEMANDS[trait] for trait in row.traits if trait in _DEMANDS)]
        if row.extent and not row.has_one_item:
            kind += self._renamed(f", {'up to ' * ('at_most' in row.traits)}`{row.extent}` items")
        if row.in_place in self._labels and f"may be `{row.in_place}`" not in row.description:
            notes.append(f"It may be `{row.in_place}`.")
        if name in self.spelling.presets:
            notes.append(f"The default is {_shown(self.spelling.presets[name])}.")
        elif self.is_required(row) and row.can_be_inferred:
            notes.append("The default follows from the length of the arrays that it counts.")
        text = _paragraph(self._renamed(" ".join(filter(None, notes))), "    ")
        return f"{label} : {kind}{', optional' * self._has_default(name)}\n{text}".rstrip()

    def _fixed(self) -> list[str]:
        """What a reader of the plugin's description must know of the parameters that have no keyword here."""
        return [
            f"`{row.name}` is {_shown(self.spelling.presets.get(row.name, 0))}"
            if row.name in self.spelling.presets or row.role == Role.FLAG
            else f"`{row.name}` is left out"
            for row in self.table
            if row.name not in self._labels
        ]

    def docstring(self) -> str:
        paragraphs = self._renamed(self._description).split("\n\n") if self._description else []
        if fixed := self._fixed():
            paragraphs.append(f"In this function, {' and '.join(fixed)}.")
        entries = [self._entry(label, name) for label, name in self.spelling.keywords.items()]
        stream = "stream : CUDA stream, optional\n    The default is the current stream of the arrays' library."
        return "\n\n".join([*map(_paragraph, paragraphs), "\n".join(["Parameters", "-" * 10, *entries, stream])])


def _shown(value: object) -> str:
    return f"{type(value).__name__}.{value.name}" if isinstance(value, enum.Enum) else repr(value)
