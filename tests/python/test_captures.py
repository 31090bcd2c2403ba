"""Whatever a Python operator refers to, a change in it shows in the next result."""

import collections
import types

import numba
import numpy as np

import kiln

K = 10


def helper(x):
    return x


def programs():
    counters = kiln.counters()
    return counters.links + counters.cache_hits


def test_globals_and_helpers(on, monkeypatch):
    items, op = on.put([1, 2, 3], np.int32), lambda x: helper(x) + K
    assert on.map(items, op, np.float64) == [11, 12, 13]
    monkeypatch.setitem(globals(), "K", 20)
    assert on.map(items, op, np.float64) == [21, 22, 23]
    monkeypatch.setitem(globals(), "K", 0.5)
    assert on.map(items, op, np.float64) == [1.5, 2.5, 3.5]
    monkeypatch.setitem(globals(), "helper", numba.njit(lambda x: x * K))
    assert on.map(items, op, np.float64) == [1, 1.5, 2]


def test_new_numbers_and_tables_cause_no_build(on):
    def closure(number, table):
        return lambda x: table[x % len(table)] + number

    items = on.put([0, 5, 77], np.int32)
    for i in range(1, 101):
        table = on.put(range(2 * i), np.int64)[:: -1 if i % 2 else 2]
        expected = [on.list(table)[x % len(table)] + i for x in (0, 5, 77)]
        assert on.map(items, closure(i, table), np.int64) == expected
        if i == 1:
            before = programs()
    assert programs() == before


def test_attributes_tuples_structs_and_defaults(on):
    pair = kiln.gpu_struct({"a": np.int8, "b": np.float64})
    limits = collections.namedtuple("Limits", "low high")
    settings = types.ModuleType("settings")

    def make(seed):
        settings.inner = types.SimpleNamespace(flag=seed % 2 == 1)
        bounds, value, mask = limits(seed, (1.5, seed)), pair(seed, 0.25), 2**63 + seed

        def scale(x, factor=seed):
            return x * factor

        def op(x, shift=seed):
            inner = lambda y: y + bounds.high[1]
            low_bits = np.int64(mask & np.uint64(7))
            return (scale(x) if settings.inner.flag else -x) + inner(shift) + value.a * value.b + low_bits

        return op

    for seed in (1, 2, 3):
        op = make(seed)
        assert on.map(on.put([4], np.int32), op, np.float64) == [op(4)]


def test_captured_arrays_can_be_written(on, rng):
    items = rng.integers(0, 6, 1000, np.int32)
    counts, extremes = on.zeros((2, 3), np.float32), on.zeros(2, np.int64)
    marks = on.zeros(6, [("seen", "?"), ("value", "i4")])

    def tally(x):
        kiln.atomic.add(counts, (x // 3, x % 3), 1)
        kiln.atomic.min(extremes, 0, -x)
        kiln.atomic.sub(extremes, -1, x)
        marks[x].value = x

    kiln.for_each(d_in=on.put(items), op=tally)
    assert on.get(counts).ravel().tolist() == np.bincount(items).tolist()
    assert on.list(extremes) == [-5, -items.sum()]
    assert on.get(marks)["value"].tolist() == list(range(6))


def test_the_return_annotation_is_the_accumulator(on):
    def adder(dtype):
        def add(a, b) -> dtype:
            return a + b

        return add

    assert [on.reduce(on.put([200, 100], np.uint8), adder(t), np.int32) for t in (np.uint8, np.int16)] == [44, 300]


PROGRAM = """
import sys, numpy, kiln
K = int(sys.argv[1])
items, out = numpy.int32([1, 2, 3]), numpy.zeros(3, int)
pairs = kiln.TransformIterator(items, lambda x: (x, 0.5))
kiln.unary_transform(d_in=pairs, d_out=out, op=lambda pair: pair[0] + K)
print(out.tolist(), "numba" in sys.modules, kiln.counters().links)
"""


def test_a_warm_process_imports_no_numba_and_compiles_nothing(python, tmp_path):
    assert python("-c", PROGRAM, 10, KILN_CACHE_DIR=str(tmp_path)) == "[11, 12, 13] True 1"
    assert python("-c", PROGRAM, 20, KILN_CACHE_DIR=str(tmp_path)) == "[21, 22, 23] False 0"
    assert python("-c", PROGRAM.replace("+ K", "- K"), 20, KILN_CACHE_DIR=str(tmp_path)) == "[-19, -18, -17] True 1"
