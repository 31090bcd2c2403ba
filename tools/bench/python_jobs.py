"""The jobs of examples/jobs that are in Python, beside CuPy and PyTorch. Each peer's result must match Kiln's."""

import itertools
import pathlib
import sys
import traceback
import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import cupy
import numpy as np
import torch
from python_timing import microseconds

import kiln

sys.path.insert(0, str(pathlib.Path(__file__).resolve().parents[2] / "examples/jobs"))
from event_lists import Summary, summarize
from sliced_array import reduce_axes
from sparse_solver import Solver

Call = Callable[[], object]

# CuPy has no reduction over lists, but the job's loop makes a kernel for it.
SUMMARIZE = """
  float sum = 0, greatest = cut;
  int place = -1;
  for (int k = begin; k < end; ++k) {
    const float x = items[k];
    if (x > cut) sum += x;
    if (x > greatest) greatest = x, place = k - begin;
  }
  total = sum, argmax = place;"""


def compare(title: str, ours: Call, peers: dict[str, Call], agree: Callable[[], bool], note: str = "") -> bool:
    """Prints the job's line. `agree` is asked after each peer has run, and clears that peer's result."""
    cells, passed = [f"Kiln {microseconds(ours):.0f}"], True
    for name, call in peers.items():
        try:
            time, right = microseconds(call), agree()
            cells.append(f"{name} {time:.0f}" + ("" if right else " DIFFERS"))
            passed &= right
        except Exception as error:
            cells.append(f"{name} cannot run ({type(error).__name__}: {str(error)[:150]!r})")
    print(f"{title:38}", ", ".join(cells) + note, flush=True)
    return passed


def matches(ours: Any, theirs: Any, tolerance: float = 0) -> bool:
    close = bool((abs(ours - theirs) <= tolerance * (1 + abs(theirs))).all())
    theirs.fill(-7)
    return close


def offsets_of(lengths: Any) -> Any:
    offsets = cupy.zeros(lengths.size + 1, "i4")
    offsets[1:] = lengths.cumsum()
    return offsets


def uniform(*shape: int) -> Any:
    return cupy.from_dlpack(torch.rand(shape, device="cuda"))


def used_mib() -> float:
    cupy.cuda.Device().synchronize()
    free, total = cupy.cuda.runtime.memGetInfo()
    return (total - free) / 2**20


def event_lists() -> bool:
    n, longest = 1 << 24, 10
    offsets = offsets_of((uniform(n) * (longest + 1)).astype("i4").clip(0, longest))
    items = uniform(int(offsets[-1]))
    words = cupy.empty((n, 2), "i4")
    ours = cupy.ndarray((n,), Summary.dtype, words.data)
    sums, argmax = cupy.empty(n, "f4"), cupy.empty(n, "i4")
    kernel = cupy.ElementwiseKernel(
        "int32 begin, int32 end, raw float32 items, float32 cut", "float32 total, int32 argmax", SUMMARIZE, "summarize"
    )
    t_items, t_offsets, t_sums, t_argmax = map(torch.from_dlpack, (items, offsets, sums, argmax))
    places = torch.arange(longest, device="cuda", dtype=torch.int32)

    def with_kiln(first: int, last: int, cut: float) -> None:
        summarize(items, offsets[first : last + 1], cut, ours[first:last])

    def with_cupy(first: int, last: int, cut: float) -> None:
        lists = offsets[first:last], offsets[first + 1 : last + 1]
        kernel(*lists, items, np.float32(cut), sums[first:last], argmax[first:last])

    def with_torch(first: int, last: int, cut: float) -> None:
        """Pads the lists, since `segment_reduce` has no argmax."""
        indices = t_offsets[first:last, None] + places
        padded = t_items[indices.clamp(max=items.size - 1)]
        padded *= (indices < t_offsets[first + 1 : last + 1, None]) & (padded > cut)
        greatest, where = padded.max(1)
        t_sums[first:last], t_argmax[first:last] = padded.sum(1), torch.where(greatest > 0, where, -1)

    def agree() -> bool:
        return matches(words[:, 0].copy().view("f4"), sums, 1e-5) & matches(words[:, 1], argmax)

    def race(title: str, chunks: list[tuple[int, int, float]], note: str = "") -> bool:
        def each(function: Callable[[int, int, float], object]) -> Call:
            return lambda: [function(*chunk) for chunk in chunks]

        return compare(
            title, each(with_kiln), {"CuPy kernel": each(with_cupy), "PyTorch": each(with_torch)}, agree, note
        )

    edges = [0, *sorted(np.random.default_rng(1).choice(np.arange(1, n), 99, replace=False).tolist()), n]
    chunks = [(first, last, (i + 1) / 128) for i, (first, last) in enumerate(itertools.pairwise(edges))]
    before, memory = kiln.counters(), []
    for chunk in chunks:
        with_kiln(*chunk)
        memory.append(used_mib())
    builds = kiln.counters().links + kiln.counters().cache_hits - before.links - before.cache_hits
    note = f"; builds: {builds}; MiB in use after the first and last chunk: {memory[0]:.0f}, {memory[-1]:.0f}"
    return race("2^24 event lists in 100 chunks", chunks, note) & race("2^24 event lists at once", [(0, n, 0.25)])


def sparse_solver() -> bool:
    n, steps = 1 << 22, 20
    lengths = (3 * (1 - uniform(n)) ** (-1 / 1.2)).clip(0, n // 4).astype("i4")
    offsets = offsets_of(lengths)
    entries = cupy.arange(int(offsets[-1]), dtype="i4")
    rows = cupy.searchsorted(offsets, entries, side="right") - 1
    # Each entry lies at random within its own share of the columns, so a row's columns are sorted and distinct.
    share = n // lengths[rows]
    columns = ((entries - offsets[rows]) * share + (uniform(entries.size) * n).astype("i4") % share).astype("i4")
    values = (uniform(entries.size) / lengths[rows]).astype("f4")
    b, ours, theirs, spare = uniform(n), *(cupy.zeros(n, "f4") for _ in range(3))
    solve = Solver(offsets, columns, values, b, ours, steps)

    def with_kiln() -> None:
        ours.fill(0)
        solve()

    made: dict[str, Any] = {}

    def with_cupy() -> None:
        from cupyx import cusparse
        from cupyx.scipy import sparse

        if "cupy" not in made:
            made["cupy"] = sparse.csr_matrix((values, columns, offsets), shape=(n, n))
        theirs.fill(0)
        for _ in range(steps):
            cupy.add(cusparse.spmv(made["cupy"], theirs, spare), b, out=theirs)

    t_b, t_x, t_spare, *parts = map(torch.from_dlpack, (b, theirs, spare, offsets, columns, values))

    def with_torch() -> None:
        if "torch" not in made:
            with warnings.catch_warnings(action="ignore"):
                made["torch"] = torch.sparse_csr_tensor(*parts, size=(n, n))
        t_x.zero_()
        for _ in range(steps // 2):
            torch.addmv(t_b, made["torch"], t_x, out=t_spare)
            torch.addmv(t_b, made["torch"], t_spare, out=t_x)

    def with_torch_graph() -> None:
        if "graph" not in made:
            made["graph"] = torch.cuda.CUDAGraph()
            with torch.cuda.graph(made["graph"]):
                with_torch()
        made["graph"].replay()

    with_kiln()
    first = ours.copy()
    repeats = True
    for _ in range(5):
        with_kiln()
        repeats &= bool((ours.view("u4") == first.view("u4")).all())
    peers: dict[str, Call] = {"CuPy": with_cupy, "PyTorch": with_torch, "PyTorch graph": with_torch_graph}
    note = f"; {entries.size} entries, longest row {int(lengths.max())}; {'same bits' if repeats else 'BITS DIFFER'}"
    return (
        compare(f"{steps} CSR steps, 2^22 rows", with_kiln, peers, partial(matches, ours, theirs, 1e-3), note) & repeats
    )


def sliced_array() -> bool:
    whole, passed = uniform(128, 1024, 4096), True
    for margin, kind in ((8, "aligned"), (1, "odd")):
        view = whole[::2, 1:-1, margin:-margin]
        for title, axes, op, in_cupy, in_torch, tolerance in (
            ("column maxima", (0, 1), kiln.OpKind.MAXIMUM, cupy.max, torch.amax, 0),
            ("sum over two axes", (0, 2), kiln.OpKind.PLUS, cupy.sum, torch.sum, 1e-4),
        ):
            ours, theirs = (cupy.zeros(np.delete(view.shape, axes).item(), "f4") for _ in range(2))
            peers: dict[str, Call] = {
                "CuPy": partial(in_cupy, view, axis=axes, out=theirs),
                "PyTorch": partial(in_torch, torch.from_dlpack(view), axes, out=torch.from_dlpack(theirs)),
            }
            job, agree = partial(reduce_axes, view, axes, op, ours), partial(matches, ours, theirs, tolerance)
            passed &= compare(f"{title}, 1 GiB {kind} slice", job, peers, agree)
    return passed


def main() -> None:
    torch.manual_seed(1)
    print("Jobs, us")
    failed = []
    # The solver is last, as a capture that fails may leave PyTorch unusable.
    for job in (event_lists, sliced_array, sparse_solver):
        try:
            passed = job()
        except Exception:
            traceback.print_exc()
            passed = False
        failed += [] if passed else [job.__name__]
        cupy.get_default_memory_pool().free_all_blocks()
    if failed:
        sys.exit(f"FAILED {', '.join(failed)}")


if __name__ == "__main__":
    main()
