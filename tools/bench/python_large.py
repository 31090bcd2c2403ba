"""The GPU's time for 1 GiB of uint32."""

import statistics
from collections.abc import Callable
from functools import partial
from typing import Any

import cuda.compute as peer
import cupy
import torch
from python_builds import operands

import kiln

N = 1 << 28


def microseconds(call: Callable[[], object]) -> float:
    events = [cupy.cuda.Event() for _ in range(8)]
    for event in events:
        call()
        event.record()
    events[-1].synchronize()
    return float(statistics.median(map(cupy.cuda.get_elapsed_time, events, events[1:])) * 1e3)


def prebuilt(library: Any, algorithm: str, op: Any, given: dict[str, Any]) -> Callable[[], object]:
    plan = getattr(library, f"make_{algorithm}")(op=op, **given)
    call = partial(plan, op=op, num_items=N, **given, **({"init_value": None} if "scan" in algorithm else {}))
    if "transform" in algorithm:
        return call
    return partial(call, temp_storage=cupy.empty(call(temp_storage=None), "u1"))


def main() -> None:
    items = cupy.random.default_rng(1).integers(0, 2**31, N, "u4")
    other = items.copy()
    tensor, other_tensor = (torch.as_tensor(array.view("i4"), device="cuda") for array in (items, other))
    add = ("a + b", lambda a, b: a + b, peer.OpKind.PLUS)
    cases: dict[str, tuple[Any, ...]] = {
        "reduce_into": (add, lambda: items.sum(dtype="u4"), lambda: tensor.sum(dtype=torch.int32)),
        "inclusive_scan": (add, lambda: items.cumsum(dtype="u4"), lambda: tensor.cumsum(0, dtype=torch.int32)),
        "binary_transform": (add, lambda: items + other, lambda: tensor + other_tensor),
        "merge_sort": (("a < b", lambda a, b: a < b, peer.OpKind.LESS), lambda: cupy.sort(items), tensor.sort),
    }
    print("1 GiB, us   Kiln: C++ operator, Python operator   cuda.compute   CuPy   PyTorch")
    for algorithm, (ops, *others) in cases.items():
        given = operands(algorithm, N)
        given |= {name: other if name == "d_in2" else items for name in given if name.startswith("d_in")}
        calls = [prebuilt(library, algorithm, op, given) for library, op in zip((kiln, kiln, peer), ops, strict=True)]
        print(f"{algorithm:24}", *(f"{microseconds(call):10.0f}" for call in calls + others))
