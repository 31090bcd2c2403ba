import pickle

import numpy as np
import pytest

import kiln
from kiln import OpKind


def test_generated_items(on):
    assert on.read(kiln.CountingIterator(np.int16(5), step=-2) + 1, 3) == [3, 1, -1]
    assert on.read(kiln.ZipIterator(kiln.ConstantIterator(0.5), kiln.ReverseIterator(kiln.CountingIterator(0))), 2) == [
        (0.5, 0),
        (0.5, -1),
    ]


def test_iterators_over_memory(on):
    items = on.put([10, 11, 12, 13, 14, 15], np.int32)
    parts = kiln.ZipIterator(
        kiln.ReverseIterator(items) + 1,
        kiln.CacheModifiedInputIterator(items, "global"),
        kiln.PermutationIterator(items, on.put([4, 0, 4], np.uint8)),
        kiln.StridedIterator(items, 2, offset=1),
        kiln.StridedIterator(items, strides=(1, 3), shape=(3, 2)),
    )
    assert on.read(parts, 3) == [(14, 10, 14, 11, 10), (13, 11, 10, 13, 13), (12, 12, 14, 15, 11)]


def test_a_strided_iterator_stays_inside_its_array():
    with pytest.raises(ValueError, match="items 0 to 6 of an array of 6"):
        kiln.StridedIterator(np.zeros(6), 3, 3)


def test_a_transform_has_the_type_that_its_function_returns(on):
    halves = kiln.TransformIterator(on.put([1, 2], np.int32), lambda x: x / 2)
    assert (halves.dtype, halves.size, on.read(halves)) == (np.float64, 2, [0.5, 1])


def test_output_transforms(on):
    def root(total: np.float32):
        return np.sqrt(total)

    out = on.zeros(1, np.int32)
    kiln.reduce_into(d_in=on.put([4.5, 4.5], np.float32), d_out=kiln.TransformOutputIterator(out, root), op=OpKind.PLUS)
    assert on.list(out) == [3]


def test_fields_are_aligned_as_on_the_device(on):
    pairs = kiln.ZipIterator(on.put([7], np.int32), on.put([2 + 3j], np.complex128))
    assert on.map(pairs, lambda pair: pair[1].imag, np.float64) == [3.0]


def test_symbols_do_not_clash(on):
    doubled = kiln.TransformIterator(on.put([1, 2, 3], np.int32), lambda x: x * 2)
    products = kiln.TransformIterator(kiln.ZipIterator(doubled, doubled), lambda pair: pair[0] * pair[1])
    assert on.reduce(products, lambda a, b: a + b, np.int64) == 56


def test_shuffles(on):
    orders = {(n, seed): on.read(kiln.ShuffleIterator(n, seed)) for n in (0, 1, 7, 1000) for seed in (0, 1)}
    assert all(sorted(order) == list(range(n)) for (n, _), order in orders.items())
    assert abs(np.corrcoef([range(1000), orders[1000, 0], orders[1000, 1]]) - np.eye(3)).max() < 0.15


def test_captured_values_are_read_at_each_call(on):
    scale = 2
    scaled = kiln.ReverseIterator(kiln.TransformIterator(on.put([1, 2], np.int32), lambda x: x * scale))
    assert on.read(scaled) == [4, 2]
    scale = 5
    assert on.read(scaled) == [10, 5]


def test_pickling(host):
    offset = 100
    shifted = kiln.TransformIterator(np.int32([1, 2, 3]), lambda x: x + offset)
    negated = kiln.TransformIterator(kiln.CountingIterator(4), kiln.RawOp(expression="x * state", state=np.int8(-1)))
    assert host.read(pickle.loads(pickle.dumps(kiln.ZipIterator(shifted, negated) + 1))) == [(102, -5), (103, -6)]
