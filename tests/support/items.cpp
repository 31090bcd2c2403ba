#include "support/items.hpp"

#include <cstdlib>
#include <set>

namespace test {

Operator Items::compose() {
  return Operator::source(R"(
    Result compose(const Result& f, const Result& g) {
      Result h;
      for (unsigned i = 0; i < sizeof h; ++i) {
        const unsigned m = g.bytes[i] >> 4;
        h.bytes[i] = (f.bytes[i] & 0xf0) * m | ((f.bytes[i] * m + g.bytes[i]) & 0xf);
      }
      return h;
    })",
                          "compose");
}

void Items::compose_into(std::uint8_t* left, const std::uint8_t* right) const {
  for (std::size_t i = 0; i < size; ++i) {
    const int m = (left[i] / 16) * (right[i] / 16) % 16;
    const int c = ((left[i] % 16) * (right[i] / 16) + right[i] % 16) % 16;
    left[i] = static_cast<std::uint8_t>(m * 16 + c);
  }
}

Bytes Items::random(std::int64_t count, std::uint64_t seed) const {
  std::minstd_rand engine(seed);
  Bytes bytes(count * size);
  for (std::uint8_t& byte : bytes) byte = static_cast<std::uint8_t>(engine() >> 8 | 0x10);
  return bytes;
}

std::vector<std::int64_t> Items::edge_counts(std::size_t bytes) const {
  std::set<std::int64_t> counts{0, 1000};
  const auto most = static_cast<std::int64_t>(bytes / size);
  // Tiles are an odd number of runs, times a power of two.
  for (std::int64_t power = 1; power <= most; power *= 2) {
    const bool tile_sized = power >= 128 && power * size <= 32768;
    for (std::int64_t odd = 1; odd <= (tile_sized ? 19 : 1) && odd * power <= most; odd += 2) {
      counts.insert({odd * power - 1, odd * power, odd * power + 1});
    }
  }
  return {counts.begin(), counts.end()};
}

const std::vector<Items>& item_shapes() {
  static const std::vector<Items> shapes = [] {
    std::vector<Items> all{{1, 1}, {3, 1}, {4, 4}, {8, 8}, {24, 8}, {200, 4}, {1024, 8}};
    if (on_gpu()) all.insert(all.end(), {{64, 8}, {256, 8}});  // They would share banks.
    if (const char* only = std::getenv("KILN_TEST_ITEM_SIZE")) {
      std::erase_if(all, [&](const Items& items) { return items.size != std::stoul(only); });
    }
    return all;
  }();
  return shapes;
}

}  // namespace test
