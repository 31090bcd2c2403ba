"""Iterators. Each kind says how to make core's iterator from its parts.

The extension reads the arrays and captured variables under an iterator at every call, and has it made again only if
one of them has changed.
"""

import copy
import functools
import operator
from typing import Any

import numpy as np

from . import _native
from ._errors import ArgumentError, ArgumentTypeError, blame
from ._native import Handle, Items, Type
from ._operators import ByValue, Op, OpKind, RawOp, opaque_state, operator_for
from ._types import DType, dtype_of, fields_of, stored_type_of, tuple_dtype, type_of, value_of

# "stream" is cuda.compute's name.
_LOADS = {name: number for number, name in enumerate(_native.LOADS)} | {"stream": _native.LOADS.index("streaming")}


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
    items = Items(view.handle)
    items.readonly = view.readonly
    return items


def _dtype(items: Items) -> DType:
    if items.type is None:
        raise ArgumentTypeError(
            "a DiscardIterator or a TransformOutputIterator needs a dtype to be inside a zip or another transform"
        )
    return dtype_of(items.type)


def _with_one_end(items: Items) -> Items:
    """Refuses items whose last one is in doubt."""
    if items.handle.uneven:
        raise ArgumentError("the parts of the zip differ in length")
    return items


def _outputs_of(part: Any) -> tuple[Any, ...]:
    return part._outputs if isinstance(part, Iterator) else (part,)


class Iterator(_native.Iterator):
    """A sequence that algorithms read or write in place of an array. `iterator + n` starts `n` items later."""

    def __init__(
        self, *arguments: Any, parts: tuple[Any, ...] = (), op: Op | None = None, written: tuple[Any, ...] = ()
    ) -> None:
        """`arguments` are those of the subclass, `parts` the arrays and iterators among them, and `written` the parts
        that writing this iterator writes."""
        super().__init__()
        self._arguments = arguments
        arrays: list[Any] = []
        functions = [op] if callable(op) else []
        for part in parts:
            arrays += part._leaves[0] if isinstance(part, Iterator) else [part]
            functions += part._leaves[1] if isinstance(part, Iterator) else []
        self._leaves: tuple[tuple[Any, ...], tuple[Any, ...]] = tuple(arrays), tuple(functions)
        self._outputs: tuple[Any, ...] = tuple(array for part in written for array in _outputs_of(part))
        self._conversions: dict[tuple[Type, bool], Iterator] = {}
        self._items()

    def __init_subclass__(cls) -> None:
        """Makes whatever goes wrong in a constructor an `Error` that names the class."""
        construct = cls.__init__

        @functools.wraps(construct)
        def blaming(self: Iterator, *arguments: Any, **keywords: Any) -> None:
            try:
                construct(self, *arguments, **keywords)
            except Exception as error:
                blame(error, cls.__name__.lstrip("_"))

        cls.__init__ = blaming  # type: ignore[method-assign]

    def _make(self) -> Items:
        raise NotImplementedError

    @property
    def dtype(self) -> DType | None:
        """The type of the items. None for an output that takes any."""
        native = self._items().type
        return None if native is None else copy.deepcopy(dtype_of(native))

    @property
    def size(self) -> int | None:
        """The number of items, or None if there is no end."""
        return self._items().length

    def _as(self, wanted: Type, output: bool) -> "Iterator":
        """This iterator for the type that a call has settled on: tuples are seen as a struct of as many fields, and an
        output with no type has its Python function compiled."""
        if (wanted, output) not in self._conversions:
            dtype, own = dtype_of(wanted), self._items()
            if own.type is None:
                # It stays without a type on the outside, so that core still confirms one that it had to guess.
                converted: Iterator = TransformOutputIterator(self._taking(dtype), OpKind.IDENTITY)
            else:
                twin = type(self)(*self._arguments)  # Holding `self` would make a cycle, and keep its arrays too long.
                kind = TransformOutputIterator if output else TransformIterator
                fields = _fieldwise("x", dtype) if output else _fieldwise("x", _dtype(own), dtype)
                converted = kind(twin, fields, dtype)
            self._conversions[wanted, output] = converted
        return self._conversions[wanted, output]

    def _taking(self, dtype: DType) -> "Iterator":
        """An output with no type, given one. A kind that wraps another passes it on to its first argument."""
        return type(self)(self._arguments[0]._taking(dtype), *self._arguments[1:])

    def _with_views(self, choice: int) -> tuple["Iterator", int]:
        """This iterator with its k-th empty array as a view if bit k of `choice` is set, and the bits that are left.

        NumPy gives an empty table strides of 0, so that its columns cannot be told from contiguous arrays.
        """
        if isinstance(self, StridedIterator | CacheModifiedInputIterator):
            return self, choice
        arguments = list(self._arguments)
        for i, part in enumerate(arguments):
            if isinstance(part, Iterator):
                arguments[i], choice = part._with_views(choice)
            elif any(part is array for array in self._leaves[0]) and (view := _array(part)).size == 0:
                choice, is_chosen = divmod(choice, 2)
                if is_chosen:
                    arguments[i] = StridedIterator(part, (1,) * len(view.shape), tuple(view.shape))
        return type(self)(*arguments), choice

    def __add__(self, offset: int) -> "Iterator":
        return _OffsetIterator(self, offset)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), tuple(ByValue(part) if callable(part) else part for part in self._arguments)


def _fieldwise(value: str, dtype: DType, wanted: DType | None = None) -> str:
    """A C++ initialiser of each number in `value`. It faults if an integer field of `wanted` cannot hold one."""
    fields = fields_of(dtype)
    targets = [field for _, field, _ in fields_of(wanted)] if wanted is not None else []
    parts = [
        _fieldwise(f"{value}.{name}" if name else f"{value}[{i}]", field, targets[i] if i < len(targets) else None)
        for i, (name, field, _) in enumerate(fields)
    ]
    if parts:
        return "{" + ", ".join(parts) + "}"
    if wanted is None or wanted.kind not in "iu" or dtype.kind not in "iuf" or np.can_cast(dtype, wanted):
        return value
    kept = f"{wanted.name}({value})"
    is_same = f"{kept} == {value} && ({kept} > 0) == ({value} > 0)"
    return f'(KILN_CHECK({is_same}, "a part of a tuple does not fit in its {wanted.name} field"), {kept})'


class _OffsetIterator(Iterator):
    def __init__(self, base: Iterator, offset: int) -> None:
        offset = operator.index(offset)
        if isinstance(base, _OffsetIterator):
            base, offset = base._arguments[0], base._arguments[1] + offset
        super().__init__(base, offset, parts=(base,), written=(base,))

    def _make(self) -> Items:
        base, offset = _items(self._arguments[0]), self._arguments[1]
        if base.length is not None and not 0 <= offset <= base.length:
            raise ArgumentError(f"the offset {offset} lies outside an iterator of {base.length} items")
        return Items(base.handle.offset(offset), like=base)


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
        return Items(Handle.cache_modified(view.type, view.address, _LOADS[self._arguments[1]]).bounded(view.size))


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
        dtype = None if dtype is None else np.dtype(dtype)
        super().__init__(array, strides, shape, offset, dtype, parts=(array,), written=(array,))

    def _make(self) -> Items:
        array, strides, shape, offset, dtype = self._arguments
        view = _array(array, contiguous=True)
        stored = view.stored if dtype is None else stored_type_of(dtype)
        dtype = dtype_of(stored)
        length = view.size * dtype_of(view.type).itemsize // dtype.itemsize
        if shape is None:
            shape = len(range(offset, length if operator.index(strides) > 0 else -1, strides))
        shape, strides = ([operator.index(n) for n in np.atleast_1d(axes)] for axes in (shape, strides))
        address, in_bytes = view.address + offset * dtype.itemsize, [step * dtype.itemsize for step in strides]
        handle = Handle.strided(stored, max(address, 0), shape, in_bytes)
        spans = [(extent - 1) * step for extent, step in zip(shape, strides, strict=True)]
        first, last = offset + sum(min(span, 0) for span in spans), offset + sum(max(span, 0) for span in spans)
        if 0 not in shape and (first < 0 or last >= length):
            raise ArgumentError(f"the view reaches items {first} to {last} of an array of {length}")
        items = Items(handle)
        items.readonly = view.readonly
        return items


def _compiled(op: Any, argument: DType, result: DType | None) -> tuple[_native.Operator, DType | None]:
    """A Python function of one argument with its present state, and its result's dtype, which None leaves to it."""
    from ._functions import Signature

    function, state = _native.read_captures(op)
    native, inferred = function.compile(Signature((argument,), result, infers=result is None))
    return native._with_state(opaque_state(state, 8)) if state else native, inferred if result is None else result


class TransformIterator(Iterator):
    """Item i is `transform_op(underlying[i])`. Its dtype is `value_type`, or else what the operator yields."""

    def __init__(self, underlying: Any, transform_op: Op, value_type: Any = None) -> None:
        dtype = None if value_type is None else np.dtype(value_type)
        super().__init__(underlying, transform_op, dtype, parts=(underlying,), op=transform_op)

    def _make(self) -> Items:
        underlying, op, dtype = self._arguments
        base = _items(underlying)
        if callable(op):
            op, dtype = _compiled(op, _dtype(base), dtype)
        return Items(base.handle.transform(operator_for(op), None if dtype is None else type_of(dtype), False))


class TransformOutputIterator(Iterator):
    """Writing x to item i stores `transform_op(x)` in `underlying[i]`.

    The dtype of x is `output_value_type`, or else the annotation of a Python function's parameter, or else whatever
    the algorithm gives it.
    """

    def __init__(self, underlying: Any, transform_op: Op, output_value_type: Any = None) -> None:
        if output_value_type is None and callable(transform_op):
            from ._captures import parameter_dtype

            output_value_type = parameter_dtype(transform_op)
        dtype = None if output_value_type is None else np.dtype(output_value_type)
        super().__init__(underlying, transform_op, dtype, parts=(underlying,), op=transform_op, written=(underlying,))

    def _make(self) -> Items:
        underlying, op, dtype = self._arguments
        base = _items(underlying)
        stored, waits = _dtype(base), callable(op) and dtype is None
        if callable(op):
            op = "x" if waits else _compiled(op, dtype, stored)[0]  # The stand-in is never built.
        items = Items(base.handle.transform(operator_for(op), None if dtype is None else type_of(dtype), True), base)
        items.stored, items.waits_for_type = type_of(stored), waits
        return items

    def _taking(self, dtype: DType) -> Iterator:
        return TransformOutputIterator(self._arguments[0], self._arguments[1], dtype)


class ZipIterator(Iterator):
    """Item i is a tuple of each part's item i. C++ reads its fields as `_0`, `_1` and so on.

    If the parts differ in length, its size is that of the shortest, and a call must be given its count.
    """

    def __init__(self, *parts: Any) -> None:
        parts = tuple(parts[0]) if len(parts) == 1 and isinstance(parts[0], (list, tuple)) else parts
        if not parts:
            raise ArgumentError("a ZipIterator needs at least one part")
        super().__init__(*parts, parts=parts, written=parts)

    def _make(self) -> Items:
        parts = [_items(part) for part in self._arguments]
        items = Items(Handle.zip([part.handle for part in parts], type_of(tuple_dtype(map(_dtype, parts)))))
        writable = {bool(_outputs_of(part)) or isinstance(part, DiscardIterator) for part in self._arguments}
        items.readonly = any(part.readonly for part in parts)
        items.partly_writable = len(writable) > 1 or any(part.partly_writable for part in parts)
        return items


class PermutationIterator(Iterator):
    """Item i is `values[indices[i]]`: a gather when read, and a scatter when written.

    A negative index counts from the end, and one outside `values` is a fault. With `checked=False`, the caller promises
    that each index is in `range(len(values))`, and that `values` does not overlap what the call writes.
    """

    def __init__(self, values: Any, indices: Any, checked: bool = True) -> None:
        super().__init__(values, indices, checked, parts=(values, indices), written=(values,))

    def _make(self) -> Items:
        values, indices = map(_items, self._arguments[:2])
        handle = _with_one_end(values).handle if self._arguments[2] else values.handle.bounded(None)
        return Items(handle.permutation(indices.handle), like=values)


class ReverseIterator(Iterator):
    """The items of `underlying` from its last to its first. One with no end runs backwards from its first."""

    def __init__(self, underlying: Any) -> None:
        super().__init__(underlying, parts=(underlying,), written=(underlying,))

    def _make(self) -> Items:
        base = _with_one_end(_items(self._arguments[0]))
        reverse = base.handle.reverse(1 if base.length is None else base.length)
        return Items(reverse.bounded(base.length), like=base)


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
        return Items(TransformIterator(CountingIterator(0), op)._items().handle.bounded(n))
