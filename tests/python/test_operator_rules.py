"""Python operators: which numbers are weak, what widens, and what a result's conversion keeps."""

import enum
import math
import re

import numpy as np
import pytest

import kiln
from kiln._captures import Analysis
from kiln._compiler.entry import translate
from kiln._functions import Signature

LEAST, LARGE = -(2**63), 2**63 + 5


def results(on, function, items, dtype):
    """The first item's results, in the types that the function gives them."""
    iterator = kiln.TransformIterator(on.put(items, dtype), function)
    return on.read(iterator)[0], [iterator.dtype[i].name for i in range(len(iterator.dtype))]


def generated(function, dtype):
    """The C++ of a function of one argument, without the prelude."""
    analysis = Analysis(function)
    source = translate(analysis.tree, Signature((np.dtype(dtype),), None, infers=True), analysis.state_size > 0)[0]
    return source.partition("// namespace py")[2]


def test_64_bit_integers_keep_their_sign_and_digits(on):
    ten, small = 10, np.uint64(2**53 + 1)

    def function(x):
        total = 0
        for i in range(3):
            total += x // 8 + i
        return x % 10, x % ten, max(small, 1), min(x, -1) < 0, x > np.int64(-1), x in (np.int64(x), 5), total

    values, dtypes = results(on, function, [LARGE], np.uint64)
    assert values == (3, 3, 2**53 + 1, True, True, False, LARGE // 8 * 3 + 3)
    assert dtypes == ["uint64"] * 3 + ["bool"] * 3 + ["uint64"]


def test_python_numbers_do_not_widen_a_float32(on):
    high, weights, table = 0.07, (0.1, 2), on.put([0.1, 0.2, 0.3], np.float32)

    def scaled(x, factor=0.1):
        return x * factor

    def function(x):
        total = 0.0
        for i in range(len(table)):
            total += table[i] * i
        for weight in weights:
            total += x * weight
        chosen = x if x > 1 else 0.5
        return (
            0.05 <= x <= 0.07,
            x <= high,
            total,
            scaled(x),
            chosen,
            x / len(table),
            x * float(x),
            x + int(x),
            sum(table),
        )

    values, dtypes = results(on, function, [0.07], np.float32)
    table = on.get(table)
    assert values == function(np.float32(0.07))
    assert dtypes == ["bool"] * 2 + ["float32"] * 7


def test_a_numpy_scalar_is_told_from_a_python_number_at_every_call(on):
    items, limit = on.put([0.07], np.float32), None
    below = lambda x: x <= limit
    for limit, expected in ((0.07, True), (np.float64(0.07), False), (0.07, True)):  # noqa: B007
        assert on.map(items, below, bool) == [expected]


@pytest.mark.parametrize(
    "gelu",
    [
        lambda x: 0.5 * x * (1 + math.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x**3))),
        lambda x: 0.5 * x * (1.0 + math.erf(x / math.sqrt(2.0))),
        lambda x: 0.5 * x * (1 + np.tanh(0.7978845608 * (x + 0.044715 * x * x * x))),
    ],
)
def test_gelu_has_no_doubles_and_no_checks(on, gelu):
    assert not re.search(r"double|fault|\d\.\d+\)|\b(tanh|erf|pow)\(", generated(gelu, np.float32))
    items = np.linspace(-3, 3, 13, dtype=np.float32)
    assert on.map(on.put(items), gelu, np.float32) == pytest.approx([gelu(x) for x in items], abs=1e-6)


def test_narrow_integers_widen_but_mix_as_their_own_type(on):
    multiplier, modulus, single, wide = 2654435761, 1000003, np.float32(0.1), np.uint64(LARGE)

    def function(x):
        byte = np.uint8(x)
        exact = x * x, 1 - x, x * multiplier % modulus, (x * x + x) // 3, byte + byte, -byte, ~byte
        return (*exact, (byte + byte) * single, (x + x) * single, (x + x) + wide)

    x = 2**32 - 1
    values, dtypes = results(on, function, [x], np.uint32)
    assert values[:7] == (x * x, 1 - x, x * multiplier % modulus, (x * x + x) // 3, 510, -255, 0)
    assert values[7:] == (np.float32(510) * single, 2 * x * float(single), LARGE + 2 * x)
    assert dtypes[7:] == ["float32", "float64", "uint64"]


def test_what_cpp_leaves_undefined(on):
    def function(row):
        least, minus_one, zero, count = row
        huge, nan = 1e20 + np.float64(zero), zero / zero
        shifts = (
            np.int64(900) >> count,
            least >> count,
            minus_one << count,
            np.int64(900) >> minus_one,
            900 >> int(count),
        )
        divisions = (
            np.mod(least, minus_one),
            least // minus_one,
            least % zero,
            divmod(least, zero),
            np.fmod(least, zero),
        )
        casts = int(huge), np.int32(huge), np.uint8(-huge), np.int64(nan), np.uint64(huge), round(-huge)
        return (
            shifts,
            divisions,
            casts,
            (abs(least), -least, 5 + np.float64(zero) ** -1, 5.0 * 10**-3, 5 * 10.0**minus_one),
        )

    row = np.array([(LEAST, -1, 0, 64)], "i8,i8,i8,i8")
    shifts, divisions, casts, others = results(on, function, row, row.dtype)[0]
    assert shifts == (0, -1, 0, 0, 0)
    assert divisions == (0, LEAST, 0, (0, 0), 0)
    assert casts == (2**63 - 1, 2**31 - 1, 0, 0, 2**64 - 1, LEAST)
    assert others == (LEAST, LEAST, math.inf, 0.005, 0.5)


def test_each_return_converts_straight_to_the_output(on):
    signed = np.int64(-(2**53) - 1)

    def pick(x):
        return x if x > 1 else signed if x else 0.5

    assert on.map(on.put([2**53 + 1, 1, 0], np.uint64), pick, np.int64) == [2**53 + 1, signed, 0]
    # Rounded to a float32 first, this would be a tie, and round down.
    assert on.map(on.put([1 + 2.0**-11 + 2.0**-40]), lambda x: x, np.float16) == [1 + 2.0**-10]


def test_a_variable_cannot_be_both_int64_and_uint64(host):
    signed = np.int64(-1)
    with pytest.raises(kiln.CompileError, match="no integer type holds both"):
        host.map(np.uint64([LARGE]), lambda x: max(x if x else signed, 1) * x + 1, np.float64)


def test_subclasses_of_numbers_are_used_unless_they_override_something(host):
    class Level(enum.IntEnum):
        HIGH = 3

    class Odd(float):
        def __rmul__(self, other):
            return 0

        @property
        def twice(self):
            return 2 * float(self)

    odd = Odd(2)
    assert host.map(np.int32([5]), lambda x: x * Level.HIGH + odd.twice, np.int32) == [19]
    with pytest.raises(TypeError, match="odd, whose class has its own __rmul__"):
        host.map(np.int32([5]), lambda x: x * odd, np.int32)
