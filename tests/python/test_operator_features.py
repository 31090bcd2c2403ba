"""Each feature of Python is either followed or refused, and limits are checked before the work that they bound."""

import collections
import functools
import math
import time
import typing

import numba
import numpy as np
import pytest

import kiln

ITEMS = np.int64([3, 1, 6])
Pair = collections.namedtuple("Pair", "low high", defaults=[9])


class Backwards(typing.NamedTuple):
    value: int

    def __lt__(self, other):
        return self.value > other.value


class Described(typing.NamedTuple):
    value: int

    @property
    def twice(self):
        return 2 * self.value


class Sorted(Pair):
    def __new__(cls, a, b):
        return super().__new__(cls, min(a, b), max(a, b))


class Shifted(tuple):
    def __getitem__(self, index):
        return super().__getitem__(index) + 1


def doubled(function):
    @functools.wraps(function)
    def wrapper(*arguments):
        return 2 * function(*arguments)

    return wrapper


def apply(function, x):
    return function(x)


def adder(amount):
    return lambda x: x + amount


def flat(value):
    return [x for part in value for x in flat(part)] if isinstance(value, tuple) else [value]


def test_functions_and_closures(on):
    wrapped, described = doubled(numba.njit(lambda x: x + 1)), Described(4)

    def named(x, scale=2, shift=0):
        return x * scale + shift

    def function(x):
        offset = 1
        late = lambda y, extra=5: y + offset + extra
        first = apply(late, x)
        offset = x * 10
        pair = Pair(high=x, low=2)
        calls = wrapped(x), named(x, shift=3), named(*pair), adder(x)(4), first, late(0), apply(late, 1)
        return calls, pair < (2, 4), Pair(x).high, described.twice, pair[::-1], (*pair, x) * 2

    iterator = kiln.TransformIterator(on.put(ITEMS), function)
    assert [flat(row) for row in on.read(iterator)] == [flat(function(x)) for x in ITEMS]


def test_loops_and_sequences(on):
    table, grid = on.put([4.0, 2.0, 8.0, 5.0]), on.put(np.arange(12).reshape(3, 4))
    rows, halves = on.zeros((7, 2), np.int32), on.put([0.5, 1.5], np.float16)

    def function(x):
        best, total = None, 0
        for i, (a, b) in enumerate(zip(table[::-1], range(x, -9, -2)), 1):  # noqa: B905
            if best is None or a * b > best:
                best = a * b
            total += i
        for row in reversed(grid[1:, : x % 4 + 1].T):
            low, high = row
            total = total * 2 + high - low
        while total > 50:
            total //= 3
        else:
            total += sum(grid.flat)
        rows[x] = x, total
        reductions = table[: x + 1].max(), table.mean(), grid[..., x % 4].sum(), table.argmin(), min(table[x % 4 :])
        tests = x in {1, 2}, x in range(0, 9, 3), x + 1 in table, any(grid[0]), all(table), isinstance(x, np.integer)
        return best + 0, total, reductions, tests, table[-9:99:x].size, rows[x, 1], table.dtype.type(x) / 4, halves[1]

    got = on.read(kiln.TransformIterator(on.put(ITEMS), function))
    table, grid, rows, halves = (on.get(array).copy() for array in (table, grid, rows, halves))
    assert [flat(row) for row in got] == [flat(function(x)) for x in ITEMS]


def test_variables_that_get_their_type_late(on):
    scale = on.put(0.5, np.float32)  # an array with no axes, as a GPU library's `sum` gives

    def function(n):
        product = None
        for i in range(n):
            product = scale + 1 if i == 0 else product * 2
            last = i
        return product + last

    assert on.map(on.put(ITEMS), function, np.float32) == [8, 1.5, 53]


def test_assignments_inside_expressions(on):
    def function(x):
        for _ in range(2):
            x = y = x + (x := x * 2) + (z := x + 1) * z
            y, x = x + 1, y
        match x % 3:
            case 0 | 1:
                return x - y + z
        return x

    assert on.map(on.put(ITEMS), function, np.int64) == [function(x) for x in ITEMS]


def generator(x):
    yield x


def chains(x):
    raise KeyError from None


def with_nonlocal(x):
    def step():
        nonlocal x
        x += 1

    step()
    return x


def uses_an_iterator_twice(x):
    pairs = zip(ITEMS, ITEMS, strict=True)
    for a, _ in pairs:
        x += a
    for a, _ in pairs:
        x += a
    return x


BACKWARDS, SHIFTED, TYPED = Backwards(1), Shifted((1, 2)), numba.njit("f4(f4)")(lambda x: x)
WITH_LOCALS, VECTORIZED = numba.njit(locals={"x": numba.int8})(lambda x: x), np.vectorize(math.sin, otypes=["f4"])
CACHED = functools.cache(adder(1))


@pytest.mark.parametrize(
    ("function", "words"),
    [
        (lambda x: Backwards(x) < Backwards(2), "Backwards, a class with its own __lt__"),
        (lambda x: (x,) > BACKWARDS, "BACKWARDS, whose class has its own __lt__"),
        (lambda x: Sorted(x, 2).low, "its own __new__"),
        (lambda x: SHIFTED[x], "its own __getitem__"),
        (lambda x: Described(x).twice, "no attribute 'twice'"),
        (lambda x: TYPED(x), "Numba signature"),
        (WITH_LOCALS, "`locals`"),
        (lambda x: VECTORIZED(x), "VECTORIZED, a vectorize"),
        (lambda x: CACHED(x), "CACHED, a _lru_cache_wrapper"),
        (lambda x: sum(generator(x)), "generator"),
        (chains, "cannot read chains"),
        (with_nonlocal, "assigns to x"),
        (uses_an_iterator_twice, "iterator `zip`"),
        (lambda x: max(x, 2, key=abs), "max.*key"),
        (lambda x: np.add(x, 1, dtype=np.int8), "np.add takes 2 numbers"),
        (lambda x: ITEMS[x > 0], "mask"),
        (lambda x: (ITEMS + x)[0], "cannot allocate"),
        (lambda x: [x][0], "a list"),
        (lambda x: print(x), "print"),
        (lambda x: np.random.rand(), "rand"),
        (lambda x: (x > 0) - (x < 0), "subtract booleans"),
        (lambda x: (lambda f: f(f))(lambda f: f(f)), "limit"),
    ],
)
def test_refusals(host, function, words):
    with pytest.raises(kiln.Error, match=words):
        host.map(ITEMS, function, np.int64)


def test_limits_are_checked_first(host):
    long, deep, empty, chain = tuple(range(100_000)), (1,), ((),) * 100_000, abs
    for _ in range(2000):
        deep, chain = (deep,), doubled(chain)
    start = time.process_time()
    for function, words in (
        (lambda x: long[x], "4 KiB"),
        (lambda x: len(deep), "limit of 64"),
        (lambda x: len(empty), "limit is 16384"),
        (chain, "limit of 64"),
        (lambda x: len((x,) * 100_000), "limit of 4096"),
    ):
        with pytest.raises(kiln.Error, match=words):
            host.map(ITEMS, function, np.int64)
    assert time.process_time() - start < 3
    long = long[:500]
    assert host.map(ITEMS, lambda x: long[-x], np.int64) == [497, 499, 494]
