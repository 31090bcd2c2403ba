"""Views, dtypes and exchange protocols."""

import numpy as np
import pytest

import kiln
from kiln import OpKind


class OnlyDLPack:
    def __init__(self, array):
        self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, array.__dlpack_device__


class OldDLPack(OnlyDLPack):
    def __init__(self, array):
        super().__init__(array)
        self.__dlpack__ = lambda stream: array.__dlpack__(stream=stream)


def test_random_views(on, rng):
    items = rng.integers(0, 99, (4, 5, 6), np.int32)
    source = on.put(items)
    for _ in range(30):
        cut = tuple(slice(rng.integers(2) or None, None, rng.choice([-2, -1, 1, 2, 3])) for _ in range(3))
        order = tuple(rng.permutation(3).tolist())
        expected, out = np.zeros_like(items), on.zeros(items.shape, np.int32)
        view = expected[cut].transpose(order)
        view[...] = items[cut].transpose(order).cumsum().reshape(view.shape)
        kiln.inclusive_scan(d_in=source[cut].transpose(order), d_out=out[cut].transpose(order), op=OpKind.PLUS)
        assert on.list(out) == expected.tolist()


def test_views_may_interleave_or_coincide(on):
    items = on.put(range(6), np.int32)
    kiln.inclusive_scan(d_in=items[::2], d_out=items[1::2], op=OpKind.PLUS)
    kiln.inclusive_scan(d_in=items[::2], d_out=items[::2], op=OpKind.PLUS)
    assert on.list(items) == [0, 0, 2, 2, 6, 6]


@pytest.mark.parametrize("wrap", [OnlyDLPack, OldDLPack])
def test_dlpack(on, wrap):
    out = on.zeros(1, np.int32)
    kiln.reduce_into(d_in=wrap(on.put(range(10), np.int32)[1::3]), d_out=OnlyDLPack(out), op=OpKind.PLUS)
    assert on.list(out) == [12]


def test_read_only_dlpack():
    items = np.broadcast_to(np.int32([1]), 1)
    for out in (OnlyDLPack(items), OldDLPack(np.int32([0]))):  # An old capsule cannot say that it may be written.
        with pytest.raises(ValueError, match="read-only"):
            kiln.reduce_into(d_in=np.int32([1]), d_out=out, op=OpKind.PLUS)


def test_16_bit_floats(on):
    items = on.put([1.5, -2.25], np.float16)
    assert on.map(items, lambda x: x * 2, np.float16) == [3, -4.5]
    rounded = kiln.TransformIterator(items, lambda x: x + 256, kiln.types.bfloat16)
    assert on.reduce(rounded, OpKind.PLUS, np.float32, h_init=0.5) == 258 + 254 + 0.5


def test_unaligned_structs(on):
    items = on.put([(1, 0.5), (2, 0.25)], [("n", "u1"), ("x", "f8")])
    assert on.map(items, lambda p: (p.n + 1, p.x * p.n), items.dtype) == [(2, 0.5), (3, 0.5)]


def test_a_dtype_that_is_changed_in_place(host):
    table = np.array([(1, (2, 3))], [("a", "i4"), ("pair", [("b", "i4"), ("c", "i4")])])
    assert host.map(table, "x.pair.b", np.int32) == [2]
    table.dtype["pair"].names = ("c", "b")
    assert host.map(table, "x.pair.b", np.int32) == [3]
    table.dtype.names = ("pair", "a")
    assert host.map(table, "x.pair", np.int32) == [1]


COLUMN_SUMS = """
import sys, numpy, kiln
for rows in sys.argv[1:]:
    out = numpy.zeros(1)
    kiln.reduce_into(d_in=numpy.ones((int(rows), 3))[:, 0], d_out=out, op=kiln.OpKind.PLUS, h_init=0)
    print(int(out[0]), end=" ")
"""


@pytest.mark.parametrize("recorded", [100, 1])
def test_what_is_built_for_one_size_serves_every_size(python, tmp_path, recorded):
    python("-c", COLUMN_SUMS, recorded, KILN_CACHE_DIR=str(tmp_path))
    assert python("-c", COLUMN_SUMS, 0, 1, 7, KILN_CACHE_DIR=str(tmp_path), KILN_CXX="none") == "0 1 7"


COLUMNS_IN_ITERATORS = """
import sys, numpy, kiln
for rows in sys.argv[1:]:
    table, out = numpy.ones((int(rows), 3), int), numpy.zeros(1, int)
    gathered = kiln.PermutationIterator(table[:, 0], table[:, 1])
    parts = kiln.ZipIterator(gathered, table[:, 2], table[:, 2].copy())
    kiln.reduce_into(d_in=kiln.TransformIterator(parts, "x._0 + x._1 + x._2", int), d_out=out, op="a + b", h_init=0)
    print(out[0], end=" ")
"""


def test_what_is_built_with_rows_serves_empty_columns_inside_iterators(python, tmp_path):
    python("-c", COLUMNS_IN_ITERATORS, 100, KILN_CACHE_DIR=str(tmp_path))
    assert python("-c", COLUMNS_IN_ITERATORS, 0, 7, KILN_CACHE_DIR=str(tmp_path), KILN_CXX="none") == "0 21"
