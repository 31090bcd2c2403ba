"""segmented_scan and scan_by_key, beside NumPy."""

import itertools

import numpy as np
import pytest

import kiln


def test_between_offsets(on, rng):
    offsets = np.cumsum([2, 5, 0, 1, 40, 700, 40000]).astype("i4")
    items = rng.integers(-50, 50, offsets[-1] + 3).astype("i4")
    at, out = on.put(offsets), on.zeros(len(items), "i8")
    kiln.segmented_scan(d_in=on.put(items), d_out=out, start_offsets_in=at[:-1], end_offsets_in=at[1:], op="a + b")
    sums = [np.cumsum(items[begin:end]) for begin, end in itertools.pairwise(offsets)]
    assert on.list(out) == [0, 0, *np.concatenate(sums), 0, 0, 0]


def test_a_plan_takes_any_axis_in_reverse_with_a_value_for_each_segment(on, rng):
    items = rng.integers(0, 1000, (3, 50, 7))
    plan = None
    for axis in range(3):
        inits = rng.integers(0, 500, np.delete(items.shape, axis))
        data = on.put(items.ravel())
        keywords = {
            "d_in": data,
            "d_out": data,
            "op": kiln.OpKind.MAXIMUM,
            "d_init_values": on.put(inits.ravel()),
            "exclusive": True,
            "reverse": True,
            "segment_size": items.shape[axis],
            "segment_stride": items.strides[axis] // items.itemsize,
        }
        plan = plan or kiln.make_segmented_scan(**keywords)
        plan(**keywords)
        extended = np.concatenate([np.expand_dims(inits, axis), np.flip(items, axis)], axis)
        expected = np.flip(np.delete(np.maximum.accumulate(extended, axis), -1, axis), axis)
        assert on.list(data) == expected.ravel().tolist()


def test_by_key(on):
    keys, values = on.put(np.float32([1, 1, 2, 2, 2, 1])), on.put(np.int32([1, 2, 3, 4, 5, 6]))
    kiln.scan_by_key(d_in_keys=keys, d_in_values=values, d_out_values=values, op=lambda a, b: a + b, init_value=10)
    assert on.list(values) == [11, 13, 13, 17, 22, 16]


def test_refusals(on):
    data, at = on.zeros(6, "f4"), on.zeros(1, "f4")
    with pytest.raises(kiln.ArgumentTypeError, match="integer"):
        kiln.segmented_scan(d_in=data, d_out=data, start_offsets_in=at, end_offsets_in=at, op="a + b")
    with pytest.raises(kiln.ArgumentError, match="init_value"):
        kiln.segmented_scan(d_in=data, d_out=data, op="a + b", num_segments=2, segment_size=3, exclusive=True)
