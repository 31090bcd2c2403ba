"""Bad input raises an exception that names its cause, before anything is written."""

import numpy as np
import pytest

import kiln
from kiln import OpKind

ITEMS = np.arange(8, dtype=np.int32)
ENDLESS = kiln.PermutationIterator(ITEMS, kiln.CountingIterator(0))
READ_ONLY = np.broadcast_to(ITEMS.copy(), 8)


@pytest.mark.parametrize(
    ("changes", "kind", "words"),
    [
        ({"d_in": [1, 2]}, TypeError, "'d_in'.*array.*list"),
        ({"d_in": None}, TypeError, "'d_in'.*missing"),
        ({"d_input": ITEMS}, TypeError, "inclusive_scan.*'d_input'"),
        ({"d_in": ITEMS.astype(">i4")}, TypeError, ">i4"),
        ({"d_in": np.ma.masked_less(ITEMS, 2)}, TypeError, "masked"),
        ({"d_in": ITEMS.astype(object)}, TypeError, "object"),
        ({"d_in": ITEMS.astype(np.complex64)}, TypeError, "inclusive_scan.*'d_out'.*complex64.*int32"),
        ({"d_in": np.zeros(8, "V5000")}, ValueError, "5000 bytes.*4096"),
        ({"d_in": kiln.ProxyArray(np.int32)}, ValueError, "'d_out'.*host.*GPU"),
        ({"d_out": READ_ONLY}, ValueError, "'d_out'.*read-only"),
        ({"d_out": kiln.ReverseIterator(READ_ONLY)}, ValueError, "'d_out'.*read-only"),
        ({"d_out": kiln.CountingIterator(0)}, TypeError, "'d_out'.*written"),
        ({"d_out": ITEMS[:7].copy()}, ValueError, "'d_out'.*7 items.*8"),
        ({"d_out": np.lib.stride_tricks.as_strided(ITEMS.copy(), [8], [0])}, ValueError, "'d_out'.*broadcast"),
        ({"d_in": ITEMS[:-1], "d_out": ITEMS[1:]}, ValueError, "'d_out' overlaps 'd_in'"),
        ({"d_in": ITEMS[::-1], "d_out": ITEMS}, ValueError, "'d_out' overlaps 'd_in'"),
        ({"num_items": 9}, ValueError, "'d_in'.*8 items.*9"),
        (
            {
                "d_in": kiln.ZipIterator(ITEMS, ITEMS[:3]) + 1,
                "d_out": kiln.DiscardIterator(),
                "op": "a",
                "num_items": 3,
            },
            ValueError,
            "2 items",
        ),
        ({"num_items": -1}, ValueError, "'num_items'.*negative"),
        ({"num_items": 2**70}, ValueError, "'num_items'.*64 bits"),
        ({"num_items": 2.0}, TypeError, "'num_items'.*integer"),
        ({"d_in": ENDLESS, "d_out": kiln.DiscardIterator()}, TypeError, "'num_items'.*must be given"),
        ({"init_value": 0.5}, ValueError, "0.5.*int32"),
        ({"init_value": 2**31}, ValueError, "2147483648.*int32"),
        ({"init_value": "0"}, TypeError, "'init_value'.*str"),
        ({"init_value": ITEMS}, ValueError, "'init_value'.*one item"),
        ({"op": 0}, TypeError, "'op'.*int"),
        ({"op": "a +* b"}, kiln.CompileError, "expression:1"),
        ({"op": lambda a: a}, kiln.CompileError, "test_errors.py"),
        ({"op": lambda a, b: (a, b)}, kiln.CompileError, "does not convert to int32"),
        ({"op": lambda a, b: np.zeros(a)[b]}, kiln.CompileError, "zeros"),
        ({"op": lambda a, b: a + nonesuch}, TypeError, "nonesuch"),  # noqa: F821
        ({"stream": "fast"}, TypeError, "stream.*'fast'"),
        ({"temp_storage": None}, TypeError, "only a plan"),
    ],
)
def test_a_bad_argument(changes, kind, words, capfd):
    out = np.full(8, 99, np.int32)
    with pytest.raises(kind, match=words) as caught:
        kiln.inclusive_scan(**{"d_in": ITEMS, "d_out": out, "op": OpKind.PLUS} | changes)
    assert isinstance(caught.value, kiln.Error)
    assert (out == 99).all()
    assert capfd.readouterr().out == ""


def test_inputs_of_different_lengths_need_a_count():
    with pytest.raises(ValueError, match=r"'num_items'.*'d_in1' has 8 items and 'd_in2' has 7"):
        kiln.binary_transform(d_in1=ITEMS, d_in2=ITEMS[1:], d_out=ITEMS.copy(), op=OpKind.PLUS)


def test_functions_that_cannot_be_operators(host):
    table = [1, 2]

    def recurses(x):
        return recurses(x - 1) if x else 0

    for function, words in ((recurses, "calls itself"), (lambda x: table[x], "table, a list")):
        with pytest.raises(TypeError, match=words):
            host.map(ITEMS, function, np.int32)
    with pytest.raises(kiln.CompileError, match="readonly"):
        kiln.for_each(d_in=ITEMS.copy(), op=lambda x: kiln.atomic.add(READ_ONLY, 0, x))


def test_arguments_are_keywords():
    with pytest.raises(TypeError, match="keyword"):
        kiln.reduce_into(ITEMS, ITEMS, OpKind.PLUS)


def test_settings_come_before_the_first_call(python, tmp_path):
    code = f"""
import kiln, numpy
kiln.configure(cache_dir={str(tmp_path)!r})
kiln.TransformIterator(numpy.zeros(1), abs)
try: kiln.configure(log="info")
except ValueError as error: print(error)"""
    assert "before" in python("-c", code)
    assert any(tmp_path.iterdir())
