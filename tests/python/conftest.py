import collections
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
    if not hasattr(config, "workerinput"):
        folder = os.environ["KILN_CACHE_DIR"] = tempfile.mkdtemp(prefix="kiln-pytest-")
        config.add_cleanup(lambda: shutil.rmtree(folder))


def pytest_terminal_summary(terminalreporter):
    reasons = collections.Counter(report.longrepr[2] for report in terminalreporter.stats.get("skipped", ()))
    for reason, count in reasons.items():
        terminalreporter.write_line(f"{reason} ({count} tests)")


class Host:
    put = staticmethod(np.array)
    get = staticmethod(np.asarray)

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
    def __init__(self, cupy):
        self.cupy = cupy

    def put(self, items, dtype=None):
        items = np.array(items, dtype, order="C")
        raw = self.cupy.asarray(items.reshape(-1).view(np.uint8))
        return self.cupy.ndarray(items.shape, items.dtype, raw.data)

    def get(self, array):
        return array.get()


def gpu_library(name):
    module = pytest.importorskip(name, reason=f"needs a GPU and {name}")
    if not module.cuda.is_available():
        pytest.skip("needs a GPU")
    return module


@pytest.fixture(scope="session")
def cupy():
    return gpu_library("cupy")


@pytest.fixture(scope="session")
def torch():
    return gpu_library("torch")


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
