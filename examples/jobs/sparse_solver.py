"""Solves x = A x + b by iteration, for a CSR matrix whose rows may have any lengths.

It runs on the GPU with CuPy, as one CUDA graph, or on the CPU if given any argument.
"""

import importlib
import sys
from functools import partial
from typing import Any

import numpy as np

import kiln


class Solver:
    """Each call replaces `x` by `A x + b`, `steps` times. The arrays' contents may change between calls."""

    def __init__(self, offsets: Any, columns: Any, values: Any, b: Any, x: Any, steps: int) -> None:
        xp = importlib.import_module("numpy" if isinstance(x, np.ndarray) else "cupy")
        product = xp.empty_like(x)
        terms = kiln.TransformIterator(kiln.ZipIterator(values, columns), lambda entry: entry[0] * x[entry[1]])
        rows = dict(d_in=terms, d_out=product, start_offsets_in=offsets[:-1], end_offsets_in=offsets[1:], h_init=0)
        sums = dict(d_in1=product, d_in2=b, d_out=x)

        # With plans and scratch of its own, the loop allocates nothing. The graph needs them to stay alive.
        multiply = kiln.make_segmented_reduce(op=kiln.OpKind.PLUS, **rows)
        scratch = xp.empty(multiply(temp_storage=None, **rows), np.uint8)
        add = kiln.make_binary_transform(op=kiln.OpKind.PLUS, **sums)
        self._launches = [partial(multiply, temp_storage=scratch, **rows), partial(add, **sums)] * steps

        self._graph = None
        if xp is not np:
            with xp.cuda.Stream(non_blocking=True) as stream:
                stream.begin_capture()
                self.loop()
                self._graph = stream.end_capture()

    def loop(self) -> None:
        for launch in self._launches:
            launch()

    def __call__(self) -> None:
        if self._graph is None:
            self.loop()
        else:
            self._graph.launch()


if __name__ == "__main__":
    # PageRank of three pages: 0 links to 1 and 2, 1 to 2, and 2 to 0.
    array = importlib.import_module("numpy" if sys.argv[1:] else "cupy").array
    links = array([0, 1, 2, 4], np.int32), array([2, 0, 0, 1], np.int32), 0.85 * array([1, 0.5, 0.5, 1], np.float32)
    ranks = array([0, 0, 0], np.float32)
    solve = Solver(*links, b=array([0.05] * 3, np.float32), x=ranks, steps=100)
    solve()
    print("ranks:", *(f"{rank:.3f}" for rank in ranks.tolist()))
