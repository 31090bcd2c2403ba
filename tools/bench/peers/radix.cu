#include <cub/device/device_radix_sort.cuh>

#include "items.cuh"
#include "radix.hpp"

namespace peer {
namespace {

template <class Key>
void digits_of_keys(Temporary& t, const RadixSort& s) {
  cub::DeviceRadixSort::SortKeys(t.memory, t.bytes, static_cast<const Key*>(s.keys_in), static_cast<Key*>(s.keys_out),
                                 s.n, 0, s.end_bit, t.stream);
}

template <class Key, Item... Values>
void digits(Temporary& t, const RadixSort& s) {
  if (s.value_size == 0) return digits_of_keys<Key>(t, s);
  with_type<Values...>(static_cast<Item>(s.value_size), [&](auto* type) {
    using Value = std::decay_t<decltype(*type)>;
    cub::DeviceRadixSort::SortPairs(t.memory, t.bytes, static_cast<const Key*>(s.keys_in),
                                    static_cast<Key*>(s.keys_out), static_cast<const Value*>(s.values_in),
                                    static_cast<Value*>(s.values_out), s.n, 0, s.end_bit, t.stream);
  });
}

}  // namespace

void sort_by_digits(Temporary& t, const RadixSort& s) {
  switch (s.key) {
    case Number::u8: return digits<std::uint8_t, Item::u32>(t, s);
    case Number::u16: return digits<std::uint16_t, Item::u32>(t, s);
    case Number::u32: return digits<std::uint32_t, Item::u32, Item::s24, Item::s64>(t, s);
    case Number::u64: return digits<std::uint64_t, Item::u32, Item::u64>(t, s);
    case Number::f32: return digits_of_keys<float>(t, s);
    case Number::f64: return digits_of_keys<double>(t, s);
  }
}

}  // namespace peer
