"""The C++ functions of one operator. Each helper is translated once for each set of argument types that it gets."""

import collections
import inspect
import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from .calls import Keywords, bind
from .captured import captured
from .flow import Body, LocatedRefusal
from .joins import coerce, detach, generalise, join_all
from .loops import Graph, graph_of
from .statements import Frame, check_reusable
from .values import Closure, Refusal, Tuple, Value, slot_type, slots, with_slots
from .writer import Unreachable, Writer

_MAX_DEPTH = 64  # calls inside each other

# A function is inlined unless all its copies together would have more lines than this. Inlining helpers that call
# helpers multiplies their size, and with it the time that a build takes.
_MAX_INLINED_LINES = 2000
_MAX_TRIVIAL_LINES = 40  # A function this short is always inlined.


@dataclass
class _Function:
    name: str
    parameters: list[str]
    lines: list[str]
    callees: list[str]
    result: Value | None  # None if it never returns
    definitions: str = ""  # C++ that must come before it


class Program:
    def __init__(self, traces_atomics: bool) -> None:
        self._traces_atomics = traces_atomics
        self._graphs: dict[Any, Graph] = {}
        self._known: dict[Any, _Function] = {}
        self._functions: dict[str, _Function] = {}  # each after those that it calls
        self._refused: dict[Any, LocatedRefusal] = {}
        self._depth = 0

    def body(self, closure: Closure, parameters: Sequence[Value], checked: bool) -> Body:
        key = closure.helper.places[closure.nested]
        if key not in self._graphs:
            self._graphs[key] = graph_of(closure.code)
        frame = Frame(self, closure, parameters, self._traces_atomics, {})
        return Body(frame, self._graphs[key], checked and closure.helper.checked)

    def parameters(self, closure: Closure, arguments: Sequence[Value], keywords: Keywords) -> list[Value]:
        """The value of each of a function's parameters in a call."""
        code, defaults = closure.code, closure.defaults
        if not closure.nested:
            defaults = tuple(captured(node, closure.state) for node in closure.helper.defaults)
        names, rest = code.co_varnames[: code.co_argcount], []
        if code.co_flags & inspect.CO_VARARGS:
            arguments, rest = arguments[: len(names)], [Tuple(tuple(arguments[len(names) :]))]
        return [*bind(code.co_name, names, defaults, arguments, keywords), *rest]

    def _add(self, key: Any, function: _Function) -> None:
        self._known[key] = self._functions[function.name] = function

    def _translate(self, inputs: Tuple, checked: bool) -> _Function:
        """`inputs` holds the closure, and then its parameters."""
        if self._depth == _MAX_DEPTH:
            raise Refusal(f"calls nest past the limit of {_MAX_DEPTH}; an operator cannot recurse")
        inputs = with_slots(inputs, (f"p{i}" for i in itertools.count()))
        closure, *parameters = inputs.items
        assert isinstance(closure, Closure)
        self._depth += 1
        try:
            body = self.body(closure, parameters, checked)
        finally:
            self._depth -= 1
        result = None
        if body.returned:
            result = with_slots(detach(join_all(body.returned)), map("r{}".format, itertools.count()))
        lines, callees = body.finish(
            lambda out, value: out.assign(result or value, coerce(out, value, result or value))
        )
        return _Function(f"f{len(self._functions)}", _declare(inputs, result), lines, callees, result)

    def _call(self, out: Writer, function: _Function, arguments: Sequence[str]) -> Value:
        result = None if function.result is None else out.declare(function.result)
        outputs = [] if result is None else [slot.code for slot in slots(result)]
        out.add(f"{function.name}({', '.join([*arguments, *outputs])});")
        out.callees.append(function.name)
        if result is None:
            raise Unreachable
        return result

    def call_closure(self, out: Writer, closure: Closure, arguments: Sequence[Value], keywords: Keywords) -> Value:
        given = Tuple((closure, *self.parameters(closure, arguments, keywords)))
        for value in given.items:
            check_reusable(value)
        inputs = generalise(given)
        assert isinstance(inputs, Tuple)
        key = inputs, out.checked
        if key in self._refused:
            raise self._refused[key]
        if key not in self._known:
            try:
                self._add(key, self._translate(inputs, out.checked))
            except LocatedRefusal as refusal:
                self._refused[key] = refusal
                raise
        passed = [slot.code for slot in slots(coerce(out, given, inputs))]
        return self._call(out, self._known[key], passed)

    def call_library(self, out: Writer, function: Any, arguments: Sequence[Value], keywords: Keywords) -> Value:
        # Most operators need none of Numba's library, whose start takes longer than all the rest.
        from . import library

        given = library.prepare(out, Tuple((*arguments, *keywords.values())))
        key = function, generalise(given), tuple(keywords)
        if key not in self._known:
            name = f"f{len(self._functions)}"
            inputs = with_slots(key[1], (f"p{i}" for i in itertools.count()))
            made = library.compile_call(name, function, inputs, tuple(keywords))
            parameters = [*library.LOCATION_PARAMETERS, *_declare(inputs, made.result)]
            self._add(key, _Function(name, parameters, made.lines, [], made.result, made.definitions))
        passed = [slot.code for slot in slots(coerce(out, given, key[1]))]
        return self._call(out, self._known[key], [out.location, *passed])

    def source(self, callees: list[str]) -> str:
        """The definitions that a function with these calls needs."""
        calls = collections.Counter(callees)
        for name, function in reversed(self._functions.items()):
            calls.update(function.callees if name in calls else ())
        sizes: dict[str, int] = {}  # how many lines a call of each function turns into
        parts = []
        for name, function in self._functions.items():
            if name not in calls:
                continue
            size = len(function.lines) + sum(sizes[callee] for callee in function.callees)
            inlines = calls[name] == 1 or size <= _MAX_TRIVIAL_LINES or size * calls[name] <= _MAX_INLINED_LINES
            sizes[name] = size if inlines else 1
            head = f"{'__forceinline__' if inlines else '__attribute__((noinline))'} void {name}"
            parts += [function.definitions, f"{head}({', '.join(function.parameters)}) {{", *function.lines, "}"]
        return "\n".join(filter(None, parts))


def _declare(inputs: Value, result: Value | None) -> list[str]:
    """A function's parameters. It returns through references."""
    outputs = [] if result is None else slots(result)
    return [f"{slot_type(slot)} {slot}" for slot in slots(inputs)] + [f"{slot_type(slot)}& {slot}" for slot in outputs]
