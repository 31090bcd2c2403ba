"""Runs Numba over a tree of captures, and reduces what it makes to one LLVM function."""

import functools
import types
from typing import Any
from unittest import mock

import llvmlite.binding as llvm
import numba
from numba.core import cgutils, codegen, compiler, compiler_machinery, config, ir, untyped_passes
from numba.core.compiler_lock import global_compiler_lock
from numba.extending import intrinsic

from .._captures import Constant, Helper, Namespace
from .._functions import Signature
from .._structs import StructType
from .._types import DType
from .values import POINTER, Values, captured_type, dtype_for, numba_type

# The C++ compiler optimises. Numba would vectorise for this machine's CPU.
_SETTINGS = {"OPT": config._OptLevel(0), "LOOP_VECTORIZE": 0, "SLP_VECTORIZE": 0, "BOUNDSCHECK": 0, "DISABLE_JIT": 0}

# LLVM's operations for signed integers, unsigned integers and floats.
_ATOMICS = {
    "add": ("add", "add", "fadd"),
    "sub": ("sub", "sub", "fsub"),
    "min": ("min", "umin", None),
    "max": ("max", "umax", None),
    "exch": ("xchg", "xchg", "xchg"),
    "and_": ("and", "and", None),
    "or_": ("or", "or", None),
    "xor": ("xor", "xor", None),
}


class _Captured:
    """Stands in a function's globals, cells and defaults for what is not to be compiled in."""

    def __init__(self, node: Any) -> None:
        self.node = node


@compiler_machinery.register_pass(mutates_CFG=False, analysis_only=False)
class _ReadState(compiler_machinery.FunctionPass):  # type: ignore[misc]
    """Replaces each use of a captured value with a read of the state, before Numba can take it for a constant."""

    _name = "kiln_read_state"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        for block in state.func_ir.blocks.values():
            namespaces: dict[str, Namespace] = {}
            statements, block.body = block.body, []
            for statement in statements:
                if (node := self._node(statement, state.args, namespaces)) is not None:
                    self._replace(statement, node, block, namespaces)
                block.append(statement)
        state.func_ir._definitions = numba.core.ir_utils.build_definitions(state.func_ir.blocks)
        state.typingctx.refresh()  # for the intrinsics just made
        return True

    @staticmethod
    def _node(statement: Any, arguments: Any, namespaces: dict[str, Namespace]) -> Any:
        value = statement.value if isinstance(statement, ir.Assign) else None
        if isinstance(value, ir.Expr) and value.op == "getattr" and value.value.name in namespaces:
            return namespaces[value.value.name].attributes[value.attr]
        if isinstance(value, ir.Arg) and isinstance(arguments[value.index], numba.types.Omitted):
            value = arguments[value.index]
        held = value.value if isinstance(value, (ir.Global, ir.FreeVar, numba.types.Omitted)) else None
        return held.node if isinstance(held, _Captured) else None

    @staticmethod
    def _replace(statement: Any, node: Any, block: Any, namespaces: dict[str, Namespace]) -> None:
        where = statement.loc
        if isinstance(node, Namespace):
            namespaces[statement.target.name] = node
            statement.value = ir.Const(None, where)
        elif isinstance(node, (Helper, Constant)):
            statement.value = ir.Global("captured", _build(node), where)
        else:
            reader = block.scope.redefine("$read_state", where)
            block.append(ir.Assign(ir.Global("read_state", _reader(node), where), reader, where))
            statement.value = ir.Expr.call(reader, (), (), where)


class _Pipeline(compiler.CompilerBase):  # type: ignore[misc]
    def define_pipelines(self) -> list[Any]:
        pipeline = compiler.DefaultPassBuilder.define_nopython_pipeline(self.state)
        pipeline.add_pass_after(_ReadState, untyped_passes.InlineClosureLikes)
        pipeline.finalize()
        return [pipeline]


def _jit(function: Any) -> Any:
    options = {"_nrt": False, "no_cpython_wrapper": True, "no_cfunc_wrapper": True, "error_model": "numpy"}
    return numba.njit(pipeline_class=_Pipeline, **options)(function)


def _reader(node: Any) -> Any:
    def read(typing: Any) -> Any:
        return captured_type(node)(), lambda context, builder, *_: Values(context, builder).captured(node)

    return intrinsic(read)


@functools.cache
def _constructor(dtype: DType) -> Any:
    def convert(typing: Any, parts: Any) -> Any:
        def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
            return Values(context, builder).convert(values[0], parts, dtype)

        return numba_type(dtype)(parts), emit

    names = ", ".join(dtype.names or ())
    return _jit(eval(f"lambda {names}: __convert(({names},))", {"__convert": intrinsic(convert), "__name__": __name__}))


@functools.cache
def _atomic(name: str) -> Any:
    def update(typing: Any, array: Any, index: Any, value: Any) -> Any:
        item = array.dtype
        operation = _ATOMICS[name][2 if isinstance(item, numba.types.Float) else 0 if item.signed else 1]
        if operation is None or item.bitwidth < 32 or not array.mutable:
            raise TypeError(f"atomic.{name} cannot update {array}")

        def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
            view = context.make_array(array)(context, builder, values[0])
            many = isinstance(index, numba.types.BaseTuple)
            given = zip(cgutils.unpack_tuple(builder, values[1]), index, strict=True) if many else [(values[1], index)]
            indices = [context.cast(builder, part, kind, numba.types.intp) for part, kind in given]
            place = cgutils.get_item_pointer(context, builder, array, view, indices, wraparound=True)
            return builder.atomic_rmw(operation, place, context.cast(builder, values[2], value, item), "monotonic")

        if array.ndim != getattr(index, "count", 1):
            raise TypeError(f"atomic.{name} needs {array.ndim} indices for {array}")
        return item(array, index, value), emit

    return intrinsic(update)


def _build(node: Helper | Constant) -> Any:
    """What Numba is to call in place of a function or type."""
    if isinstance(node, Helper):
        scope = {"__name__": __name__} | {name: _Captured(value) for name, value in node.globals.items()}
        cells = tuple(types.CellType(_Captured(node.cells.get(name))) for name in node.code.co_freevars)
        return _jit(types.FunctionType(node.code, scope, None, tuple(map(_Captured, node.defaults)), cells))
    if isinstance(node.value, StructType):
        return _constructor(node.value.dtype)
    _, is_atomic, name = node.name.partition(".atomic.")  # Kiln's, or that of Numba's CUDA targets
    return _atomic(name) if is_atomic and name in _ATOMICS else node.value


def _entry(function: Any, signature: Signature, results: list[DType | None]) -> Any:
    """A function of a frame, which holds the addresses of the arguments and then of the result."""

    def address(values: Values, frame: Any, index: int) -> Any:
        return values.builder.load(values.at(frame, 8 * index, POINTER))

    def load(typing: Any, frame: Any) -> Any:
        kind = numba.types.Tuple([numba_type(dtype) for dtype in signature.arguments])

        def emit(context: Any, builder: Any, _: Any, given: Any) -> Any:
            values = Values(context, builder)
            items = [values.load(address(values, given[0], i), dtype) for i, dtype in enumerate(signature.arguments)]
            return context.make_tuple(builder, kind, items)

        return kind(frame), emit

    def store(typing: Any, frame: Any, value: Any) -> Any:
        def emit(context: Any, builder: Any, _: Any, given: Any) -> Any:
            values = Values(context, builder)
            results.append(dtype_for(value) if signature.infers else signature.result)
            dtype, index = results[-1], len(signature.arguments)
            if signature.updates and value != numba.types.none:
                dtype, index = signature.arguments[0], 0
            if dtype is not None:
                values.store(address(values, given[0], index), dtype, values.convert(given[1], value, dtype))
            return context.get_dummy_value()

        return numba.types.none(frame, value), emit

    read, write = intrinsic(load), intrinsic(store)
    return _jit(lambda frame: write(frame, function(*read(frame))))


def _flatten(text: str, name: str) -> Any:
    module = llvm.parse_assembly(text)
    for function in module.functions:
        if not function.is_declaration:
            function.add_function_attribute("alwaysinline")
    # Numba's functions take places for their result and their exception, which end unused here.
    module.link_in(
        llvm.parse_assembly(f"""
            declare i32 @"{name}"(ptr, ptr, ptr)
            define void @run(ptr %frame) {{
            start:
              %result = alloca ptr
              %error = alloca ptr
              call i32 @"{name}"(ptr %result, ptr %error, ptr %frame)
              ret void
            }}""")
    )
    passes = llvm.create_new_module_pass_manager()
    passes.add_always_inliner_pass()
    for _ in range(2):
        passes.add_sroa_pass()
        passes.add_sccp_pass()
        passes.add_simplify_cfg_pass()
        passes.add_aggressive_dce_pass()
    passes.add_lower_switch_pass()
    machine = llvm.Target.from_default_triple().create_target_machine()
    passes.run(module, llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options(0)))
    return module.get_function("run")


def _copy_and_finalize(library: Any, finalize: Any = codegen.JITCodeLibrary._finalize_specific) -> None:
    """Has the library make its copy for linking before machine code is generated, which rewrites the IR for the CPU."""
    library._finalized = True
    library._get_module_for_linking()
    finalize(library)


def lower(tree: Helper | Constant, signature: Signature) -> tuple[Any, DType | None]:
    """An LLVM function of the frame, and the dtype of the result."""
    results: list[DType | None] = []
    with global_compiler_lock:
        numba.core.registry.cpu_target.target_context  # noqa: B018 - It is shared, so it starts with the user's settings.
        copying = mock.patch.object(codegen.JITCodeLibrary, "_finalize_specific", _copy_and_finalize)
        with copying, mock.patch.multiple(config, **_SETTINGS):
            entry = _entry(_build(tree), signature, results)
            entry.compile((numba.types.voidptr,))
        compiled = entry.overloads[(numba.types.voidptr,)]
        return _flatten(str(compiled.library._get_module_for_linking()), compiled.fndesc.llvm_func_name), results[-1]
