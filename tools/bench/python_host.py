"""Times the host target from Python beside NumPy, polars and PyTorch on the CPU. It needs no GPU."""

import argparse
import math
import re
import statistics
import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import polars as pl
import torch

import kiln

Call = Callable[[], object]
Array = np.ndarray[Any, Any]
# Kiln's call, the bytes that it must move, and the peers' calls.
Case = tuple[str, Call, float, dict[str, Call]]
PEERS = ("numpy", "polars", "torch")
UNSTABLE = "unstable"


def take_turn(call: Call, seconds: float) -> float:
    """Returns the median time of as many calls as start within `seconds`, and at least one."""
    times: list[float] = []
    start = now = time.perf_counter()
    while not times or now - start < seconds:
        call()
        before, now = now, time.perf_counter()
        times.append(now - before)
    return statistics.median_low(times)


def microseconds(calls: dict[str, Call], seconds: float) -> dict[str, float]:
    """Times the calls in turns until `seconds` have passed. Each gets the lower quartile, as in kiln-host-bench."""
    end = time.perf_counter() + seconds
    turns: dict[str, list[float]] = {name: [] for name in calls}
    for _ in range(30):
        for name, call in calls.items():
            time.sleep(0.002)  # The threads of the library before this one spin for a while.
            turns[name].append(take_turn(call, 0.01))
        if time.perf_counter() > end:
            break
    return {name: sorted(times)[(len(times) - 1) // 4] * 1e6 for name, times in turns.items()}


def views(array: Array) -> tuple[Array, pl.Series, torch.Tensor]:
    return array, pl.Series(array), torch.from_numpy(array)


def fold_cases(n: int, rng: np.random.Generator) -> Iterator[Case]:
    x, column, tensor = views(rng.random(n, np.float32))
    out, _, out_tensor = views(np.ones_like(x))
    yield (
        "transform f32 x * 3",
        partial(kiln.unary_transform, d_in=x, d_out=out, op=lambda x: x * 3, num_items=n),
        8 * n,
        {
            "numpy": partial(np.multiply, x, 3, out=out),
            "polars": lambda: column * 3,
            "torch": partial(torch.mul, tensor, 3, out=out_tensor),
        },
    )
    yield (
        "for_each f32 x += 1",
        partial(kiln.for_each, d_in=out, op=lambda x: x + 1, num_items=n),
        8 * n,
        {"numpy": partial(np.add, out, 1, out=out), "torch": partial(out_tensor.add_, 1)},
    )
    yield (
        "reduce f32 sum",
        partial(kiln.reduce_into, d_in=x, d_out=out[:1], op=kiln.OpKind.PLUS, num_items=n),
        4 * n,
        {"numpy": x.sum, "polars": column.sum, "torch": tensor.sum},
    )
    yield (
        "scan f32 sum",
        partial(kiln.inclusive_scan, d_in=x, d_out=out, op=lambda a, b: a + b, num_items=n),
        8 * n,
        {
            "numpy": partial(np.cumsum, x, out=out),
            "polars": column.cum_sum,
            "torch": partial(torch.cumsum, tensor, 0, out=out_tensor),
        },
    )
    offsets, _, offset_tensor = views(np.cumsum(np.r_[0, rng.integers(1, 64, n // 32)]))
    offsets = offsets[offsets <= n]
    segments = len(offsets) - 1
    used = offsets[-1]
    yield (
        "segmented_reduce f32 1 to 63",
        partial(
            kiln.segmented_reduce,
            d_in=x,
            d_out=out,
            start_offsets_in=offsets[:-1],
            end_offsets_in=offsets[1:],
            op=kiln.OpKind.PLUS,
            num_segments=segments,
        ),
        4 * n + 12 * segments,
        {
            "numpy": partial(np.add.reduceat, x[:used], offsets[:-1], out=out[:segments]),
            "torch": partial(torch.segment_reduce, tensor[:used], "sum", offsets=offset_tensor[: segments + 1]),
        },
    )


def key_cases(n: int, rng: np.random.Generator) -> Iterator[Case]:
    x, column, tensor = views(rng.integers(2**31, size=n, dtype=np.int32))
    keys, key_column, key_tensor = views(np.cumsum(x % 4 == 0, dtype=np.int32))
    groups = x % 1000
    out, totals, count = np.ones_like(x), np.ones_like(x), np.zeros(1, np.int64)
    yield (
        "select i32 half",
        partial(kiln.select, d_in=x, d_out=out, d_num_selected_out=count, cond=lambda x: x < 2**30, num_items=n),
        6 * n,
        {
            "numpy": lambda: x.compress(x < 2**30),
            "polars": lambda: column.filter(column < 2**30),
            "torch": lambda: tensor[tensor < 2**30],
        },
    )

    def heads() -> Array:
        return np.flatnonzero(np.r_[True, keys[1:] != keys[:-1]])

    yield (
        "unique i32 runs of about 4",
        partial(kiln.unique, d_in=keys, d_out=out, d_out_num_selected=count, op=kiln.OpKind.EQUAL_TO, num_items=n),
        5 * n,
        {
            "numpy": lambda: keys[heads()],
            "polars": key_column.set_sorted().unique,
            "torch": key_tensor.unique_consecutive,
        },
    )
    runs: dict[str, Any] = {"d_in_keys": keys, "d_out_keys": out, "d_out_num_runs": count, "num_items": n}
    yield (
        "run_length_encode i32 runs of about 4",
        partial(kiln.run_length_encode, d_out_lengths=totals, **runs),
        6 * n,
        {
            "numpy": lambda: (keys[first := heads()], np.diff(first, append=n)),
            "polars": key_column.rle,
            "torch": partial(key_tensor.unique_consecutive, return_counts=True),
        },
    )
    table = pl.DataFrame({"key": key_column.set_sorted(), "group": groups, "x": column})
    yield (
        "reduce_by_key i32 runs of about 4",
        partial(kiln.reduce_by_key, d_in_values=x, d_out_values=totals, op=kiln.OpKind.PLUS, **runs),
        10 * n,
        {
            "numpy": lambda: (keys[first := heads()], np.add.reduceat(x, first, dtype=np.int32)),
            "polars": lambda: table.group_by("key", maintain_order=True).agg(pl.col("x").sum()),
        },
    )
    yield (
        "group_by i32 1000 groups",
        partial(
            kiln.group_by,
            d_in_keys=groups,
            d_in_values=x,
            d_out_keys=out,
            d_out_values=totals,
            d_out_num_groups=count,
            op=kiln.OpKind.PLUS,
            num_items=n,
        ),
        8 * n,
        {"polars": lambda: table.group_by("group").agg(pl.col("x").sum()).sort("group")},
    )


def sort_cases(n: int, rng: np.random.Generator) -> Iterator[Case]:
    x, column, tensor = views(rng.integers(2**31, size=n, dtype=np.int32))
    out, indices = np.ones_like(x), np.ones_like(x)
    stable: dict[str, Call] = {
        "numpy": partial(np.sort, x, kind="stable"),
        "polars": column.arg_sort,  # Its sort of bare numbers is not a stable one.
        "torch": partial(tensor.sort, stable=True),
    }
    yield (
        "merge_sort i32 random",
        partial(kiln.merge_sort, d_in_keys=x, d_out_keys=out, op=kiln.OpKind.LESS, num_items=n),
        8 * n,
        {**stable, f"{UNSTABLE} numpy": partial(np.sort, x), f"{UNSTABLE} polars": column.sort},
    )
    positions = np.arange(n, dtype=np.int32)
    yield (
        "radix_sort i32 with indices",
        partial(kiln.radix_sort, d_in_keys=x, d_out_keys=out, d_in_values=positions, d_out_values=indices, num_items=n),
        16 * n,
        {**stable, "numpy": partial(np.argsort, x, kind="stable")},
    )
    length, k = 250, 8
    rows, row_tensor = x.reshape(-1, length), tensor.view(-1, length)
    row_column = column.reshape((-1, length))
    segments: dict[str, Any] = {"d_in_keys": x, "d_out_keys": out, "num_segments": len(rows), "segment_size": length}
    yield (
        f"segmented_sort i32 rows of {length}",
        partial(kiln.segmented_sort, num_items=n, **segments),
        8 * n,
        {
            "numpy": partial(np.sort, rows, kind="stable"),
            "torch": partial(row_tensor.sort, stable=True),
            f"{UNSTABLE} numpy": partial(np.sort, rows),
            f"{UNSTABLE} polars": row_column.arr.sort,
        },
    )
    yield (
        "top_k i32 k=100",
        partial(kiln.top_k, d_in_keys=x, d_out_keys=out, d_out_indices=indices, k=100, num_items=n),
        4 * n,
        {
            "numpy": partial(np.argpartition, x, -100),
            "polars": partial(column.top_k, 100),
            "torch": partial(tensor.topk, 100),
        },
    )
    yield (
        f"segmented_top_k i32 rows of {length} k={k}",
        partial(kiln.segmented_top_k, d_out_indices=indices, k=k, **segments),
        4 * n,
        {"numpy": partial(np.argpartition, rows, -k), "torch": partial(row_tensor.topk, k)},
    )


def along(shape: tuple[int, ...], axis: int) -> dict[str, Any]:
    """Kiln's keywords for the segments along one axis of a matrix."""
    strided = {"segment_stride": shape[1]} if axis == 0 else {}
    return {"num_segments": shape[1 - axis], "segment_size": shape[axis], **strided}


def segment_cases(n: int, rng: np.random.Generator) -> Iterator[Case]:
    x, _, tensor = views(rng.random(n, np.float32))
    out, _, out_tensor = views(np.ones_like(x))
    for name, shape, axis in (("rows of 250", (n // 250, 250), 1), ("50 columns", (n // 50, 50), 0)):
        yield (
            f"segmented_scan f32 {name}",
            partial(kiln.segmented_scan, d_in=x, d_out=out, op=kiln.OpKind.PLUS, **along(shape, axis)),
            8 * n,
            {
                "numpy": partial(np.cumsum, x.reshape(shape), axis, out=out.reshape(shape)),
                "torch": partial(torch.cumsum, tensor.view(shape), axis, out=out_tensor.view(shape)),
            },
        )
    counts, _, count_tensor = views(rng.integers(8, size=n // 4))
    items = len(counts)
    total = np.zeros(1, np.int64)
    yield (
        "expand f32 by 0 to 7",
        partial(kiln.expand, d_in=x[:items], d_counts=counts, d_out=out, d_out_total=total),
        12 * items + 4 * counts.sum(),
        {"numpy": partial(x[:items].repeat, counts), "torch": partial(tensor[:items].repeat_interleave, count_tensor)},
    )


def view_cases(n: int, rng: np.random.Generator) -> Iterator[Case]:
    """Each view has about `n` items."""
    rows = 1 << (n.bit_length() - 1) // 2
    columns = n // rows
    memory = rng.random((rows, 2 * columns), np.float32)
    plain = np.ones((rows, columns), np.float32)
    transposed = plain.reshape(columns, rows).T
    layouts = {
        "plain": memory.reshape(2 * rows, columns)[:rows],
        "sliced": memory[:, 1 : columns + 1],
        "every other": memory[:, ::2],
        "transposed": memory.reshape(2 * columns, rows)[:columns].T,
        "broadcast": np.lib.stride_tricks.as_strided(memory, plain.shape, (0, 4)),
    }
    size = 4 * plain.size
    plus = kiln.OpKind.PLUS
    for name, x in layouts.items():
        tensor = torch.from_numpy(x)
        for to, out in {"": plain, " to transposed": transposed}.items() if name == "transposed" else [("", plain)]:
            yield (
                f"transform {name}{to}",
                partial(kiln.unary_transform, d_in=x, d_out=out, op=lambda x: x * 3),
                2 * size,
                {
                    "numpy": partial(np.multiply, x, 3, out=out),
                    "torch": partial(torch.mul, tensor, 3, out=torch.from_numpy(out)),
                },
            )
        yield (
            f"reduce {name}",
            partial(kiln.reduce_into, d_in=x, d_out=plain[0, :1], op=plus),
            size,
            {"numpy": x.sum, "torch": tensor.sum},
        )
        for axis in (0, 1):
            yield (
                f"segmented_reduce {name}, axis {axis}",
                partial(kiln.segmented_reduce, d_in=x, d_out=plain, op=plus, **along(x.shape, axis)),
                size,
                {"numpy": partial(x.sum, axis), "torch": partial(tensor.sum, axis)},
            )
        yield (
            f"segmented_scan {name}, axis 1",
            partial(kiln.segmented_scan, d_in=x, d_out=plain, op=plus, **along(x.shape, 1)),
            2 * size,
            {
                "numpy": partial(np.cumsum, x, 1, out=plain),
                "torch": partial(torch.cumsum, tensor, 1, out=torch.from_numpy(plain)),
            },
        )


GROUPS = {"folds": fold_cases, "keys": key_cases, "sorts": sort_cases, "segments": segment_cases, "views": view_cases}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--filter", default="", help="a regular expression for the cases' names")
    parser.add_argument("--groups", nargs="+", choices=GROUPS, default=GROUPS)
    parser.add_argument("--sizes", type=int, nargs="+", default=[10**4, 10**6, 10**8], help="multiples of 250")
    parser.add_argument("--peers", nargs="+", choices=PEERS, default=PEERS)
    parser.add_argument("--seconds", type=float, default=2, help="the time after which a case starts no more turns")
    options = parser.parse_args()
    print(f"NumPy {np.__version__}, polars {pl.__version__}, PyTorch {torch.__version__}; times in microseconds")
    print(f"{'case':38}{'n':>10}", *(f"{name:>11}" for name in ("kiln", *PEERS, "x fastest", "of copy")))
    for n in options.sizes:
        source, target = torch.ones(8 * n, dtype=torch.uint8), torch.ones(8 * n, dtype=torch.uint8)
        for group in options.groups:
            for name, ours, size, peers in GROUPS[group](n, np.random.default_rng(1)):
                if not re.search(options.filter, name):
                    continue
                ours()
                half = int(size) // 2
                calls: dict[str, Call] = {"kiln": ours, "copy": partial(target[:half].copy_, source[:half])}
                calls |= {peer: call for peer, call in peers.items() if peer.split()[-1] in options.peers}
                times = microseconds(calls, options.seconds)
                mine, copy = times["kiln"], times["copy"]
                fastest = min((times[peer] for peer in PEERS if peer in times), default=math.nan)
                print(
                    f"{name:38}{n:10} {mine:11.1f}",
                    *(f"{times[peer]:11.1f}" if peer in times else " " * 11 for peer in PEERS),
                    f"{fastest / mine:11.2f} {copy / mine:11.0%}",
                    *(f"({peer} {value:.1f})" for peer, value in times.items() if peer.startswith(UNSTABLE)),
                    flush=True,
                )


if __name__ == "__main__":
    main()
