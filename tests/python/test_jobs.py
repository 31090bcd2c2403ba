"""The jobs of examples/jobs that are in Python, each against NumPy or a plain loop."""

import collections
import itertools
import pathlib
import runpy
import sys
import tracemalloc

import numpy as np
import pytest

import kiln
from kiln import OpKind

JOBS = pathlib.Path(__file__).parents[2] / "examples/jobs"


@pytest.fixture(autouse=True)
def importable_jobs(monkeypatch):
    monkeypatch.syspath_prepend(JOBS)


def offsets_of(lengths):
    return np.concatenate([[0], np.cumsum(lengths)]).astype(np.int32)


def test_event_lists_build_once(on, rng):
    from event_lists import Summary, summarize

    counters = [kiln.counters()]
    for events in [20_001, 0, 1, *rng.choice(np.arange(2, 300), 97, replace=False)]:
        offsets, cut = offsets_of(rng.integers(0, 11, events)), int(rng.integers(-5, 20))
        items = rng.integers(-10, 20, offsets[-1]).astype(np.float32)  # Sums are exact, and ties are common.
        out = on.zeros(events, Summary.dtype)
        summarize(on.put(items), on.put(offsets), cut, out)
        counters.append(kiln.counters())

        lists = [items[begin:end].tolist() for begin, end in itertools.pairwise(offsets)]
        passed = [[x for x in each if x > cut] for each in lists]
        expected = [
            (sum(some), each.index(max(some)) if some else -1) for each, some in zip(lists, passed, strict=True)
        ]
        assert on.list(out) == expected
    assert counters[1].links - counters[0].links <= 1
    assert set(counters[1:]) == {counters[1]}


def test_sparse_solver_repeats_its_bits(on, rng):
    from sparse_solver import Solver

    n, steps = 5000, 6
    lengths = np.minimum(rng.pareto(1.1, n) * 3, 20_000).astype(int)
    lengths[n // 2] = 200_000
    rows = np.repeat(np.arange(n), lengths)
    columns = rng.integers(0, n, rows.size, np.int32)
    values = (rng.uniform(-0.5, 1, rows.size) / lengths[rows]).astype(np.float32)
    b = rng.random(n, np.float32)
    expected = np.zeros(n)
    for _ in range(steps):
        expected = np.bincount(rows, values * expected[columns], n) + b

    x = on.zeros(n, np.float32)
    solve = Solver(*map(on.put, (offsets_of(lengths), columns, values, b)), x, steps)
    results = set()
    for run in (solve, solve, solve, solve.loop):
        x.fill(0)
        run()
        results.add(on.get(x).tobytes())
    assert len(results) == 1
    np.testing.assert_allclose(on.get(x), expected, rtol=0, atol=1e-4)


@pytest.mark.parametrize("slices", [np.s_[::2, 1:-1, 1:, 4:-4], np.s_[::-1, 2:5, ::3, 1::2]])
def test_sliced_array(on, rng, slices):
    from sliced_array import reduce_axes

    whole = rng.integers(-99, 99, (6, 9, 40, 72)).astype(np.float32)  # Sums are exact.
    view = on.put(whole)[slices]
    for op, reference, all_axes in (
        (OpKind.MAXIMUM, np.max, [(0, 1, 2)]),
        (OpKind.PLUS, np.sum, [(0, 2), (-1, 1), (0, 1, 2, 3)]),
    ):
        for axes in all_axes:
            expected = np.atleast_1d(reference(whole[slices], axes))
            out = on.zeros(expected.shape, np.float32)
            reduce_axes(view, axes, op, out)
            np.testing.assert_array_equal(on.get(out), expected)


def test_sliced_array_is_not_copied():
    from sliced_array import reduce_axes

    view, out = np.ones((64, 100, 100), np.float32)[::2, 1:-1, 1:-1], np.zeros(98, np.float32)
    reduce_axes(view, (0, 2), OpKind.PLUS, out)
    tracemalloc.start()
    reduce_axes(view, (0, 2), OpKind.PLUS, out)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < view.nbytes / 10


def plain_search(offsets, targets, source):
    distance, queue = [-1] * (len(offsets) - 1), collections.deque([source])
    distance[source] = 0
    while queue:
        vertex = queue.popleft()
        for target in targets[offsets[vertex] : offsets[vertex + 1]]:
            if distance[target] < 0:
                distance[target] = distance[vertex] + 1
                queue.append(target)
    return distance


@pytest.mark.parametrize("graph", ["random", "path", "no edges"])
def test_breadth_first_search(on, rng, graph):
    from breadth_first_search import Search

    if graph == "random":  # with vertices that have no edges, a hub, loops and repeated edges
        degrees = rng.integers(0, 5, 20_000)
        degrees[7] = 30_000
        targets = rng.integers(0, degrees.size, degrees.sum())
    else:  # The path needs several launches of the graph.
        degrees = np.append(np.full(29, graph == "path"), 0)
        targets = np.arange(1, degrees.sum() + 1)
    offsets, targets = offsets_of(degrees), targets.astype(np.int32)
    search = Search(on.put(offsets), on.put(targets))
    for source in (0, 7, 29):
        assert on.list(search(source)) == plain_search(offsets, targets, source)


@pytest.mark.parametrize(
    ("job", "printed"),
    [
        ("breadth_first_search", "distances from 0: [0, 1, 1, 2, -1] from 4: [2, 3, 3, 1, 0]"),
        ("event_lists", "above 28: [(30.0, 1), (0.0, -1), (40.0, 1)]"),
        ("sparse_solver", "ranks: 0.388 0.215 0.397"),
        ("sliced_array", "column maxima: [51.0, 52.0, 53.0] sums: [162.0, 192.0]"),
    ],
)
def test_programs(on, job, printed, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", [job] if hasattr(on, "cupy") else [job, "host"])
    runpy.run_path(str(JOBS / f"{job}.py"), run_name="__main__")
    assert printed in capsys.readouterr().out
