"""Folds and conversions lose no digit and no sign that the output could have held."""

import os
import pickle

import numpy as np
import pytest

import kiln
from kiln import OpKind

REALS = [np.dtype(name) for name in "? i1 i2 i4 i8 u1 u2 u4 u8 f2 f4 f8".split()]


def edge_values(dtype):
    if dtype.kind == "f":
        return [-2.5, 0.25, 2 ** (np.finfo(dtype).nmant + 1) - 1]
    return [False, True] if dtype.kind == "b" else [np.iinfo(dtype).min, 1, np.iinfo(dtype).max]


def test_random_triples_of_input_initial_value_and_output(on, rng):
    """The C++ tests check the accumulator of every triple. Each run of one is a build, so this draws a few."""
    for _ in range(200 if "KILN_TEST_EXHAUSTIVE" in os.environ else 12):
        source, initial, result = rng.choice(np.array(REALS, object), 3)
        kind, choose = [(OpKind.MAXIMUM, max), (OpKind.MINIMUM, min)][rng.integers(2)]
        for start in edge_values(initial):
            items = edge_values(source)
            expected = choose(start, *items)
            call = lambda: on.reduce(on.put(items, source), kind, result, h_init=initial.type(start))
            if (source, initial.kind, start < 0) == (np.uint64, "i", True) or (source.kind == "i" and start >= 2**63):
                with pytest.raises(ValueError, match="does not fit"):
                    call()
            elif result.kind == "f":
                with np.errstate(over="ignore"):
                    assert call() == result.type(float(expected)), (source, initial, result, start)
            elif (
                "f" not in (source.kind, initial.kind) and edge_values(result)[0] <= expected <= edge_values(result)[-1]
            ):
                assert call() == expected, (source, initial, result, start)


def test_a_python_float_starts_a_fold_of_integers_into_floats(on):
    assert on.reduce(on.put([2**62, 2**62], np.int64), OpKind.PLUS, np.float64, h_init=0.5) == 2.0**63


def test_int64_folds_into_floats_neither_wrap_nor_truncate(on):
    times = on.put([17 * 10**17] * 10, np.int64)
    for op in (OpKind.PLUS, "a + b"):
        assert on.reduce(times, op, np.float64, h_init=0) == 17e18
    assert on.reduce(on.put([3, 2], np.int64), lambda a, b: (a * a + b * b) ** 0.5, np.float64) == pytest.approx(
        13**0.5
    )


def test_a_widened_unsigned_item_may_become_negative_later(on):
    doubled = kiln.TransformIterator(on.put([1, 2], np.uint8), lambda x: x * 2)
    assert on.reduce(kiln.TransformIterator(doubled, lambda y: y - 10), OpKind.PLUS, np.float64) == -14


def test_the_parts_of_tuples_are_not_narrowed(on):
    def add(a, b):
        return a[0] + b[0], a[1] + b[1]

    pairs = kiln.TransformIterator(on.put([200, 100, 3], np.uint8), lambda x: (x, 1))
    mean, total, count = on.zeros(1, np.float64), on.zeros(1, np.int32), on.zeros(1, np.int8)
    kiln.reduce_into(d_in=pairs, d_out=kiln.TransformOutputIterator(mean, lambda s: s[0] / s[1]), op=add, h_init=(0, 0))
    kiln.reduce_into(d_in=pairs, d_out=kiln.ZipIterator(total, count), op=add)
    assert (on.list(mean), on.list(total), on.list(count)) == ([101], [303], [3])


def test_a_tuple_that_does_not_fit_its_struct_is_a_fault():
    out = np.zeros(2, [("key", "u1"), ("index", "i8")])
    keys = kiln.ZipIterator(np.int32([256, 3]), np.arange(2))
    with pytest.raises(kiln.FaultError, match="uint8 field"):
        kiln.merge_sort(d_in_keys=keys, d_out_keys=out, op=lambda a, b: a.key < b.key)


def test_captured_float32_arrays_have_accurate_totals(on):
    tenths, out = on.put(np.full(10**6, 0.1, np.float32)), on.zeros(1, np.float32)
    kiln.unary_transform(d_in=out, d_out=out, op=lambda x: tenths.sum() * np.mean(tenths) + tenths.std())
    assert on.list(out) == [pytest.approx(10**4, rel=1e-6)]


def test_an_int64_keeps_its_digits_beside_a_float_or_faults():
    items, out = np.int64([2**53 + 1]), np.zeros(1, np.int64)
    kiln.unary_transform(d_in=items, d_out=out, op=lambda x: min(x, np.inf))
    assert out[0] == items[0]
    with pytest.raises(kiln.FaultError, match="cannot hold an integer"):
        kiln.unary_transform(d_in=items, d_out=out, op=lambda x: max(x, 0.0))


def test_long_float_folds_are_as_accurate_as_a_tree(on):
    n = 10**7
    tenths, exact = on.put(np.full(n, 0.1, np.float32)), pytest.approx(10**6, rel=1e-5)
    out, sums = on.zeros(n, np.float32), on.zeros(2, np.float32)
    assert on.reduce(tenths, OpKind.PLUS, np.float32) == exact
    kiln.inclusive_scan(d_in=tenths, d_out=out, op=OpKind.PLUS)
    assert np.allclose(on.get(out), np.arange(1, n + 1) / 10, rtol=1e-5, atol=0)

    ends = on.put([0, n], np.int32)
    kiln.segmented_reduce(
        d_in=tenths, d_out=sums[:1], start_offsets_in=ends[:1], end_offsets_in=ends[1:], op=OpKind.PLUS
    )
    assert on.list(sums)[0] == exact
    kiln.segmented_reduce(d_in=tenths, d_out=sums, segment_size=n // 2, segment_stride=2, op=OpKind.PLUS)
    assert sum(on.list(sums)) == exact
    kiln.reduce_by_key(
        d_in_keys=kiln.ConstantIterator(1),
        d_in_values=tenths,
        d_out_keys=kiln.DiscardIterator(),
        d_out_values=out,
        d_out_num_runs=kiln.DiscardIterator(),
        op=OpKind.PLUS,
    )
    assert on.list(out[:1])[0] == exact


def test_many_long_columns_are_no_running_totals(cupy):
    columns, rows = 1 << 20, 40_000
    out = cupy.zeros(columns, np.float32)
    tenths = kiln.ConstantIterator(np.float32(0.1))
    kiln.segmented_reduce(d_in=tenths, d_out=out, segment_size=rows, segment_stride=columns, op=OpKind.PLUS)
    assert np.allclose(out.get(), rows / 10, rtol=1e-5, atol=0)

    # The chains keep their order, whether rows are read in aligned packs, in shifted ones or item by item.
    for columns in (1 << 19, (1 << 19) + 1):
        table = cupy.arange(1100, dtype=np.int32)[:, None] + cupy.zeros(columns, np.int32)
        for items in (table, kiln.TransformIterator(table, "x", np.int64)):
            last = cupy.zeros(columns, np.int32)
            op = "a < b ? b : 1 << 30"
            kiln.segmented_reduce(d_in=items, d_out=last, segment_size=1100, segment_stride=columns, op=op)
            assert (last == 1099).all()


@pytest.mark.parametrize("op", [lambda a, b: a + b, "a + b"])
def test_16_bit_floats_are_folded_in_float32(on, op):
    out = on.zeros(10_000, np.float16)
    kiln.inclusive_scan(d_in=on.put(np.ones(10_000, np.float16)), d_out=out, op=op)
    assert on.list(out) == np.arange(1, 10_001).astype(np.float16).tolist()


def test_transform_iterators_yield_what_their_operators_yield(on):
    assert on.reduce(kiln.TransformIterator(on.put([200, 100], np.uint8), "x * x"), OpKind.PLUS, np.int64) == 50_000
    assert on.reduce(kiln.TransformIterator(on.put([1, 3], np.int32), "x * 0.5"), OpKind.PLUS, np.float64) == 2


@pytest.mark.parametrize("hundredfold", [lambda x: x * 100, "x * 100"])
def test_output_transforms_take_what_they_are_given(on, hundredfold):
    items, out = on.put([0.75, 0.5], np.float32), on.zeros(2, np.int32)
    scaled = kiln.ReverseIterator(kiln.TransformOutputIterator(out, hundredfold))
    kiln.inclusive_scan(d_in=items, d_out=scaled, op=OpKind.PLUS)
    assert on.list(out) == [125, 75]
    kiln.unary_transform(d_in=on.put([1, 3], np.int8), d_out=scaled, op=lambda x: x / 4)
    assert on.list(out) == [75, 25]


def test_an_operator_on_untyped_pointers_keeps_its_type(on):
    source = "void add(void* a, void* b, void* r) { *(float*)r = *(float*)a + *(float*)b; }"
    assert on.reduce(on.put([1, 2], np.float32), kiln.RawOp(source=source, name="add"), np.float64, h_init=0) == 3


def test_any_byte_but_zero_is_true(on):
    raw = np.tile(np.uint8([0, 255, 2, 0, 1, 128, 0, 255]), 5000)
    flags, truth = on.put(raw.view(bool)), raw != 0
    assert on.reduce(flags[:8], OpKind.PLUS, np.int64) == 5
    assert on.reduce(flags[1:], OpKind.PLUS, np.int64) == truth.sum()
    assert on.reduce(flags[::3], OpKind.PLUS, np.int64) == truth[::3].sum()
    assert on.reduce(flags[1:3], OpKind.BIT_XOR, bool) is False

    kept, count = on.zeros(raw.size, bool), on.zeros(1, np.int64)
    kiln.unique(d_in=flags, d_out=kept, d_out_num_selected=count, op=OpKind.EQUAL_TO)
    assert on.list(count) == [1 + np.count_nonzero(truth[1:] != truth[:-1])]
    records = on.put(raw.view([("on", "?"), ("level", "u1")]))
    assert on.map(records, "x.on + 1", np.uint8) == (truth[::2] + 1).tolist()


def test_a_plan_keeps_its_flags_and_optional_sizes(on):
    items, out = on.put([1, 2, 3, 4], np.int32), on.zeros(4, np.int32)
    scan = kiln.algorithm("scan").make(in_=items, out=out, op=OpKind.PLUS, init=0, exclusive=1)
    for plan in (scan, pickle.loads(pickle.dumps(scan))):
        plan(in_=items, out=out, init=0)
        assert on.list(out) == [0, 1, 3, 6]
    columns = kiln.make_segmented_reduce(items, out[:2], op=OpKind.PLUS, segment_size=2, segment_stride=2)
    columns(d_in=items, d_out=out[:2], segment_size=2)
    assert on.list(out[:2]) == [4, 6]


def test_a_type_past_a_limit_is_refused_before_it_is_taken_apart():
    deep = np.dtype(np.int8)
    for _ in range(2000):
        deep = np.dtype([("inner", deep)])
    for dtype, words in (([("v", "u1", (10**8,))], "limit is 4096"), (deep, "64 deep")):
        with pytest.raises(kiln.Error, match=words):
            kiln.for_each(d_in=np.empty(0, dtype), op="")
        with pytest.raises(kiln.Error, match=words):
            kiln.gpu_struct({"field": dtype})
