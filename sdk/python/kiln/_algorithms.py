"""The algorithms that come with Kiln, under the names and keywords of cuda.compute.

Each entry only renames its plugin's parameters, in the order in which `make_...` takes them by position. The rest of
its signature and its docstring come from the plugin.
"""

import enum
from collections.abc import Collection, Mapping
from typing import TYPE_CHECKING, Any

from ._calls import Algorithm, Maker
from ._operators import OpKind
from ._tables import Spelling


class Determinism(enum.Enum):
    """Accepted for cuda.compute's sake. Kiln always gives the same bits from run to run."""

    NOT_GUARANTEED = 0
    RUN_TO_RUN = 1


def _define(
    function: str,
    algorithm: str,
    keywords: str,
    presets: Mapping[str, Any] | None = None,
    required: Collection[str] = (),
) -> tuple[Algorithm, Maker]:
    """Each of `keywords` is `keyword=parameter`, or one name for both, or `keyword=` if it is accepted and ignored."""
    parts = (word.split("=") for word in keywords.split())
    renamed = {names[0]: names[-1] or None for names in parts}
    defined = Algorithm(algorithm, Spelling(function, renamed, presets or {}, required))
    return defined, defined.make


reduce_into, make_reduce_into = _define(
    "reduce_into", "reduce", "d_in=in d_out=out op h_init=init num_items=n determinism="
)
inclusive_scan, make_inclusive_scan = _define(
    "inclusive_scan", "scan", "d_in=in d_out=out op init_value=init num_items=n"
)
exclusive_scan, make_exclusive_scan = _define(
    "exclusive_scan", "scan", "d_in=in d_out=out op init_value=init num_items=n", {"exclusive": 1}, required=["init"]
)
segmented_scan, make_segmented_scan = _define(
    "segmented_scan",
    "segmented_scan",
    "d_in=in d_out=out start_offsets_in=begin end_offsets_in=end op init_value=init d_init_values=inits exclusive"
    " reverse num_items=n num_segments=segments segment_size=length segment_stride=stride",
)
scan_by_key, make_scan_by_key = _define(
    "scan_by_key",
    "scan_by_key",
    "d_in_keys=keys_in d_in_values=values_in d_out_values=values_out op equal init_value=init exclusive reverse"
    " num_items=n",
    {"equal": OpKind.EQUAL_TO},
)
segmented_reduce, make_segmented_reduce = _define(
    "segmented_reduce",
    "segmented_reduce",
    "d_in=in d_out=out start_offsets_in=begin end_offsets_in=end op h_init=init num_segments=segments"
    " segment_size=length segment_stride=stride max_segment_size=longest",
)
merge_sort, make_merge_sort = _define(
    "merge_sort",
    "merge_sort",
    "d_in_keys=keys_in d_in_values=values_in d_out_keys=keys_out d_out_values=values_out op num_items=n",
)
top_k, make_top_k = _define(
    "top_k",
    "top_k",
    "d_in_keys=keys_in d_out_keys=keys_out d_out_indices=indices_out d_in_values=values_in d_out_values=values_out"
    " op k num_items=n",
    {"op": OpKind.GREATER},
)
unique, make_unique = _define(
    "unique", "unique", "d_in=keys_in d_out=keys_out d_out_num_selected=count_out op num_items=n"
)
unique_by_key, make_unique_by_key = _define(
    "unique_by_key",
    "unique",
    "d_in_keys=keys_in d_in_items=values_in d_out_keys=keys_out d_out_items=values_out d_out_num_selected=count_out"
    " op num_items=n",
    required=["values_in", "values_out"],
)
select, make_select = _define(
    "select", "select", "d_in=in d_out=out d_num_selected_out=count_out cond=op num_items=n d_mask=mask"
)
expand, make_expand = _define(
    "expand",
    "expand",
    "d_in=in d_counts=counts d_out=out d_out_total=count_out op num_items=n capacity",
    {"op": "a"},
)
unary_transform, make_unary_transform = _define("unary_transform", "transform", "d_in=in d_out=out op num_items=n")
binary_transform, make_binary_transform = _define(
    "binary_transform", "transform", "d_in1=in d_in2=in2 d_out=out op num_items=n", required=["in2"]
)
for_each, make_for_each = _define("for_each", "for_each", "d_in=items op num_items=n")
reduce_by_key, make_reduce_by_key = _define(
    "reduce_by_key",
    "reduce_by_key",
    "d_in_keys=keys_in d_in_values=values_in d_out_keys=keys_out d_out_values=values_out d_out_num_runs=count_out"
    " op equal num_items=n",
    {"equal": OpKind.EQUAL_TO},
)
run_length_encode, make_run_length_encode = _define(
    "run_length_encode",
    "run_length_encode",
    "d_in_keys=keys_in d_out_keys=keys_out d_out_lengths=lengths_out d_out_num_runs=count_out equal num_items=n",
    {"equal": OpKind.EQUAL_TO},
)
group_by, make_group_by = _define(
    "group_by",
    "group_by",
    "d_in_keys=keys_in d_in_values=values_in d_out_keys=keys_out d_out_values=values_out d_out_num_groups=count_out"
    " op less num_items=n",
    {"less": OpKind.LESS},
)

# A type checker cannot read this list, and without it takes every name that the module defines.
if not TYPE_CHECKING:
    __all__ = ["Determinism", *(name for name, value in globals().items() if isinstance(value, Algorithm | Maker))]
