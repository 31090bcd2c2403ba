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

# Keywords that cuda.compute wants even when they are None.
UNUSED = {"inclusive_scan": ["init_value"], "merge_sort": ["d_in_values", "d_out_values"]}


def microseconds(call: Callable[[], object]) -> float:
    events = [cupy.cuda.Event() for _ in range(8)]
    for event in events:
        call()
        event.record()
    events[-1].synchronize()
    return float(statistics.median(map(cupy.cuda.get_elapsed_time, events, events[1:])) * 1e3)


def prebuilt(library: Any, algorithm: str, op: Any, given: dict[str, Any]) -> Callable[[], object]:
    plan = getattr(library, f"make_{algorithm}")(op=op, **given)
    call = partial(plan, op=op, num_items=N, **given, **dict.fromkeys(UNUSED.get(algorithm, ())))
    if "transform" in algorithm:
        return call
    return partial(call, temp_storage=cupy.empty(call(temp_storage=None), "u1"))


def main() -> None:
    torch.manual_seed(1)
    tensor, other_tensor = torch.randint(2**31 - 1, (2, N), dtype=torch.int32, device="cuda")
    items, other = (cupy.from_dlpack(row).view("u4") for row in (tensor, other_tensor))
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
