"""The package as users meet it: installed, and in the examples."""

import pathlib
import shutil
import subprocess

import pytest

import kiln

TOP = pathlib.Path(__file__).parents[2]


def test_the_wheels_layout(python, build, tmp_path):
    package = tmp_path / "site packagés/kiln"
    shutil.copytree(TOP / "sdk/python/kiln", package)
    for component in ("runtime", "python"):
        subprocess.run(["cmake", "--install", build, "--prefix", package, "--component", component], check=True)
    code = """
import kiln, numpy
out = numpy.zeros(1, int)
kiln.reduce_into(d_in=numpy.arange(5), d_out=out, op="a + b")
print(out, open("/proc/self/maps").read())"""
    printed = python("-c", code, PYTHONPATH=str(package.parent))
    assert printed.startswith("[10]")
    assert f"{package}/lib/kiln/plugins/reduce.so" in printed
    assert kiln.__version__ in python("-m", "kiln", "--version", PYTHONPATH=str(package.parent))


def test_nvidias_wheels_are_found(python, tmp_path):
    root = tmp_path / "nvidia/cu13"
    for file in kiln._runtime._COMPILER_FILES:
        (root / file).parent.mkdir(parents=True, exist_ok=True)
        (root / file).touch()
    code = f"""
import sys, kiln
sys.path.insert(0, {str(tmp_path)!r})
try: kiln.make_for_each(kiln.CountingIterator(0), "x + 12345", compute_capability=90)
except kiln.Error as error: print(error)"""
    assert str(root) in python("-c", code, KILN_CUDA_ROOT="")


def test_the_dask_example(python, tmp_path):
    pytest.importorskip("distributed", reason="needs dask.distributed")
    lines = python(TOP / "examples/dask_reduce.py", KILN_CACHE_DIR=str(tmp_path)).splitlines()
    assert lines == ["count 8000000, lowest 0, highest 7999999, sum 31999996000000", "builds on the workers: 0"]
