"""The sorts that take cuda.compute's `SortOrder` and `DoubleBuffer`."""

import enum
from typing import Any

from ._calls import Algorithm, Plan
from ._errors import ArgumentTypeError
from ._operators import OpKind
from ._tables import Spelling


class SortOrder(enum.Enum):
    """`ASCENDING` sorts as `OpKind.LESS` does, with NaN last. `DESCENDING` is `OpKind.GREATER`, with NaN first."""

    ASCENDING = 0
    DESCENDING = 1


class DoubleBuffer:
    """Two arrays that stand for both the input and the output of a sort. `current()` holds the items before and after.

    Kiln sorts the current array in place, so `selector` does not change, even when a CUDA graph replays the sort.
    """

    def __init__(self, d_current: Any, d_alternate: Any) -> None:
        self.d_buffers = [d_current, d_alternate]
        self.selector = 0

    def current(self) -> Any:
        return self.d_buffers[self.selector]

    def alternate(self) -> Any:
        return self.d_buffers[1 - self.selector]


_COMPARISONS = {SortOrder.ASCENDING: OpKind.LESS, SortOrder.DESCENDING: OpKind.GREATER}
_COLUMNS = {"d_in_keys": "d_out_keys", "d_in_values": "d_out_values"}
_NOTES = """
`order` takes a `SortOrder`. `d_in_keys` and `d_in_values` may each be a `DoubleBuffer`, which then
serves as that output too, so leave the output out."""


def _plain(keywords: dict[str, Any]) -> dict[str, Any]:
    """Turns a call's orders and double buffers into operators and arrays."""
    for source, output in _COLUMNS.items():
        if isinstance(buffer := keywords.get(source), DoubleBuffer):
            # cuda.compute ignores the output here. One of the buffer's own arrays misleads nobody, but another would
            # stay unwritten.
            if not any(keywords.get(output) is allowed for allowed in (None, buffer, *buffer.d_buffers)):
                raise ArgumentTypeError(f"{source} is a DoubleBuffer, which receives the result, so leave out {output}")
            keywords[source] = keywords[output] = buffer.current()
    order = keywords.pop("order", None)
    if order is not None:
        if keywords.get("op") is not None:
            raise ArgumentTypeError("give either order or op")
        keywords.pop("op", None)
        keywords["order"] = _COMPARISONS[order] if isinstance(order, SortOrder) else order
    return keywords


class _SortPlan(Plan):
    __doc__ = Plan.__doc__

    def __call__(self, /, **keywords: Any) -> Any:
        return super().__call__(**_plain(keywords))


class _Sort(Algorithm):
    __doc__ = Algorithm.__dict__["__doc__"]

    def __init__(self, name: str, keywords: str, ordering: str) -> None:
        """`keywords` are those between the arrays' and `stream`, as `keyword=parameter`."""
        columns = "d_in_keys=keys_in d_out_keys=keys_out d_in_values=values_in d_out_values=values_out"
        renamed = dict(word.split("=") for word in f"{columns} {keywords}".split())
        super().__init__(name, Spelling(name, renamed, {ordering: OpKind.LESS, "keys_out": None}))
        self.__module__ = __name__

    def __call__(self, /, **keywords: Any) -> None:
        super().__call__(**_plain(keywords))

    def _new_plan(self, keywords: dict[str, Any]) -> Plan:
        _plain(keywords)
        return _SortPlan(self, [], False, ())

    def _docstring(self) -> str:
        description, heading, entries = super()._docstring().partition("\nParameters\n")
        return f"{description}{_NOTES}\n{heading}{entries}"


segmented_sort = _Sort(
    "segmented_sort",
    "start_offsets_in=begin end_offsets_in=end order=op op=op num_items=n num_segments=segments"
    " segment_size=length segment_stride=stride",
    ordering="op",
)
make_segmented_sort = segmented_sort.make

radix_sort = _Sort("radix_sort", "order=order num_items=n begin_bit=begin_bit end_bit=end_bit", ordering="order")
make_radix_sort = radix_sort.make
