import pickle

import numpy as np
import pytest

import kiln
from kiln import OpKind


@kiln.gpu_struct
class Point:
    x: np.int32
    y: np.int32


Box = kiln.gpu_struct({"low": Point, "high": Point})


def test_values():
    box = Box(Point(1, 2), high={"x": 3, "y": 4})
    assert (box.low.y, box.high.x, box.dtype) == (2, 3, Box.dtype)
    assert isinstance(box, Box) and not isinstance(box, Point)
    assert pickle.loads(pickle.dumps(Box))((1, 2), (3, 4)) == box
    with pytest.raises(TypeError, match="x, y"):
        Point(1)
    with pytest.raises(ValueError, match="int32"):
        Point(1, 0.5)


def test_layout_is_cudas():
    padded = kiln.gpu_struct({"flag": np.bool_, "v": kiln.types.float4, "z": np.complex128})
    assert [padded.dtype.fields[name][1] for name in ("flag", "v", "z")] == [0, 16, 32]


def test_points_reduce_to_a_box(on):
    def join(a, b):
        low = Point(min(a.low.x, b.low.x), min(a.low.y, b.low.y))
        return Box(low, high=(max(a.high.x, b.high.x), max(a.high.y, b.high.y)))

    points = on.put([(1, 5), (3, 2)], Point)
    assert on.reduce(kiln.TransformIterator(points, lambda p: Box(p, p)), join, Box) == ((1, 2), (3, 5))
    with pytest.raises(TypeError, match="does not convert"):
        on.reduce(points, join, Box)


def test_a_struct_is_not_taken_for_another(host):
    size = kiln.gpu_struct({"width": np.int32, "height": np.int32})
    with pytest.raises(kiln.CompileError, match="does not convert"):
        host.map(np.zeros(1, Point), lambda p: p, size)


def test_a_zip_feeds_and_takes_structs(on):
    xs, ys = on.put([1, 3], np.int32), on.put([5, 2], np.int32)
    pairs = kiln.ZipIterator(xs, ys)
    assert on.reduce(pairs, lambda a, b: Point(a.x + b[0], a.y * b[1]), Point, h_init=Point(0, 1)) == (4, 10)
    kiln.exclusive_scan(
        d_in=on.put([(1, 2), (3, 4)], Point), d_out=pairs, op="{a.x + b.x, a.y + b.y}", init_value=(7, 8)
    )
    assert (on.list(xs), on.list(ys)) == ([7, 8], [8, 10])


def test_array_fields(on):
    dtype = np.dtype([("grid", np.int16, (2, 2)), ("row", np.uint8)], align=True)
    items = on.put([([[1, 2], [3, 4]], 1), ([[5, 6], [7, 8]], 0)], dtype)
    assert on.map(items, lambda s: s.grid[s.row][1], np.int16) == [4, 6]


def test_vectors(on):
    float3 = kiln.types.float3
    vectors = kiln.StridedIterator(on.put(range(6), np.float32), dtype=float3)
    assert on.reduce(vectors, OpKind.PLUS, float3, h_init=1) == (4, 6, 8)
    swapped = kiln.TransformIterator(vectors, lambda v: float3(v.z, v[1], v.x))
    assert swapped.dtype == kiln.types.float32x3.dtype
    assert on.read(swapped) == [(2, 1, 0), (5, 4, 3)]
