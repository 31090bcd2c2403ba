"""The process's one runtime: its settings, plugins and counters."""

import os
import sys
from typing import NamedTuple

from . import _native
from ._errors import ArgumentError

# PyTorch brings some of NVIDIA's wheels, but not all that a build needs.
_COMPILER_FILES = ("lib/libnvrtc.so.13", "lib/libnvJitLink.so.13", "include/cuda_fp16.h", "include/cccl/cub")

_PATHS = ("cache_dir", "cuda_root", "cxx")
_PATH_LISTS = ("cache_bundles", "plugin_path")


class Counters(NamedTuple):
    """What this process has done."""

    kernel_compiles: int
    operand_compiles: int
    links: int  # finished programs: GPU links and host compiles
    cache_hits: int  # finished programs that came from disk


def default_settings() -> dict[str, str]:
    """Names NVIDIA's wheels as the toolkit, if they are installed and the environment names no other."""
    roots = [] if os.environ.get("KILN_CUDA_ROOT") else [os.path.join(folder, "nvidia/cu13") for folder in sys.path]
    for root in roots:
        if all(os.path.exists(os.path.join(root, file)) for file in _COMPILER_FILES):
            return {"KILN_CUDA_ROOT": root}
    return {}


def _open(settings: dict[str, str]) -> bool:
    return _native.open([(name, os.fsencode(value)) for name, value in (default_settings() | settings).items()])


def open_default() -> None:
    _open({})


def _path(name: str, value: object) -> str:
    if not isinstance(value, str | bytes | os.PathLike):
        raise ArgumentError(f"{name} must be a path or None, not {value!r}")
    return os.fsdecode(value)


def _text(name: str, value: object) -> str:
    """A setting as its environment variable would spell it."""
    if name in _PATH_LISTS and not isinstance(value, str | bytes):
        paths = [_path(name, each) for each in (value if isinstance(value, list | tuple) else [value])]
        if any(":" in path for path in paths):
            raise ArgumentError(f"{name} cannot hold a path with a colon in it, which separates paths: {paths}")
        return ":".join(paths)
    return _path(name, value) if name in _PATHS + _PATH_LISTS else str(value)


def configure(**settings: object) -> None:
    """Overrides the environment before the first call: `cache_dir=...` stands for KILN_CACHE_DIR, and so on.

    A path may be a string or a Path, and may start with `~`. `cache_bundles` and `plugin_path` also take a list of
    paths, and a switch takes a bool. None is the same as leaving the setting out.
    """
    texts = {}
    for name, value in settings.items():
        variable = f"KILN_{name.upper()}"
        # A setting that is None is still passed on, so that a misspelt name is refused.
        unchanged = default_settings().get(variable) or os.environ.get(variable, "")
        texts[variable] = unchanged if value is None else _text(name.lower(), value)
        if "\0" in texts[variable]:
            raise ArgumentError(f"{name} holds a zero byte")
    if not _open(texts):
        raise ArgumentError("configure() must come once, before anything else that Kiln does")


def load_plugin(file: str | os.PathLike[str]) -> None:
    """Loads a plugin from outside KILN_PLUGIN_PATH."""
    _native.load_plugin(os.fspath(file))


def counters() -> Counters:
    """Counts the builds and cache hits of this process."""
    return Counters(*_native.counters())
