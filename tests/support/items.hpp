// Items of any size, with an associative operator under which order shows.
#pragma once

#include "support/test.hpp"

namespace test {

// Each byte is a map x -> m * x + c modulo 16, with m in its high half, and the operator composes them.
struct Items {
  Items(std::size_t bytes, std::size_t alignment) : size(bytes), type(Type::opaque(bytes, alignment)) {}

  static Operator compose();
  // left = left op right
  void compose_into(std::uint8_t* left, const std::uint8_t* right) const;

  // Every m is odd, so no item hides the ones before it.
  Bytes random(std::int64_t count, std::uint64_t seed = 1) const;

  kiln::TypedPointer at(const Buffer<std::uint8_t>& memory, std::int64_t index = 0) const {
    return {type, memory.data() + index * size};
  }

  // Counts on both sides of the edges of warps, blocks and tiles, up to about `bytes` of items.
  std::vector<std::int64_t> edge_counts(std::size_t bytes) const;

  std::size_t size;
  Type type;
};

// By the first byte alone, so that stability shows in the others.
inline Operator by_first_byte() { return Operator::expression("a.bytes[0] < b.bytes[0]"); }

// Sizes that take different paths: packed several to a word, odd, wide, and too large for a tile.
// KILN_TEST_ITEM_SIZE picks one of them, to debug it or to spread a test over processes.
const std::vector<Items>& item_shapes();

}  // namespace test
