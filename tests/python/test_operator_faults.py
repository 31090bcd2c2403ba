"""A fault in a Python operator never becomes a value, and names the function and line at which it happened."""

import cmath
import inspect
import math
import os
import pickle
import subprocess
import sys
import types

import numpy as np
import pytest

import kiln

TABLE, GRID, BINS = np.arange(4), np.arange(6).reshape(2, 3), np.zeros(4, np.int32)
W, ZERO = (1, 2, 3), 0


class Odd(Exception):
    pass


def helper(x):
    assert x < 0, f'{x} is "too" large: \\ ??/ @0:0@ %s é'  # fails: 1
    return x


def everything(case):
    """Each case faults at the line that says so. `n` is 4, but the compiler cannot know."""
    n = np.int64(len(TABLE)) + ZERO
    if case == 0:
        raise Odd("an odd " + "case")  # fails: 0
    if case == 1:
        return helper(n)
    if case == 2:
        return TABLE[n]  # fails: 2
    if case == 3:
        return TABLE[-n - 1]  # fails: 3
    if case == 4:
        return GRID[0, n - 1]  # fails: 4
    if case == 5:
        GRID[n - 2][0] = 1  # fails: 5
    if case == 6:
        kiln.atomic.add(BINS, 4, 1)  # fails: 6
    if case == 7:
        return 1 + W[3]  # fails: 7
    if case == 8:
        return W[n]  # fails: 8
    if case == 9:
        return TABLE[np.uint64(-n)]  # fails: 9
    if case == 10:
        return TABLE[1:3][n - 2] + TABLE.flat[n]  # fails: 10
    if case == 11:
        return 5.0 * 10**-n  # fails: 11
    if case == 12:
        return 1 / ZERO  # fails: 12
    if case == 13:
        return int(n * math.nan)  # fails: 13
    if case == 14:
        return math.sqrt(-n)  # fails: 14
    if case == 15:
        return math.exp(n * 200)  # fails: 15
    if case == 16:
        return int(n) ** 40  # fails: 16
    if case == 17:
        return np.uint64(n) + (ZERO - 1)  # fails: 17
    if case == 18:
        return len(range(0, n, ZERO))  # fails: 18
    if case == 19:
        return TABLE[n:].max()  # fails: 19
    if case == 20:
        return max(TABLE[n:])  # fails: 20
    if case == 21:
        return 1 << (ZERO - 1)  # fails: 21
    if case == 22:
        return TABLE[n:].argmin()  # fails: 22
    if case == 23:
        for i in range(n + 1):
            case += TABLE[i]  # fails: 23
    if case == 24:
        for _ in range(ZERO):
            last = n
        return last  # fails: 24
    if case == 25:
        found = None
        for _ in range(ZERO):
            found = n
        return found + 1  # fails: 25
    if case == 26:
        return np.uint8(int(n) * 100)  # fails: 26
    if case == 27:
        return cmath.log(ZERO).real  # fails: 27
    return 0


MESSAGES = ["Odd: an odd case", 'AssertionError: {...} is "too" large: \\ ??/ @0:0@ %s é', *["IndexError"] * 9]
MESSAGES += ["negative integer power", "ZeroDivisionError", "NaN", "math domain error", "math range error", "64 bits"]
MESSAGES += ["out of bounds for uint64", "step", "zero-size array", "empty", "negative shift", "argmin", "IndexError"]
MESSAGES += ["UnboundLocalError: the variable last", "None", "out of bounds for uint8", "math domain"]


def line_of(case):
    lines = inspect.getsource(sys.modules[__name__]).splitlines()
    return next(i for i, line in enumerate(lines, 1) if line.endswith(f"# fails: {case}"))


def test_each_kind_of_fault_names_its_place(host):
    # pytest rewrites the `assert` in this file, so the functions are compiled afresh from their source.
    scope = {"__name__": "plain"}
    exec(compile(inspect.getsource(sys.modules[__name__]), __file__, "exec"), scope)
    for case, message in enumerate(MESSAGES):
        with pytest.raises(kiln.FaultError) as caught:
            host.map(np.int64([case]), scope["everything"], np.float64)
        assert f" test_operator_faults.py:{line_of(case)}: {'helper' if case == 1 else 'everything'}:" in str(
            caught.value
        )
        assert message in str(caught.value)
    assert host.map(np.int64([99]), scope["everything"], np.float64) == [0]
    assert not scope["BINS"].any()

    scope |= {name: kiln.ProxyArray(scope[name].dtype) for name in ("TABLE", "BINS")}
    interface = {"shape": (0, 0), "typestr": "<i8", "data": (0, False), "version": 3}
    scope["GRID"] = types.SimpleNamespace(__cuda_array_interface__=interface)
    before = kiln.counters().links
    kiln.make_for_each(kiln.CountingIterator(0), scope["everything"], compute_capability=90)
    assert kiln.counters().links == before + 1


ON_A_GPU = """
import sys, cupy, kiln
table = cupy.arange(4)
def gather(i):
    if i == 7:
        raise ValueError("seven")
    return table[i]
kiln.unary_transform(d_in=cupy.array([int(sys.argv[1])]), d_out=cupy.zeros(1, int), op=gather)
cupy.cuda.Device().synchronize()
"""


@pytest.mark.parametrize(("index", "line", "message"), [(7, 6, "ValueError: seven"), (4, 7, "index out of range")])
def test_a_fault_on_the_gpu(cupy, index, line, message):
    """A fault ends the CUDA context, so it needs a process of its own."""
    done = subprocess.run([sys.executable, "-c", ON_A_GPU, str(index)], capture_output=True, text=True, timeout=300)
    assert done.returncode != 0
    assert f"<string>:{line}: gather" in done.stderr
    assert message in done.stderr


def test_negative_indices_count_from_the_end(on):
    table, grid, bins = on.put([10, 20, 30]), on.put([[1, 2], [3, 4]]), on.zeros(3, np.int32)

    def function(i):
        kiln.atomic.add(bins, i, 1)
        total = 0
        for j in range(i, 2):
            total += table[j]
        return table[i], grid[-1, i % 2 - 2], W[i], total

    assert on.map(on.put([-1, -3, 1]), function, "i8,i8,i8,i8") == [(30, 4, 3, 60), (10, 4, 1, 90), (20, 4, 2, 20)]
    assert on.list(bins) == [1, 1, 1]


def test_a_loop_that_stays_inside_only_by_its_own_test_does_not_fault(on):
    table = on.put([1, 2, 3])

    def function(n):
        total, view = 0, table
        for i in range(n):
            if i >= len(view):
                break
            total += view[i]
        for i in range(n):
            total += 100 * view[i] if i < len(view) else 0
            view = view[1:]
        return total

    assert on.map(on.put([2, 9]), function, np.int64) == [403, 406]


def test_a_counter_is_checked_once_its_loop_has_moved_on(host):
    def function(n):
        total, view = 0, TABLE
        for i in range(n):
            total += view[i]
            view = view[1:]
        return total

    with pytest.raises(kiln.FaultError, match="IndexError"):
        host.map(np.int64([3]), function, np.int64)


def test_a_cached_translation_reports_the_current_place(host):
    def define(file, name, blank_lines, gap=0):
        scope = {"TABLE": TABLE}
        source = "\n" * blank_lines + f"def {name}(i):\n" + "\n" * gap + "    return TABLE[i]"
        exec(compile(source, os.path.join("some", "folder", file), "exec"), scope)
        return scope[name]

    inner = None
    outer = lambda i: inner(i)
    for file, name, blank_lines, gap in [
        ("a.py", "f", 0, 0),
        ('b"é.py', "f", 0, 0),
        ("a.py", "g", 5, 0),
        ("a.py", "f", 0, 2),
    ]:
        inner = define(file, name, blank_lines, gap)
        with pytest.raises(kiln.FaultError, match=f" {file}:{blank_lines + gap + 2}: {name}:"):
            host.map(np.int64([4]), outer, np.int64)


def test_try_is_refused(host):
    def careful(i):
        try:
            return TABLE[i]
        except IndexError:
            return 0

    with pytest.raises(kiln.Error, match="careful has `try`"):
        host.map(np.int64([4]), careful, np.int64)


def test_unchecked(on):
    view, past_the_end = on.put(range(8))[:4], on.put([5, -1])
    read = lambda i: view[i]
    gather = lambda i: read(i)
    fast = kiln.unchecked(gather)
    assert fast(1) == 1
    for _ in range(2):
        assert on.map(past_the_end, fast, np.int64) == [5, 3]
        assert on.map(past_the_end, lambda i: fast(i), np.int64) == [5, 3]
        if isinstance(view, np.ndarray):
            with pytest.raises(kiln.FaultError):
                on.map(past_the_end, gather, np.int64)


def test_unchecked_pickles_and_keeps_other_faults(host):
    def halve(x) -> np.int8:
        return int(x) // ZERO

    copy = pickle.loads(pickle.dumps(kiln.unchecked(halve)))
    assert isinstance(copy, kiln._operators.Unchecked)
    items = kiln.TransformIterator(np.int64([1]), copy)
    assert items.dtype == np.int8
    with pytest.raises(kiln.FaultError, match=r"halve.*ZeroDivisionError"):
        host.read(items)
