"""Each algorithm's keywords, against plain Python."""

import itertools
import os

import numpy as np
import pytest

import kiln
from kiln import OpKind

SIZES = (0, 1, 33, 5000)


def test_reduce(on, rng):
    for n in SIZES:
        items = rng.integers(-99, 99, n, np.int32)
        assert on.reduce(on.put(items), OpKind.PLUS, np.int32, h_init=5) == 5 + items.sum()
    assert on.reduce(on.put(items), OpKind.PLUS, np.int32, h_init=np.array([0], np.int32), num_items=9) == sum(
        items[:9]
    )


def test_scans_keep_operands_in_order(on):
    items, out = on.put([4, 0, 9, 0, 0, 2], np.int32), on.zeros(6, np.int32)
    kiln.inclusive_scan(d_in=items, d_out=out, op=lambda a, b: b if b != 0 else a)
    assert on.list(out) == [4, 4, 9, 9, 9, 2]
    kiln.exclusive_scan(d_in=items, d_out=items, op="b != 0 ? b : a", init_value=7)
    assert on.list(items) == [7, 4, 4, 9, 9, 9]


def test_segmented_reduce(on, rng):
    items = rng.integers(0, 99, 600, np.int32)
    offsets, out = on.put([0, 0, 1, 40, 600], np.int64), on.zeros(4, np.int32)
    keywords = {"d_in": on.put(items), "op": OpKind.PLUS, "h_init": 1}
    kiln.segmented_reduce(d_out=out, start_offsets_in=offsets[:-1], end_offsets_in=offsets[1:], **keywords)
    assert on.list(out) == [1 + items[a:b].sum() for a, b in itertools.pairwise(on.list(offsets))]

    # As in cuda.compute, a bound may come with the call alone.
    ragged = {"d_out": on.zeros(4, np.int32), "start_offsets_in": offsets[:-1], "end_offsets_in": offsets[1:]}
    kiln.make_segmented_reduce(**ragged, **keywords)(max_segment_size=560, **ragged, **keywords)
    assert on.list(ragged["d_out"]) == on.list(out)

    kiln.segmented_reduce(d_out=out, segment_size=150, **keywords)
    assert on.list(out) == (1 + items.reshape(4, 150).sum(1)).tolist()
    kiln.segmented_reduce(d_out=out, segment_size=150, segment_stride=2, **keywords)
    assert on.list(out) == (1 + items.reshape(2, 150, 2).sum(1)).ravel().tolist()
    with pytest.raises(ValueError, match=r"'d_in'.* 600 items.* 604"):
        kiln.segmented_reduce(d_out=out, segment_size=151, **keywords)


def test_merge_sort_is_stable(on, rng):
    for n in SIZES:
        keys = rng.integers(0, 1000, n, np.int32)
        d_keys, order = on.put(keys), on.zeros(n, np.int64)
        kiln.merge_sort(
            d_in_keys=d_keys,
            d_in_values=kiln.CountingIterator(0),
            d_out_keys=d_keys,
            d_out_values=order,
            op=lambda a, b: a % 10 < b % 10,
        )
        assert on.list(order) == np.argsort(keys % 10, kind="stable").tolist()
        assert on.list(d_keys) == keys[on.get(order)].tolist()


def test_merge_sort_into_an_iterator(on):
    out = on.zeros(3, np.int32)
    kiln.merge_sort(d_in_keys=on.put([3, 1, 2], np.int32), d_out_keys=kiln.ReverseIterator(out), op=OpKind.LESS)
    assert on.list(out) == [3, 2, 1]


def test_unique(on):
    keys, out, count = on.put([1, 1, 2, 5, 5, 1], np.int32), on.zeros(6, np.int32), on.zeros(1, np.uint8)
    kiln.unique(d_in=keys, d_out=out, d_out_num_selected=count, op=OpKind.EQUAL_TO)
    assert (on.list(out), on.list(count)) == ([1, 2, 5, 1, 0, 0], [4])
    kiln.unique_by_key(
        d_in_keys=keys,
        d_in_items=on.put(range(6), np.int32),
        d_out_keys=kiln.DiscardIterator(),
        d_out_items=out,
        d_out_num_selected=count,
        op=lambda a, b: a // 3 == b // 3,
    )
    assert on.list(out)[: on.list(count)[0]] == [0, 3, 5]


def test_select(on, rng):
    items, out, count = rng.integers(0, 99, 5000, np.int32), on.zeros(5000, np.int32), on.zeros(1, np.int64)
    kiln.select(d_in=on.put(items), d_out=out, d_num_selected_out=count, cond=lambda x: x % 3 == 0)
    assert on.list(out)[: on.list(count)[0]] == items[items % 3 == 0].tolist()


def test_binary_transform(on):
    out = on.zeros(3, np.float64)
    kiln.binary_transform(
        d_in1=on.put([1, 2, 3], np.int8), d_in2=on.put([2, 4, 4], np.float32), d_out=out, op=lambda a, b: a / b
    )
    assert on.list(out) == [0.5, 0.5, 0.75]


def test_for_each(on):
    items = on.put([1, 2, 3], np.int32)
    kiln.for_each(d_in=items, op="x *= 2")
    kiln.for_each(d_in=items, op=lambda x: x + 1, num_items=2)
    assert on.list(items) == [3, 5, 6]


def test_reduce_by_key(on):
    keys, sums, count = on.zeros(5, np.int32), on.zeros(5, np.float32), on.zeros(1, np.int32)
    keywords = {"d_in_keys": on.put([7, 7, 8, 3, 3], np.int32), "d_in_values": on.put([1, 2, 4, 8, 16], np.float32)}
    keywords |= {"d_out_keys": keys, "d_out_values": sums, "d_out_num_runs": count, "op": OpKind.PLUS}
    kiln.reduce_by_key(**keywords)
    assert (on.list(keys)[:3], on.list(sums)[:3], on.list(count)) == ([7, 8, 3], [3, 4, 24], [3])
    kiln.reduce_by_key(**keywords, equal=lambda a, b: (a > 5) == (b > 5))
    assert (on.list(sums)[:2], on.list(count)) == ([7, 24], [2])


def test_run_length_encode(on):
    keys, lengths, count = on.zeros(4, np.int32), on.zeros(4, np.int64), on.zeros(1, np.int32)
    items = on.put([7, 7, 8, 3, 3, 3, 7], np.int32)
    kiln.run_length_encode(d_in_keys=items, d_out_keys=keys, d_out_lengths=lengths, d_out_num_runs=count)
    assert (on.list(keys), on.list(lengths), on.list(count)) == ([7, 8, 3, 7], [2, 1, 3, 1], [4])
    plan = kiln.make_run_length_encode(items, keys, lengths, count, lambda a, b: (a > 5) == (b > 5))
    plan(d_in_keys=items, d_out_keys=keys, d_out_lengths=lengths, d_out_num_runs=count)
    assert (on.list(lengths)[:3], on.list(count)) == ([3, 3, 1], [3])


def test_expand(on, rng):
    items, counts = rng.random(3000, np.float32), rng.integers(0, 9, 3000)
    expected = np.repeat(items, counts).tolist()
    out, total = on.zeros(len(expected) + 1, np.float32), on.zeros(1, np.int64)
    kiln.expand(d_in=on.put(items), d_counts=on.put(counts), d_out=out, d_out_total=total)
    assert (on.list(out), on.list(total)) == ([*expected, 0], [len(expected)])


def test_expand_gives_pairs_of_a_parent_and_a_neighbour(on):
    starts, counts, total = on.put([10, 20, 30], np.int32), on.put([2, 0, 3], np.int32), on.zeros(1, np.int32)
    parents, neighbours = on.zeros(5, np.int64), on.zeros(5, np.int64)
    rows, pairs = kiln.ZipIterator(kiln.CountingIterator(0), starts), kiln.ZipIterator(parents, neighbours)
    plan = kiln.make_expand(rows, counts, pairs, total, lambda row, rank: (row[0], row[1] + rank))
    plan(d_in=rows, d_counts=counts, d_out=pairs, d_out_total=total)
    assert (on.list(parents), on.list(neighbours), on.list(total)) == ([0, 0, 2, 2, 2], [10, 11, 30, 31, 32], [5])


def test_select_by_a_mask(on):
    items, out, count = on.put([5, 6, 7], np.int32), on.zeros(2, np.int32), on.zeros(1, np.int32)
    kiln.select(d_in=items, d_out=out, d_num_selected_out=count, d_mask=on.put([True, False, True], np.bool_))
    assert (on.list(out), on.list(count)) == ([5, 7], [2])
    with pytest.raises(kiln.ArgumentError, match="either 'cond' or 'd_mask'"):
        kiln.select(d_in=items, d_out=out, d_num_selected_out=count)


def test_group_by(on, rng):
    keys, values = rng.integers(0, 50, 5000, np.int32), rng.integers(0, 99, 5000, np.int32)
    groups, totals, count = on.zeros(50, np.int32), on.zeros(50, np.int64), on.zeros(1, np.int32)
    keywords = {"d_in_keys": on.put(keys), "d_in_values": on.put(values)}
    keywords |= {"d_out_keys": groups, "d_out_values": totals, "d_out_num_groups": count}
    kiln.group_by(**keywords, op=OpKind.PLUS)
    assert (on.list(groups), on.list(count)) == (list(range(50)), [50])
    assert on.list(totals) == np.bincount(keys, values).tolist()
    kiln.make_group_by(**keywords, op=lambda a, b: b, less=lambda a, b: a > b)(**keywords)
    assert on.list(totals) == [values[keys == key][-1] for key in reversed(range(50))]


def test_an_algorithm_by_name(host):
    out = np.zeros(3, np.int32)
    kiln.algorithm("scan")(in_=np.int32([1, 2, 3]), out=out, op=OpKind.PLUS, init=0, exclusive=True)
    assert out.tolist() == [0, 1, 3]
    with pytest.raises(kiln.NotFoundError, match="no plugin"):
        kiln.algorithm("nonesuch")


def test_an_outside_plugin(on, build):
    kiln.load_plugin(build / "lib/fixtures/acme.count_if.so")
    count_if, total = kiln.algorithm("acme.count_if"), on.zeros(1, np.uint64)
    keywords = {"items": on.put([0.5, 2.5, 9.0]), "keep": lambda x: x > 1, "total": total}
    count_if(**keywords)
    assert on.list(total) == [2]
    with pytest.raises(ValueError, match=r"'items'.*3 items.*4"):
        count_if.make(**keywords)(**keywords, n=4)


def test_plain_numbers_widen_nothing(on):
    items = on.put([2**24, 1, 1], np.float32)
    assert on.reduce(items[:1], OpKind.PLUS, np.float32, h_init=0.5) == 2**24
    assert on.reduce(items, OpKind.PLUS, np.float32, h_init=np.float64(0)) == 2**24 + 2
    assert on.reduce(on.put([5], np.uint64), OpKind.MAXIMUM, np.uint64, h_init=2**64 - 1) == 2**64 - 1


def test_results_are_converted(on):
    assert on.reduce(on.put([1, 2, 3], np.int32), OpKind.PLUS, np.float32) == 6.0
    out = on.put([0, 77], np.int32)
    kiln.reduce_into(d_in=on.put([-1, -2], np.int64), d_out=out, op=OpKind.PLUS)
    assert on.list(out) == [-3, 77]


def test_the_initial_value_may_lie_in_an_array(on):
    assert on.reduce(on.put([1, 2], np.int32), OpKind.PLUS, np.int32, h_init=on.put([10], np.int32)) == 13


def test_op_kinds_follow_the_c_header():
    header = os.path.join(os.path.dirname(__file__), "../../core/include/kiln/c/operator.h")
    with open(header) as file:
        listed = file.read().partition("enum kiln_builtin {")[2].partition("}")[0].replace(",", " ").split()
    assert listed == [f"KILN_{OpKind(i).name}" for i in range(len(OpKind))]
