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


def _unclear(what: str) -> Refusal:
    return Refusal(
        f"it returns {what}, so it is unclear whether that should replace the item. "
        "Use `def` with an `if`, and return only what is meant for the item"
    )


def writes_item(returned: Sequence[Value]) -> bool:
    """`returned` holds the value of each of the function's returns."""
    parts = [part for value in returned for part in _parts(value)]
    kept = [part for part in parts if part != NONE]
    numbers = [part for part in kept if isinstance(part, Number)]
    origins = {number.origin for number in numbers}
    if origins & {Origin.ATOMIC, Origin.MIXED}:
        others = [part for part in kept if not isinstance(part, Number) or part.origin != Origin.ATOMIC]
        if Origin.ATOMIC not in origins or not all(map(is_idle, others)):
            raise _unclear("a value that comes partly from an atomic update")
        return False
    if len(numbers) == len(kept) < len(parts) and origins <= {Origin.ITEM, Origin.CONDITION}:
        # `x > 0 and helper(x)` gives its condition or None, and means neither to be stored.
        if any(number.origin == Origin.CONDITION and number.dtype.kind != "b" for number in numbers):
            raise _unclear("either None or the number that an `and` or `or` has tested")
        return False
    return bool(kept)
