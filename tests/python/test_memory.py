"""Kiln touches nothing outside an array or between its fields, and sees overlap however it arises."""

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

import kiln
from kiln import OpKind

GUARD = 0xA5


def random_record(rng, natural):
    """Two fields with guard bytes between or after them, which only look like padding if `natural`."""
    kinds = [np.dtype(name) for name in rng.permutation(["i1", "i2", "i4", "i8"])[:2]]
    if natural:
        return np.dtype(list(zip("xy", kinds, strict=True)), align=True)
    first, gap, tail = rng.integers(1, 9, 3).tolist()
    offsets = [first, first + kinds[0].itemsize + gap]
    return np.dtype({"names": ["x", "y"], "formats": kinds, "offsets": offsets, "itemsize": offsets[1] + 8 + tail})


class Guarded:
    """Records in the middle of a larger buffer. Every byte that is not one of their fields is a guard."""

    def __init__(self, on, dtype, n):
        self.on, self.dtype, self.inside = on, dtype, slice(3, 3 + n)
        self.buffer = on.put(np.full((n + 6) * dtype.itemsize, GUARD, np.uint8))
        self.records = on.view(self.buffer, dtype)[self.inside]

    def holds(self, records):
        expected = np.full(self.buffer.size, GUARD, np.uint8)
        for name in "xy":
            expected.view(self.dtype)[self.inside][name][: len(records)] = records[name]
        return np.array_equal(self.on.get(self.buffer), expected)


@pytest.mark.parametrize("natural", [True, False])
def test_guard_bytes_around_and_inside_records(on, rng, natural):
    n, dtype = 9001, random_record(rng, natural)
    plain = np.zeros(n, dtype)
    plain["x"], plain["y"] = rng.integers(0, 9, (2, n))
    items, count = on.put(plain), on.zeros(1, np.int64)

    out = Guarded(on, dtype, n)
    kiln.inclusive_scan(d_in=items, d_out=out.records, op="b")
    assert out.holds(plain)
    kiln.unary_transform(d_in=out.records, d_out=out.records, op=lambda r: (r.x + 1, r.y))
    kiln.for_each(d_in=out.records, op=lambda r: (r.x + 1, r.y))
    kiln.for_each(d_in=kiln.ReverseIterator(out.records), op="x = {x.x - 2, x.y}")
    assert out.holds(plain)

    kept = Guarded(on, dtype, n)
    select = lambda: kiln.select(d_in=items, d_out=kept.records, d_num_selected_out=count, cond="x.y > 4")
    if natural:
        select()
        assert kept.holds(plain[plain["y"] > 4])
        kiln.merge_sort(d_in_keys=out.records, d_out_keys=out.records, op="a.x < b.x")
        assert out.holds(plain[np.argsort(plain["x"], kind="stable")])
    else:
        with pytest.raises(TypeError, match=r"'d_out'.*not described"):
            select()


def test_some_columns_of_a_table(host):
    for table_dtype in ([("x", "i4"), ("id", "i4"), ("y", "f8")], kiln.gpu_struct({"x": "i4", "id": "i4", "y": "f8"})):
        table = np.array([(1, 7, 0.5), (2, 8, 1.5)], table_dtype)
        kiln.unary_transform(d_in=table[["x", "y"]], d_out=table[["x", "y"]], op="{x.x * 2, x.y * 2}")
        assert table.tolist() == [(2, 7, 1), (4, 8, 3)]
    kiln.unary_transform(d_in=table[["x", "y"]][::-1], d_out=table["id"], op="x.x")
    assert table["id"].tolist() == [4, 2]


def test_random_views_of_one_array_are_right_or_refused(on, rng):
    start, outcomes = np.arange(48, dtype=np.int32).reshape(6, 8), set()

    def cut():
        return tuple(slice(rng.integers(n), None, rng.choice([-3, -2, -1, 1, 2, 3])) for n in start.shape)

    for _ in range(300):
        source, target, memory, expected = cut(), cut(), on.put(start), start.copy()
        n = min(start[source].size, start[target].size)
        expected[target].flat[:n] = start[source].flat[:n]
        try:
            kiln.unary_transform(d_in=memory[source], d_out=memory[target], op="x", num_items=n)
        except kiln.ArgumentError:
            assert np.shares_memory(start[source], start[target])
            expected = start
        outcomes.add(expected is start)
        assert on.list(memory) == expected.tolist()
    assert outcomes == {True, False}


def test_overlap_through_iterators_and_operators(host):
    a = np.arange(6)
    for d_in, d_out, op in (
        (kiln.ReverseIterator(a), a, "x"),
        (kiln.PermutationIterator(a, a[::-1].copy()), a, "x"),
        (kiln.CountingIterator(0), sliding_window_view(a, 3, writeable=True), "x"),
        (kiln.CountingIterator(0), a, lambda i: a[5 - i]),
        (kiln.TransformIterator(kiln.CountingIterator(0), lambda i: a[5 - i]), kiln.ZipIterator(a), "{x}"),
    ):
        with pytest.raises(ValueError, match=r"'d_out'.*overlap"):
            kiln.unary_transform(d_in=d_in, d_out=d_out, op=op)
    with pytest.raises(ValueError, match=r"'d_in'.*overlap"):
        kiln.for_each(d_in=a, op=lambda x: x - a[1])
    assert a.tolist() == [0, 1, 2, 3, 4, 5]
    kiln.unary_transform(d_in=kiln.CountingIterator(0), d_out=a, op=kiln.unchecked(lambda i: 2 * a[i]))
    assert a.tolist() == [0, 2, 4, 6, 8, 10]


def test_items_that_are_only_read_may_be_read_only_or_overlap(host):
    counts, items = np.zeros(3, np.int32), np.array([2, 0, 2, 1])
    items.flags.writeable = False
    kiln.for_each(d_in=items, op=lambda x: kiln.atomic.add(counts, x, 1))
    kiln.for_each(d_in=sliding_window_view(items, 2), op=lambda x: kiln.atomic.add(counts, x, 10))
    assert counts.tolist() == [21, 11, 32]
    for op in ("x += 1", lambda x: x + 1):
        with pytest.raises(ValueError, match="read-only"):
            kiln.for_each(d_in=items, op=op)
    with pytest.raises(ValueError, match="only some parts"):
        kiln.for_each(d_in=kiln.ZipIterator(kiln.CountingIterator(0), counts), op=lambda pair: (pair[0], pair[0]))


def test_negative_indices_count_from_the_end(on):
    values, indices = on.put([10, 11, 12], np.int32), on.put([-1, 0, -2], np.int8)
    assert on.read(kiln.PermutationIterator(values, indices)) == [12, 10, 11]
    assert on.read(kiln.PermutationIterator(values, indices[1:2], checked=False)) == [10]
    kiln.unary_transform(d_in=kiln.CountingIterator(0), d_out=kiln.PermutationIterator(values, indices), op="x")
    assert on.list(values) == [1, 2, 0]


OFFSETS = (
    "kiln.segmented_reduce(d_in=values, d_out=out, start_offsets_in=ints[:1], end_offsets_in=ints[1:], op='a + b')"
)


@pytest.mark.parametrize(
    ("ints", "call", "words"),
    [
        ([3], "kiln.unary_transform(d_in=kiln.PermutationIterator(values, ints), d_out=out, op='x')", "gather"),
        ([-4], "kiln.unary_transform(d_in=out, d_out=kiln.PermutationIterator(values, ints), op='x')", "scatter"),
        ([1, 4], OFFSETS, "offsets"),
        ([-1, 2], OFFSETS, "offsets"),
        ([3], "kiln.for_each(d_in=ints, op='assert(x < 3)')", "expression:1"),
    ],
)
def test_indices_and_offsets_out_of_range_are_faults(on, python, ints, call, words):
    """A fault on the GPU ends the context, so each case has its own process. The driver prints the message."""
    program = f"""
import os, kiln, {on.module} as xp
os.dup2(1, 2)
values, out, ints = xp.zeros(3, "i4"), xp.zeros(1, "i4"), xp.array({ints})
try:
    {call}
    out.tolist()
except RuntimeError as error:
    print("FAILED", error)"""
    printed = python("-c", program)
    assert "FAILED" in printed and words in printed


def test_lengths_that_disagree_need_a_count(host):
    five, three, out = np.arange(5), np.arange(3), np.zeros(3, int)
    uneven = kiln.TransformIterator(kiln.ZipIterator(five, three), "x._0 + x._1")
    with pytest.raises(ValueError, match=r"'num_items'.*zip in 'd_in'"):
        kiln.unary_transform(d_in=uneven, d_out=out, op="x")
    with pytest.raises(ValueError, match="differ in length"):
        kiln.ReverseIterator(uneven)
    with pytest.raises(ValueError, match=r"'d_in'.*'num_segments'"):
        kiln.segmented_reduce(d_in=five, d_out=out[:2], segment_size=2, op=OpKind.PLUS)
    assert host.map(uneven, "x", int, 3) == [0, 2, 4]


def test_a_view_of_fields_is_safe_beside_a_struct_of_its_layout():
    struct = kiln.gpu_struct({"x": np.float64, "id": np.int32})
    table = np.array([(3, 7, 70), (1, 8, 80)], [("x", "f8"), ("id", "i4"), ("z", "i4")])
    kiln.inclusive_scan(d_in=np.ones(2, struct), d_out=table[["x", "id"]], op="a")
    assert table.tolist() == [(1, 1, 70), (1, 1, 80)]


def test_only_the_items_of_a_captured_array_count_as_overlap(on):
    items = on.put([3, 6, 9], np.int32)
    kiln.unary_transform(d_in=items, d_out=items, op=lambda x: x // len(items))
    assert on.list(items) == [1, 2, 3]

    def clear(x):
        items[x - 1] = 0

    with pytest.raises(ValueError, match="an operator writes"):
        kiln.for_each(d_in=items, op=clear)
