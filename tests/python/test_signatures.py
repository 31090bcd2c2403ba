"""Signatures and docstrings, which follow from the plugins' tables."""

import inspect
import pickle
import pydoc
import re

import pytest

import kiln

# Release 0.1.0's keywords and any later ones, in the order in which `make_...` takes them.
# Those in brackets have a default.
KEYWORDS = {
    "reduce_into": "d_in d_out op [h_init] [num_items] [determinism]",
    "inclusive_scan": "d_in d_out op [init_value] [num_items]",
    "exclusive_scan": "d_in d_out op init_value [num_items]",
    "segmented_reduce": "d_in d_out [start_offsets_in] [end_offsets_in] op [h_init] [num_segments] [segment_size]"
    " [segment_stride] [max_segment_size]",
    "merge_sort": "d_in_keys [d_in_values] d_out_keys [d_out_values] op [num_items]",
    "unique": "d_in d_out d_out_num_selected op [num_items]",
    "unique_by_key": "d_in_keys d_in_items d_out_keys d_out_items d_out_num_selected op [num_items]",
    "select": "d_in d_out d_num_selected_out [cond] [num_items] [d_mask]",
    "unary_transform": "d_in d_out op [num_items]",
    "binary_transform": "d_in1 d_in2 d_out op [num_items]",
    "for_each": "d_in op [num_items]",
    "reduce_by_key": "d_in_keys d_in_values d_out_keys d_out_values d_out_num_runs op [equal] [num_items]",
}
BUILT_IN = [name for name in kiln.__all__ if isinstance(getattr(kiln, name), kiln.Algorithm)]


def keywords_of(function):
    parameters = inspect.signature(function).parameters.values()
    return " ".join(p.name if p.default is p.empty else f"[{p.name}]" for p in parameters)


@pytest.mark.parametrize("name", KEYWORDS)
def test_keywords_stay(name):
    assert keywords_of(getattr(kiln, name)) == KEYWORDS[name] + " [stream]"
    by_position = list(inspect.signature(getattr(kiln, f"make_{name}")).parameters)
    assert by_position == [*re.findall(r"\w+", KEYWORDS[name]), "compute_capability"]


@pytest.mark.parametrize("name", BUILT_IN)
def test_help_describes_every_keyword(name):
    function, make = getattr(kiln, name), getattr(kiln, f"make_{name}")
    description, _, entries = function.__doc__.partition("Parameters\n")
    assert len(description) > 20
    for keyword in inspect.signature(function).parameters:
        assert re.search(rf"^{keyword} : .*\n    \S", entries, re.MULTILINE)
    assert "`n`" not in function.__doc__
    for each in (function, make):
        assert f"{each.__name__}{inspect.signature(each)}" in pydoc.plain(pydoc.render_doc(each)).replace("\n", "")
        assert pickle.loads(pickle.dumps(each)) is each
        assert each.__name__ in kiln.__all__


def test_what_a_function_fixes_is_said():
    assert "`exclusive` is 1" in " ".join(kiln.exclusive_scan.__doc__.split())
    assert "OpKind.LESS" in kiln.group_by.__doc__


def test_a_keyword_is_dropped_where_an_older_plugin_lacks_its_parameter(on):
    keywords = "d_in=in d_out=out op num_items=n d_later=later"
    transform, _ = kiln._algorithms._define("transform", "transform", keywords)
    assert keywords_of(transform) == "d_in d_out op [num_items] [stream]"
    out = on.zeros(2, "i8")
    transform(d_in=on.put([3, 4]), d_out=out, op="x")
    assert on.list(out) == [3, 4]


def test_any_plugins_signature(build):
    assert keywords_of(kiln.algorithm("scan")) == "in_ out [n] op [init] [exclusive] [stream]"
    kiln.load_plugin(build / "lib/fixtures/acme.count_if.so")
    count_if = kiln.algorithm("acme.count_if")
    assert set(keywords_of(count_if).split()) == {"items", "keep", "total", "[n]", "[stream]"}
    assert "keep : operator" in pydoc.plain(pydoc.render_doc(count_if))


def test_a_size_has_a_default_where_core_can_infer_it(on, build):
    kiln.load_plugin(build / "lib/fixtures/parents.so")
    segments, out = kiln.algorithm("parents.segments"), on.zeros(2, "i8")
    assert keywords_of(segments) == "in_ at out rows columns [segments] [stream]"
    segments(in_=on.put(range(6)), at=on.put([0, 2, 6]), out=out, rows=2, columns=3)
    assert on.list(out) == [1, 14]


def test_help_leaves_the_settings_open(python, tmp_path):
    code = f"""
import inspect, pydoc, sys, numpy, kiln
assert "/plugins/" not in open("/proc/self/maps").read() and "logging" not in sys.modules
pydoc.render_doc(kiln), pydoc.render_doc(kiln.algorithm("scan")), inspect.signature(kiln.make_select)
kiln.configure(cache_dir={str(tmp_path)!r})
kiln.TransformIterator(numpy.zeros(1), abs)"""
    python("-c", code)
    assert any(tmp_path.iterdir())
