"""Times torch.topk on the shapes of kiln-bench's cases of top_k and segmented_top_k, as a second peer for them."""

import statistics

import torch

# Rows, their length, and k.
SHAPES = (
    (1, 1000, 10),
    (1, 1 << 20, 10),
    (1, 1 << 20, 1000),
    (1, 1 << 28, 10),
    (1, 1 << 28, 1000),
    (512, 131072, 50),
    (64, 131072, 50),
    (64, 131072, 2048),
    (16384, 4096, 32),
    (16384, 4096, 256),
    (262144, 256, 8),
)


def microseconds(keys: torch.Tensor, k: int) -> float:
    """The median time between CUDA events, after one call to warm up."""
    start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
    times = []
    for _ in range(10):
        start.record()
        torch.topk(keys, k)
        end.record()
        end.synchronize()
        times.append(start.elapsed_time(end) * 1e3)
    return float(statistics.median(times[1:]))


if __name__ == "__main__":
    print(f"{torch.cuda.get_device_name()}; PyTorch {torch.__version__}; rows, length, k, us")
    for rows, length, k in SHAPES:
        print(rows, length, k, f"{microseconds(torch.randn(rows, length, device='cuda'), k):.1f}")
