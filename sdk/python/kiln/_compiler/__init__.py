"""Compiles a Python function to C++ that both targets take like any other operator source.

Numba types and lowers the function. Its LLVM IR is then written out as C++, so one compiler and one cache entry serve
the host and every GPU, and a process that finds the entry needs neither Numba nor LLVM.
"""

from typing import Any

from .._errors import CompileError
from .._functions import Signature
from .._types import DType
from .cpp import translate
from .lowering import lower


def to_cpp(tree: Any, signature: Signature, has_state: bool) -> tuple[str, DType | None]:
    """The source of a function `python` that takes pointers, and the dtype of its result."""
    try:
        function, result = lower(tree, signature)
        body = translate(function)
    except Exception as error:
        code = getattr(tree, "code", None)
        name = f"{code.co_name} ({code.co_filename}:{code.co_firstlineno})" if code else tree.name
        types = ", ".join(map(str, signature.arguments))
        raise CompileError(f"the Python operator {name} does not compile for ({types}):\n{error}") from None
    frame = [f"a{i}" for i in range(len(signature.arguments))] + (["result"] if result is not None else [])
    parameters = ", ".join(f"void* {name}" for name in (["state"] if has_state else []) + frame)
    # Padding gets a value, and so does the result if one of Numba's own checks ends the function early.
    clear = f"memset(result, 0, {result.itemsize});" if result is not None else ""
    call = f"void* frame[] = {{{', '.join(frame)}}}; {clear} run((char*){'state' if has_state else 0}, (char*)frame);"
    return f"{body}\n__forceinline__ void python({parameters}) {{ {call} }}\n", result
