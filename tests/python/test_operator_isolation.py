"""The compiler of Python operators stands apart from the user's Numba, from forks, and from its own modules' order."""

import ast
import graphlib
import pathlib

import numpy as np
import pytest

import kiln
from kiln._captures import Analysis
from kiln._compiler.entry import translate
from kiln._functions import Signature

START = """
import cmath, math, os, sys, numpy as np, kiln
def run(op, items=(1.234, 2.5)):
    out = np.zeros(len(items))
    kiln.unary_transform(d_in=np.array(items), d_out=out, op=op)
    return out.tolist()
table = np.array([1.0, 2.0, 4.0])
rounds = lambda x: round(x, 2)
searches = lambda x: np.searchsorted(table, x) + table.sum() + cmath.sqrt(complex(-4)).imag
"""

BESIDE_NUMBA = """
import numba
from numba.core import codegen, config
from numba.extending import overload
overload(np.i0)(lambda x: lambda x: 0.0)
theirs = lambda x, table: np.searchsorted(table, x) + table.sum() + cmath.sqrt(complex(-4)).imag
settings = lambda: (dict(vars(config)), dict(vars(codegen.JITCodeLibrary)))
print(numba.vectorize(["f8(f8)"])(rounds)(1.234), numba.njit(theirs)(1.5, table[::2]))
before = settings()
print(run(rounds), run(searches), settings() == before)
print(numba.njit(theirs)(2.5, table[::-1][::-1]), numba.njit(lambda x: x % 10)(np.uint64(2**63 + 5)) != 3)
try: run(lambda x: np.i0(x))
except kiln.CompileError: print("refused")
"""


def test_the_users_numba_and_kiln_do_not_affect_each_other(python, tmp_path):
    printed = python("-c", START + BESIDE_NUMBA, KILN_CACHE_DIR=str(tmp_path)).splitlines()
    assert printed == ["1.23 8.0", "[1.23, 2.5] [10.0, 11.0] True", "11.0 True", "refused"]


def test_numbas_settings_change_nothing(python, tmp_path):
    code = """
from kiln._captures import Analysis
from kiln._compiler.entry import translate
from kiln._functions import Signature
print(translate(Analysis(searches).tree, Signature((np.dtype(float),), None, infers=True), True)[0])"""
    names = ("DISABLE_JIT", "BOUNDSCHECK", "DEBUGINFO", "FULL_TRACEBACKS", "EXTEND_VARIABLE_LIFETIMES", "OPT")
    settings = {f"NUMBA_{name}": "1" for name in names} | {"NUMBA_CPU_NAME": "generic"}
    assert python("-c", START + code, **settings) == python("-c", START + code)


FORKS = """
import signal, threading, time
run("x")
thread = threading.Thread(target=kiln.TransformIterator, args=[table, searches])
thread.start()
while sys.argv[1] not in sys.modules: time.sleep(0.0001)
child = os.fork()
if child == 0:
    signal.alarm(120)
    print(run(lambda x: max(table) * x, [3.5]), flush=True)
    os._exit(0)
thread.join()
print(os.waitpid(child, 0)[1])
"""


@pytest.mark.parametrize(
    ("importing", "first"),
    [("kiln._functions", "os"), ("numba", "logging"), ("numba", "kiln, logging")],
)
def test_a_fork_during_a_translation_leaves_a_child_that_can_compile(python, tmp_path, importing, first):
    """`logging` has a fork handler too, whose turn depends on when it is imported."""
    code = f"import {first}, sys; sys.unraisablehook = print" + START + FORKS
    assert python("-c", code, importing, KILN_CACHE_DIR=str(tmp_path)).splitlines() == ["[14.0]", "0"]


def test_a_fork_during_a_translation_that_imports_thread_pools(python):
    code = """
import os, sys, threading, kiln._functions
from kiln._compiler_lock import lock
sys.unraisablehook = print
started, forking = threading.Event(), threading.Event()
os.register_at_fork(before=forking.set)
sys.modules.pop("concurrent.futures.thread", None)
def translate():
    with lock:
        started.set(), forking.wait(), threading.Event().wait(0.2)
        import concurrent.futures.thread
threading.Thread(target=translate).start()
started.wait()
child = os.fork()
if child == 0: os._exit(0)
print(os.waitpid(child, 0)[1])"""
    assert python("-c", code).splitlines() == ["0"]


def test_without_numba(python):
    code = """
print(run("x * 2"))
try: run(lambda x: x * 987)
except kiln.Error as error: print(error)"""
    printed = python("-c", "import sys; sys.modules['numba'] = sys.modules['llvmlite'] = None" + START + code)
    assert printed.startswith("[2.468, 5.0]")
    assert "needs Numba" in printed


def test_no_import_cycle():
    package = pathlib.Path(kiln.__file__).parent
    imports = {}
    for file in [*package.glob("_*.py"), *package.glob("_compiler/*.py")]:
        name = file.relative_to(package).with_suffix("").parts
        found = imports[name] = set()
        for node in ast.walk(ast.parse(file.read_text())):
            if isinstance(node, ast.ImportFrom) and node.level:
                targets = [node.module] if node.module else [alias.name for alias in node.names]
                found.update((*name[: -node.level], *target.split(".")) for target in targets)
    needed, pending = {}, [("_functions",)]
    while pending:
        name = pending.pop()
        needed[name] = imports.get(name, set())
        pending += needed[name] - needed.keys()
    assert ("_compiler", "library") in graphlib.TopologicalSorter(needed).static_order()


def levels():
    """Four levels of helpers, called 10, 8 and 4 times, and one that all of them share."""
    scope = {"SALT": 12345}
    exec("def mix(x): return (x ^ x >> 7) * 31 + SALT", scope)
    exec("def level0(x): return mix(x) if x & 1 else mix(x + 3)", scope)
    for level, calls in enumerate((4, 8, 10), 1):
        body = "".join(f"    x = level{level - 1}(x + {i})\n" for i in range(calls))
        exec(f"def level{level}(x):\n{body}    return mix(x)", scope)
    return scope["level3"]


def test_each_helper_is_compiled_once(on):
    function = levels()
    analysis = Analysis(function)
    source = translate(analysis.tree, Signature((np.dtype(np.uint64),), None, infers=True), True)[0]
    assert (source.count(" void f"), analysis.state_size) == (4, 8)
    with np.errstate(over="ignore"):
        assert on.map(on.put([5], np.uint64), function, np.uint64) == [function(np.uint64(5))]


def test_deep_helpers_build_for_a_gpu():
    before = kiln.counters().links
    kiln.make_for_each(kiln.ProxyArray(np.uint64), levels(), compute_capability=90)
    assert kiln.counters().links == before + 1
