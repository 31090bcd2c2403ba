"""Random programs with branches, loops and indices give what Python gives, and fault where it raises."""

import itertools
import random

import numpy as np
import pytest

import kiln

VARIABLES = "abuv"
TABLE = [5, -3, 8, 0, -7, 2, 9]
PROGRAMS = 8


def expression(rng, names):
    """Values stay small, so that Python's integers and NumPy's agree."""
    x, y, k = rng.choice(names), rng.choice(names), rng.randint(1, 9)
    forms = [x, str(k), f"{x} + {k}", f"{x} - {y}", f"{x} * {y} % 101", f"{x} // -{k}", f"-{x}", f"{x} ^ {y}"]
    forms += [f"min({x}, {y})", f"abs({x}) >> 1", f"({x} if {y} > {k} else {k})", f"({x} or {y})", f"TABLE[{x} % 7]"]
    return rng.choice(forms + [f"TABLE[{name}]" for name in names if name not in VARIABLES] * 3)


def statements(rng, names, depth, in_loop=False):
    lines = []
    for _ in range(rng.randint(1, 3)):
        x, y, counter = *rng.sample(VARIABLES, 2), f"i{depth}"
        test = f"{expression(rng, names)} {rng.choice(['<', '==', '>='])} {expression(rng, names)}"
        match rng.randrange(8 if depth else 4):
            case 0 | 1:
                lines.append(f"{x} = {expression(rng, names)}")
            case 2:
                lines.append(f"{x}, {y} = {y}, ({x} + {expression(rng, names)}) % 1000")
            case 3:
                lines.append(f"if {test}: {rng.choice(['break', 'continue']) if in_loop else f'return {x}, {y}, 0, 0'}")
            case 4:
                lines += [f"if {test}:", *statements(rng, names, depth - 1, in_loop)]
                lines += ["else:", *statements(rng, names, depth - 1, in_loop)]
            case 5 | 6:
                bounds = rng.choice([f"{x} % 9", f"{x} % 5 - 2, {y} % 9", f"{x} % 7, -3, -2", "3", "len(TABLE)"])
                lines += [f"for {counter} in range({bounds}):", *statements(rng, [*names, counter], depth - 1, True)]
            case 7:
                lines += [f"{counter} = 0", f"while {counter} < 4 and {test}:", f"    {counter} += 1"]
                lines += statements(rng, [*names, counter], depth - 1, True)
    return [f"    {line}" for line in lines]


def source_of(seed):
    """Several programs, and a function `run` that picks one, so that one build checks them all."""
    rng, lines = random.Random(seed), []
    for i in range(PROGRAMS):
        body = [line for _ in range(2) for line in statements(rng, list(VARIABLES), 3)]
        lines += [f"def program{i}(a, b):", "    u, v = 0, -1", *body, "    return a, b, u, v"]
    lines += ["def run(row):", *(f"    if row[0] == {i}: return program{i}(row[1], row[2])" for i in range(PROGRAMS))]
    return "\n".join(lines)


@pytest.mark.parametrize("seed", range(2))
def test_random_programs(on, seed):
    in_python, in_kiln = {"TABLE": TABLE}, {"TABLE": on.put(TABLE, np.int16)}
    for scope in (in_python, in_kiln):
        exec(source_of(seed), scope)
    expected, raising = {}, []
    for row in itertools.product(range(PROGRAMS), range(-4, 9), (-50, 0, 3, 8)):
        try:
            expected[row] = in_python["run"](row)
        except IndexError:
            raising.append(row)
    got = on.map(on.put(list(expected), "i4,i4,i4"), in_kiln["run"], "i8,i8,i8,i8")
    assert dict(zip(expected, got, strict=True)) == expected
    for row in raising if isinstance(in_kiln["TABLE"], np.ndarray) else ():  # A fault would end the GPU's context.
        with pytest.raises(kiln.FaultError, match="IndexError"):
            on.map(on.put([row], "i4,i4,i4"), in_kiln["run"], "i8,i8,i8,i8")
