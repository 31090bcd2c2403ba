"""Exceptions. Each is an `Error`, and also the built-in exception that Python code would expect."""

from typing import NoReturn


class Error(Exception):
    """A failure in Kiln. `status` is the C API's name for it, such as "KILN_ERROR_OVERLAP"."""

    status = "KILN_ERROR_SYSTEM"


class ArgumentError(Error, ValueError):
    """An argument has a value that the call cannot take."""

    status = "KILN_ERROR_ARGUMENT"


class ArgumentTypeError(Error, TypeError):
    """An argument is missing, of the wrong kind, or of a dtype that does not fit."""

    status = "KILN_ERROR_TYPE"


class CompileError(Error):
    """An operator does not compile or link. The message holds the compiler's log."""

    status = "KILN_ERROR_COMPILE"


class FaultError(Error, RuntimeError):
    """An index was out of range, or an operator raised. The outputs may have been written in part."""

    status = "KILN_ERROR_FAULT"


class NotFoundError(Error, LookupError):
    """No plugin offers the algorithm."""

    status = "KILN_ERROR_NOT_FOUND"


class OutOfMemoryError(Error, MemoryError):
    """The host or the GPU has run out of memory."""

    status = "KILN_ERROR_MEMORY"


_CLASSES: dict[str, type[Error]] = {
    **{kind.status: kind for kind in Error.__subclasses__()},
    **dict.fromkeys(("KILN_ERROR_LIMIT", "KILN_ERROR_OVERLAP", "KILN_ERROR_SCRATCH"), ArgumentError),
    "KILN_ERROR_LINK": CompileError,
}


def blame(error: Exception, place: str) -> NoReturn:
    """Raises `error` again as an `Error` that names `place`. Another library's exception becomes its cause."""
    if isinstance(error, Error):
        error.args = (f"{place}: {error}",)
        raise error
    raise ArgumentTypeError(f"{place}: it cannot be read: {type(error).__name__}: {error}") from error


def from_status(status: str, message: bytes) -> Error:
    error = _CLASSES.get(status, Error)(message.decode(errors="replace"))
    error.status = status
    return error
