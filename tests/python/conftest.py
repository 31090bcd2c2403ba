import collections
import functools
import importlib.util
import os
import pathlib
import shutil
import subprocess
import sys
import tempfile

import numpy as np
import pytest

import kiln


def pytest_configure(config):
    """Gives the run a cold cache, which its workers inherit."""
    config.addinivalue_line("markers", "exclusive: takes all of the GPU's memory, and so runs alone")
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
    if not hasattr(config, "workerinput"):
        folder = os.environ["KILN_CACHE_DIR"] = tempfile.mkdtemp(prefix="kiln-pytest-")
        config.add_cleanup(lambda: shutil.rmtree(folder))


def pytest_terminal_summary(terminalreporter):
    reasons = collections.Counter(report.longrepr[2] for report in terminalreporter.stats.get("skipped", ()))
    for reason, count in reasons.items():
        terminalreporter.write_line(f"{reason} ({count} tests)")


class Host:
    module = "numpy"
    put = staticmethod(np.array)
    get = staticmethod(np.asarray)

    def view(self, raw, dtype):
        return raw.view(dtype)

    def zeros(self, shape, dtype):
        return self.put(np.zeros(shape, dtype))

    def list(self, array):
        return self.get(array).tolist()

    def reduce(self, items, op, dtype, **keywords):
        out = self.zeros(1, dtype)
        kiln.reduce_into(d_in=items, d_out=out, op=op, **keywords)
        return self.list(out)[0]

    def map(self, items, op, dtype, n=None):
        out = self.zeros(items.size if n is None else n, dtype)
        kiln.unary_transform(d_in=items, d_out=out, op=op, num_items=n)
        return self.list(out)

    def read(self, iterator, n=None):
        return self.map(iterator, "x", iterator.dtype, n)


class Gpu(Host):
    module = "cupy"

    def __init__(self, cupy):
        self.cupy = cupy

    def put(self, items, dtype=None):
        items = np.array(items, dtype, order="C")
        raw = self.cupy.asarray(items.reshape(-1).view(np.uint8))
        return self.cupy.ndarray(items.shape, items.dtype, raw.data)

    def view(self, raw, dtype):
        return self.cupy.ndarray(raw.size // dtype.itemsize, dtype, raw.data)

    def get(self, array):
        return array.get()


@functools.cache
def why_no_gpu():
    """Only a missing driver or GPU is a reason to skip. Any other error fails the test that asks."""
    try:
        kiln.make_for_each(d_in=kiln.CountingIterator(0), op="x")
    except kiln.Error as error:
        if error.status != "KILN_ERROR_NO_DEVICE":
            raise
        return str(error).partition(": ")[2]
    return None


def gpu_library(name, on_host=False):
    """One of the libraries that tools/test-gpu installs. With `on_host`, it is used even with no GPU if it is there."""
    if why_no_gpu() and not (on_host and importlib.util.find_spec(name)):
        pytest.skip(f"needs a GPU: {why_no_gpu()}")
    if not importlib.util.find_spec(name):
        pytest.fail(f"there is a GPU, and its tests need {name}; run tools/test-gpu")
    return importlib.import_module(name)


@pytest.fixture(scope="session")
def cupy():
    return gpu_library("cupy")


@pytest.fixture(scope="session")
def torch():
    return gpu_library("torch")


@pytest.fixture(params=["cpu", "cuda"])
def any_torch(request):
    """PyTorch, and each of its devices in turn."""
    return gpu_library("torch", on_host=request.param == "cpu"), request.param


@pytest.fixture(scope="session")
def jax():
    return gpu_library("jax", on_host=True)


@pytest.fixture(params=["host", "gpu"])
def on(request):
    """Runs the test on each target."""
    return Host() if request.param == "host" else Gpu(request.getfixturevalue("cupy"))


@pytest.fixture
def host():
    return Host()


@pytest.fixture
def build():
    """The build tree that the package was imported from."""
    folder = pathlib.Path(kiln.__file__).parents[2]
    if not (folder / "lib/fixtures").exists():
        pytest.skip("needs the build tree of tools/test")
    return folder


@pytest.fixture
def rng():
    return np.random.default_rng(20)


@pytest.fixture
def python():
    """Runs a new interpreter, and returns what it printed."""

    def run(*arguments, **environment):
        command = [sys.executable, *map(str, arguments)]
        done = subprocess.run(command, env=os.environ | environment, capture_output=True, text=True, timeout=300)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    return run
