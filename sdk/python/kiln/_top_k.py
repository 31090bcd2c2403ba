"""`segmented_top_k`, whose `num_items` has a default only where the segments are given by offsets."""

import math
from typing import Any

from ._calls import Algorithm, Plan
from ._operators import OpKind
from ._tables import Spelling

_KEYWORDS = (
    "d_in_keys=keys_in d_out_keys=keys_out d_out_indices=indices_out d_in_values=values_in d_out_values=values_out"
    " start_offsets_in=begin end_offsets_in=end op=op k=k num_segments=segments segment_size=length"
    " segment_stride=stride num_items=n"
)


def _count_keys(keywords: dict[str, Any]) -> None:
    """Adds `num_items` to a call with offsets that leaves it out, if the keys have a shape."""
    shape = getattr(keywords.get("d_in_keys"), "shape", None)
    if shape is not None and keywords.get("start_offsets_in") is not None and keywords.get("num_items") is None:
        keywords["num_items"] = math.prod(shape)


class _SegmentedTopKPlan(Plan):
    __doc__ = Plan.__doc__

    def __call__(self, /, **keywords: Any) -> Any:
        # A plan that was made without `num_items`, as for an iterator, cannot take one. It is the last parameter.
        if self._defaults[-1] is not None:
            _count_keys(keywords)
        return super().__call__(**keywords)


class _SegmentedTopK(Algorithm):
    __doc__ = Algorithm.__dict__["__doc__"]

    def __init__(self, name: str) -> None:
        renamed = dict(word.split("=") for word in _KEYWORDS.split())
        super().__init__(name, Spelling(name, renamed, {"op": OpKind.GREATER}))
        self.__module__ = __name__

    def __call__(self, /, **keywords: Any) -> None:
        _count_keys(keywords)
        super().__call__(**keywords)

    def _new_plan(self, keywords: dict[str, Any]) -> Plan:
        _count_keys(keywords)
        return _SegmentedTopKPlan(self, [], False, ())


segmented_top_k = _SegmentedTopK("segmented_top_k")
make_segmented_top_k = segmented_top_k.make
