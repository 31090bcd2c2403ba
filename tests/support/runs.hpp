// Keys that come in runs, for the algorithms that keep some of their items.
#pragma once

#include "support/items.hpp"

namespace test {

// Keys are equal if their first bytes are. Their other bytes are random, so it shows which of a run was kept.
inline Operator same_first_byte() { return Operator::expression("a.bytes[0] == b.bytes[0]"); }

struct Runs {
  // A new run starts at one item in `spacing`.
  Runs(const Items& items, std::int64_t n, unsigned spacing) : keys(items.random(n)) {
    std::minstd_rand engine(spacing);
    for (std::int64_t i = 0; i < n; ++i) {
      if (i == 0 || engine() % spacing == 0) heads.push_back(i);
      keys[i * items.size] = static_cast<std::uint8_t>(heads.size());
    }
  }

  std::int64_t heads_before(std::int64_t n) const { return std::ranges::lower_bound(heads, n) - heads.begin(); }

  // The items of `all` at the heads before `n`, and then `padding` until there are `total` bytes.
  Bytes at_heads(const Bytes& all, std::size_t size, std::int64_t n, std::size_t total, std::uint8_t padding) const {
    Bytes kept(total, padding);
    for (std::int64_t h = 0, count = heads_before(n); h < count; ++h)
      std::copy_n(&all[heads[h] * size], size, &kept[h * size]);
    return kept;
  }

  Bytes keys;
  std::vector<std::int64_t> heads;
};

// Some of Items::edge_counts, and the largest.
inline std::vector<std::int64_t> some_counts(const Items& items, unsigned pick) {
  const std::vector<std::int64_t> all = items.edge_counts(sized(2 << 20, 1 << 15));
  std::vector<std::int64_t> counts{0, 1};
  for (std::size_t i = pick % 4; i < all.size(); i += 4) counts.push_back(all[i]);
  counts.push_back(on_gpu() ? sized(40 << 20, 0) / static_cast<std::int64_t>(std::max<std::size_t>(items.size, 2))
                            : all.back());
  return counts;
}

}  // namespace test
