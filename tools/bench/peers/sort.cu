#include <cub/device/device_merge_sort.cuh>
#include <cub/device/device_radix_sort.cuh>

#include "items.cuh"
#include "sort.hpp"

namespace peer {
namespace {

struct Less {
  template <class T>
  __device__ bool operator()(const T& a, const T& b) const {
    if constexpr (cuda::std::is_arithmetic_v<T>) {
      return a < b;
    } else {
      for (int i = 0; i < sizeof a.w / sizeof a.w[0]; ++i) {
        if (a.w[i] != b.w[i]) return a.w[i] < b.w[i];
      }
      return false;
    }
  }
};

struct StringLess {
  __device__ bool operator()(std::uint32_t a, std::uint32_t b) const {
    while (text[a] != 0 && text[a] == text[b]) ++a, ++b;
    return text[a] < text[b];
  }
  const unsigned char* text;
};

template <Item... Compiled, class Body>
void with_arrays(const Sort& s, Body body) {
  with_type<Compiled...>(s.item, [&](auto* type) {
    using T = std::decay_t<decltype(*type)>;
    body(static_cast<const T*>(s.keys_in), static_cast<T*>(s.keys_out), static_cast<const T*>(s.values_in),
         static_cast<T*>(s.values_out));
  });
}

}  // namespace

void merge_sort(Temporary& t, const Sort& s) {
  if (s.values_in == nullptr) {
    with_usual_type<Item::s16>(s.item, [&](auto* type) {
      using T = std::decay_t<decltype(*type)>;
      cub::DeviceMergeSort::StableSortKeysCopy(t.memory, t.bytes, static_cast<const T*>(s.keys_in),
                                               static_cast<T*>(s.keys_out), s.n, Less{}, t.stream);
    });
  } else {
    with_arrays<Item::u32, Item::u64>(s, [&](auto in, auto out, auto values_in, auto values_out) {
      cub::DeviceMergeSort::SortPairsCopy(t.memory, t.bytes, in, values_in, out, values_out, s.n, Less{}, t.stream);
    });
  }
}

void radix_sort(Temporary& t, const Sort& s) {
  with_arrays<Item::u32, Item::u64>(s, [&](auto in, auto out, auto, auto) {
    cub::DeviceRadixSort::SortKeys(t.memory, t.bytes, in, out, s.n, 0, 8 * sizeof *in, t.stream);
  });
}

void string_sort(Temporary& t, const Sort& s, const unsigned char* text) {
  with_arrays<Item::u32>(s, [&](auto in, auto out, auto, auto) {
    cub::DeviceMergeSort::StableSortKeysCopy(t.memory, t.bytes, in, out, s.n, StringLess{text}, t.stream);
  });
}

}  // namespace peer
