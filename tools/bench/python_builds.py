"""Build and start-up times. Each is measured in a new process, which runs this file, once CUDA has started."""

import concurrent.futures
import importlib
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from typing import Any

import cupy
import numpy as np

# Each algorithm's operator, in C++ and in Python, with a number to make it new.
FOLD = ("*r = (*a + *b) ^ {}", "lambda a, b: (a + b) ^ {}")
OPERATORS = {
    "reduce_into": FOLD,
    "inclusive_scan": FOLD,
    "segmented_reduce": FOLD,
    "merge_sort": ("*(bool*)r = (*a ^ {0}) < (*b ^ {0})", "lambda a, b: (a ^ {0}) < (b ^ {0})"),
    "unique_by_key": ("*(bool*)r = (*a | {0}) == (*b | {0})", "lambda a, b: (a | {0}) == (b | {0})"),
    "binary_transform": FOLD,
}


def operands(algorithm: str, n: int) -> dict[str, Any]:
    def array(length: int = n) -> Any:
        return cupy.empty(length, "u4")

    zero = np.zeros(1, "u4")
    makers: dict[str, Callable[[], dict[str, Any]]] = {
        "reduce_into": lambda: {"d_in": array(), "d_out": array(1), "h_init": zero},
        "inclusive_scan": lambda: {"d_in": array(), "d_out": array()},
        "segmented_reduce": lambda: (
            operands("reduce_into", n) | {f"{e}_offsets_in": cupy.zeros(1, "i8") for e in ("start", "end")}
        ),
        "merge_sort": lambda: {"d_in_keys": array(), "d_out_keys": array()},
        "unique_by_key": lambda: (
            operands("merge_sort", n) | {"d_in_items": array(), "d_out_items": array(), "d_out_num_selected": array(1)}
        ),
        "binary_transform": lambda: {"d_in1": array(), "d_in2": array(), "d_out": array()},
    }
    return makers[algorithm]()


def compiled(library: Any, body: str) -> Any:
    """The same LTO-IR for both libraries, made outside the timings."""
    from cuda.core import Program, ProgramOptions

    casts = "auto *a = (unsigned*)x, *b = (unsigned*)y, *r = (unsigned*)z;"
    source = f'extern "C" __device__ void op(void* x, void* y, void* z) {{ {casts} {body}; }}'
    arch = f"sm_{cupy.cuda.Device().compute_capability}"
    options = ProgramOptions(arch=arch, link_time_optimization=True, relocatable_device_code=True)
    raw = library.RawOp if library.__name__ == "kiln" else library.op.RawOp
    return raw(ltoir=bytes(Program(source, "c++", options).compile("ltoir").code), name="op")


def milliseconds(function: Callable[..., object], **keywords: Any) -> float:
    start = time.perf_counter()
    function(**keywords)
    return (time.perf_counter() - start) * 1e3


def builds(name: str) -> dict[str, list[float]]:
    """For each algorithm: the first operator, a second one, and for Kiln a Python function."""
    library = importlib.import_module(name)
    times: dict[str, list[float]] = {}
    if name == "kiln":
        library.TransformIterator(np.zeros(1), abs)  # Numba's import is paid once, and not counted here.
    for algorithm, (cpp, python) in OPERATORS.items():
        ops = [compiled(library, cpp.format(i)) for i in (1, 2)]
        ops += [eval(python.format(len(times)))] if name == "kiln" else []
        make = getattr(library, f"make_{algorithm}")
        times[algorithm] = [milliseconds(make, op=op, **operands(algorithm, 1)) for op in ops]
    return times


def threads(name: str) -> list[float]:
    """Eight new operators for a known shape: one at a time, and at once."""
    library, given = importlib.import_module(name), operands("inclusive_scan", 1)
    ops = [compiled(library, FOLD[0].format(i)) for i in range(100, 117)]

    def build(workers: int, some: list[Any]) -> None:
        with concurrent.futures.ThreadPoolExecutor(workers) as pool:
            list(pool.map(lambda op: library.make_inclusive_scan(op=op, **given), some))

    build(1, [ops.pop()])  # loads the compilers
    return [milliseconds(build, workers=1, some=ops[:8]), milliseconds(build, workers=8, some=ops[8:])]


def first_result(name: str, function: bool) -> list[float]:
    """From the import to a result on the host, and the part of that which makes the plan."""
    given = operands("reduce_into", 1000)
    start = time.perf_counter()
    library = importlib.import_module(name)
    op = (lambda a, b: a + b) if function else library.OpKind.PLUS
    plan = milliseconds(library.make_reduce_into, op=op, **given)
    library.reduce_into(op=op, num_items=1000, **given)
    given["d_out"].get()
    return [(time.perf_counter() - start) * 1e3, plan]


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:

        def child(*arguments: object) -> Any:
            environment = os.environ | {"KILN_CACHE_DIR": folder, "CUDA_CACHE_DISABLE": "1"}
            return json.loads(
                subprocess.check_output([sys.executable, __file__, json.dumps(arguments)], env=environment)
            )

        ours, theirs = child("builds", "kiln"), child("builds", "cuda.compute")
        print("Making a plan, ms   Kiln: new shape, new LTO-IR, new Python function   cuda.compute: first, second")
        for algorithm in OPERATORS:
            print(f"{algorithm:24}", *(f"{t:8.0f}" for t in ours[algorithm] + theirs[algorithm]))
        gains = [statistics.geometric_mean(theirs[a][min(i, 1)] / ours[a][i] for a in OPERATORS) for i in range(3)]
        print(f"{'mean speed-up':24}", *(f"{gain:8.1f}" for gain in gains))
        print("Eight plans in turn {:.0f} ms, on eight threads {:.0f} ms".format(*child("threads", "kiln")))
        for name, function in (("kiln", False), ("kiln", True), ("cuda.compute", False)):
            if name == "kiln":  # The other has no cache on disk, and has run once above.
                child("first_result", name, function)
            total, plan = child("first_result", name, function)
            kind = "a lambda" if function else "OpKind"
            print(f"Second process, {name} with {kind}: first result after {total:.1f} ms, the plan taking {plan:.1f}")


if __name__ == "__main__":
    task, *parameters = json.loads(sys.argv[1])
    cupy.zeros(1).get()
    print(json.dumps(globals()[task](*parameters)))
