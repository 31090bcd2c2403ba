"""The sum and the argmax of each event's short list of items, with a cut that is given at run time.

It runs on the GPU with CuPy, or on the CPU if given any argument.
"""

import importlib
import sys
from typing import Any

import numpy as np

import kiln

Summary = kiln.gpu_struct({"sum": np.float32, "argmax": np.int32})


def summarize(items: Any, offsets: Any, cut: float, out: Any) -> None:
    """Sets `out[i]` to the Summary of those of `items[offsets[i]:offsets[i + 1]]` that are above `cut`.

    `argmax` is the place in that list of the first of the greatest, or -1 if none passes the cut.
    """
    threshold = np.float32(cut)

    def one_event(begin: int, end: int) -> Any:
        total, greatest, argmax = np.float32(0), threshold, -1
        for i in range(begin, end):
            if items[i] > threshold:
                total += items[i]
            if items[i] > greatest:
                greatest, argmax = items[i], i - begin
        return Summary(total, argmax)

    # `items` and `threshold` are launch arguments, so a call with other arrays or another cut compiles nothing.
    kiln.binary_transform(d_in1=offsets[:-1], d_in2=offsets[1:], d_out=out, op=one_event)


if __name__ == "__main__":
    xp = importlib.import_module("numpy" if sys.argv[1:] else "cupy")
    energies, starts = xp.array([5, 30, 25, 12, 40], np.float32), xp.array([0, 3, 3, 5], np.int32)
    summaries = xp.empty(3, Summary.dtype)
    for least in (10, 28):
        summarize(energies, starts, least, summaries)
        print(f"above {least}:", summaries.tolist())
