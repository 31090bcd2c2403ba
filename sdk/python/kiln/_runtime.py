"""The process's one runtime: its settings, plugins and counters."""

import os
import sys
from typing import NamedTuple

from . import _native
from ._errors import ArgumentError

# PyTorch brings some of NVIDIA's wheels, but not all that a build needs.
_COMPILER_FILES = ("lib/libnvrtc.so.13", "lib/libnvJitLink.so.13", "include/cuda_fp16.h", "include/cccl/cub")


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
    return _native.open(list((default_settings() | settings).items()))


def open_default() -> None:
    _open({})


def configure(**settings: object) -> None:
    """Overrides the environment before the first call: `cache_dir=...` stands for KILN_CACHE_DIR, and so on."""
    if not _open({f"KILN_{name.upper()}": str(value) for name, value in settings.items()}):
        raise ArgumentError("configure() must come once, before anything else that Kiln does")


def load_plugin(file: str | os.PathLike[str]) -> None:
    """Loads a plugin from outside KILN_PLUGIN_PATH."""
    _native.load_plugin(os.fspath(file))


def counters() -> Counters:
    """Counts the builds and cache hits of this process."""
    return Counters(*_native.counters())
