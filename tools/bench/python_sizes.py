"""The time for each call on uint32, from 1,000 items to 1 GiB."""

from collections.abc import Callable
from functools import partial
from typing import Any

import cuda.compute as peer
import cupy
import torch
from python_builds import operands
from python_timing import microseconds

import kiln

COUNTS = (1000, 1_000_003, 1 << 28)
SEGMENT = 32

# Keywords that cuda.compute wants even when they are None.
UNUSED = {"inclusive_scan": ["init_value"], "merge_sort": ["d_in_values", "d_out_values"]}


def prebuilt(library: Any, algorithm: str, op: Any, given: dict[str, Any], n: int) -> Callable[[], object]:
    plan = getattr(library, f"make_{algorithm}")(op=op, **given)
    counts = {"num_items": n}
    if algorithm == "segmented_reduce":
        counts = {"num_segments": n // SEGMENT, "max_segment_size": SEGMENT}
    call = partial(plan, op=op, **counts, **given, **dict.fromkeys(UNUSED.get(algorithm, ())))
    if "transform" in algorithm:
        return call
    return partial(call, temp_storage=cupy.empty(max(call(temp_storage=None), 1), "u1"))


def time_count(n: int) -> None:
    tensor, other_tensor = (torch.randint(2**31 - 1, (n,), dtype=torch.int32, device="cuda") for _ in range(2))
    runs = (tensor % 4 == 0).cumsum(0, dtype=torch.int32)
    items, other, keys = (cupy.from_dlpack(each).view("u4") for each in (tensor, other_tensor, runs))
    offsets = cupy.arange(0, n + 1, SEGMENT, dtype="i8")
    inputs = {"d_in": items, "d_in1": items, "d_in2": other, "d_in_keys": items, "d_in_items": other}
    special = {
        "unique_by_key": {"d_in_keys": keys},
        "segmented_reduce": {
            "start_offsets_in": offsets[:-1],
            "end_offsets_in": offsets[1:],
            "d_out": cupy.empty(n // SEGMENT, "u4"),
        },
    }
    add = ("a + b", lambda a, b: a + b, peer.OpKind.PLUS)
    cases: dict[str, tuple[Any, ...]] = {
        "reduce_into": (add, lambda: items.sum(dtype="u4"), lambda: tensor.sum(dtype=torch.int32)),
        "inclusive_scan": (add, lambda: items.cumsum(dtype="u4"), lambda: tensor.cumsum(0, dtype=torch.int32)),
        "binary_transform": (add, lambda: items + other, lambda: tensor + other_tensor),
        "merge_sort": (("a < b", lambda a, b: a < b, peer.OpKind.LESS), lambda: cupy.sort(items), tensor.sort),
        "segmented_reduce": (add,),
        "unique_by_key": (("a == b", lambda a, b: a == b, peer.OpKind.EQUAL_TO),),
    }
    for algorithm, (ops, *others) in cases.items():
        given = operands(algorithm, n)
        given |= {name: inputs[name] for name in given if name in inputs} | special.get(algorithm, {})
        libraries = zip((kiln, kiln, peer), ops, strict=True)
        calls = [prebuilt(library, algorithm, op, given, n) for library, op in libraries]
        times = (microseconds(call, 1 if n > 1 << 24 else 50) for call in calls + others)
        print(f"{algorithm:18} {n:10}", *(f"{time:10.1f}" for time in times))


def main() -> None:
    torch.manual_seed(1)
    print("us for n items   Kiln: C++ operator, Python operator   cuda.compute   CuPy   PyTorch")
    for n in COUNTS:
        time_count(n)
