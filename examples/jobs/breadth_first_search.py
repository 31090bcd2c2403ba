"""Finds each vertex's distance from a source, in a directed graph in CSR form.

The sizes of the frontier and of its list of edges never leave the GPU, so a run of levels is one CUDA graph with no
wait inside it. It runs on the GPU with CuPy, or on the CPU if given any argument.
"""

import importlib
import sys
from functools import partial
from typing import Any

import numpy as np

import kiln
from kiln import OpKind

UNREACHED = -1


class Search:
    """The edges of vertex `v` lead to `targets[offsets[v]:offsets[v + 1]]`. The host looks at the frontier only once
    for every `levels` levels. A level whose frontier is empty changes no distance."""

    def __init__(self, offsets: Any, targets: Any, levels: int = 8) -> None:
        xp = importlib.import_module("numpy" if isinstance(targets, np.ndarray) else "cupy")
        vertices = offsets.size - 1
        distance = xp.empty(vertices, np.int32)
        frontier = xp.empty(vertices, targets.dtype)
        # The edges that leave the frontier are numbered in one sequence. Those of frontier[i] end just before ends[i].
        ends = xp.empty(vertices, np.int64)
        found = xp.empty_like(targets)

        # No call may write its own count, so each list has one of its own.
        level, frontier_size, edge_count, found_size = (xp.zeros(1, np.int64) for _ in range(4))

        def target_of(edge: int) -> Any:
            owner = np.searchsorted(ends[: frontier_size[0]], edge, side="right")
            return targets[offsets[frontier[owner] + 1] - (ends[owner] - edge)]

        def visit(vertex: int) -> None:
            distance[vertex] = level[0]

        degrees = kiln.TransformIterator(frontier, lambda v: offsets[v + 1] - offsets[v], np.int64)
        neighbours = kiln.TransformIterator(kiln.CountingIterator(0), target_of)
        is_new = lambda v: distance[v] == UNREACHED  # noqa: E731
        # A count on the device needs a bound. The others take theirs from the length of the array that they count. The
        # neighbours are in no array, so their bound is given here.
        edges = kiln.DeviceCount(edge_count, targets.size)

        steps: list[tuple[kiln.Algorithm, dict[str, Any]]] = [
            # Number the edges that leave the frontier.
            (kiln.inclusive_scan, dict(d_in=degrees, d_out=ends, op=OpKind.PLUS, num_items=frontier_size)),
            (kiln.reduce_into, dict(d_in=degrees, d_out=edge_count, op=OpKind.PLUS, h_init=0, num_items=frontier_size)),
            # Follow each of them, and keep the vertices that are new. Several edges may lead to the same one.
            (
                kiln.select,
                dict(d_in=neighbours, d_out=found, d_num_selected_out=found_size, cond=is_new, num_items=edges),
            ),
            (kiln.merge_sort, dict(d_in_keys=found, d_out_keys=found, op=OpKind.LESS, num_items=found_size)),
            # The frontier is shorter than `found`, but it has room for all that can be kept.
            (
                kiln.unique,
                dict(d_in=found, d_out=frontier, d_out_num_selected=frontier_size, op="a == b", num_items=found_size),
            ),
            (kiln.for_each, dict(d_in=level, op="x += 1")),
            (kiln.for_each, dict(d_in=frontier, op=visit, num_items=frontier_size)),
        ]

        # With plans and scratch of its own, the loop allocates nothing. The graph needs them to stay alive.
        calls = [partial(algorithm.make(**keywords), **keywords) for algorithm, keywords in steps]
        scratch = xp.empty(max(call(temp_storage=None) for call in calls), np.uint8)
        self._launches = [partial(call, temp_storage=scratch) for call in calls] * levels
        self._state = distance, frontier, frontier_size, level

        self._graph = None
        if xp is not np:
            with xp.cuda.Stream(non_blocking=True) as stream:
                stream.begin_capture()
                self._advance()
                self._graph = stream.end_capture()

    def _advance(self) -> None:
        for launch in self._launches:
            launch()

    def __call__(self, source: int) -> Any:
        """Returns the distances, in an array that the next search writes again."""
        distance, frontier, frontier_size, level = self._state
        distance.fill(UNREACHED)
        distance[source], frontier[0], frontier_size[0], level[0] = 0, source, 1, 0
        while frontier_size.item() > 0:
            if self._graph is None:
                self._advance()
            else:
                self._graph.launch()
        return distance


if __name__ == "__main__":
    # 0 leads to 1 and 2, both of those to 3, and 3 back to 0. Vertex 4 leads to 3, and nothing leads to it.
    array = importlib.import_module("numpy" if sys.argv[1:] else "cupy").array
    search = Search(array([0, 2, 3, 4, 5, 6], np.int32), array([1, 2, 3, 3, 0, 3], np.int32))
    print("distances from 0:", search(0).tolist(), "from 4:", search(4).tolist())
