import ctypes
import pickle

import numpy as np
import pytest

import kiln


def test_source_with_state_and_flags(on):
    source = "float affine(const State& s, int x) { return s.scale * x + SHIFT; }"
    state = kiln.gpu_struct({"scale": np.float32})(0.5)
    op = kiln.RawOp(source=source, name="affine", state=state, flags=["-DSHIFT=10"])
    assert on.map(on.put([1, 2], np.int32), pickle.loads(pickle.dumps(op)), np.float32) == [10.5, 11]


def test_an_edited_header_is_seen(host, tmp_path):
    (tmp_path / "outer.h").write_text('#include "inner.h"')
    for scale in (2, 3):
        (tmp_path / "inner.h").write_text(f"#define SCALE {scale}")
        op = kiln.RawOp(
            source='#include "outer.h"\nint f(int x) { return x * SCALE; }', name="f", flags=[f"-I{tmp_path}"]
        )
        assert host.map(np.int32([5]), op, np.int32) == [5 * scale]


def test_ltoir_with_state_in_bytes(cupy):
    from cuda import core as nvrtc

    source = 'extern "C" __device__ void add(void* s, void* x, void* r) { *(int*)r = *(int*)s + *(int*)x; }'
    options = nvrtc.ProgramOptions(arch="sm_75", link_time_optimization=True, relocatable_device_code=True)
    ltoir = bytes(nvrtc.Program(source, "c++", options).compile("ltoir").code)
    items = cupy.arange(3, dtype="i4")
    op = kiln.RawOp(ltoir=ltoir, name="add", state=bytes(ctypes.c_int(7)), state_alignment=4)
    kiln.unary_transform(d_in=items, d_out=items, op=op)
    assert items.tolist() == [7, 8, 9]


def test_what_is_refused(host):
    with pytest.raises(ValueError, match="exactly one"):
        kiln.RawOp(expression="x", source="")
    with pytest.raises(kiln.Error, match="host") as caught:
        host.map(np.int32([5]), kiln.RawOp(ptx="// nothing", name="f"), np.int32)
    assert caught.value.status == "KILN_ERROR_UNSUPPORTED"
