"""Python operators compute what Python does. Each function returns many results, so that one build checks them all."""

import cmath
import math

import numpy as np
import pytest

import kiln


def integers(a, b):
    d = b if b != 0 else 1
    bits = (a & b, a | b, a ^ b, ~a, a << 3, a >> 2, np.uint8(a & 255) >> 1, np.int8(a & 127))
    return (
        a + b,
        a - b,
        a * b,
        a // d,
        a % d,
        -a,
        abs(a),
        a**3,
        min(a, b),
        max(a, b, 7),
        a < b,
        a >= b,
        bits,
        divmod(a, d),
    )


def control(a, b):
    total, low, high = 0, a, b
    for i in range(abs(a) % 20, 0, -1):
        if i % 3 == 0:
            continue
        if total > 60:
            break
        total += i
        low, high = high, low
    steps, n = 0, abs(b) + 1
    while n != 1:
        n, steps = (n // 2 if n % 2 == 0 else 3 * n + 1), steps + 1
    table = (3, 1, 4, 1, 5)
    for i, digit in enumerate(table):
        total += i * digit
    return total, low, steps, table[a % 5], sum((a, b, 2)), a in table, (a > 0 and b > 0) or not a % 2, -5 < a < b


def floats(a, b):
    x, y, u = a / 7, b / 3 + 0.1, (abs(a) + 1) / 200
    nan = x * math.nan
    rounding = (x // y, x % y, math.floor(x), math.ceil(x), math.trunc(x), round(x), int(x), math.copysign(x, y))
    circular = (math.sin(x), math.cos(x), math.tan(x), math.asin(u), math.atan2(x, y), math.hypot(x, y), math.tanh(x))
    powers = (math.exp(x), math.expm1(u), math.log(u), math.log2(u), math.log10(u), math.log1p(u), u**y, x**2, u**-b)
    special = (math.sqrt(u), math.erf(x), math.gamma(u), math.lgamma(u), math.ldexp(x, b % 9 - 4), math.frexp(y))
    classes = (math.isnan(nan), math.isinf(y * math.inf), math.isfinite(x), nan < x, nan != nan, nan == nan, bool(x))
    return rounding, circular, powers, special, classes, math.gcd(a, b), math.degrees(x)


def numpy_and_complex(a, b):
    single, z = np.float32(a) / np.float32(8), complex(a / 50, b / 50 + 0.001)
    singles = (np.sin(single), np.exp(single), math.erf(single), np.sqrt(np.abs(single)), np.floor(single))
    others = (np.minimum(a, b), np.sign(a), np.isnan(single), np.iinfo(np.int16).max, np.float32(a).view(np.int32))
    return singles, others, z * z, 1 / z, abs(z), z.conjugate(), cmath.exp(z), cmath.sqrt(z), cmath.phase(z), z**1.5


def flat(value):
    return [x for part in value for x in flat(part)] if isinstance(value, tuple) else [value]


def results_of(function, a, b):
    return kiln.TransformIterator(kiln.ZipIterator(a, b), lambda pair: function(pair[0], pair[1]))


FUNCTIONS = [integers, control, floats, numpy_and_complex]


@pytest.mark.parametrize("function", FUNCTIONS)
def test_against_python(on, rng, function):
    a, b = rng.integers(-99, 99, (2, 300), np.int32)
    got = on.read(results_of(function, on.put(a), on.put(b)))
    for row, x, y in zip(got, a.tolist(), b.tolist(), strict=True):
        tolerance = 1e-6 if function is numpy_and_complex else 1e-12
        assert flat(row) == pytest.approx([complex(value) for value in flat(function(x, y))], rel=tolerance), (x, y)


def test_all_of_it_builds_for_a_gpu_with_none_present():
    items, before = kiln.ProxyArray(np.int32), kiln.counters().links
    parts = kiln.ZipIterator(*(results_of(function, items, items) for function in FUNCTIONS))
    counts = kiln.ProxyArray(np.float64)

    def use(rows):
        kiln.atomic.add(counts, rows[0][0], rows[1][0] + rows[2][0][0])
        kiln.atomic.exch(counts, 0, rows[3][4])

    kiln.make_for_each(d_in=parts, op=use, compute_capability=[75, (9, 0)])
    assert kiln.counters().links == before + 2


def test_loops_over_captured_arrays(on):
    table = on.put(np.arange(12).reshape(3, 4), np.float32)
    edges = on.put([0, 10, 20], np.int32)

    def op(i):
        total = 0.0
        for value in table[i, ::2]:
            total += value
        return total + table[:, i].sum() + table.shape[1] + np.searchsorted(edges, 7 * i)

    assert on.map(on.put([0, 2], np.int32), op, np.float64) == [2 + 12 + 4 + 0, 18 + 18 + 4 + 2]


def test_library_functions_are_operators(on):
    assert on.reduce(on.put([3, 9, 4], np.int32), max, np.int32) == 9
