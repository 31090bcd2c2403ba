"""Iterators. Each kind says how to make core's iterator from its parts.

The extension reads the arrays and captured variables under an iterator at every call, and has it made again only if
one of them has changed.
"""

import operator
from typing import Any

import numpy as np

from . import _native
from ._errors import ArgumentError, ArgumentTypeError
from ._native import Handle, Items, Type
from ._operators import ByValue, Op, RawOp, opaque_state, operator_for
from ._types import DType, dtype_of, fields_of, tuple_dtype, type_of, value_of

# As kiln_load.
_LOADS = {"all_levels": 0, "global": 1, "stream": 2, "volatile": 3, "read_only": 4}


def _array(array: Any, contiguous: bool = False) -> _native.Array:
    view = _native.read_array(array)
    if view is None:
        raise ArgumentTypeError(f"an array is needed here, not a {type(array).__name__}")
    if contiguous and not view.contiguous:
        raise ArgumentError("a contiguous array is needed here")
    return view


def _items(part: Any) -> Items:
    if isinstance(part, Iterator):
        return part._items()
    view = _array(part)
    if view.contiguous:
        return Items(Handle.pointer(view.type, view.address), view.size, view.readonly)
    return Items(Handle.strided(view.type, view.address, view.shape, view.strides), view.size, view.readonly)


def _dtype(items: Items) -> DType:
    if items.type is None:
        raise ArgumentTypeError("a DiscardIterator inside another iterator needs a dtype")
    return dtype_of(items.type)


class Iterator(_native.Iterator):
    """A sequence that algorithms read or write in place of an array. `iterator + n` starts `n` items later."""

    def __init__(self, *arguments: Any, parts: tuple[Any, ...] = (), op: Op | None = None) -> None:
        """`arguments` are those of the subclass, and `parts` the arrays and iterators among them."""
        super().__init__()
        self._arguments = arguments
        arrays: list[Any] = []
        functions = [op] if callable(op) else []
        for part in parts:
            arrays += part._leaves[0] if isinstance(part, Iterator) else [part]
            functions += part._leaves[1] if isinstance(part, Iterator) else []
        self._leaves: tuple[tuple[Any, ...], tuple[Any, ...]] = tuple(arrays), tuple(functions)
        self._conversions: dict[tuple[Type, bool], Iterator] = {}
        self._items()

    def _make(self) -> Items:
        raise NotImplementedError

    @property
    def dtype(self) -> DType | None:
        """The type of the items. None for a DiscardIterator that takes any."""
        native = self._items().type
        return None if native is None else dtype_of(native)

    @property
    def size(self) -> int | None:
        """The number of items, or None if there is no end."""
        return self._items().length

    def _as(self, struct: Type, output: bool) -> "Iterator":
        """Items that are tuples, seen as a struct of as many fields."""
        if (struct, output) not in self._conversions:
            op = _fieldwise("x", dtype_of(struct) if output else _dtype(self._items()))
            twin = type(self)(*self._arguments)  # Holding `self` would make a cycle, and keep its arrays too long.
            kind = TransformOutputIterator if output else TransformIterator
            self._conversions[struct, output] = kind(twin, op, dtype_of(struct))
        return self._conversions[struct, output]

    def __add__(self, offset: int) -> "Iterator":
        return _OffsetIterator(self, operator.index(offset))

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), tuple(ByValue(part) if callable(part) else part for part in self._arguments)


def _fieldwise(value: str, dtype: DType) -> str:
    """A C++ initialiser that lists each number in `value`."""
    parts = [
        _fieldwise(f"{value}.{name}" if name else f"{value}[{i}]", field)
        for i, (name, field, _) in enumerate(fields_of(dtype))
    ]
    return "{" + ", ".join(parts) + "}" if parts else value


class _OffsetIterator(Iterator):
    def __init__(self, base: Iterator, offset: int) -> None:
        if isinstance(base, _OffsetIterator):
            base, offset = base._arguments[0], base._arguments[1] + offset
        super().__init__(base, offset, parts=(base,))

    def _make(self) -> Items:
        base, offset = _items(self._arguments[0]), self._arguments[1]
        if base.length is not None and not 0 <= offset <= base.length:
            raise ArgumentError(f"the offset {offset} lies outside an iterator of {base.length} items")
        return Items(base.handle.offset(offset), None if base.length is None else base.length - offset, base.readonly)


class CountingIterator(Iterator):
    """Item i is `start + i * step`, in the type of `start`."""

    def __init__(self, start: Any, step: Any = 1) -> None:
        super().__init__(np.array(start), step)

    def _make(self) -> Items:
        start, step = self._arguments
        return Items(Handle.counting(value_of(start), value_of(step, start.dtype)))


class ConstantIterator(Iterator):
    """Every item is `value`."""

    def __init__(self, value: Any) -> None:
        super().__init__(np.array(value))

    def _make(self) -> Items:
        return Items(Handle.constant(value_of(self._arguments[0])))


class DiscardIterator(Iterator):
    """Drops what is written to it. Inside another iterator it needs a dtype, or an array or iterator that has one."""

    def __init__(self, reference_iterator: Any = None) -> None:
        if isinstance(reference_iterator, Iterator) or _native.read_array(reference_iterator) is not None:
            native = _items(reference_iterator).type
            reference_iterator = None if native is None else dtype_of(native)
        super().__init__(None if reference_iterator is None else np.dtype(reference_iterator))

    def _make(self) -> Items:
        return Items(Handle.discard(None if self._arguments[0] is None else type_of(self._arguments[0])))


class CacheModifiedInputIterator(Iterator):
    """Reads a contiguous array with a hint to the GPU's caches."""

    def __init__(self, array: Any, modifier: str = "stream") -> None:
        if modifier not in _LOADS:
            raise ArgumentError(f"the modifier is one of {', '.join(_LOADS)}, not {modifier!r}")
        super().__init__(array, modifier, parts=(array,))

    def _make(self) -> Items:
        view = _array(self._arguments[0], contiguous=True)
        return Items(Handle.cache_modified(view.type, view.address, _LOADS[self._arguments[1]]), view.size)


class StridedIterator(Iterator):
    """A view of a contiguous array's memory, last index fastest. `strides` and `offset` count items of `dtype`, which
    defaults to the array's own. With no `shape`, it takes every `strides`-th item up to the array's end."""

    def __init__(
        self,
        array: Any,
        strides: int | tuple[int, ...] = 1,
        shape: int | tuple[int, ...] | None = None,
        offset: int = 0,
        dtype: Any = None,
    ) -> None:
        super().__init__(array, strides, shape, offset, None if dtype is None else np.dtype(dtype), parts=(array,))

    def _make(self) -> Items:
        array, strides, shape, offset, dtype = self._arguments
        view = _array(array, contiguous=True)
        dtype = dtype_of(view.type) if dtype is None else dtype
        length = view.size * dtype_of(view.type).itemsize // dtype.itemsize
        if shape is None:
            shape = len(range(offset, length if operator.index(strides) > 0 else -1, strides))
        shape, strides = ([operator.index(n) for n in np.atleast_1d(axes)] for axes in (shape, strides))
        address, in_bytes = view.address + offset * dtype.itemsize, [step * dtype.itemsize for step in strides]
        handle = Handle.strided(type_of(dtype), max(address, 0), shape, in_bytes)
        spans = [(extent - 1) * step for extent, step in zip(shape, strides, strict=True)]
        first, last = offset + sum(min(span, 0) for span in spans), offset + sum(max(span, 0) for span in spans)
        if 0 not in shape and (first < 0 or last >= length):
            raise ArgumentError(f"the view reaches items {first} to {last} of an array of {length}")
        return Items(handle, int(np.prod(shape)), view.readonly)


class TransformIterator(Iterator):
    """Item i is `transform_op(underlying[i])`.

    Its dtype is `value_type`, or else what a Python function returns, or else that of `underlying`.
    """

    _output = False

    def __init__(self, underlying: Any, transform_op: Op, value_type: Any = None) -> None:
        dtype = None if value_type is None else np.dtype(value_type)
        super().__init__(underlying, transform_op, dtype, parts=(underlying,), op=transform_op)

    def _make(self) -> Items:
        underlying, op, dtype = self._arguments
        base = _items(underlying)
        if callable(op):
            from ._functions import Signature

            function, state = _native.read_captures(op)
            if self._output:
                native, _ = function.compile(Signature((_dtype(base) if dtype is None else dtype,), _dtype(base)))
            else:
                native, inferred = function.compile(Signature((_dtype(base),), dtype, infers=dtype is None))
                dtype = inferred if dtype is None else dtype
            op = native._with_state(opaque_state(state, 8)) if state else native
        handle = base.handle.transform(operator_for(op), None if dtype is None else type_of(dtype), self._output)
        return Items(handle, base.length, base.readonly and self._output)


class TransformOutputIterator(TransformIterator):
    """Writing x to item i stores `transform_op(x)` in `underlying[i]`.

    The dtype of x is `output_value_type`, or else the annotation of a Python function's parameter, or else that of
    `underlying`.
    """

    _output = True

    def __init__(self, underlying: Any, transform_op: Op, output_value_type: Any = None) -> None:
        if output_value_type is None and callable(transform_op):
            from ._captures import parameter_dtype

            output_value_type = parameter_dtype(transform_op)
        super().__init__(underlying, transform_op, output_value_type)


class ZipIterator(Iterator):
    """Item i is a tuple of each part's item i. C++ reads its fields as `_0`, `_1` and so on."""

    def __init__(self, *parts: Any) -> None:
        parts = tuple(parts[0]) if len(parts) == 1 and isinstance(parts[0], (list, tuple)) else parts
        if not parts:
            raise ArgumentError("a ZipIterator needs at least one part")
        super().__init__(*parts, parts=parts)

    def _make(self) -> Items:
        parts = [_items(part) for part in self._arguments]
        handle = Handle.zip([part.handle for part in parts], type_of(tuple_dtype(map(_dtype, parts))))
        lengths = {part.length for part in parts if part.length is not None}
        return Items(handle, min(lengths, default=None), any(part.readonly for part in parts))


class PermutationIterator(Iterator):
    """Item i is `values[indices[i]]`: a gather when read, and a scatter when written."""

    def __init__(self, values: Any, indices: Any) -> None:
        super().__init__(values, indices, parts=(values, indices))

    def _make(self) -> Items:
        values, indices = map(_items, self._arguments)
        return Items(values.handle.permutation(indices.handle), indices.length, values.readonly)


class ReverseIterator(Iterator):
    """The items of `underlying` from its last to its first. One with no end runs backwards from its first."""

    def __init__(self, underlying: Any) -> None:
        super().__init__(underlying, parts=(underlying,))

    def _make(self) -> Items:
        base = _items(self._arguments[0])
        return Items(base.handle.reverse(1 if base.length is None else base.length), base.length, base.readonly)


# A Feistel network permutes the numbers of 2 * half bits. Repeating it until the result is in range permutes 0..n-1.
_SHUFFLE = """
int64 shuffle(const State& state, int64 index) {
  const uint64 mask = (1ULL << state.half) - 1;
  uint64 x = index;
  if (x >= state.n) return index;
  do {
    for (uint64 round = 1; round <= 12; ++round) {
      uint64 h = ((x & mask) + round * 0x9e3779b97f4a7c15ULL) * 0xbf58476d1ce4e5b9ULL ^ state.seed;
      h = (h ^ h >> 32) * 0x94d049bb133111ebULL;
      x = (x & mask) << state.half | ((x >> state.half ^ h >> 32) & mask);
    }
  } while (x >= state.n);
  return x;
}"""


class ShuffleIterator(Iterator):
    """A pseudo-random permutation of the int64 numbers below `num_items`, which takes no memory."""

    def __init__(self, num_items: int, seed: int = 0) -> None:
        if not 0 <= operator.index(num_items) < 2**63:
            raise ArgumentError(f"a ShuffleIterator cannot have {num_items} items")
        super().__init__(int(num_items), operator.index(seed))

    def _make(self) -> Items:
        n, seed = self._arguments
        fields = [(name, np.uint64) for name in ("n", "half", "seed")]
        state = np.array((n, max((n.bit_length() + 1) // 2, 2), seed % 2**64), fields)
        op = RawOp(source=_SHUFFLE, name="shuffle", state=state)
        return Items(TransformIterator(CountingIterator(0), op)._items().handle, n)
