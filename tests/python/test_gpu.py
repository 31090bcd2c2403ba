"""Devices, streams and the GPU's array libraries."""

import numpy as np
import pytest

import kiln
from kiln import OpKind

DELAY = """void delay(const State& s, long long) {
  for (auto start = clock64(); clock64() - start < s.cycles && !(s.gate && *(volatile int*)s.gate);) {}
}"""


def delay(stream, cycles=400_000_000, gate=0):
    """Keeps a stream busy, for about 200 ms by default, or until the int at the address `gate` is set."""
    state = kiln.gpu_struct({"cycles": np.int64, "gate": np.int64})(cycles, gate)
    op = kiln.RawOp(source=DELAY, name="delay", state=state)
    kiln.for_each(d_in=kiln.CountingIterator(0), op=op, num_items=1, stream=stream)


def pinned_zero():
    """An int that both the host and a running kernel can reach."""
    import cupyx

    return cupyx.zeros_pinned(1, "i4")


class Interface:
    def __init__(self, array):
        self.array, self.__cuda_array_interface__ = array, array.__cuda_array_interface__


class DLPack:
    def __init__(self, array):
        self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, array.__dlpack_device__


def total(items, out, **keywords):
    kiln.reduce_into(d_in=items, d_out=out, op=OpKind.PLUS, **keywords)


@pytest.fixture
def late_ones(cupy):
    """Ones that a non-blocking stream has yet to write, an output, and that stream."""
    items, out, stream = cupy.zeros(1000, "i4"), cupy.zeros(1, "i4"), cupy.cuda.Stream(non_blocking=True)
    total(items, out)
    items.fill(2)  # Loading a kernel later would wait for the delay.
    cupy.cuda.Device().synchronize()
    delay(stream)
    with stream:
        items.fill(1)
    return items, out, stream


def test_a_given_stream_and_no_waiting(cupy, late_ones):
    items, out, stream = late_ones
    total(items, out, stream=stream)
    stream.synchronize()
    assert out.item() == 1000

    gate = pinned_zero()
    delay(stream, cycles=40 * 10**9, gate=gate.ctypes.data)
    total(items, out, stream=stream)
    held_up = not stream.done
    gate[0] = 1
    stream.synchronize()
    assert held_up


@pytest.mark.parametrize("wrap", [lambda array: array, Interface, DLPack])
@pytest.mark.parametrize("elsewhere", [False, True])
def test_the_producers_stream(cupy, late_ones, wrap, elsewhere):
    items, out, stream = late_ones
    other = cupy.cuda.Stream(non_blocking=True)
    with stream:
        total(wrap(items), out, stream=other.ptr if elsewhere else None)
        other.synchronize()
        assert out.get()[0] == 1000


@pytest.mark.parametrize("has_table", [True, False])
def test_pytorchs_current_stream(torch, has_table):
    class Old(torch.Tensor):
        __dlpack_c_exchange_api__ = None

    items, out = (torch.zeros(n, dtype=torch.int32, device="cuda") for n in (1000, 1))
    if not has_table:
        items, out = items.as_subclass(Old), out.as_subclass(Old)
    total(items, out)
    items.fill_(2)
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        delay(torch.cuda.current_stream())
        items.fill_(1)
        total(items, out)
        assert out.item() == 1000


def test_two_libraries_on_two_streams(torch, late_ones):
    items, _, stream = late_ones
    out = torch.zeros(1, dtype=torch.int32, device="cuda")
    with stream:
        total(items, out)
    assert out.item() == 1000


def test_pytorch_dtypes_and_views(torch):
    for dtype in (torch.bfloat16, torch.float16, torch.complex64, torch.uint8):
        items = torch.arange(6, device="cuda").to(dtype).reshape(2, 3)
        out = torch.empty_like(items)
        kiln.exclusive_scan(d_in=items.T, d_out=out, op=lambda a, b: a + b, init_value=1)
        assert out.flatten().tolist() == [1, 1, 4, 5, 9, 11]
    with pytest.raises(ValueError, match="resolve_conj"):
        total(torch.ones(2, dtype=torch.complex64, device="cuda").conj(), out)


def test_pytorch_on_the_host_and_captured(torch):
    for device in ("cpu", "cuda"):
        table = torch.tensor([5.0, 7.0], device=device)
        out = torch.zeros(2, device=device)
        kiln.unary_transform(d_in=kiln.CountingIterator(0), d_out=out, op=lambda i: table[1 - i])
        assert out.tolist() == [7, 5]


def test_mixed_devices(cupy):
    on_gpu, on_host = cupy.zeros(1, "i4"), np.zeros(1, "i4")
    with pytest.raises(ValueError, match=r"'d_out'.*host.*GPU 0"):
        total(on_gpu, on_host)
    with pytest.raises(ValueError, match=r"'op'.*host.*GPU 0"):
        kiln.for_each(d_in=on_gpu, op=lambda x: on_host[x])
    with pytest.raises(ValueError, match="made for the host"):
        kiln.make_reduce_into(on_host, on_host, OpKind.PLUS)(d_in=on_gpu, d_out=on_gpu.copy())


def test_too_little_scratch(cupy):
    items = cupy.zeros(1 << 22, "i4")
    with pytest.raises(ValueError, match="scratch"):
        kiln.make_inclusive_scan(items, items, OpKind.PLUS)(temp_storage=cupy.empty(1, "u1"), d_in=items, d_out=items)


def test_graph_capture(cupy):
    items, out, stream = cupy.zeros(1 << 20, "i4"), cupy.zeros(1, "i4"), cupy.cuda.Stream(non_blocking=True)
    plan = kiln.make_reduce_into(items, out, OpKind.PLUS)
    scratch = cupy.empty(plan(temp_storage=None, d_in=items, d_out=out), "u1")
    stream.begin_capture()
    plan(temp_storage=scratch, d_in=items, d_out=out, stream=stream)
    graph = stream.end_capture()
    for value in (1, 2):
        items.fill(value)
        graph.launch()
        assert out.item() == value << 20


def test_a_plan_built_ahead_of_time_and_past_32_bits(cupy):
    ones, out = kiln.ConstantIterator(np.int8(1)), cupy.zeros(1, "i8")
    capability = int(cupy.cuda.Device().compute_capability)
    plan = kiln.make_reduce_into(ones, kiln.ProxyArray("i8"), OpKind.PLUS, compute_capability=capability)
    before = kiln.counters().links
    plan(d_in=ones, d_out=out, num_items=2**32 + 5)
    assert (out.item(), kiln.counters().links) == (2**32 + 5, before)
