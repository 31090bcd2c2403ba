#pragma once

#include <cuda/std/type_traits>
#include <stdexcept>

#include "common.hpp"

namespace peer {

template <class Word, int N>
struct Record {
  Word w[N];
};

struct Add {
  template <class T>
  __device__ T operator()(T a, const T& b) const {
    if constexpr (cuda::std::is_arithmetic_v<T>) {
      return a + b;
    } else {
      for (int i = 0; i < sizeof a.w / sizeof a.w[0]; ++i) a.w[i] += b.w[i];
      return a;
    }
  }
};

template <class T>
__device__ auto first_word(const T& x) {
  if constexpr (cuda::std::is_arithmetic_v<T>) {
    return x;
  } else {
    return x.w[0];
  }
}

template <class Word, int N>
__device__ bool operator==(const Record<Word, N>& a, const Record<Word, N>& b) {
  bool equal = true;
  for (int i = 0; i < N; ++i) equal &= a.w[i] == b.w[i];
  return equal;
}

template <Item I>
using TypeOf = cuda::std::conditional_t<
    I == Item::u8, std::uint8_t,
    cuda::std::conditional_t<
        I == Item::u16, std::uint16_t,
        cuda::std::conditional_t<
            I == Item::u32, std::uint32_t,
            cuda::std::conditional_t<I == Item::u64, std::uint64_t,
                                     cuda::std::conditional_t<I == Item::s12, Record<std::uint32_t, 3>,
                                                              Record<std::uint64_t, (int(I) + 7) / 8>>>>>>;

// Calls `body` with a null pointer to the item's type, which must be among `Compiled`.
template <Item... Compiled, class Body>
void with_type(Item item, Body body) {
  if (!((item == Compiled && (body(static_cast<TypeOf<Compiled>*>(nullptr)), true)) || ...)) {
    throw std::logic_error("the peer was not compiled for this item");
  }
}

template <class Body>
void with_usual_type(Item item, Body body) {
  with_type<Item::u8, Item::u32, Item::u64, Item::s24>(item, body);
}

template <class Body>
void with_any_type(Item item, Body body) {
  with_type<Item::u8, Item::u16, Item::u32, Item::u64, Item::s12, Item::s16, Item::s24, Item::s32>(item, body);
}

}  // namespace peer
