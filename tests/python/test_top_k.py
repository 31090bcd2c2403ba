"""top_k and segmented_top_k, against NumPy's stable sort."""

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


def test_offsets_stay_inside_the_keys(host):
    keys, offsets = np.zeros(5, np.int32), np.array([0, 6])
    outputs = {"d_out_keys": np.zeros(2, np.int32), "d_out_indices": np.zeros(2, np.int64)}
    with pytest.raises(kiln.Error, match="out of range"):
        kiln.segmented_top_k(d_in_keys=keys, **outputs, start_offsets_in=offsets[:1], end_offsets_in=offsets[1:], k=2)
