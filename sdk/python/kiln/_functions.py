"""Python functions as operators. Numba is imported only if the compiled form is in no cache."""

import ast
import functools
import hashlib
import importlib.util
import pathlib
import sys
import time
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from . import _native
from ._captures import Analysis, fingerprint
from ._operators import opaque_state
from ._types import DType, type_of


class Signature(NamedTuple):
    arguments: tuple[DType, ...]
    result: DType | None  # None if there is none, or if it is to be inferred
    infers: bool = False
    updates: bool = False  # what the function returns, if anything, replaces its first argument


def _digest(files: Sequence[pathlib.Path]) -> str:
    return hashlib.blake2b(b"".join(file.read_bytes() for file in files), digest_size=16).hexdigest()


@functools.cache
def _toolchain() -> str:
    """Identifies Numba without importing it. Where it is not installed, what any Numba made will do."""
    spec = importlib.util.find_spec("numba")
    if spec is None or spec.origin is None:
        return ""
    return f"numba {_digest([pathlib.Path(spec.origin).with_name('_version.py')])}"


@functools.cache
def _translator() -> str:
    return f"{_native.VERSION} {_digest(sorted(pathlib.Path(__file__).with_name('_compiler').glob('*.py')))}"


class Function(_native.Captures):
    """The code of a Python function and its helpers, apart from the values that they capture."""

    def __init__(self, function: object) -> None:
        self._analysis = Analysis(function)
        super().__init__(self._analysis.steps)
        self._compiled: dict[Signature, tuple[_native.Operator, DType | None]] = {}
        self.declared = None if self._analysis.result is None else type_of(self._analysis.result)

    def compile(self, signature: Signature) -> tuple[_native.Operator, DType | None]:
        """The operator, with a state of zeros, and its result's dtype."""
        if signature not in self._compiled:
            analysis = self._analysis
            own = signature
            if analysis.result is not None and (signature.infers or signature.result is not None):
                own = signature._replace(result=analysis.result, infers=False)
            descr, _, source = self._source(own).partition("\n")
            result = own.result if not own.infers else np.lib.format.descr_to_dtype(ast.literal_eval(descr))
            state = opaque_state(bytes(analysis.state_size), 8) if analysis.state_size else None
            declared = self.declared if result is not None else None
            native = _native.Operator("source", source, "python", declared, state, local=not analysis.has_arrays)
            self._compiled[signature] = native, result
        return self._compiled[signature]

    def _source(self, signature: Signature) -> str:
        """A line that describes the result's dtype, and then C++ for either target."""
        key = [
            ("function", fingerprint(self._analysis.tree)),
            ("signature", fingerprint(signature)),
            ("python", sys.implementation.cache_tag),
            ("translator", _translator()),
        ]
        text = _native.cache_get(_toolchain(), key)
        if text is None:
            from ._compiler import to_cpp

            start = time.perf_counter()
            source, result = to_cpp(self._analysis.tree, signature, self._analysis.state_size > 0)
            text = f"{fingerprint(result)}\n{source}"
            _native.cache_put(_toolchain(), key, text, round((time.perf_counter() - start) * 1e6))
        return text
