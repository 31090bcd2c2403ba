"""Decides whether `for_each` writes what a function returns to the item.

It does, unless that is None or the result of an atomic update. `lambda x: kiln.atomic.add(counts, x, 1)` returns the
old count only because a lambda must return something.
"""

from collections.abc import Iterator, Sequence

from .joins import is_idle
from .values import NONE, Maybe, Number, Origin, Refusal, Tuple, Value


def _parts(value: Value) -> Iterator[Value]:
    if isinstance(value, Tuple):
        for item in value.items:
            yield from _parts(item)
    elif isinstance(value, Maybe):
        yield from _parts(value.value)
    else:
        yield value


def writes_item(returned: Sequence[Value]) -> bool:
    """`returned` holds the value of each of the function's returns."""
    parts = [part for value in returned for part in _parts(value)]
    origins = [part.origin if isinstance(part, Number) else Origin.PLAIN for part in parts]
    if Origin.ATOMIC not in origins and Origin.MIXED not in origins:
        # `x > 0 and helper(x)` gives its condition or None, and means neither to be stored.
        kept = [part for part in parts if part != NONE]
        is_guard = len(kept) < len(parts) and all(getattr(part, "origin", None) == Origin.IDLE for part in kept)
        return bool(kept) and not is_guard
    if Origin.ATOMIC in origins and all(o == Origin.ATOMIC or is_idle(p) for p, o in zip(parts, origins, strict=True)):
        return False
    raise Refusal(
        "it returns a value that comes partly from an atomic update, so it is unclear whether that should replace the "
        "item. Return nothing to leave the item alone, or store the value in a captured array"
    )
