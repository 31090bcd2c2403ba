import statistics
from collections.abc import Callable

import cupy


def microseconds(call: Callable[[], object], repeats: int = 1) -> float:
    """The median time for one call, between CUDA events, when calls follow each other without waiting."""
    events = [cupy.cuda.Event() for _ in range(8)]
    for event in events:
        for _ in range(repeats):
            call()
        event.record()
    events[-1].synchronize()
    return float(statistics.median(map(cupy.cuda.get_elapsed_time, events, events[1:])) * 1e3 / repeats)
