"""A Python operator writes only what it was asked to write, and reads any nonzero byte as True."""

import numpy as np
import pytest

import kiln
from kiln._functions import Function, Signature

ITEMS = [2, 0, 2, 1]
GAPS = np.dtype({"names": ["x", "y"], "formats": ["i2", "f4"], "offsets": [0, 8], "itemsize": 16})


def tallies(counts):
    """Functions that count each item above 0 once, and return what an atomic update does."""
    add = kiln.atomic.add

    def helper(x):
        if x > 0:
            return add(counts, x, 1)

    def quiet(x):
        add(counts, x, 1)

    return [
        lambda x: add(counts, x, x > 0),
        lambda x: add(counts, x, 1) if x > 0 else None,
        lambda x: add(counts, x, 1) if x > 0 else 0,
        lambda x: add(counts, x, 1) if x > 0 else x,
        lambda x: x > 0 and add(counts, x, 1),
        lambda x: x * 3 and add(counts, x, 1),
        lambda x: x < 1 or add(counts, x, 1),
        lambda x: x < 1 or quiet(x),
        lambda x: (add(counts, x, x > 0), x > 5 and add(counts, 0, 1), helper(0)),
        lambda x: helper(x),
    ]


def test_an_atomics_result_is_not_written_back(on):
    counts = on.zeros(3, np.int32)
    for times, tally in enumerate(tallies(counts), 1):
        items = on.put(ITEMS, np.int32)
        kiln.for_each(d_in=items, op=tally)
        assert (on.list(items), on.list(counts)) == (ITEMS, [0, times, 2 * times])


def test_what_may_or_may_not_be_meant_for_the_item_is_refused():
    counts, add = np.zeros(3, np.int32), kiln.atomic.add
    for function in (
        lambda x: x + add(counts, x, 1),
        lambda x: add(counts, x, 1) if x else x + 1,
        lambda x: np.int8(add(counts, x, 1)),
        lambda x: (add(counts, x, 1), 5),
        lambda x: x // 2 or None,
    ):
        with pytest.raises(kiln.CompileError, match="unclear"):
            kiln.for_each(d_in=np.int32(ITEMS), op=function)


def test_an_atomics_result_is_an_ordinary_value_elsewhere(on):
    ticket, places, items = on.put([1], np.int32), on.zeros(2, np.int32), on.put([7], np.int32)

    def file(x):
        places[kiln.atomic.add(ticket, 0, 1)] = x
        if x > 0:
            return x + 1

    kiln.for_each(d_in=items, op=file)
    assert (on.list(places), on.list(items)) == ([0, 7], [8])
    assert on.map(items, lambda x: kiln.atomic.add(ticket, 0, -1), np.int32) == [2]


def test_a_condition_that_is_meant_as_a_value_is_written(on):
    def flag(x):
        is_one = x > 0 and x < 2
        if x < 2:
            return is_one

    items = on.put([-5, 1, 7], np.int32)
    kiln.for_each(d_in=items, op=flag)
    assert on.list(items) == [0, 1, 7]


def test_operators_declare_their_result_and_whether_they_write(monkeypatch):
    made, int32 = [], np.dtype(np.int32)
    monkeypatch.setattr(kiln._native, "Operator", lambda *_, **keywords: made.append(keywords))
    for _ in range(2):  # The second time, the translations come from the cache.
        for function in (tallies(np.zeros(3, np.int32))[0], lambda x: None, lambda x: x + 1):
            Function(function).compile(Signature((int32,), None, updates=True))
    assert [keywords["reads_only"] for keywords in made] == [True, True, False] * 2
    Function(lambda x: x / 2).compile(Signature((int32,), None, infers=True))
    Function(lambda x: x / 2).compile(Signature((int32,), int32))
    assert [keywords["type"].name for keywords in made[-2:]] == ["float64", "int32"]


def test_bytes_between_fields_are_left_alone(on):
    raw = on.put(np.full((2, 3 * 16), 0xAB, np.uint8))
    items, table = raw[0].view(GAPS), raw[1].view(GAPS)

    def update(item):
        table[0] = 1, 2.5
        table[1] = table[0]
        table[2:] = item
        return 3, 4.5

    kiln.for_each(d_in=items, op=update)
    expected = np.full((2, 3 * 16), 0xAB, np.uint8)
    for name, new, stored in (("x", 3, 1), ("y", 4.5, 2.5)):
        expected[0].view(GAPS)[name], expected[1].view(GAPS)[name][:2] = new, stored
    assert on.list(raw) == expected.tolist()


def test_any_nonzero_byte_is_true(on):
    raw = on.put([0, 255, 2, 0, 1, 128, 0, 254], np.uint8)
    flags, records = raw.view(bool), raw.view(np.dtype([("flag", "?")]))

    def function(pair):
        i, item = pair
        return int(flags[i]) + int(records[i].flag) + int(item.flag), flags[i] == flags[4], flags.sum(), sum(flags)

    expected = [(3 * (byte != 0), byte != 0, 5, 5) for byte in on.list(raw)]
    assert on.map(kiln.ZipIterator(kiln.CountingIterator(0), records), function, "i8,i8,i8,i8") == expected
