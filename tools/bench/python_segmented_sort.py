"""Times segmented_sort along an axis beside torch.sort. Both give the sorted float32 keys and their int64 indices."""

from functools import partial

import torch
from python_timing import microseconds

import kiln

# Each is [outer, length, inner], and is sorted along its middle axis.
SHAPES = (
    (10, 100, 1),
    (1 << 10, 1024, 1),
    (1 << 22, 16, 1),
    (1 << 19, 128, 1),
    (1 << 16, 1024, 1),
    (1 << 14, 4096, 1),
    (512, 131072, 1),
    (1 << 11, 8, 4096),
    (1 << 14, 64, 64),
    (64, 1024, 1024),
    (4, 65536, 256),
)


def compare(outer: int, length: int, inner: int) -> None:
    keys = torch.randn(outer, length, inner, device="cuda")
    ours, theirs = ((torch.empty_like(keys), torch.empty_like(keys, dtype=torch.int64)) for _ in range(2))
    kiln_sort = partial(
        kiln.segmented_sort,
        d_in_keys=keys,
        d_out_keys=ours[0],
        d_in_values=torch.arange(length, device="cuda").view(1, length, 1).expand_as(keys),
        d_out_values=ours[1],
        num_segments=outer * inner,
        segment_size=length,
        segment_stride=inner,
    )
    torch_sort = partial(torch.sort, keys, dim=1, stable=True, out=theirs)
    kiln_sort()
    torch_sort()
    if not all(map(torch.equal, ours, theirs)):
        raise RuntimeError("the result is wrong")
    kiln_us, torch_us = microseconds(kiln_sort), microseconds(torch_sort)
    print(outer, length, inner, f"{kiln_us:.1f} {torch_us:.1f} {torch_us / kiln_us:.2f}x")


if __name__ == "__main__":
    print(f"{torch.cuda.get_device_name()}; PyTorch {torch.__version__}; outer, length, inner, Kiln's us, PyTorch's us")
    for shape in SHAPES:
        compare(*shape)
