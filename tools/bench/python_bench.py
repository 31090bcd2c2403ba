"""Measures Kiln's Python package beside cuda.compute, CuPy and PyTorch, all of which must be installed."""

import argparse
import importlib

PARTS = ("calls", "builds", "sizes", "jobs")

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parts = parser.parse_args().only

    import cupy
    import torch

    print(f"{torch.cuda.get_device_name()}; CuPy {cupy.__version__}, PyTorch {torch.__version__}")
    for part in parts:
        print()
        importlib.import_module(f"python_{part}").main()
