"""The algorithms that come with Kiln, under the names and keywords of cuda.compute.

Inputs and outputs are arrays or iterators. A count defaults to the length of the inputs, or else of the output. A
`stream` defaults to the current one of the arrays' library.
"""

import enum
from typing import Any

from ._calls import maker, runs
from ._operators import Op, OpKind

Items = Any
Value = Any
Stream = Any


class Determinism(enum.Enum):
    """Accepted for cuda.compute's sake. Kiln always gives the same bits from run to run."""

    NOT_GUARANTEED = 0
    RUN_TO_RUN = 1


@runs("reduce", d_in="in", d_out="out", h_init="init", num_items="n", determinism=None)
def reduce_into(
    *,
    d_in: Items,
    d_out: Items,
    op: Op,
    h_init: Value = None,
    num_items: int | None = None,
    determinism: Determinism | None = None,
    stream: Stream = None,
) -> None:
    """Folds `h_init` and then the items, in order, into `d_out[0]`."""


@runs("scan", d_in="in", d_out="out", init_value="init", num_items="n")
def inclusive_scan(
    *, d_in: Items, d_out: Items, op: Op, init_value: Value = None, num_items: int | None = None, stream: Stream = None
) -> None:
    """Sets `d_out[i]` to the fold of `init_value` and the items up to and including `i`."""


@runs("scan", {"exclusive": 1}, d_in="in", d_out="out", init_value="init", num_items="n")
def exclusive_scan(
    *, d_in: Items, d_out: Items, op: Op, init_value: Value, num_items: int | None = None, stream: Stream = None
) -> None:
    """Sets `d_out[i]` to the fold of `init_value` and the items before `i`."""


@runs(
    "segmented_reduce",
    d_in="in",
    d_out="out",
    start_offsets_in="begin",
    end_offsets_in="end",
    h_init="init",
    num_segments="segments",
    segment_size="length",
    segment_stride="stride",
    max_segment_size="longest",
)
def segmented_reduce(
    *,
    d_in: Items,
    d_out: Items,
    start_offsets_in: Items = None,
    end_offsets_in: Items = None,
    op: Op,
    h_init: Value = None,
    num_segments: int | None = None,
    segment_size: int | None = None,
    segment_stride: int | None = None,
    max_segment_size: int | None = None,
    stream: Stream = None,
) -> None:
    """Sets `d_out[i]` to the fold of `h_init` and `d_in[start_offsets_in[i]:end_offsets_in[i]]`.

    In place of offsets, `segment_size` gives equal segments. With `segment_stride` as well, the input is taken as
    an array of shape (-1, segment_size, segment_stride), and reduced along its middle axis. `max_segment_size` bounds
    the lengths between offsets, which saves small calls a kernel. A wrong bound costs only speed.
    """


@runs(
    "merge_sort",
    d_in_keys="keys_in",
    d_in_values="values_in",
    d_out_keys="keys_out",
    d_out_values="values_out",
    num_items="n",
)
def merge_sort(
    *,
    d_in_keys: Items,
    d_in_values: Items = None,
    d_out_keys: Items,
    d_out_values: Items = None,
    op: Op,
    num_items: int | None = None,
    stream: Stream = None,
) -> None:
    """Sorts keys, and values along with them. `op(a, b)` says whether `a` comes first; ties keep their order."""


@runs("unique", d_in="keys_in", d_out="keys_out", d_out_num_selected="count_out", num_items="n")
def unique(
    *, d_in: Items, d_out: Items, d_out_num_selected: Items, op: Op, num_items: int | None = None, stream: Stream = None
) -> None:
    """Keeps the first of each run of items that `op` finds equal, and writes how many it kept."""


@runs(
    "unique",
    d_in_keys="keys_in",
    d_in_items="values_in",
    d_out_keys="keys_out",
    d_out_items="values_out",
    d_out_num_selected="count_out",
    num_items="n",
)
def unique_by_key(
    *,
    d_in_keys: Items,
    d_in_items: Items,
    d_out_keys: Items,
    d_out_items: Items,
    d_out_num_selected: Items,
    op: Op,
    num_items: int | None = None,
    stream: Stream = None,
) -> None:
    """Keeps the first key and item of each run of keys that `op` finds equal, and writes how many it kept."""


@runs("select", d_in="in", d_out="out", d_num_selected_out="count_out", cond="op", num_items="n")
def select(
    *,
    d_in: Items,
    d_out: Items,
    d_num_selected_out: Items,
    cond: Op,
    num_items: int | None = None,
    stream: Stream = None,
) -> None:
    """Keeps the items for which `cond` holds, in order, and writes how many it kept."""


@runs("transform", d_in="in", d_out="out", num_items="n")
def unary_transform(*, d_in: Items, d_out: Items, op: Op, num_items: int | None = None, stream: Stream = None) -> None:
    """Sets `d_out[i]` to `op(d_in[i])`."""


@runs("transform", d_in1="in", d_in2="in2", d_out="out", num_items="n")
def binary_transform(
    *, d_in1: Items, d_in2: Items, d_out: Items, op: Op, num_items: int | None = None, stream: Stream = None
) -> None:
    """Sets `d_out[i]` to `op(d_in1[i], d_in2[i])`."""


@runs("for_each", d_in="items", num_items="n")
def for_each(*, d_in: Items, op: Op, num_items: int | None = None, stream: Stream = None) -> None:
    """Calls `op` on each item. C++ may assign to `x`; what a Python function returns replaces the item."""


@runs(
    "reduce_by_key",
    {"equal": OpKind.EQUAL_TO},
    d_in_keys="keys_in",
    d_in_values="values_in",
    d_out_keys="keys_out",
    d_out_values="values_out",
    d_out_num_runs="count_out",
    num_items="n",
)
def reduce_by_key(
    *,
    d_in_keys: Items,
    d_in_values: Items,
    d_out_keys: Items,
    d_out_values: Items,
    d_out_num_runs: Items,
    op: Op,
    equal: Op | None = None,
    num_items: int | None = None,
    stream: Stream = None,
) -> None:
    """Writes the first key and the folded values of each run of equal keys, and the number of runs."""


make_binary_transform = maker(binary_transform)
make_exclusive_scan = maker(exclusive_scan)
make_for_each = maker(for_each)
make_inclusive_scan = maker(inclusive_scan)
make_merge_sort = maker(merge_sort)
make_reduce_by_key = maker(reduce_by_key)
make_reduce_into = maker(reduce_into)
make_segmented_reduce = maker(segmented_reduce)
make_select = maker(select)
make_unary_transform = maker(unary_transform)
make_unique = maker(unique)
make_unique_by_key = maker(unique_by_key)
