#pragma once

#include <cuda/std/type_traits>
#include <stdexcept>
#include <tuple>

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

template <std::size_t Size>
using Word = std::tuple_element_t<Size == 8 ? 3 : Size / 2,
                                  std::tuple<std::uint8_t, std::uint16_t, std::uint32_t, std::uint64_t>>;

template <Item I, std::size_t Size = word_size(I)>
using TypeOf = std::conditional_t<int(I) == Size, Word<Size>, Record<Word<Size>, int(I) / Size>>;

// Calls `body` with a null pointer to the item's type, which must be among `Compiled`.
template <Item... Compiled, class Body>
void with_type(Item item, Body body) {
  if (!((item == Compiled && (body(static_cast<TypeOf<Compiled>*>(nullptr)), true)) || ...)) {
    throw std::logic_error("the peer was not compiled for this item");
  }
}

// The items of bench::usual_items(), and `More`.
template <Item... More, class Body>
void with_usual_type(Item item, Body body) {
  with_type<Item::u8, Item::s3, Item::u32, Item::u64, Item::s24, Item::s64, Item::s100, Item::s256, More...>(item,
                                                                                                             body);
}

template <class Body>
void with_any_type(Item item, Body body) {
  with_usual_type<Item::u16, Item::s12, Item::s16, Item::s32>(item, body);
}

}  // namespace peer
