// What for_each does with one item, on both targets.
#pragma once

// Whether two objects hold the same bytes.
template <class T>
KILN_INLINE bool identical(const T& a, const T& b) {
  using W = kiln::Word<kiln::widest(alignof(T), 4)>;
  bool equal = true;
  for (unsigned w = 0; w < sizeof(T) / sizeof(W); ++w) {
    equal &= reinterpret_cast<const W*>(&a)[w] == reinterpret_cast<const W*>(&b)[w];
    if (kiln::kLarge<T> && !equal) break;
  }
  return equal;
}

// Calls the operator on item i where it lies. If the item has no address, as behind a conversion, the operator gets a
// copy, which is written back only if it has changed.
template <class Items>
KILN_INLINE void visit(const Items& items, kiln::Count i, const kiln::arg::op& op) {
  if (items.addressable()) return op(*items.address(i));
  const auto before = items[i];
  auto item = before;
  op(item);
  if (items.writable() && !identical(item, before)) items.store(i, item);
}
