"""A Numba target of Kiln's own, which types and lowers functions to LLVM IR and never makes machine code.

It is added through Numba's registries of targets. Its contexts, and so the functions that it has compiled, are apart
from those of the CPU target, and it reads none of the settings that would change what is computed.
"""

import functools
import importlib
import types as python_types
from collections.abc import Callable, Iterator
from typing import Any

from llvmlite import binding, ir
from numba.core import callconv, cgutils, cpu, descriptors, dispatcher, imputils, target_extension, types, typing

NAME = "kiln"
FAULT_PREFIX = "kiln.fault."  # of the function that a failed check calls. Its message follows in hexadecimal.

_OPTIONS = {
    "nopython": True,
    "no_cpython_wrapper": True,
    "no_cfunc_wrapper": True,
    "error_model": "numpy",
    "debug": False,
    "boundscheck": False,
}

# Importing these modules registers Numba's library. The CPU target also starts a memory manager and loads extensions.
_IMPLEMENTATIONS = """
    core.optional cpython.builtins cpython.cmathimpl cpython.hashing cpython.iterators cpython.mathimpl cpython.numbers
    cpython.rangeobj cpython.slicing cpython.tupleobj cpython.unicode misc.literal np.arraymath np.arrayobj np.linalg
    np.npyimpl""".split()


def emit_fault(builder: Any, what: str) -> None:
    kind = ir.FunctionType(ir.VoidType(), [])
    builder.call(cgutils.get_or_insert_function(builder.module, kind, FAULT_PREFIX + what.encode().hex()), [])


class Library:
    """Holds the IR of one function, and the libraries of those that it calls."""

    recorded_timings = None

    def __init__(self, codegen: "_Codegen", name: str) -> None:
        self.codegen, self.name = codegen, name
        self.modules: list[Any] = []
        self._linked: list[Library] = []
        self._reload_init: set[Any] = set()

    def create_ir_module(self, name: str) -> Any:
        return self.codegen.create_module(name)

    def add_ir_module(self, module: Any) -> None:
        self.modules.append(module)

    def add_linking_library(self, library: "Library") -> None:
        self._linked.append(library)

    def enable_object_caching(self) -> None:
        """There is no object code to cache."""

    def with_dependencies(self, seen: set["Library"]) -> Iterator["Library"]:
        if self not in seen:
            seen.add(self)
            yield self
            for library in self._linked:
                yield from library.with_dependencies(seen)


class _Codegen:
    def __init__(self) -> None:
        binding.initialize_native_target()
        # LLVM's passes need a machine for its data layout, which is the same on both of Kiln's targets.
        self.machine = binding.Target.from_default_triple().create_target_machine()
        self.target_data = self.machine.target_data

    def create_library(self, name: str) -> Library:
        return Library(self, name)

    def create_module(self, name: str) -> Any:
        module = ir.Module(cgutils.normalize_ir_text(name))
        module.data_layout = str(self.target_data)
        return module


class _CallConvention(callconv.CPUCallConv):  # type: ignore[misc]
    """Reports a fault where Numba would set an exception."""

    def set_static_user_exc(self, builder: Any, exc: Any, exc_args: Any = None, *_: Any, **__: Any) -> None:
        texts = [argument for argument in exc_args or () if isinstance(argument, str)]
        emit_fault(builder, ": ".join([getattr(exc, "__name__", "Exception"), *texts[:1]]))

    set_dynamic_user_exc = set_static_user_exc


def _is_numbas(template: Any) -> bool:
    function = getattr(template, "_overload_func", None)
    return function is None or function.__globals__.get("__name__", "").startswith("numba.")


class _TypingContext(typing.Context):  # type: ignore[misc]
    """Leaves out what the user has added to Numba with `overload`, which the cache's key would not know of."""

    def insert_attributes(self, attributes: Any) -> None:
        if _is_numbas(type(attributes)):
            super().insert_attributes(attributes)

    def _insert_global(self, value: Any, kind: Any) -> None:
        if type(kind) is types.Function and not all(map(_is_numbas, kind.templates)):
            templates = list(filter(_is_numbas, kind.templates))
            if not templates:
                return
            kind = types.Function(templates)
        super()._insert_global(value, kind)

    def resolve_value_type(self, value: Any) -> Any:
        # Numba's library has helpers that are compiled for the CPU, or are plain functions under NUMBA_DISABLE_JIT.
        if isinstance(value, dispatcher.Dispatcher) and not isinstance(value, _Dispatcher):
            value = _for_this_target(value.py_func)
        elif isinstance(value, python_types.FunctionType) and self._lookup_global(value) is None:
            value = _for_this_target(value) if value.__module__.startswith("numba.") else value
        return super().resolve_value_type(value)


class _TargetContext(cpu.CPUContext):  # type: ignore[misc]
    allow_dynamic_globals = False
    enable_nrt = True  # Numba returns views only with its memory manager. A real allocation is refused later.

    def init(self) -> None:
        self.is32bit = False
        self._internal_codegen = _Codegen()

    @property
    def enable_boundscheck(self) -> bool:
        return False

    @property
    def call_conv(self) -> Any:
        return _CallConvention(self)

    def subtarget(self, **options: Any) -> Any:
        ignored = ("enable_boundscheck", "enable_debuginfo", "fastmath")
        return super().subtarget(**{name: value for name, value in options.items() if name not in ignored})

    def load_additional_registries(self) -> None:
        for name in _IMPLEMENTATIONS:
            module = importlib.import_module(f"numba.{name}")
            if isinstance(registry := getattr(module, "registry", None), imputils.Registry):
                self.install_registry(registry)

    def create_module(self, name: str) -> Any:
        return self._internal_codegen.create_module(name)

    def post_lowering(self, module: Any, library: Library) -> None:
        """The CPU target links its memory manager here, and operators have none."""

    def get_executable(self, library: Library, description: Any, environment: Any) -> Any:
        """Numba files a compiled function under whatever this returns."""
        return library


class _Descriptor(descriptors.TargetDescriptor):  # type: ignore[misc]
    options = cpu.CPUTargetOptions

    @functools.cached_property
    def typing_context(self) -> Any:
        return _TypingContext()

    @functools.cached_property
    def target_context(self) -> Any:
        return _TargetContext(self.typing_context, NAME)


class _Dispatcher(dispatcher.Dispatcher):  # type: ignore[misc]
    targetdescr = _Descriptor(NAME)

    def add_overload(self, compiled: Any) -> None:
        self.overloads[tuple(compiled.signature.args)] = compiled

    def _make_finalizer(self) -> Callable[[], None]:
        return lambda: None


class _Target(target_extension.CPU):  # type: ignore[misc]
    """It derives from the CPU so that all of Numba's library applies to it."""


def jit(**_: Any) -> Callable[[Any], Any]:
    """The decorator that Numba's library uses on this target. The library's own options only tune for the CPU."""
    return lambda function: _Dispatcher(function, targetoptions=dict(_OPTIONS))


_for_this_target = functools.cache(jit())

target_extension.target_registry[NAME] = _Target
target_extension.dispatcher_registry[_Target] = _Dispatcher
target_extension.jit_registry[_Target] = jit
