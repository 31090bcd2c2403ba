"""Reductions over any axes of a sliced N-dimensional array, with no copy.

It runs on the GPU with CuPy, or on the CPU if given any argument.
"""

import importlib
import math
import sys
from collections.abc import Sequence
from typing import Any

import numpy as np

import kiln


def reduce_axes(view: Any, axes: Sequence[int], op: kiln.OpKind, out: Any) -> None:
    """Folds `view` over `axes`, none of which is empty, into `out`, which has the shape of the other axes."""
    folded = sorted(axis % view.ndim for axis in axes)
    outer = [axis for axis in range(folded[-1]) if axis not in folded]
    inner = list(range(folded[-1] + 1, view.ndim))

    # Seen as [outer, folded, inner], the last axis stays last, so neighbouring threads read neighbouring memory.
    kiln.segmented_reduce(
        d_in=view.transpose(outer + folded + inner),
        d_out=out,
        op=op,
        segment_size=math.prod(view.shape[axis] for axis in folded),
        segment_stride=math.prod(view.shape[axis] for axis in inner),
    )


if __name__ == "__main__":
    xp = importlib.import_module("numpy" if sys.argv[1:] else "cupy")
    window = xp.arange(4 * 4 * 5, dtype=np.float32).reshape(4, 4, 5)[::2, 1:-1, 1:-1]
    maxima, sums = xp.empty(3, np.float32), xp.empty(2, np.float32)
    reduce_axes(window, (0, 1), kiln.OpKind.MAXIMUM, maxima)
    reduce_axes(window, (0, 2), kiln.OpKind.PLUS, sums)
    print("column maxima:", maxima.tolist(), "sums:", sums.tolist())
