"""The sorts that take a SortOrder and a DoubleBuffer."""

import itertools
import pickle
from functools import partial

import numpy as np
import pytest

import kiln
from kiln import DoubleBuffer, SortOrder

# The last three items lie in no segment.
OFFSETS = np.cumsum([0, 5, 0, 1, 40, 700, 20000])
N = OFFSETS[-1] + 3


def stable_order(keys):
    """The indices that sort each segment."""
    parts = [begin + np.argsort(keys[begin:end], kind="stable") for begin, end in itertools.pairwise(OFFSETS)]
    return np.concatenate([*parts, np.arange(OFFSETS[-1], N)])


@pytest.fixture
def keys(rng):
    return rng.integers(-50, 50, N).astype("f4")


@pytest.fixture
def segments(on):
    offsets = on.put(OFFSETS)
    return {"start_offsets_in": offsets[:-1], "end_offsets_in": offsets[1:]}


@pytest.mark.parametrize(
    ("ordering", "rank"),
    [
        ({}, np.positive),
        ({"order": SortOrder.ASCENDING}, np.positive),
        ({"order": SortOrder.DESCENDING}, np.negative),
        ({"op": lambda a, b: abs(a) < abs(b)}, np.abs),
    ],
    ids=["default", "ascending", "descending", "comparator"],
)
def test_segmented_sort(on, keys, segments, ordering, rank):
    keys_out, values_out = on.zeros(N, "f4"), on.zeros(N, "i8")
    kiln.segmented_sort(
        d_in_keys=on.put(keys),
        d_out_keys=keys_out,
        d_in_values=on.put(np.arange(N)),
        d_out_values=values_out,
        **segments,
        **ordering,
    )
    order = stable_order(rank(keys))[:-3]
    assert on.list(values_out) == [*order, 0, 0, 0]
    assert on.list(keys_out) == [*keys[order], 0, 0, 0]


def test_a_plan_takes_double_buffers_and_keeps_its_order(on, keys, segments):
    def buffers():
        return {
            "d_in_keys": DoubleBuffer(on.put(keys), on.zeros(N, "f4")),
            "d_in_values": DoubleBuffer(on.put(np.arange(N)), on.zeros(N, "i8")),
        }

    made = kiln.make_segmented_sort(**buffers(), **segments, order=SortOrder.DESCENDING)
    for plan in (made, pickle.loads(pickle.dumps(made))):
        given = buffers()
        counts = {"num_items": N, "num_segments": len(OFFSETS) - 1}
        arguments = given | segments | counts | {"d_out_keys": None, "d_out_values": None}
        size = plan(temp_storage=None, **arguments)
        assert on.list(given["d_in_keys"].current()) == list(keys)
        plan(temp_storage=on.zeros(size, "u1"), **arguments)
        assert on.list(given["d_in_values"].current()) == list(stable_order(-keys))
        assert on.list(given["d_in_keys"].current()) == list(keys[stable_order(-keys)])
        assert given["d_in_keys"].alternate() is not given["d_in_keys"].current()


def test_segmented_sort_along_an_axis(on, rng):
    cube = rng.random((3, 50, 7), "f4")
    cube[cube < 0.1] = np.nan
    data = on.put(cube)
    kiln.segmented_sort(d_in_keys=data, d_out_keys=data, num_segments=21, segment_size=50, segment_stride=7)
    np.testing.assert_array_equal(on.get(data), np.sort(cube, axis=1))


def test_segmented_sort_refuses(on, keys, segments):
    data = on.put(keys)
    with pytest.raises(TypeError, match="either order or op"):
        kiln.segmented_sort(d_in_keys=data, d_out_keys=data, **segments, order=SortOrder.ASCENDING, op="a < b")
    with pytest.raises(TypeError, match="d_out_keys"):
        kiln.segmented_sort(d_in_keys=data, **segments)
    with pytest.raises(ValueError, match=r"segment_size.* exceeds .*num_items"):
        kiln.segmented_sort(d_in_keys=data, d_out_keys=data, num_segments=N, segment_size=2, segment_stride=1)
    with pytest.raises(TypeError, match=r"num_segments.* must be given"):
        kiln.segmented_sort(d_in_keys=data, d_out_keys=data, segment_size=2, segment_stride=1)
    assert on.list(data) == list(keys)


@pytest.mark.parametrize("column", ["keys", "values"])
def test_a_double_buffer_refuses_another_output(on, keys, segments, column):
    buffers = {f"d_in_{name}": DoubleBuffer(on.put(keys), on.zeros(N, "f4")) for name in ("keys", "values")}
    output = f"d_out_{column}"
    for sort in (kiln.radix_sort, kiln.make_radix_sort, partial(kiln.segmented_sort, **segments)):
        with pytest.raises(TypeError, match=f"leave out {output}"):
            sort(**buffers, **{output: on.zeros(N, "f4")})
    # A program for cuda.compute may name one of the buffer's own arrays.
    buffer = buffers[f"d_in_{column}"]
    kiln.segmented_sort(**buffers, **segments, **{output: buffer.alternate()})
    assert on.list(buffer.current()) == list(keys[stable_order(keys)])


@pytest.mark.parametrize("dtype", ["i1", "u8"])
def test_segmented_sort_of_the_narrowest_and_widest_integers(on, rng, dtype):
    offsets = np.cumsum(np.arange(140))
    items = rng.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, offsets[-1], dtype, endpoint=True)
    data, at = on.put(items), on.put(offsets)
    kiln.segmented_sort(d_in_keys=data, d_out_keys=data, start_offsets_in=at[:-1], end_offsets_in=at[1:])
    assert on.list(data) == [item for part in np.split(items, offsets) for item in sorted(part.tolist())]


@pytest.mark.parametrize(("order", "rank"), [(SortOrder.ASCENDING, np.positive), (SortOrder.DESCENDING, np.negative)])
def test_radix_sort(on, keys, order, rank):
    expected = np.argsort(rank(keys), kind="stable")
    keys_out, values_out = on.zeros(N, "f4"), on.zeros(N, "i8")
    inputs = {"d_in_keys": on.put(keys), "d_in_values": on.put(np.arange(N))}
    kiln.radix_sort(**inputs, d_out_keys=keys_out, d_out_values=values_out, order=order, num_items=N)
    assert (on.list(keys_out), on.list(values_out)) == (list(keys[expected]), list(expected))

    buffers = {name: DoubleBuffer(array, on.zeros(N, array.dtype)) for name, array in inputs.items()}
    arguments = buffers | {"d_out_keys": None, "d_out_values": None}
    plan = kiln.make_radix_sort(**arguments, order=order)
    plan(**arguments, temp_storage=on.zeros(plan(**arguments, temp_storage=None, num_items=N), "u1"), num_items=N)
    assert [on.list(buffer.current()) for buffer in buffers.values()] == [list(keys[expected]), list(expected)]


def test_radix_sort_by_a_range_of_bits(on, rng):
    items = rng.integers(0, 1 << 32, 5000, "u4")
    buffer = DoubleBuffer(on.put(items), on.zeros(5000, "u4"))
    kiln.radix_sort(d_in_keys=buffer, order=SortOrder.ASCENDING, begin_bit=4, end_bit=11)
    assert on.list(buffer.current()) == list(items[np.argsort(items >> 4 & 127, kind="stable")])
    with pytest.raises(ValueError, match="no range within the 32 bits"):
        kiln.radix_sort(d_in_keys=buffer, begin_bit=4, end_bit=33)
    with pytest.raises(TypeError, match="order"):
        kiln.radix_sort(d_in_keys=buffer, order=lambda a, b: a % 7 < b % 7)
