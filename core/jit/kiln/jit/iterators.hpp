// The code of each kind of iterator. A kind is a template over its item type, one integer, and its parts and operators,
// each placed by `At` within the state. The state's own bytes come first, and are written by descriptors/iterators.cpp.
#pragma once

#include "kiln/jit/convert.hpp"
#include "kiln/jit/memory.hpp"
#include "kiln/jit/spans.hpp"

namespace kiln::jit {

using State = const char*;

template <class Code, int Offset>
struct At : Code {
  static constexpr int offset = Offset;
};

// What a kind gets unless it does better: a pack is so many single items.
template <class Self, class T>
struct Itemwise {
  using Item = T;

  static KILN_INLINE T* address(State, Count) { return nullptr; }
  static KILN_INLINE void prefetch(State, Count, Count) {}
  template <Reach R, int K>
  static KILN_INLINE bool wide(State, Count) {
    return true;
  }
  template <Reach R, int K>
  static KILN_INLINE void get_pack(State state, Count i, Pack<T, K>& pack) {
    KILN_UNROLL
    for (int k = 0; k < K; ++k) pack.items[k] = Self::get(state, i + k);
  }
  template <int K>
  static KILN_INLINE void set_pack(State state, Count i, const Pack<T, K>& pack) {
    KILN_UNROLL
    for (int k = 0; k < K; ++k) Self::set(state, i + k, pack.items[k]);
  }
};

// For kinds whose items lie in memory, at Self::address, and side by side if Self::flat.
template <class Self, class T>
struct InMemory {
  using Item = T;

  static KILN_INLINE T get(State state, Count i) { return *Self::address(state, i); }
  static KILN_INLINE void set(State state, Count i, const T& item) { *Self::address(state, i) = item; }
  static KILN_INLINE void prefetch(State state, Count first, Count end) {
    if (Self::flat(state)) prefetch_bytes(Self::address(state, first), Self::address(state, end));
  }
  template <Reach R, int K>
  static KILN_INLINE bool wide(State state, Count i) {
    if constexpr (R == Reach::around) return Self::flat(state);
    return alignof(Pack<T, K>) == alignof(T) ||
           reinterpret_cast<unsigned long>(Self::address(state, i)) % alignof(Pack<T, K>) == 0;
  }
  template <Reach R, int K>
  static KILN_INLINE void get_pack(State state, Count i, Pack<T, K>& pack) {
    if constexpr (R == Reach::around && alignof(Pack<T, K>) > alignof(T)) {
      load_shifted(pack, Self::address(state, i));
    } else {
      copy_words(&pack, reinterpret_cast<const Pack<T, K>*>(Self::address(state, i)));
    }
  }
  template <int K>
  static KILN_INLINE void set_pack(State state, Count i, const Pack<T, K>& pack) {
    copy_words(reinterpret_cast<Pack<T, K>*>(Self::address(state, i)), &pack);
  }
};

template <class T, int>
struct Pointer;

// Wraps a kind in memory whose items hold bools, and reads any byte but 0 there as true.
template <class Kind>
struct WithBools : Kind {
  using T = typename Kind::Item;

  static KILN_INLINE T get(State state, Count i) { return load_value(Kind::address(state, i)); }
  template <Reach R, int K>
  static KILN_INLINE void get_pack(State state, Count i, Pack<T, K>& pack) {
    // These copy words. Other loads go through the type bool, whose value the compiler may take to be 0 or 1.
    if constexpr (R == Reach::exact || same<Kind, Pointer<T, 0>>) {
      Kind::template get_pack<R>(state, i, pack);
      KILN_UNROLL
      for (int k = 0; k < K; ++k) normalize_bools(pack.items[k]);
    } else {
      Itemwise<WithBools, T>::template get_pack<R>(state, i, pack);
    }
  }
};

// Wraps a kind in memory whose items may have someone else's data between their fields, and writes only the fields.
template <class Kind>
struct Fieldwise : Kind {
  using T = typename Kind::Item;

  static KILN_INLINE void set(State state, Count i, const T& item) {
    store_fields(Kind::address(state, i), item, typename T::kiln_used{});
  }
  template <int K>
  static KILN_INLINE void set_pack(State state, Count i, const Pack<T, K>& pack) {
    Itemwise<Fieldwise, T>::set_pack(state, i, pack);
  }
};

// A kind whose state can put its items side by side says when it does, through `flat` and perhaps `row`.
template <class Kind>
KILN_INLINE Count row_at(State state, Count i) {
  if constexpr (requires { Kind::flat(state); }) {
    if (Kind::flat(state)) return kEndless;
  }
  if constexpr (requires { Kind::row(state, i); }) return Kind::row(state, i);
  return 0;
}

// Tells the compiler that an address from the state is in global memory, which spares it generic loads.
template <class T>
KILN_INLINE T* global(T* address) {
#ifdef __CUDACC_RTC__
  __builtin_assume(__isGlobal(address));
#endif
  return address;
}

template <class T, int>
struct Pointer : InMemory<Pointer<T, 0>, T> {
  static KILN_INLINE T* address(State state, Count i) { return global(at<T*>(state)) + i; }
  static KILN_INLINE bool flat(State) { return true; }
};

// State: index, start, step.
template <class T, int>
struct Counting : Itemwise<Counting<T, 0>, T> {
  static KILN_INLINE T get(State state, Count i) {
    using Wide = If<Integer<T>, If<sizeof(T) == 8, unsigned long long, unsigned>, double>;
    return convert<T>(Wide(at<T>(state, 8)) + Wide(at<Count>(state) + i) * Wide(at<T>(state, 16)));
  }
};

template <class T, int>
struct Constant : Itemwise<Constant<T, 0>, T> {
  static KILN_INLINE T get(State state, Count) { return load_value(&at<T>(state)); }
};

template <class T, int>
struct Discard : Itemwise<Discard<T, 0>, T> {
  static KILN_INLINE void set(State, Count, const T&) {}
};

// Reads or writes through `Op`. It serves both transforms, and conversion.
template <class T, int, class Base, class Op>
struct Transform {
  using Item = T;
  using Stored = typename Base::Item;

  static KILN_INLINE T get(State state, Count i) {
    return Op::call(state + Op::offset, Base::get(state + Base::offset, i));
  }
  static KILN_INLINE void set(State state, Count i, const T& item) {
    Base::set(state + Base::offset, i, Op::call(state + Op::offset, item));
  }
  static KILN_INLINE T* address(State, Count) { return nullptr; }
  static KILN_INLINE void prefetch(State state, Count first, Count end) {
    Base::prefetch(state + Base::offset, first, end);
  }
  template <Reach R, int K>
  static KILN_INLINE bool wide(State state, Count i) {
    return Base::template wide<R, K>(state + Base::offset, i);
  }
  template <Reach R, int K>
  static KILN_INLINE void get_pack(State state, Count i, Pack<T, K>& pack) {
    Pack<Stored, K> stored;
    Base::template get_pack<R>(state + Base::offset, i, stored);
    KILN_UNROLL
    for (int k = 0; k < K; ++k) pack.items[k] = Op::call(state + Op::offset, stored.items[k]);
  }
  template <int K>
  static KILN_INLINE void set_pack(State state, Count i, const Pack<T, K>& pack) {
    Pack<Stored, K> stored;
    KILN_UNROLL
    for (int k = 0; k < K; ++k) stored.items[k] = Op::call(state + Op::offset, pack.items[k]);
    Base::set_pack(state + Base::offset, i, stored);
  }
};

// Turns each of two types into the other.
template <class A, class B>
struct Conversion {
  static KILN_INLINE B call(State, const A& a) { return convert<B>(a); }
  static KILN_INLINE A call(State, const B& b) { return convert<A>(b); }
};

template <class T, class Base>
using Converted =
    If<same<T, typename Base::Item>, Base, Transform<T, 0, At<Base, 0>, At<Conversion<T, typename Base::Item>, 0>>>;

// Reads uint64 offsets or indices as int64. Those that do not fit become the largest, and so stay out of range instead
// of turning negative.
struct Saturation {
  static KILN_INLINE Count call(State, unsigned long long number) { return number >> 63 != 0 ? ~0ULL >> 1 : number; }
};
template <class Base>
using Saturated = Transform<Count, 0, At<Base, 0>, At<Saturation, 0>>;

// The base stands at its last item.
template <class T, int, class Base>
struct Reverse {
  using Item = T;

  static KILN_INLINE T get(State state, Count i) { return Base::get(state + Base::offset, -i); }
  static KILN_INLINE void set(State state, Count i, const T& item) { Base::set(state + Base::offset, -i, item); }
  static KILN_INLINE T* address(State state, Count i) { return Base::address(state + Base::offset, -i); }
  static KILN_INLINE void prefetch(State state, Count first, Count end) {
    Base::prefetch(state + Base::offset, 1 - end, 1 - first);
  }
  template <Reach R, int K>
  static KILN_INLINE bool wide(State state, Count i) {
    return Base::template wide<R, K>(state + Base::offset, 1 - K - i);
  }
  template <Reach R, int K>
  static KILN_INLINE void get_pack(State state, Count i, Pack<T, K>& pack) {
    Pack<T, K> forward;
    Base::template get_pack<R>(state + Base::offset, 1 - K - i, forward);
    KILN_UNROLL
    for (int k = 0; k < K; ++k) pack.items[k] = forward.items[K - 1 - k];
  }
  template <int K>
  static KILN_INLINE void set_pack(State state, Count i, const Pack<T, K>& pack) {
    Pack<T, K> forward;
    KILN_UNROLL
    for (int k = 0; k < K; ++k) forward.items[k] = pack.items[K - 1 - k];
    Base::set_pack(state + Base::offset, 1 - K - i, forward);
  }
};

// State: index. With one operator, it is both `Read` and `Write`, and only the one that it was made for is called.
template <class T, int Variant, class Read, class Write = Read>
struct Custom : Itemwise<Custom<T, Variant, Read, Write>, T> {
  static KILN_INLINE T get(State state, Count i) { return Read::call(state + Read::offset, at<Count>(state) + i); }
  static KILN_INLINE void set(State state, Count i, const T& item) {
    Write::call(state + Write::offset, at<Count>(state) + i, item);
  }
};

}  // namespace kiln::jit
