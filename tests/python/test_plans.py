import concurrent.futures
import gc
import pathlib
import pickle
import threading
import weakref

import numpy as np
import pytest

import kiln
from kiln import OpKind


def test_two_phases(on):
    items, out = on.put(np.ones(300_000), np.int32), on.zeros(1, np.int32)
    plan = kiln.make_reduce_into(items, out, OpKind.PLUS, 0)
    size = plan(temp_storage=None, d_in=items, d_out=out, h_init=1)
    assert on.list(out) == [0]
    plan(temp_storage=on.zeros(size, np.uint8), d_in=items, d_out=out, op=OpKind.PLUS, h_init=1, stream=None)
    assert on.list(out) == [300_001]
    plan(d_in=items, d_out=out, h_init=np.int32(2))
    assert on.list(out) == [300_002]


def test_a_plan_with_no_storage_at_sizes_that_need_scratch_and_at_others(on):
    items, out = on.put(np.ones(300_000), np.int16), on.zeros(1, np.int32)
    plan = kiln.make_reduce_into(items, out, OpKind.PLUS)
    for n in (3, 300_000, 4, 200_000):
        plan(d_in=items, d_out=out, num_items=n)
        assert on.list(out) == [n]


def test_equal_requests_share_a_plan(on):
    plans = [kiln.make_reduce_into(on.zeros(n, np.int32), on.zeros(1, np.int32), OpKind.PLUS, n) for n in (1, 2)]
    assert plans[0] is plans[1]


def test_other_dtypes_are_refused(on):
    out = on.zeros(1, np.int32)
    plan = kiln.make_reduce_into(d_in=out, d_out=out, op=OpKind.PLUS, h_init=0)
    with pytest.raises(TypeError, match=r"'d_in'.*int32.*float64"):
        plan(d_in=on.zeros(1, np.float64), d_out=out, h_init=0)
    with pytest.raises(TypeError, match=r"'h_init'.*int32.*float32"):
        plan(d_in=out.copy(), d_out=out, h_init=np.float32(0))


def test_a_plan_follows_its_operator_and_layouts(on):
    offset, step = 1, lambda x: x
    items, out = on.put([1, 2], np.int32), on.zeros(2, np.int32)
    plan = kiln.make_unary_transform(items, out, lambda x: step(x) + offset)

    def run(**changes):
        plan(**{"d_in": items, "d_out": out} | changes)
        return on.list(out)

    assert run() == [2, 3]
    offset = 10
    assert run() == [11, 12]
    step = lambda x: -x
    assert run() == [9, 8]
    assert run(d_in=items[::-1], op="x") == [2, 1]


def test_nothing_keeps_an_array_alive(on):
    items, table, out = on.zeros(2, np.int32), on.zeros(1, np.int32), on.zeros(1, np.int32)
    references = [weakref.ref(array) for array in (items, table, out)]
    mapped = kiln.TransformIterator(items, (lambda t: lambda x: t[x])(table))
    plan = kiln.make_reduce_into(mapped, out, OpKind.PLUS)
    plan(d_in=mapped, d_out=out)
    del items, table, out, mapped
    gc.collect()
    assert [reference() for reference in references] == [None] * 3


def test_threads_share_a_plan_and_start_cold(on):
    def add_up(t):
        items, out = on.put([t] * 1000, np.int16), on.zeros(1, np.int64)
        scaled = kiln.TransformIterator(items, lambda x: x * t)
        start.wait()
        plan = kiln.make_reduce_into(scaled, out, "b + a")
        return {plan(d_in=scaled, d_out=out) or on.list(out)[0] for _ in range(500)}

    start, before = threading.Barrier(8), kiln.counters().links
    with concurrent.futures.ThreadPoolExecutor(8) as pool:
        assert list(pool.map(add_up, range(8))) == [{1000 * t * t} for t in range(8)]
    assert kiln.counters().links == before + 1


def test_a_host_run_releases_the_gil():
    flags = np.zeros(2, np.int32)
    source = """void wait(long long& flags) {
      volatile int* flag = (int*)flags;
      flag[0] = 1;
      for (long long spins = 0; spins < 20000000000 && !flag[1]; ++spins) {}
      flags = flag[1];
    }"""
    address = np.int64([flags.ctypes.data])
    thread = threading.Thread(
        target=kiln.for_each, kwargs={"d_in": address, "op": kiln.RawOp(source=source, name="wait")}
    )
    thread.start()
    while thread.is_alive() and not flags[0]:
        pass
    flags[1] = 1
    thread.join()
    assert address[0] == 1


def test_pickling(on):
    weight = 3
    items, out = on.put([1, 2], np.int32), on.zeros(2, np.int32)
    plan = pickle.loads(pickle.dumps(kiln.make_unary_transform(items, out, lambda x: x * weight)))
    plan(d_in=items, d_out=out)
    assert on.list(out) == [3, 6]
    with pytest.raises(TypeError, match="int32"):
        plan(d_in=on.zeros(2, np.int8), d_out=out)
    for algorithm in (kiln.select, kiln.algorithm("scan")):
        assert pickle.loads(pickle.dumps(algorithm)) is algorithm


def test_an_unpickled_plan_takes_an_iterator_whose_type_is_now_inferred_otherwise():
    items, out = np.float32([1, 2]), np.zeros(1)
    plan = kiln.make_reduce_into(kiln.TransformIterator(items, lambda x: x * 0.5, np.float64), out, kiln.OpKind.PLUS)
    pickle.loads(pickle.dumps(plan))(d_in=kiln.TransformIterator(items, lambda x: x * 0.5), d_out=out)
    assert out[0] == 1.5


def test_what_release_0_1_0_pickled_still_runs(host):
    """That release wrote the file, which must never be regenerated."""
    old = pickle.loads(pathlib.Path(__file__).with_name("release-0.1.0.pickle").read_bytes())
    items, total, halves = np.int32([1, 2, 3]), np.zeros(1, np.int64), np.float16([1, 2, 3, 0])
    old["sum"](d_in=items, d_out=total, h_init=4)
    old["halves"](d_in=halves[:3], d_out=halves[3:], h_init=0.5)
    old["scan"](in_=items, out=items)
    assert (total[0], halves[3], items.tolist()) == (10, 6.5, [1, 3, 6])
    old["records"](d_in=np.array([(21, 0)], kiln.gpu_struct({"a": np.int8, "b": np.float64})), d_out=total)
    assert total[0] == 42
    assert host.read(old["iterator"]) == [(3, -6), (1, -7)]
    kiln.reduce_into(d_in=items, d_out=old["output"], op=OpKind.PLUS)
    assert old["output"]._arguments[0].tolist() == [20]
