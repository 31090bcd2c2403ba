"""Python operators compute what NumPy's scalars do, for every dtype and at the edges of each.

One function returns hundreds of results, so that one build checks them all.
"""

import dataclasses
import itertools
import math
import operator
import random
import warnings

import numpy as np
import pytest

import kiln

CODES = ["b1", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f4", "f8"]
ROWS = 400
ROW = np.dtype([(f"{side}_{code}", code) for side in "ab" for code in [*CODES, "c8", "c16"]], align=True)
NAMES = [f"{side}_{code}" for side in "ab" for code in CODES]
CAPTURED = {"K": 3, "NEGATIVE": -7, "LARGE": 2**63 + 11, "TENTH": 0.1, "YES": True}
CAPTURED |= {"DOUBLE": np.float64(0.1), "SINGLE": np.float32(2.5), "BYTE": np.uint8(200)}
LITERALS = ["0", "1", "2", "10", "-1", "63", "64", "255", "2654435761", "0.07", "-1.5", "1e20", "True"]

SYMBOLS = {"+": "add", "-": "sub", "*": "mul", "/": "truediv", "//": "floordiv", "%": "mod", "<<": "lshift"}
SYMBOLS |= {">>": "rshift", "&": "and_", "|": "or_", "^": "xor"}
COMPARISONS = {"<": "lt", "<=": "le", "==": "eq", "!=": "ne", ">": "gt", ">=": "ge"}


def edges(dtype):
    if dtype.kind == "b":
        return [False, True]
    if dtype.kind in "iu":
        low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
        near = [0, 1, 2, 3, 7, 10, 31, 32, 63, 64, 65, 2**24 + 1, 2**53 + 1, 2**63 + 5, high // 2, high - 1, high]
        return [x for x in [*near, *(-x for x in near), low] if low <= x <= high]
    sizes = [0.0, 0.07, 0.1, 0.5, 1.0, 1.5, 2.5, 3.0, 255.9, 2.0**31, 2.0**63, 1e20, 1e-40, 3e38, math.inf]
    return [*sizes, *(-x for x in sizes), math.nan]


def make_rows(seed):
    rng, rows = random.Random(seed), np.zeros(ROWS, ROW)
    for name in ROW.names:
        if ROW[name].kind == "c":
            rows[name] = [complex(rng.uniform(-3, 3), rng.uniform(-3, 3)) for _ in rows]
        else:
            rows[name] = rng.choices(edges(ROW[name]), k=ROWS)
    return rows


class Unspecified(Exception):
    """The documented rules do not fix the expression's value."""


@dataclasses.dataclass
class Wide:
    """An integer of a narrow dtype, which keeps its exact value."""

    value: int
    dtype: np.dtype


def wrap(x):
    return Wide(int(x), x.dtype) if isinstance(x, np.integer) and x.dtype.itemsize < 8 else x


def plain(x):
    return x.value if isinstance(x, Wide) else x.item() if isinstance(x, np.generic) else x


def sample(x):
    """A value of the same type that raises no error in any operation."""
    return x.dtype.type(1) if isinstance(x, (Wide, np.generic)) else type(x)(1)


def is_integer(x):
    return isinstance(plain(x), int)


def as_type(x, kind):
    """Converts to the class of a NumPy scalar or of a Python number."""
    if issubclass(kind, np.integer) and np.dtype(kind).itemsize < 8:
        return Wide(int(plain(x)), np.dtype(kind))
    return kind(plain(x) if isinstance(x, Wide) else x)


def exact(name, a, b):
    if name in ("floordiv", "mod") and b == 0:
        return 0
    if name in ("lshift", "rshift") and not 0 <= b < 64:
        return -(a < 0) if name == "rshift" else 0
    return getattr(operator, name)(a, b)


def arithmetic(name, a, b):
    function = getattr(operator, name)
    kind = type(function(sample(a), sample(b)))
    if issubclass(kind, np.integer) and np.dtype(kind).itemsize < 8:
        result = Wide(int(exact(name, plain(a), plain(b))), np.dtype(kind))
        is_product = name == "mul" and all(isinstance(x, Wide) and 0 <= x.value < 2**32 for x in (a, b))
        if max(map(abs, (result.value, plain(a), plain(b)))) >= 2**63 and not is_product:
            raise Unspecified
        if kind is np.uint32 and any(type(x) is int and x < 0 for x in (a, b)):
            raise Unspecified  # NumPy raises. Kiln does too, unless it knows that the result fits in 64 bits.
        return result
    if kind is int and ((name == "lshift" and b > 64) or (max(a, b) >= 2**63 and min(a, b) < 0)):
        raise Unspecified
    result = function(*(as_type(x, kind) if isinstance(x, Wide) else x for x in (a, b)))
    if kind is int and not -(2**63) <= result < 2**63:
        raise Unspecified
    return result


def compare(name, a, b):
    kind, function = type(sample(a) + sample(b)), getattr(operator, name)
    if not issubclass(kind, np.generic):
        return function(a, b)
    if is_integer(a) and is_integer(b):
        return np.bool_(function(plain(a), plain(b)))
    return function(as_type(a, kind), as_type(b, kind))


def either(picks_first, a, b):
    """A value that is one of two has the type that they promote to, and an integer keeps its value."""
    kind = type(sample(a) + sample(b)) if {type(a), type(b)} != {bool} else bool
    if is_integer(a) and is_integer(b) and issubclass(kind, np.floating):
        raise Unspecified
    if any(is_integer(x) and plain(x) >= 2**63 for x in (a, b)) and kind is not np.uint64:
        raise Unspecified
    return as_type(a if picks_first else b, kind)


def cast(x, kind):
    if issubclass(kind, np.integer) and isinstance(x, np.floating):
        limits = np.iinfo(kind)
        return wrap(kind(0 if x != x else int(min(max(float(x), limits.min), limits.max))))
    if isinstance(x, Wide):
        x = (np.int64 if x.value < 0 else np.uint64)(x.value)
    return wrap(x.astype(kind) if isinstance(x, np.generic) else kind(x))


def unary(name, x):
    function = getattr(operator, name)
    if not isinstance(x, Wide):
        return arithmetic("add", function(x), 0) if type(x) in (int, bool) else function(x)
    if abs(x.value) >= 2**63:
        raise Unspecified
    ones = np.iinfo(x.dtype).max if x.dtype.kind == "u" else -1
    return Wide(int(ones) - x.value if name == "invert" else function(x.value), x.dtype)


def leaf(text):
    return text, lambda row: wrap(
        row[text] if text in ROW.names else CAPTURED[text] if text in CAPTURED else eval(text)
    )


def binary(symbol, left, right):
    (a, f), (b, g) = left, right
    rule, name = (compare, COMPARISONS[symbol]) if symbol in COMPARISONS else (arithmetic, SYMBOLS[symbol])
    return f"({a} {symbol} {b})", lambda row: rule(name, f(row), g(row))


def random_expression(rng, depth):
    """The text of an expression, and a function that works out its value for a row."""
    if depth == 0:
        return leaf(rng.choice(rng.choice([NAMES, NAMES, NAMES, LITERALS, list(CAPTURED)])))
    (a, f), (b, g) = left, right = random_expression(rng, depth - 1), random_expression(rng, rng.randrange(depth))
    match rng.randrange(10):
        case 0:
            symbol, name = rng.choice([("-", "neg"), ("~", "invert"), ("abs", "abs")])
            return f"{symbol}({a})", lambda row: unary(name, f(row))
        case 1:
            kind = np.dtype(rng.choice(CODES)).type
            return f"np.{kind.__name__}({a})", lambda row: cast(f(row), kind)
        case 2:
            name, beyond = rng.choice([("min", "lt"), ("max", "gt")])
            return f"{name}({a}, {b})", lambda row: either(compare(beyond, g(row), f(row)), g(row), f(row))
        case 3 if " if " not in a + b:  # Nested choices meet all at once, with no type in between.
            return f"({a} if a_b1 else {b})", lambda row: either(row["a_b1"], f(row), g(row))
        case 4:
            return binary(rng.choice(list(COMPARISONS)), left, right)
    return binary(rng.choice(list(SYMBOLS)), left, right)


def with_values(expressions, rows):
    """The expressions that have a value for every row, each with those values."""
    records = [{name: row[name] for name in ROW.names} for row in rows]
    for text, evaluate in expressions:
        try:
            with warnings.catch_warnings(action="ignore"):
                values = [evaluate(record) for record in records]
        except (Unspecified, TypeError, ValueError, ArithmeticError):
            continue
        yield text, values


def function_of(texts):
    scope = {"np": np, "math": math, **CAPTURED}
    fields = "".join(f"    {name} = row.{name}\n" for name in ROW.names)
    results = {f"r{i}": text for i, text in enumerate(texts)}
    body = "".join(f"    {name} = {text}\n" for name, text in results.items())
    with warnings.catch_warnings(action="ignore"):  # Python warns of `~True`.
        exec(f"def many(row):\n{fields}{body}    return ({', '.join(results)},)", scope)
    return scope["many"]


def check(on, rows, cases, tolerance=0):
    """Runs the expressions, and compares each one's type and values."""
    iterator = kiln.TransformIterator(on.put(rows), function_of(text for text, _ in cases))
    out = on.zeros(len(rows), iterator.dtype)
    kiln.unary_transform(d_in=iterator, d_out=out, op="x")
    results, wrong = on.get(out), []
    for (text, values), name in zip(cases, iterator.dtype.names, strict=True):
        got, first = results[name], values[0]
        if isinstance(first, np.generic) and got.dtype != max(first.dtype, np.float32 if first.dtype == "f2" else "?"):
            wrong.append(f"{text} is {got.dtype}, not {first.dtype}")
        for i, (x, y) in enumerate(zip(got.tolist(), map(plain, values), strict=True)):
            margin = tolerance * float(np.finfo(got.dtype).eps) * (abs(y) + 1e-30) if got.dtype.kind in "fc" else 0
            if not (x == y or (x != x and y != y) or abs(x - y) < margin < math.inf):
                used = {field: rows[i][field] for field in ROW.names if field in text}
                wrong.append(f"{text} gives {x}, not {y}, for {used}")
                break
    assert not wrong, "\n".join(wrong)


@pytest.mark.parametrize("symbols", ["+ - <", "* / ==", "// % >=", "<< >> & ^"])
def test_every_pair_of_dtypes(on, symbols):
    rows, pairs = make_rows(1), list(itertools.product(CODES, repeat=2))
    expressions = [binary(symbol, leaf(f"a_{a}"), leaf(f"b_{b}")) for symbol in symbols.split() for a, b in pairs]
    cases = list(with_values(expressions, rows))
    assert len(cases) > 250
    check(on, rows, cases)


@pytest.mark.parametrize("seed", range(3))
def test_random_functions(on, seed):
    rng, rows = random.Random(seed), make_rows(seed)[:150]
    expressions = (random_expression(rng, rng.randint(1, 3)) for _ in itertools.count())
    check(on, rows, list(itertools.islice(with_values(expressions, rows), 150)))


def as_written(texts, rows):
    """Cases whose expected values are what the text itself gives, where NumPy computes in float32 or more."""
    scope = {"np": np, "math": math, **CAPTURED}
    compiled = [(text, compile(text, "case", "eval")) for text in texts]
    return list(with_values([(text, lambda row, code=code: eval(code, scope, row)) for text, code in compiled], rows))


def test_ufuncs_of_floats(on):
    of_one = """sin cos tan arcsin arccos arctan sinh cosh tanh arcsinh arccosh arctanh exp exp2 expm1 log log2 log10
        log1p sqrt cbrt square reciprocal floor ceil trunc rint sign fabs abs negative isnan isinf isfinite signbit
        deg2rad rad2deg logical_not conjugate round"""
    of_two = """arctan2 hypot copysign nextafter fmod mod floor_divide minimum maximum fmin fmax
        heaviside logaddexp logical_and logical_xor less"""
    texts = [f"np.{name}(a_{code})" for name in of_one.split() for code in ("f4", "f8")]
    texts += [f"np.{name}(a_f4, {other})" for name in of_two.split() for other in ("b_f4", "b_f8", "TENTH")]
    texts += ["np.sqrt(a_i2)", "np.sqrt(a_i4)", "np.sqrt(2)", "np.clip(a_f4, 0, 1)", "np.ldexp(a_f8, b_i4)"]
    texts += ["np.modf(a_f4)[0]", "np.frexp(a_f8)[1]", "np.divmod(a_f4, 3)[1]", "round(a_f4, 1)", "np.round(a_f8, -1)"]
    texts += [
        "a_f4**2",
        "a_f8**-1",
        "a_f4**b_f4",
        "2**a_f4",
        "np.power(a_f4, TENTH)",
        "np.float_power(a_f4, 3)",
        "a_f4.view(np.uint32) >> 31",
        "np.float32(np.float16(a_f8))",
    ]
    rows = make_rows(2)
    cases = as_written(texts, rows)
    assert len(cases) == len(texts)
    check(on, rows, cases, tolerance=8)


def test_ufuncs_of_64_bit_integers(on):
    of_one = "sign abs negative invert square bitwise_count isnan floor"
    of_two = "mod fmod floor_divide gcd lcm minimum maximum left_shift right_shift add multiply true_divide greater"
    texts = [f"np.{name}(a_{code})" for name in of_one.split() for code in ("i8", "u8")]
    texts += [f"np.{name}(a_{code}, b_{code})" for name in of_two.split() for code in ("i8", "u8")]
    texts += ["a_u8**b_u8", "a_i8 ** (b_u1 & 127)", "a_i8**3", "divmod(a_i8, b_i8)[0]", "np.divmod(a_i8, b_i8)[1]"]
    texts += ["np.clip(a_i8, -5, 5)", "np.less(a_i8, b_u8)", "np.maximum(a_i8, b_u8)", "round(a_i8 % 1000, -1)"]
    texts += ["a_i8 in (b_u8, -1)", "a_u8 in (-1, b_i8, 2**53)", "(a_i8, a_u8) < (b_u8, b_i8)"]
    rows = make_rows(3)
    cases = as_written(texts, rows)
    assert len(cases) == len(texts)
    check(on, rows, cases)


def test_python_numbers(on):
    texts = [f"int(a_i4) {symbol} (int(b_i4) or 1)" for symbol in ("+", "-", "*", "/", "//", "%", "&", "|", "^")]
    texts += ["int(a_u8) % 10", "int(a_u8) // -3", "int(a_i8) < int(b_u8)", "int(a_i8) >> int(b_u1)", "-int(a_u4)"]
    texts += ["int(a_u8) == float(b_f8)", "float(b_f8) < int(a_i8)", "int(a_i1) ** 5", "int(a_u2) ** 2 + LARGE % 7"]
    texts += ["round(int(a_i2) / 1000, 2)", "round(int(a_i4) / 8)", "round(int(a_i4), -2)", "float(a_f4) * TENTH"]
    texts += ["bool(a_i1) + bool(b_f4)", "(not a_b1) - YES", "math.gcd(int(a_i8) // 2, int(b_i4))", "2.0 ** -int(a_u1)"]
    texts += ["math.isclose(a_f8, b_f8, rel_tol=0.4)", "math.fmod(int(a_i4), 2.5)", "math.floor(int(a_i4) / 7)"]
    texts += [
        "max(int(a_i8), int(b_i8), 1)",
        "int(a_u8) & (1 << int(b_u1) % 64) != 0",
        "int(a_u1) ** -2 if a_u1 else 0.0",
    ]
    rows = make_rows(4)
    cases = as_written(texts, rows)
    assert len(cases) == len(texts)
    check(on, rows, cases, tolerance=4)


def test_complex_numbers(on):
    texts = [f"a_{a} {symbol} {b}" for symbol in "+-*/" for a in ("c8", "c16") for b in ("b_c8", "K", "1.5j", "DOUBLE")]
    texts += ["a_c8**2", "a_c16**-3", "a_c16**b_c16", "abs(a_c8)", "a_c8 < b_c8", "a_c8 == b_c16", "a_c8.imag", "-a_c8"]
    texts += ["np.exp(a_c8)", "np.sqrt(a_c16)", "np.conj(a_c8)", "np.angle(a_c16)", "np.isnan(a_c8)", "SINGLE * 1j"]
    rows = make_rows(5)
    cases = as_written(texts, rows)
    assert len(cases) == len(texts)
    check(on, rows, cases, tolerance=128)


def test_it_builds_for_a_gpu_with_none_present():
    rng, rows = random.Random(0), make_rows(0)[:50]
    expressions = (random_expression(rng, 2) for _ in itertools.count())
    texts = [text for text, _ in itertools.islice(with_values(expressions, rows), 40)]
    texts += ["a_u8 // int(b_i8)", "int(a_i8) ** int(b_i8) << int(a_i8)", "round(float(a_f8), b_i1)", "a_c8**b_c8 / 3"]
    texts += ["np.float16(a_f8)", "np.signbit(a_f4)", "math.gamma(a_f4)", "np.lcm(a_i4, b_u8 > 0)", "np.ldexp(a_f4, 2)"]
    texts += ["np.frexp(a_f4)", "np.bitwise_count(a_i8)", "np.logaddexp(a_f4, b_f4)", "math.isclose(a_f4, b_f4)"]
    items, before = kiln.TransformIterator(kiln.ProxyArray(ROW), function_of(texts)), kiln.counters().links
    kiln.make_unary_transform(items, kiln.ProxyArray(items.dtype), "x", compute_capability=90)
    assert kiln.counters().links == before + 1
