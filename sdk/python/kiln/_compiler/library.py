"""Has Numba compile a call of a library function that Kiln does not write itself, such as `cmath.exp` or `array.sum`.

The call becomes one LLVM function of a frame: 16 bytes for each number or pointer in the arguments, and then in the
result. `llvm_writer` turns that into C++.
"""

import contextlib
import itertools
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from llvmlite import binding, ir
from numba.core import cgutils, errors, target_extension, types
from numba.core.compiler_lock import global_compiler_lock
from numba.np import numpy_support
from numba.np.arrayobj import populate_array

from .._nodes import marks
from .._types import fields_of
from . import llvm_writer, numba_target
from .joins import generalise
from .memory import alignment_of, by_value, is_half
from .promotion import convert
from .totals import accurate_form
from .values import (
    FLOAT32,
    INT64,
    NONE,
    Array,
    Number,
    Pointer,
    Refusal,
    Static,
    Tuple,
    Value,
    count,
    describe,
    map_parts,
    scalar,
    slot_type,
    slots,
    with_slots,
)
from .writer import Writer

LOCATION_PARAMETERS = ("const char* file", "int line", "const char* function")
_SLOT_BYTES = 16


@dataclass
class Call:
    definitions: str
    lines: list[str]  # the body of a function of LOCATION_PARAMETERS, the arguments' slots and the result's
    result: Value


def prepare(out: Writer, value: Value) -> Value:
    """An argument with only the distinctions that Numba makes."""
    value = by_value(out, value)
    if isinstance(value, Tuple):
        return Tuple(tuple(prepare(out, item) for item in value.items))
    if isinstance(value, Number):
        return Number(value.storage, value.weak, value.low, value.high, value.exact, code=value.code)
    if isinstance(value, Array):
        is_plain = not fields_of(value.dtype) and not is_half(value.dtype) and value.dtype.kind in "biufc"
        if is_plain and value.alignment == alignment_of(value.dtype):
            return value
    if not isinstance(value, Static):
        raise Refusal(f"a library function cannot take {describe(value)}")
    return value


def _numba_type(value: Value, writable: bool) -> Any:
    if isinstance(value, Tuple):
        return types.Tuple([_numba_type(item, writable) for item in value.items])
    if isinstance(value, Array):
        readonly = value.readonly or not writable
        return types.Array(numpy_support.from_dtype(value.dtype), len(value.shape), "A", readonly=readonly)
    if isinstance(value, Number):
        return numpy_support.from_dtype(value.dtype)
    raise Refusal(f"a library function cannot take {describe(value)} in a tuple")


def _value_type(kind: Any) -> Value:
    kind = types.unliteral(kind)
    if isinstance(kind, types.BaseTuple):
        return Tuple(tuple(map(_value_type, kind.types)))
    if isinstance(kind, (types.Number, types.Boolean)):
        return scalar(np.dtype(numpy_support.as_dtype(kind).name))
    if isinstance(kind, types.Array):
        dtype, axes = numpy_support.as_dtype(kind.dtype), (count(),) * kind.ndim
        return generalise(Array(dtype, not kind.mutable, alignment_of(dtype), Pointer(), axes, axes))
    if kind != types.none:
        raise Refusal(f"it gives {kind}, which an operator cannot use")
    return NONE


class _Frame:
    """Emits the IR that moves Numba's values out of the frame and into it, slot after slot."""

    def __init__(self, context: Any, builder: Any, frame: Any) -> None:
        self._context, self._builder = context, builder
        self._places = (builder.gep(frame, [ir.IntType(64)(_SLOT_BYTES * i)]) for i in itertools.count())

    def _next(self, kind: Any) -> Any:
        return self._builder.bitcast(next(self._places), self._context.get_data_type(kind).as_pointer())

    def read(self, kind: Any) -> Any:
        if isinstance(kind, types.BaseTuple):
            return self._context.make_tuple(self._builder, kind, [self.read(part) for part in kind])
        if not isinstance(kind, types.Array):
            return self._context.unpack_value(self._builder, kind, self._next(kind))
        array = self._context.make_array(kind)(self._context, self._builder)
        data, words = self.read(types.CPointer(kind.dtype)), [self.read(types.intp) for _ in range(2 * kind.ndim)]
        size = numpy_support.as_dtype(kind.dtype).itemsize
        populate_array(array, data, words[: kind.ndim], words[kind.ndim :], size, None)
        return array._getvalue()

    def write(self, kind: Any, value: Any) -> None:
        if isinstance(kind, types.BaseTuple):
            for part, item in zip(kind, cgutils.unpack_tuple(self._builder, value, len(kind)), strict=True):
                self.write(part, item)
        elif isinstance(kind, types.Array):
            array, axes = self._context.make_array(kind)(self._context, self._builder, value), kind.ndim
            self.write(types.CPointer(kind.dtype), array.data)
            for words in (array.shape, array.strides):
                self.write(types.UniTuple(types.intp, axes), words)
        elif kind != types.none:
            self._context.pack_value(self._builder, kind, value, self._next(kind))


def _caller(function: Any, arguments: tuple[Value, ...], keywords: tuple[str, ...]) -> Any:
    """A Python function that makes the call, of the arguments that are not constants. A string names a method."""
    scope = {f"a{i}": value.value for i, value in enumerate(arguments) if isinstance(value, Static)}
    names = [f"a{i}" for i in range(len(arguments))]
    prefixes = [""] * (len(names) - len(keywords)) + [f"{keyword}=" for keyword in keywords]
    passed = [prefix + name for prefix, name in zip(prefixes, names, strict=True)]
    callee = f"{passed.pop(0)}.{function}" if isinstance(function, str) else "function"
    source = f"lambda {', '.join(name for name in names if name not in scope)}: {callee}({', '.join(passed)})"
    return eval(source, scope | {"function": function, "__name__": __name__})


def _lower(caller: Any, kinds: tuple[Any, ...]) -> tuple[Any, Any]:
    """The LLVM function of the frame, with everything inlined into it, and Numba's type of the result."""
    dispatcher = numba_target.jit()(caller)
    dispatcher.compile(kinds)
    compiled, context = dispatcher.overloads[kinds], dispatcher.targetctx
    module = context.create_module("call")
    entry = ir.Function(module, ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t]), "run")
    entry.args[0].name = "frame"
    builder = ir.IRBuilder(entry.append_basic_block("start"))
    frame, result = _Frame(context, builder, entry.args[0]), compiled.signature.return_type
    _value_type(result)
    callee = context.declare_function(module, compiled.fndesc)
    status, value = context.call_conv.call_function(builder, callee, result, kinds, list(map(frame.read, kinds)))
    with cgutils.if_unlikely(builder, status.is_error):
        numba_target.emit_fault(builder, "RuntimeError: a library function failed")
    frame.write(result, value)
    builder.ret_void()

    linked = binding.parse_assembly(str(module))
    for library in compiled.library.with_dependencies(set()):
        for part in library.modules:
            linked.link_in(binding.parse_assembly(str(part)))
    _simplify(linked, context.codegen().machine)
    return linked.get_function("run"), result


def _simplify(module: Any, machine: Any) -> None:
    """Inlines every call and removes Numba's scaffolding. The real optimisation is left to the C++ compiler."""
    for function in module.functions:
        if not function.is_declaration:
            function.add_function_attribute("alwaysinline")
        elif function.name.startswith(numba_target.FAULT_PREFIX):
            function.add_function_attribute("noreturn")
    passes = binding.create_new_module_pass_manager()
    passes.add_always_inliner_pass()
    for _ in range(2):
        passes.add_sroa_pass()
        passes.add_sccp_pass()
        passes.add_simplify_cfg_pass()
        passes.add_aggressive_dce_pass()
    passes.add_lower_switch_pass()
    passes.run(module, binding.create_pass_builder(machine, binding.create_pipeline_tuning_options(0)))


def _sample(value: Value) -> Any:
    if isinstance(value, Tuple):
        return tuple(map(_sample, value.items))
    if isinstance(value, Array):
        return np.ones((2,) * len(value.shape), value.dtype)
    assert isinstance(value, Number)
    return value.dtype.type(1).item() if value.weak else value.dtype.type(1)


def _as_in_numpy(out: Writer, value: Value, sample: Any) -> Value:
    """Gives a result the type that the real function gave for sample arguments, where Numba's differs."""
    if isinstance(value, Tuple) and isinstance(sample, tuple) and len(sample) == len(value.items):
        return Tuple(tuple(_as_in_numpy(out, *pair) for pair in zip(value.items, sample, strict=True)))
    if not isinstance(value, Number):
        return value
    if isinstance(sample, (np.number, np.bool_)):
        return convert(out, value, FLOAT32 if sample.dtype == np.float16 else np.dtype(sample.dtype.name))
    if isinstance(sample, (int, float, complex)):
        is_unsigned = value.dtype.kind == "u" and value.dtype.itemsize == INT64.itemsize
        return replace(value, weak=True) if is_unsigned else convert(out, value, np.dtype(type(sample)), weak=True)
    return value


def _addresses(start: int = 0) -> Iterator[str]:
    return (f"frame + {_SLOT_BYTES * i}" for i in itertools.count(start))


def _arrays_in(value: Value) -> list[Array]:
    if isinstance(value, Tuple):
        return [array for item in value.items for array in _arrays_in(item)]
    return [value] if isinstance(value, Array) else []


def _as_views(value: Value, arrays: list[Array]) -> Value:
    """Nothing can allocate, so an array in a call's result is a view of one of its arguments."""
    if isinstance(value, Array):
        sources = frozenset().union(*(array.sources for array in arrays))
        return replace(value, readonly=any(array.readonly for array in arrays), sources=sources)
    return map_parts(value, lambda part: _as_views(part, arrays))


def _lower_call(caller: Any, arguments: list[Value], arrays: list[Array]) -> tuple[Any, Any, bool]:
    """As `_lower`, and whether the call writes its arrays, which shows in that it refuses read-only ones."""
    try:
        return *_lower(caller, tuple(_numba_type(value, writable=False) for value in arguments)), False
    except errors.NumbaError:
        if all(array.readonly for array in arrays):
            raise
    return *_lower(caller, tuple(_numba_type(value, writable=True) for value in arguments)), True


def compile_call(name: str, function: Any, inputs: Value, keywords: tuple[str, ...]) -> Call:
    """`inputs` is a tuple of the arguments, of which the last have keywords."""
    assert isinstance(inputs, Tuple)
    caller = _caller(function, inputs.items, keywords)
    variable = [value for value in inputs.items if not isinstance(value, Static)]
    arrays = _arrays_in(inputs)
    try:
        with global_compiler_lock, target_extension.target_override(numba_target.NAME):
            lowered, kind, writes = _lower_call(accurate_form(function, inputs.items) or caller, variable, arrays)
            definitions = f"namespace {name}_numba {{\n{llvm_writer.translate(lowered)}\n}}"
    except Exception as error:  # Numba raises errors of many classes for what it cannot compile.
        label = function if isinstance(function, str) else describe(Static(function))
        raise Refusal(f"an operator cannot call {label}{describe(inputs)}: {error}") from None

    out, given, made = Writer("t", "file, line, function", checked=True), slots(inputs), _value_type(kind)
    made = _as_views(made, arrays)
    for access in ("uses", "writes") if writes else ("uses",):
        out.add(marks(access, {source for array in arrays for source in array.sources}))
    out.add(f"alignas({_SLOT_BYTES}) char frame[{_SLOT_BYTES * (len(given) + len(slots(made)) + 1)}];")
    for slot, address in zip(given, _addresses(), strict=False):
        out.add(f"py::store<{slot_type(slot)}, 8>({address}, {slot});")
    out.add(f"{name}_numba::run(frame, file, line, function);")
    loads = zip(slots(made), _addresses(len(given)), strict=False)
    made = with_slots(made, [f"py::load<{slot_type(slot)}, 8>({address})" for slot, address in loads])
    with (
        contextlib.suppress(ArithmeticError, ValueError, TypeError, LookupError, AttributeError),
        np.errstate(all="ignore"),
    ):
        made = _as_in_numpy(out, made, caller(*map(_sample, variable)))
    result = with_slots(made, (f"r{i}" for i in itertools.count()))
    out.assign(result, made)
    return Call(definitions, out.lines, result)
