"""Settings and statistics, each in an interpreter of its own."""

import contextlib
import os
import pathlib
import sqlite3

import pytest

import kiln

CALL = """
import numpy as np
kiln.unary_transform(d_in=np.arange(3), d_out=np.arange(3), op="x + 1")
"""


def hits(folder):
    """Those of the file, and of its one entry."""
    with contextlib.closing(sqlite3.connect(folder / "kiln-v1.sqlite")) as database:
        return database.execute("SELECT totals.hits, entries.hits FROM totals, entries").fetchall()


def test_short_runs_record_their_hits_and_a_forked_child_adds_none(python, tmp_path):
    for _ in range(1 + 3):
        python("-c", "import kiln" + CALL, KILN_CACHE_DIR=str(tmp_path))
    assert hits(tmp_path) == [(3, 3)]
    python("-c", "import kiln, os" + CALL + "if os.fork(): os.wait()", KILN_CACHE_DIR=str(tmp_path))
    assert hits(tmp_path) == [(4, 4)]


def test_none_leaves_a_setting_as_it_was(python, tmp_path):
    script = f"import kiln, os; os.chdir({str(tmp_path)!r}); kiln.configure(cache_dir=None, cxx=None, log=None)" + CALL
    python("-c", script, KILN_CACHE_DIR="", XDG_CACHE_HOME=str(tmp_path / "default"))
    python("-c", script, KILN_CACHE_DIR=str(tmp_path / "named"))
    stores = {str(file.parent.relative_to(tmp_path)) for file in tmp_path.rglob("*.sqlite")}
    assert stores == {"default/kiln", "named"}


def test_settings_take_paths_lists_and_booleans(python, tmp_path):
    settings = r"cache_dir=Path('~/caf\udce9'), cache_disable=False, plugin_path=[Path('/a'), b'/b'], cache_bundles=()"
    python("-c", f"import kiln; from pathlib import Path; kiln.configure({settings})" + CALL, HOME=str(tmp_path))
    assert (tmp_path / os.fsdecode(b"caf\xe9") / "kiln-v1.sqlite").exists()


@pytest.mark.parametrize(
    "setting",
    [{"cache_dir": False}, {"cache_dir": "a\0b"}, {"cache_bundles": [None]}, {"plugin_path": pathlib.Path("a:b")}],
)
def test_what_is_no_path_is_refused_by_name(setting):
    with pytest.raises(kiln.Error, match=next(iter(setting))):
        kiln.configure(**setting)
