"""What a small call costs the host, beside the launch of an empty kernel from C."""

import ctypes
import statistics
import time
from collections.abc import Callable
from typing import Any

import cuda.compute as peer
import cupy
import numpy as np
import torch

import kiln

BATCH, BATCHES, ITEMS = 200, 40, 1000

# Kiln's host target compiles this loop, which saves the benchmark a build of its own.
C_LOOP = """void loop(const State& s, long long& error) {
  using W = long long;
  const W* a = s.arguments;
  const auto function = (int (*)(W, W, W, W, W, W, W, W, W, W, W))s.function;
  for (int i = s.count; i--;) error |= function(a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8], a[9], a[10]);
}"""
LoopState = kiln.gpu_struct({"function": np.int64, "arguments": (np.int64, 11), "count": np.int32})


def microseconds(batch: Callable[[], object]) -> float:
    """Each batch fits in the driver's queue, so the GPU's own time does not count."""
    times = []
    for _ in range(BATCHES):
        cupy.cuda.Device().synchronize()
        start = time.perf_counter()
        batch()
        times.append((time.perf_counter() - start) * 1e6 / BATCH)
    return statistics.median(times)


def per_call(function: Any, *arguments: Any, **keywords: Any) -> float:
    """Spells the call out, as a user would, since `**keywords` costs differently."""
    names = {f"_{i}": argument for i, argument in enumerate(arguments)}
    spelled = ", ".join([*names, *(f"{name}={name}" for name in keywords)])
    scope = {"function": function, **names, **keywords}
    exec(f"def batch():\n for _ in range({BATCH}): function({spelled})", scope)
    return microseconds(scope["batch"])


def from_c(function: Any, *arguments: int) -> float:
    state = LoopState(ctypes.cast(function, ctypes.c_void_p).value, [*arguments, *[0] * 11][:11], BATCH)
    op, error = kiln.RawOp(source=C_LOOP, name="loop", state=state), np.zeros(1, np.int64)
    cost = microseconds(lambda: kiln.for_each(d_in=error, op=op))
    if error[0]:
        raise RuntimeError(f"{function.__name__} failed with {error[0]}")
    return cost


def empty_launch() -> float:
    kernel = cupy.RawKernel('extern "C" __global__ void empty() {}', "empty").kernel
    return from_c(ctypes.CDLL("libcuda.so.1").cuLaunchKernel, kernel.ptr, 1, 1, 1, 32, 1, 1)


def same_plan_from_c(items: Any, out: Any) -> float:
    api, word = ctypes.CDLL("libkiln.so.0"), ctypes.c_int64
    runtime, int32, plus, plan, zero = (word() for _ in range(5))
    api.kiln_runtime_open(None, word(0), ctypes.byref(runtime))
    api.kiln_type_named(b"int32", ctypes.byref(int32))
    api.kiln_operator_builtin(0, None, ctypes.byref(plus))
    # Each row is a kiln_arg: in, out, n, op and init.
    rows = [[1, int32.value, array.data.ptr, 0] for array in (items, out)]
    args = np.array([*rows, [3, 0, 0, ITEMS], [5, plus.value, 0, 0], [2, int32.value, ctypes.addressof(zero), 0]])
    first_gpu = (word(0), word(0))  # a kiln_target, as x86-64 and AArch64 pass it
    api.kiln_build(runtime, *first_gpu, b"reduce", word(args.ctypes.data), word(len(args)), ctypes.byref(plan))
    return from_c(api.kiln_plan_launch, plan.value, args.ctypes.data, len(args))


def both_ways(library: Any, scratch: Any, **operands: Any) -> list[float]:
    operands = {"op": library.OpKind.PLUS, "h_init": np.zeros(1, np.int32)} | operands
    plan = library.make_reduce_into(**operands)
    prebuilt = per_call(plan, temp_storage=scratch, num_items=ITEMS, **operands)
    return [prebuilt, per_call(library.reduce_into, num_items=ITEMS, **operands)]


def main() -> None:
    items, out, scratch = cupy.ones(ITEMS, "i4"), cupy.zeros(1, "i4"), cupy.empty(1 << 20, "u1")
    tensors = [torch.as_tensor(array, device="cuda") for array in (items, out, scratch)]
    scale = 3
    cases: dict[str, Callable[[Any], list[float]]] = {
        "CuPy arrays": lambda lib: both_ways(lib, scratch, d_in=items, d_out=out),
        "PyTorch tensors": lambda lib: both_ways(lib, tensors[2], d_in=tensors[0], d_out=tensors[1]),
        "CountingIterator": lambda lib: both_ways(lib, scratch, d_in=lib.CountingIterator(np.int32(0)), d_out=out),
        "ReverseIterator": lambda lib: both_ways(lib, scratch, d_in=lib.ReverseIterator(items), d_out=out),
    }
    print(
        f"Sum of {ITEMS} int32, us per call   Kiln prebuilt, one-shot   cuda.compute prebuilt, one-shot   empty kernel"
    )
    for name, case in cases.items():
        print(f"{name:24}", *(f"{t:12.2f}" for t in [*case(kiln), *case(peer), empty_launch()]))
    mapped = kiln.TransformIterator(items, lambda x: np.int32(x * scale))
    closures = both_ways(kiln, scratch, d_in=mapped, d_out=out, op=lambda a, b: a + b)
    print(f"{'Two Python functions':24}", *(f"{t:12.2f}" for t in closures))
    print(f"The same plan from C {same_plan_from_c(items, out):.2f}")
    print(f"cupy.sum {per_call(cupy.sum, items):.2f}, torch.sum {per_call(torch.sum, tensors[0]):.2f}")
