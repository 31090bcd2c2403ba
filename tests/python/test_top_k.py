"""top_k and segmented_top_k, against NumPy's stable sort."""

import subprocess
import sys

import numpy as np
import pytest

import kiln


def largest(keys, k, axis=-1):
    return np.take(np.argsort(-keys, axis=axis, kind="stable"), range(min(k, keys.shape[axis])), axis=axis)


def test_top_k(on, rng):
    keys = rng.integers(0, 999, 200_000, np.int32)
    best, indices = on.zeros(50, np.int32), on.zeros(50, np.int64)
    keywords = {"d_in_keys": on.put(keys), "d_out_keys": best, "d_out_indices": indices}
    kiln.top_k(**keywords)
    assert on.list(indices) == largest(keys, 50).tolist()
    assert on.list(best) == keys[largest(keys, 50)].tolist()

    before = on.list(indices)
    kiln.make_top_k(**keywords)(**keywords, k=10, num_items=4)
    assert on.list(indices) == largest(keys[:4], 10).tolist() + before[4:]
    with pytest.raises(ValueError, match=r"'k'.*negative"):
        kiln.top_k(**keywords, k=-1)
    with pytest.raises(ValueError, match="needs 51"):
        kiln.top_k(**keywords, k=51)


def test_top_k_with_a_function_and_values(on):
    keys, values = on.put([13, 21, 7, 41, 30], np.int32), on.put([0.5, 1.5, 2.5, 3.5, 4.5])
    chosen = on.zeros(3, np.float64)
    columns = {"d_in_keys": keys, "d_out_keys": kiln.DiscardIterator(), "d_in_values": values, "d_out_values": chosen}
    kiln.top_k(**columns, op=lambda a, b: a % 10 < b % 10)
    assert on.list(chosen) == [4.5, 1.5, 3.5]


def test_segmented_top_k(on, rng):
    keys = rng.integers(0, 99, (4, 300, 5), np.int32)
    best, indices = on.zeros((4, 7, 5), np.int32), on.zeros((4, 7, 5), np.int64)
    keywords = {"d_in_keys": on.put(keys), "d_out_keys": best, "d_out_indices": indices}
    kiln.segmented_top_k(**keywords, k=7, num_segments=20, segment_size=300, segment_stride=5)
    assert on.list(indices) == largest(keys, 7, axis=1).tolist()

    offsets, indices = on.put([0, 0, 2, 6000], np.int64), on.put(np.full((3, 3), -1))
    keywords |= {"d_out_indices": indices, "start_offsets_in": offsets[:-1], "end_offsets_in": offsets[1:]}
    kiln.segmented_top_k(**keywords, k=3)
    flat = keys.reshape(-1)
    assert on.list(indices) == [[-1] * 3, [*largest(flat[:2], 3), -1], largest(flat[2:], 3).tolist()]


def test_num_items_is_the_length_of_the_keys(on):
    def keywords(length, index_type):
        offsets = on.put([0, length], np.int64)
        return {
            "d_in_keys": on.put(np.arange(length, dtype=np.int32)),
            "d_out_keys": on.zeros(1, np.int32),
            "d_out_indices": on.zeros(1, index_type),
            "start_offsets_in": offsets[:1],
            "end_offsets_in": offsets[1:],
            "k": 1,
        }

    with pytest.raises(ValueError, match="300, which does not fit in int8"):
        kiln.segmented_top_k(**keywords(300, np.int8))
    longer = keywords(300, np.int64)
    kiln.make_segmented_top_k(**keywords(5, np.int64))(**longer)
    assert on.list(longer["d_out_indices"]) == [299]


NARROW_INDICES = """
import cupy, kiln
offsets, indices = cupy.array([0, 129]), cupy.zeros(1, cupy.int8)
segments = {"start_offsets_in": offsets[:1], "end_offsets_in": offsets[1:]}
keys = kiln.CountingIterator(0)
kiln.segmented_top_k(d_in_keys=keys, d_out_keys=kiln.DiscardIterator(), d_out_indices=indices, **segments, k=1)
cupy.cuda.Device().synchronize()
"""


def test_an_index_that_may_not_fit_is_a_fault_on_the_gpu(cupy):
    """A fault ends the CUDA context, so it needs a process of its own."""
    done = subprocess.run([sys.executable, "-c", NARROW_INDICES], capture_output=True, text=True, timeout=300)
    assert done.returncode != 0
    assert "too long for the type of its indices" in done.stderr


def test_offsets_stay_inside_the_keys(host):
    keys, offsets = np.zeros(5, np.int32), np.array([0, 6])
    outputs = {"d_out_keys": np.zeros(2, np.int32), "d_out_indices": np.zeros(2, np.int64)}
    with pytest.raises(kiln.Error, match="out of range"):
        kiln.segmented_top_k(d_in_keys=keys, **outputs, start_offsets_in=offsets[:1], end_offsets_in=offsets[1:], k=2)
