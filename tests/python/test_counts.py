"""Counts that lie in arrays, and outputs that hold only what is kept."""

import weakref

import numpy as np
import pytest

import kiln
from kiln import DeviceCount, OpKind
from test_gpu import DLPack, delay, total


@pytest.mark.parametrize("dtype", [np.int64, np.uint8])
def test_a_count_in_an_array(on, dtype):
    items = on.put(range(1, 201), np.int32)
    for n in (0, 1, 77, 200):
        assert on.reduce(items, OpKind.PLUS, np.int32, h_init=0, num_items=on.put([n], dtype)) == n * (n + 1) // 2


def test_calls_chain_through_their_counts(on, rng):
    items = rng.integers(0, 300, 5000, np.int32)
    kept, keys, lengths = (on.zeros(5000, np.int32) for _ in range(3))
    count, runs = on.zeros(1, np.int32), on.zeros(1, np.int32)
    kiln.select(d_in=on.put(items), d_out=kept, d_num_selected_out=count, cond="x % 3 == 1")
    kiln.merge_sort(d_in_keys=kept, d_out_keys=kept, op=OpKind.LESS, num_items=count)
    kiln.run_length_encode(d_in_keys=kept, d_out_keys=keys, d_out_lengths=lengths, d_out_num_runs=runs, num_items=count)
    expected = np.unique(items[items % 3 == 1], return_counts=True)
    assert [on.list(out)[: on.list(runs)[0]] for out in (keys, lengths)] == [each.tolist() for each in expected]


def test_a_count_of_segments(on):
    offsets, out = on.put([0, 2, 3, 6], np.int32), on.zeros(3, np.int64)
    ragged = {"d_out": out, "start_offsets_in": offsets[:-1], "end_offsets_in": offsets[1:]}
    kiln.segmented_reduce(d_in=on.put(range(6)), op=OpKind.PLUS, num_segments=on.put([2]), **ragged)
    assert on.list(out) == [1, 2, 0]


def test_the_bound_is_given_where_no_array_has_it(on):
    numbers, count = kiln.CountingIterator(1), on.put([4])
    assert on.reduce(numbers, OpKind.PLUS, np.int64, num_items=DeviceCount(count, 1000)) == 10
    with pytest.raises(kiln.Error, match="'num_items'"):
        on.reduce(numbers, OpKind.PLUS, np.int64, num_items=count)


def test_a_plan_takes_both_kinds_of_count(on):
    items, out, count = on.put(range(1, 201), np.int32), on.zeros(1, np.int32), on.put([3])
    plan = kiln.make_reduce_into(items, out, OpKind.PLUS)
    for num_items, expected in [(count, 6), (4, 10), (DeviceCount(count, 5), 6), (None, 20100), (count, 6)]:
        plan(d_in=items, d_out=out, num_items=num_items)
        assert on.list(out) == [expected]


def test_a_plan_holds_no_count(on):
    items, count = on.zeros(2, np.int32), on.put([1])
    plan, reference = kiln.make_reduce_into(items, items[:1], OpKind.PLUS, num_items=count), weakref.ref(count)
    del count
    assert plan is not None and reference() is None


def test_a_plan_for_a_count_on_the_device_is_built_ahead_of_time():
    items = kiln.ProxyArray(np.int32)
    kiln.make_for_each(items, "x += 1", kiln.ProxyArray(np.int64), compute_capability=90)


@pytest.mark.parametrize(
    ("count", "kind", "words"),
    [
        (np.arange(2), ValueError, "one item"),
        (np.ones(1), TypeError, "integer"),
        ([1], TypeError, "integer.*list"),
        (DeviceCount(1, 1), TypeError, "array"),
        (DeviceCount(np.int32([1]), -1), ValueError, "negative"),
        (DeviceCount(np.int32([1]), 0.5), TypeError, "bound"),
        (kiln.ProxyArray(np.int32), ValueError, "GPU.*host"),
    ],
)
def test_a_bad_count(host, count, kind, words):
    with pytest.raises(kind, match=f"'num_items'.*{words}"):
        host.reduce(np.arange(3), OpKind.PLUS, np.int64, num_items=count)


def test_a_count_outside_its_bound(host):
    items = np.arange(3)
    for count in (np.int32([4]), np.int32([-1]), DeviceCount(np.int32([3]), 2)):
        with pytest.raises(kiln.FaultError):
            host.reduce(items, OpKind.PLUS, np.int64, num_items=count)
    with pytest.raises(ValueError, match=r"'d_in'.*3 items"):
        host.reduce(items, OpKind.PLUS, np.int64, num_items=DeviceCount(np.int32([1]), 4))


def test_a_call_may_not_write_its_own_count(on):
    items, count = on.put([1, 2, 3]), on.put([2])

    def counts_down(x):
        count[0] -= 1

    with pytest.raises(ValueError, match="'num_items'"):
        total(items, count, num_items=count)
    with pytest.raises(ValueError, match=r"'num_items'.*operator writes"):
        kiln.for_each(d_in=items, op=counts_down, num_items=count)


def test_a_size_that_the_host_must_know_is_read_from_a_host_array(host):
    out = np.zeros(2, np.int64)
    kiln.segmented_reduce(d_in=np.arange(6), d_out=out, op=OpKind.PLUS, segment_size=np.uint16([3]))
    assert out.tolist() == [3, 12]
    assert host.reduce(kiln.CountingIterator(1), OpKind.PLUS, np.int64, num_items=np.array(3)) == 6


def test_a_host_array_as_the_count_of_a_gpu_call(cupy):
    items, out = cupy.ones(9, "i4"), cupy.zeros(1, "i4")
    total(items, out, num_items=np.int8([7]))
    assert out.item() == 7
    with pytest.raises(ValueError, match=r"'num_items'.*7.*bound is 6"):
        total(items, out, num_items=DeviceCount(np.int8([7]), 6))


def test_a_tensor_as_a_count(any_torch):
    torch, device = any_torch
    items, out = torch.ones(9, dtype=torch.int32, device=device), torch.zeros(1, dtype=torch.int32, device=device)
    total(items, out, num_items=items[:5].sum())
    assert out.item() == 5


@pytest.mark.parametrize("wrap", [lambda array: array, DLPack])
def test_a_count_is_read_in_stream_order(cupy, wrap):
    items, out, count = kiln.ConstantIterator(np.int32(1)), cupy.zeros(1, "i4"), cupy.zeros(1, "i4")
    own, other = cupy.cuda.Stream(non_blocking=True), cupy.cuda.Stream(non_blocking=True)
    total(items, out, num_items=DeviceCount(count, 1000))
    count.fill(2)  # Loading a kernel later would wait for the delay.
    cupy.cuda.Device().synchronize()
    delay(own)
    with own:
        count.fill(600)
        total(items, out, num_items=DeviceCount(wrap(count), 1000), stream=other)
    other.synchronize()
    assert out.item() == 600


def test_a_graph_reads_the_count_at_each_launch(cupy):
    items, out, count = cupy.ones(1 << 20, "i4"), cupy.zeros(1, "i4"), cupy.zeros(1, "i8")
    keywords = {"d_in": items, "d_out": out, "h_init": 0, "num_items": count}
    plan = kiln.make_reduce_into(op=OpKind.PLUS, **keywords)
    scratch = cupy.empty(plan(temp_storage=None, **keywords), "u1")
    with cupy.cuda.Stream(non_blocking=True) as stream:
        stream.begin_capture()
        plan(temp_storage=scratch, **keywords)
        graph = stream.end_capture()
    for n in (5, 0, 1 << 20):
        count.fill(n)
        graph.launch()
        assert out.item() == n


def test_an_output_needs_room_only_for_what_is_kept(on):
    items, out, count = on.put(range(5000), np.int32), on.zeros(6, np.int32), on.zeros(1, np.int32)
    kiln.select(d_in=items, d_out=out[:5], d_num_selected_out=count, cond="x % 1000 == 1")
    assert (on.list(out), on.list(count)) == ([1, 1001, 2001, 3001, 4001, 0], [5])
    # The short output does not lower the bound of a count.
    kiln.unique(d_in=items, d_out=out[:2], d_out_num_selected=count, op="a / 9 == b / 9", num_items=on.put([18]))
    assert (on.list(out)[:3], on.list(count)) == ([0, 9, 2001], [2])


def test_a_short_output_gives_the_count_only_where_no_input_has_a_length(on):
    out, count = on.zeros(3, np.int64), on.zeros(1, np.int32)
    keywords = {"d_in": kiln.CountingIterator(1), "d_out": out, "d_num_selected_out": count, "cond": "x % 2 == 1"}
    kiln.select(**keywords)
    assert (on.list(out), on.list(count)) == ([1, 3, 0], [2])
    kiln.select(**keywords, num_items=6)
    assert (on.list(out), on.list(count)) == ([1, 3, 5], [3])


# A fault ends the CUDA context, so each needs a process of its own. The output lies in pinned memory, which the host
# can still read afterwards.
OVERRUN = """
import contextlib, os, sys, numpy as np, kiln
module, plugin, call = sys.argv[1:]
xp = __import__(module)
if plugin:
    kiln.load_plugin(plugin)
out = seen = np.zeros(8, "i4")
if module == "cupy":
    import cupyx
    seen = cupyx.zeros_pinned(8, "i4")
    memory = xp.cuda.UnownedMemory(seen.ctypes.data, seen.nbytes, seen, xp.cuda.Device().id)
    out = xp.ndarray(8, "i4", xp.cuda.MemoryPointer(memory, 0))
items, at, signed, six, kept = (xp.asarray(np.int32(each)) for each in (range(1, 9), [0, 6], [-1, 1], [6], [0]))
try:
    exec(call)
    if module == "cupy":
        with contextlib.suppress(xp.cuda.runtime.CUDARuntimeError):
            xp.cuda.Device().synchronize()
        exec(call)  # The first call only enqueued its work, so this is the one that learns of the fault.
except kiln.Error as error:
    print(error.status, seen[2:].tolist(), flush=True)
os._exit(0)
"""
FAULT_AND_NO_WRITE = "KILN_ERROR_FAULT [0, 0, 0, 0, 0, 0]"


@pytest.mark.parametrize(
    "call",
    [
        "kiln.unary_transform(d_in=items, d_out=out, op='x', num_items=kiln.DeviceCount(six, 2))",
        "kiln.inclusive_scan(d_in=items[:2], d_out=out[:2], op='a + b', num_items=six)",
        "kiln.select(d_in=items, d_out=out[:2], d_num_selected_out=kept, cond='x > 0')",
        "kiln.group_by(d_in_keys=items, d_in_values=items, d_out_keys=kiln.DiscardIterator(), d_out_values=out[:2],"
        " d_out_num_groups=kept, op='a + b')",
        "kiln.segmented_sort(d_in_keys=items[:2], d_out_keys=out[:2], start_offsets_in=at[:1], end_offsets_in=at[1:])",
        "kiln.segmented_sort(d_in_keys=items[:2], d_out_keys=out[:2], segment_size=1,"
        " num_segments=kiln.DeviceCount(six, 6))",
        "kiln.expand(d_in=items[:2], d_counts=at, d_out=out[:2], d_out_total=kept)",
        "kiln.expand(d_in=items[:2], d_counts=signed, d_out=out[:2], d_out_total=kept)",
        "kiln.segmented_scan(d_in=items[:2], d_out=out[:2], start_offsets_in=at[:1], end_offsets_in=at[1:],"
        " op='a + b')",
    ],
    ids=[
        "given bound",
        "inferred bound",
        "short output",
        "short output of a child",
        "offsets",
        "equal segments",
        "too many copies",
        "negative count",
        "offsets of a scan",
    ],
)
def test_an_overrun_is_a_fault_and_writes_nothing_past_the_end(on, python, call):
    assert python("-c", OVERRUN, on.module, "", call) == FAULT_AND_NO_WRITE


@pytest.mark.parametrize("use", range(4), ids=["select", "scatter", "gather", "segments"])
def test_a_child_that_overruns_an_extent_of_its_parent_is_a_fault(on, python, build, use):
    call = f"kiln.algorithm('parents.extents')(in_=items[:4], at=at, out=out[:2], use={use})"
    assert python("-c", OVERRUN, on.module, build / "lib/fixtures/parents.so", call) == FAULT_AND_NO_WRITE
