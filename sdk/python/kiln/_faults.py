"""How translated code says where a fault happened.

A translation holds only the number of a function and a line counted from its start. Names, files and real lines are
filled in each time that it is used, so they cannot be stale, and moving a function does not translate it again.
"""

import os
import re
import types
from collections.abc import Sequence

_PLACEHOLDER = re.compile(r"@(\d+):(-?\d+)@")


def string_literal(text: str) -> str:
    """A C++ literal of the text in UTF-8. Escapes keep it from ending early or looking like a placeholder."""
    data = text.replace("\0", "\\0").encode(errors="backslashreplace")
    return '"' + "".join(chr(b) if 32 <= b < 127 and chr(b) not in '"\\?@#' else f"\\{b:03o}" for b in data) + '"'


def location(file: str, line: int, function: str) -> str:
    """The last three arguments of `kiln::jit::fault`."""
    return f"{string_literal(os.path.basename(file))}, {line}, {string_literal(function)}"


def placeholder(place: int, relative_line: int) -> str:
    return f"@{place}:{relative_line}@"


def fill_in(source: str, functions: Sequence[types.CodeType]) -> str:
    """Replaces each placeholder with its location."""

    def locate(match: re.Match[str]) -> str:
        code = functions[int(match[1])]
        return location(code.co_filename, code.co_firstlineno + int(match[2]), code.co_name)

    return _PLACEHOLDER.sub(locate, source)
