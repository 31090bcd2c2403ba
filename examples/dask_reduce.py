"""Reduces partitions on dask.distributed workers that share one cache, and then reduces their results.

The workers here are local processes with NumPy arrays. On a cluster, point KILN_CACHE_DIR at a shared folder and give
the workers CuPy arrays.
"""

from typing import Any

import numpy as np
from distributed import Client, LocalCluster

import kiln

PARTITIONS, LENGTH = 8, 1_000_000
Summary = kiln.gpu_struct({"count": np.int64, "lowest": np.int64, "highest": np.int64, "sum": np.int64})


def merge(a: Any, b: Any) -> Any:
    return Summary(a.count + b.count, min(a.lowest, b.lowest), max(a.highest, b.highest), a.sum + b.sum)


def summaries_of(items: Any) -> kiln.Iterator:
    return kiln.TransformIterator(items, lambda x: Summary(1, x, x, x))


def summarise(index: int, plan: kiln.Plan) -> Any:
    out = np.empty(1, Summary)
    plan(d_in=summaries_of(np.arange(index * LENGTH, (index + 1) * LENGTH)), d_out=out)
    return out


def main() -> None:
    # Making the plan fills the cache, so that no worker compiles.
    total = np.empty(1, Summary)
    plan = kiln.make_reduce_into(d_in=summaries_of(np.arange(0)), d_out=total, op=merge)
    scheduler = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}  # It answers HTTP even with no dashboard.
    local = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_kwargs": scheduler}
    with LocalCluster(n_workers=2, threads_per_worker=1, **local) as cluster, Client(cluster) as client:
        parts = client.gather(client.map(summarise, range(PARTITIONS), plan=plan))
        builds = client.run(lambda: kiln.counters().links)
    kiln.reduce_into(d_in=np.concatenate(parts), d_out=total, op=merge)
    print("count {}, lowest {}, highest {}, sum {}".format(*total[0]))
    print("builds on the workers:", sum(builds.values()))


if __name__ == "__main__":
    main()
